//! `trace`, on real programs under the real `strace`.

mod command;
mod engines;
mod library;
mod patterns;
mod planted;
mod stopping;

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::common::*;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/trace/programs");

/// A directory to watch, and room beside it for the results.
struct Site {
    temp: TempDir,
    dir: PathBuf,
}

struct Traced {
    output: Output,
    json: Value,
}

impl Site {
    /// `None` skips the test.
    fn new() -> Option<Site> {
        Site::inside(temp_dir())
    }

    fn inside(temp: TempDir) -> Option<Site> {
        let dir = temp.path().canonicalize().unwrap().join("data");
        fs::create_dir(&dir).unwrap();
        has_tool("strace").then_some(Site { temp, dir })
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.temp.path().join(name)
    }

    /// The program runs in the watched directory, which is also its `$DIR`.
    fn command(&self, flags: &str, program: &[impl AsRef<OsStr>]) -> Command {
        let mut command = syncprobe();
        command
            .args(["trace", ".", "-o"])
            .arg(self.beside("result.json"));
        command
            .args(flags.split_whitespace())
            .arg("--")
            .args(program);
        command.current_dir(&self.dir).env("DIR", &self.dir);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn result(&self, output: Output) -> Traced {
        let json = read_json(&self.beside("result.json"));
        Traced { output, json }
    }

    fn trace(&self, flags: &str, program: &[impl AsRef<OsStr>]) -> Traced {
        self.result(self.command(flags, program).output().unwrap())
    }

    fn shell(&self, flags: &str, script: &str) -> Traced {
        self.trace(flags, &["sh", "-ec", script])
    }

    /// Runs a script that is not traced.
    fn prepare(&self, script: &str) {
        let mut shell = Command::new("sh");
        assert_exit(
            &shell
                .args(["-ec", script])
                .current_dir(&self.dir)
                .output()
                .unwrap(),
            0,
        );
    }

    /// Builds one of the programs in C.
    fn compile(&self, name: &str, compiler: &str) -> PathBuf {
        let (program, mut words) = (self.beside(name), compiler.split(' '));
        let mut cc = Command::new(words.next().unwrap());
        cc.args(words).args(["-pthread", "-o"]).arg(&program);
        assert_exit(
            &cc.arg(Path::new(PROGRAMS).join(format!("{name}.c")))
                .output()
                .unwrap(),
            0,
        );
        program
    }
}

/// Waits for the traced program to print one.
fn read_line(child: &mut Child) {
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert!(line.ends_with('\n'), "it has ended");
}

impl Traced {
    /// Each as its code and its path under the directory, sorted.
    fn findings(&self) -> Vec<String> {
        let dir = format!("{}/", self.json["dir"].as_str().unwrap());
        let one = |finding: &Value| {
            let path = finding["path"].as_str().unwrap();
            format!(
                "{} {}",
                finding["code"].as_str().unwrap(),
                path.strip_prefix(&dir).unwrap_or(".")
            )
        };
        let mut all = Vec::from_iter(self.json["findings"].as_array().unwrap().iter().map(one));
        all.sort();
        all
    }

    /// With none, it must pass.
    #[track_caller]
    fn assert_finds(&self, expected: &[&str]) {
        let said = stderr(&self.output);
        assert_eq!(self.findings(), expected, "{said}");
        assert_eq!(self.json["unseen"], Value::Array(Vec::new()), "{said}");
        assert_eq!(
            self.json["result"],
            if expected.is_empty() { "pass" } else { "fail" }
        );
        assert_exit(&self.output, i32::from(!expected.is_empty()));
    }

    #[track_caller]
    fn assert_cannot_judge(&self, cause: &str) {
        assert_exit(&self.output, 4);
        assert_eq!(self.json["result"], "cannot-judge");
        assert!(self.findings().is_empty());
        assert!(
            message(&self.output).contains(cause),
            "{}",
            stderr(&self.output)
        );
    }
}
