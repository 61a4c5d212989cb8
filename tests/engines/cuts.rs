//! Each engine under `powercut program`: an unsafe config loses commits, and the same config with
//! our file added to it loses none.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::servers::{debian_mariadb, debian_postgres, run};
use crate::common::drive::{Drive, rig_available};
use crate::common::{SYNCPROBE, assert_exit, has_tool, temp_dir};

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
    let script = format!(
        "{}/tests/engines/cuts/{engine}.sh",
        env!("CARGO_MANIFEST_DIR")
    );
    let mut command = Command::new(SYNCPROBE);
    command.args(["powercut", "program", "--json", "--seed=1", "--timeout=2m"]);
    command.arg(format!("--cuts={cuts}"));
    command.args(["setup", "write", "verify"].map(|step| format!("--{step}=\"$SCRIPT\" {step}")));
    command.env("SCRIPT", script).env("BIN", bin);
    let output = command.env("CONFIG", dir.path().join("config")).output();
    let output = output.unwrap();
    assert_exit(&output, code);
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
fn sqlite_keeps_every_commit_only_with_our_file() {
    if has_tool("sqlite3") {
        let unsafe_config = "PRAGMA journal_mode = WAL;\nPRAGMA synchronous = NORMAL;\n";
        only_our_file_keeps_every_commit("sqlite", Path::new(""), &[unsafe_config]);
    }
}
