//! `io_uring` where it is refused, where its calls fail, and where a write is short.

use std::process::Command;

use super::{Bench, assert_verdict, cell, has_io_uring};
use crate::common::drive::Drive;
use crate::common::{assert_exit, has_tool};

const BESIDE_FDATASYNC: &str = "rounds = 2\n[[group]]\nmethod = ['fdatasync', 'io_uring']\nsize = '4KiB'\nwrites = [1, 4]\nlog_size = '64KiB'";

fn run_under_strace(options: &str) -> (Bench, std::process::Output) {
    let bench = Bench::new(BESIDE_FDATASYNC);
    let strace = bench.traced(Command::new("strace"), options);
    let output = bench.arm(strace, "run", bench.path("data"), "").output();
    (bench, output.unwrap())
}

#[test]
fn a_kernel_or_sandbox_that_refuses_it_gives_unsupported_with_the_reason() {
    if !has_tool("strace") || !has_io_uring() {
        return;
    }
    for (call, error, reason) in [
        ("io_uring_setup", "ENOSYS", "lacks io_uring"),
        ("io_uring_setup", "EPERM", "io_uring_disabled"),
        ("io_uring_setup", "EACCES", "sandbox"),
        ("io_uring_setup", "ENOMEM", "ulimit -l"),
        ("io_uring_enter", "EPERM", "os error 1"),
    ] {
        let (bench, output) =
            run_under_strace(&format!("-e trace={call} -e inject={call}:error={error}"));
        assert_exit(&output, 0);
        let record = bench.record();
        let refused = cell(&record, "method", "io_uring");
        assert_eq!(refused["status"], "unsupported");
        assert!(
            refused["reason"].as_str().unwrap().contains(reason),
            "{refused}"
        );
        assert_eq!(cell(&record, "method", "fdatasync")["status"], "measured");
    }
}

#[test]
fn an_interrupted_submission_is_made_again() {
    if has_tool("strace") && has_io_uring() {
        let (bench, output) = run_under_strace("-e inject=io_uring_enter:error=EINTR:when=1+2");
        assert_exit(&output, 0);
        assert_eq!(
            cell(&bench.record(), "method", "io_uring")["status"],
            "measured"
        );
    }
}

#[test]
fn a_commit_sends_one_flush_however_many_writes_it_has() {
    let Some(drive) = Drive::start("").filter(|_| has_io_uring()) else {
        return;
    };
    let bench = Bench::new(BESIDE_FDATASYNC);
    assert_exit(&bench.on(&drive, "run", ""), 0);
    let record = bench.record();
    assert_verdict(&record, "ok", None);
    for cell in crate::storage::cells(&record) {
        let (commits, flushes) = (
            cell["ops"].as_u64().unwrap(),
            cell["flushes"].as_u64().unwrap(),
        );
        assert!((commits..commits * 2 + 4).contains(&flushes), "{cell}");
    }
}

#[test]
fn a_short_write_is_not_taken_for_a_commit() {
    let Some(drive) = Drive::start("--size 24MiB").filter(|_| has_io_uring()) else {
        return;
    };
    let path = drive.seen_from_outside().join("log");
    let mut log = syncprobe::SyncFile::open(&path, syncprobe::Method::IoUring).unwrap();
    let error = log.commit(&vec![1; 32 << 20], 0).unwrap_err();
    assert_eq!(error.raw_os_error(), Some(28), "{error}");
    assert!(path.metadata().unwrap().len() > 0);
}
