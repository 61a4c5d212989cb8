//! Every way out: failure, no space, no permission, a signal, a hang.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use super::{Bench, assert_verdict, cells};
use crate::common::drive::{Drive, wait_until};
use crate::common::{SYNCPROBE, assert_exit, has_tool, message, signal};

/// One cell, and no end in sight: an etcd check of a slow drive is as long.
const ENDLESS: &str = "[[group]]\nmethod = ['fdatasync', 'fsync']\nsize = '4KiB'\nwrites = [1, 2, 3, 4, 5, 6, 7, 8]\nlog_size = '64KiB'\nfile = ['append', 'zero-filled']";
/// Each command that measures, with the flags that keep it going.
const COMMANDS: [(&str, &str); 2] = [
    ("run", "--time 10m"),
    ("check", "--profile etcd --time 20s"),
];

/// Starts a command, and waits until it has measured something.
fn under_way(bench: &Bench, drive: &Drive, (subcommand, flags): (&str, &str)) -> Child {
    let flushes = drive.counter("flushes");
    let mut command = bench.arm(drive.syncprobe(), subcommand, &drive.mnt, flags);
    let child = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drive.wait_for("flushes", flushes + 1200);
    child
}

fn measured_something(bench: &Bench) -> bool {
    cells(&bench.record())
        .iter()
        .any(|cell| cell["ops"].as_u64().is_some_and(|ops| ops > 0))
}

#[test]
fn a_signal_stops_it_cleans_up_and_keeps_what_was_measured() {
    let Some(drive) = Drive::start("--flush-us 500") else {
        return;
    };
    for (command, name) in COMMANDS.into_iter().zip(["INT", "TERM"]) {
        let bench = Bench::new(ENDLESS);
        let child = under_way(&bench, &drive, command);
        signal(child.id(), name);
        assert_exit(&child.wait_with_output().unwrap(), 130);
        assert!(drive.names().is_empty() && measured_something(&bench));
        assert_eq!(bench.record()["run"]["ended"], "interrupted");
    }
}

#[test]
fn the_scratch_of_a_killed_run_is_removed_and_that_of_a_live_one_is_not() {
    let Some(drive) = Drive::start("--flush-us 500") else {
        return;
    };
    let bench = Bench::new(ENDLESS);
    let mut child = under_way(&bench, &drive, COMMANDS[0]);
    let scratch = drive.names();
    assert_exit(&bench.on(&drive, "run", "--time 1s"), 0);
    assert_eq!((scratch.len(), drive.names()), (1, scratch));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(
        message(&bench.on(&drive, "check", "--time 1s")).contains("left by a run that was killed")
    );
    assert!(drive.names().is_empty());
}

#[test]
fn a_sync_that_fails_is_final_and_the_record_is_still_written() {
    for (command, exit) in COMMANDS.into_iter().zip([3, 1]) {
        let Some(drive) = Drive::start("--flush-us 500") else {
            return;
        };
        let bench = Bench::new(ENDLESS);
        let child = under_way(&bench, &drive, command);
        drive.order("fail 1");
        let output = child.wait_with_output().unwrap();
        assert_exit(&output, exit);
        assert!(
            message(&output).contains("the storage failed"),
            "{}",
            message(&output)
        );
        assert_verdict(&bench.record(), "unsafe", Some("io-failed"));
        // An aborted journal makes the filesystem read-only, and then the user is told.
        assert!(drive.names().is_empty() || message(&output).contains("cannot remove"));
    }
}

#[test]
fn a_sync_that_hangs_is_named_and_an_interrupt_saves_the_record() {
    for command in COMMANDS {
        let Some(drive) = Drive::start("--flush-us 500") else {
            return;
        };
        let bench = Bench::new(ENDLESS);
        let mut child = under_way(&bench, &drive, command);
        drive.order("hang");
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let warning = stderr
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .find(|line| line.contains("has not returned"));
        assert!(warning.unwrap().contains("sync"));
        signal(child.id(), "INT");
        wait_until("the record", || bench.path("out/report.html").exists());
        drive.order("release");
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(measured_something(&bench) && drive.names().is_empty());
    }
}

#[test]
fn too_little_space_is_told_with_the_amount_before_the_run_and_during_it() {
    let Some(drive) = Drive::start("--size 64MiB --flush-us 500") else {
        return;
    };
    let large = Bench::new("[[group]]\nmethod = 'fsync'");
    assert_exit(&drive.shell("fallocate -l 20M \"$MNT/ballast\""), 0);
    for (subcommand, flags) in [
        ("run", ""),
        ("run", "--dry-run"),
        ("check", "--profile etcd"),
    ] {
        let output = large.on(&drive, subcommand, flags);
        assert_exit(&output, 2);
        assert!(message(&output).contains("the run needs") && !large.path("out").exists());
    }
    let bench = Bench::new(ENDLESS);
    let child = under_way(&bench, &drive, COMMANDS[0]);
    drive.shell("fallocate -l 1G \"$MNT/ballast\"");
    let output = child.wait_with_output().unwrap();
    assert_exit(&output, 3);
    assert!(
        message(&output).contains("ran out of space") && message(&output).contains("the run needs")
    );
    assert!(drive.names() == ["ballast"] && measured_something(&bench));
    assert_ne!(bench.record()["verdict"]["safety"], "unsafe");
}

#[test]
fn a_limit_on_file_size_is_an_error_and_not_a_crash() {
    let bench = Bench::new("[[group]]\nmethod = 'fsync'");
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 4096 && exec \"$0\" \"$@\"", SYNCPROBE]);
    let output = bench
        .arm(limited, "run", bench.path("data"), "")
        .output()
        .unwrap();
    assert_exit(&output, 3);
    assert!(message(&output).contains("ran out of space"));
    assert!(crate::common::names_in(&bench.path("data")).is_empty());
}

#[test]
fn a_directory_that_is_read_only_or_not_ours_is_bad_input() {
    let Some(drive) = Drive::start("").filter(|_| has_tool("setpriv")) else {
        return;
    };
    let set_up =
        "cd \"$MNT\" && cp \"$SYNCPROBE\" . && mkdir -m 755 roots ro && mount -t tmpfs -o ro t ro";
    assert_exit(&drive.shell(set_up), 0);
    for subcommand in ["run", "check"] {
        for (dir, cause) in [
            ("roots", "you may not write there"),
            ("ro", "mounted read-only"),
        ] {
            let as_nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups";
            let output = drive.shell(&format!(
                "cd \"$MNT\" && {as_nobody} ./syncprobe {subcommand} {dir}"
            ));
            assert_exit(&output, 2);
            assert!(message(&output).contains(cause), "{}", message(&output));
        }
    }
    assert_eq!(drive.names(), ["ro", "roots", "syncprobe"]);
}

/// As with a quota, nothing announces the end of the space: `statfs` is made to fail.
#[test]
fn a_store_into_a_mapping_that_finds_no_space_is_an_error_and_not_a_crash() {
    let Some(drive) = Drive::start("--size 32MiB").filter(|_| has_tool("strace")) else {
        return;
    };
    let bench = Bench::new(
        "[[group]]\nmethod = 'msync'\nfile = 'sparse'\nsize = '8MiB'\nlog_size = '64MiB'",
    );
    let strace = bench.traced(
        drive.command("strace"),
        "-e trace=statfs -e inject=statfs:error=ENOSYS",
    );
    let output = bench.arm(strace, "run", &drive.mnt, "").output().unwrap();
    assert!(bench.trace().contains("SIGBUS"));
    assert_exit(&output, 3);
    assert!(message(&output).contains("ran out of space") && drive.names().is_empty());
}
