//! Each workload's question, answered in words.

mod commit;
mod copy;
mod read;
mod segment;

use crate::measure::matrix;
use crate::model::record::{Cell, Conclusion, Params, Record};
use crate::stats::Outcome;
use crate::support::units;

type Answers = fn(&Record) -> Vec<Option<String>>;

const QUESTIONS: [(&str, &str, Answers); 4] = [
    (
        "commit",
        "Which way of committing to a log is safe and fastest?",
        commit::answers,
    ),
    (
        "segment",
        "Should a new log segment be zero-filled or preallocated?",
        segment::answers,
    ),
    (
        "copy",
        "How should a directory be copied durably?",
        copy::answers,
    ),
    ("read", "Does it matter how blocks are read?", read::answers),
];

/// A sentence may be about any of several gaps, so each is judged as one among rivals.
const RIVALS: usize = 2;

pub(super) fn conclusions(record: &Record) -> Vec<Conclusion> {
    let conclude = |(workload, question, answers): (&str, &str, Answers)| {
        let first = record.measured(workload).next()?;
        let mut answers: Vec<String> = answers(record).into_iter().flatten().collect();
        if answers.is_empty() {
            answers.push(format!(
                "This matrix lacks the cells that the question compares. Its first cell ({}) takes {} an operation.",
                matrix::describe(workload, &first.params),
                typical(first)
            ));
        }
        Some(Conclusion {
            workload: workload.to_owned(),
            question: question.to_owned(),
            answers,
        })
    };
    QUESTIONS.into_iter().filter_map(conclude).collect()
}

/// The measured cell nearest the usual among those that have the `wanted` parameters.
fn nearest<'a>(record: &'a Record, workload: &'a str, wanted: &Params) -> Option<&'a Cell> {
    let usual = matrix::usual(workload);
    let oddities = |cell: &&Cell| {
        usual
            .iter()
            .filter(|&(axis, value)| cell.params.get(axis) != Some(value))
            .count()
    };
    record
        .measured(workload)
        .filter(|cell| cell.params.includes(wanted))
        .min_by_key(oddities)
}

/// The measured cell that is `cell` but for one axis.
fn varied<'a>(
    record: &'a Record,
    cell: &Cell,
    axis: &str,
    value: impl Into<crate::model::record::Value>,
) -> Option<&'a Cell> {
    record.find(&cell.workload, &cell.params.clone().with(axis, value))
}

/// Fits between "is" and the other cell's name: `2.1× faster than`.
fn relation(cell: &Cell, other: &Cell) -> Option<String> {
    let speed = cell.against(other, RIVALS)?;
    let gap = units::gap(speed.ratio.max(1.0 / speed.ratio));
    let direction = if speed.ratio >= 1.0 {
        "faster"
    } else {
        "slower"
    };
    Some(match speed.outcome {
        Outcome::Faster | Outcome::Slower => format!("{gap} {direction} than"),
        Outcome::Tied => "as fast as".to_owned(),
        Outcome::Unsettled if (speed.ratio - 1.0).abs() < 0.05 => {
            "not clearly different from".to_owned()
        }
        Outcome::Unsettled => {
            let rounds = if speed.rounds == 1 { "round" } else { "rounds" };
            format!(
                "perhaps {gap} {direction} (not settled in {} {rounds}) than",
                speed.rounds
            )
        }
    })
}

/// "`subject` is 2.1× faster than `object`.", where `subject` is `cell` with one axis changed.
fn contrast(
    record: &Record,
    cell: &Cell,
    change: (&str, &str),
    subject: &str,
    object: &str,
) -> Option<String> {
    let relation = relation(varied(record, cell, change.0, change.1)?, cell)?;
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
