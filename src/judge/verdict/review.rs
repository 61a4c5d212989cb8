//! A stored record is held to its own verdict and to today's rules, whichever is worse.

use super::evidence::Evidence;
use super::{choice, conclude, conditions, safety_of};
use crate::model::findings::Code;
use crate::model::record::{Cell, Durability, Finding, Record, Safety, Severity, Verdict};

/// Brings the verdict of a record that was read from a file up to date, in memory. Only
/// `is_cache_protected` can make it milder, and only by excusing what today's rules find.
pub(crate) fn review(record: &mut Record, is_cache_protected: bool) {
    if !record.kind.has_a_directory() {
        return;
    }
    let stored = record.verdict.clone();
    let as_it_was_run = found_today(record);
    let kept = missing_from(&as_it_was_run, &stored.findings);

    for linked in record.links.iter_mut().filter_map(|it| it.record.as_mut()) {
        review(linked, is_cache_protected);
    }
    let is_newly_protected = is_cache_protected && !record.run.cache_protected;
    record.run.cache_protected |= is_cache_protected;
    let today = found_today(record);
    let mut added = missing_from(&stored.findings, &today);
    added.retain(|finding| finding.severity != Severity::Note);

    let cells = Vec::from_iter(record.cells.iter().map(durability_of));
    let evidence = gather(record, &kept);
    if is_newly_protected || !added.is_empty() {
        conclude(record, evidence);
    } else {
        let today = Vec::from_iter(
            record
                .cells
                .iter()
                .map(|it| evidence.rule.of_cell(record, it)),
        );
        keep_the_worse(&mut record.cells, today);
    }
    // A grade that no finding explains is beyond what a protected cache can excuse.
    if !is_newly_protected || stored.safety > safety_of(&stored.findings) {
        keep_the_worse(&mut record.cells, cells);
        if grade(&stored) > grade(&record.verdict) {
            record.verdict = stored.clone();
            record.verdict.findings.extend(added.iter().cloned());
        }
    }

    let note = which_holds(record, stored.safety, safety_of(&today), &added);
    record.verdict.findings.extend(note);
    record.verdict.findings.sort_by_key(|it| it.severity);
}

fn gather(record: &Record, kept: &[Finding]) -> Evidence {
    Evidence::gather(record, kept, |it| !is_for_want_of_a_newer_fact(record, it))
}

/// Whether `finding` says only that something is missing which the record's release never looked for.
fn is_for_want_of_a_newer_fact(record: &Record, finding: &Finding) -> bool {
    let host = &record.host;
    let stack = host.layers();
    match finding.code.known() {
        // Before records had a stack, the only layer whose absence they told of was an overlay's.
        Some(Code::DeviceUnknown) => host.stack.is_none() && host.storing_filesystem() != "overlay",
        // A release that could not read such a table has stored this finding itself.
        Some(Code::LayerUnknown) => {
            finding.message.contains("device-mapper")
                && (stack.all().iter()).all(|layer| layer.setting("targets").is_none())
        }
        _ => false,
    }
}

/// What today's rules find in the record's facts alone.
fn found_today(record: &Record) -> Vec<Finding> {
    let Evidence { findings, rule, .. } = gather(record, &[]);
    let of_choice = choice::choose(record, &rule).findings;
    [findings, of_choice, conditions::findings(record)].concat()
}

/// Those of `findings` that `list` lacks, or has only as a milder one.
fn missing_from(list: &[Finding], findings: &[Finding]) -> Vec<Finding> {
    let is_missing = |finding: &&Finding| {
        !(list.iter()).any(|it| it.code == finding.code && it.severity <= finding.severity)
    };
    findings.iter().filter(is_missing).cloned().collect()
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
fn grade(verdict: &Verdict) -> (u8, Safety) {
    let of_safety = (verdict.safety == Safety::Unsafe).then_some(Durability::NotDurable);
    (danger(of_safety.or(verdict.durability)), verdict.safety)
}

fn durability_of(cell: &Cell) -> Option<(Durability, String)> {
    Some((
        cell.durability?,
        cell.durability_reason.clone().unwrap_or_default(),
    ))
}

fn keep_the_worse(cells: &mut [Cell], others: Vec<Option<(Durability, String)>>) {
    for (cell, other) in cells.iter_mut().zip(others) {
        if let Some((durability, reason)) =
            other.filter(|it| danger(Some(it.0)) > danger(cell.durability))
        {
            (cell.durability, cell.durability_reason) = (Some(durability), Some(reason));
        }
    }
}

/// `None` if the two agree.
fn which_holds(
    record: &Record,
    stored: Safety,
    today: Safety,
    added: &[Finding],
) -> Option<Finding> {
    let codes = Vec::from_iter(added.iter().map(|finding| finding.code.as_str())).join(", ");
    let (message, evidence) = if record.verdict.safety > today {
        let (stored, today) = (record.verdict.safety.name(), today.name());
        (
            format!(
                "The stored verdict holds: it is `{stored}`, and today's rules would say `{today}`."
            ),
            "A stored finding is never dropped, since it may rest on more than the record shows."
                .to_owned(),
        )
    } else if !added.is_empty() {
        let (stored, today) = (stored.name(), today.name());
        (
            format!(
                "Today's rules decide: they say `{today}`, and the stored verdict is `{stored}`."
            ),
            format!("They find in the record's own facts what its release did not: {codes}."),
        )
    } else {
        return None;
    };
    let remedy = "The file is unchanged. Measure again for a record that this release has judged.";
    Some(Finding::new(
        Severity::Note,
        Code::JudgedAgain,
        message,
        evidence,
        remedy,
    ))
}
