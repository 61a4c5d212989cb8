//! PostgreSQL: each rule, each place that a value can come from, and what an account may see.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::*;
use crate::common::drive::wait_until;
use crate::engines::servers::{debian_postgres, installed, run};

fn started(bin: PathBuf) -> (Cluster, Vec<String>) {
    let cluster = Cluster::new(bin);
    cluster.start("");
    let client = psql(&cluster, "test");
    (cluster, client)
}

/// A reload is done only when new sessions see it.
fn reload(cluster: &Cluster) {
    let loaded = || cluster.query("SELECT pg_conf_load_time()");
    let before = loaded();
    cluster.query("SELECT pg_reload_conf()");
    wait_until("the reload", || loaded() != before);
}

fn run_all(cluster: &Cluster, statements: &[&str]) {
    for statement in statements {
        match *statement {
            "SELECT pg_reload_conf();" => reload(cluster),
            _ => drop(cluster.query(statement)),
        }
    }
}

fn run_statements(cluster: &Cluster, entry: &Value) {
    run_all(cluster, &texts(entry, "statements"));
}

#[test]
fn each_rule_fires_and_its_remedy_ends_it() {
    let others = ["postgresql-12", "postgresql-18"].map(installed);
    for bin in [debian_postgres()].into_iter().chain(others).flatten() {
        let cluster = Cluster::of_our_own(bin);
        cluster.start("");
        let client = psql(&cluster, "test");
        let safe = assert_passes(&client);
        assert_eq!(
            texts(&safe, "covered")[..4],
            ["settings", "next-start", "tables", "failover"]
        );
        cluster.append(
            "fsync = off\nsynchronous_commit = no\nfull_page_writes = 0\ndata_sync_retry = on\n\
             zero_damaged_pages = on\nignore_checksum_failure = on\n",
        );
        if !text(&safe, "version").starts_with("12.") {
            cluster.append("ignore_invalid_pages = on\n");
        }
        let coming = json(&client, &[]);
        let coming = open(&coming, "risks");
        assert!(coming.iter().all(|risk| risk["part"] == "next-start"));
        cluster.stop();
        cluster.start("");

        let found = json(&client, &[]);
        let risks = open(&found, "risks");
        assert_eq!(names(&risks), names(&coming));
        // On Linux each of its values is durable.
        assert_is_every_rule(&found, &names(&risks), &["wal_sync_method"]);
        for risk in risks {
            assert!(
                text(risk, "source").contains("postgresql.conf line "),
                "{risk:#}"
            );
            run_all(&cluster, &edit_as_told(risk));
            if needs_restart(risk) {
                cluster.stop();
                cluster.start("");
            }
            assert!(!names(&open(&json(&client, &[]), "risks")).contains(text(risk, "name")));
        }
        assert_passes(&client);
    }
}

