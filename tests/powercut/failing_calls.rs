//! Fails each system call of a short run in turn, with `strace`.

use std::fs::read_to_string;
use std::path::Path;
use std::process::{Command, Output};

use super::{Writer, json, verify};
use crate::common::drive::rig_available;
use crate::common::strace::{Call, calls_to_fail, can_sweep, wants_every_call};
use crate::common::{assert_exit, has_tool, message, names_in, stdout, syncprobe, temp_dir};

fn traced(trace: &Path, options: &str) -> Command {
    crate::common::strace::traced(Command::new("strace"), trace, options)
}

#[track_caller]
fn assert_orderly(output: &Output, allowed: &[i32], fault: &str) {
    let (said, code) = (message(output), output.status.code().unwrap_or(-1));
    assert!(
        allowed.contains(&code) && !said.contains("panicked"),
        "{fault}: {code}: {said}"
    );
    let explained = said.contains("error: ") || !output.stdout.is_empty();
    assert!(code == 0 || explained, "{fault}: {said}");
}

/// Reads up to ten lines, and then closes the pipe.
fn short_write(strace: Command, dir: &Path) -> Output {
    let Writer {
        process, output, ..
    } = Writer::start(strace, dir, &["--method", "fdatasync"]);
    let lines = std::io::BufRead::lines(output).take(10);
    let acks: String = lines.map(|line| line.unwrap() + "\n").collect();
    Output {
        stdout: acks.into_bytes(),
        ..process.wait_with_output().unwrap()
    }
}

#[test]
fn write_acknowledges_nothing_false_whichever_call_fails() {
    if !can_sweep() {
        return;
    }
    let scratch = temp_dir();
    let (trace, surveyed) = (scratch.path().join("trace"), temp_dir());
    assert_exit(&short_write(traced(&trace, "-s 80"), surveyed.path()), 0);
    let survey = read_to_string(&trace).unwrap();
    let opening = survey.lines().take_while(|line| !line.contains(" ack 3 "));
    let calls = calls_to_fail(opening, surveyed.path().to_str().unwrap());
    assert!(calls.iter().any(|call| call.name == "fdatasync"));
    for call in calls {
        let writes = ["mkdir", "mkdirat", "pwrite64", "fsync", "fdatasync"].contains(&call.name);
        for error in ["EIO", "ENOSPC", "EINTR"]
            .into_iter()
            .take(if writes { 3 } else { 1 })
        {
            let (dir, fault) = (temp_dir(), call.failing_with(error));
            let output = short_write(traced(&trace, &fault), dir.path());
            let allowed: &[i32] = match (writes, error) {
                (true, "EINTR") if !call.name.starts_with("mkdir") => &[0],
                (true, _) => &[3],
                (false, _) => &[0, 3],
            };
            assert_orderly(&output, allowed, &fault);
            let acknowledged = stdout(&output).matches(" ack ").count();
            if call.name == "fdatasync" && error != "EINTR" {
                assert_eq!(acknowledged, call.number - 1, "{fault}");
            }
            if acknowledged > 0 {
                assert_orderly(
                    &verify(syncprobe(), dir.path(), &output.stdout, &[]),
                    &[0, 4],
                    &fault,
                );
            } else if !message(&output).contains("rm -r") {
                assert_eq!(names_in(dir.path()), [""; 0], "{fault}");
            }
        }
    }
}

#[test]
fn verify_neither_invents_nor_hides_a_loss_whichever_call_fails() {
    if !can_sweep() {
        return;
    }
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/powercut-1");
    let scratch = temp_dir();
    let trace = scratch.path().join("trace");
    let run = |options: &str| {
        let mut strace = traced(&trace, options);
        strace
            .args(["powercut", "verify", "--json"])
            .arg(&dir)
            .arg(dir.join("acks"));
        strace.output().unwrap()
    };
    assert_exit(&run(""), 0);
    let survey = read_to_string(&trace).unwrap();
    let calls = calls_to_fail(survey.lines(), dir.to_str().unwrap());
    assert!(calls.iter().any(|call| call.name == "read"), "{calls:?}");
    for call in calls {
        let fault = call.failing_with("EIO");
        let output = run(&fault);
        assert_orderly(&output, &[0, 2, 3], &fault);
        if output.status.success() {
            assert_eq!(json(&output)["checked"], 3, "{fault}");
        }
    }
}

/// How many times each call is made up to the end of the first trial, and those always tried.
const SIMULATION_CALLS: [(&str, usize, &[usize]); 13] = [
    ("unshare", 2, &[1]),
    ("mount", 20, &[1, 2, 3, 4, 5, 6, 7, 12, 17]),
    ("umount2", 15, &[1, 2, 3, 4, 15]),
    ("ioctl", 4, &[1, 2, 3]),
    ("socketpair", 1, &[1]),
    ("sendto", 200, &[1, 40, 200]),
    ("recvfrom", 100, &[]),
    ("fdatasync", 4, &[1]),
    ("fsync", 60, &[]),
    ("pwrite64", 80, &[]),
    ("mkdir", 10, &[]),
    ("ftruncate", 2, &[]),
    ("fallocate", 2, &[]),
];

/// A whole run makes many thousands of calls, so this takes each kind through the first cuts.
#[test]
#[ignore = "could harm the kernel, so ci/guest-tests runs it"]
fn simulate_blames_no_method_for_a_call_that_fails() {
    crate::common::assert_in_guest();
    if !has_tool("strace") || !rig_available("ext4") {
        return;
    }
    for (name, most, sample) in SIMULATION_CALLS {
        for number in (1..=most).filter(|number| wants_every_call() || sample.contains(number)) {
            let (dir, fault) = (temp_dir(), Call { name, number }.failing_with("EIO"));
            let (trace, out) = (dir.path().join("trace"), dir.path().join("out"));
            let mut strace = traced(&trace, &format!("-f --seccomp-bpf {fault}"));
            strace.args(["powercut", "simulate", "--json", "--out"]);
            let output = strace.arg(&out).output().unwrap();
            assert_orderly(&output, &[0, 3], &fault);
            assert_eq!(out.exists(), !output.stdout.is_empty(), "{fault}");
            if out.exists() {
                let safety = if output.status.success() {
                    "ok"
                } else {
                    "warning"
                };
                assert_eq!(json(&output)["verdict"]["safety"], safety, "{fault}");
            }
        }
    }
}
