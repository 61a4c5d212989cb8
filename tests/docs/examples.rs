//! The commands in the pages' blocks of code, given to a shell in the order that they stand.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Output};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::{ROOT, pages};
use crate::common::*;

/// What the pages name on the reader's machine, and what stands for it here.
const STAND_INS: [(&str, &str); 4] = [
    ("cargo run --release --", "syncprobe"),
    ("/var/lib/data", "data"),
    ("/etc/postgresql/17/main", "config"),
    ("/etc/mysql", "config"),
];

/// These need a second machine, a server or minutes, and have tests of their own. Only their flags are checked.
const NOT_RUN: [&str; 3] = [
    "syncprobe confirm",
    "syncprobe powercut",
    "syncprobe run data --matrix traced",
];

/// Each block of code, with its language.
fn blocks(text: &str) -> Vec<(String, String)> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(text) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), _) => {
                open = Some((language.to_string(), String::new()));
            }
            (Event::Text(text), Some((_, code))) => code.push_str(&text),
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

fn commands(text: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for (language, code) in blocks(text) {
        let found = code.lines().filter_map(|line| match language.as_str() {
            // The scripts for `powercut program` are run by its own tests.
            "sh" if !code.contains("$DIR") => Some(line),
            "console" => line.strip_prefix("$ "),
            "yaml" => (line.trim().strip_prefix("- ")).filter(|item| item.starts_with("syncprobe")),
            _ => None,
        });
        let bare = found.map(|line| line.split('#').next().unwrap().trim().to_owned());
        commands.extend(bare.filter(|command| !command.is_empty()));
    }
    commands
}

/// The command, with a second for any measuring that it does.
fn shortened(command: &str) -> String {
    let mut words: Vec<&str> = command.split(' ').collect();
    let measures = matches!(
        words[..],
        [_, "run" | "compare", ..] | [_, "check", "." | "data", ..]
    );
    match words.iter().position(|word| *word == "--time") {
        Some(flag) => words[flag + 1] = "1s",
        None if measures => words.push("--time 1s"),
        None => {}
    }
    words.join(" ")
}

fn shell(dir: &Path, command: &str) -> Output {
    let path = format!("{}/bin:{}", dir.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).current_dir(dir);
    shell.env("PATH", path).env("HOME", dir);
    shell.env("RUNNER", "linux").output().unwrap()
}

/// A directory with the files that a reader is taken to have already.
fn readers_directory(record: &Path) -> tempfile::TempDir {
    let temp = temp_dir();
    let dir = temp.path();
    for name in ["bin", "config", "data", "results"] {
        fs::create_dir(dir.join(name)).unwrap();
    }
    symlink(SYNCPROBE, dir.join("bin/syncprobe")).unwrap();
    fs::copy(record, dir.join("results/result.json")).unwrap();
    let page = fs::read_to_string(Path::new(ROOT).join("docs/configure.md")).unwrap();
    let catalogue = blocks(&page).into_iter().find(|block| block.0 == "toml");
    fs::write(dir.join("my-probes.toml"), catalogue.unwrap().1).unwrap();
    fs::write(dir.join("config/postgresql.conf"), "fsync = on\n").unwrap();
    fs::write(dir.join("config/my.cnf"), "[mysqld]\nsync_binlog = 1\n").unwrap();
    assert_exit(&shell(dir, "syncprobe configure -o platform.json"), 0);
    temp
}

/// Whether it was a command of the program.
fn try_example(dir: &Path, example: &str) -> Result<bool, String> {
    let stand_in = |command: String, (theirs, ours): &(&str, &str)| command.replace(theirs, ours);
    let command = STAND_INS.iter().fold(example.to_owned(), stand_in);
    let program = command.split(' ').next().unwrap();
    // Running the project's own scripts, and installing it, is the work of `.ci/run`.
    if program.starts_with("ci/") {
        let script = fs::metadata(Path::new(ROOT).join(program));
        let exists = script.is_ok_and(|script| script.permissions().mode() & 0o100 != 0);
        return exists.then_some(false).ok_or("no such script".to_owned());
    }
    if program == "cargo" {
        return Ok(false);
    }
    let output = match NOT_RUN.iter().find_map(|start| command.find(start)) {
        Some(start) => {
            let unredirected = command[start..].split(['<', '>']).next().unwrap();
            shell(dir, &format!("{unredirected} --help"))
        }
        // It runs a client or a program of the reader's. `tests/engines` and `tests/trace` have those.
        None if command.starts_with("syncprobe") && command.contains(" -- ") => shell(
            dir,
            &format!("{} --help", command.split(" -- ").next().unwrap()),
        ),
        None => shell(dir, &shortened(&command)),
    };
    // Whether a disk passes a gate, and in one second, depends on the disk.
    let judges_disk = command.starts_with("syncprobe check") && !command.contains("--only");
    let cites_a_doubted_disk = || {
        command.contains("--record")
            && read_json(&dir.join("results/result.json"))["verdict"]["safety"] != "ok"
    };
    match output.status.code() {
        Some(0) => Ok(command.contains("syncprobe")),
        Some(1 | 4) if judges_disk || cites_a_doubted_disk() => Ok(true),
        _ => Err(stdout(&output) + &stderr(&output)),
    }
}

#[test]
fn every_example_runs() {
    let tools = ["jq", "musl-gcc", "x86_64-w64-mingw32-gcc"];
    if !tools.into_iter().all(has_tool) {
        return;
    }
    let first = temp_dir();
    let mut run = syncprobe();
    run.current_dir(&first)
        .args(["run", "--time=1s", "--out=."]);
    assert_exit(&run.output().unwrap(), 0);
    let record = first.path().join("result.json");

    let (mut count, mut failures) = (0, Vec::new());
    for (page, text) in pages() {
        let dir = readers_directory(&record);
        for example in commands(&text) {
            match try_example(dir.path(), &example) {
                Ok(is_ours) => count += usize::from(is_ours),
                Err(why) => failures.push(format!("{}: {example}\n{why}", page.display())),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(count >= 30, "only {count} examples were found");

    let dir = readers_directory(&record);
    for wrong in [
        "syncprobe check . --profil etcd",
        "sudo syncprobe powercut simulate --filesystem xfs",
        "syncprobe report nowhere",
        "ci/tests",
    ] {
        assert!(try_example(dir.path(), wrong).is_err(), "{wrong}");
    }
}
