//! A failure at each system call of a short run, in turn.
//!
//! A loop's calls are tried at their first and last turn. `SYNCPROBE_EVERY_CALL=1` tries all.

use std::collections::BTreeMap;
use std::process::Command;

use crate::common::{has_tool, message, names_in};
use crate::{Bench, cells};

/// One operation fills a slice, so that every run makes nearly the same calls.
const SHORT: &str = "rounds = 2\n\
    [[group]]\nmethod = ['fdatasync', 'msync']\nfile = 'sparse'\nsize = '1MiB'\nlog_size = '2MiB'\n\
    [[group]]\nworkload = 'segment'\nprepare = ['fallocate', 'recycle']\nsize = '8KiB'\n\
    [[group]]\nworkload = 'copy'\nstrategy = 'deferred-sync-range'\nfiles = 1";
const READS: &str =
    "rounds = 2\n[[group]]\nworkload = 'read'\ncall = ['pread', 'lseek-read']\nsize = '1MiB'";

/// The runtime's own business: memory, signals and waiting. Closing a directory cannot fail,
/// and Rust's library panics if it does.
const NEVER_FAIL: &[&str] = &[
    "brk",
    "munmap",
    "mremap",
    "mprotect",
    "madvise",
    "futex",
    "rt_sigaction",
    "rt_sigprocmask",
    "sigaltstack",
    "getrandom",
    "getpid",
    "clock_nanosleep",
    "sched_yield",
    "exit_group",
    "close",
    "fcntl",
];

/// Each call to fail, as its name and which call of that name it is.
fn calls_to_fail(trace: &str) -> Vec<(&str, usize)> {
    let every = std::env::var_os("SYNCPROBE_EVERY_CALL").is_some();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    let mut kinds: BTreeMap<(&str, String, usize), (usize, usize)> = BTreeMap::new();
    let mut in_main = false;
    for line in trace.lines() {
        let Some((name, rest)) = line.split_once('(') else {
            continue;
        };
        let count = *counts
            .entry(name)
            .and_modify(|count| *count += 1)
            .or_insert(1);
        in_main |= name != "execve" && (line.contains("/matrix.toml") || line.contains("/data"));
        // strace cannot inject into a call that is newer than itself.
        if !in_main
            || name.starts_with("syscall_")
            || NEVER_FAIL.contains(&name)
            || (name == "mmap" && !line.contains("MAP_SHARED"))
        {
            continue;
        }
        let file = rest
            .split(['<', '"'])
            .find(|part| part.starts_with('/') && !part.contains(">,"))
            .or(rest.split('<').nth(1));
        let file = file
            .unwrap_or_default()
            .split('>')
            .next()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap();
        let file = file
            .split(['.', '-'])
            .next()
            .unwrap()
            .replace(|letter: char| letter.is_ascii_digit(), "");
        kinds
            .entry((name, file, if every { count } else { 0 }))
            .or_insert((count, count))
            .1 = count;
    }
    let mut calls: Vec<(&str, usize)> = kinds
        .into_iter()
        .flat_map(|((name, ..), (first, last))| [(name, first), (name, last)])
        .collect();
    calls.sort();
    calls.dedup();
    calls
}

fn fail_each_call(matrix: &str, subcommand: &str, flags: &str, wanted: impl Fn(&str) -> bool) {
    if !has_tool("strace") {
        return;
    }
    let run = |options: &str| {
        let bench = Bench::new(matrix);
        let strace = bench.traced(Command::new("strace"), options);
        let output = bench
            .arm(strace, subcommand, bench.path("data"), flags)
            .output()
            .unwrap();
        (bench, output)
    };
    let trace = run("").0.trace();
    let mut struck = 0;
    for (name, count) in calls_to_fail(&trace)
        .into_iter()
        .filter(|(name, _)| wanted(name))
    {
        let (bench, output) = run(&format!(
            "-e trace={name} -e inject={name}:error=EIO:when={count}"
        ));
        let trace = bench.trace();
        let Some(call) = trace.lines().find(|line| line.contains("INJECTED")) else {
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
            for cell in cells(&bench.record()) {
                let has_figures = cell["ops_per_s"].is_number() && cell["ops"].as_u64() > Some(0);
                assert_eq!(
                    has_figures,
                    cell["status"] == "measured",
                    "{context}\n{cell}"
                );
                assert!(
                    has_figures || cell["reason"].is_string(),
                    "{context}\n{cell}"
                );
            }
        }
    }
    println!("{struck} calls were made to fail");
    assert!(struck >= 4);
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
