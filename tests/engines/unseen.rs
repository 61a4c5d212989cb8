//! Each read that `audit` makes fails in turn, where just one read would have shown the risk.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::servers::{MysqlFamily, debian_mariadb, debian_postgres, installed, private_dir};
use super::site::Site;
use crate::common::strace::{assert_no_lost_read_passes, traced};
use crate::common::{assert_exit, has_tool, is_root, message, stdout, syncprobe};

/// `files` are those that hold the risk or lead to it. Each is also closed to the engine's program.
fn never_passes(site: &Site, config: &Path, flags: &[&Path], files: &[PathBuf]) {
    if !has_tool("strace") {
        return;
    }
    let trace = site.dir.path().join("trace");
    let audit = |options: &str| {
        let mut command = traced(Command::new("strace"), &trace, options);
        command
            .arg("audit")
            .arg(config)
            .args(flags)
            .arg("--bindir")
            .arg(&site.bin);
        command.output().unwrap()
    };
    assert_no_lost_read_passes(&trace, config, audit);
    for file in files {
        // MariaDB opens a directory with a slash at its end.
        let output = audit(&format!(
            "-f --quiet=path-resolution -P {0} -P {0}/ -e trace=openat -e inject=openat:error=EACCES",
            file.display()
        ));
        assert_exit(&output, 4);
        let said = stdout(&output) + &message(&output);
        assert!(
            said.contains(file.to_str().unwrap()) && said.contains("permission"),
            "{said}"
        );
    }
}

fn postgres_site() -> Option<(Site, PathBuf)> {
    let site = Site::new(debian_postgres()?);
    let data = site
        .write("data/PG_VERSION", "15\n")
        .parent()?
        .display()
        .to_string();
    let text = format!(
        "data_directory = '{data}'\ninclude_dir 'conf.d'\ninclude_if_exists 'extra.conf'\n"
    );
    site.write("etc/conf.d/a.conf", "");
    let config = site.write("etc/postgresql.conf", text);
    Some((site, config))
}

fn postgresql_with(file: &str, text: &str) {
    if let Some((site, config)) = postgres_site() {
        assert_eq!(site.json(&config, &[])["result"], "pass");
        never_passes(
            &site,
            &config,
            &[],
            &[site.write(file, text), config.clone()],
        );
    }
}

#[test]
fn in_what_alter_system_stored() {
    postgresql_with("data/postgresql.auto.conf", "fsync = 'off'\n");
}

#[test]
fn in_an_optional_include() {
    postgresql_with("etc/extra.conf", "fsync = off\n");
}

#[test]
fn in_the_last_command_line() {
    postgresql_with(
        "data/postmaster.opts",
        "/bin/postgres \"-c\" \"fsync=off\"\n",
    );
}

#[test]
fn in_the_volume_of_the_log() {
    let Some((site, config)) = postgres_site() else {
        return;
    };
    let (data, record) = (site.dir.path().join("data"), site.dir.path().join("record"));
    syncprobe()
        .arg("check")
        .arg(&data)
        .arg("--time=1s")
        .arg("--out")
        .arg(&record)
        .output()
        .unwrap();
    let memory = tempfile::tempdir_in("/dev/shm").unwrap();
    symlink(&memory, data.join("pg_wal")).unwrap();
    never_passes(&site, &config, &["--record".as_ref(), &record], &[]);
}

#[test]
fn in_the_script_that_an_included_directory_names() {
    let Some(site) = debian_mariadb().map(Site::new) else {
        return;
    };
    let script = site.write(
        "init.sql",
        "SET GLOBAL innodb_flush_log_at_trx_commit = 0;\n",
    );
    let included = site.write(
        "conf.d/a.cnf",
        format!("[mysqld]\ninit_file = {}\n", script.display()),
    );
    let dir = included.parent().unwrap().to_owned();
    let config = site.write(
        "my.cnf",
        format!("[mysqld]\n!includedir {}\n", dir.display()),
    );
    never_passes(
        &site,
        &config,
        &[],
        &[script, included, dir, config.clone()],
    );
}

#[test]
fn in_what_set_persist_stored() {
    let Some(site) = installed("mysql-8.4").map(Site::new) else {
        return;
    };
    let stored = r#"{"Version": 2, "mysql_dynamic_variables": {"sync_binlog": {"Value": "0"}}}"#;
    let stored = site.write("data/mysqld-auto.cnf", stored);
    let config = site.write(
        "my.cnf",
        format!(
            "[mysqld]\ndatadir = {}\n",
            stored.parent().unwrap().display()
        ),
    );
    never_passes(&site, &config, &[], &[stored]);
}

#[test]
fn in_the_command_line_of_a_running_server() {
    let Some(bin) = debian_mariadb().filter(|_| has_tool("mariadb")) else {
        return;
    };
    let (family, site) = (MysqlFamily::mariadb(&bin), Site::new(bin));
    let data = family.datadir();
    fs::create_dir(&data).unwrap();
    let pid_file = data.with_file_name("pid");
    let text = format!(
        "[mysqld]\ndatadir = {}\npid_file = {}\n",
        data.display(),
        pid_file.display()
    );
    fs::write(family.option_file(), text).unwrap();
    let _server = family.start_again(&["--innodb-flush-log-at-trx-commit=0"]);
    never_passes(&site, &family.option_file(), &[], &[]);
}

#[test]
fn a_safe_value_that_only_root_may_read_earns_no_pass() {
    if !is_root() {
        return;
    }
    let postgres = "data_directory = 'DIR'\nfsync = off\ninclude_if_exists 'DIR/mended.cnf'\n";
    let mariadb = "[mysqld]\ndatadir = DIR\ninnodb_doublewrite = 0\n!include DIR/mended.cnf\n";
    for (bin, name, text, mended) in [
        (debian_postgres(), "a.conf", postgres, "fsync = on\n"),
        (
            debian_mariadb(),
            "a.cnf",
            mariadb,
            "[mysqld]\ninnodb_doublewrite = 1\n",
        ),
    ] {
        let Some(site) = bin.map(Site::new) else {
            continue;
        };
        let dir = private_dir();
        let (config, included) = (dir.path().join(name), dir.path().join("mended.cnf"));
        fs::write(&config, text.replace("DIR", dir.path().to_str().unwrap())).unwrap();
        fs::write(&included, mended).unwrap();
        for (mode, result) in [(0o644, "pass"), (0o600, "cannot-judge")] {
            fs::set_permissions(&included, fs::Permissions::from_mode(mode)).unwrap();
            assert_eq!(site.json(&config, &[])["result"], result, "{name}");
        }
    }
}
