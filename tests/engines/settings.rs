//! `recommend`: the real engines must accept what it writes, and read the same values back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::records;
use super::servers::{Cluster, MysqlFamily, debian_mariadb, debian_postgres, installed, run};
use crate::common::{self, assert_exit, has_tool, message, stderr, stdout, syncprobe};

/// What `recommend` wrote for one record.
struct Advice {
    conf: String,
    sql: String,
    /// The recommended values, by the names that the server knows.
    values: BTreeMap<String, String>,
    details: Vec<serde_json::Value>,
}

fn recommend(record: &Path, engine: &str, format: &str) -> Output {
    let mut command = syncprobe();
    command.arg("recommend").arg(record);
    command.args(["--for", engine, "--format", format]);
    command.output().unwrap()
}

/// The advice for each record and each way of naming the engine, less those with no new line.
fn distinct_advice(engines: &[&str]) -> Vec<Advice> {
    let dir = common::temp_dir();
    let (mut seen, mut all) = (BTreeSet::new(), Vec::new());
    for record in records::varied(dir.path()) {
        for engine in engines {
            let written = |format| stdout(&recommend(&record, engine, format));
            let json: serde_json::Value = serde_json::from_str(&written("json")).unwrap();
            let (settings, known) = (json["settings"].as_object().unwrap(), seen.len());
            seen.extend(settings.iter().map(|(key, value)| format!("{key}={value}")));
            if seen.len() == known {
                continue;
            }
            let values = (settings.iter())
                .map(|(key, value)| (key.replace("loose_", ""), value.as_str().unwrap().into()));
            all.push(Advice {
                conf: written("conf"),
                sql: written("sql"),
                values: values.collect(),
                details: json["details"].as_array().unwrap().clone(),
            });
        }
    }
    all
}

/// Guards against records that have stopped reaching a branch of the advice.
#[track_caller]
fn assert_covers(advice: &[Advice], expected: &[(&str, &str)]) {
    for (name, value) in expected {
        let sets = |one: &Advice| one.values.get(*name).is_some_and(|found| found == value);
        assert!(advice.iter().any(sets), "no record gave {name} = {value}");
    }
}

fn postgres_reads_back(bin: Option<PathBuf>) -> Vec<Advice> {
    let Some(bin) = bin else { return Vec::new() };
    let postgres = bin.join("postgres");
    let banner = run(Command::new(&postgres).arg("--version"));
    let version = banner.split_whitespace().nth(2).unwrap();
    let major = version.split('.').next().unwrap();
    let (exact, major) = (format!("postgres@{version}"), format!("postgres@{major}"));
    let all = distinct_advice(&["postgres", &major, &exact]);
    let dir = common::temp_dir();
    for advice in &all {
        fs::write(dir.path().join("postgresql.conf"), &advice.conf).unwrap();
        for (name, value) in &advice.values {
            let read = run(Command::new(&postgres)
                .args(["-C", name, "-D"])
                .arg(dir.path()));
            assert_eq!(read.trim(), value, "{name} in {version}:\n{}", advice.conf);
        }
    }
    let expected = [
        ("wal_sync_method", "fdatasync"),
        ("wal_sync_method", "open_datasync"),
        ("wal_init_zero", "off"),
        ("wal_recycle", "off"),
        ("checkpoint_flush_after", "0"),
    ];
    assert_covers(&all, &expected);
    all
}

#[test]
fn every_postgresql_reads_its_file_back() {
    postgres_reads_back(debian_postgres());
    for name in ["postgresql-12", "postgresql-13", "postgresql-16"] {
        postgres_reads_back(installed(name));
    }
    if let Some(bin) = installed("postgresql-18") {
        let advice = postgres_reads_back(Some(bin));
        assert_covers(&advice, &[("file_extend_method", "write_zeros")]);
    }
}

