//! Running a stage's cells in short slices, in rounds that are shuffled anew each time.
//!
//! Storage drifts, so only slices taken side by side can be compared.

use std::cell::Cell;
use std::time::Duration;

use super::budget::{Budget, Usage};
use super::ledger::SharedLedger;
use super::progress::Progress;
use super::running_cell::RunningCell;
use crate::measure::fault::Fault;
use crate::measure::host::{Counter, idle};
use crate::measure::work_dir::WorkDir;
use crate::model::families::{self, Pairing};
use crate::model::promise;
use crate::model::record::{MAX_ROUNDS, Status};
use crate::stats::{Outcome, Ratio};
use crate::support::units::MIB;

const LONGEST_SLICE: Duration = Duration::from_millis(3);
const SHORTEST_SLICE: Duration = Duration::from_millis(1);
const UNBROKEN_SLICE: Duration = Duration::from_millis(200);
pub(super) const MOST_SLICE_BYTES: u64 = MIB;

/// No early stop comes sooner, so that a result has seen three sets of files.
const LEAST_ROUNDS: u32 = 24;
/// The leaders may take time from the other cells to get this many.
const ESSENTIAL_ROUNDS: u32 = 14;

/// Files are renewed before these rounds: no set of them ever gives over half of the samples.
fn renews_before(round: u32) -> bool {
    matches!(round, 8 | 16 | 32) || (round > 0 && round.is_multiple_of(64))
}

/// The sets of files that a cell goes through in so many rounds.
pub(super) fn sets_of_files(rounds: u32) -> u64 {
    1 + (0..rounds).filter(|&round| renews_before(round)).count() as u64
}

/// When a series of rounds has done its job.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    /// Every comparison among the leaders is settled.
    Verdict,
    /// Every comparison is known to within the noise band, or has had this many rounds.
    Figures(u32),
    /// Every cell has done this many operations.
    Operations(u64),
}

pub(super) struct Rounds<'a> {
    pub budget: &'a Budget<'a>,
    pub ledger: &'a SharedLedger,
    pub counter: &'a Counter,
    pub progress: &'a Progress,
    pub shuffler: fastrand::Rng,
    /// Numbers continue from stage to stage, so that slices of different stages are never paired.
    pub next_round: u32,
    /// The most rounds for cells that do not lead.
    pub most_rounds: u32,
    /// In place of comparing, run each cell for this many operations.
    pub unbroken: Option<u64>,
    /// How many more times to stop and listen for a neighbour, and for how long.
    pub listens_left: Cell<u32>,
    pub listening_time: Duration,
}

