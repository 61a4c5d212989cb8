//! What the integration tests share.
// Other systems run only a part of the tests.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
pub mod drive;
#[cfg(target_os = "linux")]
pub mod strace;
pub mod time_limit;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const SYNCPROBE: &str = env!("CARGO_BIN_EXE_syncprobe");

/// The program, through the emulator that Cargo runs the tests in, if any.
pub fn syncprobe() -> Command {
    time_limit::start();
    let runner = std::env::var("SYNCPROBE_TEST_RUNNER").unwrap_or_default();
    let mut words = runner.split_whitespace().chain([SYNCPROBE]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

fn runs_all_tests() -> bool {
    std::env::var_os("SYNCPROBE_ALL_TESTS").is_some()
}

/// Whether a test can go on. Says so when it cannot, and under `ci/test --all` in CI fails instead.
pub fn available(what: &str, present: bool) -> bool {
    time_limit::start();
    if !present {
        let may_skip = !runs_all_tests() || std::env::var_os("CI").is_none();
        assert!(may_skip, "CI must provide {what}");
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        // Not eprintln!, which the test harness would swallow.
        let line = format!("SKIPPED {test}: needs {what}\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    present
}

/// For a test that mounts something, runs a server or takes long. It runs only under `ci/test --all`.
pub fn may_use(what: &str) -> bool {
    available(&format!("{what}, and so `ci/test --all`"), runs_all_tests())
}

pub fn has_tool(name: &str) -> bool {
    available(name, which::which(name).is_ok())
}

/// A path in the directory where `ci/test --all` keeps what it installs.
pub fn installed_tool(path: &str) -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let tools = variable("SYNCPROBE_TOOLS").or_else(|| Some(cache?.join("syncprobe-tools")));
    let tool = tools.unwrap_or_default().join(path);
    (may_use(path) && available(path, tool.exists())).then_some(tool)
}

pub fn is_root() -> bool {
    let id = Command::new("id").arg("-u").output();
    may_use("root") && available("root", id.is_ok_and(|id| id.stdout == b"0\n"))
}

/// For a test that could harm the kernel. It is marked as ignored, and `--ignored` alone must not run it.
pub fn assert_in_guest() {
    let is_in_guest = std::env::var_os("SYNCPROBE_IN_GUEST").is_some();
    assert!(
        is_in_guest,
        "this could harm the kernel: run it with ci/guest-tests"
    );
}

/// A directory beside the build, which is more likely than the system's to be on a disk.
pub fn temp_dir() -> tempfile::TempDir {
    time_limit::start();
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Standard error with its line wrapping undone.
pub fn message(output: &Output) -> String {
    stderr(output)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
pub fn assert_exit(output: &Output, code: i32) {
    let (out, err) = (stdout(output), stderr(output));
    assert_eq!(output.status.code(), Some(code), "{out}\n{err}");
    assert!(!err.contains("panicked"), "{err}");
}

/// Sends a signal to a process that the test started.
pub fn signal(id: impl std::fmt::Display, name: &str) {
    let kill = format!("kill -s {name} {id}");
    let status = Command::new("sh").args(["-c", &kill]).status();
    assert!(status.unwrap().success());
}

/// No cell has figures unless it was measured, and every other one says why not.
#[track_caller]
pub fn assert_no_false_figure(record: &serde_json::Value, context: &str) {
    for cell in record["cells"].as_array().unwrap() {
        let has_figures =
            cell["ops_per_s"].is_number() && cell["ops"].as_u64().is_some_and(|ops| ops > 0);
        let measured = cell["status"] == "measured";
        assert_eq!(has_figures, measured, "{context}\n{cell}");
        assert!(measured || cell["reason"].is_string(), "{context}\n{cell}");
    }
}

pub fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn names_in(dir: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(dir).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    names
}
