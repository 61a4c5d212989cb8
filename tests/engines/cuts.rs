//! Each engine under `powercut program`: an unsafe config loses commits, and the same config with
//! our file added to it loses none. `audit` of the running server must have foretold which.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::servers::{debian_mariadb, debian_postgres, installed, run};
use crate::common::drive::{Drive, rig_available};
use crate::common::{SYNCPROBE, assert_exit, has_tool, read_json, temp_dir};

const CUTS: usize = 6;

/// What `recommend` writes after a real run on a model drive.
fn our_file(engine: &str) -> Option<String> {
    let (drive, out) = (Drive::start("--flush-us 1000")?, temp_dir());
    let mut measure = drive.syncprobe();
    measure.arg("run").arg(&drive.mnt).arg("--out");
    run(measure
        .arg(out.path())
        .args(["--matrix", engine, "--time", "3s"]));
    let mut recommend = Command::new(SYNCPROBE);
    recommend.arg("recommend").arg(out.path());
    Some(run(recommend.args(["--for", engine])))
}

#[track_caller]
fn cut(engine: &str, bin: &Path, config: &str, cuts: usize, code: i32) -> Value {
    let dir = temp_dir();
    fs::write(dir.path().join("config"), config).unwrap();
    let name = if engine == "mysql" { "mariadb" } else { engine };
    let script = format!(
        "{}/tests/engines/cuts/{name}.sh",
        env!("CARGO_MANIFEST_DIR")
    );
    let mut command = Command::new(SYNCPROBE);
    command.args(["powercut", "program", "--json", "--seed=1", "--timeout=2m"]);
    command.arg(format!("--cuts={cuts}"));
    command.args(["setup", "write", "verify"].map(|step| format!("--{step}=\"$SCRIPT\" {step}")));
    command.env("SCRIPT", script).env("BIN", bin);
    let audit = dir.path().join("audit.json");
    command.env("SYNCPROBE", SYNCPROBE).env("AUDIT", &audit);
    let output = command.env("CONFIG", dir.path().join("config")).output();
    let output = output.unwrap();
    assert_exit(&output, code);
    if engine != "sqlite" {
        let audit = read_json(&audit);
        assert_eq!(audit["can_lose_data"], code == 1, "{audit:#}");
        assert_eq!(audit["not_covered"], serde_json::json!([]));
    }
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Each of `unsafe_configs` is cut alone, and all of them together with our file after them.
fn only_our_file_keeps_every_commit(engine: &str, bin: &Path, unsafe_configs: &[&str]) {
    let Some(ours) = our_file(engine) else { return };
    let kept = cut(engine, bin, &(unsafe_configs.concat() + &ours), CUTS, 0);
    assert_eq!(kept["cuts"].as_array().unwrap().len(), CUTS);
    for config in unsafe_configs {
        assert_loses_commits(engine, bin, config);
    }
}

fn assert_loses_commits(engine: &str, bin: &Path, config: &str) {
    // They end at the first loss.
    let lost = cut(engine, bin, config, 40, 1);
    // The engine must have recovered and counted, rather than failed to start.
    let last = lost["cuts"].as_array().unwrap().last().unwrap();
    let said = last["output"].as_str().unwrap();
    assert!(said.contains("commits survived"), "{config}: {lost}");
}

#[test]
fn postgresql_keeps_every_commit_only_with_our_file() {
    if let Some(bin) = debian_postgres().filter(|_| has_tool("setpriv")) {
        let unsafe_configs = ["fsync = off\n"];
        only_our_file_keeps_every_commit("postgres", &bin, &unsafe_configs);
    }
}

/// Our file leaves this setting to its owner, and `audit` gives the line.
#[test]
fn postgresql_loses_commits_with_synchronous_commit_off() {
    if let Some(bin) = debian_postgres().filter(|_| rig_available("ext4")) {
        assert_loses_commits("postgres", &bin, "synchronous_commit = off\n");
    }
}

#[test]
fn mariadb_keeps_every_commit_only_with_our_file() {
    if let Some(bin) = debian_mariadb().filter(|_| has_tool("mariadb")) {
        let unsafe_configs = [
            "[mysqld]\ninnodb_flush_log_at_trx_commit = 2\n",
            // Its default.
            "[mysqld]\nsync_binlog = 0\n",
        ];
        only_our_file_keeps_every_commit("mariadb", &bin, &unsafe_configs);
    }
}

#[test]
fn mysql_keeps_every_commit_only_with_our_file() {
    if let Some(bin) = installed("mysql-8.4").filter(|_| has_tool("mariadb")) {
        let unsafe_config = "[mysqld]\ninnodb_flush_log_at_trx_commit = 0\nsync_binlog = 0\n";
        only_our_file_keeps_every_commit("mysql", &bin, &[unsafe_config]);
    }
}

#[test]
fn valkey_keeps_every_write_only_with_our_file() {
    if let Some(bin) = installed("valkey-9") {
        let unsafe_configs = ["appendonly yes\nappendfsync everysec\n", "appendonly no\n"];
        only_our_file_keeps_every_commit("redis", &bin, &unsafe_configs);
    }
}

#[test]
fn redis_keeps_every_write_only_with_our_file() {
    if let Some(bin) = installed("redis-8") {
        only_our_file_keeps_every_commit("redis", &bin, &["appendonly yes\n"]);
    }
}

#[test]
fn sqlite_keeps_every_commit_only_with_our_file() {
    if has_tool("sqlite3") {
        let unsafe_config = "PRAGMA journal_mode = WAL;\nPRAGMA synchronous = NORMAL;\n";
        only_our_file_keeps_every_commit("sqlite", Path::new(""), &[unsafe_config]);
    }
}
