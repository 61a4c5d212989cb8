//! From measurements to durability, a choice of method, and findings.

mod choice;

mod conditions;
mod durability;
mod effect;
mod impact;
mod path;
#[cfg(test)]
mod tests;

pub(crate) use conditions::neighbours;
pub(crate) use path::has_no_volatile_cache;

use crate::model::families;
use crate::model::record::{Comparison, Record, Safety, Severity, Status, Verdict};
use durability::Judge;

/// Fills in each cell's durability, the comparisons and the verdict. Of an earlier verdict, the
/// findings that this release does not know are kept, and still count.
pub(crate) fn judge(record: &mut Record) {
    if record.power_cuts.is_some() {
        return;
    }
    let judge = Judge::new(record);
    let durabilities: Vec<_> = record
        .cells
        .iter()
        .map(|cell| judge.of_cell(record, cell))
        .collect();
    for (cell, judged) in record.cells.iter_mut().zip(durabilities) {
        // A cell of a newer method or workload keeps what its own release said of it.
        if let Some((durability, reason)) = judged {
            (cell.durability, cell.durability_reason) = (Some(durability), Some(reason));
        }
    }
    compare(record);

    let choice = choice::choose(record, &judge);
    let mut findings = judge.findings;
    findings.extend(choice.findings.iter().cloned());
    findings.extend(conditions::findings(record));

    findings.sort_by_key(|finding| finding.severity);
    let safety = match findings.first().map(|finding| finding.severity) {
        Some(Severity::Unsafe) => Safety::Unsafe,
        Some(Severity::Warning) => Safety::Warning,
        _ => Safety::Ok,
    };
    let mut path = judge.path;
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
    record.verdict.conclusions = super::workloads::conclusions(record);
}

fn compare(record: &mut Record) {
    let cells = &record.cells;
    let default = record.default_method();
    let measured = |index: usize| cells[index].status == Status::Measured;
    // The verdict's own comparisons allow for the rivals that could have been chosen.
    let contenders = families::contenders(cells, default, measured);
    let compared = families::pairings(cells, default, measured)
        .into_iter()
        .filter_map(|pair| {
            let rivals = if contenders.contains(&pair.cell) {
                contenders.len() - 1
            } else {
                pair.rivals
            };
            let speed = cells[pair.cell].against(&cells[pair.baseline], rivals)?;
            Some(Comparison {
                cell: pair.cell,
                baseline: pair.baseline,
                speed,
            })
        });
    record.comparisons = compared.collect();
    if let Some(control) = &mut record.control {
        let original = cells.iter().find(|cell| cell.params == control.cell.params);
        let rivals = contenders.len().saturating_sub(1);
        control.against_original =
            original.and_then(|original| control.cell.against(original, rivals));
    }
}
