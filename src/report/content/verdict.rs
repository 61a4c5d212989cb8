//! The top of a report: the verdict, the settings and the findings.

use super::{methods, tuning};
use crate::judge::clients;
use crate::model::record::{Cell, Durability, Finding, Kind, Record, Safety, Severity};
use crate::model::workloads::{Workload, commit};
use crate::report::family::{self, Families};
use crate::report::page::{Banner, Block, Card, Engine, Notice, Tile, facts};
use crate::report::settings::Settings;
use crate::report::wording::{self, joined};
use crate::support::units;

/// With the remedy for what is worst, and where another method wins.
pub(super) fn banner_with_more(record: &Record, families: &Families) -> Block {
    let worst = (record.verdict.findings.first()).filter(|it| it.severity != Severity::Note);
    let more = [
        worst.map(|it| it.remedy.clone()),
        methods::greatest_upset(record),
    ];
    Block::Verdict(Banner {
        more: joined(more.into_iter().flatten(), " "),
        ..banner(record, families)
    })
}

pub(super) fn banner(record: &Record, families: &Families) -> Banner {
    let mut tiles = Vec::new();
    // A simulation says nothing of any directory.
    if record.kind != Kind::PowerCuts {
        tiles.extend((record.kind != Kind::Platform).then(|| directory_tile(record)));
        tiles.extend(commit_tile(record, families));
        tiles.extend(clients_tile(record));
        tiles.push(Tile {
            label: "Platform default".to_owned(),
            value: record.build.default_method.clone(),
            detail: format!("for {}", record.build.target),
        });
    }
    Banner {
        safety: wording::safety_of(record),
        sentence: sentence(record),
        more: String::new(),
        tiles,
    }
}

/// What `confirm` was run to find out, with the figures that decided it if it tuned.
pub(super) fn result_in_postgres(record: &Record) -> Vec<Block> {
    let mut conclusions = record.verdict.conclusions.iter();
    let found = conclusions.find(|found| found.workload == Workload::Pgbench);
    let headline = found.and_then(|found| found.answers.first().cloned());
    (headline.map(Block::Headline).into_iter())
        .chain(tuning::check(record))
        .collect()
}

/// The stored sentence, or a plain one for a record that has none.
pub(super) fn sentence(record: &Record) -> String {
    let verdict = &record.verdict;
    match (&verdict.method, verdict.safety) {
        _ if record.kind == Kind::Platform => format!(
            "This platform's default method is {}. No directory was measured, so nothing here says \
             that a disk is safe.",
            record.build.default_method
        ),
        _ if !verdict.summary.is_empty() => verdict.summary.clone(),
        (_, Safety::Unsafe) => "No method is safe in this directory.".to_owned(),
        (Some(method), Safety::Ok) => format!("Use {method} in this directory."),
        (Some(method), Safety::Warning) => format!("Use {method} here, but read the findings."),
        (None, _) => "The record names no method for this directory.".to_owned(),
    }
}

/// The methods that came close to the chosen one.
pub(super) fn rivals(record: &Record) -> String {
    let listed = |lead: &str, names: &[String]| match names {
        [] => String::new(),
        _ => format!("{lead} {}", names.join(", ")),
    };
    let tied = listed("tied with", &record.verdict.tied);
    joined(
        [
            tied,
            listed("too close to call with", &record.verdict.unsettled),
        ],
        "; ",
    )
}

/// This directory's answer.
pub(super) fn method(record: &Record) -> &str {
    match (&record.verdict.method, record.verdict.safety) {
        (_, Safety::Unsafe) => "no safe method",
        (Some(method), _) => method,
        (None, _) => "no answer",
    }
}

fn directory_tile(record: &Record) -> Tile {
    let durability = record
        .verdict
        .durability
        .map(|durability| match durability {
            Durability::Documented => "documented as durable".to_owned(),
            Durability::Unknown => "durability unknown".to_owned(),
            other => wording::durability(other).text,
        });
    Tile {
        label: "This directory".to_owned(),
        value: method(record).to_owned(),
        detail: joined([durability.unwrap_or_default(), rivals(record)], "; "),
    }
}

/// The commit that the verdict rests on, made with `method`.
pub(super) fn usual_commit<'a>(families: &Families<'a>, method: &str) -> Option<&'a Cell> {
    Some(family::deciding(families)?.member(method)?.cell)
}

fn commit_tile(record: &Record, families: &Families) -> Option<Tile> {
    let cell = usual_commit(families, method(record))?;
    let time = cell
        .time_ns()
        .map(|ns| format!("{} each", units::nanos(ns)));
    let p99 = (cell.latency_ns.as_ref()).and_then(|latency| latency.p99);
    let p99 = p99.map(|ns| format!("p99 {}", units::nanos(ns as f64)));
    Some(Tile {
        label: "Commits a second".to_owned(),
        value: units::three_figures(cell.rate()?),
        detail: joined([time, p99].into_iter().flatten(), ", "),
    })
}

fn clients_tile(record: &Record) -> Option<Tile> {
    let most = *clients::shared_log(record).last()?;
    let clients = most.params.number(commit::WRITERS);
    let is_worth_showing = clients > 1 && record.verdict.safety != Safety::Unsafe;
    Some(Tile {
        label: format!("With {clients} clients"),
        value: units::three_figures(most.rate().filter(|_| is_worth_showing)?),
        detail: "a second, sharing one log".to_owned(),
    })
}

pub(super) fn settings(record: &Record, settings: Vec<Settings>) -> Vec<Block> {
    let engine = |it: Settings| Engine {
        title: it.title,
        cards: vec![Card {
            title: String::new(),
            summary: it.summary,
            lines: it.lines,
            file_name: it.file_name,
            file: it.text,
        }],
    };
    if settings.is_empty() {
        return Vec::new();
    }
    let lead = (record.verdict.safety == Safety::Unsafe).then(|| {
        let text = "These are the platform's safe settings, for when the data is on other storage. \
                    None of them is fitted to this directory.";
        Block::Text(text.to_owned())
    });
    let engines = Block::Settings(settings.into_iter().map(engine).collect());
    lead.into_iter().chain([engines]).collect()
}

pub(super) fn findings(record: &Record) -> Vec<Block> {
    let notice = |finding: &Finding| Notice {
        severity: finding.severity,
        message: finding.message.clone(),
        facts: facts([
            ("Evidence", finding.evidence.clone()),
            ("Remedy", finding.remedy.clone()),
            // To look it up by. A note needs nothing done.
            (
                "Code",
                match finding.severity {
                    Severity::Note => String::new(),
                    _ => finding.code.to_string(),
                },
            ),
        ]),
    };
    match record.verdict.findings.as_slice() {
        [] => Vec::new(),
        findings => vec![Block::Findings(findings.iter().map(notice).collect())],
    }
}
