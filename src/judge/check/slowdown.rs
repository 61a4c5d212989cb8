//! Whether any method that a baseline's settings rely on has slowed: in its median, rate or tail.

use super::limits::{
    ENOUGH_TO_FAIL, FAR_TOO_SLOW, has_clearly_too_many_over, shortest_sync_so_far,
};
use super::main_cell;
use crate::engines;
use crate::model::axis::METHOD;
use crate::model::gate::{Claim, Evidence, Grade};
use crate::model::record::{Cell, Record};
use crate::model::workloads::{Workload, commit};
use crate::support::units;

const ENOUGH_FOR_A_MEDIAN: u64 = 20;
/// A busy processor can add a scheduler's tick to any commit, so a tail must grow by more.
const LEAST_TAIL_GROWTH_NS: f64 = 5e6;

/// A trial lasts a few milliseconds, in which a fast drive can be unusually quick or slow.
const LEAST_GROWTH_IN_A_TRIAL_NS: f64 = 1e6;

/// The record's own method first. Every engine syncs whole files too, whatever its log uses.
pub(super) fn methods_relied_on(record: &Record) -> Vec<String> {
    let default = record.default_method();
    let own = main_cell(record).map(|cell| cell.params.text(METHOD).to_owned());
    let others = [default, default.for_whole_files()]
        .into_iter()
        .chain(engines::methods_relied_on(record));
    let mut methods: Vec<String> = Vec::new();
    for method in own
        .into_iter()
        .chain(others.map(|method| method.to_string()))
    {
        if !methods.contains(&method) {
            methods.push(method);
        }
    }
    methods
}

/// One method's comparison.
struct Slowdown {
    evidence: Evidence,
    factor: f64,
}

/// Makes evidence of one kind from its words.
type Kind = fn(String) -> Evidence;

/// Names each method that has slowed or could not be compared, or else the one that slowed most.
pub(super) fn claim(now: &Record, earlier: &Record, relied_on: &[String], tolerance: f64) -> Claim {
    let of_method = |(place, method): (usize, &String)| {
        let before = earlier.commit_with(method);
        let after = before.and_then(|before| {
            let pattern = before.params.clone().without(commit::LOG_SIZE);
            now.find(Workload::Commit, &pattern)
        });
        let by_cells = (before.zip(after)).and_then(|(was, is)| of_cells(was, is, tolerance));
        let by_trials = of_trials(now, earlier, method, tolerance);
        let is = |slowdown: &Slowdown, grade| slowdown.evidence.grade() == grade;
        match (by_cells, by_trials) {
            (Some(settled), _) if !is(&settled, Grade::CannotJudge) => Some(settled),
            (_, Some(collapse)) if is(&collapse, Grade::Fail) => Some(collapse),
            (Some(unsettled), _) => Some(unsettled),
            (None, Some(rough)) if place > 0 => Some(rough),
            // The baseline has no figure for it, so it claims nothing of it.
            (None, None) if place > 0 && time_before(earlier, method).is_none() => None,
            (None, _) => Some(Slowdown {
                evidence: Evidence::Lacking(format!(
                    "the two records did not time the same commits with {method}; make both with `syncprobe check DIR` or `syncprobe run DIR`, and time enough"
                )),
                factor: 0.0,
            }),
        }
    };
    let mut found: Vec<Slowdown> = relied_on.iter().enumerate().filter_map(of_method).collect();
    found.sort_by(|a, b| b.factor.total_cmp(&a.factor));
    if found.iter().all(|it| it.evidence.grade() == Grade::Pass) {
        found.truncate(1);
    }
    let evidence = (found.into_iter().map(|it| it.evidence)).reduce(Evidence::and);
    let evidence = evidence.unwrap_or(Evidence::Lacking("no method was timed".to_owned()));
    Claim::new("slowdown", format!("at most {tolerance}×"), evidence)
}

