//! Limits: those on our input, and those that the OS sets a process.

use std::process::Command;

use super::Bench;
use crate::common::{SYNCPROBE, assert_exit, message};

#[test]
fn oversized_and_deeply_nested_files_are_refused_under_a_memory_cap() {
    let sizes: Vec<u32> = (1..1000).collect();
    let bench = Bench::new(&format!(
        "[[group]]\nsize = {sizes:?}\nwrites = {sizes:?}\nlog_size = {sizes:?}"
    ));
    let write = |name: &str, text: String| std::fs::write(bench.path(name), text).unwrap();
    write("deep.toml", format!("group = {}", "[".repeat(500_000)));
    write("unclosed.json", "[".repeat(5_000_000));
    write("deep.json", "[".repeat(5_000_000) + &"]".repeat(5_000_000));
    write(
        "many.json",
        format!(
            r#"{{"format": 1, "cells": [{}{{}}]}}"#,
            "{},".repeat(5_000_000)
        ),
    );
    std::fs::File::create(bench.path("huge"))
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    for (arguments, cause) in [
        ("run data --matrix matrix.toml", "limit of 10,000 cases"),
        ("run data --matrix deep.toml", "recursion"),
        ("run data --matrix huge", "limit of 1 MiB"),
        ("run data --matrix /dev/zero", "limit of 1 MiB"),
        ("check huge", "limit of 64 MiB"),
        ("report /dev/zero", "limit of 64 MiB"),
        ("report unclosed.json", "it is not JSON"),
        ("report deep.json", "it is JSON, but not syncprobe's"),
        (
            "recommend many.json --for postgres",
            "limit of 10,000 cases",
        ),
        ("configure --probes huge", "limit of"),
        ("configure --probes deep.toml", "recursion"),
        ("powercut verify data huge", "limit of"),
    ] {
        let mut capped = Command::new("sh");
        capped.args([
            "-c",
            &format!("ulimit -d 262144 && exec \"$0\" {arguments}"),
            SYNCPROBE,
        ]);
        let output = capped.current_dir(bench.path("")).output().unwrap();
        assert_exit(&output, 2);
        assert!(
            message(&output).contains(cause),
            "{arguments}: {}",
            message(&output)
        );
    }
}

#[test]
fn a_low_soft_limit_on_open_files_does_not_stop_a_run() {
    let bench = Bench::new("[[group]]\nmethod = \"fdatasync\"\nwriters = 64\nlog_size = \"4MiB\"");
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -Sn 32 && exec \"$@\"", "sh", SYNCPROBE]);
    let mut run = bench.arm(limited, "run", bench.path("data"), "--time 10s");
    assert_exit(&run.output().unwrap(), 0);
    assert_eq!(
        crate::storage::cell(&bench.record(), "writers", 64)["status"],
        "measured"
    );
}
