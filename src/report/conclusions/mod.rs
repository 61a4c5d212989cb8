//! Each workload's question, answered in words.

mod commit;
mod copy;
pub(crate) mod pgbench;
mod read;
mod replace;
mod segment;

use std::collections::BTreeSet;
use std::fmt;

use crate::judge::comparisons::Comparisons;
use crate::model::axis::{Axis, AxisValue};
use crate::model::families::Pairing;
use crate::model::params::Params;
use crate::model::record::{Cell, Conclusion, Record};
use crate::model::workloads::Workload;
use crate::stats::{Ratio, relation_in_words};
use crate::support::units;

/// A sentence or two, and the comparison that they state.
struct Answer {
    text: String,
    rests_on: Option<Pairing>,
}

/// One cell's speed over another's. Shown, it fits between "is" and the other's name.
struct Relation {
    speed: Ratio,
    pairing: Option<Pairing>,
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        let rests_on = None;
        Answer { text, rests_on }
    }
}

impl Relation {
    fn stated_in(&self, text: String) -> Option<Answer> {
        let rests_on = self.pairing;
        Some(Answer { text, rests_on })
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&relation_in_words(&self.speed))
    }
}

/// The main one first. Each is left out if the record lacks its cells.
fn answers(workload: Workload, comparisons: &Comparisons) -> impl Iterator<Item = Answer> {
    let answers = match workload {
        Workload::Commit => commit::answers(comparisons),
        Workload::Segment => segment::answers(comparisons),
        Workload::Copy => copy::answers(comparisons),
        Workload::Read => read::answers(comparisons),
        Workload::Replace => replace::answers(comparisons),
        // `confirm` adds these, since it knows the server's version.
        Workload::Pgbench => Vec::new(),
    };
    answers.into_iter().flatten()
}

/// One for each workload that was measured.
pub(crate) fn of(record: &Record) -> Vec<Conclusion> {
    let comparisons = Comparisons::of(record);
    let conclude = |&workload: &Workload| {
        let first = record.measured(workload).next()?;
        let mut answers = Vec::from_iter(answers(workload, &comparisons).map(|it| it.text));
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
    Workload::IN_MATRICES.iter().filter_map(conclude).collect()
}

pub(crate) fn comparisons_relied_on(record: &Record) -> BTreeSet<Pairing> {
    let comparisons = Comparisons::of(record);
    let all = Workload::ALL
        .iter()
        .flat_map(|&it| answers(it, &comparisons));
    all.filter_map(|answer| answer.rests_on).collect()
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

fn relation(comparisons: &Comparisons, cell: &Cell, other: &Cell) -> Option<Relation> {
    Some(Relation {
        speed: comparisons.between(cell, other)?,
        pairing: comparisons.pairing(cell, other),
    })
}

/// "`subject` is 2.1× faster than `object`.", where `subject` is `cell` with one axis changed.
fn contrast<T: AxisValue>(
    comparisons: &Comparisons,
    cell: &Cell,
    change: (Axis<T>, T),
    subject: &str,
    object: &str,
) -> Option<Answer> {
    let (axis, value) = change;
    let relation = relation(
        comparisons,
        varied(comparisons.record, cell, axis, value)?,
        cell,
    )?;
    relation.stated_in(format!("{subject} is {relation} {object}."))
}

fn median_ns(cell: &Cell) -> f64 {
    cell.latency_ns
        .as_ref()
        .map_or(0.0, |latency| latency.p50 as f64)
}

fn typical(cell: &Cell) -> String {
    units::nanos(median_ns(cell))
}
