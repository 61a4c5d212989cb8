//! Every format of report and of settings, for a few fixed records, against `tests/snapshots/`.
//!
//! One record is kept whole. Of the others only the lines that it lacks are kept, so that a change
//! of wording shows once. After an intended change, run the tests with `INSTA_UPDATE=always` and read the diff.

use std::collections::HashSet;

use clap::ValueEnum;

use super::{Format, comparison_summary, draw, settings, summary};
use crate::Method;
use crate::engines::{self, Target};
use crate::measure::host::other_systems::synthetic::Machine;
use crate::model::axis::METHOD;
use crate::model::params::Params;
use crate::model::record::synthetic::Synthetic;
use crate::model::record::{Record, to_json};
use crate::model::workloads::{Workload, commit, replace};
use crate::report::verdict;
use crate::support::testing::assert_up_to_date;

macro_rules! sample {
    ($path:literal) => {
        Record::parse(include_str!(concat!("../../tests/samples/", $path)), $path).unwrap()
    };
}

/// The record as this release judges it. Ratios are rounded, since their last digits depend on
/// the platform's maths library.
fn judged(mut record: Record) -> Record {
    verdict::judge(&mut record);
    let round = |value: f64| (value * 1e6).round() / 1e6;
    let of_control = (record.control.iter_mut()).flat_map(|it| &mut it.against_original);
    let of_cells = record.comparisons.iter_mut().map(|it| &mut it.speed);
    for speed in of_cells.chain(of_control) {
        speed.ratio = round(speed.ratio);
        for interval in [&mut speed.interval, &mut speed.strict_interval] {
            *interval = interval.map(|(low, high)| (round(low), round(high)));
        }
    }
    record
}

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({
        snapshot_path => "../../tests/snapshots",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, text) });
}

/// Leaves out the style sheet and the embedded record, which are copies of their sources.
fn without_copies(html: &str) -> String {
    let mut page = html.to_owned();
    for (start, end) in [("<style>", "</style>"), ("<script", "</script>")] {
        let copy = page.find(start).unwrap() + start.len()..page.find(end).unwrap();
        page.replace_range(copy, "…");
    }
    page
}

fn report(records: &[Record], format: Format) -> String {
    let report = draw(records, format).unwrap();
    match format {
        Format::Html => without_copies(&report),
        _ => report,
    }
}

fn all_settings(record: &Record) -> String {
    use settings::Format::{Conf, Json, Sql};
    let mut all = String::new();
    for engine in engines::advised().map(|it| it.engine.name) {
        // The JSON has the same fields for every engine, and repeats the words of the file.
        let json = Some(Json).filter(|_| ["postgres", "mysql"].contains(&engine));
        for format in [Conf, Sql].into_iter().chain(json) {
            let text = settings::recommend(record, &Target::parse(engine).unwrap(), format);
            let text = text.unwrap_or_else(|failure| format!("{failure}\n"));
            all += &format!("==== {engine}, {format:?}\n{text}\n");
        }
    }
    all
}

fn every_workload() -> Record {
    judged(sample!("made-up/every-workload.json"))
}

/// The lines of what is made of `records` that are not in what is made of `every_workload`.
fn new_lines(records: &[Record], make: impl Fn(&[Record]) -> String) -> String {
    let (whole, text) = (make(&[every_workload()]), make(records));
    let mut seen: HashSet<&str> = whole.lines().collect();
    let mut lines: Vec<&str> = text.lines().collect();
    lines.retain(|line| line.ends_with(", Conf") || seen.insert(line));
    lines.join("\n")
}

/// Markdown and HTML are drawn from the same blocks as the text.
fn assert_new_lines(name: &str, record: Record) {
    let verdict = to_json(&record.verdict) + "\n" + &summary(&record);
    let records = [record];
    let reports = |it: &[Record]| report(it, Format::Text) + &report(it, Format::Csv);
    assert_snapshot(&format!("{name}-verdict"), &verdict);
    assert_snapshot(&format!("{name}-report"), &new_lines(&records, reports));
    let settings = new_lines(&records, |it| all_settings(&it[0]));
    assert_snapshot(&format!("{name}-settings"), &settings);
}

#[test]
fn a_record_with_every_workload() {
    let records = [every_workload()];
    let verdict = to_json(&records[0].verdict) + "\n" + &summary(&records[0]);
    assert_snapshot("every-workload-verdict", &verdict);
    assert_snapshot("every-workload-settings", &all_settings(&records[0]));
    for &format in Format::value_variants() {
        let name = format!("every-workload-{format:?}").to_lowercase();
        assert_snapshot(&name, &report(&records, format));
    }
}

