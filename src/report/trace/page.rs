//! A trace for a reader: the findings, where the sync time goes, and the timeline.

use super::{matrix, words};
use crate::judge::trace::Judged;
use crate::model::record::Severity;
use crate::model::trace::{Finding, Lane, Trace};
use crate::report::page::{Block, Notice, Page, Section, facts};
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::{chart, text};
use crate::support::text::{WIDTH, hang};
use crate::support::units;

/// How much is shown.
#[derive(Clone, Copy)]
struct Room {
    /// With more than this, each code gets a part of the room.
    findings: usize,
    /// Of the table of times.
    rows: usize,
    columns: usize,
    longest_path: usize,
}

const ON_A_TERMINAL: Room = Room {
    findings: 5,
    rows: 6,
    columns: 6,
    longest_path: 36,
};
const ON_A_PAGE: Room = Room {
    findings: 100,
    rows: 25,
    columns: 7,
    longest_path: usize::MAX,
};
const CODES: usize = 4;

pub(crate) fn for_terminal(judged: &Judged) -> String {
    let notes = words::notes(judged)
        .into_iter()
        .map(|message| notice(Severity::Note, message, []));
    let parts = [
        sync_time(&judged.trace, ON_A_TERMINAL),
        findings(&judged.trace, ON_A_TERMINAL),
        unseen(judged),
        notes.collect(),
    ];
    let drawn = parts
        .iter()
        .flatten()
        .map(|block| text::blocks([block], WIDTH));
    let verdict = format!(
        "{}. {}",
        judged.result.grade().word(),
        words::verdict(judged)
    );
    let ending = format!(
        "{}\n{}\n",
        hang("Result: ", &verdict, WIDTH),
        hang("", &words::extent(&judged.trace), WIDTH)
    );
    Vec::from_iter(drawn.chain([ending])).join("\n")
}

pub(super) fn of(judged: &Judged, title: String, byline: Vec<String>) -> Page {
    let trace = &judged.trace;
    let sections = [
        Section::new("Findings", findings(trace, ON_A_PAGE)),
        Section::new("What could not be judged", unseen(judged)),
        Section::new("Timeline", timelines(trace)),
        Section::new("Sync time", sync_time(trace, ON_A_PAGE)),
        Section::new(
            "Notes",
            words::notes(judged).into_iter().map(Block::Text).collect(),
        ),
    ];
    Page {
        title,
        byline,
        opening: vec![Block::graded(
            judged.result.grade(),
            words::verdict(judged),
            words::extent(trace),
        )],
        sections: sections.into_iter().flatten().collect(),
    }
}

fn notice<const N: usize>(
    severity: Severity,
    message: String,
    details: [(&str, String); N],
) -> Block {
    Block::Findings(vec![Notice {
        severity,
        message,
        facts: facts(details),
    }])
}

fn findings(trace: &Trace, room: Room) -> Vec<Block> {
    let in_full = |finding: &Finding| {
        let path = words::short(trace, &finding.path);
        let message = format!("{path}: {}. {}", words::what(finding), words::risk(finding));
        let details = [
            (
                "code",
                format!("{}, {}", finding.code.name(), words::how_often(finding)),
            ),
            ("calls", words::calls(trace, finding)),
            ("remedy", words::remedy(trace, finding)),
        ];
        notice(Severity::Unsafe, message, details)
    };
    let of_each_code = if trace.findings.len() > room.findings {
        room.findings / CODES
    } else {
        room.findings
    };
    let mut blocks = Vec::new();
    for same_code in trace.findings.chunk_by(|one, other| one.code == other.code) {
        let (shown, rest) = same_code.split_at(of_each_code.min(same_code.len()));
        blocks.extend(shown.iter().map(in_full));
        if let Some(first) = rest.first() {
            let paths = words::some_of(trace, rest.iter().map(|it| &it.path));
            blocks.push(Block::Text(format!("Also {}: {paths}.", first.code.name())));
        }
    }
    if trace.findings.len() > room.findings {
        blocks.push(Block::Text(
            "The JSON, as from -o FILE.json, has each finding in full.".to_owned(),
        ));
    }
    blocks
}

fn unseen(judged: &Judged) -> Vec<Block> {
    let all = words::unseen(judged).into_iter();
    all.map(|it| notice(Severity::Warning, it.what, [("try", it.remedy)]))
        .collect()
}

fn sync_time(trace: &Trace, room: Room) -> Vec<Block> {
    let time = |microseconds: f64| Entry::new(units::nanos(microseconds * 1e3));
    let all_us: f64 = trace.sync_times.iter().map(|it| it.total_us as f64).sum();
    let figures = ["Count", "Time", "Share", "Mean", "Longest"].map(Column::figures);
    let mut table = Table::new(
        "",
        ["File", "Call"]
            .map(Column::words)
            .into_iter()
            .chain(figures),
    );
    for row in trace.sync_times.iter().take(room.rows) {
        let call = Entry::toned(Tone::Name, &row.call);
        table.row([
            Entry::new(end_of(words::short(trace, &row.path), room.longest_path)),
            if row.durable {
                call
            } else {
                call.detail("not durable")
            },
            Entry::new(units::count(row.count)),
            time(row.total_us as f64),
            Entry::new(format!(
                "{:.0}%",
                100.0 * row.total_us as f64 / all_us.max(1.0)
            )),
            time(row.total_us as f64 / row.count as f64),
            time(row.longest_us as f64),
        ]);
    }
    if let Some(rest @ [_, ..]) = trace.sync_times.get(room.rows..) {
        let rest_us: f64 = rest.iter().map(|it| it.total_us as f64).sum();
        table.key = format!(
            "Left out: {}, with {} in all.",
            units::counted(rest.len(), "row"),
            units::nanos(rest_us * 1e3)
        );
    }
    let table = table.only(&Vec::from_iter(0..room.columns));
    let log = (trace.busiest_log.iter())
        .filter(|pattern| pattern.commits > 1)
        .map(|pattern| Block::Text(matrix::described(trace, pattern)));
    (!table.is_empty())
        .then_some(Block::Table(table))
        .into_iter()
        .chain(log)
        .collect()
}

fn end_of(path: String, most_letters: usize) -> String {
    match path.chars().count().checked_sub(most_letters) {
        None | Some(0) => path,
        Some(excess) => ['…']
            .into_iter()
            .chain(path.chars().skip(excess + 1))
            .collect(),
    }
}

fn timelines(trace: &Trace) -> Vec<Block> {
    let draw = |title: &str, caption: &str, start_us: u64, lanes: &[Lane]| {
        let name = |lane: &Lane| {
            lane.path
                .as_ref()
                .map_or("standard output".to_owned(), |it| words::short(trace, it))
        };
        let rows = Vec::from_iter(lanes.iter().map(|lane| (name(lane), &lane.marks[..])));
        (!rows.is_empty()).then(|| Block::Chart(chart::timeline(title, caption, start_us, rows)))
    };
    let start_us = trace
        .close_up
        .iter()
        .flat_map(|lane| &lane.marks)
        .map(|mark| mark.from_us)
        .min()
        .unwrap_or(0);
    let close_up = format!(
        "Time counts from {} after the start. A sync's bar is as long as the call took.",
        units::nanos(start_us as f64 * 1e3)
    );
    let whole = "The files that were synced or written most. A directory's row has the changes to its names. \
                 The program runs more slowly while it is traced.";
    let charts = [
        draw("The whole run", whole, 0, &trace.timeline),
        draw(
            "A few calls, close up",
            &close_up,
            start_us,
            &trace.close_up,
        ),
    ];
    charts.into_iter().flatten().collect()
}
