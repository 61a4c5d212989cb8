//! Programs that do not end by themselves, and syncs that fail or hang.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::{Site, Traced, read_line};
use crate::common::drive::{Drive, wait_until};
use crate::common::*;

/// Saves its state when it is told to end, and gives up if it is told twice.
const SERVER: &str = "
import os, signal, sys, time
def shut_down(*_):
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    time.sleep(0.6)
    os.fsync(log)
    sys.exit(0)
signal.signal(signal.SIGINT, shut_down)
signal.signal(signal.SIGTERM, shut_down)
log = os.open('log', os.O_WRONLY | os.O_APPEND)
os.write(log, b'record')
if len(sys.argv) > 1 and os.fork():
    sys.exit(0)
if len(sys.argv) > 1:
    os.setsid()
print(os.getpid(), flush=True)
time.sleep(600)
";

/// Signals syncprobe once the program has printed a line, or all of its group as a terminal does.
fn interrupted(program: &[&str], name: &str, whole_group: bool) -> Option<Traced> {
    let site = Site::new()?;
    site.prepare(": >log");
    let mut child = site.command("", program).process_group(0).spawn().unwrap();
    read_line(&mut child);
    signal(
        format!("-- {}{}", if whole_group { "-" } else { "" }, child.id()),
        name,
    );
    let traced = site.result(child.wait_with_output().unwrap());
    assert_eq!(traced.json["interrupted"], true);
    Some(traced)
}

#[test]
fn a_server_is_told_once_to_end_and_its_shutdown_is_judged() {
    if !has_tool("python3") {
        return;
    }
    for (name, whole_group, arguments) in [
        ("INT", true, 3),
        ("INT", false, 3),
        ("TERM", false, 3),
        ("INT", true, 4),
    ] {
        let program = &["python3", "-c", SERVER, "as-a-daemon"][..arguments];
        let Some(traced) = interrupted(program, name, whole_group) else {
            return;
        };
        traced.assert_finds(&[]);
    }
}

#[test]
fn a_program_that_dies_of_ctrl_c_is_still_reported() {
    for script in [
        "echo record >>log; echo ready; sleep 600; :",
        "echo record >>log; (echo ready; exec sleep 600) & wait",
    ] {
        for whole_group in [true, false] {
            let Some(traced) = interrupted(&["sh", "-c", script], "INT", whole_group) else {
                return;
            };
            traced.assert_finds(&["data-unsynced log"]);
        }
    }
}

#[test]
fn a_command_that_failed_before_ctrl_c_has_still_failed() {
    let script = "echo record >>log; sync log; (while kill -0 $$; do sleep 0.01; done; echo ready; exec sleep 600) & exit 7";
    let Some(traced) = interrupted(&["sh", "-c", script], "TERM", false) else {
        return;
    };
    assert_exit(&traced.output, 3);
    assert_eq!(traced.json["result"], "cannot-judge");
}

#[test]
fn a_second_ctrl_c_kills_a_program_that_will_not_end() {
    let Some(site) = Site::new() else { return };
    let script = "trap '' INT TERM; echo record >log; sync log .; echo ready; sleep 600";
    let mut child = site.command("", &["sh", "-c", script]).spawn().unwrap();
    read_line(&mut child);
    signal(child.id(), "INT");
    let mut said = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("waiting for the program to end")));
    signal(child.id(), "INT");
    site.result(child.wait_with_output().unwrap())
        .assert_finds(&[]);
}

#[test]
fn a_killed_trace_leaves_no_tracer_and_no_pass() {
    let Some(site) = Site::new() else { return };
    site.shell("", "echo record >log; sync log .")
        .assert_finds(&[]);
    let script = "grep TracerPid /proc/self/status; exec cat";
    let mut child = site
        .command("", &["sh", "-c", script])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let tracer = format!("/proc/{}/exe", line.split_whitespace().last().unwrap());
    assert!(fs::read_link(&tracer).is_ok());
    child.kill().unwrap();
    wait_until("strace to end", || fs::read_link(&tracer).is_err());
    assert_eq!(
        site.result(child.wait_with_output().unwrap()).json["result"],
        "cannot-judge"
    );
}

fn on_drive(drive: &Drive, site: &Site, script: &str) -> Command {
    let mut command = drive.syncprobe();
    command
        .arg("trace")
        .arg(&drive.mnt)
        .arg("-o")
        .arg(site.beside("result.json"));
    command
        .args(["--", "sh", "-c", script])
        .arg(drive.mnt.join("log"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[test]
fn a_sync_that_is_tried_again_after_an_error_is_not_believed() {
    let (Some(site), Some(drive)) = (Site::new(), Drive::start("")) else {
        return;
    };
    assert_exit(
        &drive.shell(r#"echo record >"$MNT/log"; sync -f "$MNT""#),
        0,
    );
    drive.order("fail 1");
    let script = r#"echo RECORD 1<>"$0"; sync -d "$0" || sync -d "$0""#;
    let traced = site.result(on_drive(&drive, &site, script).output().unwrap());
    traced.assert_finds(&["data-unsynced log"]);
    assert!(message(&traced.output).contains("fdatasync(log), which failed with EIO"));
}

#[test]
fn a_sync_that_hangs_is_named_and_can_be_interrupted() {
    let (Some(site), Some(drive)) = (Site::new(), Drive::start("")) else {
        return;
    };
    let said = site.beside("said");
    let mut command = on_drive(
        &drive,
        &site,
        r#"echo record >"$0"; echo ready; read go; sync "$0""#,
    );
    let mut child = command
        .stdin(Stdio::piped())
        .stderr(File::create(&said).unwrap())
        .spawn()
        .unwrap();
    let wait_for =
        |words: &str| wait_until(words, || fs::read_to_string(&said).unwrap().contains(words));
    // Any earlier, the journal's own flush could hang first, and hold up another call.
    read_line(&mut child);
    drive.order("hang");
    drop(child.stdin.take());
    wait_for("fsync(");
    signal(child.id(), "INT");
    wait_for("waiting for the program");
    signal(child.id(), "INT");
    wait_for("Result: cannot judge.");
    drive.order("release");
    assert_eq!(child.wait().unwrap().code(), Some(4));
}
