//! What is really issued, and what happens when the kernel refuses or garbles it.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use super::{Bench, assert_verdict, cell, cells};
use crate::common::drive::Drive;
use crate::common::{assert_exit, has_tool};

/// The calls of each slice. Readings of the CPU time stand on both sides of the timed loop.
fn slices(trace: &str) -> Vec<Vec<&str>> {
    let lines: Vec<&str> = trace.lines().collect();
    let parts = lines.split(|line| line.starts_with("getrusage("));
    parts.skip(1).step_by(2).map(<[&str]>::to_vec).collect()
}

fn name_of(line: &str) -> &str {
    line.split('(').next().unwrap()
}

fn from_file_name(line: &str) -> Option<&str> {
    Some(line.rsplit_once("/work/")?.1)
}

/// A cell's files are named after its method.
fn method_of(line: &str) -> Option<&str> {
    from_file_name(line)?.split('-').next()
}

fn traced_run(bench: &Bench, options: &str) {
    let strace = bench.traced(Command::new("strace"), options);
    assert_exit(
        &bench
            .arm(strace, "run", bench.path("data"), "")
            .output()
            .unwrap(),
        0,
    );
}

#[test]
fn each_method_issues_its_own_calls_and_no_others_in_the_timed_loop() {
    if !has_tool("strace") {
        return;
    }
    let bench = Bench::new("rounds = 2\n[[group]]\nsize = '4KiB'\nlog_size = '64KiB'");
    // The list of timings is allocated just before the loop starts.
    traced_run(&bench, "-e trace=!brk,mmap,munmap");
    let trace = bench.trace();
    let mut seen: BTreeMap<&str, BTreeSet<Vec<&str>>> = BTreeMap::new();
    for slice in slices(&trace) {
        // These two calls name no file.
        let method = method_of(slice[0]).unwrap_or(name_of(slice[0]).trim_end_matches("_enter"));
        let names: Vec<&str> = slice.into_iter().map(name_of).collect();
        let period = names
            .iter()
            .skip(1)
            .position(|name| *name == names[0])
            .map_or(names.len(), |at| at + 1);
        seen.entry(method)
            .or_default()
            .extend(names.chunks(period).map(<[&str]>::to_vec));
    }
    let mut expected = BTreeMap::from([
        ("fsync", vec!["pwrite64", "fsync"]),
        ("fdatasync", vec!["pwrite64", "fdatasync"]),
        ("open_datasync", vec!["pwrite64"]),
        ("open_sync", vec!["pwrite64"]),
        ("rwf_dsync", vec!["pwritev2"]),
        ("msync", vec!["msync"]),
        ("sync_file_range", vec!["pwrite64", "sync_file_range"]),
        ("none", vec!["pwrite64"]),
        ("io_uring", vec!["io_uring_enter"]),
    ]);
    let record = bench.record();
    expected.retain(|&method, _| cell(&record, "method", method)["status"] == "measured");
    assert!(expected.len() >= 7);
    assert_eq!(
        seen,
        expected
            .into_iter()
            .map(|(method, calls)| (method, BTreeSet::from([calls])))
            .collect()
    );

    let opened_with = |flag: &str| -> BTreeSet<&str> {
        let opens = trace.lines().filter(|line| {
            line.starts_with("openat(") && line.contains(flag) && line.contains("-zero-filled.")
        });
        opens.filter_map(method_of).collect()
    };
    assert_eq!(opened_with("O_DSYNC"), BTreeSet::from(["open_datasync"]));
    assert_eq!(opened_with("O_SYNC"), BTreeSet::from(["open_sync"]));
    assert_eq!(opened_with("O_DIRECT"), BTreeSet::new());
}

#[test]
fn only_a_zero_filled_file_is_ever_written_twice_in_one_place() {
    if !has_tool("strace") {
        return;
    }
    let bench = Bench::new(
        "rounds = 12\n[[group]]\nmethod = 'none'\nlog_size = '32KiB'\nfile = ['append', 'sparse', 'zero-filled']",
    );
    traced_run(&bench, "-s0 -e trace=pwrite64,getrusage");
    let trace = bench.trace();
    let mut written = BTreeSet::new();
    let again: Vec<&str> = slices(&trace)
        .concat()
        .into_iter()
        .filter(|line| !written.insert(from_file_name(line)))
        .collect();
    assert!(
        !again.is_empty() && again.iter().all(|line| line.contains("zero-filled")),
        "{again:?}"
    );
}

