//! `audit -- CLIENT`, against running servers.

mod clients;
mod formats;
mod mysql;
mod postgres;
mod redis;
mod storage;

use std::collections::BTreeSet;
use std::fs;
use std::process::Output;

use serde_json::Value;

use super::servers::Cluster;
use super::site::PASSWORD;
use crate::common::{assert_exit, stderr, stdout, syncprobe};

/// The volume of a test's directory can be any, such as a container's overlay.
const ANY_VOLUME: [&str; 3] = [
    "--accept=data_directory",
    "--accept=datadir",
    "--accept=dir",
];

fn words(all: &[&str]) -> Vec<String> {
    all.iter().map(|word| word.to_string()).collect()
}

fn psql(cluster: &Cluster, role: &str) -> Vec<String> {
    let (program, socket) = (cluster.bin.join("psql"), cluster.dir.path());
    words(&[
        program.to_str().unwrap(),
        "-h",
        socket.to_str().unwrap(),
        "-U",
        role,
        "postgres",
    ])
}

fn audit(client: &[String], flags: &[&str]) -> Output {
    let output = syncprobe()
        .arg("audit")
        .args(flags)
        .arg("--")
        .args(client)
        .output()
        .unwrap();
    assert!(
        !(stdout(&output) + &stderr(&output)).contains(PASSWORD),
        "{output:?}"
    );
    output
}

#[track_caller]
fn parsed(output: &Output) -> Value {
    assert_ne!(stdout(output), "", "{}", stderr(output));
    let found: Value = serde_json::from_slice(&output.stdout).unwrap();
    let (result, exit) = match found["can_lose_data"].as_bool() {
        Some(false) => ("pass", 0),
        Some(true) => ("fail", 1),
        None => ("cannot-judge", 4),
    };
    assert_exit(output, exit);
    assert_eq!(found["result"], result);
    found
}

#[track_caller]
fn json(client: &[String], flags: &[&str]) -> Value {
    parsed(&audit(client, &[&ANY_VOLUME, flags, &["--json"]].concat()))
}

#[track_caller]
fn assert_passes(client: &[String]) -> Value {
    let found = json(client, &[]);
    assert_eq!(found["result"], "pass", "{found:#}");
    found
}

fn text<'a>(entry: &'a Value, field: &str) -> &'a str {
    entry[field].as_str().unwrap()
}

fn texts<'a>(entry: &'a Value, field: &str) -> Vec<&'a str> {
    let all = entry[field].as_array().unwrap();
    all.iter().map(|it| it.as_str().unwrap()).collect()
}

/// The `risks` or the `unseen` that were not accepted.
fn open<'a>(found: &'a Value, field: &str) -> Vec<&'a Value> {
    let all = found[field].as_array().unwrap();
    all.iter().filter(|it| it["accepted"] == false).collect()
}

fn names(entries: &[&Value]) -> BTreeSet<String> {
    entries
        .iter()
        .map(|it| text(it, "name").to_owned())
        .collect()
}

#[track_caller]
fn only_risk(client: &[String], name: &str, part: &str, source: &str) -> Value {
    let found = json(client, &[]);
    let [risk] = open(&found, "risks")[..] else {
        panic!("{found:#}");
    };
    assert_eq!(
        [text(risk, "name"), text(risk, "part")],
        [name, part],
        "{found:#}"
    );
    assert!(text(risk, "source").contains(source), "{risk:#}");
    risk.clone()
}

/// Changes the line that the remedy names, and gives the statements that go with that.
fn edit_as_told(risk: &Value) -> Vec<&str> {
    let (mut statements, steps) = (texts(risk, "statements"), texts(risk, "steps"));
    for (place, step) in steps.iter().enumerate() {
        let Some(told) = step.strip_prefix("Replace it with `") else {
            continue;
        };
        let (line, rest) = told.split_once("` in ").unwrap();
        let (file, number) = rest.rsplit_once(" line ").unwrap();
        let number: usize = number.split([',', '.']).next().unwrap().parse().unwrap();
        let config = fs::read_to_string(file).unwrap();
        let mut lines = Vec::from_iter(config.lines());
        lines[number - 1] = line;
        fs::write(file, lines.join("\n") + "\n").unwrap();
        if step.ends_with("or run:") {
            statements.retain(|it| *it != steps[place + 1]);
        }
    }
    statements
}

fn needs_restart(risk: &Value) -> bool {
    texts(risk, "steps").contains(&"Restart the server.")
}

/// So that a new rule cannot go untested.
#[track_caller]
fn assert_is_every_rule(found: &Value, fired: &BTreeSet<String>, but: &[&str]) {
    let mut quiet = texts(found, "checked");
    quiet.retain(|name| !fired.contains(*name));
    assert_eq!(quiet, but);
}
