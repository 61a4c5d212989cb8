//! Whether any method that a baseline's settings rely on has slowed: in its median, rate or tail.

use super::claim::{Change, Claim, Criterion, Figure, Seen};
use super::limits::{
    ENOUGH_TO_FAIL, FAR_TOO_SLOW, has_clearly_too_many_over, shortest_sync_so_far,
};
use crate::model::axis::METHOD;
use crate::model::gate::{Evidence, Grade};
use crate::model::record::{Cell, Record};
use crate::model::workloads::{Workload, commit};

pub(crate) const ENOUGH_FOR_A_MEDIAN: u64 = 20;
/// A busy processor can add a scheduler's tick to any commit, so a tail must grow by more.
const LEAST_TAIL_GROWTH_NS: f64 = 5e6;

/// A trial lasts a few milliseconds, in which a fast drive can be unusually quick or slow.
const LEAST_GROWTH_IN_A_TRIAL_NS: f64 = 1e6;

/// For each method that has slowed or could not be compared, or else for the one that slowed most.
pub(super) fn claims(
    now: &Record,
    earlier: &Record,
    relied_on: &[String],
    tolerance: f64,
) -> Vec<Claim> {
    let of_method = |(place, method): (usize, &String)| {
        let before = earlier.commit_with(method);
        let after = before.and_then(|before| {
            let pattern = before.params.clone().without(commit::LOG_SIZE);
            now.find(Workload::Commit, &pattern)
        });
        let by_cells = (before.zip(after)).and_then(|(was, is)| of_cells(was, is, tolerance));
        let by_trials = of_trials(now, earlier, method, tolerance);
        match (by_cells, by_trials) {
            (Some(settled), _) if settled.grade() != Grade::CannotJudge => Some(settled),
            (_, Some(collapse @ Evidence::Against(_))) => Some(collapse),
            (Some(unsettled), _) => Some(unsettled),
            (None, Some(rough)) if place > 0 => Some(rough),
            // The baseline has no figure for it, so it claims nothing of it.
            (None, None) if place > 0 && time_before(earlier, method).is_none() => None,
            (None, _) => Some(Evidence::Lacking(Seen::NotTheSameCommits(method.clone()))),
        }
    };
    let factor = |evidence: &Evidence<Seen>| match evidence.seen() {
        Seen::Change(change) => change.factor(),
        _ => 0.0,
    };
    let mut found = Vec::from_iter(relied_on.iter().enumerate().filter_map(of_method));
    found.sort_by(|a, b| factor(b).total_cmp(&factor(a)));
    if found.iter().all(|it| it.grade() == Grade::Pass) {
        found.push(Evidence::Lacking(Seen::NothingTimed));
        found.truncate(1);
    }
    Vec::from_iter(
        found
            .into_iter()
            .map(|it| Criterion::Slowdown(tolerance).given(it)),
    )
}

fn change(method: &str, figure: Figure, was: f64, is: f64) -> Seen {
    let method = method.to_owned();
    Seen::Change(Change {
        method,
        figure,
        was,
        is,
    })
}

fn of_cells(before: &Cell, after: &Cell, tolerance: f64) -> Option<Evidence<Seen>> {
    let method = before.params.text(METHOD);
    let (was, is) = (before.latency_ns.as_ref()?, after.latency_ns.as_ref()?);
    let commits = before.ops.min(after.ops);
    let in_time = |figure, was: u64, is: u64| change(method, figure, was.max(1) as f64, is as f64);
    let median = |figure| in_time(figure, was.p50, is.p50);
    if is.p50 as f64 / was.p50.max(1) as f64 > tolerance && commits >= ENOUGH_TO_FAIL {
        return Some(Evidence::Against(median(Figure::Median)));
    }
    if commits < ENOUGH_FOR_A_MEDIAN {
        return Some(Evidence::Lacking(median(Figure::MedianOfTooFew(commits))));
    }
    let rates = before.ops_per_s.zip(after.ops_per_s);
    if let Some((was, is)) = rates.filter(|(was, is)| was / is > tolerance) {
        return Some(Evidence::Against(change(method, Figure::Rate, was, is)));
    }
    // With too few commits for a p99, the longest is no less than it.
    let old_tail = was.p99.unwrap_or(was.max);
    let limit = (old_tail as f64 * tolerance).max(old_tail as f64 + LEAST_TAIL_GROWTH_NS) as u64;
    let has_grown = is.p99.map_or_else(
        || has_clearly_too_many_over(is, limit, after.ops),
        |p99| p99 > limit,
    );
    Some(match has_grown {
        true => Evidence::Against(in_time(Figure::Tail, old_tail, is.p99.unwrap_or(is.max))),
        false => Evidence::For(median(Figure::Median)),
    })
}

/// The median, or else the longest of the few commits with which the method was tried.
fn time_before(earlier: &Record, method: &str) -> Option<u64> {
    let median = (earlier.commit_with(method)).and_then(|cell| Some(cell.latency_ns.as_ref()?.p50));
    median.or_else(|| Some(earlier.host.effect(method)?.range_ns?.1))
}

/// For a method that one of the records only tried. So few commits need a wide margin.
fn of_trials(
    now: &Record,
    earlier: &Record,
    method: &str,
    tolerance: f64,
) -> Option<Evidence<Seen>> {
    let was = time_before(earlier, method)?.max(1) as f64;
    let usual = commit::usual_pattern().with_method_named(method);
    let timed = (now.find(Workload::Commit, &usual)).filter(|cell| cell.ops >= ENOUGH_FOR_A_MEDIAN);
    let median = timed.and_then(|cell| Some(cell.latency_ns.as_ref()?.p50));
    let is = median.or_else(|| shortest_sync_so_far(now, method))? as f64;
    let kind = match is / was {
        factor if factor <= tolerance || is - was <= LEAST_GROWTH_IN_A_TRIAL_NS => Evidence::For,
        _ if median.is_some() => Evidence::Against,
        factor if factor > FAR_TOO_SLOW && is - was > LEAST_TAIL_GROWTH_NS => Evidence::Against,
        _ => Evidence::Lacking,
    };
    let figure = median.map_or(Figure::Shortest, |_| Figure::Median);
    Some(kind(change(method, figure, was, is)))
}