#[test]
fn postgresql_takes_the_sql() {
    let Some(bin) = debian_postgres() else { return };
    let cluster = Cluster::new(bin);
    let session = |sql: &str| {
        let script = cluster.dir.path().join("script.sql");
        fs::write(&script, sql).unwrap();
        let mut backend = cluster.program("postgres");
        backend.args(["--single", "-c", "exit_on_error=on", "postgres"]);
        run(backend.stdin(fs::File::open(script).unwrap()))
    };
    for advice in distinct_advice(&["postgres"]) {
        session(&format!("ALTER SYSTEM RESET ALL;\n{}", advice.sql));
        for (name, value) in &advice.values {
            let shown = session(&format!(
                "SELECT setting || ' from ' || source FROM pg_settings WHERE name = '{name}';\n"
            ));
            assert!(
                shown.contains(&format!("\"{value} from configuration file\"")),
                "{shown}"
            );
        }
    }
}

#[test]
fn our_file_keeps_a_choice_that_was_made_for_the_standbys() {
    let Some(bin) = debian_postgres() else { return };
    let dir = common::temp_dir();
    for advice in distinct_advice(&["postgres"]) {
        assert!(!advice.values.contains_key("synchronous_commit"));
        for choice in ["local", "remote_apply"] {
            let config = format!("synchronous_commit = {choice}\n{}", advice.conf);
            fs::write(dir.path().join("postgresql.conf"), config).unwrap();
            let mut postgres = Command::new(bin.join("postgres"));
            postgres
                .args(["-C", "synchronous_commit", "-D"])
                .arg(dir.path());
            assert_eq!(run(&mut postgres).trim(), choice);
        }
    }
}

/// Starts the server on each option file, then gives the SQL to one that has none.
fn mysql_family_reads_back(family: MysqlFamily, engines: &[&str], expected: &[(&str, &str)]) {
    let all = distinct_advice(engines);
    assert_covers(&all, expected);
    // The server has no variable for it, so the test of `audit` reads it back.
    let is_variable = |name: &str| name != "debug_no_sync";
    for advice in &all {
        let server = family.start(&advice.conf);
        for (name, value) in advice.values.iter().filter(|(name, _)| is_variable(name)) {
            assert_eq!(&server.variable(name), value, "{name}:\n{}", advice.conf);
        }
    }
    let server = family.start("");
    // What the advice calls the default of the exact version must be what the server starts with.
    let exact = distinct_advice(&engines[1..]);
    for setting in exact.iter().flat_map(|advice| &advice.details) {
        let name = setting["name"].as_str().unwrap();
        if is_variable(name) {
            assert_eq!(setting["default"], server.variable(name), "{name}");
        }
    }
    for advice in &all {
        server.query(&advice.sql);
        for setting in advice
            .details
            .iter()
            .filter(|setting| setting["loose"] == false)
        {
            let name = setting["name"].as_str().unwrap();
            let read = match setting["restart"].as_bool().unwrap() {
                false => server.variable(name),
                true if advice
                    .sql
                    .contains(&format!("option file can set this: {name}")) =>
                {
                    continue;
                }
                true => server.query(&format!(
                    "SELECT variable_value FROM performance_schema.persisted_variables \
                     WHERE variable_name = '{name}'"
                )),
            };
            assert_eq!(setting["value"], read, "{name}:\n{}", advice.sql);
        }
    }
}

fn mysql_reads_back(series: &str) {
    let Some(bin) = installed(&format!("mysql-{series}")) else {
        return;
    };
    if !has_tool("mariadb") {
        return;
    }
    let family = MysqlFamily::mysql(&bin);
    let exact = format!("mysql@{}", family.version());
    let expected = [
        ("innodb_flush_method", "O_DIRECT"),
        ("innodb_flush_method", "fsync"),
        ("innodb_use_fdatasync", "ON"),
    ];
    mysql_family_reads_back(family, &["mysql", &exact], &expected);
}

#[test]
fn mysql_8_0_reads_its_settings_back() {
    mysql_reads_back("8.0");
}

#[test]
fn mysql_8_4_reads_its_settings_back() {
    mysql_reads_back("8.4");
}

