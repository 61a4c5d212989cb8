//! A failure at each system call of a short run, in turn.

use std::process::Command;

use super::Bench;
use crate::common::strace::{calls_to_fail, can_sweep};
use crate::common::{assert_no_false_figure, message, names_in, temp_dir};

/// One operation fills a slice, so that every run makes nearly the same calls.
const SHORT: &str = "rounds = 2\n\
    [[group]]\nmethod = ['fdatasync', 'msync']\nfile = 'sparse'\nsize = '1MiB'\nlog_size = '2MiB'\n\
    [[group]]\nworkload = 'segment'\nprepare = ['fallocate', 'recycle']\nsize = '8KiB'\n\
    [[group]]\nworkload = 'replace'\nstrategy = 'atomic'\nsize = '1MiB'\n\
    [[group]]\nmethod = 'fdatasync'\nlog = 'shared'\nfile = 'sparse'\nsize = '1MiB'\nlog_size = '2MiB'\n\
    [[group]]\nworkload = 'copy'\nstrategy = 'deferred-sync-range'\nfiles = 1";
/// With `willneed` each turn reads the whole file, however slowly.
const READS: &str = "rounds = 2\n[[group]]\nworkload = 'read'\ncall = ['pread', 'lseek-read']\n\
    size = '1MiB'\nadvice = 'willneed'";

fn fail_each_call(matrix: &str, subcommand: &str, flags: &str, wanted: impl Fn(&str) -> bool) {
    if !can_sweep() {
        return;
    }
    // Results that cannot be saved in `--out` go to the current directory.
    let current_dir = temp_dir();
    let run = |options: &str| {
        let bench = Bench::new(matrix);
        let strace = bench.traced(Command::new("strace"), options);
        let output = bench
            .arm(strace, subcommand, bench.path("data"), flags)
            .current_dir(&current_dir)
            .output()
            .unwrap();
        (bench, output)
    };
    let surveyed = run("").0;
    let (trace, start) = (surveyed.trace(), surveyed.path(""));
    let mut calls = calls_to_fail(trace.lines(), start.to_str().unwrap());
    calls.retain(|call| wanted(call.name));
    let (planned, mut struck, mut struck_data) = (calls.len(), 0, 0);
    let mut names_seen = std::collections::BTreeSet::new();
    for call in calls {
        let name = call.name;
        let is_the_first = names_seen.insert(name);
        let fail = || run(&call.failing_with("EIO"));
        let (mut bench, mut output) = fail();
        // On a busy machine, a run can use up its time before it comes to this kind of call.
        for _ in 0..4 {
            if is_the_first && !bench.trace().contains("INJECTED") {
                (bench, output) = fail();
            }
        }
        let trace = bench.trace();
        let Some(call) = trace.lines().find(|line| line.contains("INJECTED")) else {
            assert!(!is_the_first, "no {name} was made to fail");
            continue;
        };
        struck += 1;
        let (exit, said) = (output.status.code(), message(&output));
        let context = format!("{call}\nexit {exit:?}: {said}");
        let judged = subcommand == "check" && matches!(exit, Some(1 | 4));
        assert!(
            (judged || matches!(exit, Some(0 | 2 | 3))) && !said.contains("panicked"),
            "{context}"
        );
        assert!(
            judged || exit == Some(0) || said.contains("error: "),
            "{context}"
        );
        assert!(names_in(&bench.path("data")).is_empty(), "{context}");

        let hit_data = name == "msync"
            || call
                .split_once("-scratch-")
                .is_some_and(|(_, rest)| rest.contains("/work/"));
        struck_data += usize::from(hit_data);
        if hit_data
            && (name.contains("sync") || name.contains("write"))
            && !call.contains("SYNC_FILE_RANGE_WRITE)")
        {
            assert_eq!(
                exit,
                Some(if subcommand == "check" { 1 } else { 3 }),
                "{context}"
            );
            assert_eq!(bench.record()["verdict"]["safety"], "unsafe", "{context}");
        }
        if hit_data || bench.path("out/result.json").exists() {
            assert_no_false_figure(&bench.record(), &context);
        }
    }
    // A loop's last turn is missed if a run makes fewer turns than the survey did, but no first is.
    let counts = format!("{struck} of {planned} calls were made to fail, {struck_data} on data");
    println!("{counts}");
    assert!(2 * struck >= planned && struck_data >= 2, "{counts}");
}

#[test]
fn run_survives_a_failure_of_any_call_that_opens_or_looks() {
    fail_each_call(SHORT, "run", "", |name| {
        name.contains("open") || name.contains("stat")
    });
}

#[test]
fn run_survives_a_failure_of_any_other_call() {
    fail_each_call(SHORT, "run", "", |name| {
        !name.contains("open") && !name.contains("stat")
    });
}

#[test]
fn reads_survive_a_failure_of_their_own_calls() {
    fail_each_call(READS, "run", "", |name| {
        ["pread64", "lseek", "mincore"].contains(&name)
    });
}

#[test]
fn check_survives_a_failure_of_any_write_or_sync() {
    fail_each_call("", "check", "--time 500ms", |name| {
        name.contains("sync") || name.contains("write")
    });
}
