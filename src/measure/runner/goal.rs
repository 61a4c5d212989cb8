//! What a series of rounds is for, and so which cells it still needs.

use std::collections::BTreeSet;

use super::directory::Directory;
use crate::measure::matrix::Until;
use crate::model::families::{self, Pairing};
use crate::model::record::{Cell, MAX_ROUNDS, Status};
use crate::model::workloads::Workload;
use crate::stats::{Outcome, Ratio};

/// A close call is not left sooner, so that it has seen several sets of files.
pub(super) const LEAST_ROUNDS: u32 = 24;
/// Where a file lies on the drive cannot make a large gap, so that takes only these.
pub(super) const LEAST_ROUNDS_FOR_A_LARGE_GAP: u32 = 8;
/// Three lucky logs in a row can make a small gap, so an answer that rests on one is given more.
const LEAST_ROUNDS_TO_RELY_ON_A_SMALL_GAP: u32 = 56;
/// A gap that is still within the noise band by then is unlikely ever to displace a default.
const MOST_ROUNDS_TO_SHOW_A_TIE: u32 = 96;
/// However slow one of the verdict's methods is, `check --baseline` needs a median of it.
const LEAST_OPERATIONS_OF_A_LEADER: u64 = 24;
/// A p99 takes this many, which a leader gets if they take no longer than the time below.
const OPERATIONS_FOR_A_P99: u64 = 500;
const MOST_NS_FOR_A_P99: u64 = 100_000_000;

/// A directory's place in the run, and a cell's among that directory's.
pub(super) type CellId = (usize, usize);

#[derive(Clone, Copy)]
pub(super) struct Pair {
    cell: CellId,
    baseline: CellId,
    rivals: usize,
}

impl Pair {
    pub fn within(directory: usize, pairing: &Pairing) -> Self {
        Pair {
            cell: (directory, pairing.cell),
            baseline: (directory, pairing.baseline),
            rivals: pairing.rivals,
        }
    }
}

/// The cells that are running, and how they are compared. That seldom changes from round to round.
#[derive(Default)]
pub(super) struct Field {
    running: BTreeSet<CellId>,
    pairs: Vec<Pair>,
}

