//! Doing just what `audit` says, to a real server that runs with each unsafe value.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::servers::{Cluster, MysqlFamily, Server, debian_mariadb, debian_postgres, installed};
use super::site::Site;
use crate::common::drive::wait_until;
use crate::common::has_tool;

const REDO_LOG: &str = "Innodb_redo_log_enabled";

/// What an operator can do to a server.
trait Running {
    fn sql(&self, statement: &str);
    /// With no options on its command line.
    fn restart(&mut self);
    fn value_of(&self, name: &str) -> String;
}

impl Running for Cluster {
    fn sql(&self, statement: &str) {
        self.query(statement);
    }

    fn restart(&mut self) {
        self.stop();
        self.start("");
    }

    fn value_of(&self, name: &str) -> String {
        self.query(&format!("SHOW {name}"))
    }
}

struct Mysql<'a>(&'a MysqlFamily, Option<Server<'a>>);

impl Running for Mysql<'_> {
    fn sql(&self, statement: &str) {
        self.1.as_ref().unwrap().query(statement);
    }

    fn restart(&mut self) {
        self.1.take().unwrap().shut_down();
        self.1 = Some(self.0.start_again(&[]));
    }

    fn value_of(&self, name: &str) -> String {
        let server = self.1.as_ref().unwrap();
        match name {
            REDO_LOG => server
                .query(&format!("SHOW GLOBAL STATUS LIKE '{name}'"))
                .replace(name, "")
                .trim()
                .to_owned(),
            _ => server.variable(name),
        }
    }
}

fn text<'a>(risk: &'a Value, field: &str) -> &'a str {
    risk[field].as_str().unwrap()
}

fn edit(file: &str, change: impl FnOnce(&mut Vec<String>)) {
    let mut lines = Vec::from_iter(fs::read_to_string(file).unwrap().lines().map(str::to_owned));
    change(&mut lines);
    fs::write(file, lines.join("\n") + "\n").unwrap();
}

fn change_the_files(risk: &Value) {
    let (place, line) = (text(risk, "place"), text(risk, "line").to_owned());
    if let Some(end) = place.strip_prefix("the end of ") {
        let (file, group) = end.split_once(", under ").unwrap_or((end, ""));
        edit(file, |lines| lines.extend([group.to_owned(), line]));
    } else if let Some((file, number)) = place.rsplit_once(" line ") {
        edit(file, |lines| {
            lines[number.parse::<usize>().unwrap() - 1] = line
        });
    }
    for step in risk["steps"].as_array().unwrap() {
        if let Some((_, script)) = step.as_str().unwrap().split_once("out of the init_file ") {
            edit(script.trim_end_matches('.'), |lines| {
                lines.retain(|it| !it.contains(text(risk, "name")))
            });
        }
    }
}

/// Gives the names of the settings that were mended.
fn follow_the_remedies(site: &Site, config: &Path, server: &mut dyn Running) -> BTreeSet<String> {
    let audit = site.json(config, &[]);
    let risks = audit["risks"].as_array().unwrap();
    let is_mended = |server: &dyn Running, risk: &Value| {
        let safe = text(risk, "line").split_once(" = ").map_or("ON", |it| it.1);
        server
            .value_of(text(risk, "name"))
            .eq_ignore_ascii_case(safe)
    };
    for risk in risks {
        assert!(
            !is_mended(server, risk),
            "the server was safe already: {risk}"
        );
        change_the_files(risk);
        risk["reset"].as_str().inspect(|it| server.sql(it));
    }
    for risk in risks {
        if let Some(statement) = risk["apply"].as_str() {
            server.sql(statement);
            wait_until(text(risk, "line"), || is_mended(server, risk));
        }
    }
    server.restart();
    for risk in risks {
        // MariaDB has no variable for it.
        let is_hidden = risk["name"] == "debug_no_sync";
        assert!(is_hidden || is_mended(server, risk), "{risk}");
    }
    let after = site.json(config, &[]);
    assert_eq!(after["result"], "pass", "{after:#}");
    risks
        .iter()
        .map(|risk| text(risk, "name").to_owned())
        .collect()
}

/// So that a new rule cannot go untested.
#[track_caller]
fn assert_is_every_rule(site: &Site, config: &Path, mended: &BTreeSet<String>, but: &[&str]) {
    let checked: BTreeSet<String> =
        serde_json::from_value(site.json(config, &[])["checked"].take()).unwrap();
    assert_eq!(Vec::from_iter(checked.difference(mended)), but);
}

