//! What a reader of a check must know beyond its criteria.

use std::time::Duration;

use crate::model::findings::{Code, Topic};
use crate::model::record::{Cell, Finding, Record, Severity};
use crate::model::workloads::commit;
use crate::support::units;

/// etcd's default. A leader whose sync takes longer is voted out.
const ELECTION_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) fn findings(record: &Record) -> impl Iterator<Item = String> {
    let is_worth_telling = |finding: &&Finding| {
        let topic = finding.code.known().map(Code::topic);
        finding.severity != Severity::Note || topic != Some(Topic::Background)
    };
    let findings = record.verdict.findings.iter().filter(is_worth_telling);
    findings.map(|finding| {
        format!(
            "{} {} {}",
            finding.message, finding.evidence, finding.remedy
        )
    })
}

/// Of these cells, and of the syncs that came before them.
pub(super) fn longest_sync_ns(record: &Record, cells: &[&Cell]) -> Option<u64> {
    let of_cell = |cell: &&Cell| {
        Some(
            cell.phases_ns
                .get(commit::SYNC_PHASE)
                .or(cell.latency_ns.as_ref())?
                .max,
        )
    };
    let trial = record.host.effect(&record.build.default_method);
    let earlier = [
        record.host.first_sync_ns,
        trial.and_then(|effect| Some(effect.range_ns?.1)),
    ];
    cells.iter().map(of_cell).chain(earlier).flatten().max()
}

pub(super) fn longest_sync(ns: u64) -> String {
    let fact = format!("The longest sync took {}.", units::nanos(ns as f64));
    match Duration::from_nanos(ns) >= ELECTION_TIMEOUT {
        true => format!(
            "{fact} That outlasts etcd's election timeout of 1 s, so such a stall would cost a cluster its leader."
        ),
        false => fact,
    }
}

pub(super) fn what_the_limits_were_held_to(cell: &Cell) -> String {
    let busy_ns = cell.ops as f64 * 1e9 / cell.ops_per_s.unwrap_or(f64::INFINITY);
    format!(
        "The limits were held to {} commits ({}) over {}. A cloud volume can live on burst credit for far longer, and then slow down.",
        units::count(cell.ops),
        commit::DESCRIPTOR.describe(&cell.params.clone().without(commit::LOG_SIZE)),
        units::nanos(busy_ns)
    )
}

/// What sets the two records' machines and filesystems apart, if anything does.
pub(super) fn differences(now: &Record, earlier: &Record) -> Option<String> {
    let facts = |record: &Record| {
        let host = &record.host;
        let models: Vec<&str> = host
            .drives
            .iter()
            .map(|drive| drive.model.as_str())
            .collect();
        [
            ("host", host.hostname.clone()),
            ("platform", record.build.target.clone()),
            ("filesystem", host.filesystem.clone()),
            ("device", host.mount_source.clone()),
            ("drive", models.join(" ").trim().to_owned()),
        ]
    };
    let changes: Vec<String> = (facts(earlier).into_iter().zip(facts(now)))
        .filter(|((_, was), (_, is))| was != is && !was.is_empty() && !is.is_empty())
        .map(|((what, was), (_, is))| format!("the {what} was {was} and is {is}"))
        .collect();
    (!changes.is_empty()).then(|| {
        format!(
            "The baseline is from a different machine or filesystem: {}.",
            changes.join("; ")
        )
    })
}
