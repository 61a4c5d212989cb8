//! `write` and `verify` on drives that lose power, lie, fail, fill up and hang.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Output;

use super::{Writer, assert_refused, json, verify};
use crate::common::drive::{Drive, wait_until};
use crate::common::{assert_exit, signal, stdout, syncprobe, temp_dir};

fn write_on(drive: &Drive, flags: &[&str]) -> Writer {
    Writer::start(drive.syncprobe(), &drive.mnt, flags)
}

fn cut_and_verify(drive: &Drive, writer: Writer) -> Output {
    drive.order("cut");
    let acks = writer.kill();
    drive.order("remount");
    verify(drive.syncprobe(), &drive.mnt, &acks, &["--json"])
}

#[test]
fn an_honest_drive_keeps_every_record_on_every_filesystem() {
    for flags in ["--fs ext4", "--fs xfs --sector 4096", "--fs btrfs"] {
        let Some(drive) = Drive::start(flags) else {
            continue;
        };
        let output = cut_and_verify(&drive, write_on(&drive, &[]).after(2500));
        assert_exit(&output, 0);
        assert!(json(&output)["acknowledged"].as_u64().unwrap() >= 2499);
    }
}

#[test]
#[ignore = "could harm the kernel, so ci/guest-tests runs it"]
fn a_lying_drive_loses_the_files_or_leaves_stale_records() {
    crate::common::assert_in_guest();
    let Some(drive) = Drive::start("--lie") else {
        return;
    };
    let output = cut_and_verify(&drive, write_on(&drive, &[]).after(50));
    assert_exit(&output, 1);
    assert!(json(&output)["files"].is_null());

    let writer = write_on(&drive, &[]).after(2500);
    drive.order("persist");
    // More than the pipe can have held at that moment.
    let output = cut_and_verify(&drive, writer.after(2500));
    assert_exit(&output, 1);
    assert!(json(&output)["stale"].as_u64().unwrap() > 0);
}

#[test]
fn a_method_that_is_not_durable_is_warned_of_and_loses() {
    let Some(drive) = Drive::start("--mount-options commit=600") else {
        return;
    };
    let mut writer = write_on(&drive, &["--method", "sync_file_range"]).after(50);
    let mut warning = String::new();
    BufReader::new(writer.process.stderr.as_mut().unwrap())
        .read_line(&mut warning)
        .unwrap();
    assert!(warning.contains("not documented as durable"), "{warning}");
    assert_exit(&cut_and_verify(&drive, writer), 1);
}

#[test]
#[ignore = "could harm the kernel, so ci/guest-tests runs it"]
fn a_failed_sync_is_never_retried_or_acknowledged() {
    crate::common::assert_in_guest();
    let Some(drive) = Drive::start("") else {
        return;
    };
    let writer = write_on(&drive, &[]).after(5);
    drive.order("fail 1");
    let output = writer.finish();
    assert_refused(&output, 3, "fdatasync: Input/output error");
    drive.order("cut");
    drive.order("remount");
    let verified = verify(drive.syncprobe(), &drive.mnt, &output.stdout, &[]);
    assert_exit(&verified, 0);
    assert!(stdout(&verified).contains("ended on an error"));
}

#[test]
#[ignore = "could harm the kernel, so ci/guest-tests runs it"]
fn storage_that_cannot_be_read_is_neither_a_pass_nor_a_count_of_losses() {
    crate::common::assert_in_guest();
    let Some(drive) = Drive::start("") else {
        return;
    };
    let acks = write_on(&drive, &[]).after(5).kill();
    drive.order("remount");
    // Read-only, or the journal's next commit would fail and take the whole filesystem down.
    let script = "mount -o remount,ro $MNT && ls -lR $MNT && $CTL cut";
    assert_exit(&drive.shell(script), 0);
    let output = verify(drive.syncprobe(), &drive.mnt, &acks, &["--json"]);
    assert_exit(&output, 3);
    assert_eq!(json(&output)["outcome"], "unreadable");
}

#[test]
fn too_little_space_names_the_amount_and_leaves_nothing() {
    let Some(drive) = Drive::start("--size 24MiB") else {
        return;
    };
    assert_refused(&write_on(&drive, &[]).finish(), 3, "needs 32 MiB");
    assert_eq!(drive.names(), [""; 0]);

    let Some(drive) = Drive::start("") else {
        return;
    };
    let limited = drive.shell(r#"ulimit -f 1000; exec "$SYNCPROBE" powercut write $MNT"#);
    assert_refused(&limited, 3, "needs 32 MiB");
    assert_eq!(drive.names(), [""; 0]);
}

#[test]
fn a_read_only_directory_is_bad_input() {
    let Some(drive) = Drive::start("") else {
        return;
    };
    assert_exit(&drive.shell("mount -o remount,ro $MNT"), 0);
    assert_refused(&write_on(&drive, &[]).finish(), 2, "Read-only");
}

#[test]
fn a_writer_stopped_by_a_signal_has_tested_nothing() {
    for name in ["INT", "TERM", "HUP"] {
        let dir = temp_dir();
        // Under `nohup`, or in a shell's background job, some of these would be ignored.
        let mut program = std::process::Command::new("env");
        program.args(["--default-signal", crate::common::SYNCPROBE]);
        let writer = Writer::start(program, dir.path(), &[]).after(3);
        let before_the_signal = writer.acks.clone().into_bytes();
        signal(writer.process.id(), name);
        let output = writer.finish();
        assert_exit(&output, 130);
        for acks in [output.stdout, before_the_signal] {
            assert_exit(&verify(syncprobe(), dir.path(), &acks, &[]), 4);
        }
    }
}

#[test]
fn a_sync_that_hangs_is_named_and_can_be_interrupted() {
    let Some(drive) = Drive::start("--flush-us 20000") else {
        return;
    };
    let dir = temp_dir();
    let (acks, said) = (dir.path().join("acks"), dir.path().join("said"));
    let mut command = drive.syncprobe();
    command.args(["powercut", "write"]).arg(&drive.mnt);
    command
        .stdout(File::create(&acks).unwrap())
        .stderr(File::create(&said).unwrap());
    let mut writer = command.spawn().unwrap();
    let wait_for = |file: &Path, words: &str| {
        wait_until(words, || fs::read_to_string(file).unwrap().contains(words));
    };
    wait_for(&acks, " ack 3 ");
    drive.order("hang");
    wait_for(&said, "fdatasync has not returned");
    signal(writer.id(), "INT");
    wait_for(&acks, " stopped ");
    drive.order("release");
    assert_eq!(writer.wait().unwrap().code(), Some(130));
    let verified = verify(drive.syncprobe(), &drive.mnt, &fs::read(acks).unwrap(), &[]);
    assert_exit(&verified, 4);
}
