//! Each read that `check` makes fails in turn, on storage that must not pass.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use super::Bench;
use crate::common::drive::Drive;
use crate::common::read_json;
use crate::common::strace::{assert_no_lost_read_passes, can_sweep};

fn never_passes(bench: &Bench, strace: impl Fn() -> Command, target: &Path, flags: &str) {
    if can_sweep() {
        assert_no_lost_read_passes(&bench.path("trace"), target, |options| {
            let mut check = bench.traced(strace(), options);
            check
                .arg("check")
                .arg(target)
                .args(flags.split_whitespace());
            // Results that cannot be saved go elsewhere.
            check
                .current_dir(bench.path(""))
                .env("TMPDIR", bench.path(""));
            check.output().unwrap()
        });
    }
}

#[test]
fn with_barriers_off() {
    if let Some(drive) = Drive::start("--mount-options nobarrier") {
        let bench = Bench::new("");
        let flags = format!("--time 300ms --out {}", bench.path("out").display());
        never_passes(&bench, || drive.command("strace"), &drive.mnt, &flags);
    }
}

#[test]
fn with_the_log_linked_to_memory() {
    let (bench, memory) = (Bench::new(""), tempfile::tempdir_in("/dev/shm").unwrap());
    fs::write(bench.path("data/PG_VERSION"), "17\n").unwrap();
    symlink(&memory, bench.path("data/pg_wal")).unwrap();
    never_passes(
        &bench,
        || Command::new("strace"),
        &bench.path("data"),
        "--time 300ms --out out",
    );
}

#[test]
fn with_a_record_that_has_lost_a_call_since_its_baseline() {
    let bench = Bench::new("");
    fs::write(
        bench.path("before.json"),
        include_str!("../samples/record-1.json"),
    )
    .unwrap();
    let mut record = read_json(&bench.path("before.json"));
    record["host"]["methods"]["fsync"]["answer"] = "no".into();
    fs::write(bench.path("now.json"), record.to_string()).unwrap();
    never_passes(
        &bench,
        || Command::new("strace"),
        &bench.path("now.json"),
        "--baseline before.json",
    );
}
