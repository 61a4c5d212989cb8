//! `write` and `verify` with no privilege: a killed writer stands in for the cut.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Writer, assert_refused, json, verify};
use crate::common::{assert_exit, names_in, stderr, stdout, syncprobe, temp_dir};

const RECORD: usize = 8192;

fn killed_run(dir: &Path) -> Vec<u8> {
    Writer::start(syncprobe(), dir, &[]).after(6).kill()
}

/// The directory of the newest run.
fn home(dir: &Path) -> PathBuf {
    dir.join(names_in(dir).pop().unwrap())
}

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/powercut-1")
}

#[test]
fn files_of_format_1_still_verify() {
    let mut command = syncprobe();
    command
        .args(["powercut", "verify", "--json"])
        .arg(samples());
    let output = command.arg(samples().join("acks")).output().unwrap();
    let found = json(&output);
    // Wine cannot tell that the machine has restarted since.
    let (exit, outcome) = match cfg!(windows) && found["restarted"].is_null() {
        true => (4, "not-tested"),
        false => (0, "kept"),
    };
    assert_exit(&output, exit);
    assert_eq!(found["outcome"], outcome);
    assert_eq!(found["method"], "fdatasync");
    assert_eq!(found["checked"], 3);
}

#[test]
fn records_that_may_have_come_from_memory_are_no_pass() {
    let dir = temp_dir();
    let acks = killed_run(dir.path());
    let output = verify(syncprobe(), dir.path(), &acks, &["--json"]);
    assert_exit(&output, 4);
    assert_eq!(json(&output)["result"], "cannot-judge");
    assert!(stdout(&output).contains("may have come from memory"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_pass_says_what_it_establishes_and_where_the_files_are() {
    let dir = temp_dir();
    let acks = killed_run(dir.path());
    let mut evict = std::process::Command::new("sh");
    evict.args(["-c", "sync log && dd if=log iflag=nocache count=0"]);
    assert_exit(&evict.current_dir(home(dir.path())).output().unwrap(), 0);
    let output = verify(syncprobe(), dir.path(), &acks, &[]);
    assert_exit(&output, 0);
    let text = stdout(&output);
    for phrase in ["KEPT", "evidence, not proof", "No restart", "rm -r"] {
        assert!(text.contains(phrase), "{text}");
    }
    assert!(text.contains(&names_in(dir.path())[0]), "{text}");
    assert_exit(&verify(syncprobe(), &home(dir.path()), &acks, &[]), 0);
}

#[test]
fn space_is_reused_without_a_false_alarm_however_far_the_witness_lags() {
    let dir = temp_dir();
    let writer = Writer::start(syncprobe(), dir.path(), &["--method", "none"]).after(5);
    let early = writer.acks.clone().into_bytes();
    let all = writer.after(5000).kill();
    let log = home(dir.path()).join("log");
    assert_eq!(fs::metadata(log).unwrap().len(), 16 << 20);
    for acks in [early, all] {
        let output = verify(syncprobe(), dir.path(), &acks, &["--json"]);
        // A loss would be status 1, even without a restart.
        assert_exit(&output, 4);
        assert!(json(&output)["checked"].as_u64().unwrap() >= 2046);
    }
}

#[test]
fn missing_and_torn_records_are_named() {
    let dir = temp_dir();
    let name = names_in(&samples()).pop().unwrap();
    let mut log = fs::read(samples().join(&name).join("log")).unwrap();
    log[RECORD + 700] ^= 1;
    log.truncate(2 * RECORD);
    fs::create_dir(dir.path().join(&name)).unwrap();
    fs::write(dir.path().join(&name).join("log"), log).unwrap();
    let acks = fs::read(samples().join("acks")).unwrap();
    let output = verify(syncprobe(), dir.path(), &acks, &["--json"]);
    assert_exit(&output, 1);
    let expected = serde_json::json!([
        { "record": 2, "damage": "torn" },
        { "record": 3, "damage": "missing" },
    ]);
    assert_eq!(json(&output)["losses"], expected);
}

#[test]
fn files_that_are_gone_are_data_lost_even_beside_those_of_an_earlier_run() {
    let parent = temp_dir();
    let dir = parent.path().canonicalize().unwrap().join("data");
    fs::create_dir(&dir).unwrap();
    killed_run(&dir);
    let acks = killed_run(&dir);
    for gone in [home(&dir), dir.join(&names_in(&dir)[0]), dir.clone()] {
        fs::remove_dir_all(gone).unwrap();
        let output = verify(syncprobe(), &dir, &acks, &[]);
        assert_exit(&output, 1);
        assert!(stdout(&output).contains("The log is gone"));
    }
}

#[test]
fn acknowledgements_that_are_empty_or_from_another_run_never_pass() {
    let (here, there) = (temp_dir(), temp_dir());
    let earlier = killed_run(here.path());
    fs::remove_dir_all(home(here.path())).unwrap();
    let own = killed_run(here.path());
    let foreign = killed_run(there.path());
    let check = |acks: &[u8]| verify(syncprobe(), here.path(), acks, &[]);
    assert_refused(&check(b""), 2, "empty");
    assert_refused(
        &check(b"Permission denied (publickey).\r\n"),
        2,
        "no whole line",
    );
    assert_refused(&check(&earlier), 2, "another run");
    assert_refused(&check(&foreign), 2, "another run");
    assert_refused(&check(&[&own[..], &foreign].concat()), 2, "a second run");
    assert_refused(&check(&vec![0; 17 << 20]), 2, "limit of 16 MiB");
    let mistyped = verify(syncprobe(), &here.path().join("typo"), &own, &[]);
    assert_refused(&mistyped, 2, "cannot read");
}

#[test]
fn a_writer_that_is_alive_or_lost_its_reader_has_tested_nothing() {
    let dir = temp_dir();
    let Writer {
        process,
        output,
        acks,
    } = Writer::start(syncprobe(), dir.path(), &[]).after(3);
    let alive = verify(syncprobe(), dir.path(), acks.as_bytes(), &[]);
    drop(output);
    let ended = process.wait_with_output().unwrap();
    assert_exit(&alive, 4);
    assert!(stdout(&alive).contains("still running"));
    assert_exit(&ended, 0);
    assert!(!stderr(&ended).contains("error"));
    assert!(stderr(&ended).contains("rm -r"));
    let stopped = verify(syncprobe(), dir.path(), acks.as_bytes(), &[]);
    assert_exit(&stopped, 4);
    assert!(stdout(&stopped).contains("stopped normally"));
}

#[test]
fn a_bad_directory_or_method_is_refused_and_leaves_nothing() {
    let dir = temp_dir();
    let write = |dir: &Path, flags: &[&str]| Writer::start(syncprobe(), dir, flags).finish();
    assert_refused(
        &write(&dir.path().join("absent"), &[]),
        2,
        "cannot write in",
    );
    assert_refused(&write(&samples().join("acks"), &[]), 2, "cannot write in");
    assert_refused(
        &write(dir.path(), &["--method", "fdatasink"]),
        2,
        "`fdatasync`?",
    );
    let foreign = if cfg!(target_os = "netbsd") {
        "rwf_dsync"
    } else {
        "fsync_range"
    };
    assert_refused(
        &write(dir.path(), &["--method", foreign]),
        2,
        "this platform has no",
    );
    assert_eq!(names_in(dir.path()), [""; 0]);
}

#[cfg(not(target_os = "linux"))]
#[test]
fn simulating_needs_linux() {
    let dir = temp_dir();
    let output = syncprobe()
        .args(["powercut", "simulate"])
        .current_dir(&dir)
        .output();
    assert_refused(&output.unwrap(), 2, "needs Linux");
    assert_eq!(names_in(dir.path()), [""; 0]);
}
