//! Running `audit` on files of a test's own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::servers::{debian_mariadb, debian_postgres, installed};
use crate::common::{assert_exit, stderr, stdout, syncprobe, temp_dir};

/// No output may hold it.
pub const PASSWORD: &str = "hunter2";

/// A directory of config files, and the programs that read them.
pub struct Site {
    pub dir: TempDir,
    pub bin: PathBuf,
}

impl Site {
    pub fn new(bin: PathBuf) -> Site {
        let dir = temp_dir();
        Site { dir, bin }
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn audit(&self, config: &Path, flags: &[&str]) -> Output {
        let mut command = syncprobe();
        command.arg("audit").arg(config).args(flags);
        let output = command.arg("--bindir").arg(&self.bin).output().unwrap();
        assert!(!(stdout(&output) + &stderr(&output)).contains(PASSWORD));
        output
    }

    #[track_caller]
    pub fn json(&self, config: &Path, flags: &[&str]) -> Value {
        let output = self.audit(config, &[flags, &["--json"]].concat());
        assert_ne!(stdout(&output), "", "{}", stderr(&output));
        let audit: Value = serde_json::from_slice(&output.stdout).unwrap();
        let (result, exit) = match audit["can_lose_data"].as_bool() {
            Some(false) => ("pass", 0),
            Some(true) => ("fail", 1),
            None => ("cannot-judge", 4),
        };
        assert_exit(&output, exit);
        assert_eq!(audit["result"], result);
        audit
    }

    /// The lines that it says to put instead, having seen everything.
    #[track_caller]
    pub fn remedies(&self, config: &Path) -> Vec<String> {
        let audit = self.json(config, &[]);
        assert_eq!(audit["unseen"], json!([]));
        lines(&audit["risks"])
    }
}

pub fn lines(entries: &Value) -> Vec<String> {
    let entries = entries.as_array().unwrap().iter();
    (entries.map(|entry| entry["line"].as_str().unwrap().to_owned())).collect()
}

pub fn every_postgres() -> impl Iterator<Item = Site> {
    let others = ["postgresql-12", "postgresql-18"].map(installed);
    let all = [debian_postgres()].into_iter().chain(others);
    all.flatten().map(Site::new)
}

pub fn every_mysql_and_mariadb() -> impl Iterator<Item = Site> {
    let others = ["mysql-8.0", "mysql-8.4", "mysql-9"].map(installed);
    let all = [debian_mariadb()].into_iter().chain(others);
    all.flatten().map(Site::new)
}
