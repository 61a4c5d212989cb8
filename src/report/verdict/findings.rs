//! The words for a finding, and for the reason behind a method's durability.

use super::layers::of_layer;
use super::said::{FIND_WHAT_DROPS_FLUSHES, NOT_PROMISED, POWER_CUT, Said, said};
use crate::Method;
use crate::judge::verdict::found::{Cause, Found, OfCommits, Reason};
use crate::model::record::{Durability, Ending, Finding, Link, Record, Safety};
use crate::model::shortfall::Shortfall;
use crate::report::wording::joined;
use crate::support::text::listed;
use crate::support::units::{self, count, nanos, size, three_figures};

const NOT_SAVED: &str =
    "The file is unchanged. Measure again for a record that this release has judged.";

pub(crate) fn finding(record: &Record, found: &Found) -> Finding {
    let [message, evidence, remedy] = words(record, found);
    Finding::new(
        found.impact.severity(),
        found.code.clone(),
        message,
        evidence,
        remedy,
    )
}

/// As a sentence or two.
pub(crate) fn reason(record: &Record, durability: Durability, reason: &Reason) -> String {
    let because = match reason {
        Reason::Finding(found) => return finding(record, found).message,
        Reason::StoredVerdict => return record.verdict.summary.clone(),
        Reason::Documented(because) => because,
        Reason::NoVolatileCache => "it reaches the drive, whose cache is protected or off",
        Reason::Shortfall(method, shortfall) => &shortfall.because(*method),
    };
    match durability {
        Durability::NotDurable => format!("Not durable: {because}."),
        Durability::Unknown => format!("Unknown: {because}."),
        Durability::Documented => format!("Durable: {because}."),
        Durability::FlushObserved => {
            format!("Durable: {because}. The drive was seen to receive the flushes.")
        }
    }
}

