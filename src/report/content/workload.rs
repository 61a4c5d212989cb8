//! A workload's section: the answer in words, the main family in full, then the rest at a glance.

use std::collections::{BTreeMap, BTreeSet};

use super::{clients, figures, heat, prediction, tuning};
use crate::model::axis::{AnyAxis, AxisValue, Domain};
use crate::model::findings::Code;
use crate::model::name::Name;
use crate::model::record::{Cell, Record, Status};
use crate::model::workloads::{Chart, Workload, commit};
use crate::report::chart;
use crate::report::family::{Families, Family, main_value};
use crate::report::page::Block;
use crate::report::table::{Column, Entry, Table};
use crate::report::wording::{self, joined};
use crate::stats::relation_in_words;
use crate::support::units::counted;

/// More patterns than this are folded away.
const PATTERNS_IN_THE_OPEN: usize = 16;
const NAMES_IN_A_LIST: usize = 12;

pub(super) fn blocks(
    record: &Record,
    workload: &Name<Workload>,
    families: &Families,
) -> Vec<Block> {
    let conclusions = record.verdict.conclusions.iter();
    let mut blocks: Vec<Block> = conclusions
        .filter(|conclusion| conclusion.workload == *workload)
        .map(|conclusion| Block::Answer {
            question: conclusion.question.clone(),
            answers: conclusion.answers.clone(),
        })
        .collect();
    if *workload == Workload::Pgbench {
        blocks.extend(tuning::search(record));
        blocks.extend(prediction::tables(record, families));
    }
    if let Some(all) = families.get(workload) {
        blocks.extend(main_family(record, &all[0]));
        if *workload == Workload::Commit {
            blocks.extend(clients::table(record).map(Block::Table));
        }
        blocks.extend(other_families(record, all));
    }
    blocks.extend(unmeasured(
        record,
        workload,
        families.contains_key(workload),
    ));
    blocks
}

fn main_family(record: &Record, family: &Family) -> Vec<Block> {
    let chosen = record
        .verdict
        .method
        .as_deref()
        .filter(|_| family.decides_verdict);
    let drifted = record.verdict.finding(Code::Drift).is_some();
    let draw = |chart: &Chart| match chart {
        Chart::Latencies => chart::latencies(family, chosen),
        Chart::Phases => chart::phases(family),
        Chart::Drift if drifted => chart::over_time(family),
        Chart::Drift => None,
    };
    let mut blocks = Vec::new();
    if family.params.iter().next().is_some() {
        blocks.push(Block::Aside(format!(
            "The usual pattern: {}.",
            family.described()
        )));
    }
    blocks.extend(chart::speeds(family, chosen).map(Block::Chart));
    let mut table = figures::full(family, std::slice::from_ref(family));
    table.key = joined(
        [speed_key(family), control(record, family)]
            .into_iter()
            .flatten(),
        " ",
    );
    blocks.push(Block::Table(table));
    let charts = family.workload.descriptor().charts.iter();
    blocks.extend(charts.filter_map(draw).map(Block::Chart));
    blocks
}

fn speed_key(family: &Family) -> Option<String> {
    let baseline = &family.baseline;
    match family.rounds() {
        _ if family.members.len() < 2 => None,
        Some(rounds) => Some(format!(
            "Speed is against {baseline}, timed side by side in {rounds}{}. “Perhaps” means that \
             the gap may be noise.",
            match family.has_intervals() {
                true => ", with its 95% interval for this run",
                false => ": too few for an interval",
            }
        )),
        None => Some(format!("Speed compares the rate with that of {baseline}.")),
    }
}

fn control(record: &Record, family: &Family) -> Option<String> {
    let control = record.control.as_ref()?;
    let (twin, speed) = (&control.cell, control.against_original?);
    let original = family.member(&main_value(twin))?;
    if twin.workload != *family.workload || twin.params != original.cell.params {
        return None;
    }
    Some(format!(
        "As a check on noise, {} was timed twice, and the second was {} the first.",
        original.name,
        relation_in_words(&speed)
    ))
}

