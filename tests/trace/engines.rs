//! The manual's examples, as they stand there, on the real programs.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Site, Traced};
use crate::common::drive::wait_until;
use crate::common::*;
use crate::engines::servers::{
    Cluster, debian_postgres, installed, private_dir, run, unprivileged,
};

const MANUAL: &str = include_str!("../../docs/trace.md");

/// The first command in the manual that has these words, saving its result.
fn example(words: &str) -> String {
    let commands = MANUAL.lines().map(|line| line.trim_start_matches("$ "));
    let command = { commands }.find(|line| line.starts_with("syncprobe ") && line.contains(words));
    command.unwrap().replacen(" -- ", " -o result.json -- ", 1)
}

fn in_shell(mut shell: Command, dir: &Path, bin: &Path, command: &str) -> Command {
    let path = format!(
        "{}:{}:{}",
        dir.display(),
        bin.display(),
        std::env::var("PATH").unwrap()
    );
    shell
        .args(["-c", &format!("exec {command}")])
        .current_dir(dir)
        .env("PATH", path)
        .env("HOME", dir);
    shell.stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

fn command_at(site: &Site, bin: &Path, command: &str) -> Command {
    let _ = symlink(SYNCPROBE, site.beside("syncprobe"));
    in_shell(Command::new("sh"), site.temp.path(), bin, command)
}

fn try_example(site: &Site, words: &str) -> Traced {
    site.result(
        command_at(site, Path::new("/usr/bin"), &example(words))
            .output()
            .unwrap(),
    )
}

fn write_commits(file: &Path) {
    let commits =
        (1..=20).map(|number| format!("INSERT INTO t VALUES ({number}); SELECT {number};\n"));
    fs::write(
        file,
        format!(
            "CREATE TABLE IF NOT EXISTS t (n int);\n{}",
            String::from_iter(commits)
        ),
    )
    .unwrap();
}

fn codes_of(traced: &Traced, path_start: &str) -> Vec<String> {
    let findings = traced.findings();
    let split = findings.iter().filter_map(|it| it.split_once(' '));
    let mut codes = Vec::from_iter(
        split
            .filter(|it| it.1.starts_with(path_start))
            .map(|it| it.0.to_owned()),
    );
    codes.dedup();
    codes
}

#[test]
fn the_first_example_prints_what_the_manual_shows() {
    let Some(site) = Site::new() else { return };
    let traced = try_example(&site, "data/count");
    traced.assert_finds(&["name-unsynced count"]);
    let shown = MANUAL
        .lines()
        .skip_while(|line| !line.starts_with("unsafe:"));
    for line in shown.take(3) {
        assert!(
            stderr(&traced.output).contains(line),
            "{line}\n{}",
            stderr(&traced.output)
        );
    }
}

#[test]
fn sqlite_leaves_its_journals_removal_unsynced_at_full_and_not_at_extra() {
    let Some(site) = Site::new().filter(|_| has_tool("sqlite3")) else {
        return;
    };
    write_commits(&site.beside("commits"));
    let full = try_example(&site, "= FULL");
    full.assert_finds(&[
        "acknowledged-before-sync db-journal",
        "name-unsynced db-journal",
    ]);
    assert_eq!(full.json["findings"][0]["count"], 20);
    let extra = try_example(&site, "= EXTRA");
    extra.assert_finds(&[]);
    assert_eq!(extra.json["syncs"], 20 * 5);

    try_example(&site, "--out traced").assert_finds(&[]);
    run(&mut command_at(
        &site,
        Path::new("/usr/bin"),
        &(example("--matrix") + " --dry-run"),
    ));
}

#[test]
fn git_syncs_nothing_by_default_and_no_directory_with_core_fsync() {
    let Some(site) = Site::new().filter(|_| has_tool("git")) else {
        return;
    };
    site.prepare("cd ..; git init -q repo; cd repo; git config user.name a; git config user.email a@example.com; date >file; git add file");
    site.prepare("echo 1 >../repo/file");
    let plain = try_example(&site, "first");
    assert_exit(&plain.output, 1);
    assert_eq!(plain.json["syncs"], 0);
    assert_eq!(
        codes_of(&plain, "objects/"),
        ["data-unsynced", "name-unsynced", "renamed-before-sync"]
    );

    site.prepare("echo 2 >../repo/file");
    let synced = try_example(&site, "core.fsync");
    assert_exit(&synced.output, 1);
    assert_eq!(codes_of(&synced, "objects/"), ["name-unsynced"]);
    assert_eq!(codes_of(&synced, "refs/"), ["name-unsynced"]);
}

#[test]
fn valkey_is_clean_with_always_through_a_rewrite_and_ctrl_c() {
    let (Some(bin), Some(site)) = (installed("valkey-9"), Site::inside(private_dir())) else {
        return;
    };
    let socket = site.dir.join("socket");
    let server = format!(
        "{} --port 0 --unixsocket {}",
        example("valkey-server"),
        socket.display()
    );
    let child = command_at(&site, &bin, &server).spawn().unwrap();
    let ask = |words: &str| {
        stdout(
            &Command::new(bin.join("valkey-cli"))
                .arg("-s")
                .arg(&socket)
                .args(words.split(' '))
                .output()
                .unwrap(),
        )
    };
    wait_until("Valkey to start", || ask("PING").contains("PONG"));
    ask("-r 50 INCR n");
    ask("BGREWRITEAOF");
    wait_until("the rewrite", || {
        ask("INFO persistence").contains("aof_rewrite_in_progress:0")
    });
    ask("-r 50 INCR n");
    signal(child.id(), "INT");
    let traced = site.result(child.wait_with_output().unwrap());
    traced.assert_finds(&[]);
    assert!(traced.json["syncs"].as_u64() > Some(100));
}

#[test]
fn redis_acknowledges_before_it_syncs_unless_it_is_told_always() {
    let Some(bin) = installed("redis-8") else {
        return;
    };
    for (policy, findings) in [
        ("always", &[][..]),
        (
            "everysec",
            &["acknowledged-before-sync appendonlydir/appendonly.aof.1.incr.aof"],
        ),
    ] {
        let Some(site) = Site::new() else { return };
        site.prepare("mkdir appendonlydir");
        let script = format!(
            "PATH='{}':$PATH; redis-server --port 0 --unixsocket socket --appendonly yes --appendfsync {policy} >&2 &
             until redis-cli -s socket ping >/dev/null 2>&1; do sleep 0.1; done
             for n in 1 2 3 4 5; do redis-cli -s socket incr n; done; redis-cli -s socket shutdown >&2; wait",
            bin.display()
        );
        site.shell("--acks", &script).assert_finds(findings);
    }
}

#[test]
fn postgresqls_log_is_durable_at_each_commit_only_with_fsync_and_this_takes_no_root() {
    let Some(bin) = debian_postgres().filter(|_| has_tool("strace")) else {
        return;
    };
    let cluster = Cluster::new(bin.clone());
    let dir = cluster.dir.path();
    // Another user may not be able to reach the build.
    fs::copy(SYNCPROBE, dir.join("syncprobe")).unwrap();
    write_commits(&dir.join("commits"));
    let trace = |command: &str| {
        let mut shell = in_shell(unprivileged("sh".into()), dir, &bin, command);
        let output = shell
            .env("PGHOST", dir)
            .env("PGUSER", "test")
            .env("PGDATABASE", "postgres")
            .output()
            .unwrap();
        Traced {
            output,
            json: read_json(&dir.join("result.json")),
        }
    };
    let of_the_log = example("pg_wal");
    let durable = trace(&of_the_log);
    durable.assert_finds(&[]);
    assert_eq!(durable.json["acks"], 20);

    let of_everything = trace(&of_the_log.replace("data/pg_wal", "data"));
    assert_exit(&of_everything.output, 1);
    assert!(codes_of(&of_everything, "pg_wal").is_empty());
    assert!(message(&of_everything.output).contains("has no finding. If the program rebuilds"));

    cluster.append("fsync = off\n");
    let unsafe_server = trace(&of_the_log);
    assert_eq!(unsafe_server.json["syncs"], 0);
    assert_eq!(
        codes_of(&unsafe_server, "0000"),
        ["acknowledged-before-sync", "data-unsynced"]
    );
}
