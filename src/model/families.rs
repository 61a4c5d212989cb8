//! Which cells are compared with which.
//!
//! A family is the cells of a workload that differ only in its main axis.

use std::collections::BTreeMap;

use crate::Method;
use crate::model::name::Name;
use crate::model::params::Params;
use crate::model::record::Cell;
use crate::model::workloads::{Workload, commit};

/// Lower is better, and the platform's default is best. `None` for a method that is never chosen.
pub(crate) fn preference(method: Method, default: Method) -> Option<u8> {
    if method == default {
        return Some(0);
    }
    method.facts().preference
}

/// The indices of the cells that pass `include`, by family, in the order of the matrix.
pub(crate) fn families(cells: &[Cell], include: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
    let mut found: BTreeMap<(&Name<Workload>, Params), Vec<usize>> = BTreeMap::new();
    for (index, cell) in cells
        .iter()
        .enumerate()
        .filter(|&(index, _)| include(index))
    {
        let shared = cell
            .params
            .clone()
            .without_value(cell.workload.descriptor().main_axis());
        found
            .entry((&cell.workload, shared))
            .or_default()
            .push(index);
    }
    let mut families: Vec<Vec<usize>> = found.into_values().collect();
    families.sort();
    families
}

/// The cells that the verdict chooses among, the most preferred first.
pub(crate) fn contenders(
    cells: &[Cell],
    default: Method,
    include: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let question = commit::usual_pattern();
    let rank = |index: usize| preference(cells[index].params.method()?, default);
    let contends = |index: usize| {
        let cell = &cells[index];
        include(index)
            && cell.workload == Workload::Commit
            && cell.params.includes(&question)
            && rank(index).is_some()
    };
    let largest = families(cells, contends)
        .into_iter()
        .rev()
        .max_by_key(Vec::len);
    let mut family = largest.unwrap_or_default();
    family.sort_by_key(|&index| rank(index));
    family
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pairing {
    pub cell: usize,
    pub baseline: usize,
    /// How many cells are compared with that baseline in the same way.
    pub rivals: usize,
}

/// How many comparisons there are when each of `count` things meets every other.
pub(crate) fn pairs_among(count: usize) -> usize {
    count * count.saturating_sub(1) / 2
}

/// Each cell with its family's baseline. Each baseline with the first before it whose pattern
/// differs in one axis, or else with the first of its workload.
pub(crate) fn pairings(
    cells: &[Cell],
    default: Method,
    include: impl Fn(usize) -> bool,
) -> Vec<Pairing> {
    let rank = |&index: &usize| {
        let method = cells[index].params.method();
        method
            .and_then(|method| preference(method, default))
            .unwrap_or(u8::MAX)
    };
    let mut baselines: BTreeMap<&Name<Workload>, Vec<usize>> = BTreeMap::new();
    let mut pairings = Vec::new();
    for family in families(cells, include) {
        let Some(baseline) = family.iter().copied().min_by_key(rank) else {
            continue;
        };
        let others = family.iter().filter(|&&cell| cell != baseline);
        pairings.extend(others.map(|&cell| Pairing {
            cell,
            baseline,
            rivals: family.len() - 1,
        }));
        (baselines.entry(&cells[baseline].workload).or_default()).push(baseline);
    }
    for members in baselines.values() {
        pairings.extend(with_the_nearest(cells, members));
    }
    pairings.sort_by_key(|pairing| pairing.cell);
    pairings
}

/// Pairs each of one workload's `baselines` but the first with an earlier one.
fn with_the_nearest(cells: &[Cell], baselines: &[usize]) -> Vec<Pairing> {
    let mut first_with: BTreeMap<Params, usize> = BTreeMap::new();
    let mut pairings = Vec::new();
    for (place, &cell) in baselines.iter().enumerate() {
        let main_axis = cells[cell].workload.descriptor().main_axis();
        let pattern = cells[cell].params.clone().without_value(main_axis);
        let but_for = |(axis, _)| pattern.clone().without_value(axis);
        let alike =
            (pattern.iter().map(but_for)).map(|rest| *first_with.entry(rest).or_insert(place));
        let nearest = alike.min().filter(|&earlier| earlier < place).unwrap_or(0);
        pairings.extend((place > 0).then_some(Pairing {
            cell,
            baseline: baselines[nearest],
            rivals: baselines.len() - 1,
        }));
    }
    pairings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_is_compared_with_the_first_whose_pattern_differs_in_one_axis() {
        let cell = |(size, direct, writes): (u64, bool, u64)| {
            let params = (commit::DESCRIPTOR
                .usual()
                .with(commit::METHOD, Method::Fsync))
            .with(commit::SIZE, size)
            .with(commit::DIRECT, direct)
            .with(commit::WRITES, writes);
            Cell::new(Workload::Commit, params)
        };
        let patterns = [
            (8192, false, 1),
            (512, false, 1),
            (512, true, 1),
            (64, true, 4),
        ];
        let pairs = pairings(&patterns.map(cell), Method::Fsync, |_| true);
        let pairs = Vec::from_iter(pairs.iter().map(|it| (it.cell, it.baseline)));
        assert_eq!(pairs, [(1, 0), (2, 1), (3, 0)]);
    }
}
