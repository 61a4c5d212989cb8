//! Every way out: a signal, a broken program, storage that fails, fills up or hangs.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use super::{Run, debians_bindir, has_postgres, is_running};
use crate::common::drive::{Drive, wait_until};
use crate::common::strace::{calls_to_fail, traced, wants_every_call};
use crate::common::{
    assert_exit, assert_no_false_figure, has_tool, message, names_in, read_json, signal, syncprobe,
    temp_dir,
};

#[test]
fn an_interrupt_at_any_step_leaves_no_process_and_no_file() {
    if !has_postgres() {
        return;
    }
    for step in ["initdb", "--transactions"] {
        let dir = temp_dir();
        let mut run = Run::start(syncprobe(), dir.path(), &["--time", "60s"]);
        let family = run.wait_for(step);
        signal(run.child.id(), "INT");
        let (record, _) = run.finish(130);
        assert_eq!(record["run"]["ended"], "interrupted");
        assert!(!family.iter().any(is_running), "{step}");
        assert_eq!(names_in(dir.path()), [""; 0]);
    }
}

#[test]
fn the_server_is_not_root_has_no_port_and_ends_when_we_are_killed() {
    if !has_postgres() {
        return;
    }
    let dir = temp_dir();
    let mut run = Run::start(syncprobe(), dir.path(), &["--time", "60s"]);
    let family = run.wait_for("--initialize");
    let server = run.server();
    let status = fs::read_to_string(format!("/proc/{server}/status")).unwrap();
    assert!(!status.contains("\nUid:\t0\t"), "{status}");
    let lock = fs::read_to_string(format!("/proc/{server}/cwd/postmaster.pid")).unwrap();
    assert_eq!(lock.lines().nth(5), Some(""), "the TCP address in {lock}");
    run.child.kill().unwrap();
    run.child.wait().unwrap();
    wait_until("the server to end", || !family.iter().any(is_running));
    let (_, said) = Run::start(syncprobe(), dir.path(), &["--time", "300ms"]).finish(0);
    assert!(said.contains("left by a run that was killed"), "{said}");
    assert_eq!(names_in(dir.path()), [""; 0]);
}

/// A run that has got as far as pgbench, with its descendants.
fn benchmarking_on_a_drive() -> Option<(Drive, Run, Vec<String>)> {
    let drive = has_postgres().then(|| Drive::start("--flush-us 500"))??;
    let mut run = Run::start(drive.syncprobe(), &drive.mnt, &["--time", "60s"]);
    let family = run.wait_for("--transactions");
    Some((drive, run, family))
}

#[test]
fn a_server_that_dies_is_a_failed_tool_and_not_unsafe_storage() {
    let Some((drive, run, family)) = benchmarking_on_a_drive() else {
        return;
    };
    signal(run.server(), "QUIT");
    let (record, _) = run.finish(3);
    assert_ne!(record["verdict"]["safety"], "unsafe");
    assert!(!family.iter().any(is_running));
    assert_eq!(drive.names(), [""; 0]);
}

#[test]
fn a_sync_that_fails_under_the_server_is_unsafe_storage() {
    let Some((drive, run, family)) = benchmarking_on_a_drive() else {
        return;
    };
    drive.order("fail-after 0");
    let (record, said) = run.finish(3);
    assert_eq!(record["verdict"]["safety"], "unsafe", "{said}");
    assert!(!family.iter().any(is_running));
}

#[test]
fn a_bindir_without_the_programs_is_refused_before_anything_is_made() {
    let (dir, bin) = (temp_dir(), temp_dir());
    let mut command = syncprobe();
    command.current_dir(&dir).args(["confirm", ".", "--bindir"]);
    let output = command.arg(bin.path()).output().unwrap();
    assert_exit(&output, 2);
    assert!(message(&output).contains("there is no program `postgres`"));
    assert_eq!(names_in(dir.path()), [""; 0]);
}

#[test]
fn a_client_that_cannot_run_is_a_failed_tool_and_not_a_lack_of_time() {
    if !has_postgres() {
        return;
    }
    // Where `nobody` can reach it, which the checkout may not be.
    let (dir, bin) = (temp_dir(), tempfile::tempdir().unwrap());
    for name in ["postgres", "initdb", "pgbench"] {
        symlink(debians_bindir().unwrap().join(name), bin.path().join(name)).unwrap();
    }
    let psql = bin.path().join("psql");
    fs::write(&psql, "#!/bin/sh\necho libpq is missing >&2\nexit 127\n").unwrap();
    for path in [bin.path(), &psql] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let flags = ["--time", "30s", "--bindir", bin.path().to_str().unwrap()];
    let (record, said) = Run::start(syncprobe(), dir.path(), &flags).finish(3);
    assert!(said.contains("psql failed: libpq is missing"), "{said}");
    assert_eq!(record["run"]["ended"], "failed");
    assert_eq!(names_in(dir.path()), [""; 0]);
}

