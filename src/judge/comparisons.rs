//! How one cell's speed compares with another's.
//!
//! The verdict, the conclusions, the settings and the report all ask here. The answer depends on
//! the two cells and the record alone, so it is the same wherever it is shown.

use std::collections::BTreeMap;

use crate::model::families::{self, Pairing};
use crate::model::params::Params;
use crate::model::record::{Cell, Comparison, Record, Status};
use crate::stats::Ratio;

pub(crate) struct Comparisons<'a> {
    pub record: &'a Record,
    /// Of each measured cell, by its workload and parameters.
    groups: BTreeMap<(&'a str, &'a Params), Group>,
    contenders: usize,
}

/// The cells that one is usually compared with.
#[derive(Clone, Copy)]
struct Group {
    /// The cell's own place in the record.
    index: usize,
    family: usize,
    family_size: usize,
    /// Whether the verdict chooses among it and others.
    is_contender: bool,
}

impl<'a> Comparisons<'a> {
    pub fn of(record: &'a Record) -> Self {
        let is_measured = |index: usize| record.cells[index].status == Status::Measured;
        let contenders = families::contenders(&record.cells, record.default_method(), is_measured);
        let mut groups = BTreeMap::new();
        for (family, members) in families::families(&record.cells, is_measured)
            .iter()
            .enumerate()
        {
            for index in members {
                let group = Group {
                    index: *index,
                    family,
                    family_size: members.len(),
                    is_contender: contenders.contains(index),
                };
                let cell = &record.cells[*index];
                groups.insert((cell.workload.as_str(), &cell.params), group);
            }
        }
        Comparisons {
            record,
            groups,
            contenders: contenders.len(),
        }
    }

    /// `cell`'s speed over `baseline`'s, if they shared any round.
    pub fn between(&self, cell: &Cell, baseline: &Cell) -> Option<Ratio> {
        cell.against(baseline, self.field_size(cell, baseline).saturating_sub(1))
    }

    /// Names that comparison, so that the runner can give it more rounds.
    pub fn pairing(&self, cell: &Cell, baseline: &Cell) -> Option<Pairing> {
        let pairing = Pairing {
            cell: self.group_of(cell)?.index,
            baseline: self.group_of(baseline)?.index,
            rivals: self.field_size(cell, baseline).saturating_sub(1),
        };
        (pairing.cell != pairing.baseline).then_some(pairing)
    }

    fn group_of(&self, cell: &Cell) -> Option<Group> {
        (self.groups.get(&(cell.workload.as_str(), &cell.params))).copied()
    }

    /// Among how many cells these two are compared. The more there are, the likelier it is that
    /// one looks faster by chance, and so the clearer a gap must be.
    fn field_size(&self, cell: &Cell, baseline: &Cell) -> usize {
        match self.group_of(cell).zip(self.group_of(baseline)) {
            Some((one, other)) if one.is_contender && other.is_contender => self.contenders,
            Some((one, other)) if one.family == other.family => one.family_size,
            _ => self.count_alike(cell, baseline),
        }
    }

    /// The measured cells that have every parameter on which these two agree.
    fn count_alike(&self, cell: &Cell, baseline: &Cell) -> usize {
        let shared = cell.params.shared_with(&baseline.params);
        let is_alike = |other: &&Cell| {
            other.status == Status::Measured
                && other.workload == cell.workload
                && other.params.includes(&shared)
        };
        self.record.cells.iter().filter(is_alike).count()
    }

    /// What a record stores: each cell against the baseline of its family, and each baseline
    /// against that of a like pattern.
    pub fn with_baselines(&self) -> Vec<Comparison> {
        let cells = &self.record.cells;
        let is_measured = |index: usize| cells[index].status == Status::Measured;
        let pairs = families::pairings(cells, self.record.default_method(), is_measured);
        let compare = |pair: &Pairing| {
            Some(Comparison {
                cell: pair.cell,
                baseline: pair.baseline,
                speed: self.between(&cells[pair.cell], &cells[pair.baseline])?,
            })
        };
        pairs.iter().filter_map(compare).collect()
    }

    /// The control twin's speed over its original's, held to the same standard as a contender.
    pub fn of_control(&self) -> Option<Ratio> {
        let twin = &self.record.control.as_ref()?.cell;
        let original = self
            .record
            .cells
            .iter()
            .find(|cell| cell.params == twin.params)?;
        twin.against(original, self.contenders.saturating_sub(1))
    }
}
