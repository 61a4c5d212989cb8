//! The words for each criterion, and for what was seen of it.

use std::path::Path;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::judge::check::{
    Change, Claim, Criterion, ENOUGH_FOR_A_MEDIAN, ENOUGH_FOR_A_RATE, Figure, Seen,
};
use crate::model::gate::Grade;
use crate::model::record::{Ending, RECORD_FILE};
use crate::support::text::listed;
use crate::support::units::{self, counted};

/// One criterion, with the evidence of the volumes where it fares worst.
#[derive(Serialize)]
pub(crate) struct Row {
    pub name: String,
    #[serde(serialize_with = "by_name")]
    pub result: Grade,
    pub limit: String,
    pub measured: String,
}

fn by_name<S: Serializer>(grade: &Grade, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(grade.name())
}

pub(super) fn rows(claims: &[Claim]) -> Vec<Row> {
    let mut criteria = Vec::new();
    for Claim { criterion, .. } in claims {
        criteria.extend((!criteria.contains(criterion)).then_some(*criterion));
    }
    let row = |criterion| {
        let mut own = Vec::from_iter(claims.iter().filter(|it| it.criterion == criterion));
        let result = own.iter().map(|it| it.evidence.grade()).max()?;
        own.retain(|claim| claim.evidence.grade() == result);
        let of_volume = |claims: &[&Claim]| {
            let link = (claims[0].link.as_ref()).map_or(String::new(), |it| format!("{it}: "));
            link + &Vec::from_iter(claims.iter().map(|it| measured(it))).join("; ")
        };
        let measured = Vec::from_iter(own.chunk_by(|a, b| a.link == b.link).map(of_volume));
        let ((name, limit), measured) = (name_and_limit(criterion), measured.join("; "));
        Some(Row {
            name,
            result,
            limit,
            measured,
        })
    };
    criteria.into_iter().filter_map(row).collect()
}

fn time(ns: &u64) -> String {
    units::nanos(*ns as f64)
}

fn rate(per_s: f64) -> String {
    format!("{}/s", units::three_figures(per_s))
}

fn name_and_limit(criterion: Criterion) -> (String, String) {
    let under = |limit: Duration| format!("under {}", units::nanos(limit.as_nanos() as f64));
    let (name, limit): (&str, &str) = match criterion {
        Criterion::Durability { allow_unknown } if allow_unknown => ("durability", "not unsafe"),
        Criterion::Durability { .. } => ("durability", "durable"),
        Criterion::P99(limit) => ("sync p99", &under(limit)),
        Criterion::Rate(limit) => ("commit rate", &format!("at least {}", rate(limit))),
        Criterion::LongestCommit(limit) => ("longest commit", &under(limit)),
        Criterion::Calls(engine) => (&format!("{engine}'s calls"), "all work"),
        Criterion::RunsToItsEnd => ("measuring", "runs to its end"),
        Criterion::Capabilities => ("capabilities", "none lost"),
        Criterion::DurabilityKept => ("durability kept", "not lost"),
        Criterion::Slowdown(tolerance) => ("slowdown", &format!("at most {tolerance}×")),
        Criterion::RecordIsSaved => ("record", "is saved"),
        Criterion::RecordIsOfThisVolume => ("record", "of this volume"),
    };
    (name.to_owned(), limit.to_owned())
}

