//! The volumes under a server, and showing that it is on this machine.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use super::redis::SAFE;
use super::*;
use crate::common::drive::Drive;
use crate::common::{SYNCPROBE, has_tool, is_root, names_in};
use crate::engines::servers::{
    MysqlFamily, debian_mariadb, debian_postgres, installed, private_dir, run,
};

/// A directory in memory that any user can write to.
fn in_memory() -> tempfile::TempDir {
    let open = std::os::unix::fs::PermissionsExt::from_mode(0o777);
    let dir = tempfile::tempdir_in("/dev/shm").unwrap();
    fs::set_permissions(&dir, open).unwrap();
    dir
}

#[test]
fn a_log_or_a_tablespace_in_memory_is_unsafe() {
    let Some(cluster) = debian_postgres().map(Cluster::new) else {
        return;
    };
    let (client, memory) = (psql(&cluster, "test"), in_memory());
    cluster.start("");
    let space = memory.path().join("space");
    run(crate::engines::servers::unprivileged("mkdir".into()).arg(&space));
    cluster.query(&format!(
        "CREATE TABLESPACE fast LOCATION '{}'",
        space.display()
    ));
    only_risk(&client, "tablespace:fast", "storage", "tmpfs");
    cluster.query("DROP TABLESPACE fast");
    cluster.stop();

    let log = cluster.data().join("pg_wal");
    run(Command::new("mv").arg(&log).arg(memory.path()));
    symlink(memory.path().join("pg_wal"), log).unwrap();
    cluster.start("");
    only_risk(&client, "pg_wal", "storage", "tmpfs");
}

#[test]
fn a_binary_log_or_a_linked_table_in_memory_is_unsafe() {
    let Some(bin) = debian_mariadb().filter(|_| has_tool("mariadb")) else {
        return;
    };
    let (family, memory) = (MysqlFamily::mariadb(&bin), in_memory());
    let client = words(&["mariadb", "--no-defaults", &family.socket_option()]);
    let memory = memory.path().display();
    let server = family.start(&format!(
        "[mysqld]\nsync_binlog = 1\nlog_bin = {memory}/binlog\n"
    ));
    only_risk(&client, "log_bin_basename", "storage", "tmpfs");
    drop(server);
    let server = family.start("[mysqld]\n");
    server.query(&format!(
        "CREATE DATABASE d; CREATE TABLE d.t (n int) DATA DIRECTORY = '{memory}'"
    ));
    only_risk(&client, "d/t.isl", "storage", "tmpfs");
}

#[test]
fn a_tablespace_of_mysql_in_memory_is_unsafe() {
    let Some(bin) = installed("mysql-8.4").filter(|_| has_tool("mariadb")) else {
        return;
    };
    let (family, memory) = (MysqlFamily::mysql(&bin), in_memory());
    let client = words(&["mariadb", "--no-defaults", &family.socket_option()]);
    let memory = memory.path().display();
    let server = family.start(&format!("[mysqld]\ninnodb_directories = {memory}\n"));
    assert_passes(&client);
    server.query(&format!(
        "CREATE DATABASE d; CREATE TABLE d.t (n int) DATA DIRECTORY = '{memory}'"
    ));
    only_risk(&client, "tablespace", "storage", "tmpfs");
}

/// Runs `script` while a safe Valkey serves from `$DATA`. `$WRAP` is put before the server.
fn beside_valkey(mut shell: Command, bin: &Path, script: &str) -> Output {
    let dir = private_dir();
    fs::write(dir.path().join("conf"), SAFE).unwrap();
    let whole = format!(
        r#"cli() {{ "$BIN/valkey-cli" -s "$DIR/socket" "$@"; }}
        audit() {{ $OUTSIDE "$SYNCPROBE" audit --json "$@" -- "$BIN/valkey-cli" -s "$DIR/socket"; }}
        serve() {{
            "$@" "$BIN/valkey-server" "$DIR/conf" --port 0 --unixsocket "$DIR/socket" --dir "$DATA" >/dev/null &
            trap 'cli shutdown nosave; wait' EXIT
            until cli ping >/dev/null 2>&1; do kill -0 $! || exit 9; sleep 0.05; done
        }}
        DATA=${{MNT:-$DIR}}
        {script}"#
    );
    shell
        .args(["-c", &whole])
        .env("BIN", bin)
        .env("DIR", dir.path());
    shell.env("SYNCPROBE", SYNCPROBE).output().unwrap()
}

