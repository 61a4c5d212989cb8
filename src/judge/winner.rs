//! The one rule for when a measurement displaces a default. The verdict and the settings share it.
//!
//! A rival wins if it is clearly faster, in a run that was not noisy. A method that waits for the
//! drive on every write must also be no slower at several writes a commit. If it is the default
//! that waits so, a rival that ties with it wins by being faster at several writes.

use super::comparisons::Comparisons;
use crate::Method;
use crate::model::axis::METHOD;
use crate::model::families::Pairing;
use crate::model::params::Params;
use crate::model::record::Cell;
use crate::model::workloads::{Workload, commit};
use crate::stats::{NOISE_BAND, Outcome, Ratio};

/// Of the commits of several writes, those nearest to this number stand for a bulk load.
const BULK_WRITES: u64 = 4;

/// One rival against the default.
#[derive(Clone, Copy)]
pub(crate) struct Challenge<'a> {
    pub rival: &'a Cell,
    pub speed: Ratio,
    pub in_bulk: InBulk,
    pub wins: bool,
    pairing: Option<Pairing>,
}

/// How the rival does at several writes a commit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum InBulk {
    /// That could not change the answer.
    NotNeeded,
    NotMeasured,
    Measured {
        writes: u64,
        speed: Ratio,
        pairing: Option<Pairing>,
    },
}

impl<'a> Challenge<'a> {
    /// `None` if the two cells shared no round.
    pub fn new(comparisons: &Comparisons, rival: &'a Cell, default: &Cell) -> Option<Self> {
        let speed = comparisons.between(rival, default)?;
        let waits_on_every_write =
            |cell: &Cell| cell.params.method().is_some_and(Method::syncs_each_write);
        let bulk = || compare_in_bulk(comparisons, rival, default);
        let (wins, in_bulk) = match (
            speed.outcome,
            waits_on_every_write(rival),
            waits_on_every_write(default),
        ) {
            _ if comparisons.record.is_noisy() => (false, InBulk::NotNeeded),
            (Outcome::Faster, true, false) => {
                let in_bulk = bulk();
                (
                    in_bulk.speed().is_some_and(|speed| speed.is_no_slower()),
                    in_bulk,
                )
            }
            (Outcome::Tied, false, true) => {
                let in_bulk = bulk();
                (
                    in_bulk
                        .speed()
                        .is_some_and(|speed| speed.outcome == Outcome::Faster),
                    in_bulk,
                )
            }
            (outcome, ..) => (outcome == Outcome::Faster, InBulk::NotNeeded),
        };
        Some(Challenge {
            rival,
            speed,
            in_bulk,
            wins,
            pairing: comparisons.pairing(rival, default),
        })
    }

    /// The comparisons that it rests on.
    pub fn pairings(&self) -> impl Iterator<Item = Pairing> + use<> {
        let in_bulk = match self.in_bulk {
            InBulk::Measured { pairing, .. } => pairing,
            InBulk::NotNeeded | InBulk::NotMeasured => None,
        };
        self.pairing.into_iter().chain(in_bulk)
    }

    /// Whether it is faster, and loses only because of several writes a commit.
    pub fn is_vetoed(&self) -> bool {
        self.speed.outcome == Outcome::Faster && self.in_bulk != InBulk::NotNeeded && !self.wins
    }
}

impl InBulk {
    fn speed(self) -> Option<Ratio> {
        match self {
            InBulk::Measured { speed, .. } => Some(speed),
            InBulk::NotNeeded | InBulk::NotMeasured => None,
        }
    }
}

/// The challenge that displaces the default, if one does. `challenges` has the most preferred
/// first, and of winners that are level the first is taken, so that the answer is steady.
pub(crate) fn best<'a>(
    comparisons: &Comparisons,
    challenges: &[Challenge<'a>],
) -> Option<Challenge<'a>> {
    let fastest = fastest_winner(challenges)?;
    let mut winners = challenges.iter().copied().filter(|it| it.wins);
    winners.find(|winner| {
        let speed = comparisons.between(winner.rival, fastest.rival);
        speed.is_some_and(|speed| speed.ratio * NOISE_BAND >= 1.0)
    })
}

/// The comparisons that [`best`] makes.
pub(crate) fn among_winners(comparisons: &Comparisons, challenges: &[Challenge]) -> Vec<Pairing> {
    let pairing = |it: &Challenge| comparisons.pairing(it.rival, fastest_winner(challenges)?.rival);
    Vec::from_iter(challenges.iter().filter(|it| it.wins).filter_map(pairing))
}

fn fastest_winner<'a>(challenges: &[Challenge<'a>]) -> Option<Challenge<'a>> {
    let winners = challenges.iter().copied().filter(|it| it.wins);
    winners.max_by(|a, b| a.speed.ratio.total_cmp(&b.speed.ratio))
}

fn compare_in_bulk(comparisons: &Comparisons, rival: &Cell, default: &Cell) -> InBulk {
    let record = comparisons.record;
    let written_as = |cell: &Cell, params: Params| {
        params
            .with_method_named(cell.params.text(METHOD))
            .with(commit::DIRECT, cell.params.has(commit::DIRECT, true))
    };
    let writes = |cell: &Cell| cell.params.number(commit::WRITES);
    let pattern = written_as(
        rival,
        commit::usual_pattern()
            .without(commit::CALL)
            .without(commit::WRITES),
    );
    let mut bulk: Vec<&Cell> = record
        .measured(Workload::Commit)
        .filter(|cell| cell.params.includes(&pattern) && writes(cell) > 1)
        .collect();
    bulk.sort_by_key(|cell| writes(cell).abs_diff(BULK_WRITES));
    let compare = |cell: &Cell| {
        let baseline = record.find(Workload::Commit, &written_as(default, cell.params.clone()))?;
        Some(InBulk::Measured {
            writes: writes(cell),
            speed: comparisons.between(cell, baseline)?,
            pairing: comparisons.pairing(cell, baseline),
        })
    };
    bulk.into_iter()
        .find_map(compare)
        .unwrap_or(InBulk::NotMeasured)
}
