//! Running `syncprobe report` on records that a test has made.

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use serde_json::Value;

use crate::common::*;

/// A directory in which to save records and draw them.
pub struct Desk(pub tempfile::TempDir);

impl Desk {
    pub fn new() -> Desk {
        Desk(temp_dir())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn save(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn report(&self, arguments: &[&str]) -> Output {
        syncprobe()
            .current_dir(self.0.path())
            .arg("report")
            .args(arguments)
            .output()
            .unwrap()
    }

    pub fn draw(&self, records: &[Value], options: &[&str]) -> String {
        let names: Vec<String> = (0..records.len())
            .map(|place| format!("{place}.json"))
            .collect();
        for (name, record) in names.iter().zip(records) {
            self.save(name, record.to_string());
        }
        let names = names.iter().map(String::as_str);
        let output = self.report(&names.chain(options.iter().copied()).collect::<Vec<_>>());
        assert_exit(&output, 0);
        stdout(&output)
    }

    /// What `configure` prints.
    pub fn platform(&self) -> Value {
        let output = syncprobe().args(["configure", "--format", "json"]).output();
        serde_json::from_slice(&output.unwrap().stdout).unwrap()
    }

    /// The record of a real run on tmpfs.
    pub fn record_of_memory(&self) -> Value {
        let memory = tempfile::tempdir_in("/dev/shm").unwrap();
        let mut run = syncprobe();
        run.arg("run")
            .arg(memory.path())
            .args(["--time", "2s", "--out"]);
        assert_exit(&run.arg(self.path("memory")).output().unwrap(), 0);
        read_json(&self.path("memory/result.json"))
    }

    /// The record of a real run, made in this directory.
    pub fn real_record(&self, options: &[&str]) -> Value {
        let mut run = syncprobe();
        run.arg("run")
            .arg(self.0.path())
            .arg("--out")
            .arg(self.path("out"));
        assert_exit(&run.args(options).output().unwrap(), 0);
        read_json(&self.path("out/result.json"))
    }
}
