//! The commands and the library on slow, lying, failing and full storage, and under `strace`.

mod blame;
mod calls;
mod compare;
mod gate;
mod injection;
mod library;
mod library_calls;
mod limits;
mod lost_reads;
mod pace;
mod rings;
mod stopping;
mod verdicts;

use crate::common;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

/// A matrix, a directory to measure, and a place for the results.
struct Bench(tempfile::TempDir);

impl Bench {
    fn new(matrix: &str) -> Self {
        let bench = Bench(common::temp_dir());
        std::fs::write(bench.path("matrix.toml"), matrix).unwrap();
        std::fs::create_dir(bench.path("data")).unwrap();
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Completes `command`, which ends in the program, with `SUBCOMMAND DIR FLAGS`.
    fn arm(
        &self,
        mut command: Command,
        subcommand: &str,
        dir: impl Into<PathBuf>,
        flags: &str,
    ) -> Command {
        command
            .arg(subcommand)
            .arg(dir.into())
            .arg("--out")
            .arg(self.path("out"));
        if subcommand == "run" {
            command.arg("--matrix").arg(self.path("matrix.toml"));
        }
        command.args(flags.split_whitespace());
        command
    }

    fn on(&self, drive: &common::drive::Drive, subcommand: &str, flags: &str) -> Output {
        self.arm(drive.syncprobe(), subcommand, &drive.mnt, flags)
            .output()
            .unwrap()
    }

    /// `strace` with `options`, writing to `trace`, then the program.
    fn traced(&self, strace: Command, options: &str) -> Command {
        common::strace::traced(strace, &self.path("trace"), options)
    }

    fn trace(&self) -> String {
        std::fs::read_to_string(self.path("trace")).unwrap()
    }

    fn record(&self) -> Value {
        common::read_json(&self.path("out/result.json"))
    }
}

fn has_io_uring() -> bool {
    let dir = common::temp_dir();
    let opened = syncprobe::SyncFile::open(dir.path().join("log"), syncprobe::Method::IoUring);
    common::available("io_uring", opened.is_ok())
}

fn cells(record: &Value) -> &[Value] {
    record["cells"].as_array().unwrap()
}

fn cell<'a>(record: &'a Value, axis: &str, value: impl Into<Value>) -> &'a Value {
    let value = value.into();
    cells(record)
        .iter()
        .find(|cell| cell["params"][axis] == value)
        .unwrap()
}

#[track_caller]
fn assert_verdict(record: &Value, safety: &str, code: Option<&str>) {
    let verdict = &record["verdict"];
    assert_eq!(verdict["safety"], safety, "{verdict:#}");
    assert_eq!(verdict["method"].is_null(), safety == "unsafe");
    assert_eq!(record["build"]["default_method"], "fdatasync");
    if let Some(code) = code {
        let findings = verdict["findings"].as_array().unwrap();
        assert!(
            findings.iter().any(|finding| finding["code"] == code),
            "{verdict:#}"
        );
    }
}