impl Rounds<'_> {
    /// Runs one stage, which should end by `end`. An error ends the whole run.
    pub fn stage(
        &mut self,
        cells: Vec<RunningCell>,
        work_dir: &mut WorkDir<'_>,
        end: Usage,
    ) -> Result<(), Fault> {
        let (mut running, others): (Vec<RunningCell>, Vec<RunningCell>) =
            cells.into_iter().partition(|cell| cell.leads);
        if !running.is_empty() {
            let share = if others.is_empty() { 1.0 } else { 0.6 };
            self.series(
                &mut running,
                work_dir,
                Goal::Verdict,
                self.budget.part_way(end, share),
            )?;
        }
        if others.is_empty() {
            return Ok(());
        }
        running.extend(others);
        let goal = self
            .unbroken
            .map_or(Goal::Figures(self.most_rounds), Goal::Operations);
        self.series(&mut running, work_dir, goal, end)
    }

    fn series(
        &mut self,
        cells: &mut Vec<RunningCell>,
        work_dir: &mut WorkDir<'_>,
        goal: Goal,
        end: Usage,
    ) -> Result<(), Fault> {
        let budget = self.budget;
        let what = match goal {
            Goal::Verdict => "the main question".to_owned(),
            _ => self.ledger.lock().record.cells[cells[0].index]
                .workload
                .to_string(),
        };
        let final_limit = budget.part_way(budget.limit(), 0.9);
        let slice = slice_for(goal, budget.until(end), cells.len());
        let mut round_cost = Usage {
            time: Duration::ZERO,
            bytes: 0,
        };
        for round in 0.. {
            if cells.is_empty() || self.is_reached(goal, cells, round) {
                break;
            }
            let is_essential = goal == Goal::Verdict && round < ESSENTIAL_ROUNDS;
            let end = match round {
                0 => budget.limit(),
                _ if is_essential => Usage {
                    time: end.time.max(final_limit.time),
                    bytes: end.bytes.max(final_limit.bytes),
                },
                _ => end,
            };
            if let Some(ending) = budget.obstacle(round_cost, end) {
                budget.cut_short(ending);
                break;
            }
            self.progress
                .round(budget.used().time, &what, cells.len(), round + 1);
            if renews_before(round) && self.unbroken.is_none() {
                self.renew(cells, work_dir, end)?;
            }
            self.shuffler.shuffle(cells);
            self.for_each_cell(cells, |rounds, cell| rounds.turn(cell, work_dir, slice))?;
            self.next_round += 1;
            round_cost = Usage {
                // A last round that is only half done still gives pairs.
                time: cells.iter().map(|cell| cell.turn).sum::<Duration>() / 2,
                bytes: cells.iter().map(RunningCell::least_bytes).sum(),
            };
        }
        Ok(())
    }

    /// Runs `step` on each cell, and drops the cells that cannot continue.
    fn for_each_cell(
        &self,
        cells: &mut Vec<RunningCell>,
        mut step: impl FnMut(&Self, &mut RunningCell) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut place = 0;
        while let Some(cell) = cells.get_mut(place) {
            let Err(fault) = step(self, cell) else {
                place += 1;
                continue;
            };
            let cell = cells.remove(place);
            let mut ledger = self.ledger.lock();
            match fault {
                Fault::Stopped => {}
                Fault::Unsupported(reason) => {
                    ledger.withdraw(cell.index, Status::Unsupported, reason)
                }
                Fault::Io(_) | Fault::Tool(_) => {
                    ledger.withdraw(cell.index, Status::Failed, &fault);
                    return Err(fault);
                }
                Fault::NoSpace(_) => return Err(fault),
            }
        }
        Ok(())
    }

    /// Gives the cells new files, so that a good place on the drive is not mistaken for a fast method.
    fn renew(
        &self,
        cells: &mut Vec<RunningCell>,
        work_dir: &mut WorkDir<'_>,
        end: Usage,
    ) -> Result<(), Fault> {
        let renewable = || cells.iter().filter(|cell| cell.requirements.renewable);
        let cost = Usage {
            time: renewable().filter_map(|cell| cell.preparing).sum(),
            bytes: renewable()
                .map(|cell| cell.requirements.bytes_to_prepare)
                .sum(),
        };
        if self
            .budget
            .obstacle(cost, self.budget.part_way(end, 1.0 / 3.0))
            .is_some()
        {
            return Ok(());
        }
        self.for_each_cell(cells, |rounds, cell| match cell.requirements.renewable {
            true => cell.prepare(rounds.budget, work_dir),
            false => Ok(()),
        })
    }

    fn turn(
        &self,
        cell: &mut RunningCell,
        work_dir: &mut WorkDir<'_>,
        slice: Usage,
    ) -> Result<(), Fault> {
        let seen = cell.take_turn(self.budget, self.counter, work_dir, slice)?;
        let used = self.budget.used();
        let mut ledger = self.ledger.lock();
        ledger.add(
            cell.index,
            &cell.requirements,
            self.next_round,
            used.time,
            &seen,
        );
        ledger.record.run.bytes_written = used.bytes;
        let method = ledger.record.cells[cell.index].params.method();
        drop(ledger);
        let asks_for_no_flush = method.is_some_and(promise::never_flushes);
        if asks_for_no_flush && seen.flushes.is_some_and(|flushes| flushes > 0) {
            self.listen_for_a_neighbour();
        }
        Ok(())
    }

    /// Flushes that we did not ask for can still be ours, as on a `sync` mount. Only those that
    /// go on while we are idle are someone else's.
    fn listen_for_a_neighbour(&self) {
        let cost = Usage {
            time: self.listening_time,
            bytes: 0,
        };
        let is_known = self
            .ledger
            .lock()
            .record
            .host
            .idle_flushes_per_s
            .is_some_and(|rate| rate > 0.0);
        if is_known
            || self.listens_left.get() == 0
            || self.budget.obstacle(cost, self.budget.limit()).is_some()
        {
            return;
        }
        self.listens_left.set(self.listens_left.get() - 1);
        if let Some(activity) = idle::listen(self.counter, self.listening_time) {
            self.ledger.lock().record.host.idle_flushes_per_s = Some(activity.flushes_per_s);
        }
    }

    fn is_reached(&self, goal: Goal, cells: &[RunningCell], rounds: u32) -> bool {
        let ledger = self.ledger.lock();
        let recorded = &ledger.record.cells;
        let (most, is_enough): (u32, fn(&Ratio) -> bool) = match goal {
            Goal::Operations(count) => {
                return cells.iter().all(|cell| recorded[cell.index].ops >= count);
            }
            Goal::Verdict => (MAX_ROUNDS, |speed| speed.outcome != Outcome::Unsettled),
            Goal::Figures(most) => (most, Ratio::is_precise),
        };
        if rounds < LEAST_ROUNDS || rounds >= most {
            return rounds >= most;
        }
        let is_running = |index: usize| cells.iter().any(|cell| cell.index == index);
        let has_enough = |pair: &Pairing| {
            let speed = recorded[pair.cell].against(&recorded[pair.baseline], pair.rivals);
            speed.is_some_and(|speed| is_enough(&speed))
        };
        // A cell with nothing to be compared with is there for its own figures, and gets all its
        // rounds.
        let pairings = families::pairings(recorded, crate::DEFAULT_METHOD, is_running);
        !pairings.is_empty() && pairings.iter().all(has_enough)
    }
}

/// The most time and bytes for one slice: less when the budget is tight, so that rounds are many.
fn slice_for(goal: Goal, allowed: Usage, cells: usize) -> Usage {
    let slices = cells as u32 * 10 * LEAST_ROUNDS;
    match goal {
        Goal::Operations(_) => Usage {
            time: UNBROKEN_SLICE.min(allowed.time / 40),
            bytes: MOST_SLICE_BYTES,
        },
        _ => Usage {
            time: (allowed.time / slices).clamp(SHORTEST_SLICE, LONGEST_SLICE),
            bytes: (allowed.bytes / u64::from(slices / 4)).min(MOST_SLICE_BYTES),
        },
    }
}
