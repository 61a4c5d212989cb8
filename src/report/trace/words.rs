//! The sentences of `trace`: each finding, each reason why it cannot judge, and the verdict.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::judge::trace::{Gap, Judged, failure};
use crate::model::gate::Grade;
use crate::model::trace::{Change, Code, Doubt, Ending, Finding, Step, Trace};
use crate::report::wording::capitalised;
use crate::support::text::listed;
use crate::support::units::{self, counted};

const MOST_PATHS_NAMED: usize = 8;

#[derive(Serialize)]
pub(super) struct Unseen {
    pub what: String,
    pub remedy: String,
}

/// A path as a reader sees it: from the watched directory, and on one line.
pub(super) fn short(trace: &Trace, path: &str) -> String {
    let dir = format!("{}/", trace.dir.trim_end_matches('/'));
    let shown = |letter: char| match letter.is_control() {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    };
    let path = path
        .strip_prefix(&dir)
        .filter(|rest| !rest.is_empty())
        .unwrap_or(path);
    path.chars().map(shown).collect()
}

/// `a, b and 7 more`.
pub(super) fn some_of<'a>(trace: &Trace, paths: impl IntoIterator<Item = &'a String>) -> String {
    let paths = BTreeSet::from_iter(paths);
    let more = paths.len().saturating_sub(MOST_PATHS_NAMED);
    let named = paths
        .iter()
        .take(MOST_PATHS_NAMED)
        .map(|path| short(trace, path));
    listed(&Vec::from_iter(named.chain(
        (more > 0).then(|| format!("{} more", units::count(more as u64))),
    )))
}

pub(super) fn what(finding: &Finding) -> String {
    let subject = match finding.change {
        Change::Written | Change::Dropped => "its data",
        Change::Resized => "its length",
        Change::Entries => "what it holds",
        Change::Created | Change::Renamed | Change::Linked => "its name",
        Change::Removed => "its removal",
    };
    match finding.code {
        Code::DataUnsynced | Code::NameUnsynced => {
            format!("{subject} was left unsynced at the end")
        }
        Code::RenamedBeforeSync => format!("it got its final name before {subject} was synced"),
        Code::AcknowledgedBeforeSync => {
            format!("an acknowledgement came before {subject} was synced")
        }
    }
}

pub(super) fn risk(finding: &Finding) -> &'static str {
    match (finding.code, finding.change) {
        (Code::RenamedBeforeSync, _) => {
            "A power cut can leave it empty or incomplete under that name."
        }
        (_, Change::Removed) => "A power cut can bring it back.",
        (_, Change::Renamed) => "A power cut can undo the rename.",
        (_, Change::Created | Change::Linked) => {
            "A power cut can take it whole, even if its data was synced."
        }
        (_, Change::Resized) => "A power cut can bring the old length back.",
        _ => "A power cut can lose what was written.",
    }
}

pub(super) fn how_often(finding: &Finding) -> String {
    let count = finding.count as usize;
    match finding.code {
        Code::DataUnsynced | Code::NameUnsynced => {
            format!("{} with no sync", counted(count, "call"))
        }
        Code::RenamedBeforeSync => counted(count, "time"),
        Code::AcknowledgedBeforeSync => counted(count, "acknowledgement"),
    }
}

fn call(trace: &Trace, step: &Step) -> String {
    let paths = Vec::from_iter(step.paths.iter().map(|path| short(trace, path)));
    let (name, flag) = step
        .call
        .split_at(step.call.find(' ').unwrap_or(step.call.len()));
    let failure = step.error.as_ref().map_or(String::new(), |error| {
        format!(", which failed with {error}")
    });
    format!("{name}({}){flag}{failure}", paths.join(", "))
}

/// In their order, the first with its moment.
pub(super) fn calls(trace: &Trace, finding: &Finding) -> String {
    let mut calls = Vec::from_iter(finding.calls.iter().map(|step| call(trace, step)));
    if let (Code::AcknowledgedBeforeSync, Some(ack)) = (finding.code, calls.last_mut()) {
        *ack = "the write to standard output".to_owned();
    }
    if let [first, second, ..] = &mut calls[..]
        && first == second
    {
        *first += " more than once";
        calls.remove(1);
    }
    let at_us = finding.calls.first().map_or(0, |step| step.at_us);
    format!(
        "{}, from {} after the start",
        calls.join(", then "),
        units::nanos(at_us as f64 * 1e3)
    )
}

