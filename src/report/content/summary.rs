//! The screenful that a measuring command prints.

use super::{clients, figures, machine, path, power_cuts, prediction, verdict};
use crate::model::name::Name;
use crate::model::record::{Finding, Record, Severity};
use crate::model::workloads::{MainQuestion, Workload};
use crate::report::family::{self, Families};
use crate::report::page::{Block, Notice, facts};
use crate::report::settings;
use crate::report::wording::{capitalised, joined};

/// A matrix with no more cells than this is shown whole.
const CELLS_ON_A_SCREEN: usize = 20;

pub(in crate::report) fn summary(record: &Record) -> Vec<Block> {
    let families = family::families(record);
    let place = [
        machine::system(&record.host),
        record.host.filesystem.clone(),
        record.run.dir.clone(),
    ];
    let mut blocks = vec![Block::Text(joined(place, ", "))];
    blocks.extend(verdict::result_in_postgres(record));
    blocks.extend(record.power_cuts.iter().flat_map(power_cuts::brief));
    match prediction::tables(record, &families) {
        none if none.is_empty() => blocks.extend(tables(&families)),
        predicted => blocks.extend(predicted),
    }
    blocks.extend(clients::table(record).map(Block::Table));
    let conclusions =
        (record.verdict.conclusions.iter()).filter(|found| found.workload != Workload::Pgbench);
    let answers = facts(conclusions.filter_map(|found| {
        Some((
            capitalised(found.workload.as_str()),
            found.answers.first()?.clone(),
        ))
    }));
    blocks.push(Block::Facts(answers));
    blocks.extend(path::brief(record));
    if !record.verdict.findings.is_empty() {
        blocks.push(Block::Findings(
            record.verdict.findings.iter().map(notice).collect(),
        ));
    }
    blocks.push(settings(record));
    // Last, so that it is on the screen when the command ends.
    blocks.push(verdict::banner(record, &families));
    blocks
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
