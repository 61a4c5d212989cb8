//! What reports of made-up records say. Browsers and files are tested in `tests/report/`.

mod agreement;
mod merged;
mod plain_words;

use proptest::prelude::*;
use textwrap::core::display_width;

use super::*;
use crate::Answer;
use crate::Method::{self, *};
use crate::model::axis::METHOD;
use crate::model::findings::Code;
use crate::model::params::Params;
use crate::model::record::synthetic::Synthetic;
use crate::model::record::*;
use crate::model::workloads::Workload;
use crate::model::workloads::commit::{self, FileState};
use crate::model::workloads::pgbench::{self, Load};
use crate::stats::Latency;

const FORMATS: [Format; 4] = [Format::Html, Format::Text, Format::Markdown, Format::Csv];
const SPEEDS: &[(Method, f64)] = &[
    (Fdatasync, 4000.0),
    (OpenDatasync, 4010.0),
    (Fsync, 8000.0),
    (SyncFileRange, 50.0),
];

fn linux() -> Synthetic {
    Synthetic::new("linux").commits(SPEEDS)
}

fn commit(method: Method) -> Params {
    Params::default().with(METHOD, method)
}

fn text(records: &[Record]) -> String {
    draw(records, Format::Text).unwrap()
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The entries of the first Markdown table row after `heading` that starts with `name`.
fn row(records: &[Record], heading: &str, name: &str) -> Vec<String> {
    let markdown = draw(records, Format::Markdown).unwrap();
    let mut lines = markdown.split_once(heading).unwrap().1.lines();
    let line = lines
        .find(|line| line.starts_with(&format!("| {name}")))
        .unwrap();
    line.trim_matches('|')
        .split('|')
        .map(|entry| entry.trim().to_owned())
        .collect()
}

#[test]
fn the_summary_sets_what_is_not_durable_apart() {
    let summary = summary(&linux().judged());
    let place = |text| {
        summary
            .find(text)
            .unwrap_or_else(|| panic!("{text}\n{summary}"))
    };
    assert!(place("\nfsync") < place("[Not durable"));
    assert!(place("[Not durable") < place("\nsync_file_range"));
    assert!(place("2.0× slower") < place("This directory:"));
}

#[test]
fn what_is_not_durable_gets_no_bar_beside_what_is() {
    let page = html(&[linux().judged()]).unwrap();
    let (_, chart) = page.split_once("Speed against fdatasync").unwrap();
    let (chart, _) = chart.split_once("</figure>").unwrap();
    let (durable, apart) = chart.split_once("strips apart").unwrap();
    assert_eq!(durable.matches("class=\"bar\"").count(), 3);
    assert_eq!(durable.matches("class=\"whisker\"").count(), 2);
    assert!(apart.contains("sync_file_range") && !apart.contains("class=\"bar\""));
}

#[test]
fn an_unsafe_directory_has_no_method_and_the_platform_keeps_its_own() {
    let record = linux()
        .edit(|record| record.host.filesystem = "tmpfs".to_owned())
        .judged();
    for report in [summary(&record), text(&[record])].map(|text| unwrapped(&text)) {
        assert!(report.contains("UNSAFE:"), "{report}");
        assert!(
            report.contains("This directory: no safe method"),
            "{report}"
        );
        assert!(report.contains("Platform default: fdatasync"), "{report}");
    }
}

#[test]
fn the_matrix_stars_only_a_clear_winner_and_explains_its_gaps() {
    let appended = |method| commit(method).with(commit::FILE, FileState::Append);
    let record = linux()
        .cell(Workload::Commit, appended(Fdatasync), 12000.0)
        .cell(Workload::Commit, appended(OpenSync), 2000.0)
        .cell(Workload::Commit, appended(SyncFileRange), 60.0)
        .cell(Workload::Commit, appended(Fsync), 1.0)
        .edit(|record| {
            let cell = record.cells.last_mut().unwrap();
            cell.status = Status::Unsupported;
            cell.reason = Some("refused here".to_owned());
        });
    let records = [record.judged()];
    let row = |name| row(&records, "## Methods by pattern", name);
    assert!(!row("the usual").concat().contains('★'));
    assert_eq!(
        row("growing log")[1..],
        [
            "83.3/s<br>baseline",
            r"not asked \[1\]",
            r"unsupported \[2\]",
            "★ 499/s<br>6.0× faster",
            "16,663/s<br>200× faster, not durable"
        ]
    );
    let upset = "open_sync is 6.0× faster than fdatasync (growing log).";
    let (report, summary) = (unwrapped(&text(&records)), unwrapped(&summary(&records[0])));
    assert_eq!(report.matches(upset).count(), 2, "{report}");
    assert!(summary.contains(upset) && summary.contains("That is for 8 KiB commits into"));
}

#[test]
fn a_longer_bar_than_the_chosen_one_is_explained() {
    let record = linux()
        .commits(&[(Msync, 500.0), (RwfDsync, 1000.0)])
        .judged();
    let report = unwrapped(&text(&[record]));
    assert!(report.contains("msync has the higher rate, but it is never chosen"));
    assert!(report.contains("rwf_dsync has the higher rate, but it waits on every write"));
}

#[test]
fn two_rounds_give_no_ratio() {
    let brief = linux().edit(|record| record.cells[2].samples.truncate(2));
    let records = [brief.judged(), Synthetic::new("macos").judged()];
    assert!(row(&records, "## Methods", "synthetic linux")[1].ends_with("/s<br>too few to tell"));
    for format in FORMATS {
        let report = draw(&records[..1], format).unwrap();
        assert!(report.contains("too few to tell") && !report.contains("2.0× slower"));
    }
}

#[test]
fn the_page_opens_on_the_methods_and_the_settings_follow_the_matrix() {
    let appended = commit(Fsync).with(commit::FILE, FileState::Append);
    let record = linux().cell(Workload::Commit, appended, 9000.0).judged();
    let markdown = draw(&[record], Format::Markdown).unwrap();
    let titles = Vec::from_iter(markdown.lines().filter_map(|it| it.strip_prefix("## ")));
    assert_eq!(
        titles[..4],
        [
            "Methods",
            "What works here",
            "Methods by pattern",
            "What to set"
        ]
    );
}

#[test]
fn a_brief_summary_keeps_to_its_lines_and_drops_no_warning() {
    let mut record = linux().judged();
    for severity in [[Severity::Note; 30].as_slice(), &[Severity::Warning]].concat() {
        let finding = Finding::new(severity, Code::Drift, "It drifted.", "", "");
        record.verdict.findings.push(finding);
    }
    let brief = summary_within(&record, 37);
    assert_eq!(brief.lines().count(), 37, "{brief}");
    for kept in [
        "\nfdatasync ",
        "warning: It drifted.",
        "PostgreSQL:",
        "This directory:",
    ] {
        assert!(brief.contains(kept), "{kept}\n{brief}");
    }
    assert_eq!(summary(&record).matches("It drifted.").count(), 31);
}

#[test]
fn curves_need_three_values_and_rate_over_time_needs_drift() {
    let with_writers = |writers: u64| commit(Fdatasync).with(commit::WRITERS, writers);
    let two = || linux().cell(Workload::Commit, with_writers(4), 1500.0);
    let page = html(&[two().judged()]).unwrap();
    assert!(!page.contains("by concurrent writers") && !page.contains("as the run went on"));

    let mut record = two()
        .cell(Workload::Commit, with_writers(16), 600.0)
        .judged();
    record.verdict.findings.push(Finding::new(
        Severity::Note,
        Code::Drift,
        "It drifted.",
        "",
        "",
    ));
    let page = html(&[record]).unwrap();
    assert!(page.contains("by concurrent writers") && page.contains("as the run went on"));
}

#[test]
fn a_broken_promise_stands_out_from_an_expected_loss() {
    let trial = |method: &str, promised, lost| CutTrial {
        method: method.to_owned(),
        direct: false,
        file: "append".to_owned(),
        promised,
        outcome: if lost > 0 {
            CutOutcome::Lost
        } else {
            CutOutcome::Kept
        },
        reason: Option::None,
        cuts: vec![Cut {
            moment: CutMoment::AfterAck,
            acknowledged: 50,
            lost,
        }],
    };
    let mut record = Synthetic::new("linux").record;
    record.kind = crate::model::record::Kind::PowerCuts;
    record.power_cuts = Some(PowerCuts {
        filesystem: "ext4".to_owned(),
        trials: vec![
            trial("none", false, 50),
            trial("fsync", true, 0),
            trial("fdatasync", true, 7),
        ],
        controls: vec![CutControl {
            name: "no-sync".to_owned(),
            acknowledged: 50,
            lost: 0,
        }],
        ..PowerCuts::default()
    });
    let summary = unwrapped(&summary(&record));
    assert!(summary.contains("fsync kept fdatasync LOST [Not promised to be durable] none lost"));
    let report = unwrapped(&text(&[record]));
    assert!(
        report.contains("fsync kept 50/50 fdatasync LOST 7/50 [Not"),
        "{report}"
    );
    assert!(report.contains("nothing of your drive") && report.contains("the test is broken"));
    assert!(!report.contains("What to set") && !report.contains("This directory"));
}

#[test]
fn a_prediction_stands_beside_its_result() {
    let load = |method| commit(method).with(pgbench::LOAD, Load::OneClient);
    let record = linux()
        .cell(Workload::Pgbench, load(Fdatasync), 5000.0)
        .cell(Workload::Pgbench, load(Fsync), 8000.0)
        .judged();
    let row = "fsync 125/s (2.0× slower) 125/s (1.6× slower)";
    assert!(unwrapped(&summary(&record)).contains(row));
    assert!(unwrapped(&text(&[record])).contains(row));
}

fn extreme() -> impl Strategy<Value = u64> {
    prop_oneof![Just(0), Just(1), Just(u64::MAX), any::<u64>()]
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 24, ..crate::support::testing::seeded() })]

    #[test]
    fn absurd_numbers_and_words_keep_to_the_width_and_never_panic(
        words in "(\\PC|[ \n\t\u{1b}]){0,200}",
        real in prop::num::f64::ANY,
        a in extreme(),
        b in extreme(),
    ) {
        let with_writers = |writers: u64| commit(Fdatasync).with(commit::WRITERS, writers);
        let odd = linux().cell(Workload::Commit, with_writers(2), 9.0).cell(Workload::Commit, with_writers(4), 9.0);
        let mut record = odd.cell(Workload::Segment, Params::default(), 9.0).judged();
        record.label.clone_from(&words);
        record.run.dir.clone_from(&words);
        record.run.elapsed_ms = a;
        record.host.mount_options = vec![words.clone()];
        record.verdict.findings.push(Finding::new(Severity::Warning, Code::Drift, &words, &words, &words));
        record.cells[4].params = record.cells[4].params.clone().with(commit::WRITERS, a);
        for cell in record.cells.iter_mut().step_by(2) {
            let latency = Latency { mean: a, p50: b, p99: Some(a), histogram: vec![(a, b), (b, a)], ..Latency::default() };
            cell.phases_ns.insert("create".to_owned(), latency.clone());
            (cell.ops, cell.flushes, cell.ops_per_s, cell.latency_ns) = (a, Some(b), Some(real), Some(latency));
            cell.samples[0] = Sample { round: 0, at_ms: a, ops: b, ns: a };
            cell.notes.push(words.clone());
        }
        (record.comparisons[0].speed.ratio, record.comparisons[1].speed.interval) = (real, Some((real, -real)));

        let widest = |text: &str| text.lines().map(display_width).max().unwrap();
        prop_assert!(widest(&summary(&record)) <= 80);
        let records = [record.clone(), record];
        for records in [&records[..1], &records] {
            let [page, text, ..] = FORMATS.map(|format| draw(records, format).unwrap());
            prop_assert!(widest(&text) <= 72, "{}", text);
            prop_assert!(!text.contains('\x1b') && !page.contains("NaN%") && !page.contains("inf%"));
        }
    }
}
