//! What a failover can lose, and what a relaxed setting then relies on.

use super::script::{self, Row, answer};
use crate::engines::common::innodb::MARIADB;
use crate::model::config::View;
use crate::model::live::{Client, Failover, Gap, Part, Snapshot};
use crate::support::failure::Result;

pub(super) const VARIABLES: &[&str] = &[
    "wsrep_on",
    "group_replication_group_name",
    "rpl_semi_sync_master_enabled",
    "rpl_semi_sync_source_enabled",
    "rpl_semi_sync_master_timeout",
    "rpl_semi_sync_source_timeout",
];
pub(super) const STATUSES: &[&str] = &[
    "wsrep_cluster_size",
    "slaves_running",
    "slaves_connected",
    "rpl_semi_sync_master_clients",
    "rpl_semi_sync_source_clients",
    "rpl_semi_sync_master_status",
    "rpl_semi_sync_source_status",
];

pub(super) fn enter(
    client: &mut dyn Client,
    told: &View,
    account: &str,
    snapshot: &mut Snapshot,
) -> Result<()> {
    let mut lacks = |what: &str, privilege: &str| {
        let grant = format!("GRANT {privilege} TO {account};");
        snapshot
            .gaps
            .push(Gap::needing(Part::Failover, what, [grant]));
        Ok(())
    };
    let mut members = 0;
    if !told.value("group_replication_group_name").is_empty() {
        match answer(client, &script::of_group())?.as_deref() {
            Ok([Row::Count((online,))]) => members = *online,
            _ => {
                let privilege = "SELECT ON performance_schema.replication_group_members";
                return lacks("the members of its group", privilege);
            }
        }
    }
    let is_replica = if snapshot.engine == MARIADB {
        told.value("slaves_running")
            .parse()
            .is_ok_and(|running: u32| running > 0)
    } else {
        let is_old = script::is_mysql_8_before(22, &snapshot.version);
        let word = if is_old { "SLAVE" } else { "REPLICA" };
        let reply = client.run(&script::show(&format!("{word} STATUS")))?;
        if reply.errors.contains("ERROR 1227") {
            return lacks("whether it is a replica", "REPLICATION CLIENT ON *.*");
        }
        if reply.errors.contains("ERROR") {
            return Err(reply.failure);
        }
        // A replica's row always says Yes or No to whether it uses TLS.
        let mut words = reply.output.split(|it: char| !it.is_alphanumeric());
        words.any(|word| ["Yes", "No"].contains(&word))
    };
    snapshot.failover = failover(told, members, is_replica);
    Ok(())
}

fn failover(told: &View, members: u64, is_replica: bool) -> Failover {
    let nodes: u64 = told.value("wsrep_cluster_size").parse().unwrap_or(0);
    // MySQL has two plugins for it, which differ in this word.
    let semi_sync = |what: &str| {
        let values =
            ["master", "source"].map(|word| told.value(&format!("rpl_semi_sync_{word}_{what}")));
        values.concat()
    };
    let lost = |can_lose_commits, summary: &str, reliance: Option<&str>| Failover {
        can_lose_commits,
        summary: summary.to_owned(),
        reliance: reliance.map(str::to_owned),
    };
    if told.value("wsrep_on") == "ON" {
        in_a_cluster("Galera", nodes, "every node")
    } else if members > 0 {
        in_a_cluster("Group Replication", members, "a majority")
    } else if semi_sync("status") == "ON" && semi_sync("clients") != "0" {
        let seconds = semi_sync("timeout").parse().map_or(0.0, |ms: f64| ms / 1e3);
        let summary = format!(
            "Replication is semi-synchronous: a commit waits for a replica to receive it, but for \
             {seconds} s at most. After such a wait none does, and a failover can lose commits."
        );
        let reliance = "A semi-synchronous replica has those commits, unless it loses power too \
                        or the wait for it has timed out.";
        lost(Some(true), &summary, Some(reliance))
    } else if is_replica {
        let summary = "This server is a replica. Promoting it loses the commits that it has not \
                       received, and only its source shows whether commits wait for it.";
        let reliance = "A replica can fetch those commits again, but only until it is promoted.";
        lost(None, summary, Some(reliance))
    } else if semi_sync("enabled") == "ON" {
        let summary = "Semi-synchronous replication is enabled, but no replica is confirming \
                       commits now. A failover can lose them.";
        lost(Some(true), summary, None)
    } else if !["", "0"].contains(&told.value("slaves_connected")) {
        let summary = "No commit waits for its replicas, so a failover can lose the last commits.";
        lost(Some(true), summary, None)
    } else if told.value("log_bin") == "ON" {
        let summary = "No commit waits for a replica. If it has any, a failover loses the commits \
                       that the replica has not received.";
        lost(None, summary, None)
    } else {
        lost(
            None,
            "It has no binary log, so there is no replica to fail over to.",
            None,
        )
    }
}

fn in_a_cluster(kind: &str, nodes: u64, receivers: &str) -> Failover {
    if nodes < 2 {
        return Failover {
            can_lose_commits: None,
            summary: format!(
                "It is the only node of its {kind} cluster, so there is nothing to fail over to."
            ),
            reliance: Some(format!(
                "{kind} leans on its other nodes for that by design, and there are none now."
            )),
        };
    }
    Failover {
        can_lose_commits: Some(false),
        summary: format!(
            "It is one of {nodes} nodes of a {kind} cluster. A commit reaches {receivers} before \
             it is acknowledged, so a failover loses none."
        ),
        reliance: Some(format!(
            "{kind} leans on its other nodes for that by design. Commits are still lost if all \
             {nodes} lose power together."
        )),
    }
}
