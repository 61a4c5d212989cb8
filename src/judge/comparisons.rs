//! How one cell's speed compares with another's.
//!
//! The verdict, the conclusions, the settings and the report all ask here. The answer depends on
//! the two cells and the record alone, so it is the same wherever it is shown.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ptr;

use crate::model::families::{self, Pairing};
use crate::model::record::{Cell, Comparison, Record, Status};
use crate::stats::{NOISE_BAND, Outcome, Ratio};
use crate::support::units;

pub(crate) struct Comparisons<'a> {
    pub record: &'a Record,
    /// Of each measured cell, by its address in `record`.
    groups: HashMap<*const Cell, Group>,
    contenders: usize,
    /// The comparisons that have been asked for, if they are being noted.
    questions: Option<RefCell<BTreeSet<Pairing>>>,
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
        let mut groups = HashMap::new();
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
                groups.insert(ptr::from_ref(&record.cells[*index]), group);
            }
        }
        Comparisons {
            record,
            groups,
            contenders: contenders.len(),
            questions: None,
        }
    }

    pub fn noting_questions(record: &'a Record) -> Self {
        Comparisons {
            questions: Some(RefCell::default()),
            ..Comparisons::of(record)
        }
    }

    /// What has been asked since the last call.
    pub fn take_questions(&self) -> Vec<Pairing> {
        self.questions.iter().flat_map(RefCell::take).collect()
    }

    /// `cell`'s speed over `baseline`'s, if they shared any round. Both must be the record's own.
    pub fn between(&self, cell: &Cell, baseline: &Cell) -> Option<Ratio> {
        let rivals = self.field_size(cell, baseline).saturating_sub(1);
        if let (Some(questions), Some(one), Some(other)) = (
            &self.questions,
            self.group_of(cell),
            self.group_of(baseline),
        ) && one.index != other.index
        {
            questions.borrow_mut().insert(Pairing {
                cell: one.index,
                baseline: other.index,
                rivals,
            });
        }
        cell.against(baseline, rivals)
    }

    fn group_of(&self, cell: &Cell) -> Option<&Group> {
        self.groups.get(&ptr::from_ref(cell))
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
    /// against the first of its workload.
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

/// `12% faster`, `2.0× slower`, `tied`, `perhaps 8% faster` or `not clearly different`.
pub(crate) fn in_words(speed: &Ratio) -> String {
    match speed.outcome {
        Outcome::Faster | Outcome::Slower => gap_in_words(speed.ratio),
        Outcome::Tied => "tied".to_owned(),
        Outcome::Unsettled if is_noise(speed.ratio) => "not clearly different".to_owned(),
        Outcome::Unsettled => format!("perhaps {}", gap_in_words(speed.ratio)),
    }
}

/// The same, to fit between "is" and the other's name: `2.1× faster than`.
pub(crate) fn relation_in_words(speed: &Ratio) -> String {
    match speed.outcome {
        Outcome::Tied => "as fast as".to_owned(),
        Outcome::Unsettled if is_noise(speed.ratio) => format!("{} from", in_words(speed)),
        _ => format!("{} than", in_words(speed)),
    }
}

/// A ratio of speeds: `12% faster` or `2.0× slower`.
pub(crate) fn gap_in_words(ratio: f64) -> String {
    match ratio >= 1.0 {
        true => format!("{} faster", units::gap(ratio)),
        false => format!("{} slower", units::gap(1.0 / ratio)),
    }
}

fn is_noise(ratio: f64) -> bool {
    ratio.max(1.0 / ratio) < NOISE_BAND
}