fn slowdown(kind: Kind, factor: f64, what: &str, was: &str, is: &str) -> Slowdown {
    Slowdown {
        evidence: kind(format!("{factor:.2}× ({what}: was {was}, is {is})")),
        factor,
    }
}

fn of_cells(before: &Cell, after: &Cell, tolerance: f64) -> Option<Slowdown> {
    let method = before.params.text(METHOD);
    let (was, is) = (before.latency_ns.as_ref()?, after.latency_ns.as_ref()?);
    let commits = before.ops.min(after.ops);
    let in_time = |kind: Kind, what: &str, was: u64, is: u64| {
        let [was, is] = [was.max(1) as f64, is as f64];
        slowdown(kind, is / was, what, &units::nanos(was), &units::nanos(is))
    };
    let median = |kind: Kind| in_time(kind, method, was.p50, is.p50);
    if median(Evidence::For).factor > tolerance && commits >= ENOUGH_TO_FAIL {
        return Some(median(Evidence::Against));
    }
    if commits < ENOUGH_FOR_A_MEDIAN {
        let mut unsettled = median(Evidence::Lacking);
        unsettled.evidence = unsettled.evidence.reworded(|text| {
            format!("{text}, but {commits} commits are too few: it takes {ENOUGH_FOR_A_MEDIAN}")
        });
        return Some(unsettled);
    }
    if let Some((was, is)) = before
        .ops_per_s
        .zip(after.ops_per_s)
        .filter(|(was, is)| was / is > tolerance)
    {
        let [shown_was, shown_is] =
            [was, is].map(|rate| format!("{}/s", units::three_figures(rate)));
        return Some(slowdown(
            Evidence::Against,
            was / is,
            &format!("{method}'s rate"),
            &shown_was,
            &shown_is,
        ));
    }
    // With too few commits for a p99, the longest is no less than it.
    let old_tail = was.p99.unwrap_or(was.max);
    let limit = (old_tail as f64 * tolerance).max(old_tail as f64 + LEAST_TAIL_GROWTH_NS) as u64;
    let has_grown = is.p99.map_or_else(
        || has_clearly_too_many_over(is, limit, after.ops),
        |p99| p99 > limit,
    );
    Some(match has_grown {
        true => in_time(
            Evidence::Against,
            &format!("{method}'s tail"),
            old_tail,
            is.p99.unwrap_or(is.max),
        ),
        false => median(Evidence::For),
    })
}

/// The median, or else the longest of the few commits with which the method was tried.
fn time_before(earlier: &Record, method: &str) -> Option<u64> {
    let median = (earlier.commit_with(method)).and_then(|cell| Some(cell.latency_ns.as_ref()?.p50));
    median.or_else(|| Some(earlier.host.effect(method)?.range_ns?.1))
}

/// For a method that one of the records only tried. So few commits need a wide margin.
fn of_trials(now: &Record, earlier: &Record, method: &str, tolerance: f64) -> Option<Slowdown> {
    let was = time_before(earlier, method)?.max(1) as f64;
    let usual = commit::usual_pattern().with_method_named(method);
    let timed = (now.find(Workload::Commit, &usual)).filter(|cell| cell.ops >= ENOUGH_FOR_A_MEDIAN);
    let median = timed.and_then(|cell| Some(cell.latency_ns.as_ref()?.p50));
    let is = median.or_else(|| shortest_sync_so_far(now, method))? as f64;
    let kind: Kind = match is / was {
        factor if factor <= tolerance || is - was <= LEAST_GROWTH_IN_A_TRIAL_NS => Evidence::For,
        _ if median.is_some() => Evidence::Against,
        factor if factor > FAR_TOO_SLOW && is - was > LEAST_TAIL_GROWTH_NS => Evidence::Against,
        _ => Evidence::Lacking,
    };
    let is_text = units::nanos(is) + if median.is_some() { "" } else { " at best" };
    Some(slowdown(
        kind,
        is / was,
        method,
        &units::nanos(was),
        &is_text,
    ))
}
