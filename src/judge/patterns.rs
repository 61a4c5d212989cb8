//! The patterns of commit at which another method beats the one that the verdict names.

use super::comparisons::Comparisons;
use crate::model::axis::METHOD;
use crate::model::families;
use crate::model::record::{Cell, Status};
use crate::model::workloads::Workload;
use crate::stats::{NOISE_BAND, Outcome};

pub(crate) struct Upset<'a> {
    /// With the verdict's method or, if that did not run this pattern, the most preferred that did.
    pub beaten: &'a Cell,
    /// Durable, and clearly faster. The fastest comes first.
    pub winners: Vec<&'a Cell>,
    /// The fastest one's speed over that of `beaten`.
    pub lead: f64,
}

/// The greatest lead comes first. The verdict itself speaks of the pattern that it rests on.
pub(crate) fn upsets<'a>(comparisons: &Comparisons<'a>) -> Vec<Upset<'a>> {
    let record = comparisons.record;
    let Some(chosen) = (record.verdict.method.as_deref()).filter(|_| !record.is_noisy()) else {
        return Vec::new();
    };
    let (cells, default) = (&record.cells, record.default_method());
    let is_durable = |index: usize| {
        let cell = &cells[index];
        (cell.workload == Workload::Commit && cell.status == Status::Measured)
            && cell.durability.is_some_and(|it| it.is_durable())
    };
    let contenders = families::contenders(cells, default, is_durable);
    let upset = |family: Vec<usize>| {
        let members = || family.iter().map(|&index| &cells[index]);
        let preference = |cell: &Cell| families::preference(cell.params.method()?, default);
        let beaten = members().min_by_key(|cell| {
            let preference = preference(cell).unwrap_or(u8::MAX);
            (cell.params.text(METHOD) != chosen, preference)
        })?;
        let lead = |cell: &Cell| (cell.rate().zip(beaten.rate())).map_or(0.0, |(a, b)| a / b);
        let wins = |cell: &&Cell| {
            let speed = || comparisons.between(cell, beaten);
            lead(cell) > NOISE_BAND && speed().is_some_and(|it| it.outcome == Outcome::Faster)
        };
        let mut winners = Vec::from_iter(members().filter(wins));
        winners.sort_by(|a, b| lead(b).total_cmp(&lead(a)));
        let lead = lead(winners.first()?);
        Some(Upset {
            beaten,
            winners,
            lead,
        })
    };
    let mut others = families::families(cells, is_durable);
    others.retain(|family| contenders.first().is_none_or(|it| !family.contains(it)));
    let mut upsets = Vec::from_iter(others.into_iter().filter_map(upset));
    upsets.sort_by(|a, b| b.lead.total_cmp(&a.lead));
    upsets
}
