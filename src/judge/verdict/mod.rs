//! From measurements to durability, a choice of method, and findings.

mod choice;

mod conditions;
mod contest;
mod durability;
mod effect;
mod evidence;
mod impact;
mod path;
mod review;
#[cfg(test)]
mod tests;

pub(crate) use conditions::neighbours;
pub(crate) use contest::Contest;
pub(crate) use durability::DurabilityRule;
pub(crate) use durability::is_refused;
pub(crate) use effect::was_busy;
pub(crate) use review::review;

use crate::judge::comparisons::Comparisons;
use crate::model::record::{Finding, Record, Safety, Severity, Verdict};
use evidence::Evidence;

/// Fills in each cell's durability, the comparisons and the verdict. Of an earlier verdict, the
/// findings that this release does not know are kept, and still count.
pub(crate) fn judge(record: &mut Record) {
    if !record.kind.has_a_directory() {
        return;
    }
    let linked = record.links.iter_mut().filter_map(|it| it.record.as_mut());
    for linked in linked {
        linked.run.cache_protected = record.run.cache_protected;
        judge(linked);
    }
    let stored = record.verdict.findings.iter();
    let newer = Vec::from_iter(stored.filter(|it| !impact::is_known(it)).cloned());
    conclude(record, Evidence::gather(record, &newer, |_| true));
}

fn safety_of(findings: &[Finding]) -> Safety {
    match findings.iter().map(|finding| finding.severity).min() {
        Some(Severity::Unsafe) => Safety::Unsafe,
        Some(Severity::Warning) => Safety::Warning,
        _ => Safety::Ok,
    }
}

fn conclude(record: &mut Record, evidence: Evidence) {
    let Evidence {
        mut findings,
        mut path,
        rule,
    } = evidence;
    let durabilities: Vec<_> = record
        .cells
        .iter()
        .map(|cell| rule.of_cell(record, cell))
        .collect();
    for (cell, judged) in record.cells.iter_mut().zip(durabilities) {
        // A cell of a newer method or workload keeps what its own release said of it.
        if let Some((durability, reason)) = judged {
            (cell.durability, cell.durability_reason) = (Some(durability), Some(reason));
        }
    }
    compare(record);

    let choice = choice::choose(record, &rule);
    findings.extend(choice.findings.iter().cloned());
    findings.extend(conditions::findings(record));

    findings.sort_by_key(|finding| finding.severity);
    let safety = safety_of(&findings);
    if safety == Safety::Unsafe {
        path.on_trust.clear();
    }
    let names = |methods: &[crate::Method]| methods.iter().map(ToString::to_string).collect();
    record.verdict = Verdict {
        safety,
        method: choice.method.map(|method| method.to_string()),
        durability: Some(choice.durability),
        tied: names(&choice.tied),
        unsettled: names(&choice.unsettled),
        summary: choice.summary(record, findings.first().filter(|_| safety != Safety::Ok)),
        findings,
        path: Some(path),
        conclusions: Vec::new(),
    };
    record.verdict.conclusions = crate::report::conclusions::of(record);
}

fn compare(record: &mut Record) {
    let comparisons = Comparisons::of(record);
    let (with_baselines, of_control) = (comparisons.with_baselines(), comparisons.of_control());
    record.comparisons = with_baselines;
    if let Some(control) = &mut record.control {
        control.against_original = of_control;
    }
}
