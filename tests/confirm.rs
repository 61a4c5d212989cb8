//! `confirm`, against Debian's PostgreSQL.
#![cfg(target_os = "linux")]

mod common;
#[path = "common/drive.rs"]
mod drive;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use common::{assert_exit, available, message, names_in, read_json, syncprobe, temp_dir};
use drive::{Drive, wait_until};
use serde_json::Value;

fn has_postgres() -> bool {
    let mut versions = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten();
    let present = versions.any(|version| version.path().join("bin/initdb").exists());
    available("Debian's PostgreSQL", present)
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

fn signal(name: &str, id: &str) {
    let status = Command::new("sh")
        .args(["-c", r#"kill -s "$0" "$1""#, name, id])
        .status();
    assert!(status.unwrap().success());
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
            .contains(", predicted ")
    );
    assert_eq!(names_in(&outside), [""; 0]);
}

#[test]
fn an_interrupt_at_any_step_leaves_no_process_and_no_file() {
    if !has_postgres() {
        return;
    }
    for step in ["initdb", "--transactions"] {
        let dir = temp_dir();
        let mut run = Run::start(syncprobe(), dir.path(), &["--time", "60s"]);
        let family = run.wait_for(step);
        signal("INT", &run.child.id().to_string());
        let (record, _) = run.finish(130);
        assert_eq!(record["run"]["ended"], "interrupted");
        assert!(!family.iter().any(is_running), "{step}");
        assert_eq!(names_in(dir.path()), [""; 0]);
    }
}

#[test]
fn the_server_is_not_root_has_no_port_and_ends_when_we_are_killed() {
    if !has_postgres() {
        return;
    }
    let dir = temp_dir();
    let mut run = Run::start(syncprobe(), dir.path(), &["--time", "60s"]);
    let family = run.wait_for("--initialize");
    let server = run.server();
    let status = fs::read_to_string(format!("/proc/{server}/status")).unwrap();
    assert!(!status.contains("\nUid:\t0\t"), "{status}");
    let lock = fs::read_to_string(format!("/proc/{server}/cwd/postmaster.pid")).unwrap();
    assert_eq!(lock.lines().nth(5), Some(""), "the TCP address in {lock}");
    run.child.kill().unwrap();
    run.child.wait().unwrap();
    wait_until("the server to end", || !family.iter().any(is_running));
}

/// A run that has got as far as pgbench, with its descendants.
fn benchmarking_on_a_drive() -> Option<(Drive, Run, Vec<String>)> {
    let drive = has_postgres().then(|| Drive::start("--flush-us 500"))??;
    let mut run = Run::start(drive.syncprobe(), &drive.mnt, &["--time", "60s"]);
    let family = run.wait_for("--transactions");
    Some((drive, run, family))
}

#[test]
fn a_server_that_dies_is_a_failed_tool_and_not_unsafe_storage() {
    let Some((drive, run, family)) = benchmarking_on_a_drive() else {
        return;
    };
    signal("QUIT", &run.server());
    let (record, _) = run.finish(3);
    assert_ne!(record["verdict"]["safety"], "unsafe");
    assert!(!family.iter().any(is_running));
    assert_eq!(drive.names(), [""; 0]);
}

#[test]
fn a_sync_that_fails_under_the_server_is_unsafe_storage() {
    let Some((drive, run, family)) = benchmarking_on_a_drive() else {
        return;
    };
    drive.order("fail-after 0");
    let (record, said) = run.finish(3);
    assert_eq!(record["verdict"]["safety"], "unsafe", "{said}");
    assert!(!family.iter().any(is_running));
}

#[test]
fn a_bindir_without_the_programs_is_refused_before_anything_is_made() {
    let (dir, bin) = (temp_dir(), temp_dir());
    let mut command = syncprobe();
    command.current_dir(&dir).args(["confirm", ".", "--bindir"]);
    let output = command.arg(bin.path()).output().unwrap();
    assert_exit(&output, 2);
    assert!(message(&output).contains("there is no program `postgres`"));
    assert_eq!(names_in(dir.path()), [""; 0]);
}
