//! Fails each system call of a short run in turn, with `strace`.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Output};

use crate::common::{
    SYNCPROBE, assert_exit, has_tool, message, names_in, stdout, syncprobe, temp_dir,
};
use crate::drive::rig_available;
use crate::{Writer, json, verify};

/// `strace` with `flags`, about to run the program.
fn traced(trace: &Path, flags: &[&str]) -> Command {
    let mut command = Command::new("strace");
    command.arg("-o").arg(trace).args(flags).arg(SYNCPROBE);
    command
}

/// Each call on a file or a descriptor from the first mention of `dir` on, as its name and its
/// count. Of a long row of one call, the first two and the last two stand for the rest.
fn calls_in(trace: &Path, dir: &Path) -> Vec<(String, usize)> {
    let trace = std::fs::read_to_string(trace).unwrap();
    let (mut counts, mut calls) = (HashMap::new(), Vec::new());
    for line in trace
        .lines()
        .skip(1)
        .take_while(|line| !line.contains(" ack 3 "))
    {
        let Some((name, _)) = line.split_once('(') else {
            continue;
        };
        let count = *counts
            .entry(name)
            .and_modify(|count| *count += 1)
            .or_insert(1);
        // Without memory there is nothing to be done. Closing a directory cannot fail.
        let can_fail = name != "mmap" && !(name == "close" && is_dir(line));
        if can_fail && (!calls.is_empty() || line.contains(dir.to_str().unwrap())) {
            calls.push((name.to_owned(), count));
        }
    }
    let rows = calls.chunk_by(|one, next| one.0 == next.0);
    rows.flat_map(|row| {
        [
            &row[..row.len().min(2)],
            &row[row.len().saturating_sub(2).max(row.len().min(2))..],
        ]
        .concat()
    })
    .collect()
}

/// Whether the descriptor that `strace -y` shows in `line` is a directory's.
fn is_dir(line: &str) -> bool {
    line.split(['<', '>'])
        .nth(1)
        .is_some_and(|path| Path::new(path).is_dir())
}

const SURVEY: &[&str] = &["-y", "-s", "80", "-e", "trace=%file,%desc"];

fn injected(call: &str, count: usize, error: &str) -> String {
    format!("inject={call}:error={error}:when={count}")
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
    if !has_tool("strace") {
        return;
    }
    let scratch = temp_dir();
    let (trace, surveyed) = (scratch.path().join("trace"), temp_dir());
    assert_exit(&short_write(traced(&trace, SURVEY), surveyed.path()), 0);
    let calls = calls_in(&trace, surveyed.path());
    assert!(
        calls.iter().any(|(name, _)| name == "fdatasync"),
        "{calls:?}"
    );
    for (call, count) in calls {
        let writes =
            ["mkdir", "mkdirat", "pwrite64", "fsync", "fdatasync"].contains(&call.as_str());
        for error in ["EIO", "ENOSPC", "EINTR"]
            .into_iter()
            .take(if writes { 3 } else { 1 })
        {
            let (dir, fault) = (temp_dir(), injected(&call, count, error));
            let output = short_write(traced(&trace, &["-e", &fault]), dir.path());
            let allowed: &[i32] = match (writes, error) {
                (true, "EINTR") if !call.starts_with("mkdir") => &[0],
                (true, _) => &[3],
                (false, _) => &[0, 3],
            };
            assert_orderly(&output, allowed, &fault);
            let acknowledged = stdout(&output).matches(" ack ").count();
            if call == "fdatasync" && error != "EINTR" {
                assert_eq!(acknowledged, count - 1, "{fault}");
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
    if !has_tool("strace") {
        return;
    }
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/powercut-1");
    let scratch = temp_dir();
    let trace = scratch.path().join("trace");
    let run = |flags: &[&str]| {
        let mut strace = traced(&trace, flags);
        strace
            .args(["powercut", "verify", "--json"])
            .arg(&dir)
            .arg(dir.join("acks"));
        strace.output().unwrap()
    };
    assert_exit(&run(SURVEY), 0);
    let calls = calls_in(&trace, &dir);
    assert!(calls.iter().any(|(name, _)| name == "read"), "{calls:?}");
    for (call, count) in calls {
        let fault = injected(&call, count, "EIO");
        let output = run(&["-e", &fault]);
        assert_orderly(&output, &[0, 2, 3], &fault);
        if output.status.success() {
            assert_eq!(json(&output)["checked"], 3, "{fault}");
        }
    }
}

/// A whole run makes many thousands of calls, so this takes each kind through the first cuts.
#[test]
fn simulate_blames_no_method_for_a_call_that_fails() {
    if !has_tool("strace") || !rig_available("ext4") {
        return;
    }
    let faults: [(&str, &[usize]); 7] = [
        ("unshare", &[1]),
        ("mount", &[1, 2, 3, 4, 5, 6, 7, 12, 17]),
        ("umount2", &[1, 2, 3, 4, 15]),
        ("ioctl", &[1, 2, 3]),
        ("socketpair", &[1]),
        ("sendto", &[1, 40, 200]),
        ("fdatasync", &[1]),
    ];
    for (call, counts) in faults {
        for &count in counts {
            let (dir, fault) = (temp_dir(), injected(call, count, "EIO"));
            let (only, out) = (format!("trace={call}"), dir.path().join("out"));
            let flags = ["-f", "--seccomp-bpf", "-e", &only, "-e", &fault];
            let mut strace = traced(&dir.path().join("trace"), &flags);
            strace
                .args(["powercut", "simulate", "--json", "--out"])
                .arg(&out);
            let output = strace.output().unwrap();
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
