//! From a trace to a matrix, and to a page.

use std::fs;

use super::{PROGRAMS, Site};
use crate::common::*;
use crate::report::browser::Browser;
use crate::report::layout::assert_sound;

fn site_with_log(pattern: &str) -> Option<Site> {
    let site = Site::new().filter(|_| has_tool("python3"))?;
    let mut command = site.command("--out ../out", &["python3", &format!("{PROGRAMS}/log.py")]);
    site.result(command.args(pattern.split(' ')).output().unwrap())
        .assert_finds(&[]);
    Some(site)
}

#[test]
fn the_matrix_starts_from_the_programs_own_pattern() {
    for pattern in [
        "append 100 1 1 fsync",
        "append 512 1 4 fdatasync",
        "zero-filled 8192 3 1 fdatasync",
        "sparse 4096 1 1 open_datasync",
        "fallocated 2300 1 1 fsync",
    ] {
        let Some(site) = site_with_log(pattern) else {
            return;
        };
        let matrix: toml::Table = fs::read_to_string(site.beside("out/matrix.toml"))
            .unwrap()
            .parse()
            .unwrap();
        let group = &matrix["group"][0];
        let own = [
            &group["file"][0],
            &group["size"],
            &group["writes"],
            &group["writers"],
            &group["method"][0],
        ];
        assert_eq!(
            own.map(|value| value.to_string().replace('"', ""))
                .join(" "),
            pattern
        );
    }
}

#[test]
fn a_run_of_the_matrix_says_what_a_zero_filled_log_would_gain() {
    let Some(site) = site_with_log("append 512 1 4 fsync") else {
        return;
    };
    let mut run = syncprobe();
    run.args([
        "run",
        "data",
        "--matrix=out/matrix.toml",
        "--time=4s",
        "--out=run",
    ]);
    let output = run.current_dir(&site.temp).output().unwrap();
    assert_exit(&output, 0);
    let record = read_json(&site.beside("run/result.json"));
    let cells = record["cells"].as_array().unwrap();
    assert_eq!(cells.len(), 10);
    assert!(
        cells
            .iter()
            .all(|cell| cell["status"] != "unsupported" && cell["params"]["writers"] == 4)
    );
    // A slow disk can leave too few rounds for any comparison.
    if cells
        .iter()
        .all(|cell| cell["samples"].as_array().is_some_and(|it| it.len() >= 6))
    {
        assert!(
            stdout(&output).contains("With fsync, a zero-filled log is "),
            "{}",
            stdout(&output)
        );
    }
}

#[test]
fn sync_time_is_given_by_file_and_call() {
    let Some(site) = site_with_log("sparse 4096 2 1 open_datasync") else {
        return;
    };
    let json = read_json(&site.beside("out/trace.json"));
    let row = |time: &serde_json::Value| {
        assert!(time["total_us"].as_u64() >= time["longest_us"].as_u64().max(Some(1)));
        let name = time["path"]
            .as_str()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap()
            .to_owned();
        format!("{name} {} {}", time["call"], time["count"])
    };
    let mut rows = Vec::from_iter(json["sync_times"].as_array().unwrap().iter().map(row));
    rows.sort();
    assert_eq!(
        rows,
        [
            r#"data "fsync" 1"#,
            r#"log "fsync" 1"#,
            r#"log "write with O_DSYNC" 60"#
        ]
    );
    assert_eq!(json["syncs"], 62);
}

#[test]
fn the_page_has_a_timeline_and_reads_at_every_width() {
    let Some(site) = Site::new() else { return };
    let traced = site.trace(
        "--acks --out ../out",
        &[
            "sh",
            &format!("{PROGRAMS}/counters.sh"),
            "every_tenth",
            "40",
        ],
    );
    assert_exit(&traced.output, 1);
    let page = fs::read_to_string(site.beside("out/report.html")).unwrap();
    for (class, least) in [("change", 8), ("sync", 8), ("ack", 8), ("early-ack", 2)] {
        assert!(
            page.matches(&format!("<rect class=\"{class}\"")).count() >= least,
            "{class}"
        );
    }
    if may_use("a browser") && has_tool("chromium") {
        assert_sound(&mut Browser::start(), &site.beside("out/report.html"));
    }
}
