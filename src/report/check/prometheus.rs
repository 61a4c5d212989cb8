//! A check in Prometheus's text format. A figure that was not measured is left out.

use super::CheckResult;
use crate::model::gate::Grade;
use crate::model::record::Record;
use crate::report::metrics::{Metrics, quoted};

const GRADES: [Grade; 3] = [Grade::Pass, Grade::CannotJudge, Grade::Fail];

pub(super) fn of(record: &Record) -> Metrics {
    let labels = [
        ("dir", &*record.run.dir),
        ("platform", &*record.build.target),
    ];
    Metrics::new("check", &labels, &record.run.started)
}

pub(super) fn metrics(check: &CheckResult, record: &Record) -> String {
    let mut metrics = of(record);
    metrics.passed(check.result.grade() == Grade::Pass);
    let results = check.criteria.iter().flat_map(|criterion| {
        GRADES.map(|grade| {
            let (name, result) = (quoted(&criterion.name), quoted(grade.name()));
            let labels = format!(",criterion={name},result={result}");
            (labels, f64::from(criterion.result == grade))
        })
    });
    metrics.gauges(
        "criterion_result",
        "1 for the result that the criterion had, and 0 for the others.",
        results,
    );
    metrics.start_time();
    add_figures(&mut metrics, check, record);
    metrics.text
}

fn add_figures(metrics: &mut Metrics, check: &CheckResult, record: &Record) {
    let seconds = |ns: Option<u64>| ns.map(|ns| ns as f64 / 1e9);
    metrics.gauge(
        "sync_max_seconds",
        "The longest sync.",
        seconds(check.longest_sync_ns),
    );
    metrics.gauge(
        "commit_max_seconds",
        "The longest commit. With --pace, from when it fell due.",
        seconds(check.longest_commit_ns),
    );
    let Some(figures) = &check.figures else {
        return;
    };
    metrics.gauge(
        "sync_median_seconds",
        "The median time of a sync. With --pace, of a commit from when it fell due.",
        seconds(Some(figures.sync.p50)),
    );
    metrics.gauge(
        "sync_p99_seconds",
        "The 99th percentile of the same. It takes 500 commits.",
        seconds(figures.sync.p99),
    );
    metrics.gauge(
        "sync_p99_limit_seconds",
        "The limit that the 99th percentile was held to.",
        figures.p99_limit.map(|limit| limit.as_secs_f64()),
    );
    metrics.gauge(
        "commits_per_second",
        "The commits that one client could make, one straight after another.",
        figures.commits_per_s,
    );
    metrics.gauge(
        "timed_commits",
        "How many commits these figures rest on.",
        Some(figures.commits as f64),
    );
    metrics.gauge(
        "missed_commits",
        "With --pace, the commits that fell due while the storage was still busy.",
        record.run.pace.map(|_| record.run.missed_commits as f64),
    );
}
