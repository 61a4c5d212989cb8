//! `syncprobe report`, with its output read by a real browser, Markdown parser and CSV parser.
#![cfg(target_os = "linux")]

#[path = "report/browser.rs"]
mod browser;
mod common;
#[path = "report/records.rs"]
mod records;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use browser::Browser;
use common::*;
use records::HOSTILE;
use serde_json::{Value, json};

const FORMATS: [&str; 4] = ["html", "text", "markdown", "csv"];

/// A directory in which to save records and draw them.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Desk {
        Desk(temp_dir())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn save(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    fn report(&self, arguments: &[&str]) -> Output {
        syncprobe()
            .current_dir(self.0.path())
            .arg("report")
            .args(arguments)
            .output()
            .unwrap()
    }

    fn draw(&self, records: &[Value], options: &[&str]) -> String {
        let names: Vec<String> = (0..records.len())
            .map(|place| format!("{place}.json"))
            .collect();
        for (name, record) in names.iter().zip(records) {
            self.save(name, record.to_string());
        }
        let names = names.iter().map(String::as_str);
        let output = self.report(&names.chain(options.iter().copied()).collect::<Vec<_>>());
        assert_exit(&output, 0);
        stdout(&output)
    }

    /// The record of a real run, made in this directory.
    fn real_record(&self, options: &[&str]) -> Value {
        let mut run = syncprobe();
        run.arg("run")
            .arg(self.0.path())
            .arg("--out")
            .arg(self.path("out"));
        assert_exit(&run.args(options).output().unwrap(), 0);
        read_json(&self.path("out/result.json"))
    }
}

/// One record, and the matrix of two.
fn alone_and_merged(record: Value) -> [Vec<Value>; 2] {
    [vec![record.clone()], vec![record, records::minimal()]]
}

fn twenty_platforms() -> Vec<Value> {
    let platform = |number| {
        let mut record = records::measured(1, 8);
        record["label"] = json!(format!("synthetic-{number}"));
        record["build"]["target"] = json!(format!("arch{number}-unknown-linux-gnu"));
        record
    };
    (0..20).map(platform).collect()
}

/// What sticks out of the window, other than inside a table's own scrolling box.
const OVERFLOWING: &str = "
    document.querySelectorAll('details').forEach(fold => fold.open = true);
    var page = document.documentElement;
    [...document.querySelectorAll('body *')]
        .filter(part => !part.closest('table') && part.getBoundingClientRect().right > page.clientWidth + 1)
        .concat(page.scrollWidth > page.clientWidth ? [page] : [])
        .map(part => part.outerHTML.slice(0, 120)).slice(0, 5)";

fn assert_sound(browser: &mut Browser, page: &Path) {
    browser.open(page);
    for width in [320, 768, 1280] {
        browser.emulate(width, "screen", "light");
        assert_eq!(
            browser.evaluate(OVERFLOWING),
            json!([]),
            "{page:?} at {width}"
        );
    }
    assert_eq!(browser.complaints(), [&Value::Null; 0], "{page:?}");
}

#[test]
fn pages_load_offline_without_errors_and_fit_phones_desks_and_paper() {
    if !has_tool("chromium") {
        return;
    }
    let (desk, mut browser) = (Desk::new(), Browser::start());
    let pages = [
        ("real", vec![desk.real_record(&["--time", "3s"])]),
        ("minimal", vec![records::minimal()]),
        ("large", vec![records::measured(24, 20)]),
        ("twenty", twenty_platforms()),
    ];
    for (name, records) in pages {
        let page = desk.save(&format!("{name}.html"), desk.draw(&records, &[]));
        assert_sound(&mut browser, &page);
        let embedded = "JSON.parse(document.getElementById('records').textContent).length";
        assert_eq!(browser.evaluate(embedded), records.len());
        // A4 within its margins. Paper cannot scroll, so tables count too.
        browser.emulate(688, "print", "light");
        assert_eq!(browser.evaluate(OVERFLOWING), json!([]), "{name} on paper");
    }

    let mut colours = |media, scheme| {
        browser.emulate(1280, media, scheme);
        browser.evaluate(
            "var style = getComputedStyle(document.body); [style.color, style.backgroundColor]",
        )
    };
    assert_ne!(colours("screen", "dark"), colours("screen", "light"));
    assert_eq!(colours("print", "dark"), colours("screen", "light"));

    let faulty = "<img src=missing.png><script>throw 1</script><p style='width: 2000px'>wide";
    browser.open(&desk.save("faulty.html", faulty));
    assert_ne!(browser.evaluate(OVERFLOWING), json!([]));
    assert!(
        browser.complaints().len() >= 2,
        "the checks themselves must be able to fail"
    );
}

/// Where a tick falls depends on the times measured, so any place must have room.
#[test]
fn a_long_label_at_either_end_of_an_axis_stays_on_the_page() {
    if !has_tool("chromium") {
        return;
    }
    let (desk, mut browser) = (Desk::new(), Browser::start());
    let page = desk.draw(&[records::measured(24, 20)], &[]);
    browser.open(&desk.save("page.html", page));
    let labels_added = browser.evaluate(
        "document.querySelectorAll('details').forEach(fold => fold.open = true);
        document.querySelectorAll('.axis').forEach(axis => axis.innerHTML =
            '<text x=0% y=14>12.5 ms</text><text x=100% y=14>12.5 ms</text>');
        document.querySelectorAll('.axis text').length",
    );
    assert_ne!(labels_added, 0);
    let cut_off = "[...document.querySelectorAll('.axis text')]
        .map(label => label.getBoundingClientRect())
        .filter(box => box.left < 0 || box.right > document.documentElement.clientWidth).length";
    for (width, media) in [(320, "screen"), (768, "screen"), (688, "print")] {
        browser.emulate(width, media, "light");
        assert_eq!(browser.evaluate(cut_off), 0, "{media} at {width}");
    }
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
        let strays = "document.querySelectorAll('img, script:not(#records)').length";
        assert_eq!(browser.evaluate(strays), 0);
        let label = "JSON.parse(document.getElementById('records').textContent)[0].label";
        assert_eq!(browser.evaluate(label), HOSTILE);
        let shown = browser.evaluate("document.querySelector('.finding p').textContent");
        assert_eq!(shown, HOSTILE);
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
    for records in [vec![records::measured(24, 8)], twenty_platforms()] {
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
    assert!(redacted.contains("data=ordered") && redacted.contains("2,500/s"));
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
        ("stray.json", "cell 9"),
        ("many.json", "10,000 cells"),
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
    assert_exit(&desk.report(&[".", "-o", "nowhere/r.html"]), 2);
    assert_exit(&desk.report(&[".", "-o", "./result.json"]), 2);
    assert_eq!(
        fs::read_to_string(desk.path("result.json")).unwrap(),
        record
    );
}