fn words(record: &Record, found: &Found) -> Said {
    let (host, run, default) = (&record.host, &record.run, record.default_method());
    let trouble_or = |otherwise| run.trouble.as_deref().unwrap_or(otherwise);
    let took = |ns: &u64| format!("A commit with {default} takes {}", nanos(*ns as f64));
    let percent = |share: &f64| format!("{:.0}%", share.min(1.0) * 100.0);
    let against_default =
        |(durability, because): &(Durability, Reason)| match (host.methods.get(default.name()))
            .and_then(|trial| trial.reason.as_ref())
        {
            Some(refusal) => format!("{default} is refused: {refusal}."),
            None => reason(record, *durability, because),
        };
    match &found.cause {
        Cause::Layer(cause) => of_layer(host, found.impact, cause),
        Cause::Stored(it) => [&it.message, &it.evidence, &it.remedy].map(String::clone),
        Cause::StorageFailed => said!(
            "The storage reported an error, and what was being written may be lost.",
            (
                "{}. It was not retried, since a second sync can succeed falsely.",
                trouble_or("A call failed")
            ),
            "Read the system log and the drive's health data. Keep data off this storage until the error is explained.",
        ),
        Cause::NotTried => said!(
            "The run ended before the sync calls had been tried, so nothing shows that they work.",
            (
                "{}",
                trouble_or("It was interrupted, or its time was too short.")
            ),
            "Run again, and give it a few seconds.",
        ),
        Cause::Emulated(name) => said!(
            "This ran under {name}, so the figures describe that and not the real platform.",
            "The process was found to be running under {name}.",
            "Run on the real platform before relying on them.",
        ),
        Cause::CacheProtected => said!(
            "The verdict takes the operator's word that the drive's cache survives power loss.",
            "`--cache protected` was given, so missing flushes are excused.",
            "Monitor the battery or capacitor, and {POWER_CUT}.",
        ),
        Cause::NoDirectorySync(refusal) => said!(
            "A directory cannot be synced here, so a power cut may undo the creating or renaming of a file.",
            ("{}.", refusal.as_deref().unwrap_or("It is refused")),
            "Keep the data on a filesystem that can sync a directory.",
        ),
        Cause::Unread => said!(
            "Some of what the system tells about the storage could not be read, and may have been bad news.",
            ("{}.", host.unread.join("; ")),
            "Run as a user who may read that, outside any sandbox that hides it.",
        ),
        Cause::Link(place) => of_link(&record.links[*place]),
        Cause::Shortfall(method, shortfall) => of_shortfall(*method, *shortfall),
        Cause::LeftDirty(method, OfCommits { count, commits }) => said!(
            "{method} left data in memory, and the run ended before it could tell why.",
            "After {count} of {commits} commits the pages were still dirty.",
            "Run again, and give it a few seconds.",
        ),
        Cause::SeldomWaited(method, OfCommits { count, commits }) => said!(
            "{method} returns without waiting for the drive, so it may do nothing.",
            "{count} of {commits} commits waited, and the drive's counts include other work.",
            "Look for what intercepts the call, such as eatmydata, or measure when the drive is quiet.",
        ),
        Cause::FasterThanAnyDrive { commit_ns } => said!(
            "Syncs return sooner than any drive could answer, so they may do nothing.",
            (
                "{}, and what reaches the drive cannot be counted.",
                took(commit_ns)
            ),
            "Look for what intercepts the call or holds this filesystem, or {POWER_CUT}.",
        ),
        Cause::FasterThanItTurns { commit_ns } => said!(
            "This spinning disk commits faster than it turns: it has a battery-backed cache, or it lies.",
            ("{}; one turn takes 4 ms or more.", took(commit_ns)),
            "If the cache is protected, say so with `--cache protected`. Otherwise {POWER_CUT}.",
        ),
        Cause::Busy => said!(
            "The drive is busy with other work, which these measurements compete with.",
            (
                "While syncprobe was idle it received {} flushes and {} a second.",
                count(host.idle_flushes_per_s.unwrap_or(0.0) as u64),
                size(host.idle_bytes_per_s.unwrap_or(0.0) as u64)
            ),
            "Run when it is quiet, for truer figures and so that our flushes can be told from the others'.",
        ),
        Cause::InsideDataDirectory(engine) => said!(
            "The directory is inside a data directory of {engine}.",
            "The engine's own files are in it or above it. None was touched.",
            "Nothing is needed: the scratch files lie beside the data directory, or where the engine and its backups pass them over.",
        ),
        Cause::WriteLimit { bytes_per_s } => said!(
            (
                "A cgroup limits writing to {} a second, so the figures may describe that and not the drive.",
                size(*bytes_per_s)
            ),
            "The limit is in io.max, or in blkio.throttle.write_bps_device.",
            "Measure under the limit that the database will have. Less is measured within --time.",
        ),
        Cause::Paused => said!(
            "syncprobe was stopped or frozen for a while, and what it was timing then is left out.",
            (
                "That happened {} time(s), as it does with Ctrl-Z, `docker pause` or a suspended machine.",
                run.pauses
            ),
            "Nothing is needed, unless nobody paused it: a database would have stalled too.",
        ),
        Cause::BusyCpu { share } => said!(
            "The processors are busy with other work, which slows every method and can make different ones tie.",
            (
                "syncprobe spent up to {} of its time waiting for a processor.",
                percent(share)
            ),
            "Run when the machine is quiet.",
        ),
        Cause::NoisyHost { share } => said!(
            "The host is noisy: other guests took this machine's processors, so the figures are less certain and another run may differ.",
            (
                "Steal time was {} of the processor time that the machine wanted.",
                percent(share)
            ),
            "Run again at another time, or on a machine with processors of its own.",
        ),
        Cause::CutShort { skipped } => cut_short(record, *skipped),
        Cause::Drift { low, high } => said!(
            "The storage's speed drifted during the run. Comparisons between methods still hold, but the rates themselves vary.",
            (
                "{default} ranged from {} to {} commits a second.",
                three_figures(*low),
                three_figures(*high)
            ),
            "Plan capacity on the slower figure.",
        ),
        Cause::Burst { opening, later } => said!(
            "The storage started fast, slowed down and stayed slow, as when burst credit runs out.",
            (
                "It began at {} commits a second, and in the second half never passed {}.",
                three_figures(*opening),
                three_figures(*later)
            ),
            "Plan on the later figure, and check the volume's provisioned rate.",
        ),
        Cause::Noisy(method, speed) => said!(
            "The run was too noisy to name a winner, so the default is kept.",
            (
                "{method} was timed twice as a check on noise, and the two differed by {}.",
                units::gap(speed.ratio.max(1.0 / speed.ratio))
            ),
            "Run again when the machine is quiet.",
        ),
        Cause::Unsettled(it) => said!(
            (
                "The run could not tell whether {} is faster or slower than {}.",
                it.chosen,
                listed(&it.others)
            ),
            (
                "After {} rounds of timing them side by side, the gap could still be under 5% or over it.",
                it.rounds
            ),
            (
                "{}",
                match it.had_all_its_rounds {
                    true => "Nothing is needed: a gap that so many rounds cannot show is small.",
                    false => "Give it a longer --time, or use `--matrix quick`.",
                }
            ),
        ),
        Cause::NotCompared => said!(
            "The methods' speeds were not compared, so the verdict is about safety alone.",
            "Methods are compared on commits of one buffered 8 KiB write into a zero-filled log, and none of those was measured.",
            "Run `syncprobe run DIR --matrix quick`.",
        ),
        Cause::NotPromised(of_default) => said!(
            "{NOT_PROMISED}",
            ("{}", against_default(of_default)),
            "Turn the drive's write cache off, or {POWER_CUT}.",
        ),
        Cause::NoDurableMethod(of_default) => said!(
            "No durable method works on this volume.",
            ("{}", against_default(of_default)),
            "Use a volume that supports {default}.",
        ),
        Cause::StoredVerdictHolds([stored, today]) => said!(
            (
                "The stored verdict holds: it is `{}`, and today's rules would say `{}`.",
                stored.name(),
                today.name()
            ),
            "A stored finding is never dropped, since it may rest on more than the record shows.",
            "{NOT_SAVED}",
        ),
        Cause::TodaysRulesDecide([stored, today], codes) => said!(
            (
                "Today's rules decide: they say `{}`, and the stored verdict is `{}`.",
                today.name(),
                stored.name()
            ),
            (
                "They find in the record's own facts what its release did not: {}.",
                joined(codes.iter().map(ToString::to_string), ", ")
            ),
            "{NOT_SAVED}",
        ),
    }
}

