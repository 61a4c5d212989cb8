//! The result of `check`, for a person, a script, a CI server or a monitor.

mod criteria;
mod notes;
mod prometheus;
mod text;

use serde::Serialize;

use super::junit;
use super::metrics::Metrics;
use super::unfinished::Unfinished;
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

    fn suite(&self) -> junit::Suite<'_> {
        let Record {
            run, build, host, ..
        } = self.record;
        let cases = self.criteria.iter().map(|it| {
            (
                it.name.as_str(),
                it.result,
                format!("{} (limit: {})", it.measured, it.limit),
            )
        });
        junit::Suite {
            command: "check",
            subject: if run.dir.is_empty() {
                &build.target
            } else {
                &run.dir
            },
            hostname: &host.hostname,
            started: &run.started,
            elapsed_ms: run.elapsed_ms,
            cases: cases.collect(),
            notes: &self.notes,
        }
    }

    pub fn draw(&self, format: CheckFormat) -> Result<String> {
        match format {
            CheckFormat::Text => Ok(text::table(self, self.record)),
            CheckFormat::Json => Ok(record::to_json(self)),
            CheckFormat::Junit => junit::draw(&self.suite()),
            CheckFormat::Prometheus => Ok(prometheus::metrics(self, self.record)),
        }
    }
}

/// A check of this record's directory that has no result.
pub(crate) struct UnfinishedCheck(pub Record, pub CheckFormat);

impl Unfinished for UnfinishedCheck {
    fn given_up(&self, why: &str) -> Result<String> {
        CheckResult::of(&Check::unfinished(why), &self.0, &Demands::default()).draw(self.1)
    }

    fn metrics(&self) -> Option<Metrics> {
        (self.1 == CheckFormat::Prometheus).then(|| prometheus::of(&self.0))
    }
}
