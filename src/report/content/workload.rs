//! A workload's section: the answer in words, the main family in full, then the rest at a glance.

use std::collections::{BTreeMap, BTreeSet};

use super::{clients, figures, prediction, tiles, tuning};
use crate::model::axis::{AnyAxis, AxisValue, Domain};
use crate::model::findings::Code;
use crate::model::name::Name;
use crate::model::record::{Cell, Record, Status};
use crate::model::workloads::{Chart, Workload};
use crate::report::chart;
use crate::report::family::{Families, Family, main_value};
use crate::report::page::Block;
use crate::report::table::{Column, Entry, Table};
use crate::report::wording::{self, joined};
use crate::stats::relation_in_words;
use crate::support::units::counted;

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
        blocks.extend(prediction::tables(families));
    }
    if let Some(all) = families.get(workload) {
        let lead = &all[0];
        // The speeds of commits have sections of their own, at the top of the page.
        if *workload == Workload::Commit {
            blocks.extend(clients::table(record).map(Block::Table));
        } else {
            blocks.extend(speeds(record, lead));
            blocks.extend(tiles::by_pattern(record, all).map(Block::Table));
        }
        blocks.extend(charts(record, lead));
        blocks.extend(curves(lead, all));
        blocks.extend(appendices(all));
    }
    blocks.extend(unmeasured(
        record,
        workload,
        families.contains_key(workload),
    ));
    blocks
}

/// The verdict's method, if it rests on this family.
pub(super) fn chosen<'a>(record: &'a Record, family: &Family) -> Option<&'a str> {
    (record.verdict.method.as_deref()).filter(|_| family.decides_verdict)
}

/// A family's chart and table, and then its pattern.
pub(super) fn speeds(record: &Record, family: &Family) -> Vec<Block> {
    let mut table = figures::speeds(family, std::slice::from_ref(family));
    let keys = [speed_key(family), control(record, family)];
    table.key = joined(keys.into_iter().flatten(), " ");
    let mut blocks = vec![match chart::speeds(family, chosen(record, family)) {
        Some(chart) => Block::ChartedTable { chart, table },
        None => Block::Table(table),
    }];
    if family.params.iter().next().is_some() {
        blocks.push(Block::Aside(format!(
            "The usual pattern: {}.",
            family.described()
        )));
    }
    blocks
}

fn charts(record: &Record, family: &Family) -> Vec<Block> {
    let drifted = record.verdict.finding(Code::Drift).is_some();
    let draw = |chart: &Chart| match chart {
        Chart::Latencies => chart::latencies(family, chosen(record, family)),
        Chart::Phases => chart::phases(family),
        Chart::Drift if drifted => chart::over_time(family),
        Chart::Drift => None,
    };
    let charts = family.workload.descriptor().charts.iter();
    charts.filter_map(draw).map(Block::Chart).collect()
}

fn speed_key(family: &Family) -> Option<String> {
    Some(format!(
        "Speed is against {}, timed side by side in {}, with its 95% interval. “Perhaps” means \
         that the gap may be noise.",
        family.baseline,
        family.rounds()?
    ))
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

fn appendices(all: &[Family]) -> Vec<Block> {
    let more: usize = all[1..].iter().map(|family| family.members.len()).sum();
    let speeds = (more > 0).then(|| {
        let title = format!("{}, with intervals", counted(more, "more case"));
        (title, figures::speeds(&all[0], &all[1..]))
    });
    let title = "All operations: means, medians, CPU and flushes".to_owned();
    let tables = speeds
        .into_iter()
        .chain([(title, figures::of_all_operations(all))]);
    let fold = |(title, table)| Block::appendix(title, vec![Block::Table(table)]);
    tables.map(fold).collect()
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
