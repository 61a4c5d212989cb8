//! The result of `check`, for a person, a script, a CI server or a monitor.

mod criteria;
mod junit;
mod notes;
mod prometheus;
mod text;

use std::time::Duration;

use serde::Serialize;

use crate::judge::check::{Check, Demands, Figures, Scope};
use crate::model::gate::Outcome;
use crate::model::record::{self, CommitPath, Record};
use crate::support::failure::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum CheckFormat {
    /// A table
    #[value(alias = "txt")]
    Text,
    /// For a script
    Json,
    /// JUnit XML: a test case for each criterion
    #[value(alias = "xml")]
    Junit,
    /// Metrics, for node_exporter's textfile collector
    #[value(alias = "prom")]
    Prometheus,
}

/// A check in words. Its fields are those of the JSON.
#[derive(Serialize)]
pub(crate) struct CheckResult<'a> {
    result: Outcome,
    pub criteria: Vec<criteria::Row>,
    longest_sync_ns: Option<u64>,
    longest_commit_ns: Option<u64>,
    path: Option<&'a CommitPath>,
    pub notes: Vec<String>,
    #[serde(skip)]
    figures: Option<&'a Figures>,
    #[serde(skip)]
    record: &'a Record,
}

impl<'a> CheckResult<'a> {
    pub fn of(check: &'a Check, record: &'a Record, demands: &Demands) -> Self {
        let is_of_a_directory = matches!(check.scope, Some(Scope::Directory(_)));
        CheckResult {
            result: check.outcome(),
            criteria: criteria::rows(&check.claims),
            longest_sync_ns: check.longest_sync_ns,
            longest_commit_ns: check.longest_commit_ns,
            path: record.verdict.path.as_ref().filter(|_| is_of_a_directory),
            notes: notes::of(check, record, demands),
            figures: check.figures.as_ref(),
            record,
        }
    }

    pub fn draw(&self, format: CheckFormat) -> Result<String> {
        match format {
            CheckFormat::Text => Ok(text::table(self, self.record)),
            CheckFormat::Json => Ok(record::to_json(self)),
            CheckFormat::Junit => junit::suite(self, self.record),
            CheckFormat::Prometheus => Ok(prometheus::metrics(self, self.record)),
        }
    }
}

/// A check of `subject` that came to no result, for this reason.
pub(crate) fn unfinished_check(subject: &Record, format: CheckFormat, why: &str) -> Result<String> {
    CheckResult::of(&Check::unfinished(why), subject, &Demands::default()).draw(format)
}

/// What stands in the place of the `earlier` result while a check of `subject` is under way.
pub(crate) fn running_check(
    subject: &Record,
    format: CheckFormat,
    allowed: Duration,
    earlier: &str,
) -> Result<String> {
    match format {
        CheckFormat::Prometheus => Ok(prometheus::while_running(subject, allowed, earlier)),
        _ => unfinished_check(subject, format, "it is still running, or was killed"),
    }
}
