//! `check --pace` on a drive that stalls.

use std::process::Stdio;
use std::time::Duration;

use super::Bench;
use crate::common::drive::Drive;
use crate::common::*;

#[test]
fn a_stall_late_in_a_paced_check_is_seen_and_an_interrupt_is_no_pass() {
    let Some(drive) = Drive::start("") else {
        return;
    };
    let bench = Bench::new("");
    let flags = "--pace 100 --time 1h --format prometheus";
    let mut check = bench.arm(drive.syncprobe(), "check", &drive.mnt, flags);
    let running = check.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    // Well after the calls have been tried.
    drive.wait_for("flushes", 300);
    drive.order("hang");
    drive.wait_for("hung_flushes", 1);
    std::thread::sleep(Duration::from_secs(1));
    drive.order("release");
    drive.wait_for("flushes", drive.counter("flushes") + 5);
    let running = running.unwrap();
    signal(running.id(), "INT");

    let output = running.wait_with_output().unwrap();
    assert_exit(&output, 130);
    let metrics = stdout(&output);
    let value = |name: &str| -> f64 {
        let line = metrics.lines().find(|line| line.starts_with(name));
        line.unwrap().rsplit(' ').next().unwrap().parse().unwrap()
    };
    assert!(value("syncprobe_sync_max_seconds") >= 1.0, "{metrics}");
    assert!(value("syncprobe_commit_max_seconds") >= 1.0, "{metrics}");
    assert!(value("syncprobe_missed_commits") >= 80.0, "{metrics}");
    assert_eq!(value("syncprobe_check_passed"), 0.0);
    // Half a second's worth of commits waited for more than half a second.
    let mut again = syncprobe();
    again
        .arg("check")
        .arg(bench.path("out/result.json"))
        .args(["--p99=500ms", "--json"]);
    let judged: serde_json::Value =
        serde_json::from_slice(&again.output().unwrap().stdout).unwrap();
    let failed = judged["criteria"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["result"] == "fail");
    assert_eq!(
        Vec::from_iter(failed.map(|it| &it["name"])),
        ["sync p99", "longest commit"]
    );
    assert_eq!(drive.names(), [""; 0]);
}
