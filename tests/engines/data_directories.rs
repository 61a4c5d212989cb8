//! `check` and `audit --record` on the data directory of a real server.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use super::servers::{Cluster, MysqlFamily, debian_postgres, installed, run};
use super::site::Site;
use crate::common::drive::wait_until;
use crate::common::{
    assert_exit, has_tool, message, names_in, read_json, signal, stdout, syncprobe, temp_dir,
};

fn check(dir: &Path, out: &Path, flags: &str) -> Command {
    let mut command = syncprobe();
    command
        .arg("check")
        .arg(dir)
        .arg("--out")
        .arg(out)
        .args(flags.split(' '));
    command
}

#[test]
fn a_log_that_is_linked_to_memory_fails_both() {
    let Some(bin) = debian_postgres() else { return };
    let (site, cluster) = (Site::new(bin.clone()), Cluster::new(bin));
    let (data, out) = (cluster.data(), temp_dir());
    let result_of_check = || {
        let output = check(&data, out.path(), "--time 1s --allow-unknown")
            .output()
            .unwrap();
        (output.status.code(), stdout(&output))
    };
    assert_eq!(result_of_check().0, Some(0));

    let memory = tempfile::tempdir_in("/dev/shm").unwrap();
    fs::remove_dir_all(data.join("pg_wal")).unwrap();
    symlink(&memory, data.join("pg_wal")).unwrap();
    let record = ["--record", out.path().to_str().unwrap()];
    let audit = site.json(&cluster.config(), &record);
    assert!(
        audit["beyond_settings"][0].to_string().contains("pg_wal"),
        "{audit:#}"
    );
    let (exit, text) = result_of_check();
    assert!(exit == Some(1) && text.contains("pg_wal"), "{text}");
    let linked = &read_json(&out.path().join("result.json"))["links"][0];
    assert_eq!(linked["record"]["host"]["filesystem"], "tmpfs");
    assert_eq!(names_in(memory.path()), [""; 0]);

    drop(memory);
    assert_eq!(result_of_check().0, Some(4));
}

/// Does `meanwhile` while `data` is being checked. The scratch directory is somewhere in `parent`.
fn while_checking(mut check: Command, parent: &Path, meanwhile: impl FnOnce()) {
    let scratch_files = || {
        let mut find = Command::new("find");
        stdout(
            &find
                .arg(parent)
                .args(["-path", "*syncprobe-scratch-*/work/*"])
                .output()
                .unwrap(),
        )
    };
    let mut running = check
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("a scratch file", || !scratch_files().is_empty());
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(meanwhile));
    signal(running.id(), "TERM");
    running.wait().unwrap();
    outcome.unwrap();
    assert_eq!(scratch_files(), "");
}

/// Makes `data` a volume of its own for `check` alone, so that nothing can be kept beside it.
fn check_of_a_mount_point(data: &Path, out: &Path) -> Command {
    let script = r#"mount -t tmpfs none "$1" && mkdir "$1/d" && mount --bind /proc/self/cwd/. "$1/d" --no-canonicalize &&
        exec "$0" check "$1/d" --out "$2" --pace 20 --time 2m"#;
    let holder = out.join("holder");
    fs::create_dir(&holder).unwrap();
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-c", script, crate::common::SYNCPROBE]);
    command
        .arg(holder)
        .arg(out.join("results"))
        .current_dir(data);
    command
}

/// A check that can work beside the data directory, and one that must work inside it.
fn both_checks(data: &Path, out: &Path) -> Vec<Command> {
    let inside = crate::common::is_root().then(|| check_of_a_mount_point(data, out));
    let beside = check(data, &out.join("results"), "--pace 20 --time 2m");
    [beside].into_iter().chain(inside).collect()
}

#[test]
fn a_backup_of_postgresql_neither_fails_on_our_files_nor_holds_them() {
    let Some(cluster) = debian_postgres().map(Cluster::new) else {
        return;
    };
    cluster.start("");
    let (out, backup) = (temp_dir(), cluster.dir.path().join("backup"));
    for check in both_checks(&cluster.data(), out.path()) {
        while_checking(check, cluster.dir.path(), || {
            run(cluster
                .program("pg_basebackup")
                .args(["--no-sync", "--checkpoint=fast", "-D"])
                .arg(&backup));
            assert!(!names_in(&backup).concat().contains("syncprobe"));
            fs::remove_dir_all(&backup).unwrap();
        });
    }
    let refused = check(
        &cluster.data(),
        &cluster.data().join("results"),
        "--time 1s",
    )
    .output()
    .unwrap();
    assert_exit(&refused, 2);
    assert!(message(&refused).contains("backups would copy it"));
}

#[test]
fn our_directory_is_never_where_a_server_looks_for_databases() {
    let Some(bin) = installed("mysql-8.4").filter(|_| has_tool("mariadb")) else {
        return;
    };
    let (family, out) = (MysqlFamily::mysql(&bin), temp_dir());
    let (data, before) = (family.datadir(), names_in(&family.datadir()));
    for check in both_checks(&data, out.path()) {
        while_checking(check, data.parent().unwrap(), || {
            assert_eq!(names_in(&data), before)
        });
    }
}
