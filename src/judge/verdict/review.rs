//! A stored record is held to its own verdict and to today's rules, whichever is worse.

use super::evidence::Evidence;
use super::found::{Cause, Found, Impact, OfLayer};
use super::{Judgement, choice, conclude, conditions, safety_of};
use crate::model::findings::Code;
use crate::model::record::{Durability, Finding, Record, Safety, Severity};

pub(crate) struct Review {
    /// The stored findings that today's rules do not find. They are never dropped.
    kept: Vec<Finding>,
}

impl Review {
    /// Of a directory's record as it was stored, before its links are reviewed.
    pub fn begin(record: &Record) -> Self {
        let today = found_today(record);
        let is_found = |stored: &Finding| {
            (today.iter())
                .any(|it| it.code == stored.code && it.impact.severity() <= stored.severity)
        };
        let mut kept = record.verdict.findings.clone();
        kept.retain(|stored| !is_found(stored));
        Review { kept }
    }

    /// Only `is_cache_protected` can make the verdict milder, and only by excusing what today's
    /// rules find.
    pub fn finish(self, record: &mut Record, is_cache_protected: bool) -> Judgement {
        let stored = record.verdict.clone();
        let stored_cells = Vec::from_iter(record.cells.iter().map(|cell| cell.durability));
        let is_newly_protected = is_cache_protected && !record.run.cache_protected;
        record.run.cache_protected |= is_cache_protected;
        let mut added = found_today(record);
        let today = safety_of(added.iter().map(|found| found.impact.severity()));
        added.retain(|found| {
            let severity = found.impact.severity();
            let is_stored = |it: &Finding| it.code == found.code && it.severity <= severity;
            severity != Severity::Note && !stored.findings.iter().any(is_stored)
        });
        let added_codes = Vec::from_iter(added.iter().map(|found| found.code.clone()));

        let evidence = gather(record, &self.kept);
        let mut judgement = match is_newly_protected || !added.is_empty() {
            true => conclude(record, evidence),
            false => worsen_cells(record, &evidence),
        };
        // A grade that no finding explains is beyond what a protected cache can excuse.
        let explained = safety_of(stored.findings.iter().map(|finding| finding.severity));
        if !is_newly_protected || stored.safety > explained {
            let cells = record.cells.iter_mut().zip(&mut judgement.reasons);
            for ((cell, reason), stored) in cells.zip(stored_cells) {
                if danger(stored) > danger(cell.durability) {
                    (cell.durability, *reason) = (stored, None);
                }
            }
            let stored = grade(stored.safety, stored.durability);
            let ruling = &mut judgement.ruling;
            let milder = ruling.take_if(|it| stored > grade(it.safety, Some(it.choice.durability)));
            judgement
                .added
                .extend(milder.map(|_| added).unwrap_or_default());
        }

        let holding = (judgement.ruling.as_ref()).map_or(stored.safety, |ruling| ruling.safety);
        let cause = match added_codes.is_empty() {
            _ if holding > today => Cause::StoredVerdictHolds([holding, today]),
            false => Cause::TodaysRulesDecide([stored.safety, today], added_codes),
            true => return judgement,
        };
        (judgement.added).push(Impact::Note.of(Code::JudgedAgain, cause));
        judgement
    }
}

fn gather(record: &Record, kept: &[Finding]) -> Evidence {
    Evidence::gather(record, kept, |it| !is_for_want_of_a_newer_fact(record, it))
}

/// Whether `cause` is only that something is missing which the record's release never looked for.
fn is_for_want_of_a_newer_fact(Record { host, .. }: &Record, cause: &OfLayer) -> bool {
    match cause {
        // Before records had a stack, the only layer whose absence they told of was an overlay's.
        OfLayer::Unseen(..) => host.stack.is_none() && host.storing_filesystem() != "overlay",
        // A release that could not read such a table has stored this finding itself.
        OfLayer::UnknownMapping(name, _) => {
            name == "device-mapper"
                && (host.layers().all().iter()).all(|layer| layer.setting("targets").is_none())
        }
        _ => false,
    }
}

/// What today's rules find in the record's facts alone.
fn found_today(record: &Record) -> Vec<Found> {
    let Evidence { findings, rule, .. } = gather(record, &[]);
    let of_choice = choice::choose(record, &rule).findings;
    [findings, of_choice, conditions::findings(record)].concat()
}

/// Leaves the verdict alone, and changes only the cells that today's rules find worse.
fn worsen_cells(record: &mut Record, Evidence { rule, .. }: &Evidence) -> Judgement {
    let today = Vec::from_iter(record.cells.iter().map(|it| rule.of_cell(record, it)));
    let reasons = record.cells.iter_mut().zip(today).map(|(cell, today)| {
        let (durability, reason) =
            today.filter(|it| danger(Some(it.0)) > danger(cell.durability))?;
        cell.durability = Some(durability);
        Some(reason)
    });
    Judgement {
        reasons: reasons.collect(),
        ruling: None,
        added: Vec::new(),
    }
}

/// Greater is worse.
fn danger(durability: Option<Durability>) -> u8 {
    match durability {
        Some(Durability::NotDurable) => 2,
        Some(Durability::Unknown) => 1,
        _ => 0,
    }
}

/// Greater is worse.
fn grade(safety: Safety, durability: Option<Durability>) -> (u8, Safety) {
    let of_safety = (safety == Safety::Unsafe).then_some(Durability::NotDurable);
    (danger(of_safety.or(durability)), safety)
}
