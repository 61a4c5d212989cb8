//! A report gives one figure for one thing, in an operator's words, and never reassures falsely.

use super::*;
use crate::report::verdict;

fn every_workload(rounds: usize) -> Record {
    let sample = include_str!("../../../tests/samples/made-up/every-workload.json");
    let mut record = Record::parse(sample, "sample").unwrap();
    (record.cells.iter_mut()).for_each(|cell| cell.samples.truncate(rounds));
    verdict::judge(&mut record);
    record
}

fn tried(effect: Effect) -> Trial {
    Trial {
        effect: Some(Effect {
            commits: 16,
            ..effect
        }),
        ..Trial::yes()
    }
}

#[test]
fn each_gap_and_time_in_a_sentence_stands_in_a_table_with_the_same_outcome() {
    for rounds in [6, 400] {
        let record = every_workload(rounds);
        let markdown = draw(std::slice::from_ref(&record), Format::Markdown).unwrap();
        let tables: String = markdown
            .lines()
            .filter(|line| line.starts_with('|'))
            .collect();
        let mut gaps = 0;
        for sentence in record.verdict.conclusions.iter().flat_map(|it| &it.answers) {
            let words: Vec<&str> = sentence.split([' ', ',']).collect();
            for window in words.windows(3) {
                let is_there = |lead: &str, rest: &str| tables.contains(&format!("{lead}{rest}"));
                match *window {
                    [before, gap, "faster" | "slower"] => {
                        let is_sure = ["| ", "<br>", "is "].iter().any(|lead| is_there(lead, gap));
                        let outcomes = [is_sure, is_there("perhaps ", gap)];
                        // A table lacks it if it compares both with a third.
                        if outcomes.contains(&true) {
                            assert!(outcomes[usize::from(before == "perhaps")], "{sentence}");
                            gaps += 1;
                        }
                    }
                    ["takes", time, _] => assert!(is_there("| ", time), "{sentence}"),
                    _ => {}
                }
            }
        }
        assert!(gaps >= 10, "{gaps}");
    }
}

#[test]
fn our_own_terms_reach_no_reader() {
    let record = every_workload(2);
    let settings = crate::report::settings::for_every_engine(&record).unwrap();
    let comments = settings.into_iter().map(|engine| engine.text);
    for page in comments.chain([summary(&record), text(&[record])]) {
        for term in [
            "cell",
            "unsettled",
            "keep-size",
            "writes=",
            "rival",
            "family",
        ] {
            assert!(!page.to_lowercase().contains(term), "{term} in {page}");
        }
    }
}

#[test]
fn the_six_main_calls_lead_one_table() {
    let record = linux().edit(|record| {
        let trial = Trial::seen_to(Some("read it back"));
        record.host.features.insert("pread".to_owned(), trial);
    });
    let markdown = draw(&[record.judged()], Format::Markdown).unwrap();
    let lines = markdown
        .split_once("## What works here\n\n")
        .unwrap()
        .1
        .lines();
    let rows: Vec<&str> = lines.take(8).collect();
    assert!(rows[0].starts_with("| Call | Declared | Links | Works here | Effect |"));
    assert_eq!(rows[2], "| pread | yes | yes | ✓ yes | read it back |  |");
    let names = [
        "fdatasync",
        "sync_file_range",
        "O_DSYNC",
        "posix_fadvise",
        "fallocate",
    ];
    for (row, name) in rows[3..].iter().zip(names) {
        assert!(row.starts_with(&format!("| {name}")), "{row}");
    }
}

#[test]
fn a_sync_that_keeps_nothing_gets_no_tick() {
    let clean = Effect {
        left_dirty: Some(0),
        ..Effect::default()
    };
    let on = |filesystem: &str| {
        let record = Synthetic::new("linux").edit(|record| {
            record.host.filesystem = filesystem.to_owned();
            for name in ["fdatasync", "none"] {
                (record.host.methods).insert(name.to_owned(), tried(clean.clone()));
            }
        });
        [record.judged()]
    };
    for (filesystem, call, effect, durability) in [
        (
            "tmpfs",
            "fdatasync",
            "none: nothing here reaches a disk",
            "✗ not durable",
        ),
        ("nfs4", "fdatasync", "cannot tell", "? unknown"),
        // As in `confirm`, which tries it and does not time it.
        ("ext4", "no sync at all", "cannot tell", "✗ not durable"),
    ] {
        let row = row(&on(filesystem), "## What works here", call);
        assert_eq!(row[3], "yes", "{row:?}");
        assert!(
            row[4].starts_with(effect) && row[5].starts_with(durability),
            "{row:?}"
        );
    }
}

#[test]
fn the_merged_page_has_each_rate_and_a_caution() {
    let in_memory = linux().edit(|record| {
        (record.label, record.host.filesystem) = ("memory".to_owned(), "tmpfs".to_owned())
    });
    let platform = Synthetic::new("macos").record.platform();
    let records = [linux().judged(), in_memory.judged(), platform];
    let figures = |name| row(&records, "## Verdicts", name)[4..].to_vec();
    assert_eq!(figures("synthetic linux"), ["250", "6.00 ms"]);
    assert_eq!(figures("memory"), ["250<br>not durable", "6.00 ms"]);
    assert_eq!(figures("aarch64-apple-darwin"), ["", ""]);
    assert!(unwrapped(&text(&records)).contains("The drives differ"));
}