#[test]
fn a_path_that_exists_here_does_not_make_the_server_local() {
    let Some(bin) = installed("valkey-9").filter(|_| is_root() && has_tool("unshare")) else {
        return;
    };
    let elsewhere = |flags: &str| {
        let script = format!("serve; OUTSIDE='unshare --pid --fork --mount-proc' audit {flags}");
        parsed(&beside_valkey(Command::new("sh"), &bin, &script))
    };
    let found = elsewhere("");
    assert_eq!(found["result"], "pass");
    assert_eq!(texts(&found, "not_covered"), ["next-start", "storage"]);
    assert!(found["directories"][0]["volume"].is_null());
    assert_eq!(elsewhere("--measure")["result"], "cannot-judge");
    // Its next start is out of sight there, so a change counts only once it is saved.
    let after = |commands: &str| {
        let script = format!(
            "serve; ({commands}) >/dev/null; OUTSIDE='unshare --pid --fork --mount-proc' audit"
        );
        parsed(&beside_valkey(Command::new("sh"), &bin, &script))["result"].clone()
    };
    let set = "cli config set appendfsync always";
    assert_eq!(after(set), "cannot-judge");
    assert_eq!(after(&format!("{set}; cli config rewrite")), "pass");
}

#[test]
fn a_container_is_judged_by_its_own_mounts() {
    let Some(bin) = installed("valkey-9").filter(|_| has_tool("unshare")) else {
        return;
    };
    let Some(drive) = Drive::start("") else {
        return;
    };
    let contained = |mount: &str, flags: &str| {
        let script = format!(
            r#"mkdir -p "$MNT/volume" "$DIR/data"; DATA=$DIR/data; export DATA
            serve unshare --mount --pid --fork sh -c 'mount {mount} "$DATA" && exec "$@"' sh
            audit {flags}"#
        );
        parsed(&beside_valkey(drive.command("sh"), &bin, &script))
    };
    let found = contained("-t tmpfs none", "");
    assert_eq!(text(open(&found, "risks")[0], "source"), "tmpfs");
    let found = contained(r#"--bind "$MNT/volume""#, "--measure");
    assert_eq!(found["result"], "pass", "{found:#}");
    assert!(
        text(&found["directories"][0], "volume").contains("loop"),
        "{found:#}"
    );
    assert_eq!(found["measured"], true);
    let mounted_late = r#"DATA=$DIR/data; mkdir "$DATA"; serve; mount --bind "$MNT/volume" "$DATA"
        audit; status=$?; umount "$DATA"; exit $status"#;
    let found = parsed(&beside_valkey(drive.command("sh"), &bin, mounted_late));
    assert!(text(open(&found, "unseen")[0], "what").contains("after the server started"));
    assert_eq!(
        names_in(&drive.seen_from_outside().join("volume")),
        ["appendonlydir"]
    );
}

#[test]
fn a_measurement_gives_the_price_and_finds_a_drive_that_fails() {
    let Some(bin) = installed("valkey-9") else {
        return;
    };
    let on_drive = |flags: &str, script: &str| {
        let drive = Drive::start(flags)?;
        Some(parsed(&beside_valkey(drive.command("sh"), &bin, script)))
    };
    let Some(failing) = on_drive(
        "",
        r#"serve; "$CTL" fail-after 20 >/dev/null; audit --measure"#,
    ) else {
        return;
    };
    assert_eq!(open(&failing, "risks")[0]["part"], "storage", "{failing:#}");
    let relaxed = on_drive(
        "--flush-us 4000",
        "serve; cli config set appendfsync no >/dev/null; audit --measure",
    )
    .unwrap();
    assert!(
        text(open(&relaxed, "risks")[0], "price").contains(" ms here"),
        "{relaxed:#}"
    );
    let without_barriers = on_drive("--mount-options nobarrier", "serve; audit").unwrap();
    assert_eq!(open(&without_barriers, "risks")[0]["part"], "storage");
}