impl Field {
    pub fn update(&mut self, directories: &[Directory<'_>], running: BTreeSet<CellId>) {
        if running == self.running {
            return;
        }
        self.pairs.clear();
        for (place, directory) in directories.iter().enumerate() {
            let is_running = |index: usize| running.contains(&(place, index));
            let cells = &directory.ledger.lock().record.cells;
            let pairings = families::pairings(cells, crate::DEFAULT_METHOD, is_running);
            (self.pairs).extend(pairings.iter().map(|each| Pair::within(place, each)));
        }
        self.running = running;
    }
}

pub(super) enum Goal {
    /// Every comparison among the leaders is settled, those between directories included.
    Verdict,
    /// Every comparison is as the matrix asks, or has had this many rounds.
    Figures(Until, u32),
    /// These comparisons are settled.
    Answers(Vec<Pair>),
    /// Every cell has done this many operations.
    Operations(u64),
}

impl Goal {
    /// Those of `running` that are to take part in the next round, after `rounds` of them.
    pub fn cells_needed(
        &self,
        directories: &[Directory<'_>],
        Field { running, pairs }: &Field,
        rounds: u32,
    ) -> BTreeSet<CellId> {
        let ledgers: Vec<_> = directories.iter().map(|each| each.ledger.lock()).collect();
        let recorded: Vec<&[Cell]> = ledgers.iter().map(|it| &it.record.cells[..]).collect();
        let cell = |(directory, index): CellId| &recorded[directory][index];
        let lacking = |pairs: &[Pair], is_enough: &dyn Fn(&Ratio) -> bool| -> BTreeSet<CellId> {
            let lacks = |pair: &&Pair| {
                let speed = || cell(pair.cell).against(cell(pair.baseline), pair.rivals);
                running.contains(&pair.cell)
                    && running.contains(&pair.baseline)
                    && !speed().is_some_and(|speed| is_enough(&speed))
            };
            let pairs = pairs.iter().filter(lacks);
            pairs.flat_map(|pair| [pair.cell, pair.baseline]).collect()
        };
        let is_settled = |speed: &Ratio| speed.outcome != Outcome::Unsettled;
        let is_clear =
            |speed: &Ratio| speed.is_large_gap() || (is_settled(speed) && rounds >= LEAST_ROUNDS);
        match *self {
            Goal::Operations(count) if running.iter().all(|&id| cell(id).ops >= count) => {
                BTreeSet::new()
            }
            Goal::Operations(_) => running.clone(),
            Goal::Answers(ref pairs) => lacking(pairs, &|speed| match speed.outcome {
                Outcome::Tied => true,
                Outcome::Unsettled => speed.rounds >= MAX_ROUNDS || is_too_close_to_matter(speed),
                Outcome::Faster | Outcome::Slower => {
                    let has_logs = running
                        .iter()
                        .any(|&id| cell(id).workload == Workload::Commit);
                    !has_logs
                        || speed.is_large_gap()
                        || speed.rounds >= LEAST_ROUNDS_TO_RELY_ON_A_SMALL_GAP
                }
            }),
            Goal::Verdict if rounds >= MAX_ROUNDS => BTreeSet::new(),
            Goal::Figures(_, most) if rounds >= most => BTreeSet::new(),
            _ if rounds < LEAST_ROUNDS_FOR_A_LARGE_GAP => running.clone(),
            Goal::Verdict => {
                let pairs = [pairs.clone(), pairs_between(pairs)].concat();
                // What may be chosen has its own figures shown, which take more than a few rounds.
                let is_enough = |speed: &Ratio| {
                    is_too_close_to_matter(speed)
                        || (is_clear(speed) && (speed.ratio < 1.0 || rounds >= LEAST_ROUNDS))
                };
                let mut needed = lacking(&pairs, &is_enough);
                needed.extend(running.iter().filter(|&&id| has_too_few_to_lead(cell(id))));
                needed.extend(unpaired(running, &pairs));
                needed
            }
            Goal::Figures(Until::Precise, _) => {
                let mut needed =
                    lacking(pairs, &|speed| speed.is_precise() && rounds >= LEAST_ROUNDS);
                needed.extend(unpaired(running, pairs));
                needed
            }
            Goal::Figures(Until::Settled, _) => {
                let mut needed = lacking(pairs, &is_clear);
                needed.extend(without_a_rival(&recorded, running));
                needed
            }
        }
    }
}

fn is_too_close_to_matter(speed: &Ratio) -> bool {
    speed.is_within_noise() && speed.rounds >= MOST_ROUNDS_TO_SHOW_A_TIE
}

fn has_too_few_to_lead(cell: &Cell) -> bool {
    let ns: u64 = cell.samples.iter().map(|sample| sample.ns).sum();
    let is_p99_in_reach = ns.saturating_mul(OPERATIONS_FOR_A_P99) <= MOST_NS_FOR_A_P99 * cell.ops;
    cell.ops < LEAST_OPERATIONS_OF_A_LEADER || (cell.ops < OPERATIONS_FOR_A_P99 && is_p99_in_reach)
}

/// Each directory's baseline against each other's.
fn pairs_between(within: &[Pair]) -> Vec<Pair> {
    let baselines: BTreeSet<CellId> = within.iter().map(|pair| pair.baseline).collect();
    let rivals = families::pairs_among(baselines.len());
    let mut pairs = Vec::new();
    for &cell in &baselines {
        let earlier = baselines.iter().filter(|baseline| baseline.0 < cell.0);
        pairs.extend(earlier.map(|&baseline| Pair {
            cell,
            baseline,
            rivals,
        }));
    }
    pairs
}

/// A cell with nothing to be compared with is there for its own figures, and gets all its rounds.
fn unpaired(running: &BTreeSet<CellId>, pairs: &[Pair]) -> BTreeSet<CellId> {
    let paired = pairs.iter().flat_map(|pair| [pair.cell, pair.baseline]);
    running - &paired.collect()
}

/// So is one that is alone in its family, although it is compared with another family's.
fn without_a_rival(recorded: &[&[Cell]], running: &BTreeSet<CellId>) -> Vec<CellId> {
    let mut alone = Vec::new();
    for (directory, cells) in recorded.iter().enumerate() {
        let is_running = |index: usize| {
            running.contains(&(directory, index)) && cells[index].status == Status::Measured
        };
        for family in families::families(cells, is_running) {
            if let [only] = family[..] {
                alone.push((directory, only));
            }
        }
    }
    alone
}