fn other_families(record: &Record, all: &[Family]) -> Vec<Block> {
    let [lead, _, ..] = all else {
        return Vec::new();
    };
    let states = lead.along(commit::FILE.name(), all);
    let mut blocks = Vec::from_iter(heat::by_file(record, &states).map(Block::Table));
    let mut mapped = BTreeSet::new();
    if !blocks.is_empty() {
        mapped.extend(states.iter().map(|(_, family)| &family.params));
    }
    blocks.extend(curves(lead, all));

    let pattern = |family: &Family| match family.unlike(lead) {
        same if same.is_empty() => "the usual pattern".to_owned(),
        unlike => unlike,
    };
    let patterns: Vec<(String, &Family)> = all
        .iter()
        .filter(|family| family.params == lead.params || !mapped.contains(&family.params))
        .map(|family| (pattern(family), family))
        .collect();
    if let Some(mut table) = heat::by_pattern(record, &patterns).filter(|_| patterns.len() > 1) {
        if patterns.len() > PATTERNS_IN_THE_OPEN {
            let title = format!("{} side by side", counted(patterns.len(), "pattern"));
            blocks.push(Block::fold(title, vec![Block::Table(table)]));
        } else {
            table.caption = "Other patterns".to_owned();
            blocks.push(Block::Table(table));
        }
    }
    let cells = all[1..].iter().map(|family| family.members.len()).sum();
    let title = format!("{}, with every figure", counted(cells, "more case"));
    blocks.push(Block::appendix(
        title,
        vec![Block::Table(figures::full(lead, &all[1..]))],
    ));
    blocks
}

/// A chart for each numeric axis that was tried at three values or more.
fn curves(lead: &Family, all: &[Family]) -> Vec<Block> {
    let numeric =
        |axis: &&AnyAxis| matches!(axis.domain, Domain::Size { .. } | Domain::Count { .. });
    let chart = |axis: &AnyAxis| {
        let along = lead.along(axis.name, all).into_iter();
        let mut steps: Vec<(u64, &Family)> = along
            .filter_map(|(value, family)| Some((u64::from_value(value)?, family)))
            .collect();
        steps.sort_by_key(|(value, _)| *value);
        chart::over_axis(lead, axis, &steps).filter(|_| steps.len() >= 3)
    };
    let axes = lead.workload.descriptor().axes.iter();
    axes.filter(numeric)
        .filter_map(chart)
        .map(Block::Chart)
        .collect()
}

/// Cells with the same reason share a row. Only failures stand in the open, unless there is no more.
fn unmeasured(record: &Record, workload: &Name<Workload>, any_measured: bool) -> Vec<Block> {
    let cells = record
        .cells
        .iter()
        .filter(|cell| cell.workload == *workload && cell.status != Status::Measured);
    let (open, folded): (Vec<&Cell>, Vec<&Cell>) =
        cells.partition(|cell| cell.status == Status::Failed || !any_measured);
    let mut blocks = Vec::new();
    if !open.is_empty() {
        blocks.push(Block::Table(reasons("Not measured", &open)));
    }
    if !folded.is_empty() {
        let title = format!("{} not measured, and why", counted(folded.len(), "case"));
        blocks.push(Block::appendix(
            title,
            vec![Block::Table(reasons("", &folded))],
        ));
    }
    blocks
}

fn reasons(caption: &str, cells: &[&Cell]) -> Table {
    let mut by_reason: BTreeMap<(String, &Option<String>), Vec<&Cell>> = BTreeMap::new();
    for &cell in cells {
        let key = (wording::status(cell.status).text, &cell.reason);
        by_reason.entry(key).or_default().push(cell);
    }
    let mut table = Table::new(caption, ["What", "Status", "Reason"].map(Column::words)).stacking();
    for ((_, reason), cells) in by_reason {
        let which = match cells.as_slice() {
            [cell] => cell.workload.descriptor().describe(&cell.params),
            _ => {
                let names: BTreeSet<String> = cells.iter().map(|cell| main_value(cell)).collect();
                let more = if names.len() > NAMES_IN_A_LIST {
                    "…"
                } else {
                    ""
                };
                let listed = joined(names.iter().take(NAMES_IN_A_LIST), ", ");
                format!("{listed}{more} ({})", counted(cells.len(), "case"))
            }
        };
        table.row([
            Entry::new(which),
            wording::status(cells[0].status),
            Entry::maybe(reason.clone()),
        ]);
    }
    table
}
