//! The result of `trace`, for a person, a script or a CI server.

mod matrix;
mod page;
mod words;

use serde::Serialize;

use super::page::Page;
use super::unfinished::Unfinished;
use super::{html, junit, markdown};
use crate::judge::trace::Judged;
use crate::model::gate::Grade;
use crate::model::record::{self, Record};
use crate::model::trace::{Change, Ending, Finding, Step, SyncTime};
use crate::support::failure::Result;
use words::Unseen;

pub(crate) use matrix::matrix;
pub(crate) use page::for_terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum TraceFormat {
    /// As on the terminal
    #[value(alias = "txt")]
    Text,
    /// For a script
    Json,
    /// JUnit XML: a failed test case for each finding
    #[value(alias = "xml")]
    Junit,
    /// One page that opens offline, with a timeline
    #[value(alias = "htm")]
    Html,
    /// For a CI job's summary
    #[value(alias = "md")]
    Markdown,
}

/// How one trace is written.
#[derive(Clone)]
pub(crate) struct TraceOutput {
    format: TraceFormat,
    /// The name alone, since the arguments can hold a password.
    program: String,
    started: String,
}

#[derive(Default, Serialize)]
struct Json<'a> {
    format: u32,
    result: &'static str,
    summary: String,
    program: &'a str,
    dir: &'a str,
    started: &'a str,
    elapsed_us: u64,
    /// `None` if a signal ended the command.
    status: Option<i32>,
    interrupted: bool,
    syncs: u64,
    /// `None` without `--acks`.
    acks: Option<u64>,
    findings: Vec<JsonFinding<'a>>,
    unseen: Vec<Unseen>,
    notes: Vec<String>,
    sync_times: &'a [SyncTime],
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    code: &'static str,
    path: &'a str,
    change: Change,
    count: u64,
    what: String,
    remedy: String,
    calls: &'a [Step],
}

impl TraceOutput {
    pub fn new(format: TraceFormat, program: String) -> Self {
        TraceOutput {
            format,
            program,
            started: Record::timestamp(),
        }
    }

    pub fn draw(&self, judged: &Judged) -> Result<String> {
        let page = || {
            page::of(
                judged,
                self.title(),
                vec![judged.trace.dir.clone(), self.started.clone()],
            )
        };
        match self.format {
            TraceFormat::Text => Ok(for_terminal(judged)),
            TraceFormat::Json => Ok(self.json(judged)),
            TraceFormat::Junit => self.junit(judged),
            TraceFormat::Html => html::page_with(&page(), &self.json(judged)),
            TraceFormat::Markdown => Ok(markdown::page(&page())),
        }
    }

    fn title(&self) -> String {
        format!("Trace of {}", self.program)
    }

    fn json_of(&self, grade: Grade, summary: String) -> Json<'_> {
        Json {
            format: 1,
            result: grade.name(),
            summary,
            program: &self.program,
            started: &self.started,
            ..Json::default()
        }
    }

    fn json<'a>(&'a self, judged: &'a Judged) -> String {
        let trace = &judged.trace;
        let finding = |finding: &'a Finding| JsonFinding {
            code: finding.code.name(),
            path: &finding.path,
            change: finding.change,
            count: finding.count,
            what: words::what(finding),
            remedy: words::remedy(trace, finding),
            calls: &finding.calls,
        };
        record::to_json(&Json {
            dir: &trace.dir,
            elapsed_us: trace.elapsed_us,
            status: match trace.ending {
                Some(Ending::Exited(status)) => Some(status),
                _ => None,
            },
            interrupted: trace.was_interrupted,
            syncs: trace.syncs(),
            acks: trace.watches_acks.then_some(trace.acks),
            findings: trace.findings.iter().map(finding).collect(),
            unseen: words::unseen(judged),
            notes: words::notes(judged),
            sync_times: &trace.sync_times,
            ..self.json_of(judged.result.grade(), words::verdict(judged))
        })
    }

    fn junit(&self, judged: &Judged) -> Result<String> {
        let trace = &judged.trace;
        let name = |it: &Finding| format!("{} {}", it.code.name(), words::short(trace, &it.path));
        let names = Vec::from_iter(trace.findings.iter().map(name));
        let mut cases = vec![("trace", judged.result.grade(), words::verdict(judged))];
        for (name, it) in names.iter().zip(&trace.findings) {
            let seen = format!(
                "{}: {}. {}",
                words::what(it),
                words::calls(trace, it),
                words::remedy(trace, it)
            );
            cases.push((name, Grade::Fail, seen));
        }
        let unseen = words::unseen(judged)
            .into_iter()
            .map(|it| format!("{} {}", it.what, it.remedy));
        junit::draw(&junit::Suite {
            cases,
            notes: &Vec::from_iter(unseen.chain(words::notes(judged))),
            elapsed_ms: trace.elapsed_us / 1000,
            ..self.suite()
        })
    }

    fn suite(&self) -> junit::Suite<'_> {
        junit::Suite {
            command: "trace",
            subject: &self.program,
            started: &self.started,
            ..junit::Suite::default()
        }
    }
}

impl Unfinished for TraceOutput {
    fn given_up(&self, why: &str) -> Result<String> {
        let what = format!("The trace came to no result: {why}.");
        let json = record::to_json(&self.json_of(Grade::CannotJudge, what.clone()));
        let page = Page::without_result(self.title(), &what);
        match self.format {
            TraceFormat::Text => Ok(format!("Result: {}. {what}\n", Grade::CannotJudge.word())),
            TraceFormat::Json => Ok(json),
            TraceFormat::Junit => junit::draw(&junit::Suite {
                cases: vec![("trace", Grade::CannotJudge, what)],
                ..self.suite()
            }),
            TraceFormat::Html => html::page_with(&page, &json),
            TraceFormat::Markdown => Ok(markdown::page(&page)),
        }
    }
}