#[test]
fn a_value_is_mended_where_it_comes_from() {
    let Some((cluster, client)) = debian_postgres().map(started) else {
        return;
    };
    cluster.query(r#"CREATE ROLE "o'x ""y" LOGIN"#);
    cluster.query("CREATE DATABASE other");
    for (whose, value, source) in [
        ("SYSTEM", "off", "ALTER SYSTEM"),
        ("DATABASE other", "'FALSE'", "the database other"),
        // It hides the server's own value from the first session.
        ("DATABASE postgres", "0", "the database postgres"),
        (r#"ROLE "o'x ""y""#, "'No'", r#"the role "o'x ""y""#),
        (
            r#"ROLE "o'x ""y" IN DATABASE other"#,
            "off",
            "in the database other",
        ),
        ("ROLE ALL", "off", "every role"),
    ] {
        cluster.query(&format!("ALTER {whose} SET synchronous_commit = {value}"));
        reload(&cluster);
        let risk = only_risk(&client, "synchronous_commit", "settings", source);
        assert_eq!(
            json(&client, &["--accept", text(&risk, "accept")])["result"],
            "pass"
        );
        run_statements(&cluster, &risk);
        assert_passes(&client);
    }

    cluster.append("fsync = off\n");
    reload(&cluster);
    cluster.append("fsync = on\n");
    let risk = only_risk(&client, "fsync", "settings", "has not yet read");
    assert_eq!(texts(&risk, "statements"), ["SELECT pg_reload_conf();"]);
    run_statements(&cluster, &risk);
    assert_passes(&client);

    cluster.stop();
    cluster.start("-F");
    let risk = only_risk(&client, "fsync", "settings", "command line");
    assert!(texts(&risk, "statements").is_empty());
    cluster.stop();
    cluster.start("");
    // It is only waiting for a restart.
    cluster.append("shared_buffers = 9MB\n");
    reload(&cluster);
    assert_passes(&client);

    cluster.append(&format!("primary_conninfo = 'password={PASSWORD}\n"));
    let found = json(&client, &[]);
    assert_eq!(found["result"], "cannot-judge");
    assert!(text(open(&found, "unseen")[0], "what").contains("postgresql.conf line"));
}

#[test]
fn accepting_one_override_leaves_the_others() {
    let Some((cluster, client)) = debian_postgres().map(started) else {
        return;
    };
    cluster.query("CREATE ROLE etl; CREATE ROLE app");
    cluster.query(
        "ALTER ROLE etl SET synchronous_commit = off; ALTER ROLE app SET synchronous_commit = off",
    );
    let found = json(&client, &["--accept", "synchronous_commit@role:etl"]);
    assert_eq!(open(&found, "risks").len(), 1);
    assert_eq!(found["result"], "fail");
    assert_eq!(
        json(&client, &["--accept", "synchronous_commit"])["result"],
        "pass"
    );
}

#[test]
fn the_auditors_own_value_does_not_stand_for_the_servers() {
    let Some((cluster, client)) = debian_postgres().map(started) else {
        return;
    };
    cluster.stop();
    cluster.start("-c synchronous_commit=off");
    let with = |variable: String| [words(&["env", &variable]), client.clone()].concat();
    let hidden = |client: &[String]| names(&open(&json(client, &[]), "unseen"));
    let expected = BTreeSet::from(["synchronous_commit".to_owned()]);
    assert_eq!(
        hidden(&with("PGOPTIONS=-c synchronous_commit=on".to_owned())),
        expected
    );

    let startup = cluster.dir.path().join("psqlrc");
    let lines = "SET synchronous_commit = on;\n\\x on\n\\timing on\n\\set ECHO all\n\\pset format wrapped\n\
                 \\pset columns 40\n\\set AUTOCOMMIT off\n\\set FETCH_COUNT 1\n\\o /dev/null\n";
    fs::write(&startup, lines).unwrap();
    only_risk(
        &with(format!("PSQLRC={}", startup.display())),
        "synchronous_commit",
        "settings",
        "command line",
    );

    cluster.query("ALTER ROLE test SET synchronous_commit = on");
    assert_eq!(hidden(&client), expected);
}

#[test]
fn unlogged_tables_are_found_in_every_database_whatever_its_name() {
    let Some((cluster, client)) = debian_postgres().map(started) else {
        return;
    };
    let in_database = |database: &str, sql: &str| {
        let mut psql = cluster.program("psql");
        run(psql
            .env("PGDATABASE", database)
            .env("PGCLIENTENCODING", "UTF8")
            .args(["-XAtqc", sql]))
    };
    let strange = "a'b\\c \"d\" host=x\n`false`; :e";
    cluster.query(&format!(
        "CREATE DATABASE \"{}\"",
        strange.replace('"', "\"\"")
    ));
    cluster.query("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
    // In the order in which they are visited.
    let databases = ["postgres", "postgres", strange, "latin"];
    let tables = [
        "TABLE scratch (id serial)",
        "SEQUENCE numbers",
        "TABLE scratch (n int)",
        "TABLE \"t\"\"; DROP TABLE x; --\n\u{1b}[2J\" (n int)",
    ];
    for (database, table) in databases.iter().zip(tables) {
        in_database(database, &format!("CREATE UNLOGGED {table}"));
    }
    // A database's owner could otherwise have the auditor run this.
    let trap = "CREATE FUNCTION public.quote_ident(name) RETURNS text LANGUAGE sql AS 'SELECT (1 / 0)::text'";
    in_database("latin", trap);

    let next_transaction = || cluster.query("SELECT pg_snapshot_xmax(pg_current_snapshot())");
    let before = next_transaction();
    let found = json(&client, &[]);
    assert_eq!(next_transaction(), before, "it wrote something");
    assert_eq!(open(&found, "unseen"), Vec::<&Value>::new());
    let risks = open(&found, "risks");
    assert_eq!(risks.len(), tables.len(), "{found:#}");

    let ambiguous = audit(&client, &["--accept", "scratch"]);
    assert_exit(&ambiguous, 2);
    assert!(stderr(&ambiguous).contains("postgres.public.scratch"));
    let accepting = audit(&client, &["--accept", "public.numbers", "--accept", "typo"]);
    assert_exit(&accepting, 1);
    let printed = stdout(&accepting);
    assert!(
        printed.contains("ACCEPTED: postgres.public.numbers")
            && printed.contains("typo matches nothing")
    );
    for (risk, database) in risks.iter().zip(databases) {
        let statement = texts(risk, "statements")[0];
        assert!(
            printed.contains(statement) || statement.contains("numbers"),
            "{printed}"
        );
        in_database(database, statement);
    }
    assert_passes(&client);
}

#[test]
fn a_monitoring_account_is_told_what_it_needs() {
    let Some((cluster, _)) = debian_postgres().map(started) else {
        return;
    };
    cluster.query(r#"CREATE ROLE "Mon itor" LOGIN"#);
    for database in ["closed", "refusing", "later"] {
        cluster.query(&format!("CREATE DATABASE {database}"));
    }
    cluster.query("REVOKE CONNECT ON DATABASE closed FROM PUBLIC");
    let rules = cluster.data().join("pg_hba.conf");
    fs::write(&rules, "local refusing all reject\nlocal all all trust\n").unwrap();
    reload(&cluster);

    let client = psql(&cluster, "Mon itor");
    let found = json(&client, &[]);
    assert_eq!(found["result"], "cannot-judge");
    let unseen = open(&found, "unseen");
    assert_eq!(
        Vec::from_iter(names(&unseen)),
        ["closed", "next-start", "refusing", "storage"]
    );
    unseen.iter().for_each(|it| run_statements(&cluster, it));
    let accepting = json(&client, &["--accept", "refusing"]);
    assert_eq!(accepting["result"], "pass", "{accepting:#}");
    assert!(texts(&accepting, "not_covered").contains(&"tables"));

    fs::write(&rules, "local all all trust\n").unwrap();
    reload(&cluster);
    assert_passes(&client);
}

#[test]
fn a_failover_is_judged_by_what_commits_wait_for() {
    let Some((primary, client)) = debian_postgres().map(started) else {
        return;
    };
    primary.query("CREATE ROLE monitor LOGIN");
    let can_lose = || assert_passes(&client)["failover"]["can_lose_commits"].as_bool();
    assert_eq!(can_lose(), None);

    let standby = Cluster::standby_of(&primary);
    standby.start("");
    let wait_for = |state: &str| {
        let query = "SELECT sync_state FROM pg_stat_replication WHERE state = 'streaming'";
        wait_until(state, || primary.query(query) == state);
    };
    wait_for("async");
    assert_eq!(can_lose(), Some(true));
    assert!(stdout(&audit(&client, &ANY_VOLUME)).contains("A failover can"));
    assert!(
        text(
            &assert_passes(&psql(&standby, "test"))["failover"],
            "summary"
        )
        .contains("is a standby")
    );

    let found = json(&psql(&primary, "monitor"), &[]);
    let of_failover = open(&found, "unseen")
        .into_iter()
        .find(|it| it["part"] == "failover");
    assert_eq!(
        texts(of_failover.unwrap(), "statements"),
        ["GRANT pg_read_all_stats TO monitor;"]
    );

    primary.append("synchronous_standby_names = '*'\n");
    reload(&primary);
    wait_for("sync");
    assert_eq!(can_lose(), Some(false));
    primary.query("ALTER ROLE monitor SET synchronous_commit = local");
    assert_eq!(can_lose(), Some(true));
}
