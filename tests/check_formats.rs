//! What `check` writes for CI servers and monitors, read by their own validators.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::common::*;
use serde_json::{Value, json};

const HOSTILE: &str = "/a \"b\" <c>]]> & \\ \n\u{1b}\u{ffff} é";

/// Options of `check`, its exit status, and how many criteria fail and cannot be judged.
const CASES: [(&str, i32, [u32; 2]); 4] = [
    ("result.json --min-rate 1", 0, [0, 0]),
    ("result.json --min-rate 1e9", 1, [1, 0]),
    ("result.json --profile etcd", 4, [0, 3]),
    (
        "platform.json --baseline platform.json --only capabilities",
        0,
        [0, 0],
    ),
];

fn records() -> tempfile::TempDir {
    let dir = temp_dir();
    let mut record: Value = serde_json::from_str(include_str!("samples/record-1.json")).unwrap();
    record["run"]["dir"] = json!(HOSTILE);
    record["host"]["hostname"] = json!(HOSTILE);
    record["verdict"]["findings"] = json!([{ "code": "busy", "message": HOSTILE }]);
    fs::write(dir.path().join("result.json"), record.to_string()).unwrap();
    fs::write(
        dir.path().join("platform.json"),
        record["build"].to_string(),
    )
    .unwrap();
    dir
}

fn check(dir: &Path, options: &str) -> Output {
    let mut command = syncprobe();
    command.current_dir(dir).arg("check");
    command.args(options.split(' ')).output().unwrap()
}

#[test]
fn junit_meets_the_schema_and_counts_what_did_not_pass() {
    let Some(schema) = installed_tool("junit/junit-10.xsd").filter(|_| has_tool("xmllint")) else {
        return;
    };
    let dir = records();
    let file = dir.path().join("check.xml");
    let xmllint = |option: &str, value: &str| {
        let output = Command::new("xmllint")
            .args([option, value])
            .arg(&file)
            .output();
        output.unwrap()
    };
    let schema = schema.to_str().unwrap();
    for (options, exit, [failures, errors]) in CASES {
        assert_exit(&check(dir.path(), &format!("{options} -o check.xml")), exit);
        assert_exit(&xmllint("--schema", schema), 0);
        let counts = "concat(count(//failure), //testsuite/@failures, count(//error), //@errors)";
        assert_eq!(
            stdout(&xmllint("--xpath", counts)).trim(),
            format!("{failures}{failures}{errors}{errors}")
        );
    }
    let wrong = fs::read_to_string(&file)
        .unwrap()
        .replace("testcase", "test");
    fs::write(&file, wrong).unwrap();
    assert!(!xmllint("--schema", schema).status.success());
}

#[test]
fn promtool_accepts_the_metrics() {
    let Some(promtool) = installed_tool("prometheus/usr/bin/promtool") else {
        return;
    };
    let dir = records();
    let file = dir.path().join("check.prom");
    let validate = || {
        let mut command = Command::new(&promtool);
        command.args(["check", "metrics"]);
        command
            .stdin(fs::File::open(&file).unwrap())
            .output()
            .unwrap()
    };
    let measured = (". --pace 50 --time 1s --allow-unknown --out out", 0, [0, 0]);
    for (options, exit, _) in CASES.into_iter().chain([measured]) {
        let output = check(dir.path(), &format!("{options} -o check.prom"));
        // The verdict on this machine's own disk is not ours to expect.
        if options != measured.0 {
            assert_exit(&output, exit);
        }
        assert_exit(&validate(), 0);
        let metrics = fs::read_to_string(&file).unwrap();
        let passed = metrics.lines().find(|line| !line.starts_with('#')).unwrap();
        assert!(passed.starts_with("syncprobe_check_passed{"), "{passed}");
        assert_eq!(passed.ends_with("} 1"), output.status.success());
    }
    assert!(
        fs::read_to_string(&file)
            .unwrap()
            .contains("syncprobe_missed_commits")
    );
    fs::write(&file, "syncprobe{dir=\"a\"b\"} 1\n").unwrap();
    assert!(!validate().status.success());
}

#[test]
fn the_alert_rules_of_the_manual_fire_when_they_should() {
    let Some(promtool) = installed_tool("prometheus/usr/bin/promtool") else {
        return;
    };
    let dir = temp_dir();
    let mut blocks = include_str!("../docs/check.md").split("```yaml\n");
    let rules = blocks.find(|block| block.starts_with("groups:")).unwrap();
    fs::write(
        dir.path().join("rules.yml"),
        rules.split("```").next().unwrap(),
    )
    .unwrap();
    fs::write(
        dir.path().join("cases.yml"),
        include_str!("samples/alert-cases.yml"),
    )
    .unwrap();
    for arguments in [
        ["check", "rules", "rules.yml"],
        ["test", "rules", "cases.yml"],
    ] {
        let output = Command::new(&promtool)
            .args(arguments)
            .current_dir(&dir)
            .output();
        assert_exit(&output.unwrap(), 0);
    }
}

#[test]
fn a_result_replaces_an_earlier_one_in_one_step_and_nothing_else() {
    let dir = records();
    let path = |name: &str| -> PathBuf { dir.path().join(name) };
    for name in ["c.prom", "c.xml", "c.json", "c.txt"] {
        assert_exit(&check(dir.path(), &format!("result.json -o {name}")), 0);
        // A collector that has the old file open goes on reading all of it.
        let old = fs::File::open(path(name)).unwrap();
        let output = check(dir.path(), &format!("result.json --min-rate 1e9 -o {name}"));
        assert_exit(&output, 1);
        assert!(stdout(&output).contains("Result: FAIL"));
        assert_ne!(
            old.metadata().unwrap().ino(),
            path(name).metadata().unwrap().ino()
        );
    }
    fs::write(path("node.prom"), "up 1\n").unwrap();
    let before = names_in(dir.path());
    for name in [
        "node.prom",
        "result.json",
        "platform.json",
        "missing/c.prom",
    ] {
        // Refused before the hour begins.
        assert_exit(
            &check(dir.path(), &format!(". --pace 1 --time 1h -o {name}")),
            2,
        );
    }
    assert_eq!(fs::read_to_string(path("node.prom")).unwrap(), "up 1\n");
    assert_eq!(names_in(dir.path()), before);
    assert_eq!(before.len(), 7);
}
