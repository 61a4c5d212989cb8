//! The result of `check`, for a person, a script, a CI server or a monitor.

mod junit;
mod prometheus;
mod text;

use crate::judge::check::Check;
use crate::model::record::{self, Record};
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

pub(crate) fn check(check: &Check, record: &Record, format: CheckFormat) -> Result<String> {
    match format {
        CheckFormat::Text => Ok(text::table(check, record)),
        CheckFormat::Json => Ok(record::to_json(check)),
        CheckFormat::Junit => junit::suite(check, record),
        CheckFormat::Prometheus => Ok(prometheus::metrics(check, record)),
    }
}
