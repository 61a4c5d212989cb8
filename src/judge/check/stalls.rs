//! The longest that anything waited for the storage.

use std::time::Duration;

use crate::model::gate::{Claim, Evidence};
use crate::model::record::{Cell, Kind, Record};
use crate::model::workloads::{Workload, commit};
use crate::support::units;
use crate::support::watchdog::HANG;

/// Of a `run`, those that commit as `check` does. Its larger ones are slow by design.
fn cells(record: &Record) -> impl Iterator<Item = &Cell> {
    let is_plain = move |cell: &&Cell| {
        record.kind == Kind::Check || cell.params.includes(&commit::usual_pattern())
    };
    let mut plain = record
        .measured(Workload::Commit)
        .filter(is_plain)
        .peekable();
    let has_none = plain.peek().is_none();
    plain.chain(record.measured(Workload::Commit).filter(move |_| has_none))
}

/// Of the commits with which each method was tried, and of the sync before them.
fn trials_ns(record: &Record) -> impl Iterator<Item = u64> {
    let host = &record.host;
    let effects = host.methods.values().filter_map(|it| it.effect.as_ref());
    let longest = effects
        .chain(&host.growing_log)
        .filter_map(|it| Some(it.range_ns?.1));
    longest.chain(host.first_sync_ns)
}

pub(super) fn longest_sync_ns(record: &Record) -> Option<u64> {
    let of_cell = |cell: &Cell| {
        let times = cell.phases_ns.get(commit::SYNC_PHASE);
        Some(times.or(cell.latency_ns.as_ref())?.max)
    };
    cells(record)
        .filter_map(of_cell)
        .chain(trials_ns(record))
        .max()
}

pub(super) fn longest_commit_ns(record: &Record) -> Option<u64> {
    let times = cells(record).flat_map(|cell| [&cell.latency_ns, &cell.from_due_ns]);
    times
        .flatten()
        .map(|it| it.max)
        .chain(trials_ns(record))
        .max()
}

pub(super) fn longest_commit(record: &Record, limit: Duration) -> Claim {
    let limit_ns = limit.as_nanos() as u64;
    let shown = |ns: u64| units::nanos(ns as f64);
    let slow_call = (record.run.slow_call.as_ref()).filter(|it| it.ns >= limit_ns);
    let evidence = match (longest_commit_ns(record), slow_call) {
        (Some(ns), _) if ns >= limit_ns => Evidence::Against(shown(ns)),
        (_, Some(slow)) => Evidence::Lacking(format!(
            "{} took {} between commits, which may have been a stall",
            slow.call,
            shown(slow.ns)
        )),
        _ if record.run.pauses > 0 => Evidence::Lacking(
            "syncprobe was paused during a commit, whose time is unknown".to_owned(),
        ),
        (Some(ns), None) if cells(record).next().is_some() => Evidence::For(shown(ns)),
        _ => Evidence::Lacking("no commit was timed; give a longer --time".to_owned()),
    };
    Claim::new(
        "longest commit",
        format!("under {}", shown(limit_ns)),
        evidence,
    )
}

/// A hang, where no limit says how long is too long.
pub(super) fn unjudged_hang(record: &Record, limit: Option<Duration>) -> Option<String> {
    let of_calls = record
        .run
        .slow_call
        .as_ref()
        .map(|it| (it.ns, it.call.as_str()));
    let (ns, what) = of_calls.max(longest_commit_ns(record).map(|ns| (ns, "a commit")))?;
    (limit.is_none() && Duration::from_nanos(ns) >= HANG).then(|| {
        let time = units::nanos(ns as f64);
        format!("{what} hung for {time} (--max-stall says how long is too long)")
    })
}
