//! Whether any method that a baseline's settings rely on has slowed: in its median, rate or tail.

use super::limits::{
    ENOUGH_TO_FAIL, FAR_TOO_SLOW, has_clearly_too_many_over, shortest_sync_so_far,
};
use super::{Criterion, Grade, main_cell};
use crate::judge::advice;
use crate::model::axis::METHOD;
use crate::model::record::{Cell, Record};
use crate::model::workloads::{Workload, commit};
use crate::support::units;

const ENOUGH_FOR_A_MEDIAN: u64 = 20;
/// A busy processor can add a scheduler's tick to any commit, so a tail must grow by more.
const LEAST_TAIL_GROWTH_NS: f64 = 5e6;

/// The record's own method first. Every engine syncs whole files too, whatever its log uses.
pub(super) fn methods_relied_on(record: &Record) -> Vec<String> {
    let default = record.default_method();
    let own = main_cell(record).map(|cell| cell.params.text(METHOD).to_owned());
    let others = [default, default.for_whole_files()]
        .into_iter()
        .chain(advice::methods_relied_on(record));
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
    grade: Grade,
    factor: f64,
    text: String,
}

/// The criterion, and the methods that it could not compare.
pub(super) fn criterion(
    now: &Record,
    earlier: &Record,
    relied_on: &[String],
    tolerance: f64,
) -> (Criterion, Vec<String>) {
    let (mut found, mut not_compared) = (Vec::new(), Vec::new());
    for (place, method) in relied_on.iter().enumerate() {
        let before = earlier.commit_with(method);
        let after = before.and_then(|before| {
            now.find(
                Workload::Commit,
                &before.params.clone().without(commit::LOG_SIZE),
            )
        });
        let by_cells = before
            .zip(after)
            .and_then(|(before, after)| of_cells(before, after, tolerance));
        let is_settled = by_cells
            .as_ref()
            .is_some_and(|found| found.grade != Grade::CannotJudge);
        let by_trials = of_trials(now, earlier, method, tolerance).filter(|_| !is_settled);
        match (by_cells, by_trials) {
            (_, Some(of_trial)) if of_trial.grade == Grade::Fail => found.push(of_trial),
            (Some(slowdown), _) => found.push(slowdown),
            (None, _) if place == 0 => found.push(Slowdown {
                grade: Grade::CannotJudge,
                factor: 0.0,
                text: format!("the two records did not time the same commits with {method}; make both with `syncprobe check DIR` or `syncprobe run DIR`, and time enough"),
            }),
            (None, None) => not_compared.push(method.clone()),
            (None, Some(_)) => {}
        }
    }
    let result = found
        .iter()
        .map(|each| each.grade)
        .max()
        .unwrap_or(Grade::CannotJudge);
    found.retain(|each| each.grade == result);
    found.sort_by(|a, b| b.factor.total_cmp(&a.factor));
    if result == Grade::Pass {
        found.truncate(1);
    }
    let texts: Vec<&str> = found.iter().map(|each| each.text.as_str()).collect();
    let criterion = Criterion {
        name: "slowdown",
        result,
        limit: format!("at most {tolerance}×"),
        measured: texts.join("; "),
    };
    (criterion, not_compared)
}

fn slowdown(grade: Grade, factor: f64, what: &str, was: &str, is: &str) -> Slowdown {
    Slowdown {
        grade,
        factor,
        text: format!("{factor:.2}× ({what}: was {was}, is {is})"),
    }
}

fn of_cells(before: &Cell, after: &Cell, tolerance: f64) -> Option<Slowdown> {
    let method = before.params.text(METHOD);
    let (was, is) = (before.latency_ns.as_ref()?, after.latency_ns.as_ref()?);
    let commits = before.ops.min(after.ops);
    let in_time = |grade, what: &str, was: u64, is: u64| {
        let [was, is] = [was.max(1) as f64, is as f64];
        slowdown(grade, is / was, what, &units::nanos(was), &units::nanos(is))
    };
    let mut median = in_time(Grade::Pass, method, was.p50, is.p50);
    if median.factor > tolerance && commits >= ENOUGH_TO_FAIL {
        return Some(Slowdown {
            grade: Grade::Fail,
            ..median
        });
    }
    if commits < ENOUGH_FOR_A_MEDIAN {
        median.text +=
            &format!(", but {commits} commits are too few: it takes {ENOUGH_FOR_A_MEDIAN}");
        return Some(Slowdown {
            grade: Grade::CannotJudge,
            ..median
        });
    }
    if let Some((was, is)) = before
        .ops_per_s
        .zip(after.ops_per_s)
        .filter(|(was, is)| was / is > tolerance)
    {
        let [shown_was, shown_is] =
            [was, is].map(|rate| format!("{}/s", units::three_figures(rate)));
        return Some(slowdown(
            Grade::Fail,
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
            Grade::Fail,
            &format!("{method}'s tail"),
            old_tail,
            is.p99.unwrap_or(is.max),
        ),
        false => median,
    })
}

/// From the few commits with which each method is tried. They can show only a very large slowdown.
fn of_trials(now: &Record, earlier: &Record, method: &str, tolerance: f64) -> Option<Slowdown> {
    let median = earlier
        .commit_with(method)
        .and_then(|cell| Some(cell.latency_ns.as_ref()?.p50));
    let longest = earlier
        .host
        .effect(method)
        .and_then(|effect| Some(effect.range_ns?.1));
    let was = median.or(longest)?.max(1) as f64;
    let is = shortest_sync_so_far(now, method)? as f64;
    let is_far_slower = is / was > tolerance.max(FAR_TOO_SLOW) && is - was > LEAST_TAIL_GROWTH_NS;
    let is_text = format!("{} at best", units::nanos(is));
    Some(slowdown(
        Grade::passing_if(!is_far_slower),
        is / was,
        method,
        &units::nanos(was),
        &is_text,
    ))
}