#[test]
fn refused_calls_make_unsupported_cells_with_the_right_error_and_the_rest_is_measured() {
    if !has_tool("strace") {
        return;
    }
    let bench = Bench::new(
        "rounds = 2\n[[group]]\nmethod = ['fsync', 'fdatasync', 'sync_file_range']\nsize = '4KiB'\nlog_size = '64KiB'\n\
         [[group]]\nworkload = 'segment'\nprepare = ['posix_fallocate', 'fallocate']\nsize = '64KiB'\n\
         [[group]]\nworkload = 'copy'\nstrategy = 'deferred-fadvise'\nfiles = 2",
    );
    traced_run(
        &bench,
        "-e inject=fdatasync,sync_file_range:error=ENOSYS -e inject=fallocate:error=EOPNOTSUPP -e inject=fadvise64:error=EINVAL",
    );
    let record = bench.record();
    assert_eq!(cell(&record, "method", "fsync")["status"], "measured");
    assert_ne!(record["verdict"]["method"], "fdatasync");
    for (axis, value, error) in [
        ("method", "fdatasync", "os error 38"),
        ("method", "sync_file_range", "os error 38"),
        ("prepare", "fallocate", "os error 95"),
        ("strategy", "deferred-fadvise", "os error 22"),
    ] {
        let cell = cell(&record, axis, value);
        assert!(
            cell["status"] == "unsupported" && cell["reason"].as_str().unwrap().contains(error),
            "{cell}"
        );
    }
    let posix = cell(&record, "prepare", "posix_fallocate");
    assert!(
        posix["notes"].to_string().contains("emulated") || posix["status"] == "unsupported",
        "{posix}"
    );
}

#[test]
fn interrupted_calls_are_completed() {
    if !has_tool("strace") {
        return;
    }
    let bench = Bench::new(
        "rounds = 2\n[[group]]\nmethod = ['fsync', 'fdatasync']\nsize = '4KiB'\nlog_size = '64KiB'",
    );
    traced_run(
        &bench,
        "-e inject=pwrite64,fsync,fdatasync:error=EINTR:when=1+2",
    );
    assert!(bench.trace().contains("INJECTED"));
    assert!(
        cells(&bench.record())
            .iter()
            .all(|cell| cell["status"] == "measured")
    );
}

#[test]
fn a_cold_read_that_is_not_cold_says_so() {
    let Some(drive) = Drive::start("").filter(|_| has_tool("strace")) else {
        return;
    };
    let bench =
        Bench::new("rounds = 2\n[[group]]\nworkload = 'read'\ncall = 'pread'\ncache = 'cold'");
    assert_exit(&bench.on(&drive, "run", ""), 0);
    assert_eq!(cells(&bench.record())[0]["status"], "measured");
    let strace = bench.traced(drive.command("strace"), "-e inject=fadvise64:retval=0");
    assert_exit(
        &bench.arm(strace, "run", &drive.mnt, "").output().unwrap(),
        0,
    );
    assert!(
        cells(&bench.record())[0]["reason"]
            .as_str()
            .unwrap()
            .contains("cannot be made cold")
    );
}

#[test]
fn the_time_of_a_slow_sync_is_counted_in_its_methods_cell() {
    if !has_tool("strace") {
        return;
    }
    let bench = Bench::new("rounds = 2\n[[group]]\nmethod = 'fdatasync'\nlog_size = '64KiB'");
    traced_run(
        &bench,
        "-e trace=fdatasync -e inject=fdatasync:delay_enter=20000",
    );
    let record = bench.record();
    let median = &cell(&record, "method", "fdatasync")["latency_ns"]["p50"];
    assert!(median.as_u64().unwrap() >= 19_000_000, "{median}");
}

#[test]
fn a_sync_that_has_worked_and_is_then_refused_has_failed() {
    if !has_tool("strace") {
        return;
    }
    let bench = Bench::new("[[group]]\nmethod = 'fdatasync'\nlog_size = '64KiB'");
    let strace = bench.traced(
        Command::new("strace"),
        "-e trace=fdatasync -e inject=fdatasync:error=ENODEV:when=60",
    );
    assert_exit(
        &bench
            .arm(strace, "run", bench.path("data"), "")
            .output()
            .unwrap(),
        3,
    );
    assert_verdict(&bench.record(), "unsafe", Some("io-failed"));
    assert_eq!(
        bench.trace().matches("fdatasync(").count(),
        60,
        "it was retried"
    );
}