#[test]
fn postgresql_is_safe_after_each_remedy() {
    let Some(bin) = debian_postgres() else { return };
    let (site, mut cluster) = (Site::new(bin.clone()), Cluster::new(bin));
    let config = cluster.config();
    assert_eq!(site.json(&config, &[])["result"], "pass");
    cluster.append(
        "fsync = off\nsynchronous_commit = off\nfull_page_writes = off\ndata_sync_retry = on\n\
         zero_damaged_pages = on\nignore_checksum_failure = on\nignore_invalid_pages = on\n",
    );
    cluster.start("");
    let mended = follow_the_remedies(&site, &config, &mut cluster);
    // On Linux each of its values is durable.
    assert_is_every_rule(&site, &config, &mended, &["wal_sync_method"]);

    cluster.query("ALTER SYSTEM SET synchronous_commit = off");
    cluster.append("synchronous_standby_names = 'down'\n");
    cluster.stop();
    cluster.start("-F -c full_page_writes=off");
    assert_eq!(follow_the_remedies(&site, &config, &mut cluster).len(), 3);
    // Any other safe value would make each commit wait for that standby.
    assert_eq!(cluster.value_of("synchronous_commit"), "local");
}

pub const UNSAFE_IN_BOTH: &str = "log-bin\nsync_binlog = 0\ninnodb_flush_log_at_trx_commit = 2\n\
    skip-innodb-doublewrite\ninnodb_flush_method = O_DIRECT_NO_FSYNC\ndefault_storage_engine = MyISAM\n";
pub const UNSAFE_IN_MYSQL: &str = "binlog_error_action = IGNORE_ERROR\ninnodb_checksum_algorithm = none\ninnodb_log_checksums = OFF\n";
pub const UNSAFE_IN_MARIADB: &str =
    "debug-no-sync\nsync_frm = 0\naria_group_commit = soft\nenforce_storage_engine = MyISAM\n";

/// Each case is lines for the option file, SQL to run, and options for the command line.
fn family_is_safe_after(
    family: &MysqlFamily,
    bin: PathBuf,
    more: &[(&str, &str, &[&str])],
    but: &[&str],
) {
    let (site, config) = (Site::new(bin), family.option_file());
    let stock = format!("[mysqld]\ndatadir = {}\n", family.datadir().display());
    let mut server = Mysql(family, Some(family.start(&stock)));
    assert_eq!(site.json(&config, &[])["result"], "pass");
    let script = site.write(
        "init.sql",
        "SET GLOBAL innodb_flush_log_at_trx_commit = 0;\n",
    );
    let scripted = format!("init_file = {}\n", script.display());
    let in_both: [(&str, &str, &[&str]); 2] = [
        (&scripted, "", &["--log-bin", "--sync-binlog=7"]),
        ("innodb_force_recovery = 4\n", "", &[]),
    ];
    let mut mended = BTreeSet::new();
    for (lines, sql, options) in more.iter().chain(&in_both) {
        server.1.take().unwrap().shut_down();
        fs::write(&config, stock.clone() + lines).unwrap();
        server.1 = Some(family.start_again(options));
        server.sql(sql);
        let names = follow_the_remedies(&site, &config, &mut server);
        assert!(!names.is_empty(), "{lines}{sql}");
        mended.extend(names);
    }
    assert_is_every_rule(&site, &config, &mended, but);
}

#[test]
fn mariadb_is_safe_after_each_remedy() {
    if let Some(bin) = debian_mariadb().filter(|_| has_tool("mariadb")) {
        let worst = [UNSAFE_IN_BOTH, UNSAFE_IN_MARIADB].concat();
        // From 10.6 it has no unsafe checksum.
        let but = ["innodb_checksum_algorithm"];
        family_is_safe_after(&MysqlFamily::mariadb(&bin), bin, &[(&worst, "", &[])], &but);
    }
}

fn mysql_is_safe_after(package: &str, lines: &str) {
    if let Some(bin) = installed(package).filter(|_| has_tool("mariadb")) {
        let worst = [UNSAFE_IN_BOTH, UNSAFE_IN_MYSQL].concat();
        let by_sql = "SET PERSIST sync_binlog = 0; ALTER INSTANCE DISABLE INNODB REDO_LOG";
        let cases: [(&str, &str, &[&str]); 2] = [(&worst, "", &[]), (lines, by_sql, &[])];
        family_is_safe_after(&MysqlFamily::mysql(&bin), bin, &cases, &[]);
    }
}

#[test]
fn mysql_8_0_is_safe_after_each_remedy() {
    mysql_is_safe_after("mysql-8.0", "innodb_dedicated_server = ON\n");
}

#[test]
fn mysql_9_is_safe_after_each_remedy() {
    mysql_is_safe_after("mysql-9", "");
}
