//! A gate's result in Prometheus's text format.

use std::time::{Duration, UNIX_EPOCH};

use crate::support::text::one_line;

pub(crate) struct Metrics {
    /// `check` or `audit`.
    command: &'static str,
    /// Every sample has them, so that the files of several gates can lie side by side.
    common_labels: String,
    /// In Unix time.
    started: Option<f64>,
    pub(super) text: String,
}

impl Metrics {
    /// `started` is as a record has it.
    pub(super) fn new(command: &'static str, labels: &[(&str, &str)], started: &str) -> Self {
        let labels = labels
            .iter()
            .map(|(name, value)| format!("{name}={}", quoted(value)));
        let started = humantime::parse_rfc3339(started).ok();
        Metrics {
            command,
            common_labels: Vec::from_iter(labels).join(","),
            started: started
                .and_then(|it| Some(it.duration_since(UNIX_EPOCH).ok()?.as_secs() as f64)),
            text: String::new(),
        }
    }

    pub(super) fn passed(&mut self, has_passed: bool) {
        let command = self.command;
        self.gauge(
            &format!("{command}_passed"),
            &format!("1 if the {command} ran to its end and every criterion passed, or else 0."),
            Some(f64::from(has_passed)),
        );
    }

    pub(super) fn start_time(&mut self) {
        self.gauge(
            "start_time_seconds",
            "When the measuring began, in Unix time.",
            self.started,
        );
    }

    /// Each sample has its further labels, each after a comma, and its value.
    pub(super) fn gauges(
        &mut self,
        name: &str,
        help: &str,
        samples: impl Iterator<Item = (String, f64)>,
    ) {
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

    pub(super) fn gauge(&mut self, name: &str, help: &str, value: Option<f64>) {
        let sample = value.map(|value| (String::new(), value));
        self.gauges(name, help, sample.into_iter());
    }

    /// A 0 would page at every run, so an `earlier` pass is only left out. An earlier failure stays,
    /// so that its alert does not resolve.
    pub(super) fn while_running(mut self, allowed: Duration, earlier: &str) -> String {
        let command = self.command;
        let deadline = format!("{command}_deadline_seconds");
        self.gauge(
            &deadline,
            &format!("While the {command} runs: by when it should have ended, in Unix time."),
            self.started
                .map(|start| start + allowed.as_secs_f64().ceil()),
        );
        let passed = format!("syncprobe_{command}_passed");
        let says_failed = |line: &str| line.starts_with(&passed) && line.ends_with(" 0");
        // The last one was killed if it left its deadline behind.
        if earlier.lines().any(says_failed) || earlier.contains(&format!("syncprobe_{deadline}")) {
            self.passed(false);
        }
        self.start_time();
        self.text
    }
}

pub(super) fn quoted(value: &str) -> String {
    let escaped = one_line(value).replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}
