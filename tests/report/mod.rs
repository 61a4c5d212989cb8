//! `syncprobe report`, with its output read by a real browser, Markdown parser and CSV parser.

pub mod browser;
mod controls;
mod desk;
pub mod layout;
mod records;

use std::fs;
use std::process::Command;

use crate::common::*;
use browser::Browser;
use desk::Desk;
use layout::assert_sound;
use records::HOSTILE;
use serde_json::{Value, json};

const FORMATS: [&str; 4] = ["html", "text", "markdown", "csv"];

/// One record, and the matrix of two.
fn alone_and_merged(record: Value) -> [Vec<Value>; 2] {
    [vec![record.clone()], vec![record, records::minimal()]]
}

#[test]
fn hostile_text_stays_text_in_a_browser() {
    if !has_tool("chromium") {
        return;
    }
    let (desk, mut browser) = (Desk::new(), Browser::start());
    for (place, records) in alone_and_merged(records::hostile()).iter().enumerate() {
        assert_sound(
            &mut browser,
            &desk.save(&format!("{place}.html"), desk.draw(records, &[])),
        );
        let strays = "document.querySelectorAll('img, script:not(#records, #copy)').length";
        assert_eq!(browser.evaluate(strays), 0);
        let label = "JSON.parse(document.getElementById('records').textContent)[0].label";
        assert_eq!(browser.evaluate(label), HOSTILE);
        let findings = "[...document.querySelectorAll('.finding p')].map(it => it.textContent)";
        let shown = browser.evaluate(findings);
        assert!(shown.as_array().unwrap().contains(&json!(HOSTILE)));
    }
    browser.open(&desk.path("0.html"));
    let labels = browser.evaluate(
        "[...document.querySelectorAll('svg[aria-label]')].map(svg => svg.ariaLabel).join()",
    );
    assert!(labels.as_str().unwrap().contains(HOSTILE));
}

#[test]
fn hostile_text_stays_text_in_markdown() {
    if !has_tool("cmark-gfm") {
        return;
    }
    let desk = Desk::new();
    let render = |records: &[Value]| {
        let markdown = desk.save("report.md", desk.draw(records, &["--format", "markdown"]));
        let mut parser = Command::new("cmark-gfm");
        parser.args([
            "--unsafe",
            "-e",
            "table",
            "-e",
            "autolink",
            "-e",
            "strikethrough",
        ]);
        stdout(&parser.arg(markdown).output().unwrap())
    };
    let tags = |html: &str| -> Vec<String> {
        let tags = html.split('<').skip(1);
        tags.map(|tag| tag.split('>').next().unwrap().to_owned())
            .collect()
    };
    let harmless = alone_and_merged(records::saying("plain words"));
    for (hostile, harmless) in alone_and_merged(records::saying(HOSTILE))
        .iter()
        .zip(&harmless)
    {
        let html = render(hostile);
        assert!(html.contains("<table>") && html.contains("&lt;img src=x.png&gt; &quot;'|a|b|"));
        assert_eq!(tags(&html), tags(&render(harmless)));
    }
}

#[test]
fn hostile_text_stays_text_in_a_spreadsheet_and_a_terminal() {
    let desk = Desk::new();
    for records in alone_and_merged(records::hostile()) {
        let table = desk.draw(&records, &["--format", "csv"]);
        let rows: Vec<_> = csv::Reader::from_reader(table.as_bytes())
            .records()
            .map(Result::unwrap)
            .collect();
        let cells = records
            .iter()
            .map(|record| record["cells"].as_array().unwrap().len());
        assert_eq!(rows.len(), cells.sum::<usize>());
        assert!(rows[0][0].starts_with("'=1+1 </script>"));
        for field in rows.iter().flatten().flat_map(|field| field.split(';')) {
            assert!(!field.starts_with(['=', '+', '-', '@']), "{field}");
        }

        let text = desk.draw(&records, &["--format", "text"]);
        assert!(!text.contains('\u{1b}') && !text.contains("\n# h\n"));
    }
}

#[test]
fn csv_holds_the_records_own_figures() {
    let table = Desk::new().draw(&[records::measured(1, 8)], &["--format", "csv"]);
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let titles = reader.headers().unwrap().clone();
    let fsync = reader.records().nth(4).unwrap().unwrap();
    for (title, expected) in [
        ("method", "fsync"),
        ("size", "8192"),
        ("durability", "flush-observed"),
        ("ops_per_s", "1250"),
        ("p99_ns", "1440000"),
        ("sync_mean_ns", "400000"),
        ("baseline", "fdatasync"),
        ("speed", "0.5"),
        ("speed_high", "0.51"),
        ("outcome", "slower"),
    ] {
        assert_eq!(
            &fsync[titles.iter().position(|found| found == title).unwrap()],
            expected
        );
    }
}

#[test]
fn text_fits_a_mail_and_a_full_matrix_fits_two_megabytes() {
    let desk = Desk::new();
    for records in [vec![records::measured(24, 8)], records::twenty_platforms()] {
        for line in desk.draw(&records, &["--format", "text"]).lines() {
            assert!(line.chars().count() <= 72, "{line}");
        }
    }
    let size = |families| desk.draw(&[records::measured(families, 30)], &[]).len();
    let (small, full) = (size(8), size(80));
    assert!(full < 2_000_000 && full < 10 * small, "{small} {full}");
}

