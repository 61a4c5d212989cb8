//! `simulate`, and what it and the fixture leave behind.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use super::possessions::Possessions;
use super::{assert_refused, json};
use crate::common::drive::{rig_available, wait_until};
use crate::common::{
    SYNCPROBE, assert_exit, has_tool, is_root, names_in, read_json, signal, stdout, temp_dir,
};

fn simulate(out: &Path, flags: &str) -> Command {
    let mut command = Command::new(SYNCPROBE);
    command
        .args(["powercut", "simulate", "--json", "--out"])
        .arg(out);
    command.args(flags.split_whitespace());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// This is the test of what we say is durable on Linux.
#[test]
fn on_every_filesystem_the_durable_methods_keep_their_data_and_no_others_do() {
    for filesystem in ["ext4", "xfs", "btrfs"]
        .into_iter()
        .filter(|name| rig_available(name))
    {
        let out = temp_dir();
        let output = simulate(out.path(), &format!("--fs {filesystem}"))
            .output()
            .unwrap();
        assert_exit(&output, 0);
        let record = read_json(&out.path().join("result.json"));
        assert_eq!(record, json(&output));
        assert_eq!(record["verdict"]["safety"], "ok");
        assert_eq!(list(&record["power_cuts"]["trials"]).len(), 85);
        for trial in list(&record["power_cuts"]["trials"]) {
            let expected = match (
                trial["method"].as_str().unwrap(),
                trial["file"].as_str().unwrap(),
            ) {
                ("msync", "append" | "keep-size") => "unsupported",
                ("none" | "sync_file_range", _) => "lost",
                _ => "kept",
            };
            assert_eq!(trial["outcome"], expected, "{filesystem}: {trial}");
        }
        let controls = list(&record["power_cuts"]["controls"]);
        assert_eq!(controls.len(), 2);
        assert!(
            controls
                .iter()
                .all(|control| control["lost"] == control["acknowledged"])
        );
        let page = fs::read_to_string(out.path().join("report.html")).unwrap();
        assert!(page.contains("not your drive"));
    }
}

#[test]
#[ignore = "could harm the kernel, so ci/guest-tests runs it"]
fn barriers_off_lose_data() {
    crate::common::assert_in_guest();
    for filesystem in ["ext4", "btrfs"]
        .into_iter()
        .filter(|name| rig_available(name))
    {
        let out = temp_dir();
        let flags = format!("--fs {filesystem} --mount-options defaults,noatime,nobarrier");
        let output = simulate(out.path(), &flags).output().unwrap();
        assert_exit(&output, 1);
        let verdict = &json(&output)["verdict"];
        assert_eq!(verdict["safety"], "unsafe");
        assert_eq!(verdict["findings"][0]["code"], "data-lost");
        assert!(
            verdict["findings"][0]["remedy"]
                .as_str()
                .unwrap()
                .contains("nobarrier")
        );
    }
}

#[test]
fn a_record_of_format_1_still_opens() {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/power-cuts-1.json");
    let output = crate::common::syncprobe()
        .args(["report", "--format", "text"])
        .arg(sample)
        .output()
        .unwrap();
    assert_exit(&output, 0);
    assert!(
        stdout(&output).contains("sync_file_range"),
        "{}",
        stdout(&output)
    );
}

#[test]
fn bad_mount_options_are_bad_input() {
    if rig_available("ext4") {
        let dir = temp_dir();
        let run = |flags| simulate(&dir.path().join("out"), flags).output().unwrap();
        assert_refused(
            &run("--mount-options nobarier"),
            2,
            "refuses these mount options",
        );
        assert_refused(
            &run("--mount-options journal_path=/absent"),
            2,
            "no real device",
        );
        assert_eq!(names_in(dir.path()), [""; 0]);
    }
}

#[test]
fn it_says_what_is_missing() {
    if !is_root() || !has_tool("unshare") || !has_tool("setpriv") || !rig_available("ext4") {
        return;
    }
    // Each script changes only its own mount namespace.
    let without = |setup: &str, prefix: &str| -> Output {
        let script = format!(
            r#"mount -t tmpfs none /dev/shm && cp "$0" /dev/shm/s && cd /dev/shm && {setup} &&
               exec {prefix} ./s powercut simulate"#
        );
        let mut unshare = Command::new("unshare");
        unshare
            .args(["--mount", "sh", "-c", &script, SYNCPROBE])
            .output()
            .unwrap()
    };
    let as_nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups";
    assert_refused(&without("true", as_nobody), 3, "needs root");
    assert_refused(&without("mount -t tmpfs none /dev", ""), 3, "needs FUSE");
    let hide = "mount -t tmpfs none /usr/sbin && mount -t tmpfs none /sbin";
    assert_refused(&without(hide, "env PATH=/absent"), 3, "install e2fsprogs");
}

#[test]
#[ignore = "could harm the kernel, so ci/guest-tests runs it"]
fn sigkill_leaves_no_loop_device_mount_or_process() {
    crate::common::assert_in_guest();
    for filesystem in ["ext4", "xfs", "btrfs"]
        .into_iter()
        .filter(|name| rig_available(name))
    {
        let out = temp_dir();
        let mut simulation = simulate(out.path(), &format!("--fs {filesystem}"))
            .spawn()
            .unwrap();
        let possessions = Possessions::once_mounted(&simulation);
        simulation.kill().unwrap();
        simulation.wait().unwrap();
        possessions.assert_released();
        assert!(
            !fs::read_to_string("/proc/self/mounts")
                .unwrap()
                .contains("modeldrive")
        );
    }
}

#[test]
#[ignore = "could harm the kernel, so ci/guest-tests runs it"]
fn sigkill_takes_the_fixture_down_even_while_its_drive_hangs() {
    crate::common::assert_in_guest();
    if !rig_available("ext4") {
        return;
    }
    let script = "$CTL hang; echo dirty > $MNT/file; echo; exec sleep 600";
    let mut rig = Command::new(SYNCPROBE);
    rig.args(["powercut", "rig", "--", "sh", "-c", script]);
    let mut rig = rig.stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(rig.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    let possessions = Possessions::once_mounted(&rig);
    rig.kill().unwrap();
    possessions.assert_released();
    rig.wait().unwrap();
}

#[test]
fn the_fixture_ends_what_its_command_left_running_and_nothing_else() {
    if !rig_available("ext4") {
        return;
    }
    let mut bystander = Command::new("sleep").arg("600").spawn().unwrap();
    let script = "setsid sleep 600 >/dev/null 2>&1 & echo $!";
    let mut rig = Command::new(SYNCPROBE);
    rig.args(["powercut", "rig", "--", "sh", "-c", script]);
    let output = rig.output().unwrap();
    let spared = bystander.try_wait().unwrap().is_none();
    bystander.kill().unwrap();
    bystander.wait().unwrap();
    assert_exit(&output, 0);
    assert!(spared);
    let straggler: u32 = String::from_utf8_lossy(&output.stdout)
        .trim()
        .parse()
        .unwrap();
    assert!(fs::read_link(format!("/proc/{straggler}/exe")).is_err());
}

#[test]
fn an_interrupted_simulation_cleans_up_and_gives_no_verdict() {
    if !rig_available("xfs") {
        return;
    }
    let out = temp_dir();
    let simulation = simulate(out.path(), "--fs xfs").spawn().unwrap();
    let possessions = Possessions::once_mounted(&simulation);
    // By then the controls and some trials are done, and most are not.
    wait_until("some cuts", || {
        let counts = fs::read_to_string(format!("/proc/{}/io", simulation.id())).unwrap();
        let calls = counts.lines().find_map(|line| line.strip_prefix("syscw: "));
        calls.unwrap().parse::<u64>().unwrap() > 600
    });
    signal(simulation.id(), "INT");
    assert_exit(&simulation.wait_with_output().unwrap(), 130);
    possessions.assert_released();
    let record = read_json(&out.path().join("result.json"));
    assert_eq!(record["run"]["ended"], "interrupted");
    assert_eq!(record["verdict"]["safety"], "warning");
    assert!((1..75).contains(&list(&record["power_cuts"]["trials"]).len()));
}