#[test]
fn a_directory_that_cannot_be_used_is_bad_input() {
    let Some(drive) = Drive::start("--size 64MiB").filter(|_| has_postgres()) else {
        return;
    };
    let set_up = r#"cd "$MNT" && touch file && mkdir ro small && mount -t tmpfs -o ro t ro"#;
    assert_exit(&drive.shell(set_up), 0);
    for (dir, cause) in [
        ("absent", "does not exist"),
        ("file", "it is a file"),
        ("ro", "mounted read-only"),
        ("small", "the run needs"),
    ] {
        let output = drive.shell(&format!(r#"cd "$MNT" && "$SYNCPROBE" confirm {dir}"#));
        assert_exit(&output, 2);
        assert!(message(&output).contains(cause), "{}", message(&output));
    }
    assert_eq!(drive.names(), ["file", "ro", "small"]);
}

#[test]
fn barriers_off_are_unsafe_whatever_the_server_does() {
    let Some(drive) = Drive::start("--mount-options nobarrier").filter(|_| has_postgres()) else {
        return;
    };
    let (record, _) = Run::start(drive.syncprobe(), &drive.mnt, &["--time", "3s"]).finish(0);
    assert_eq!(record["verdict"]["safety"], "unsafe");
    assert!(record["verdict"]["method"].is_null());
}

#[test]
fn space_that_runs_out_under_the_server_is_told_with_the_amount() {
    let Some((drive, run, family)) = benchmarking_on_a_drive() else {
        return;
    };
    drive.shell(r#"fallocate -l 2G "$MNT/ballast""#);
    let (record, said) = run.finish(3);
    let is_told = said.contains("ran out of space") && said.contains("the run needs");
    assert!(is_told, "{said}");
    assert_ne!(record["verdict"]["safety"], "unsafe");
    assert!(!family.iter().any(is_running));
    assert_eq!(drive.names(), ["ballast"]);
}

#[test]
fn a_sync_that_hangs_under_the_server_is_told_and_an_interrupt_saves_the_record() {
    let Some((drive, mut run, family)) = benchmarking_on_a_drive() else {
        return;
    };
    drive.order("hang");
    let mut said = BufReader::new(run.child.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("has not returned")));
    signal(run.child.id(), "INT");
    wait_until("the record", || run.out.path().join("report.html").exists());
    drive.order("release");
    let (record, _) = run.finish(130);
    assert_eq!(record["run"]["ended"], "interrupted");
    wait_until("the server to end", || !family.iter().any(is_running));
    assert_eq!(drive.names(), [""; 0]);
}

/// Those that `confirm` makes and `run` does not. Its other calls are the runner's.
#[test]
fn it_survives_a_failure_of_any_call_that_tends_the_server() {
    if !has_postgres() || !has_tool("strace") {
        return;
    }
    let run = |options: &str| {
        let (dir, notes) = (temp_dir(), temp_dir());
        let mut strace = traced(Command::new("strace"), &notes.path().join("trace"), options);
        strace.arg("confirm").arg(dir.path()).args(["--time", "5s"]);
        let output = strace.arg("--out").arg(notes.path()).output().unwrap();
        (dir, notes, output)
    };
    let (dir, notes, _) = run("");
    let survey = fs::read_to_string(notes.path().join("trace")).unwrap();
    let mut calls = calls_to_fail(survey.lines(), dir.path().to_str().unwrap());
    let own = [
        "chmod",
        "chown",
        "pipe",
        "socketpair",
        "clone",
        "wait4",
        "kill",
    ];
    calls.retain(|call| own.iter().any(|name| call.name.contains(name)));
    if !wants_every_call() {
        // Each try takes seconds.
        calls.dedup_by_key(|call| call.name);
    }
    assert!(!calls.is_empty());
    for call in calls {
        let (dir, notes, output) = run(&call.failing_with("EIO"));
        let (exit, said) = (output.status.code(), message(&output));
        let context = format!("{call:?}: exit {exit:?}: {said}");
        let orderly = exit == Some(0) || (exit == Some(3) && said.contains("error: "));
        assert!(orderly && !said.contains("panicked"), "{context}");
        assert_eq!(names_in(dir.path()), [""; 0], "{context}");
        assert_no_false_figure(&read_json(&notes.path().join("result.json")), &context);
    }
}
