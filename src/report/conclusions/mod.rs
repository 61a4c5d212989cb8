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
use crate::judge::patterns;
use crate::judge::typical;
use crate::model::axis::{Axis, AxisValue};
use crate::model::families::Pairing;
use crate::model::params::Params;
use crate::model::record::{Cell, Comparison, Conclusion, Record};
use crate::model::workloads::Workload;
use crate::stats::{Ratio, relation_in_words};
use crate::support::units;

pub(super) use commit::gain_from_zero_filling;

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

/// Enters a stored record's typical times.
///
/// Earlier releases stated ratios from a single round, and beside figures from other rounds. Where
/// that shows in a stored record, the workload's conclusion is worked out again.
pub(crate) fn bring_figures_up_to_date(record: &mut Record) {
    const MOST_DISAGREEMENT: f64 = 1.25;
    let unsound = |it: &Comparison| {
        let (cell, baseline) = (record.cells.get(it.cell)?, record.cells.get(it.baseline)?);
        let off = cell.ops_per_s? / baseline.ops_per_s? / it.speed.ratio;
        let is_unsound = it.speed.has_too_few_rounds() || off.max(1.0 / off) > MOST_DISAGREEMENT;
        let is_earlier = cell.typical_ns.is_none() && !cell.samples.is_empty();
        (is_earlier && is_unsound).then(|| cell.workload.clone())
    };
    let workloads = BTreeSet::from_iter(record.comparisons.iter().filter_map(unsound));
    typical::enter(record);
    if workloads.is_empty() {
        return;
    }
    for today in (of(record).into_iter()).filter(|it| workloads.contains(&it.workload)) {
        let mut stored = record.verdict.conclusions.iter_mut();
        if let Some(stored) = stored.find(|it| it.workload == today.workload) {
            *stored = today;
        }
    }
}

pub(crate) fn comparisons_relied_on(record: &Record) -> BTreeSet<Pairing> {
    let comparisons = Comparisons::of(record);
    let all = Workload::ALL
        .iter()
        .flat_map(|&it| answers(it, &comparisons));
    let upsets = patterns::upsets(&comparisons).into_iter();
    let upsets = upsets.filter_map(|it| comparisons.pairing(it.winners[0], it.beaten));
    (all.filter_map(|answer| answer.rests_on).chain(upsets)).collect()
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

fn typical_ns(cell: &Cell) -> f64 {
    cell.time_ns().unwrap_or(0.0)
}

fn typical(cell: &Cell) -> String {
    units::nanos(typical_ns(cell))
}
