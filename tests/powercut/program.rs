//! `powercut program`, on the example in its manual and on commands that misbehave.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::possessions::Possessions;
use super::{assert_refused, json};
use crate::common::drive::{rig_available, wait_until};
use crate::common::{SYNCPROBE, assert_exit, assert_in_guest, signal, stdout, temp_dir};

const MANUAL: &str = include_str!("../../docs/powercut.md");
/// Leaves a daemon, and its id in the file `daemons`.
const START_A_DAEMON: &str = "(setsid sleep 600 & echo $! >>daemons)";

/// The manual's writer, which lacks a sync of its directory, and its verifier.
fn example() -> (&'static str, &'static str) {
    let (_, section) = MANUAL.split_once("## Your own program").unwrap();
    let mut blocks = (section.split("```sh").skip(1)).map(|it| it.split_once("```").unwrap().0);
    (blocks.next().unwrap(), blocks.next().unwrap())
}

fn mended_writer() -> String {
    example().0.replace("# sync", "sync")
}

fn program(write: &str, verify: &str, flags: &str) -> Command {
    let mut command = Command::new(SYNCPROBE);
    command.args(["powercut", "program", "--write", write, "--verify", verify]);
    command.args(flags.split_whitespace());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(write: &str, verify: &str, flags: &str) -> Output {
    program(write, verify, flags).output().unwrap()
}

fn daemons_running(dir: &Path) -> usize {
    let ids = fs::read_to_string(dir.join("daemons")).unwrap_or_default();
    let is_running = |id: &&str| fs::read_link(format!("/proc/{id}/exe")).is_ok();
    ids.lines().filter(is_running).count()
}

#[test]
fn a_missing_sync_of_the_directory_is_caught_and_the_mended_program_passes() {
    let (writer, verifier) = example();
    for filesystem in ["ext4", "xfs", "btrfs"] {
        if !rig_available(filesystem) {
            continue;
        }
        let flags = format!("--fs {filesystem} --seed 7 --cuts 8");
        let lost = run(writer, verifier, &flags);
        assert_exit(&lost, 1);
        for words in ["LOST", "--seed 7", "acknowledged ", "It passes when"] {
            let said = Vec::from_iter(stdout(&lost).split_whitespace()).join(" ");
            assert!(said.contains(words), "{said}");
        }
        let kept = run(&mended_writer(), verifier, &format!("{flags} --json"));
        assert_exit(&kept, 0);
        let kept = json(&kept);
        assert_eq!(kept["control"]["passed"], false);
        let cuts = kept["cuts"].as_array().unwrap().iter();
        let halves = cuts.filter(|cut| cut["half_of_cache_survived"] == true);
        assert_eq!(halves.count(), 4);
    }
}

#[test]
fn a_program_that_acknowledges_before_it_syncs_is_caught() {
    if rig_available("ext4") {
        let writer = r#"n=0; while n=$((n + 1)); do
            echo $n >>"$DIR/log"; echo $n; sync "$DIR/log" "$DIR"; done"#;
        let verifier = r#"grep -qx "$(tail -n 1)" "$DIR/log""#;
        assert_exit(&run(writer, verifier, "--seed 1"), 1);
    }
}

#[test]
fn a_verifier_that_checks_nothing_or_too_little_is_not_believed() {
    if !rig_available("ext4") {
        return;
    }
    for verifier in ["true", r#"test -s "$DIR/count""#] {
        let output = run(&mended_writer(), verifier, "--json");
        assert_exit(&output, 4);
        assert_eq!(json(&output)["outcome"], "not-tested");
    }
    let always_fails = json(&run(&mended_writer(), "false", "--json"));
    assert_eq!(always_fails["without_a_cut"]["passed"], false);
}

#[test]
fn a_command_that_hangs_or_ends_early_is_named_and_leaves_no_process() {
    if !rig_available("ext4") {
        return;
    }
    let writer = mended_writer();
    for (write, verify, flags, code, cause) in [
        ("sleep 600", "false", "--timeout 1s", 3, "printed no line"),
        (&writer, "sleep 600", "--timeout 3s", 3, "has not ended"),
        ("echo 1; echo full >&2", "false", "", 3, "said: full"),
        ("absent-program", "false", "", 2, "cannot run --write"),
        (&writer, "absent-program", "", 2, "cannot run --verify"),
    ] {
        let dir = temp_dir();
        let mut command = program(&format!("{START_A_DAEMON}; {write}"), verify, flags);
        assert_refused(&command.current_dir(&dir).output().unwrap(), code, cause);
        assert!(dir.path().join("daemons").exists());
        assert_eq!(daemons_running(dir.path()), 0);
    }
    let bad_setup = run(&writer, "false", "--setup false");
    assert_refused(&bad_setup, 3, "--setup failed");
}

/// Signals a run whose writer has left a daemon, and gives its exit status.
fn leaves_nothing_after(signal_name: &str) -> Option<i32> {
    let dir = temp_dir();
    let writer = format!("{START_A_DAEMON}; sleep 600");
    let mut command = program(&writer, "false", "--timeout 10m");
    let mut child = command.current_dir(&dir).spawn().unwrap();
    wait_until("a daemon", || daemons_running(dir.path()) == 1);
    let possessions = Possessions::once_mounted(&child);
    signal(child.id(), signal_name);
    let status = child.wait().unwrap();
    possessions.assert_released();
    wait_until("the daemon to end", || daemons_running(dir.path()) == 0);
    status.code()
}

#[test]
fn an_interrupt_leaves_no_loop_device_or_process() {
    if rig_available("ext4") {
        assert_eq!(leaves_nothing_after("INT"), Some(130));
    }
}

#[test]
#[ignore = "could harm the kernel, so ci/guest-tests runs it"]
fn sigkill_leaves_no_loop_device_or_process() {
    assert_in_guest();
    assert_eq!(leaves_nothing_after("KILL"), None);
}
