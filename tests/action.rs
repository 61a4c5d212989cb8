//! `ci/action`, which does the work of `action.yml`, as a runner would call it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::common::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Runs a mode in `dir`, and gives what it added to the job's summary and to the step's outputs.
fn step(dir: &Path, mode: &str, inputs: &[(&str, &str)]) -> (Output, String, String) {
    let files = ["summary", "outputs"].map(|name| dir.join(name));
    files.iter().for_each(|file| fs::write(file, "").unwrap());
    let mut command = Command::new("sh");
    command
        .arg(format!("{ROOT}/ci/action"))
        .arg(mode)
        .current_dir(dir);
    command
        .env("GITHUB_STEP_SUMMARY", &files[0])
        .env("GITHUB_OUTPUT", &files[1]);
    command
        .env("INPUT_PROGRAM", SYNCPROBE)
        .env("INPUT_TIME", "1s");
    let output = command.envs(inputs.iter().copied()).output().unwrap();
    let [summary, outputs] = files.map(|file| fs::read_to_string(file).unwrap());
    (output, summary, outputs)
}

#[test]
fn unsafe_and_failed_runners_are_measured_uploaded_and_merged() {
    let (workspace, memory) = (temp_dir(), tempfile::tempdir_in("/dev/shm").unwrap());
    let (dir, results) = (workspace.path(), workspace.path().join("syncprobe-results"));
    let label = "-a \"b\"/$(touch injected)";
    let inputs = [
        ("INPUT_LABEL", label),
        ("INPUT_DIRECTORY", memory.path().to_str().unwrap()),
    ];
    let (output, summary, outputs) = step(dir, "measure", &inputs);
    assert_exit(&output, 0);
    assert!(summary.contains("**UNSAFE:**"), "{summary}");
    let name = "-a__b____touch_injected_";
    assert_eq!(
        outputs,
        format!("artifact=syncprobe-result-{name}\npath=syncprobe-results/{name}\n")
    );
    assert_eq!(
        read_json(&results.join(name).join("result.json"))["label"],
        label
    );
    assert!(!dir.join("injected").exists());

    // A job whose directory cannot be measured fails, and still has its platform's answer.
    let inputs = [("INPUT_LABEL", "broken"), ("INPUT_DIRECTORY", "missing")];
    let (output, summary, outputs) = step(dir, "measure", &inputs);
    assert_exit(&output, 2);
    assert!(summary.contains("**PLATFORM:**") && outputs.contains("path="));
    fs::create_dir(results.join("mac")).unwrap();
    fs::write(
        results.join("mac/result.json"),
        include_str!("samples/made-up/macos.json"),
    )
    .unwrap();

    let (output, summary, outputs) = step(dir, "merge", &[("INPUT_ENGINE", "postgres@17")]);
    assert_exit(&output, 0);
    assert!(summary.contains("Of 3 records"), "{summary}");
    assert_eq!(
        outputs,
        "artifact=syncprobe-platforms\npath=syncprobe-results/merged\n"
    );
    assert_eq!(
        names_in(&results.join("merged")),
        ["platforms.csv", "platforms.html", "settings"]
    );
    for file in [
        "postgres.json",
        "postgres.h",
        "aarch64-apple-darwin/postgresql.conf",
    ] {
        let text = fs::read_to_string(results.join("merged/settings").join(file)).unwrap();
        assert!(
            text.contains("fsync_writethrough") && !text.contains("UNSAFE"),
            "{text}"
        );
    }
}

#[test]
fn a_lost_probe_fails_the_job_and_the_record_is_kept() {
    let workspace = temp_dir();
    let dir = workspace.path();
    let measure = |header: &str, baseline: &str| {
        let probe =
            format!("[[probe]]\nname = 'getpid'\nkind = 'function'\nheaders = ['{header}']");
        fs::write(dir.join("probes.toml"), probe).unwrap();
        let inputs = [
            ("INPUT_LABEL", header),
            ("INPUT_PROBES", "probes.toml"),
            ("INPUT_BASELINE", baseline),
        ];
        step(dir, "measure", &inputs)
    };
    assert_exit(&measure("unistd.h", "").0, 0);
    let own = "syncprobe-results/unistd.h/platform.json";
    let before = fs::read(dir.join(own)).unwrap();
    assert_exit(&measure("unistd.h", own).0, 2);
    assert_eq!(fs::read(dir.join(own)).unwrap(), before);
    let (output, summary, _) = measure("stddef.h", own);
    assert_exit(&output, 1);
    assert!(
        summary.starts_with("    result") && summary.contains("lost getpid"),
        "{summary}"
    );
    let kept = names_in(&dir.join("syncprobe-results/stddef.h"));
    assert_eq!(
        kept,
        [
            "capabilities.xml",
            "platform.json",
            "report.html",
            "result.json",
            "settings"
        ]
    );
}

