//! Servers that the tests cannot start, through a client that gives made-up replies.
//! tests/engines/live asks real ones.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::engines::common::audit::rows::MARK;
use crate::engines::live::{self, Request, ServerAudit, Storage};
use crate::engines::{Target, for_client};
use crate::model::gate::Grade;
use crate::model::live::{Client, Reply};
use crate::support::failure::{Failure, Result};

/// Gives its replies in turn, and then nothing.
struct Scripted(std::vec::IntoIter<String>);

impl Client for Scripted {
    fn run(&mut self, _: &str) -> Result<Reply> {
        Ok(Reply {
            output: self.0.next().unwrap_or_default(),
            errors: String::new(),
            failure: Failure::broken("no answer"),
        })
    }

    fn pause(&mut self) {}
}

fn audit(client: &str, replies: Vec<String>) -> Result<ServerAudit> {
    let rules = for_client(&[client.to_owned()], None)?;
    let names = Vec::from_iter(rules.names());
    let snapshot = (rules.of_server.ask)(&mut Scripted(replies.into_iter()), &names)?;
    let request = Request {
        accepted: &[],
        wants_measuring: false,
    };
    live::judge(
        Target::parse(snapshot.engine)?,
        snapshot,
        &Storage::Elsewhere,
        &request,
    )
}

fn printed(rows: impl IntoIterator<Item = Value>) -> String {
    let line = |row: Value| format!("{}{}\n", MARK.concat(), hex::encode(row.to_string()));
    rows.into_iter().map(line).collect()
}

fn postgres(version: &str, build: &str, method: &str) -> Vec<String> {
    let server = json!({ "server": {
        "version": version, "build": build, "started": 0, "is_standby": false, "role": "r",
        "may_read_files": true, "background_processes": [],
    }});
    let values = [
        ("fsync", "on"),
        ("synchronous_commit", "on"),
        ("full_page_writes", "on"),
        ("data_sync_retry", "off"),
        ("zero_damaged_pages", "off"),
        ("ignore_checksum_failure", "off"),
        ("wal_sync_method", method),
        ("data_directory", "/data"),
    ];
    let values = values.map(
        |(name, value)| json!({ "setting": { "name": name, "value": value, "source": "default" } }),
    );
    let cluster = [server].into_iter().chain(values);
    let database =
        json!({ "database": { "oid": 5, "name": "d", "is_open": true, "may_connect": true } });
    vec![
        printed(cluster.chain([database, json!({ "end": {} })])),
        printed([json!({ "tables": { "count": 1 } })]),
    ]
}

/// `more` are a name, a value and its origin.
fn mysql(version: &str, os: &str, more: &[(&str, &str, &str)], later: &[String]) -> Vec<String> {
    let usual = [
        ("innodb_flush_log_at_trx_commit", "1", "COMPILED"),
        ("sync_binlog", "1", "COMPILED"),
        ("innodb_doublewrite", "ON", "COMPILED"),
        ("innodb_force_recovery", "0", "COMPILED"),
        ("default_storage_engine", "InnoDB", "COMPILED"),
    ];
    let values = usual
        .iter()
        .chain(more)
        .map(|(name, value, origin)| json!({ "variable": [name, value, origin, null] }));
    let account =
        printed([json!({ "server": [version, os, "u@h"] })]) + "GRANT SELECT ON *.* TO u\n";
    [
        &[account, printed(values.chain([json!({ "end": [] })]))],
        later,
    ]
    .concat()
}

fn redis(os: &str, replication: &str) -> Vec<String> {
    vec![format!(
        "redis_version:7.4.1\r\nos:{os}\r\n{replication}\r\nappendonly\nyes\nappendfsync\nalways\n\
         no-appendfsync-on-rewrite\nno\ndir\n/data\n"
    )]
}

#[test]
fn a_server_is_judged_for_its_own_os_and_version() {
    use Grade::*;
    let (linux, macos) = ("on x86_64-pc-linux-gnu", "on aarch64-apple-darwin23");
    let alone = "role:master";
    for (client, replies, expected) in [
        (
            "psql",
            postgres("17.2 (Debian)", linux, "open_datasync"),
            Pass,
        ),
        ("psql", postgres("17.2", macos, "open_datasync"), Fail),
        ("psql", postgres("17.2", macos, "fsync_writethrough"), Pass),
        (
            "psql",
            postgres("16.1", "compiled by Visual C++ build 1937", "open_datasync"),
            Fail,
        ),
        (
            "psql",
            postgres("17.2", "on an abacus", "fsync"),
            CannotJudge,
        ),
        ("psql", postgres("11.22", linux, "fdatasync"), CannotJudge),
        ("psql", postgres("99beta1", linux, "fdatasync"), CannotJudge),
        ("mysql", mysql("8.4.2", "Linux", &[], &[]), Pass),
        ("mysql", mysql("8.4.2", "macos14", &[], &[]), Fail),
        ("redis-cli", redis("Linux 6.1", alone), Pass),
        ("redis-cli", redis("Darwin 24.1.0", alone), Pass),
        ("redis-cli", redis("NetBSD 10.0", alone), Fail),
        ("redis-cli", redis("Windows", alone), CannotJudge),
    ] {
        let found = audit(client, replies).unwrap();
        assert_eq!(
            found.result.grade(),
            expected,
            "{} {} on {}",
            found.engine,
            found.version,
            found.os
        );
    }
}

