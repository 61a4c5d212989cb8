//! From measurements to durability, a choice of method, and findings.

mod choice;
mod conditions;
mod contest;
mod counts;
mod durability;
mod effect;
mod evidence;
pub(crate) mod found;
pub(crate) mod path;
mod review;
#[cfg(test)]
mod tests;

pub(crate) use choice::{ChosenMethod, Duel};
pub(crate) use conditions::neighbours;
pub(crate) use contest::Contest;
pub(crate) use counts::was_busy;
pub(crate) use durability::{DurabilityRule, is_refused};
pub(crate) use review::Review;

use crate::judge::comparisons::Comparisons;
use crate::model::findings::Topic;
use crate::model::record::{Finding, Record, Safety, Severity};
use evidence::Evidence;
use found::{Found, Reason};

/// All that is still to be put into words and entered in the record.
pub(crate) struct Judgement {
    /// For each cell's durability. `None` where the record's own words stand.
    pub reasons: Vec<Option<Reason>>,
    /// `None` if the record's own verdict stands.
    pub ruling: Option<Ruling>,
    /// Further findings for whichever verdict stands.
    pub added: Vec<Found>,
}

pub(crate) struct Ruling {
    pub safety: Safety,
    pub choice: ChosenMethod,
    /// Worst first.
    pub findings: Vec<Found>,
    pub path: path::Path,
}

/// Enters each cell's durability and the comparisons in the record of a directory, whose links
/// have been judged. Of an earlier verdict, the findings that this release could not give a
/// directory are kept, and still count.
pub(crate) fn judge(record: &mut Record) -> Judgement {
    let is_newer =
        |it: &&Finding| (it.code.known()).is_none_or(|it| it.topic() == Topic::PowerCuts);
    let newer = Vec::from_iter(record.verdict.findings.iter().filter(is_newer).cloned());
    conclude(record, Evidence::gather(record, &newer, |_| true))
}

fn safety_of(severities: impl Iterator<Item = Severity>) -> Safety {
    match severities.min() {
        Some(Severity::Unsafe) => Safety::Unsafe,
        Some(Severity::Warning) => Safety::Warning,
        _ => Safety::Ok,
    }
}

fn conclude(record: &mut Record, evidence: Evidence) -> Judgement {
    let (mut findings, mut path, rule) = (evidence.findings, evidence.path, evidence.rule);
    let judged = Vec::from_iter(record.cells.iter().map(|it| rule.of_cell(record, it)));
    let mut reasons = Vec::new();
    for (cell, judged) in record.cells.iter_mut().zip(judged) {
        let (durability, reason) = judged.unzip();
        // A cell of a newer method or workload keeps what its own release said of it.
        cell.durability = durability.or(cell.durability);
        reasons.push(reason);
    }
    compare(record);

    let mut choice = choice::choose(record, &rule);
    findings.append(&mut choice.findings);
    findings.extend(conditions::findings(record));
    findings.sort_by_key(|found| found.impact.severity());
    let safety = safety_of(findings.iter().map(|found| found.impact.severity()));
    if safety == Safety::Unsafe {
        path.trusted.clear();
    }
    let ruling = Some(Ruling {
        safety,
        choice,
        findings,
        path,
    });
    let added = Vec::new();
    Judgement {
        reasons,
        ruling,
        added,
    }
}

fn compare(record: &mut Record) {
    let comparisons = Comparisons::of(record);
    let (with_baselines, of_control) = (comparisons.with_baselines(), comparisons.of_control());
    record.comparisons = with_baselines;
    if let Some(control) = &mut record.control {
        control.against_original = of_control;
    }
    crate::judge::typical::enter(record);
}