fn measured(claim: &Claim) -> String {
    const LONGER: &str = "give a longer --time";
    let if_allowed = match claim.evidence.grade() {
        Grade::Pass => "",
        _ => " (--allow-unknown accepts that)",
    };
    let engine = match claim.criterion {
        Criterion::Calls(engine) => engine,
        _ => "",
    };
    let name_it = |dir: &str| {
        let file = Path::new(dir).join(RECORD_FILE);
        format!(
            "name {} to judge the record, or give --time to measure {dir}",
            file.display()
        )
    };
    match claim.evidence.seen() {
        Seen::Trouble(why) | Seen::CutShort(_, Some(why)) => why.clone(),
        Seen::CutShort(Ending::Interrupted, _) => "it was interrupted".into(),
        Seen::CutShort(Ending::NoSpace, _) => "free space ran out".into(),
        Seen::CutShort(..) => "a call failed".into(),
        Seen::Hung(call, ns) => format!(
            "{} hung for {} (--max-stall says how long is too long)",
            call.as_deref().unwrap_or("a commit"),
            time(ns)
        ),
        Seen::NoDirectory => "no directory was measured".into(),
        Seen::ModelDrive => "this record is of a model drive, not of a directory".into(),
        Seen::OfAnotherVolume(dir) => format!(
            "it was made on another volume, or with other mount options; {}",
            name_it(dir)
        ),
        Seen::OfAnotherDirectory(dir) => format!("it is of another directory; {}", name_it(dir)),
        Seen::Stated(method, found) => format!("{method}: {}{if_allowed}", found.name()),
        Seen::StatedButInDoubt(method, found, code) => {
            let (found, code) = (
                found.name(),
                code.as_ref().map_or("of its verdict", |it| it.as_str()),
            );
            format!("{method}: {found}, but with the warning {code}{if_allowed}")
        }
        Seen::MethodNotDurable(method) => format!("{method}: not durable"),
        Seen::Unsafe => "unsafe: no method is durable here".into(),
        Seen::TrialsCutShort => {
            format!("the time ran out before each sync had been tried; {LONGER}")
        }
        Seen::LinksNotMeasured(names) => format!("not measured: {}", listed(names)),
        Seen::NotMeasured(reason) => format!("not measured: {reason}"),
        Seen::NoSuchCommits(profile) => {
            let option = profile.map_or(String::new(), |name| format!(" --profile {name}"));
            format!("the record did not time such commits; `syncprobe check DIR{option}` does")
        }
        Seen::NoTimesOfDelayedCommits => {
            "the record has no times for the commits that a stall delayed; measure again".into()
        }
        Seen::NoFigure => "the record lacks that figure".into(),
        Seen::FarTooSlow(ns) => format!("too slow to measure: the shortest sync took {}", time(ns)),
        Seen::Time(ns) => time(ns),
        Seen::AtMost(ns) => format!("at most {}", time(ns)),
        Seen::ManyOver { p50, max, calls } => format!(
            "median {}, worst {}, of {calls} calls",
            time(p50),
            time(max)
        ),
        Seen::TooFewCalls(calls) => {
            format!("{calls} calls are too few: it takes 300 to 500; {LONGER}")
        }
        Seen::Rate(per_s) => rate(*per_s),
        Seen::RateOfTooFew(per_s, commits) => format!(
            "{}, but {commits} commits are too few: it takes {ENOUGH_FOR_A_RATE}; {LONGER}",
            rate(*per_s)
        ),
        Seen::SlowCall(call, ns) => format!(
            "{call} took {} between commits, which may have been a stall",
            time(ns)
        ),
        Seen::Paused => "syncprobe was paused during a commit, whose time is unknown".into(),
        Seen::NoCommit => format!("no commit was timed; {LONGER}"),
        Seen::AllWork => "all work".into(),
        Seen::Refused(calls) => {
            let calls = Vec::from_iter(calls.iter().map(|(call, why)| format!("{call} ({why})")));
            format!("{engine} cannot start without {}", listed(&calls))
        }
        Seen::Untried(calls) => format!(
            "{} not tried; `syncprobe check DIR --profile {engine}` does, given the time",
            listed(calls)
        ),
        Seen::NoneLost => "none lost".into(),
        Seen::CallsNotTried(count) => format!(
            "{} not tried; measure again, with a longer --time",
            counted(*count, "call")
        ),
        Seen::NotProbed(names) => format!(
            "only the baseline probes for {}; make both with the same --probes and --builtin",
            listed(names)
        ),
        Seen::Lost(names) => format!("lost {}", listed(names)),
        Seen::Durabilities(method, [was, is]) => {
            let method = method.as_ref().map_or(String::new(), |it| format!("{it} "));
            format!("{method}was {}, is {}", was.name(), is.name())
        }
        Seen::NotTheSameCommits(method) => format!(
            "the two records did not time the same commits with {method}; make both with `syncprobe check DIR` or `syncprobe run DIR`, and time enough"
        ),
        Seen::NothingTimed => "no method was timed".into(),
        Seen::Change(it) => change(it),
    }
}

fn change(change: &Change) -> String {
    let shown = if change.figure == Figure::Rate {
        rate
    } else {
        units::nanos
    };
    let (method, was, is) = (&change.method, shown(change.was), shown(change.is));
    let factor = format!("{:.2}×", change.factor());
    match change.figure {
        Figure::Median => format!("{factor} ({method}: was {was}, is {is})"),
        Figure::MedianOfTooFew(commits) => format!(
            "{factor} ({method}: was {was}, is {is}), but {commits} commits are too few: it takes {ENOUGH_FOR_A_MEDIAN}"
        ),
        Figure::Rate => format!("{factor} ({method}'s rate: was {was}, is {is})"),
        Figure::Tail => format!("{factor} ({method}'s tail: was {was}, is {is})"),
        Figure::Shortest => format!("{factor} ({method}: was {was}, is {is} at best)"),
    }
}
