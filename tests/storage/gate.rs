//! What `check` leaves for a monitor or a later job, when it does not go well.

use std::fs;
use std::process::{Child, Command, Stdio};

use super::Bench;
use crate::common::drive::{Drive, wait_until};
use crate::common::*;

const SAMPLE: &str = include_str!("../samples/record-1.json");

/// With the metrics of a check that passed.
fn after_a_pass() -> Bench {
    let bench = Bench::new("");
    fs::write(bench.path("sample.json"), SAMPLE).unwrap();
    assert_exit(
        &check(&bench, "sample.json -o gate.prom").output().unwrap(),
        0,
    );
    assert_eq!(passed(&bench), Some(true));
    bench
}

fn check(bench: &Bench, arguments: &str) -> Command {
    let mut command = syncprobe();
    command
        .current_dir(bench.path(""))
        .arg("check")
        .args(arguments.split(' '));
    command
}

fn passed(bench: &Bench) -> Option<bool> {
    let metrics = fs::read_to_string(bench.path("gate.prom")).unwrap();
    let line = metrics
        .lines()
        .find(|it| it.starts_with("syncprobe_check_passed"));
    line.map(|line| line.ends_with(" 1"))
}

fn spawn_quietly(mut command: Command) -> Child {
    command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

#[test]
fn an_error_takes_back_the_earlier_pass() {
    for arguments in [
        "gone",
        "/proc",
        "matrix.toml",
        "data --baseline gone",
        "data --profile x",
    ] {
        let bench = after_a_pass();
        let output = check(&bench, &format!("{arguments} -o gate.prom"))
            .output()
            .unwrap();
        assert!(!output.status.success());
        assert_eq!(passed(&bench), Some(false), "{arguments}");
    }
}

#[test]
fn no_signal_leaves_a_pass_in_the_file_or_the_record() {
    for (name, expected) in [("KILL", None), ("TERM", Some(false))] {
        let bench = after_a_pass();
        let mut running = spawn_quietly(check(
            &bench,
            "data --pace 50 --time 10m --out out -o gate.prom",
        ));
        wait_until("the measuring", || {
            !names_in(&bench.path("data")).is_empty()
        });
        signal(running.id(), name);
        running.wait().unwrap();
        assert_eq!(passed(&bench), expected, "{name}");
        let again = check(&bench, "out/result.json --allow-unknown")
            .output()
            .unwrap();
        assert!(!again.status.success());
    }
}

#[test]
fn a_sync_that_hangs_is_reported_while_it_hangs() {
    let Some(drive) = Drive::start("") else {
        return;
    };
    let bench = after_a_pass();
    let mut command = bench.arm(
        drive.syncprobe(),
        "check",
        &drive.mnt,
        "--pace 50 --time 1h -o",
    );
    command.arg(bench.path("gate.prom"));
    let mut running = spawn_quietly(command);
    drive.wait_for("flushes", 200);
    drive.order("hang");
    wait_until("the hang to be reported", || passed(&bench) == Some(false));
    drive.order("release");
    signal(running.id(), "TERM");
    running.wait().unwrap();
    assert_eq!(passed(&bench), Some(false));
}

#[test]
fn a_baseline_is_never_replaced_by_the_run_that_is_compared_with_it() {
    let bench = Bench::new("");
    fs::create_dir(bench.path("out")).unwrap();
    fs::write(bench.path("out/result.json"), SAMPLE).unwrap();
    for baseline in ["out", "out/result.json", "data/../out"] {
        let output = check(&bench, &format!("data --out out --baseline {baseline}"))
            .output()
            .unwrap();
        assert_exit(&output, 2);
        assert!(message(&output).contains("would replace the baseline"));
    }
    assert_eq!(
        fs::read_to_string(bench.path("out/result.json")).unwrap(),
        SAMPLE
    );
}

#[test]
fn a_directory_does_not_pass_on_a_record_that_was_left_in_it() {
    let (bench, memory) = (Bench::new(""), tempfile::tempdir_in("/dev/shm").unwrap());
    fs::write(memory.path().join("result.json"), SAMPLE).unwrap();
    let dir = memory.path().display();
    let output = check(&bench, &dir.to_string()).output().unwrap();
    assert_exit(&output, 4);
    assert!(stdout(&output).contains("of this volume"));
    assert_exit(
        &check(&bench, &format!("{dir}/result.json"))
            .output()
            .unwrap(),
        0,
    );
}

#[test]
fn a_read_only_data_directory_is_not_passed_on_its_writable_parent() {
    if !is_root() {
        return;
    }
    let bench = Bench::new("");
    fs::write(bench.path("data/PG_VERSION"), "17\n").unwrap();
    let script = r#"mount --bind data data && mount -o remount,bind,ro data &&
        exec "$0" check data --time 1s --out out"#;
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-c", script, SYNCPROBE]);
    let output = command.current_dir(bench.path("")).output().unwrap();
    assert_exit(&output, 2);
    assert!(message(&output).contains("read-only"));
}
