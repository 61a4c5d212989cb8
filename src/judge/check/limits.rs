//! Limits on latency and rate. One that is clearly broken fails on few samples; a pass needs enough.

use std::time::Duration;

use super::claim::{Claim, Criterion, Seen};
use crate::model::gate::{Evidence, Grade};
use crate::model::record::{Cell, Record};
use crate::model::workloads::commit;
use crate::stats::{Latency, binomial_rank};

/// With so many timings all under a limit, under 1% are over it with 95% confidence.
pub(super) const ENOUGH_IF_NONE_OVER: u64 = 299;
pub(crate) const ENOUGH_FOR_A_RATE: u64 = 50;
/// One or two slow calls could be anyone's fault.
pub(super) const ENOUGH_TO_FAIL: u64 = 3;

/// Syncs this many times over a limit fail it, however few there was time for.
pub(super) const FAR_TOO_SLOW: f64 = 10.0;

/// The shortest sync while `method` was being tried, unless a single stall could explain it.
pub(super) fn shortest_sync_so_far(record: &Record, method: &str) -> Option<u64> {
    const NO_MERE_STALL_NS: u64 = 1_000_000_000;
    let first = record.host.first_sync_ns;
    match record
        .host
        .effect(method)
        .and_then(|effect| Some((effect.commits, effect.range_ns?.0)))
    {
        Some((1, only)) => Some(only.min(first?)),
        Some((_, shortest)) => Some(shortest),
        None => first.filter(|&ns| ns >= NO_MERE_STALL_NS),
    }
}

/// Fails a claim that lacked samples only because each sync took far longer than `allowed_ns`.
pub(super) fn unless_far_too_slow(
    claim: Claim,
    allowed_ns: f64,
    shortest_ns: Option<u64>,
) -> Claim {
    match shortest_ns.filter(|&ns| ns as f64 >= FAR_TOO_SLOW * allowed_ns) {
        Some(ns) if claim.evidence.grade() == Grade::CannotJudge => claim
            .criterion
            .given(Evidence::Against(Seen::FarTooSlow(ns))),
        _ => claim,
    }
}

/// `cell` is the cell to judge, or why there is none.
fn claim(
    criterion: Criterion,
    cell: Result<&Cell, Seen>,
    judge: impl FnOnce(&Cell) -> Option<Evidence<Seen>>,
) -> Claim {
    let judged = cell.and_then(|cell| judge(cell).ok_or(Seen::NoFigure));
    criterion.given(judged.unwrap_or_else(Evidence::Lacking))
}

pub(super) fn p99(cell: Result<&Cell, Seen>, limit: Duration) -> Claim {
    let limit_ns = limit.as_nanos() as u64;
    claim(Criterion::P99(limit), cell, |cell| {
        let sync = sync_times(cell)?;
        let (p50, max) = (sync.p50, sync.max);
        let calls = cell.from_due_ns.as_ref().map_or(cell.ops, count);
        let is_clearly_over = has_clearly_too_many_over(sync, limit_ns, calls)
            || (calls >= 2 * ENOUGH_TO_FAIL && p50 > limit_ns);
        Some(match (sync.p99, calls >= ENOUGH_IF_NONE_OVER) {
            (Some(p99), true) => Evidence::settling(p99 < limit_ns, Seen::Time(p99)),
            (None, true) if (1..limit_ns).contains(&max) => Evidence::For(Seen::AtMost(max)),
            _ if is_clearly_over => Evidence::Against(Seen::ManyOver { p50, max, calls }),
            _ => Evidence::Lacking(Seen::TooFewCalls(calls)),
        })
    })
}

/// In a paced run, a commit's time runs from when it fell due. Otherwise it is the sync call's,
/// unless the write itself waits, or was timed in batches.
pub(super) fn sync_times(cell: &Cell) -> Option<&Latency> {
    let sync = cell.phases_ns.get(commit::SYNC_PHASE);
    let sync = sync.filter(|sync| count(sync) == cell.ops);
    (cell.from_due_ns.as_ref().or(sync)).or(cell.latency_ns.as_ref())
}

fn count(latency: &Latency) -> u64 {
    latency
        .histogram
        .iter()
        .fold(0, |total, bucket| total.saturating_add(bucket.1))
}

/// Timings in buckets that lie wholly over the limit. A bucket is 9% wide.
fn certainly_over(latency: &Latency, limit_ns: u64) -> u64 {
    let over = latency
        .histogram
        .iter()
        .filter(|(bound, _)| *bound as f64 > limit_ns as f64 * 1.1);
    over.fold(0, |total, bucket| total.saturating_add(bucket.1))
}

/// Whether a drive that meets the limit would do this badly less than once in a thousand runs.
pub(super) fn has_clearly_too_many_over(latency: &Latency, limit_ns: u64, calls: u64) -> bool {
    let (over, calls) = (certainly_over(latency, limit_ns), calls.min(10_000));
    over >= ENOUGH_TO_FAIL
        && binomial_rank(calls, 0.99, 0.001).is_some_and(|few| calls.saturating_sub(over) <= few)
}

pub(super) fn rate(cell: Result<&Cell, Seen>, limit: f64) -> Claim {
    claim(Criterion::Rate(limit), cell, |cell| {
        let rate = cell.ops_per_s?;
        let typical = 1e9 / cell.latency_ns.as_ref().map_or(1.0, |it| it.p50 as f64);
        Some(if cell.ops >= ENOUGH_FOR_A_RATE {
            Evidence::settling(rate >= limit, Seen::Rate(rate))
        } else if cell.ops >= ENOUGH_TO_FAIL && rate.max(typical) * 1.25 < limit {
            Evidence::Against(Seen::Rate(rate))
        } else {
            Evidence::Lacking(Seen::RateOfTooFew(rate, cell.ops))
        })
    })
}
