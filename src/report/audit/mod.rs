//! The result of `audit`, for a person, a script, a CI server or a monitor.

mod file;
mod page;
mod words;

use serde_json::json;

use super::metrics::{Metrics, quoted};
use super::page::Page;
use super::unfinished::Unfinished;
use super::{html, junit, markdown, text};
use crate::engines::live::{Mark, ServerAudit};
use crate::model::gate::Grade;
use crate::model::record::{self, Record};
use crate::support::failure::Result;
use crate::support::text::WIDTH;

pub(crate) use file::audit as of_file;
pub(crate) use page::for_terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum AuditFormat {
    /// A table, and each risk
    #[value(alias = "txt")]
    Text,
    /// For a script
    Json,
    /// JUnit XML: a test case for each row
    #[value(alias = "xml")]
    Junit,
    /// Metrics, for node_exporter's textfile collector
    #[value(alias = "prom")]
    Prometheus,
    /// One page that opens offline
    #[value(alias = "htm")]
    Html,
    /// For a CI job's summary
    #[value(alias = "md")]
    Markdown,
}

/// How one audit of a server is written.
#[derive(Clone)]
pub(crate) struct AuditOutput {
    format: AuditFormat,
    /// Tells its metrics and tests from another server's, even when the server does not answer.
    name: String,
    started: String,
}

impl AuditOutput {
    pub fn new(format: AuditFormat, name: String) -> Self {
        let started = Record::timestamp();
        AuditOutput {
            format,
            name,
            started,
        }
    }

    pub fn draw(&self, audit: &ServerAudit) -> Result<String> {
        match self.format {
            AuditFormat::Json => Ok(record::to_json(audit)),
            AuditFormat::Junit => self.junit(words::cases(audit), &words::closing_notes(audit)),
            AuditFormat::Prometheus => Ok(self.prometheus(audit)),
            AuditFormat::Html => html::page_with(&self.page(audit), &record::to_json(audit)),
            AuditFormat::Markdown => Ok(markdown::page(&self.page(audit))),
            AuditFormat::Text => Ok(for_terminal(audit)),
        }
    }

    fn page(&self, audit: &ServerAudit) -> Page {
        page::of(audit, vec![self.name.clone(), self.started.clone()])
    }

    fn junit(&self, cases: Vec<(&str, Grade, String)>, notes: &[String]) -> Result<String> {
        junit::draw(&junit::Suite {
            command: "audit",
            subject: &self.name,
            started: &self.started,
            cases,
            notes,
            ..junit::Suite::default()
        })
    }

    fn blank_metrics(&self) -> Metrics {
        Metrics::new("audit", &[("server", &self.name)], &self.started)
    }

    fn prometheus(&self, audit: &ServerAudit) -> String {
        let mut metrics = self.blank_metrics();
        metrics.passed(audit.result.grade() == Grade::Pass);
        let marks = [
            Mark::Pass,
            Mark::Accepted,
            Mark::NotCovered,
            Mark::CannotJudge,
            Mark::Fail,
        ];
        let results = audit.items.iter().flat_map(|item| {
            marks.map(|mark| {
                let labels = format!(
                    ",item={},result={}",
                    quoted(&item.name),
                    quoted(mark.name())
                );
                (labels, f64::from(item.result == mark))
            })
        });
        let help = "1 for the result that the setting or directory had, and 0 for the others.";
        metrics.gauges("audit_item_result", help, results);
        let parts = [(&audit.covered, 1.0), (&audit.not_covered, 0.0)].into_iter();
        let parts = parts.flat_map(|(parts, value)| {
            parts
                .iter()
                .map(move |part| (format!(",part={}", quoted(part.name())), value))
        });
        metrics.gauges("audit_covered", "1 if all of this part was seen.", parts);
        metrics.gauge(
            "audit_failover_can_lose_commits",
            "1 if a failover can lose commits. Absent if that is not known.",
            audit.failover.can_lose_commits.map(f64::from),
        );
        metrics.start_time();
        metrics.text
    }
}

impl Unfinished for AuditOutput {
    fn given_up(&self, why: &str) -> Result<String> {
        let what = format!("The audit came to no result: {why}.");
        let json = record::to_json(&json!({
            "format": 1,
            "result": Grade::CannotJudge.name(),
            "can_lose_data": null,
            "risks": [],
            "unseen": [{ "what": what, "remedy": "Run it again, and read its error." }],
        }));
        let page = Page::without_result(format!("Audit of {}", self.name), &what);
        match self.format {
            AuditFormat::Json => Ok(json),
            AuditFormat::Junit => self.junit(vec![("audit", Grade::CannotJudge, what)], &[]),
            AuditFormat::Prometheus => {
                let mut metrics = self.blank_metrics();
                metrics.passed(false);
                metrics.start_time();
                Ok(metrics.text)
            }
            AuditFormat::Html => html::page_with(&page, &json),
            AuditFormat::Markdown => Ok(markdown::page(&page)),
            AuditFormat::Text => Ok(text::page(&page, WIDTH)),
        }
    }

    fn metrics(&self) -> Option<Metrics> {
        (self.format == AuditFormat::Prometheus).then(|| self.blank_metrics())
    }
}
