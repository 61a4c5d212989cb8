//! `audit`, against the engines' own programs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::records;
use super::servers::{MysqlFamily, debian_mariadb, debian_postgres, installed, run};
use super::site::{PASSWORD, Site, every_mysql_and_mariadb, every_postgres, lines};
use crate::common::{assert_exit, has_tool, message, names_in, stderr, stdout, syncprobe};

const WORST_POSTGRES: &str = "\
fsync = off\nsynchronous_commit = 'off'\nfull_page_writes = false\ndata_sync_retry = on\n";
const WORST_MYSQL: &str = "[mysqld]
log-bin\nsync-binlog = 100\ninnodb_flush_log_at_trx_commit = 2\nskip-innodb-doublewrite
innodb_flush_method = O_DIRECT_NO_FSYNC
loose-binlog-error-action = IGNORE_ERROR\nloose-debug-no-sync\nloose-sync-frm = 0\n";

#[test]
fn postgresql_is_read_through_includes_and_alter_system() {
    for site in every_postgres() {
        let text = format!(
            "fsync = on\r\n# full_page_writes = off\r\ninclude_dir 'conf.d'\r\n\
             primary_conninfo = 'password={PASSWORD}'\r\nsynchronous_commit = remote_apply"
        );
        let config = site.write("postgresql.conf", text);
        site.write("conf.d/a.conf", "");
        let audit = site.json(&config, &[]);
        assert_eq!(audit["can_lose_data"], false);
        let notes = audit["notes"].to_string();
        assert!(notes.contains("judged by itself"));

        site.write("conf.d/a.conf", "FSync = 0\n");
        site.write("postgresql.auto.conf", "synchronous_commit = 'off'\n");
        let before = names_in(site.dir.path());
        let audit = site.json(&config, &[]);
        let expected = ["fsync = on", "synchronous_commit = on"];
        assert_eq!(lines(&audit["risks"]), expected);
        assert_eq!(audit["risks"][0]["reset"], Value::Null);
        let reset = "ALTER SYSTEM RESET synchronous_commit;";
        assert_eq!(audit["risks"][1]["reset"], reset);
        let text = stdout(&site.audit(&config, &[]));
        assert!(text.contains("UNSAFE: fsync = off") && text.contains(reset));
        assert!(text.lines().all(|it| it.len() <= 80 || it.contains('/')));
        assert_eq!(names_in(site.dir.path()), before);
    }
}

#[test]
fn option_files_are_read_through_sections_and_includes() {
    for site in every_mysql_and_mariadb() {
        let dir = site.dir.path().display();
        let text = format!(
            "[client]\npassword = {PASSWORD}\n[mysqldump]\ninnodb_doublewrite = 0\n\
             [mysqld]\ndatadir = {dir}/data\nlog-error = {dir}/data/log\nlog-bin = {dir}/data/bin\n\
             report-password = {PASSWORD}\ninnodb_flush_log_at_trx_commit = 0\nsync_binlog = 1\n\
             [server]\ninnodb-flush-log-at-trx-commit = 1\n!includedir {dir}/conf.d\n"
        );
        let config = site.write("my.cnf", text);
        site.write("data/only", "");
        site.write("conf.d/a.cnf", "");
        assert_eq!(site.remedies(&config), [""; 0]);
        site.write("conf.d/a.cnf", "[mysqld]\r\nloose-sync-binlog=0\r\n");
        assert_eq!(site.remedies(&config), ["sync_binlog = 1"]);
        site.write("conf.d/b.cnf", "[mysqld]\nskip-log-bin\n");
        assert_eq!(site.remedies(&config), [""; 0]);
        assert_eq!(names_in(&site.dir.path().join("data")), ["only"]);
    }
}

