//! `audit`, against the engines' own programs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{
    assert_exit, has_tool, message, names_in, stderr, stdout, syncprobe, temp_dir,
};
use crate::records;
use crate::servers::{MysqlFamily, debian_mariadb, debian_postgres, installed, run};

const PASSWORD: &str = "hunter2";

const WORST_POSTGRES: &str = "\
fsync = off\nsynchronous_commit = 'off'\nfull_page_writes = false\ndata_sync_retry = on\n";
const WORST_MYSQL: &str = "[mysqld]
log-bin\nsync-binlog = 100\ninnodb_flush_log_at_trx_commit = 2\nskip-innodb-doublewrite
innodb_flush_method = O_DIRECT_NO_FSYNC
loose-binlog-error-action = IGNORE_ERROR\nloose-debug-no-sync\nloose-sync-frm = 0\n";

/// A directory of config files, and the programs that read them.
struct Site {
    dir: TempDir,
    bin: PathBuf,
}

impl Site {
    fn new(bin: PathBuf) -> Site {
        let dir = temp_dir();
        Site { dir, bin }
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn audit(&self, config: &Path, flags: &[&str]) -> Output {
        let mut command = syncprobe();
        command.arg("audit").arg(config).args(flags);
        let output = command.arg("--bindir").arg(&self.bin).output().unwrap();
        assert!(!(stdout(&output) + &stderr(&output)).contains(PASSWORD));
        output
    }

    #[track_caller]
    fn json(&self, config: &Path, flags: &[&str]) -> Value {
        let output = self.audit(config, &[flags, &["--json"]].concat());
        assert_ne!(stdout(&output), "", "{}", stderr(&output));
        let audit: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_exit(&output, i32::from(audit["can_lose_data"] == true));
        audit
    }

    /// The lines that it says to put instead.
    #[track_caller]
    fn remedies(&self, config: &Path) -> Vec<String> {
        lines(&self.json(config, &[])["risks"])
    }
}

fn lines(entries: &Value) -> Vec<String> {
    let entries = entries.as_array().unwrap().iter();
    (entries.map(|entry| entry["line"].as_str().unwrap().to_owned())).collect()
}

fn every_postgres() -> impl Iterator<Item = Site> {
    let others = ["postgresql-12", "postgresql-18"].map(installed);
    let all = [debian_postgres()].into_iter().chain(others);
    all.flatten().map(Site::new)
}

fn every_mysql_and_mariadb() -> impl Iterator<Item = Site> {
    let others = ["mysql-8.0", "mysql-8.4", "mysql-9"].map(installed);
    let all = [debian_mariadb()].into_iter().chain(others);
    all.flatten().map(Site::new)
}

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
        assert!(notes.contains("ALTER SYSTEM stored was not seen"));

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
    let audit = site.json(&site.write("my.cnf", "[mysqld]\nport = 1\n"), &[]);
    let notes = audit["notes"].to_string();
    assert!(notes.contains("SET PERSIST stored was not seen"));
}

#[test]
fn our_file_added_to_the_worst_config_leaves_nothing_to_report() {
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
            assert_eq!(site.remedies(&config), [""; 0], "{ours}");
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