#[test]
fn mysql_9_reads_its_settings_back() {
    mysql_reads_back("9");
}

#[test]
fn mariadb_reads_its_settings_back() {
    let Some(bin) = debian_mariadb().filter(|_| has_tool("mariadb")) else {
        return;
    };
    let family = MysqlFamily::mariadb(&bin);
    let exact = format!("mariadb@{}", family.version());
    let expected = [
        ("innodb_flush_method", "O_DSYNC"),
        ("innodb_flush_method", "fsync"),
        ("innodb_log_file_buffering", "ON"),
    ];
    mysql_family_reads_back(family, &["mariadb", &exact], &expected);
}

#[test]
fn sqlite_reads_its_pragmas_back() {
    if !has_tool("sqlite3") {
        return;
    }
    let all = distinct_advice(&["sqlite"]);
    assert_covers(&all, &[("journal_mode", "WAL"), ("synchronous", "EXTRA")]);
    for advice in all {
        assert_eq!(advice.conf, advice.sql);
        for (name, value) in &advice.values {
            let dir = common::temp_dir();
            let script = dir.path().join("script.sql");
            let text = format!("PRAGMA synchronous = OFF;\n{}PRAGMA {name};\n", advice.conf);
            fs::write(&script, text).unwrap();
            let mut sqlite = Command::new("sqlite3");
            sqlite.arg("-bail").arg(dir.path().join("test.db"));
            let read = run(sqlite.stdin(fs::File::open(script).unwrap()));
            let expected = match value.as_str() {
                "FULL" => "2",
                "EXTRA" => "3",
                other => &other.to_lowercase(),
            };
            assert_eq!(read.lines().last(), Some(expected), "{}", advice.conf);
        }
    }
}

#[test]
fn rocksdb_reads_its_options_back() {
    if !has_tool("db_bench") {
        return;
    }
    let all = distinct_advice(&["rocksdb"]);
    assert_covers(
        &all,
        &[("allow_fallocate", "false"), ("bytes_per_sync", "1048576")],
    );
    for advice in all {
        let dir = common::temp_dir();
        fs::write(dir.path().join("advice.ini"), &advice.conf).unwrap();
        let arguments = "--db=db --options_file=advice.ini --benchmarks=fillseq --num=1";
        run(Command::new("db_bench")
            .args(arguments.split(' '))
            .current_dir(&dir));
        let db = dir.path().join("db");
        let newest = (common::names_in(&db).into_iter()).rfind(|name| name.starts_with("OPTIONS-"));
        let options = fs::read_to_string(db.join(newest.unwrap())).unwrap();
        for (name, value) in &advice.values {
            let line = format!("{name}={value}");
            assert!(options.lines().any(|found| found.trim() == line), "{line}");
        }
    }
}

#[test]
fn generic_advice_is_toml_with_the_same_values_as_the_json() {
    for advice in distinct_advice(&["generic"]) {
        let parsed: BTreeMap<String, String> = toml::from_str(&advice.conf).unwrap();
        assert_eq!(parsed, advice.values);
        assert!(parsed.contains_key("sync_method"));
    }
}

#[test]
fn an_unknown_engine_version_or_format_lists_the_valid_ones() {
    let dir = common::temp_dir();
    let record = &records::varied(dir.path())[0];
    for (engine, format, listed) in [
        (
            "postgers",
            "conf",
            "did you mean `postgres`? Valid: postgres, mysql, mariadb",
        ),
        ("postgres@11", "conf", "12, 13, 14, 15, 16, 17, 18"),
        ("postgres@", "conf", "12, 13"),
        ("mysql@5.7", "conf", "8.0, 8.4, 9"),
        ("mariadb@10.5", "conf", "10.6, 10.7"),
        ("generic@1", "conf", "no versions"),
        ("rocksdb", "sql", "--format conf"),
    ] {
        let output = recommend(record, engine, format);
        assert_exit(&output, 2);
        assert!(message(&output).contains(listed), "{}", stderr(&output));
        assert_eq!(stdout(&output), "");
    }
}