#[test]
fn what_a_real_server_persisted_overrides_its_file() {
    let Some(bin) = installed("mysql-8.4").filter(|_| has_tool("mariadb")) else {
        return;
    };
    let (family, site) = (MysqlFamily::mysql(&bin), Site::new(bin));
    family.start("").query(&format!(
        "SET PERSIST innodb_flush_log_at_trx_commit = 2, init_connect = 'DO \"{PASSWORD}\"';
         SET PERSIST_ONLY innodb_flush_method = 'nosync'"
    ));
    let text = format!("[mysqld]\ndatadir = {}\n", family.datadir().display());
    let audit = site.json(&site.write("my.cnf", &text), &[]);
    let expected = [
        "innodb_flush_log_at_trx_commit = 1",
        "innodb_flush_method = fsync",
    ];
    assert_eq!(lines(&audit["risks"]), expected);
    let reset = &audit["risks"][1]["reset"];
    assert_eq!(reset, "RESET PERSIST innodb_flush_method;");
    let ignoring = site.write("my.cnf", text + "persisted_globals_load = OFF\n");
    assert_eq!(site.remedies(&ignoring), [""; 0]);
}

#[test]
fn our_file_added_to_the_worst_config_leaves_only_the_choice_of_synchronous_commit() {
    let postgres = every_postgres().map(|site| (site, "postgresql.conf", WORST_POSTGRES));
    let mysql = every_mysql_and_mariadb().map(|site| (site, "my.cnf", WORST_MYSQL));
    for (site, name, worst) in postgres.chain(mysql) {
        let audit = site.json(&site.write(name, worst), &[]);
        let expected = match audit["engine"].as_str().unwrap() {
            "postgres" => 4,
            "mysql" => 5,
            _ => 6,
        };
        assert_eq!(lines(&audit["risks"]).len(), expected, "{audit}");
        let records = records::varied(site.dir.path());
        for record in [records.first().unwrap(), records.last().unwrap()] {
            let mut recommend = syncprobe();
            recommend.arg("recommend").arg(record).arg("--for");
            let ours = run(recommend.arg(audit["engine"].as_str().unwrap()));
            let config = site.write(name, worst.to_owned() + &ours);
            let left = (name == "postgresql.conf").then_some("synchronous_commit = on");
            assert_eq!(site.remedies(&config), left.as_slice(), "{ours}");
        }
    }
}

#[test]
fn a_record_adds_its_changes_and_its_verdict() {
    let Some(site) = debian_postgres().map(Site::new) else {
        return;
    };
    let records = records::varied(site.dir.path());
    let config = site.write("postgresql.conf", "synchronous_commit = remote_apply\n");
    let with = |record: &Path| site.json(&config, &["--record", record.to_str().unwrap()]);
    assert_eq!(lines(&with(&records[0])["changes"]), [""; 0]);
    let faster = with(&records[2]);
    let expected = ["wal_sync_method = open_datasync"];
    assert_eq!(lines(&faster["changes"]), expected);
    assert_eq!(faster["can_lose_data"], false);
    assert_eq!(with(records.last().unwrap())["can_lose_data"], true);
}

#[test]
fn a_file_that_the_server_would_refuse_or_ignore_never_passes() {
    let refused = |site: &Site, config: &Path, cause: &str| {
        let output = site.audit(config, &[]);
        assert_exit(&output, 2);
        assert!(message(&output).contains(cause), "{}", stderr(&output));
    };
    for site in every_postgres() {
        for (text, cause) in [
            (format!("primary_conninfo = a {PASSWORD}\n"), "line 1"),
            (format!("fsync = {PASSWORD}\n"), "fsync"),
            ("include 'absent.conf'\n".to_owned(), "absent.conf"),
            ("wal_level = minimal\n".to_owned(), "max_wal_senders"),
            ("appendonly yes\n".to_owned(), "Redis"),
            ("\u{feff}fsync = off\n".to_owned(), "byte-order mark"),
        ] {
            refused(&site, &site.write("postgresql.conf", text), cause);
        }
    }
    for site in every_mysql_and_mariadb() {
        let utf16: Vec<u8> = (WORST_MYSQL.encode_utf16().flat_map(u16::to_le_bytes)).collect();
        refused(&site, &site.write("my.cnf", utf16), "UTF-16");
        let one_line = site.write("my.cnf", WORST_MYSQL.replace('\n', "\r"));
        refused(&site, &one_line, "CR alone");
        let bad_value = format!("[mysqld]\nsync_binlog = {PASSWORD}\n");
        refused(&site, &site.write("my.cnf", bad_value), "sync_binlog");
        let misspelt = site.write("my.cnf", "[mysqld]\ninnodb_flush_log_at_trx_comit = 1\n");
        refused(
            &site,
            &misspelt,
            "line 2 (is it meant to be innodb_flush_log_at_trx_commit?)",
        );
        let config = site.write("my.cnf", WORST_MYSQL);
        fs::set_permissions(&config, fs::Permissions::from_mode(0o666)).unwrap();
        refused(&site, &config, "writable");
    }
}

