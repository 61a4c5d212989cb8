//! The disk is blamed for what it did, and for nothing else.

use std::process::{Command, Stdio};
use std::time::Duration;

use super::{Bench, assert_verdict, cell, cells};
use crate::common::drive::{Drive, wait_until};
use crate::common::{SYNCPROBE, assert_exit, has_tool, message, names_in, signal, stdout};

const BRIEF: &str = "rounds = 8\n[[group]]\nmethod = ['fdatasync', 'none']\nlog_size = '256KiB'";
/// A case that is compared with nothing gets all its rounds.
const LONG: &str = "rounds = 1000\n[[group]]\nmethod = 'fdatasync'\nsize = 512\nlog_size = '64KiB'";

fn has_finding(bench: &Bench, code: &str) -> bool {
    let record = bench.record();
    let findings = record["verdict"]["findings"].as_array().unwrap();
    findings.iter().any(|finding| finding["code"] == code)
}

#[test]
fn any_error_from_an_optional_call_only_makes_that_call_unsupported() {
    let Some(drive) = Drive::start("--fs xfs").filter(|_| has_tool("strace")) else {
        return;
    };
    let bench = Bench::new(&format!(
        "{BRIEF}\n[[group]]\nworkload = 'copy'\nstrategy = 'deferred'\nvia = 'clone'\nfiles = 2"
    ));
    // The second lets cloning work at first.
    for (faults, answer) in [
        ("ioctl,fallocate,copy_file_range:error=EAGAIN", "no"),
        ("ioctl:error=EAGAIN:when=8+", "yes"),
    ] {
        let strace = bench.traced(drive.command("strace"), &format!("-e inject={faults}"));
        assert_exit(
            &bench.arm(strace, "run", &drive.mnt, "").output().unwrap(),
            0,
        );
        let record = bench.record();
        assert_verdict(&record, "ok", None);
        assert_eq!(record["host"]["features"]["clone"]["answer"], answer);
        assert_eq!(cell(&record, "via", "clone")["status"], "unsupported");
    }
}

#[test]
fn a_directory_that_is_moved_away_stops_the_run_and_is_cleaned_up() {
    let Some(drive) = Drive::start("--flush-us 500") else {
        return;
    };
    let [before, after] = ["a", "b"].map(|name| drive.seen_from_outside().join(name));
    std::fs::create_dir(&before).unwrap();
    let bench = Bench::new(LONG);
    let mut command = bench.arm(drive.syncprobe(), "run", drive.mnt.join("a"), "");
    let run = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drive.wait_for("flushes", 150);
    std::fs::rename(&before, &after).unwrap();
    let output = run.wait_with_output().unwrap();
    assert_exit(&output, 3);
    assert!(
        message(&output).contains("moved or removed"),
        "{}",
        message(&output)
    );
    assert_verdict(&bench.record(), "ok", Some("stopped"));
    assert_eq!(names_in(&after), [""; 0]);
}

#[test]
fn our_own_flushes_do_not_make_the_drive_busy() {
    for options in ["sync", "data=journal"] {
        let Some(drive) = Drive::start(&format!("--flush-us 300 --mount-options {options}")) else {
            return;
        };
        let bench = Bench::new(BRIEF);
        assert_exit(&bench.on(&drive, "run", ""), 0);
        assert!(!has_finding(&bench, "busy"), "{options}");
    }
}

#[test]
fn time_spent_stopped_is_charged_neither_to_the_disk_nor_to_the_run() {
    let Some(drive) = Drive::start("--flush-us 2000") else {
        return;
    };
    let bench = Bench::new("");
    let mut command = bench.arm(drive.syncprobe(), "check", &drive.mnt, "--p99 1s --time 4s");
    let check = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drive.wait_for("flushes", 150);
    // A stop between two slices would spoil neither, and rightly go unreported.
    drive.order("hang");
    drive.wait_for("hung_flushes", 1);
    signal(check.id(), "STOP");
    drive.order("release");
    std::thread::sleep(Duration::from_secs(5));
    let flushes = drive.counter("flushes");
    signal(check.id(), "CONT");
    let output = check.wait_with_output().unwrap();
    let record = bench.record();
    assert!(has_finding(&bench, "paused"), "{}", record["verdict"]);
    assert!(!stdout(&output).contains("FAIL"), "{}", stdout(&output));
    assert!(cells(&record)[0]["latency_ns"]["max"].as_u64().unwrap() < 5_000_000_000);
    assert!(drive.counter("flushes") > flushes + 1, "it did not go on");
}

#[test]
fn a_very_slow_drive_fails_as_slow_and_is_still_durable() {
    let Some(drive) = Drive::start("--flush-us 300000") else {
        return;
    };
    let output = Bench::new("").on(&drive, "check", "--profile etcd --time 4s --json");
    assert_exit(&output, 1);
    let check: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let results: Vec<_> = check["criteria"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| &each["result"])
        .collect();
    let expected = ["pass", "fail", "fail", "pass", "pass"];
    assert_eq!(results, expected, "{check:#}");
}

#[test]
fn a_directory_that_cannot_be_synced_is_a_warning_and_stops_rocksdb() {
    let Some(drive) = Drive::start("").filter(|_| has_tool("cc")) else {
        return;
    };
    let bench = Bench::new(BRIEF);
    let refusal = "#include <errno.h>\n#include <sys/stat.h>\n#include <sys/syscall.h>\n#include <unistd.h>\n\
        int fsync(int fd) { struct stat s; fstat(fd, &s);\n\
        if (!S_ISDIR(s.st_mode)) return syscall(SYS_fsync, fd); errno = EINVAL; return -1; }";
    std::fs::write(bench.path("refusal.c"), refusal).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-o", "refusal.so", "refusal.c"])
        .current_dir(bench.path(""));
    assert_exit(&cc.output().unwrap(), 0);
    let mut run = bench.arm(drive.syncprobe(), "run", &drive.mnt, "");
    assert_exit(
        &run.env("LD_PRELOAD", bench.path("refusal.so"))
            .output()
            .unwrap(),
        0,
    );
    assert_verdict(&bench.record(), "warning", Some("no-directory-sync"));
    let settings = std::fs::read_to_string(bench.path("out/settings/rocksdb.ini")).unwrap();
    assert!(
        settings.starts_with("# WARNING: RocksDB will not open here"),
        "{settings}"
    );
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    if !has_tool("nohup") {
        return;
    }
    let bench = Bench::new(LONG);
    let mut nohup = Command::new("nohup");
    nohup.arg(SYNCPROBE);
    let mut command = bench.arm(nohup, "run", bench.path("data"), "--time 2s");
    let run = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the run to start", || {
        !names_in(&bench.path("data")).is_empty()
    });
    signal(run.id(), "HUP");
    assert_exit(&run.wait_with_output().unwrap(), 0);
}

#[test]
fn an_out_with_no_room_is_refused_before_measuring() {
    let Some(drive) = Drive::start("") else {
        return;
    };
    let full =
        "cd $MNT && mkdir f && mount -t tmpfs -o size=64k none f && head -c 65536 /dev/zero >f/x";
    let output = drive.shell(&format!("{full} && $SYNCPROBE run . --out f/o"));
    assert_exit(&output, 3);
    let said = message(&output);
    assert!(
        said.contains("cannot keep results") && !said.contains("round 1"),
        "{said}"
    );
}
