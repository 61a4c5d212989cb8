//! MySQL and MariaDB: each rule, the next start, tables, accounts and clusters.

use std::fs;
use std::path::Path;

use super::*;
use crate::common::drive::wait_until;
use crate::common::{has_tool, installed_tool};
use crate::engines::remedies::{UNSAFE_IN_BOTH, UNSAFE_IN_MARIADB, UNSAFE_IN_MYSQL};
use crate::engines::servers::{MysqlFamily, debian_mariadb, installed};

const FLUSH: &str = "innodb_flush_log_at_trx_commit";

fn mariadb() -> Option<MysqlFamily> {
    let bin = debian_mariadb().filter(|_| has_tool("mariadb"))?;
    Some(MysqlFamily::mariadb_with_accounts(&bin))
}

fn mysql(package: &str) -> Option<MysqlFamily> {
    let bin = installed(package)
        .filter(|_| has_tool("mariadb") && installed("mysql-client").is_some())?;
    Some(MysqlFamily::mysql(&bin))
}

/// Each engine's own.
fn client(family: &MysqlFamily, user: &str) -> Vec<String> {
    let program = match family.is_mariadb {
        true => "mariadb".into(),
        false => installed("mysql-client").unwrap().join("mysql"),
    };
    words(&[
        program.to_str().unwrap(),
        "--no-defaults",
        &family.socket_option(),
        "-u",
        user,
    ])
}

fn each_rule_fires_and_its_remedy_ends_it(family: &MysqlFamily, lines: &str, but: &[&str]) {
    let client = client(family, "root");
    let mut fired = BTreeSet::new();
    for lines in [
        &[UNSAFE_IN_BOTH, lines].concat(),
        "innodb_force_recovery = 4\n",
    ] {
        let server = family.start(&format!("[mysqld]\n{lines}"));
        if !family.is_mariadb && fired.is_empty() {
            server.query("ALTER INSTANCE DISABLE INNODB REDO_LOG");
        }
        let found = json(&client, &[]);
        let risks = open(&found, "risks");
        for risk in &risks {
            assert!(
                text(risk, "source").contains("my.cnf line ") || risk["source"] == "ALTER INSTANCE",
                "{risk:#}"
            );
            edit_as_told(risk)
                .iter()
                .for_each(|it| drop(server.query(it)));
        }
        let waiting = Vec::from_iter(risks.iter().copied().filter(|it| needs_restart(it)));
        let after = json(&client, &[]);
        assert_eq!(names(&open(&after, "risks")), names(&waiting), "{after:#}");
        fired.extend(names(&risks));
        server.shut_down();
        let server = family.start_again(&[]);
        let safe = assert_passes(&client);
        assert!(texts(&safe, "covered").contains(&"next-start"));
        if lines.contains("recovery") {
            assert_is_every_rule(&safe, &fired, but);
        }
        server.shut_down();
    }
}

#[test]
fn each_rule_of_mariadb_fires_and_its_remedy_ends_it() {
    if let Some(family) = mariadb() {
        // From 10.6 it has no unsafe checksum.
        each_rule_fires_and_its_remedy_ends_it(
            &family,
            UNSAFE_IN_MARIADB,
            &["innodb_checksum_algorithm"],
        );
    }
}

#[test]
fn each_rule_of_mysql_fires_and_its_remedy_ends_it() {
    if let Some(family) = mysql("mysql-8.0") {
        each_rule_fires_and_its_remedy_ends_it(&family, UNSAFE_IN_MYSQL, &[]);
    }
}

