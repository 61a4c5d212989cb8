//! The words and figures that several parts of a report share.

use std::collections::BTreeSet;

use super::table::{Entry, Tone};
use crate::Answer;
use crate::judge::directories::Storage;
use crate::model::record::{Cell, Durability, Kind, Record, Safety, Status};
use crate::model::workloads::{Descriptor, Headline, Workload};
use crate::stats::{Ratio, gap_in_words};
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

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

pub(super) fn rate_title(workload: &Descriptor) -> String {
    format!("{} a second", capitalised(workload.operations))
}

/// The one figure that stands for a cell: its rate, `9,212/s`, or its time, `58.1 ms`.
pub(super) fn headline(cell: &Cell) -> Option<String> {
    match cell.workload.descriptor().headline {
        Headline::Time => cell.time_ns().map(units::nanos),
        Headline::Rate => cell.rate().map(per_second),
    }
}

pub(super) fn per_second(rate: f64) -> String {
    format!("{}/s", units::three_figures(rate))
}

/// `22% to 33% slower`, `2% slower to 3% faster`. Empty when there were too few rounds.
pub(super) fn interval(speed: &Ratio) -> String {
    match (speed.interval).filter(|&(low, high)| 0.0 < low && low <= high) {
        None => String::new(),
        Some((low, high)) if low >= 1.0 => format!("{} to {}", units::gap(low), gap_in_words(high)),
        Some((low, high)) if high < 1.0 => {
            format!("{} to {}", units::gap(1.0 / high), gap_in_words(low))
        }
        Some((low, high)) => format!("{} to {}", gap_in_words(low), gap_in_words(high)),
    }
}

/// `text`, and after it the interval of `speed` if it has one.
pub(super) fn with_interval(text: &str, speed: &Ratio) -> String {
    match interval(speed) {
        none if none.is_empty() => text.to_owned(),
        interval => format!("{text} (95% interval: {interval})"),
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

/// `None` if no directory was judged.
pub(super) fn safety_of(record: &Record) -> Option<Safety> {
    (record.kind != Kind::Platform).then_some(record.verdict.safety)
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

pub(super) fn storage(storage: &Storage) -> String {
    match storage {
        Storage::Drive(name) => format!("the drive {name}"),
        Storage::Filesystem(place) => format!("the filesystem at {place}"),
    }
}
