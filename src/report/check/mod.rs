//! The result of `check`, for a person, a script, a CI server or a monitor.

mod junit;
mod prometheus;
mod text;

use std::time::Duration;

use serde::Serialize;

use crate::judge::check::Check;
use crate::model::gate::{Claim, Outcome};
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

#[derive(Serialize)]
struct Json<'a> {
    result: &'a Outcome,
    criteria: &'a [Claim],
    longest_sync_ns: Option<u64>,
    longest_commit_ns: Option<u64>,
    path: &'a Option<CommitPath>,
    notes: &'a [String],
}

pub(crate) fn check(check: &Check, record: &Record, format: CheckFormat) -> Result<String> {
    match format {
        CheckFormat::Text => Ok(text::table(check, record)),
        CheckFormat::Json => Ok(record::to_json(&Json {
            result: &check.outcome,
            criteria: check.outcome.claims(),
            longest_sync_ns: check.longest_sync_ns,
            longest_commit_ns: check.longest_commit_ns,
            path: &check.path,
            notes: &check.notes,
        })),
        CheckFormat::Junit => junit::suite(check, record),
        CheckFormat::Prometheus => Ok(prometheus::metrics(check, record)),
    }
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
        _ => check(
            &Check::unfinished("it is still running, or was killed"),
            subject,
            format,
        ),
    }
}
