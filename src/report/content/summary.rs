//! The screenful that a measuring command prints.

use super::{clients, figures, machine, methods, path, power_cuts, prediction, verdict};
use crate::model::name::Name;
use crate::model::record::{Finding, Record, Severity};
use crate::model::workloads::{MainQuestion, Workload};
use crate::report::family::{self, Families};
use crate::report::page::{Block, Notice, facts};
use crate::report::wording::{capitalised, joined};
use crate::report::{conclusions, settings};

/// A matrix with no more cells than this is shown whole.
const CELLS_ON_A_SCREEN: usize = 20;

/// Which parts are kept when not all fit, the first before the rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::report) enum Need {
    Always,
    Settings,
    Upset,
    Note,
    Conclusions,
    Clients,
    Path,
}

pub(in crate::report) struct Part {
    pub need: Need,
    pub blocks: Vec<Block>,
}

pub(in crate::report) fn summary(record: &Record) -> Vec<Part> {
    let families = family::families(record);
    let place = [
        machine::system(&record.host),
        record.host.filesystem.clone(),
        record.run.dir.clone(),
    ];
    let mut results = vec![Block::Text(joined(place, ", "))];
    results.extend(verdict::result_in_postgres(record));
    results.extend(record.power_cuts.iter().flat_map(power_cuts::brief));
    match prediction::tables(&families) {
        none if none.is_empty() => results.extend(tables(&families)),
        predicted => results.extend(predicted),
    }
    results.extend(conclusions::gain_from_zero_filling(record).map(Block::Text));
    // Lines are scarce.
    if let [Block::Text(place), Block::Table(first), ..] = &mut results[..] {
        first.caption = joined([&*place, &first.caption], ". ");
        results.remove(0);
    }
    let conclusions =
        (record.verdict.conclusions.iter()).filter(|found| found.workload != Workload::Pgbench);
    let answers = facts(conclusions.filter_map(|found| {
        Some((
            capitalised(found.workload.as_str()),
            found.answers.first()?.clone(),
        ))
    }));
    let part = |need, blocks| Part { need, blocks };
    let mut parts = vec![
        part(Need::Always, results),
        part(
            Need::Upset,
            Vec::from_iter(methods::greatest_upset(record).map(Block::Text)),
        ),
        part(
            Need::Clients,
            Vec::from_iter(clients::table(record).map(Block::Table)),
        ),
        part(Need::Conclusions, vec![Block::Facts(answers)]),
        part(Need::Path, path::brief(record)),
    ];
    parts.extend(record.verdict.findings.iter().map(|finding| {
        let need = match finding.severity {
            Severity::Note => Need::Note,
            Severity::Unsafe | Severity::Warning => Need::Always,
        };
        part(need, vec![Block::Findings(vec![notice(finding)])])
    }));
    parts.push(part(Need::Settings, vec![settings(record)]));
    // Last, so that it is on the screen when the command ends.
    parts.push(part(
        Need::Always,
        vec![Block::Verdict(verdict::banner(record, &families))],
    ));
    parts
}

/// Every cell of a small matrix. Of a large one, the main family of commits, or of each workload.
fn tables(families: &Families) -> Vec<Block> {
    let cells: usize = families
        .values()
        .flatten()
        .map(|family| family.members.len())
        .sum();
    let has_commits = families.contains_key(&Name::Known(Workload::Commit));
    let shown = families.iter().filter_map(|(workload, all)| {
        if cells <= CELLS_ON_A_SCREEN {
            return Some(&all[..]);
        }
        let has_main_question = workload.descriptor().main_question != MainQuestion::None;
        (has_main_question || !has_commits).then_some(&all[..1])
    });
    shown.map(figures::brief).map(Block::Table).collect()
}

fn settings(record: &Record) -> Block {
    // Saving the record reports any failure to advise.
    let engines = settings::for_every_engine(record)
        .unwrap_or_default()
        .into_iter();
    let lines: Vec<_> = engines
        .map(|engine| (engine.title, engine.summary))
        .collect();
    Block::Facts(match lines.as_slice() {
        [(_, first), rest @ ..]
            if !rest.is_empty() && rest.iter().all(|(_, other)| other == first) =>
        {
            facts([("Every engine", first.clone())])
        }
        _ => facts(lines),
    })
}

/// A note gets only its message.
pub(super) fn notice(finding: &Finding) -> Notice {
    let details = [
        ("why", finding.evidence.clone()),
        ("try", finding.remedy.clone()),
    ];
    Notice {
        severity: finding.severity,
        message: finding.message.clone(),
        facts: facts(
            details
                .into_iter()
                .filter(|_| finding.severity != Severity::Note),
        ),
    }
}
