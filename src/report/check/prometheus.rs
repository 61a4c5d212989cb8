//! A check in Prometheus's text format. A figure that was not measured is left out.

use std::time::Duration;

use super::CheckResult;
use crate::model::gate::Grade;
use crate::model::record::Record;
use crate::support::text::one_line;

const GRADES: [Grade; 3] = [Grade::Pass, Grade::CannotJudge, Grade::Fail];

struct Metrics {
    /// Every sample has them, so that the files of several directories can lie side by side.
    common_labels: String,
    text: String,
}

impl Metrics {
    fn of(record: &Record) -> Self {
        Metrics {
            common_labels: format!(
                "dir={},platform={}",
                quoted(&record.run.dir),
                quoted(&record.build.target)
            ),
            text: String::new(),
        }
    }

    fn passed(&mut self, has_passed: bool) {
        self.gauge(
            "check_passed",
            "1 if the check ran to its end and every criterion passed, or else 0.",
            Some(f64::from(has_passed)),
        );
    }

    fn start_time(&mut self, record: &Record) {
        let help = "When the measuring began, in Unix time.";
        self.gauge("start_time_seconds", help, started(record));
    }

    /// Each sample has its further labels, each after a comma, and its value.
    fn gauges(&mut self, name: &str, help: &str, samples: impl Iterator<Item = (String, f64)>) {
        let common = &self.common_labels;
        let lines: String = samples
            .filter(|(_, value)| value.is_finite())
            .map(|(labels, value)| format!("syncprobe_{name}{{{common}{labels}}} {value}\n"))
            .collect();
        if !lines.is_empty() {
            self.text +=
                &format!("# HELP syncprobe_{name} {help}\n# TYPE syncprobe_{name} gauge\n{lines}");
        }
    }

    fn gauge(&mut self, name: &str, help: &str, value: Option<f64>) {
        let sample = value.map(|value| (String::new(), value));
        self.gauges(name, help, sample.into_iter());
    }
}

fn started(record: &Record) -> Option<f64> {
    let time = humantime::parse_rfc3339(&record.run.started).ok()?;
    Some(time.duration_since(std::time::UNIX_EPOCH).ok()?.as_secs() as f64)
}

/// A 0 would page at every run, so an `earlier` pass is only left out. An earlier failure stays,
/// so that its alert does not resolve.
pub(super) fn while_running(subject: &Record, allowed: Duration, earlier: &str) -> String {
    let mut metrics = Metrics::of(subject);
    metrics.gauge(
        "check_deadline_seconds",
        "While a check runs: by when it should have ended, in Unix time.",
        started(subject).map(|start| start + allowed.as_secs_f64().ceil()),
    );
    let says_failed =
        |line: &str| line.starts_with("syncprobe_check_passed") && line.ends_with(" 0");
    // The last check was killed if it left its deadline behind.
    if earlier.lines().any(says_failed) || earlier.contains("syncprobe_check_deadline_seconds") {
        metrics.passed(false);
    }
    metrics.start_time(subject);
    metrics.text
}

pub(super) fn metrics(check: &CheckResult, record: &Record) -> String {
    let mut metrics = Metrics::of(record);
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
    metrics.start_time(record);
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

fn quoted(value: &str) -> String {
    let escaped = one_line(value).replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}