/// The call to add, and where.
pub(super) fn remedy(trace: &Trace, finding: &Finding) -> String {
    if finding.change == Change::Dropped {
        return "After a failed sync, write the data again before the next, or stop and recover. The kernel \
                may have dropped it, and a second sync then succeeds all the same.".to_owned();
    }
    let is_at_end = matches!(finding.code, Code::DataUnsynced | Code::NameUnsynced);
    let (last, earlier) = finding.calls.split_last().unzip();
    let changes = if is_at_end {
        &finding.calls[..]
    } else {
        earlier.unwrap_or_default()
    };
    let (false_syncs, changes): (Vec<&Step>, Vec<&Step>) =
        changes.iter().partition(|it| it.call.contains("sync"));
    let after = changes.last().map_or("change", |step| {
        step.call.split(' ').next().unwrap_or_default()
    });
    let before = match finding.code {
        Code::RenamedBeforeSync => format!("the {}", last.map_or("rename", |step| &step.call)),
        Code::AcknowledgedBeforeSync => "the acknowledgement".to_owned(),
        Code::DataUnsynced | Code::NameUnsynced => "the program ends".to_owned(),
    };
    let sync = match (finding.change, finding.path.rsplit_once('/')) {
        (Change::Entries, _) => "fsync on this directory".to_owned(),
        (change, Some((dir, _))) if change.is_of_name() => {
            format!(
                "fsync on the directory {}",
                short(trace, if dir.is_empty() { "/" } else { dir })
            )
        }
        _ => "fdatasync or fsync on this file".to_owned(),
    };
    let warning = match false_syncs.last() {
        Some(step) if step.error.is_some() => " A sync that fails makes nothing durable.",
        Some(_) => " sync_file_range makes nothing durable.",
        None => "",
    };
    format!("Call {sync} after the {after}, and before {before}.{warning}")
}

pub(super) fn unseen(judged: &Judged) -> Vec<Unseen> {
    let same_kind = |one: &Gap, other: &Gap| match (one, other) {
        (Gap::Doubt(one), Gap::Doubt(other)) => {
            std::mem::discriminant(one) == std::mem::discriminant(other)
        }
        _ => false,
    };
    judged
        .gaps
        .chunk_by(same_kind)
        .map(|gaps| of_gaps(judged, gaps))
        .collect()
}

/// They are all of one kind.
fn of_gaps(judged: &Judged, gaps: &[Gap]) -> Unseen {
    let trace = &judged.trace;
    let subjects = some_of(
        trace,
        gaps.iter().filter_map(|gap| match gap {
            Gap::Doubt(doubt) => doubt.subject(),
            _ => None,
        }),
    );
    let (what, remedy) = match &gaps[0] {
        Gap::Doubt(doubt) => of_doubt(doubt, &subjects),
        Gap::Unproven(count) => (
            format!(
                "The calls that were seen would give {}, but a sync may have gone unseen.",
                counted(*count, "finding")
            ),
            "Remove the cause above, and trace it again.",
        ),
        Gap::NothingWritten => (
            format!(
                "The program wrote nothing under {}, apart from any scratch or excluded files.",
                short(trace, &trace.dir)
            ),
            "Name the directory that it writes to, and give it work to do. For a server, trace the server and not its client.",
        ),
        Gap::NoAcks => (
            "The program wrote nothing to its standard output, so there was no acknowledgement."
                .to_owned(),
            "Have it print and flush a line after each commit, or leave out --acks.",
        ),
        Gap::CutShort => (
            format!(
                "Ctrl-C came before the sync of {} was due.",
                some_of(trace, judged.cut_short.iter().map(|it| &it.path))
            ),
            "Let the program finish its work before you end it, or give --acks.",
        ),
    };
    Unseen {
        what,
        remedy: remedy.to_owned(),
    }
}

