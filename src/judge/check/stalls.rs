//! The longest that anything waited for the storage.

use std::time::Duration;

use super::claim::{Claim, Criterion, Seen};
use crate::model::gate::Evidence;
use crate::model::record::{Cell, Kind, Record};
use crate::model::workloads::{Workload, commit};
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
    let slow_call = (record.run.slow_call.as_ref()).filter(|it| it.ns >= limit_ns);
    Criterion::LongestCommit(limit).given(match (longest_commit_ns(record), slow_call) {
        (Some(ns), _) if ns >= limit_ns => Evidence::Against(Seen::Time(ns)),
        (_, Some(slow)) => Evidence::Lacking(Seen::SlowCall(slow.call.clone(), slow.ns)),
        _ if record.run.pauses > 0 => Evidence::Lacking(Seen::Paused),
        (Some(ns), None) if cells(record).next().is_some() => Evidence::For(Seen::Time(ns)),
        _ => Evidence::Lacking(Seen::NoCommit),
    })
}

/// A hang, where no limit says how long is too long.
pub(super) fn unjudged_hang(record: &Record, limit: Option<Duration>) -> Option<Seen> {
    let of_calls = (record.run.slow_call.clone()).map(|it| (it.ns, Some(it.call)));
    let (ns, call) = of_calls.max(longest_commit_ns(record).map(|ns| (ns, None)))?;
    (limit.is_none() && Duration::from_nanos(ns) >= HANG).then_some(Seen::Hung(call, ns))
}
