//! The words for the path of a commit.

use super::findings::finding;
use super::layers::of_layer;
use crate::judge::verdict::Ruling;
use crate::judge::verdict::found::{Cause, Found, Impact};
use crate::judge::verdict::path::{Member, OnASync, Support, Trust};
use crate::model::record::{CommitPath, Layer, LayerEvidence, Record, Standing};
use crate::report::wording::joined;
use crate::support::text::listed;

pub(super) fn of(record: &Record, Ruling { path, findings, .. }: &Ruling) -> CommitPath {
    let entry = |layer: String, standing: Standing, evidence: &str, source: &str| LayerEvidence {
        layer,
        standing: standing.into(),
        evidence: evidence.to_owned(),
        source: source.to_owned(),
    };
    // A sync call that does nothing is the first step of the path.
    let of_call = |found: &Found| match (&found.cause, found.impact) {
        (Cause::Shortfall(method, _), Impact::NotDurable) => {
            let evidence = finding(record, found).evidence;
            Some(entry(method.to_string(), Standing::Unsafe, &evidence, ""))
        }
        _ => None,
    };
    let of_layers = path.entries.iter().map(|(members, found)| {
        let names = joined(members.iter().map(label), ", ");
        match found {
            Ok(it @ (Support::Promise(_, source) | Support::AnswersWhenStored(source))) => {
                entry(names, it.standing(), &support(it), source)
            }
            Ok(it) => entry(names, it.standing(), &support(it), ""),
            Err(flaw) => {
                let [_, evidence, _] = of_layer(&record.host, flaw.impact, &flaw.cause);
                let is_unsafe = flaw.impact == Impact::NotDurable;
                let standing = if is_unsafe {
                    Standing::Unsafe
                } else {
                    Standing::Doubtful
                };
                entry(names, standing, &evidence, "")
            }
        }
    });
    CommitPath {
        summary: summary(&path.stack),
        layers: findings
            .iter()
            .filter_map(of_call)
            .chain(of_layers)
            .collect(),
        on_trust: path.trusted.iter().map(on_trust).collect(),
    }
}

/// The layer's name, with what it is for: `sdb (journal)`.
fn label(Member { name, role }: &Member) -> String {
    let name = name.as_deref().unwrap_or("?");
    (role.as_ref()).map_or(name.to_owned(), |role| format!("{name} ({role})"))
}

fn summary(layer: &Layer) -> String {
    let (name, branches) = (layer.known_name().unwrap_or("?"), branches(layer));
    let bracketed = |(branch, goes_on): &(String, bool)| match branches.len() > 1 && *goes_on {
        true => format!("({branch})"),
        false => branch.clone(),
    };
    let below = joined(branches.iter().map(bracketed), ", ");
    joined([name, &below], " → ")
}

/// Each once, with whether it has layers under it.
fn branches(layer: &Layer) -> Vec<(String, bool)> {
    let mut all = Vec::new();
    for below in &layer.below {
        let shown = match below.is_hidden_part_of(layer) {
            true => branches(below),
            false => vec![(summary(below), !below.below.is_empty())],
        };
        let role = (below.role.as_ref()).map_or(String::new(), |role| format!("{role} on "));
        for (branch, goes_on) in shown {
            let branch = (format!("{role}{branch}"), goes_on);
            all.extend((!all.contains(&branch)).then_some(branch));
        }
    }
    all
}

fn support(support: &Support) -> String {
    use Support::*;
    String::from(match support {
        Promise(OnASync::HandsItOn, _) => "It hands each sync to the filesystem under it.",
        Promise(OnASync::Flushes, _) => "A sync writes to its devices and flushes them.",
        Promise(OnASync::SendsNoFlush, _) => "A sync writes to its devices, but sends no flush.",
        Promise(OnASync::NeedsNoFlush, _) => "A sync writes to its devices, which need no flush.",
        KeepsItsRecords => "A flush stores both the data and its own records.",
        StoresOnItsDevices => "It stores on the devices under it, which must show the flushes.",
        PassesToUnseenMembers => "It passes each flush on to its members.",
        PassesOn => "It passes each flush on.",
        AnotherPath => "A path to the drive; the evidence is given above.",
        FlushesSeen { flushes, .. } => return format!("{flushes}."),
        OperatorsWord => "The operator states that its cache survives power loss.",
        AnswersWhenStored(_) => "It answers a write only when its storage has it.",
        SaysItWritesThrough => "It says that it writes through, so it needs no flush.",
        SentNoFlushes => "It is sent no flushes.",
        SentNoCommits => "None of the commits that were tried went to it.",
        HasNoCounter => "The OS does not count its flushes; the OS's promise stands.",
        NotCounted => "Its flushes were not counted; the OS's promise stands.",
        Busy => "It is busy, so the flushes may be someone else's; the OS's promise stands.",
        OtherMembersCommit(set) => {
            return format!("{set} commits to its other members, and flushes this one later.");
        }
        UsesFua(layer) => {
            return format!("{layer} answers a flush with FUA writes, which are not counted.");
        }
    })
}

fn on_trust((trust, names): (&Trust, &Vec<String>)) -> String {
    let names = listed(names);
    match trust {
        Trust::HonoursFlushes => format!("A flush really empties the cache of {names}."),
        Trust::IsSentFlushes => {
            format!("Commits reach stable storage on {names}, where no flush could be observed.")
        }
        Trust::HasNoCache => {
            format!("There is no volatile cache behind the \"write through\" of {names}.")
        }
        Trust::CacheIsProtected => format!("The cache of {names} survives power loss."),
        Trust::SetIsWhole => {
            format!("No member of {names} has failed; `lvs -o +health_status` tells.")
        }
    }
}