fn values_tables_and_accounts_are_judged(family: &MysqlFamily) {
    let (root, server) = (client(family, "root"), family.start("[mysqld]\n"));
    let run_statements = |entry: &Value| {
        texts(entry, "statements")
            .iter()
            .for_each(|it| drop(server.query(it)))
    };
    let safe = assert_passes(&root);
    assert_eq!(
        safe["engine"],
        if family.is_mariadb {
            "mariadb"
        } else {
            "mysql"
        }
    );

    server.query(&format!("SET GLOBAL {FLUSH} = 0"));
    run_statements(&only_risk(&root, FLUSH, "settings", "SET GLOBAL"));
    assert_passes(&root);
    fs::write(
        family.option_file(),
        "[mysqld]\ninnodb-flush-log-at-trx-commit = 2\n",
    )
    .unwrap();
    edit_as_told(&only_risk(&root, FLUSH, "next-start", "my.cnf line 2"));
    assert_passes(&root);
    if !family.is_mariadb {
        server.query("SET PERSIST_ONLY innodb_log_checksums = 0");
        run_statements(&only_risk(
            &root,
            "innodb_log_checksums",
            "next-start",
            "SET PERSIST",
        ));
        assert_passes(&root);
    }

    let database = "`it's ``d``; é`";
    server.query(&format!(
        "CREATE DATABASE {database}; USE {database}; CREATE TABLE sound (n int); CREATE VIEW v AS SELECT 1;
         CREATE TABLE `a``; DROP TABLE sound; --` (n int) ENGINE=MyISAM; CREATE TABLE cache (n int) ENGINE=MEMORY"
    ));
    if family.is_mariadb {
        server.query(&format!(
            "USE {database}; CREATE TABLE logged (n int) ENGINE=Aria;
             CREATE TABLE unlogged (n int) ENGINE=Aria TRANSACTIONAL=0"
        ));
    }
    server.query(&format!(
        "CREATE USER 'mon''itor'@localhost IDENTIFIED BY '{PASSWORD}'"
    ));
    let mut monitor = client(family, "mon'itor");
    monitor.push(format!("-p{PASSWORD}"));
    let blind = json(&monitor, &[]);
    assert_eq!(blind["result"], "cannot-judge", "{blind:#}");
    open(&blind, "unseen").into_iter().for_each(run_statements);

    // As a user's option file may have them.
    monitor.extend(words(&[
        "--table",
        "--force",
        "--verbose",
        "--safe-updates",
        "--select-limit=1",
    ]));
    let found = json(&monitor, &[]);
    assert_eq!(open(&found, "unseen"), Vec::<&Value>::new());
    let risks = open(&found, "risks");
    let kinds = Vec::from_iter(risks.iter().map(|it| text(it, "value")));
    assert_eq!(
        kinds,
        ["MyISAM", "MEMORY", "Aria"][..2 + usize::from(family.is_mariadb)]
    );
    assert_eq!(
        open(&json(&monitor, &["--accept", "cache"]), "risks").len(),
        risks.len() - 1
    );
    risks.into_iter().for_each(run_statements);
    assert_passes(&monitor);
    server.query(&format!("SELECT * FROM {database}.sound"));

    server.query(&format!(
        "SET GLOBAL init_connect = 'SET @a = \"{PASSWORD}\", default_storage_engine = MyISAM'"
    ));
    assert!(names(&open(&json(&root, &[]), "unseen")).contains("init_connect"));
    monitor.push("-pwrong".to_owned());
    assert_exit(&audit(&monitor, &[]), 3);
}

#[test]
fn mariadbs_values_tables_and_accounts_are_judged() {
    mariadb().inspect(values_tables_and_accounts_are_judged);
}

#[test]
fn mysqls_values_tables_and_accounts_are_judged() {
    mysql("mysql-9").inspect(values_tables_and_accounts_are_judged);
}

#[test]
fn a_relaxed_galera_node_is_no_plain_pass() {
    let Some(provider) = installed_tool("galera-4/usr/lib/galera/libgalera_smm.so") else {
        return;
    };
    let Some(family) = mariadb() else { return };
    let _server = family.start(&galera_node(&provider));
    let client = client(&family, "root");
    wait_until("the node", || audit(&client, &[]).status.code() == Some(1));
    let risk = only_risk(&client, FLUSH, "settings", "my.cnf line");
    assert!(text(&risk, "leans_on").contains("Galera"), "{risk:#}");
    assert!(stdout(&audit(&client, &["--accept", FLUSH])).contains("Galera leans on"));
}

/// It must listen for other nodes, so it does on a free port of the loopback address.
fn galera_node(provider: &Path) -> String {
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    format!(
        "[mysqld]\n{FLUSH} = 2\nbinlog_format = ROW\nwsrep_on = ON\nwsrep_provider = {}\n\
         wsrep_cluster_address = gcomm://\nwsrep_node_address = 127.0.0.1:{port}\n\
         wsrep_provider_options = 'gmcast.listen_addr=tcp://127.0.0.1:{port};gcache.size=1M'\n",
        provider.display()
    )
}