#[test]
fn without_the_program_or_the_file_it_says_what_to_do() {
    let site = Site::new(PathBuf::from("/"));
    let (config, unknown) = (site.write("postgresql.conf", ""), site.write("x", ""));
    for (file, flags, remedy) in [
        (&config, &[][..], "install the package postgresql"),
        (&config, &["--for", "mariadb"], "mariadb-server"),
        (&config, &["--for", "sqlite"], "syncprobe recommend"),
        (&unknown, &[], "give --for"),
        (&site.dir.path().join("absent.conf"), &[], "absent.conf"),
    ] {
        let output = site.audit(file, flags);
        assert_exit(&output, 2);
        assert!(message(&output).contains(remedy), "{}", stderr(&output));
    }
}

#[test]
fn no_password_is_shown_however_its_line_is_mistyped() {
    let postgres = debian_postgres().map(|bin| (bin, "postgresql.conf", "", "primary_conninfo"));
    let family = [debian_mariadb(), installed("mysql-8.4")]
        .into_iter()
        .flatten();
    let family = family.map(|bin| (bin, "my.cnf", "[mysqld]\n", "report_password"));
    for (bin, file, group, name) in postgres.into_iter().chain(family) {
        let site = Site::new(bin);
        for mistyped in [
            "NAME SECRET",
            "NAME: SECRET",
            "NAMESECRET",
            "NAME_x = 'SECRET'",
            "NAME = 'a\nSECRET'",
            "NAME = \"a' 'SECRET",
            "SECRET",
            "default_storage_engine = InnoDB NAME = SECRET",
            "fsync = 'on NAME = SECRET'",
            "init_file = /a NAME=SECRET",
            "!include /a NAME=SECRET",
            "include '/a NAME=SECRET'",
            "[mysqld2 NAME=SECRET]\nsync_binlog = 0",
        ] {
            let line = mistyped.replace("NAME", name).replace("SECRET", PASSWORD);
            let config = site.write(file, format!("{group}{line}\n"));
            // It asserts that the password is in neither stream.
            assert!(!stderr(&site.audit(&config, &[])).contains("panicked"));
        }
    }
}

#[test]
fn each_instance_and_each_script_that_the_server_runs_is_judged() {
    for site in [debian_mariadb(), installed("mysql-8.4")]
        .into_iter()
        .flatten()
        .map(Site::new)
    {
        let audit =
            |lines: &str| site.json(&site.write("my.cnf", format!("[mysqld]\n{lines}\n")), &[]);
        for group in ["mysqld2", "mysqld.replica", "mysqld@b"] {
            let risks = &audit(&format!("[{group}]\ninnodb_flush_log_at_trx_commit = 0"))["risks"];
            assert_eq!(lines(risks), ["innodb_flush_log_at_trx_commit = 1"]);
            assert_eq!(risks[0]["instance"], group);
        }
        for (sql, result) in [
            ("SET GLOBAL innodb_flush_log_at_trx_commit = 0;", "fail"),
            ("CALL tuning.apply();", "cannot-judge"),
            ("SET GLOBAL max_connections = 5;", "pass"),
        ] {
            let script = site.write("init.sql", sql);
            let audit = audit(&format!("init_file = {}", script.display()));
            assert_eq!(audit["result"], result, "{sql}");
        }
        for (line, result) in [
            ("default_storage_engine = MRG_MyISAM", "fail"),
            ("default_storage_engine = HEAP", "fail"),
            ("default_storage_engine = RocksDB", "cannot-judge"),
            ("innodb_force_recovery = 2", "cannot-judge"),
        ] {
            assert_eq!(audit(line)["result"], result, "{line}");
        }
        let slow = audit("innodb_flush_log_at_trx_commit = 2\ninnodb_flush_log_at_timeout = 2700");
        assert!(
            slow["risks"][0]["can_lose"]
                .to_string()
                .contains("45 minutes")
        );
    }
}