#[test]
fn records_with_other_verdicts() {
    assert_new_lines(
        "slower-in-bulk",
        judged(sample!("made-up/slower-in-bulk.json")),
    );
    assert_new_lines(
        "engine-differs",
        judged(sample!("made-up/engine-differs.json")),
    );
    assert_new_lines("unsafe", judged(sample!("made-up/unsafe.json")));
}

/// The files are for the tests of the commands, and are rewritten along with the snapshots.
#[test]
fn other_systems() {
    for (os, stored) in [
        ("macos", sample!("made-up/macos.json")),
        ("windows", sample!("made-up/windows.json")),
    ] {
        let record = judged(Machine::plain(os).measured().record);
        let line = |record: &Record| serde_json::to_string(record).unwrap() + "\n";
        let made = Record::parse(&line(&record), os).unwrap();
        let path = format!("tests/samples/made-up/{os}.json");
        assert_up_to_date(&path, &line(&stored), &line(&made));
        assert_new_lines(os, record);
    }
}

#[test]
fn records_as_they_were_stored() {
    assert_new_lines("stored-run", sample!("record-1.json"));
    assert_new_lines("stored-confirm", sample!("made-up/confirm.json"));
    assert_new_lines("stored-power-cuts", sample!("power-cuts-1.json"));
}

/// A volume with this time for a commit, a shared log, and each way of replacing a file.
fn volume(dir: &str, drive: &str, micros: f64) -> Record {
    let mut machine = Synthetic::new("linux").commits(&[(Method::Fdatasync, micros)]);
    for (writers, in_a_flush) in [(1_u64, 1.0), (8, 4.0), (32, 16.0)] {
        let params = Params::default()
            .with(METHOD, Method::Fdatasync)
            .with(commit::LOG, commit::Log::Shared)
            .with(commit::WRITERS, writers);
        machine = machine.cell(Workload::Commit, params, micros / in_a_flush);
        let cell = machine.record.cells.last_mut().unwrap();
        cell.flushes = Some((cell.ops as f64 / in_a_flush) as u64);
    }
    for (&strategy, syncs) in replace::Strategy::ALL.iter().zip([4.0, 2.0, 2.5, 2.0]) {
        let params = Params::default().with(replace::STRATEGY, strategy);
        machine = machine.cell(Workload::Replace, params, micros * syncs);
    }
    let mut record = machine.record;
    (record.label, record.run.dir) = (dir.to_owned(), dir.to_owned());
    (record.host.mount_point, record.host.drives[0].name) = (dir.to_owned(), drive.to_owned());
    judged(record)
}

#[test]
fn a_shared_log_and_the_ways_to_replace_a_file() {
    let record = volume("/wal", "sda", 1000.0);
    assert_snapshot("clients-and-replace-summary", &summary(&record));
    let markdown = new_lines(&[record], |it| report(it, Format::Markdown));
    assert_snapshot("clients-and-replace-markdown", &markdown);
}

#[test]
fn a_tuned_commit_delay() {
    let mut record = sample!("made-up/confirm.json");
    let tuning = include_str!("../../tests/samples/made-up/tuning.json");
    record.tuning = serde_json::from_str(tuning).unwrap();
    crate::report::conclusions::pgbench::conclude(&mut record, "16.4");
    let postgres = Target::parse("postgres@16").unwrap();
    let settings = settings::recommend(&record, &postgres, settings::Format::Conf).unwrap();
    assert_snapshot("tuned-summary", &summary(&record));
    assert_snapshot("tuned-settings", &settings);
}

#[test]
fn directories_side_by_side() {
    let records = [
        volume("/data", "sdb", 4000.0),
        volume("/wal", "sda", 1000.0),
        volume("/backup", "sdb", 4100.0),
    ];
    assert_snapshot("directories-summary", &comparison_summary(&records));
}

#[test]
fn the_platform_matrix() {
    let records = [
        sample!("made-up/every-workload.json"),
        sample!("made-up/unsafe.json"),
        sample!("made-up/macos.json"),
        sample!("made-up/windows.json"),
        sample!("power-cuts-1.json"),
    ];
    for format in [Format::Html, Format::Text] {
        let name = format!("platform-matrix-{format:?}").to_lowercase();
        assert_snapshot(&name, &new_lines(&records, |it| report(it, format)));
    }
}