#[test]
fn a_relaxed_setting_fails_whatever_it_leans_on() {
    let relaxed = ("innodb_flush_log_at_trx_commit", "2", "COMPILED");
    let group = printed([json!({ "count": [3] }), json!({ "end": [] })]);
    let semi_sync = [
        ("rpl_semi_sync_source_status", "ON", ""),
        ("rpl_semi_sync_source_timeout", "10000", ""),
    ];
    let galera = [("wsrep_on", "ON", ""), ("wsrep_cluster_size", "3", "")];
    for (more, later, leans_on, failover_loses) in [
        (&galera[..], vec![], "all 3 lose power", Some(false)),
        (
            &[("group_replication_group_name", "g", "")],
            vec![group],
            "Group Replication",
            Some(false),
        ),
        (&semi_sync, vec![], "timed out", Some(true)),
        (
            &[],
            vec!["Waiting\tdb1\tYes\tNo\n".to_owned()],
            "until it is promoted",
            None,
        ),
    ] {
        let found = audit(
            "mysql",
            mysql("8.4.2", "Linux", &[more, &[relaxed]].concat(), &later),
        )
        .unwrap();
        assert_eq!(found.result.grade(), Grade::Fail);
        assert!(found.risks[0].leans_on.as_ref().unwrap().contains(leans_on));
        assert_eq!(found.failover.can_lose_commits, failover_loses);
    }
    let primary = audit(
        "redis-cli",
        redis("Linux", "role:master\r\nconnected_slaves:2"),
    )
    .unwrap();
    assert_eq!(primary.failover.can_lose_commits, Some(true));
}

#[test]
fn a_value_that_will_not_outlast_a_restart_is_no_pass() {
    let set_by_hand = [("sync_binlog", "1", "SQL")];
    let found = audit(
        "mariadb",
        mysql("11.4.2-MariaDB", "Linux", &set_by_hand, &[]),
    )
    .unwrap();
    assert_eq!(found.result.grade(), Grade::CannotJudge);
    assert!(found.unseen[0].what.contains("next start"));
    let failed_to_save = "role:master\r\ncmdstat_config|set:calls=1,\r\ncmdstat_config|rewrite:calls=1,failed_calls=1";
    let found = audit("redis-cli", redis("Linux", failed_to_save)).unwrap();
    assert_eq!(found.result.grade(), Grade::CannotJudge);
}

#[test]
fn redis_does_not_pass_without_its_directory_or_while_its_log_may_be_unfinished() {
    let grade = |reply: String| audit("redis-cli", vec![reply; 30]).unwrap().result.grade();
    let with =
        |more: &str| redis("Linux", &format!("role:master\r\naof_enabled:1\r\n{more}")).remove(0);
    let rewriting =
        "aof_rewrite_in_progress:1\r\naof_last_rewrite_time_sec:3\r\naof_last_bgrewrite_status:ok";
    assert_eq!(grade(with(rewriting)), Grade::Pass);
    // The log may have been turned off and on again.
    let configured = format!(
        "{rewriting}\r\ncmdstat_config|set:calls=2,\r\ncmdstat_config|rewrite:calls=1,failed_calls=0"
    );
    assert_eq!(grade(with(&configured)), Grade::CannotJudge);
    assert_eq!(
        grade(with("").replace("dir\n/data\n", "")),
        Grade::CannotJudge
    );
}

proptest! {
    #![proptest_config(crate::support::testing::seeded())]

    #[test]
    fn a_reply_that_is_cut_short_is_no_pass(which in 0..3_usize, reply in 0..2_usize, share in 0.0..1.0) {
        let (client, mut replies) = match which {
            0 => ("psql", postgres("17.2", "linux", "fdatasync")),
            1 => ("mysql", mysql("8.4.2", "Linux", &[], &[])),
            _ => ("redis-cli", redis("Linux", "role:master")),
        };
        let reply = reply % replies.len();
        // What follows these last few bytes says nothing more.
        let length = (replies[reply].len() - 5) as f64 * share;
        replies[reply].truncate(length as usize);
        prop_assert!(!audit(client, replies).is_ok_and(|found| found.result.grade() == Grade::Pass));
    }

    #[test]
    fn no_directory_of_redis_passes_for_a_setting(dir in "(/|\n|:| |appendfsync|always|role|é){0,12}") {
        let reply = redis("Linux", "role:master").remove(0).replace("always", "no").replace("/data", &dir);
        let found = audit("redis-cli", vec![reply]).unwrap();
        prop_assert_eq!(&found.risks[0].value, "no");
    }
}