#[test]
fn a_job_that_fails_does_not_publish_the_results_of_an_earlier_one() {
    let (workspace, temp) = (temp_dir(), temp_dir());
    let folder = workspace.path().join("syncprobe-results/linux");
    fs::create_dir_all(&folder).unwrap();
    fs::write(
        folder.join("result.json"),
        include_str!("samples/record-1.json"),
    )
    .unwrap();
    let inputs = [
        ("INPUT_LABEL", "linux"),
        ("INPUT_DIRECTORY", "missing"),
        ("RUNNER_TEMP", temp.path().to_str().unwrap()),
    ];
    let (output, summary, _) = step(workspace.path(), "measure", &inputs);
    assert_exit(&output, 2);
    assert!(
        summary.contains("exit status 2") && !summary.contains("**OK"),
        "{summary}"
    );
    assert_eq!(names_in(&folder), ["platform.json"]);
    let aside = temp.path().join(&names_in(temp.path())[0]);
    assert_eq!(names_in(&aside), ["result.json"]);
}

#[test]
fn no_input_and_no_baseline_gives_the_runner_a_command() {
    let workspace = temp_dir();
    let dir = workspace.path();
    let planted = format!(
        "x\n::error::a\r::error::b ##[error]c {}",
        "::error::d ".repeat(12)
    );
    let baseline = syncprobe().args(["configure", "--format=json"]).output();
    let mut baseline: serde_json::Value =
        serde_json::from_slice(&baseline.unwrap().stdout).unwrap();
    baseline["capabilities"][&planted] = serde_json::json!({ "answer": "yes" });
    fs::write(dir.join("base.json"), baseline.to_string()).unwrap();
    for (mode, input, value) in [
        ("measure", "INPUT_BASELINE", "base.json"),
        ("measure", "INPUT_BASELINE", &planted),
        ("measure", "INPUT_LABEL", &planted),
        ("measure", "INPUT_DIRECTORY", &planted),
        ("measure", "INPUT_TIME", &planted),
        ("measure", "INPUT_PROBES", &planted),
        ("measure", "INPUT_OUT", &planted),
        ("merge", "INPUT_ENGINE", &planted),
        (&planted, "INPUT_LABEL", "plain"),
    ] {
        let (output, _, outputs) = step(dir, mode, &[(input, value)]);
        let log = stdout(&output) + &stderr(&output);
        let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
        assert!(
            log.contains("::error::") || input == "INPUT_LABEL",
            "{input}: {log}"
        );
        assert!(!log.split(['\n', '\r']).any(is_command), "{input}: {log}");
        assert!(outputs.lines().count() <= 2, "{outputs}");
    }
}

#[test]
fn the_action_is_built_away_from_the_toolchain_that_the_users_project_pins() {
    let workspace = temp_dir();
    let dir = workspace.path().to_str().unwrap();
    let script = "printf '#!/bin/sh\\npwd\\n' >cargo; chmod +x cargo";
    let made = Command::new("sh")
        .args(["-c", script])
        .current_dir(dir)
        .status();
    assert!(made.unwrap().success());
    let inputs = [
        ("PATH", &format!("{dir}:/usr/bin:/bin")[..]),
        ("RUNNER_TEMP", dir),
        ("GITHUB_ACTION_PATH", ROOT),
        ("GITHUB_PATH", "/dev/null"),
    ];
    let (output, ..) = step(workspace.path(), "install", &inputs);
    assert_eq!(stdout(&output).trim_end(), ROOT);
}

#[test]
fn a_wrong_mode_and_nothing_to_merge_are_refused() {
    let workspace = temp_dir();
    for (mode, why) in [("meausre", "no mode 'meausre'"), ("merge", "no result")] {
        let (output, _, outputs) = step(workspace.path(), mode, &[]);
        assert_exit(&output, 2);
        assert!(message(&output).contains(why) && outputs.is_empty());
    }
}

#[test]
fn every_input_of_the_action_reaches_the_script() {
    let read = |name: &str| fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
    let (action, script) = (read("action.yml"), read("ci/action"));
    let section = action
        .split_once("\ninputs:")
        .unwrap()
        .1
        .split_once("\noutputs:")
        .unwrap()
        .0;
    let inputs = section.lines().filter_map(|line| line.strip_suffix(':'));
    let inputs: Vec<&str> = inputs.map(str::trim).collect();
    assert!(inputs.len() > 5);
    for input in inputs {
        let variable = format!("INPUT_{}", input.to_uppercase());
        assert!(
            action.contains(&format!("{variable}: ${{{{ inputs.{input} }}}}")),
            "{input}"
        );
        assert!(script.contains(&variable) || input == "mode", "{input}");
    }
}
