//! Each workload's question, answered in words.

mod commit;
mod copy;
pub(crate) mod pgbench;
mod read;
mod replace;
mod segment;

use crate::judge::comparisons::{Comparisons, relation_in_words};
use crate::model::axis::{Axis, AxisValue};
use crate::model::params::Params;
use crate::model::record::{Cell, Conclusion, Record};
use crate::model::workloads::Workload;
use crate::support::units;

/// Sentences that answer a workload's question, the main one first. Each is `None` if the record
/// lacks its cells.
type Answers = fn(&Comparisons) -> Vec<Option<String>>;

const ANSWERS: &[(Workload, Answers)] = &[
    (Workload::Commit, commit::answers),
    (Workload::Segment, segment::answers),
    (Workload::Copy, copy::answers),
    (Workload::Read, read::answers),
    (Workload::Replace, replace::answers),
];

pub(super) fn conclusions(comparisons: &Comparisons) -> Vec<Conclusion> {
    let record = comparisons.record;
    let conclude = |&(workload, answers): &(Workload, Answers)| {
        let first = record.measured(workload).next()?;
        let mut answers: Vec<String> = answers(comparisons).into_iter().flatten().collect();
        if answers.is_empty() {
            answers.push(format!(
                "This run did not measure what the question compares. Its first case ({}) takes {}.",
                workload.descriptor().describe(&first.params),
                typical(first)
            ));
        }
        Some(Conclusion {
            workload: workload.into(),
            question: workload.descriptor().question.to_owned(),
            answers,
        })
    };
    ANSWERS.iter().filter_map(conclude).collect()
}

/// The measured cell nearest the usual among those that have the `wanted` parameters.
fn nearest<'a>(record: &'a Record, workload: Workload, wanted: &Params) -> Option<&'a Cell> {
    let usual = workload.descriptor().usual();
    let differences = |cell: &&Cell| {
        usual
            .iter()
            .filter(|&(axis, value)| cell.params.value(axis) != Some(value))
            .count()
    };
    record
        .measured(workload)
        .filter(|cell| cell.params.includes(wanted))
        .min_by_key(differences)
}

/// The measured cell that is `cell` but for one axis.
fn varied<'a, T: AxisValue>(
    record: &'a Record,
    cell: &Cell,
    axis: Axis<T>,
    value: T,
) -> Option<&'a Cell> {
    record.find(
        cell.workload.known()?,
        &cell.params.clone().with(axis, value),
    )
}

/// Fits between "is" and the other cell's name: `2.1× faster than`.
fn relation(comparisons: &Comparisons, cell: &Cell, other: &Cell) -> Option<String> {
    Some(relation_in_words(&comparisons.between(cell, other)?))
}

/// "`subject` is 2.1× faster than `object`.", where `subject` is `cell` with one axis changed.
fn contrast<T: AxisValue>(
    comparisons: &Comparisons,
    cell: &Cell,
    change: (Axis<T>, T),
    subject: &str,
    object: &str,
) -> Option<String> {
    let (axis, value) = change;
    let relation = relation(
        comparisons,
        varied(comparisons.record, cell, axis, value)?,
        cell,
    )?;
    Some(format!("{subject} is {relation} {object}."))
}

fn median_ns(cell: &Cell) -> f64 {
    cell.latency_ns
        .as_ref()
        .map_or(0.0, |latency| latency.p50 as f64)
}

fn typical(cell: &Cell) -> String {
    units::nanos(median_ns(cell))
}
