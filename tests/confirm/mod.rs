//! `confirm`, against Debian's PostgreSQL.

mod trouble;
mod tuning;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::common::drive::{Drive, wait_until};
use crate::common::may_use;
use crate::common::{assert_exit, available, message, names_in, read_json, temp_dir};
use serde_json::Value;

fn debians_bindir() -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").ok()?.flatten();
    let mut bindirs = versions.map(|version| version.path().join("bin"));
    bindirs.find(|bindir| bindir.join("initdb").exists())
}

fn has_postgres() -> bool {
    may_use("a server") && available("Debian's PostgreSQL", debians_bindir().is_some())
}

struct Run {
    child: Child,
    out: tempfile::TempDir,
}

impl Run {
    fn start(mut program: Command, dir: &Path, arguments: &[&str]) -> Run {
        let out = temp_dir();
        program.arg("confirm").arg(dir).args(arguments);
        program.arg("--out").arg(out.path());
        let child = program
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        Run {
            child: child.unwrap(),
            out,
        }
    }

    fn children(&self) -> Vec<(String, String)> {
        children_of(&self.child.id().to_string())
    }

    /// Waits until a child has `word` among its arguments, and gives all our descendants.
    fn wait_for(&mut self, word: &str) -> Vec<String> {
        wait_until(word, || {
            assert!(
                self.child.try_wait().unwrap().is_none(),
                "it ended before {word}"
            );
            self.children().iter().any(|(_, line)| line.contains(word))
        });
        let mut family: Vec<String> = self.children().into_iter().map(|(id, _)| id).collect();
        let grandchildren: Vec<_> = family.iter().flat_map(|id| children_of(id)).collect();
        family.extend(grandchildren.into_iter().map(|(id, _)| id));
        family
    }

    fn server(&self) -> String {
        let mut children = self.children().into_iter();
        children
            .find(|(_, line)| line.contains("--config-file"))
            .unwrap()
            .0
    }

    #[track_caller]
    fn finish(self, code: i32) -> (Value, String) {
        let output = self.child.wait_with_output().unwrap();
        assert_exit(&output, code);
        (
            read_json(&self.out.path().join("result.json")),
            message(&output),
        )
    }
}

/// The id and the command line of each.
fn children_of(parent: &str) -> Vec<(String, String)> {
    let read =
        |id: &str, name| fs::read_to_string(format!("/proc/{id}/{name}")).unwrap_or_default();
    (names_in(Path::new("/proc")).into_iter())
        .filter(|id| read(id, "status").contains(&format!("\nPPid:\t{parent}\n")))
        .map(|id| (id.clone(), read(&id, "cmdline")))
        .collect()
}

fn is_running(id: &String) -> bool {
    fs::read_to_string(format!("/proc/{id}/status")).is_ok_and(|status| !status.contains("zombie"))
}

fn one_client(record: &Value, method: &str) -> Value {
    let wanted = serde_json::json!({"method": method, "load": "one-client"});
    let mut cells = record["cells"].as_array().unwrap().iter();
    cells.find(|cell| cell["params"] == wanted).unwrap().clone()
}

#[test]
fn each_method_reaches_the_drive_as_its_bare_commits_do() {
    if !has_postgres() {
        return;
    }
    let Some(drive) = Drive::start("--flush-us 8000") else {
        return;
    };
    // Only root may enter it, and its path is too long for a socket.
    let name = format!("it's {}", "long ".repeat(24));
    fs::create_dir(drive.seen_from_outside().join(&name)).unwrap();
    let outside = drive.seen_from_outside().join(&name);
    fs::set_permissions(&outside, fs::Permissions::from_mode(0o700)).unwrap();
    let mut program = drive.syncprobe();
    // If any of these got through, pgbench would not reach the server or would not wait for it.
    program.env("PGHOST", &outside).env("PGSERVICE", "absent");
    program.env("PGOPTIONS", "-c synchronous_commit=off");
    let (record, _) = Run::start(program, &drive.mnt.join(&name), &["--time", "40s"]).finish(0);

    // On ext4 a full sync also commits the journal, which takes a second flush.
    let flushes = |method| {
        let cell = one_client(&record, method);
        assert_eq!(cell["status"], "measured", "{cell}");
        cell["flushes"].as_f64().unwrap() / cell["ops"].as_f64().unwrap()
    };
    for (method, expected) in [
        ("fdatasync", 1.0),
        ("open_datasync", 1.0),
        ("fsync", 2.0),
        ("open_sync", 2.0),
    ] {
        let seen = flushes(method);
        assert!(
            (seen - expected).abs() < 0.45,
            "{method}: {seen} flushes a transaction"
        );
    }
    let conclusion = record["verdict"]["conclusions"]
        .as_array()
        .unwrap()
        .last()
        .unwrap();
    assert_eq!(conclusion["workload"], "pgbench");
    assert!(
        conclusion["answers"][0]
            .as_str()
            .unwrap()
            .contains("(predicted: ")
    );
    assert_eq!(names_in(&outside), [""; 0]);
}
