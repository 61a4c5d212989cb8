//! What promoting a standby can lose.

use super::script::Standby;
use crate::model::live::{Failover, Gap, Part, Snapshot};
use crate::support::units::{self, counted};

const COMMIT: &str = "synchronous_commit";

pub(super) fn enter(is_standby: bool, standbys: &[Standby], role: &str, snapshot: &mut Snapshot) {
    if !is_standby && standbys.iter().any(|it| it.sync_state.is_none()) {
        let grant = format!("GRANT pg_read_all_stats TO {role};");
        let gap = Gap::needing(
            Part::Failover,
            "whether its standbys are synchronous",
            [grant],
        );
        return snapshot.gaps.push(gap);
    }
    let (can_lose_commits, summary) = match is_standby {
        true => (
            None,
            "This server is a standby. Promoting it loses the commits that it has not received, \
             and only its primary shows whether commits wait for it."
                .to_owned(),
        ),
        false => of_primary(standbys, snapshot),
    };
    snapshot.failover = Failover {
        can_lose_commits,
        summary,
        reliance: None,
    };
}

fn of_primary(standbys: &[Standby], snapshot: &Snapshot) -> (Option<bool>, String) {
    let waits_for_one = !snapshot
        .in_force
        .value("synchronous_standby_names")
        .is_empty();
    let overrides = snapshot.overrides.iter().filter(|it| it.name == COMMIT);
    let values = [snapshot.in_force.value(COMMIT)].into_iter();
    let values = Vec::from_iter(values.chain(overrides.map(|it| it.value.as_str())));
    let is_synchronous = |it: &Standby| matches!(it.sync_state.as_deref(), Some("sync" | "quorum"));
    let behind = standbys
        .iter()
        .filter_map(|it| it.bytes_behind)
        .fold(0.0, f64::max);
    let connected = format!(
        "It has {}, at most {} behind now.",
        counted(standbys.len(), "standby"),
        units::size(behind as u64)
    );
    let loses = |why: &str| {
        let summary = format!("{connected} A failover can lose the last commits, since {why}.");
        (Some(true), summary)
    };
    match values.iter().find(|it| ["local", "off"].contains(it)) {
        _ if standbys.is_empty() => (
            None,
            "No standby is connected, so there is nothing to fail over to.".to_owned(),
        ),
        _ if !waits_for_one => {
            loses("synchronous_standby_names is empty and no commit waits for a standby")
        }
        Some(value) => loses(&format!(
            "those made with {COMMIT} = {value} wait for no standby"
        )),
        None if values.contains(&"") => (
            None,
            format!("{connected} Whether commits wait was not seen."),
        ),
        None if !standbys.iter().any(is_synchronous) => {
            loses("none of them is synchronous. Commits wait for one that is not connected")
        }
        None if values.contains(&"remote_write") => loses(
            "under remote_write a standby has not synced them. That takes a crash of its OS too",
        ),
        None => (
            Some(false),
            format!(
                "{connected} A failover to the synchronous standby that is furthest ahead loses no \
                 commit. One to any other can."
            ),
        ),
    }
}
