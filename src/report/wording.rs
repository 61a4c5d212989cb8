//! The words and figures that several parts of a report share.

use std::collections::BTreeSet;

use super::table::{Entry, Tone};
use crate::Answer;
use crate::judge::comparisons::in_words;
use crate::model::record::{Cell, Durability, Record, Safety, Status};
use crate::model::workloads::{Descriptor, Headline, Workload};
use crate::stats::{Outcome, Ratio};
use crate::support::units;

const LONGEST_NAME: usize = 80;

/// What to call a record.
pub(super) fn name(record: &Record) -> String {
    let choices = [&record.label, &record.build.target, &record.host.os];
    let name = choices.into_iter().find(|name| !name.trim().is_empty());
    let name = name.map_or("unnamed", |name| name.trim());
    match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}

/// The parts that are not empty.
pub(super) fn joined(parts: impl IntoIterator<Item: AsRef<str>>, between: &str) -> String {
    let parts: Vec<_> = parts.into_iter().collect();
    let parts = parts.iter().map(AsRef::as_ref);
    parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(between)
}

/// `1 cell`, `3 cells`.
pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

pub(super) fn rate_title(workload: &Descriptor) -> String {
    format!("{} a second", capitalised(workload.operations))
}

/// Operations a second, if the record gives a figure that can be drawn.
pub(super) fn rate(cell: &Cell) -> Option<f64> {
    cell.ops_per_s.filter(|rate| (1e-9..1e15).contains(rate))
}

/// The one figure that stands for a cell: `9,212/s` or `58.1 ms`.
pub(super) fn headline(cell: &Cell) -> Option<String> {
    let rate = rate(cell)?;
    Some(if cell.workload.descriptor().headline == Headline::Time {
        units::nanos(1e9 / rate)
    } else {
        format!("{}/s", units::three_figures(rate))
    })
}

/// `1.02`, `85.2`: enough figures to tell a tie from a difference.
pub(super) fn ratio(ratio: f64) -> String {
    match ratio {
        0.1..9.995 => format!("{ratio:.2}"),
        _ => units::three_figures(ratio.max(0.0)),
    }
}

/// `0.98–1.03`. Empty when there were too few rounds.
pub(super) fn interval(speed: &Ratio) -> String {
    speed.interval.map_or_else(String::new, |(low, high)| {
        format!("{}–{}", ratio(low), ratio(high))
    })
}

/// `1.01× (0.98–1.03)`.
pub(super) fn speed(speed: &Ratio) -> String {
    match interval(speed) {
        none if none.is_empty() => format!("{}×", ratio(speed.ratio)),
        interval => format!("{}× ({interval})", ratio(speed.ratio)),
    }
}

/// What a comparison settled: `tied`, `12% faster`, `2.1× slower`.
pub(super) fn settled(speed: &Ratio) -> String {
    match speed.outcome {
        Outcome::Unsettled => "unsettled".to_owned(),
        _ => in_words(speed),
    }
}

/// The phases that any of the cells timed, in the order in which they happen.
pub(super) fn phases<'a>(
    workload: &Descriptor,
    cells: impl Iterator<Item = &'a Cell>,
) -> Vec<String> {
    let mut timed: BTreeSet<&str> = cells
        .flat_map(|cell| cell.phases_ns.keys().map(String::as_str))
        .collect();
    // A newer release's workload may use the names of another's phases.
    let of_others = Workload::ALL
        .iter()
        .flat_map(|other| other.descriptor().phases);
    let known = workload
        .phases
        .iter()
        .chain(of_others)
        .filter(|name| timed.remove(*name));
    known.map(|name| (*name).to_owned()).collect()
}

pub(super) fn durability(durability: Durability) -> Entry {
    match durability {
        Durability::FlushObserved => Entry::toned(Tone::Yes, "flush observed"),
        Durability::Documented => Entry::toned(Tone::Yes, "documented"),
        Durability::NotDurable => Entry::toned(Tone::Danger, "not durable"),
        Durability::Unknown => Entry::toned(Tone::Unknown, "unknown"),
    }
}

pub(super) fn safety(safety: Safety) -> Entry {
    let tone = match safety {
        Safety::Ok => Tone::Yes,
        Safety::Warning => Tone::Warning,
        Safety::Unsafe => Tone::Danger,
    };
    Entry::toned(tone, safety.name())
}

pub(super) fn answer(answer: Answer) -> Entry {
    let tone = match answer {
        Answer::Yes => Tone::Yes,
        Answer::No => Tone::No,
        Answer::Unknown => Tone::Unknown,
    };
    Entry::toned(tone, answer.name())
}

pub(super) fn status(status: Status) -> Entry {
    match status {
        Status::Measured => Entry::new("measured"),
        Status::Unsupported => Entry::new("unsupported"),
        Status::Skipped => Entry::new("skipped"),
        Status::Failed => Entry::toned(Tone::Danger, "failed"),
    }
}