fn of_shortfall(method: Method, shortfall: Shortfall) -> Said {
    let intercepted =
        "Look for what intercepts the call: LD_PRELOAD (eatmydata), a seccomp filter or a sandbox.";
    let because = shortfall.because(method);
    match shortfall {
        Shortfall::LeftDirty { dirty, commits } => said!(
            "{because}.",
            "After {dirty} of {commits} commits the pages were still dirty in memory.",
            "{intercepted}",
        ),
        Shortfall::SentLittle { sent, written } => said!(
            "{because}.",
            (
                "Of {} committed, the drive was sent {}.",
                size(written),
                size(sent)
            ),
            "{intercepted}",
        ),
        Shortfall::NoFlush { flushes, commits } => said!(
            "{because}.",
            (
                "During {} commits the drive received {} flushes.",
                count(commits),
                count(flushes)
            ),
            "{FIND_WHAT_DROPS_FLUSHES}",
        ),
    }
}

fn of_link(link: &Link) -> Said {
    let Link { name, dir, .. } = link;
    let Some(verdict) = link.record.as_ref().map(|record| &record.verdict) else {
        let state = match dir.as_str() {
            "" => "which could not be followed",
            _ => "on another volume, which was not measured",
        };
        return match &link.trouble {
            None => said!(
                "Commits also go to {name}, {state}.",
                "It leads to {dir}.",
                "Measure there too. `syncprobe check` of the data directory does both.",
            ),
            Some(trouble) => said!(
                "Commits also go to {name}, {state}.",
                "The cause: {trouble}.",
                "Run as the server's user. Or measure its directory, and a subdirectory of this one, each by itself.",
            ),
        };
    };
    let (state, worst) = match verdict.safety {
        Safety::Unsafe => ("is unsafe", verdict.findings.first()),
        Safety::Warning => ("is in doubt", verdict.findings.first()),
        Safety::Ok => ("was measured too", None),
    };
    let (evidence, remedy) = worst.map_or((&verdict.summary, ""), |it| (&it.message, &it.remedy));
    said!(
        "Commits also go to {name}, on another volume ({dir}), which {state}.",
        "{evidence}",
        "{remedy}"
    )
}

fn cut_short(Record { run, cells, .. }: &Record, skipped: usize) -> Said {
    let (message, remedy) = match run.ended {
        Ending::Time => (
            "The time ran out before everything was measured.",
            "Give it a longer --time.",
        ),
        Ending::MaxWrite => (
            "The limit on writing cut the run short.",
            "Raise --max-write.",
        ),
        Ending::Interrupted => ("The run was interrupted.", "Run it again to the end."),
        Ending::NoSpace => (
            "Space ran out during the run.",
            "Free some space, or raise the quota.",
        ),
        _ => (
            "The run could not go on.",
            "Remove that cause and run again.",
        ),
    };
    let (time, written) = (nanos(run.elapsed_ms as f64 * 1e6), size(run.bytes_written));
    let cause = (run.trouble.as_ref()).map_or(String::new(), |it| format!(" The cause: {it}."));
    said!(
        "{message}",
        (
            "After {time} and {written} written, {skipped} of {} cases had not been measured.{cause}",
            cells.len()
        ),
        "{remedy}",
    )
}