fn of_doubt(doubt: &Doubt, subjects: &str) -> (String, &'static str) {
    const WITHOUT_QUEUES: &str = "Have it use plain calls, as with UV_USE_IO_URING=0 for Node.js, or innodb_use_native_aio=0 \
                                  for MySQL and MariaDB. Or test it with `syncprobe powercut program`.";
    match doubt {
        Doubt::Mapped(_) => (
            format!("The program can write to {subjects} through a shared mapping, which takes no call."),
            "If the file need not survive a power cut, --exclude it. Otherwise test it with `syncprobe powercut program`.",
        ),
        Doubt::Asynchronous(_) => (format!("The program used {subjects}, whose writes and syncs strace does not show."), WITHOUT_QUEUES),
        Doubt::RingSetUp => ("The program set up io_uring, whose writes and syncs strace does not show.".to_owned(), WITHOUT_QUEUES),
        Doubt::UnknownCall(_) => (
            format!("The program called {subjects}, whose effect on files syncprobe does not know."),
            "If a call has only a number, install a newer strace. Otherwise test it with `syncprobe powercut program`.",
        ),
        Doubt::Unreadable(_) => (
            format!("strace printed what syncprobe cannot read: {subjects}."),
            "Please report that, with the output of `strace -V`.",
        ),
        Doubt::LostTrack(_) | Doubt::ChangedUnseen(_) => (
            match doubt {
                Doubt::LostTrack(_) => format!("The calls do not show how {subjects} came or went."),
                _ => format!("The calls do not show all that has happened to {subjects}."),
            },
            "If another process writes there, trace that one too, stop it, or --exclude its files.",
        ),
        Doubt::LinksOut(_) => (
            format!("The program wrote outside the directory, where the symbolic link {subjects} leads."),
            "Name a directory that holds both places, or --exclude the link.",
        ),
        Doubt::UnknownFlags(_) => (
            format!("{subjects} was written through another process's descriptor, which may or may not have O_SYNC."),
            "Trace the process that opens it too, and open it in one way only.",
        ),
        Doubt::SharedCommits => (
            "A thread acknowledged writes of other threads while more were unsynced, and the calls do not show which it meant.".to_owned(),
            "Trace it with one client at a time, and test several with `syncprobe powercut program`.",
        ),
        Doubt::Incomplete => (
            "strace ended before the program did, or the program is stuck in a call.".to_owned(),
            "Read any message above and the system log, and trace the program again.",
        ),
    }
}

pub(super) fn notes(judged: &Judged) -> Vec<String> {
    let trace = &judged.trace;
    let mut notes = Vec::new();
    if trace.watches_acks && !judged.cut_short.is_empty() {
        let paths = some_of(trace, judged.cut_short.iter().map(|it| &it.path));
        notes.push(format!(
            "Ctrl-C came before the sync of {paths} was due, so that last change is not judged."
        ));
    }
    if trace.acks == 1 && trace.syncs() >= 10 {
        notes.push("The program wrote to its standard output only once. If it prints after each commit, have it flush each line.".to_owned());
    }
    let is_clean = |path: &String| trace.findings.iter().all(|it| it.path != *path);
    let has_data_findings = trace.findings.iter().any(|it| !it.change.is_of_name());
    if let Some(log) = trace
        .busiest_log
        .as_ref()
        .filter(|log| has_data_findings && log.commits > 1 && is_clean(&log.path))
    {
        notes.push(format!(
            "The busiest log, {}, has no finding. If the program rebuilds other files from it after a crash, --exclude those.",
            short(trace, &log.path)
        ));
    }
    notes
}

pub(super) fn verdict(judged: &Judged) -> String {
    let trace = &judged.trace;
    let found = match judged.result.grade() {
        Grade::Fail => {
            let paths = BTreeSet::from_iter(trace.findings.iter().map(|it| &it.path));
            let named = if paths.len() > 2 {
                counted(paths.len(), "path")
            } else {
                some_of(trace, paths)
            };
            format!("for {named}, a sync is missing or comes too late")
        }
        Grade::CannotJudge => {
            "no missing sync was shown, but that is not enough for a pass".to_owned()
        }
        Grade::Pass if trace.watches_acks => {
            "in this run, each change was synced before it was acknowledged".to_owned()
        }
        Grade::Pass => "in this run, each change was synced before the end".to_owned(),
    };
    match failure(trace) {
        Some(Ending::Exited(status)) => {
            format!("The command failed with status {status}. Until then, {found}.")
        }
        Some(Ending::Killed(signal)) => {
            format!("The command was killed by {signal}. Until then, {found}.")
        }
        None => capitalised(&found) + ".",
    }
}

/// What the verdict rests on.
pub(super) fn extent(trace: &Trace) -> String {
    let acks = match trace.watches_acks {
        true => format!(", {}", counted(trace.acks as usize, "acknowledgement")),
        false => String::new(),
    };
    format!(
        "Seen: {} changed, {}{acks}, in {}.",
        counted(trace.changed_files as usize, "path"),
        counted(trace.syncs() as usize, "sync"),
        units::nanos(trace.elapsed_us as f64 * 1e3)
    )
}