#[test]
fn redaction_leaves_no_name_or_path_in_any_format() {
    let desk = Desk::new();
    let mut made_up = records::saying("secret-host");
    made_up["host"]["mount_source"] = json!("secret-nas:/export/secret");
    made_up["host"]["mount_options"] = json!(["data=ordered", "addr=10.9.8.7", "user=secret"]);
    made_up["run"]["matrix"] = json!("secret.toml");
    made_up["run"]["trouble"] = json!("secret-nas lost /home/secret/x and D:\\secret at 10.9.8.7");
    let real = desk.real_record(&["--matrix", "quick", "--time", "1s", "--label", "secret"]);
    let directory = desk.0.path().file_name().unwrap().to_str().unwrap();

    for records in [
        vec![made_up.clone()],
        vec![real.clone()],
        vec![made_up.clone(), real],
    ] {
        for format in FORMATS {
            assert!(
                desk.draw(&records, &["--format", format])
                    .contains("secret")
            );
            let redacted = desk.draw(&records, &["--format", format, "--redact"]);
            for secret in ["secret", "10.9.8.7", directory] {
                assert!(
                    !redacted.contains(secret),
                    "{secret} in {format}:\n{redacted}"
                );
            }
            assert!(redacted.contains("fdatasync"));
        }
    }
    let redacted = desk.draw(&[made_up], &["--format", "text", "--redact"]);
    assert!(redacted.contains("data=ordered") && redacted.contains("2,439/s"));
}

#[test]
fn a_record_is_the_same_however_it_was_saved_or_given() {
    let desk = Desk::new();
    let clean = format!("{:#}", records::minimal());
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let record = desk.save("result.json", &clean);
    desk.save("bom.json", &windows);
    desk.save(
        "utf16.json",
        windows
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );

    let expected = stdout(&desk.report(&["result.json"]));
    assert!(expected.contains("Use fdatasync") && expected.contains("1,235"));
    for name in [".", "bom.json", "utf16.json"] {
        assert_eq!(stdout(&desk.report(&[name])), expected, "{name}");
    }
    let piped = syncprobe()
        .args(["report", "-"])
        .stdin(fs::File::open(record).unwrap())
        .output();
    assert_eq!(stdout(&piped.unwrap()), expected);
}

#[test]
fn a_bad_record_is_named_with_its_fault_and_nothing_is_written() {
    let desk = Desk::new();
    let good = format!("{:#}", records::minimal());
    let changed = |key: &str, value: Value| {
        let mut record = records::minimal();
        record[key] = value;
        record.to_string()
    };
    let stray = json!([{ "cell": 9, "baseline": 0, "ratio": 1, "rounds": 1, "outcome": "tied" }]);
    desk.save("good.json", &good);
    desk.save("empty.json", "");
    desk.save("short.json", &good[..good.len() / 2]);
    desk.save("page.json", "<!DOCTYPE html>");
    desk.save("newer.json", changed("format", json!(2)));
    desk.save("wrong.json", changed("verdict", json!(7)));
    desk.save("stray.json", changed("comparisons", stray));
    desk.save(
        "many.json",
        changed("cells", json!(vec![json!({}); 10_001])),
    );
    fs::File::create(desk.path("huge.json"))
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    for (name, fault) in [
        ("empty.json", "empty"),
        ("short.json", "cut short"),
        ("page.json", "not JSON"),
        ("newer.json", "newer format 2"),
        ("wrong.json", "damaged"),
        ("stray.json", "cells[9]"),
        ("many.json", "10,000 cases"),
        ("huge.json", "64 MiB"),
        ("missing.json", "No such file"),
    ] {
        let output = desk.report(&["good.json", name, "-o", "out.html"]);
        assert_exit(&output, 2);
        let message = message(&output);
        assert!(
            message.contains(name) && message.contains(fault),
            "{message}"
        );
        assert!(!desk.path("out.html").exists());
    }
    assert!(message(&desk.report(&["good.json"; 201])).contains("the limit is 200"));
}

#[test]
fn the_output_file_implies_the_format_and_is_never_the_record() {
    let desk = Desk::new();
    let record = records::minimal().to_string();
    desk.save("result.json", &record);
    for (name, start) in [
        ("r.html", "<!DOCTYPE"),
        ("r.md", "# "),
        ("r.CSV", "label,"),
        ("r.txt", "syncprobe: "),
    ] {
        assert_exit(&desk.report(&[".", "-o", name]), 0);
        assert!(
            fs::read_to_string(desk.path(name))
                .unwrap()
                .starts_with(start),
            "{name}"
        );
    }
    let unknown = desk.report(&[".", "-o", "r.xml"]);
    assert_exit(&unknown, 0);
    assert!(message(&unknown).contains("writing HTML to r.xml"));
    assert_eq!(message(&desk.report(&[".", "-o", "r.html"])), "");
    assert_exit(&desk.report(&[".", "-o", "nowhere/r.html"]), 2);
    assert_exit(&desk.report(&[".", "-o", "./result.json"]), 2);
    assert_eq!(
        fs::read_to_string(desk.path("result.json")).unwrap(),
        record
    );
}
