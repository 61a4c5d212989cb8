//! Running a stage's cells in short slices, in rounds that are shuffled anew each time.
//!
//! Storage drifts, so only slices taken side by side can be compared.

use std::time::Duration;

use super::Unbroken;
use super::budget::{Budget, Usage};
use super::directory::Directory;
use super::goal::{Field, Goal, LEAST_ROUNDS, LEAST_ROUNDS_FOR_A_LARGE_GAP, Pair};
use super::guide::Guide;
use super::processors::Processors;
use super::progress::Progress;
use super::renewal::Renewal;
use super::running_cell::RunningCell;
use crate::measure::fault::Fault;
use crate::measure::matrix::{Matrix, Until};
use crate::measure::work_dir::WorkDir;
use crate::model::promise;
use crate::model::record::{Ending, Status};
use crate::support::units::MIB;

const UNBROKEN_SLICE: Duration = Duration::from_millis(200);
pub(super) const MOST_SLICE_BYTES: u64 = MIB;

/// The leaders may take time from the other cells to get this many.
pub(super) const ESSENTIAL_ROUNDS: u32 = 14;
/// Spare rounds may last a third as long as the rest of their stage did, or this share of the run's time.
const SHARE_FOR_SPARE_ROUNDS: f64 = 1.0 / 500.0;
/// Once a stage's cells have run for this share of the run's time, a `settled` matrix measures on
/// only for its answers.
const SHARE_FOR_FIGURES: f64 = 1.0 / 24.0;

pub(super) struct Rounds<'a> {
    pub directories: &'a [Directory<'a>],
    pub matrix: &'a Matrix,
    pub progress: &'a Progress,
    pub shuffler: fastrand::Rng,
    pub processors: Processors,
    /// Numbers continue from stage to stage, so that slices of different stages are never paired.
    pub next_round: u32,
    pub unbroken: Option<Unbroken>,
    pub guide: &'a dyn Guide,
    /// Of the run's time. The rest is for a follow-up.
    pub share_of_time: f64,
}

/// Where each directory's cells keep their files, unless the work there has ended.
pub(super) type WorkDirs<'a> = [Option<WorkDir<'a>>];

impl Rounds<'_> {
    /// The time and the writing are the same for all the directories.
    pub fn budget(&self) -> &Budget<'_> {
        &self.directories[0].budget
    }

    /// By when the last stage should end.
    pub fn limit(&self) -> Usage {
        let limit = self.budget().limit();
        let time = limit.time.mul_f64(self.share_of_time);
        Usage { time, ..limit }
    }

    /// Runs one stage, which should end by `end`.
    pub fn stage(&mut self, cells: Vec<RunningCell>, work_dirs: &mut WorkDirs<'_>, end: Usage) {
        let goal = match self.unbroken {
            Some(Unbroken::Paced(pace)) => return self.keep_pace(cells, work_dirs, pace),
            Some(Unbroken::Operations(count)) => Goal::Operations(count),
            None => Goal::Figures(self.matrix.until, self.matrix.rounds),
        };
        let start = self.budget().used().time;
        let (mut running, others): (Vec<RunningCell>, Vec<RunningCell>) =
            cells.into_iter().partition(|cell| cell.leads);
        let share = if others.is_empty() { 1.0 } else { 0.6 };
        let leaders_end = self.budget().part_way(end, share);
        self.series(&mut running, work_dirs, &Goal::Verdict, leaders_end);
        if others.is_empty() {
            return;
        }
        running.extend(others);
        self.series(&mut running, work_dirs, &goal, end);

        if matches!(goal, Goal::Figures(Until::Settled, _)) {
            let now = self.budget().used().time;
            let spare = ((now - start) / 3).max(self.limit().time.mul_f64(SHARE_FOR_SPARE_ROUNDS));
            let time = end.time.min(now + spare);
            self.spare_rounds(&mut running, work_dirs, Usage { time, ..end });
        }
    }

    fn spare_rounds(
        &mut self,
        cells: &mut Vec<RunningCell>,
        work_dirs: &mut WorkDirs<'_>,
        end: Usage,
    ) {
        let mut by_priority: Vec<Vec<Pair>> = Vec::new();
        for (place, directory) in self.directories.iter().enumerate() {
            let lists = self
                .guide
                .next(&directory.ledger.lock().record_so_far())
                .comparisons;
            by_priority.resize_with(by_priority.len().max(lists.len()), Vec::new);
            for (pairs, list) in by_priority.iter_mut().zip(lists) {
                pairs.extend(list.iter().map(|pairing| Pair::within(place, pairing)));
            }
        }
        for pairs in by_priority {
            self.series(cells, work_dirs, &Goal::Answers(pairs), end);
        }
    }

    fn series(
        &mut self,
        cells: &mut Vec<RunningCell>,
        work_dirs: &mut WorkDirs<'_>,
        goal: &Goal,
        end: Usage,
    ) {
        let budget = &self.directories[0].budget;
        let final_limit = budget.part_way(self.limit(), 0.9);
        let allowed = budget.until(end);
        let slice_bytes = bytes_for_a_slice(goal, allowed.bytes, cells.len().max(1));
        let enough_for_figures = budget.used().time + self.limit().time.mul_f64(SHARE_FOR_FIGURES);
        let is_precision_limited_by_rounds =
            matches!(goal, Goal::Figures(Until::Precise, ..LEAST_ROUNDS));
        let mut field = Field::default();
        for round in 0.. {
            if matches!(goal, Goal::Figures(Until::Settled, _))
                && round >= LEAST_ROUNDS_FOR_A_LARGE_GAP
                && budget.used().time >= enough_for_figures
            {
                break;
            }
            field.update(
                self.directories,
                cells.iter().map(RunningCell::id).collect(),
            );
            let needed = goal.cells_needed(self.directories, &field, round);
            for cell in cells.iter_mut() {
                cell.is_needed = needed.contains(&cell.id());
            }
            let Some(first) = cells.iter().find(|cell| cell.is_needed) else {
                break;
            };
            let (cost, end) = match goal {
                Goal::Answers(_) => (cost_of_a_round(cells), end),
                _ if round == 0 => (Usage::default(), budget.limit()),
                Goal::Verdict if round < ESSENTIAL_ROUNDS => {
                    (cost_of_a_round(cells), end.or_later(final_limit))
                }
                _ => (cost_of_a_round(cells), end),
            };
            if let Some(obstacle) = budget.obstacle(cost, end) {
                if self.is_cut_short(goal, obstacle) {
                    budget.cut_short(obstacle);
                }
                break;
            }
            let what = self.describe(goal, first);
            (self.progress).round(budget.used().time, &what, needed.len(), round + 1);
            let renewal = Renewal::before(round, cells, budget, end);
            if let Some(renewal) = renewal.filter(|_| self.unbroken.is_none()) {
                self.for_each_cell(cells, work_dirs, |directory, cell, work_dir| {
                    if renewal.includes(cell) {
                        cell.prepare(&directory.budget, work_dir)?;
                    }
                    Ok(())
                });
            }
            self.shuffler.shuffle(cells);
            self.for_each_cell(cells, work_dirs, |directory, cell, work_dir| {
                let slice = match goal {
                    Goal::Operations(_) => Usage {
                        time: UNBROKEN_SLICE.min(allowed.time / 40),
                        bytes: MOST_SLICE_BYTES,
                    },
                    _ => Usage {
                        time: cell.slice_length(!is_precision_limited_by_rounds),
                        bytes: slice_bytes,
                    },
                };
                let takes_each_processor = cell.requirements.takes_each_processor;
                let mut turn = || self.turn(directory, cell, work_dir, slice).map(drop);
                match takes_each_processor {
                    true => self.processors.in_turn(self.next_round, turn),
                    false => turn(),
                }
            });
            self.next_round += 1;
        }
    }

    /// Spare rounds are owed to nobody, and a matrix's own budget for writing is part of its plan.
    fn is_cut_short(&self, goal: &Goal, obstacle: Ending) -> bool {
        match (goal, obstacle) {
            (_, Ending::Interrupted) => true,
            (Goal::Answers(_), _) => false,
            (_, Ending::MaxWrite) => self.matrix.write_budget >= self.budget().limit().bytes,
            _ => true,
        }
    }

    fn describe(&self, goal: &Goal, cell: &RunningCell) -> String {
        let ledger = self.directories[cell.directory].ledger.lock();
        let workload = ledger.record.cells[cell.index].workload.title();
        match goal {
            Goal::Verdict => "Comparing sync methods".to_owned(),
            Goal::Answers(_) => format!("{workload}, where it is close"),
            Goal::Figures(..) | Goal::Operations(_) => workload,
        }
    }

    /// Runs `step` on each cell that is needed, and drops the cells that cannot continue.
    pub fn for_each_cell(
        &self,
        cells: &mut Vec<RunningCell>,
        work_dirs: &mut WorkDirs<'_>,
        mut step: impl FnMut(&Directory<'_>, &mut RunningCell, &mut WorkDir<'_>) -> Result<(), Fault>,
    ) {
        cells.retain_mut(|cell| {
            let directory = &self.directories[cell.directory];
            let work_dir = work_dirs[cell.directory].as_mut();
            let Some(work_dir) = work_dir.filter(|_| cell.is_needed && !directory.has_ended())
            else {
                return true;
            };
            let Err(fault) = step(directory, cell, work_dir) else {
                return true;
            };
            let withdraw = |status| directory.ledger.lock().withdraw(cell.index, status, &fault);
            match fault {
                Fault::Stopped => {}
                Fault::Unsupported(_) => withdraw(Status::Unsupported),
                Fault::Io(_) | Fault::Tool(_) => {
                    withdraw(Status::Failed);
                    directory.end(&fault);
                }
                Fault::NoSpace(_) => directory.end(&fault),
            }
            false
        });
        cells.retain(|cell| !self.directories[cell.directory].has_ended());
    }

    /// Gives the time that was measured, unless the process was paused during it.
    pub fn turn(
        &self,
        directory: &Directory<'_>,
        cell: &mut RunningCell,
        work_dir: &mut WorkDir<'_>,
        slice: Usage,
    ) -> Result<Option<Duration>, Fault> {
        let budget = &directory.budget;
        let seen = cell.take_turn(budget, &directory.counter, work_dir, slice)?;
        let now = budget.used().time;
        let mut ledger = directory.ledger.lock();
        ledger.add(cell.index, &cell.requirements, self.next_round, now, &seen);
        ledger.record.run.bytes_written = budget.written_here();
        let method = ledger.record.cells[cell.index].params.method();
        drop(ledger);
        let asks_for_no_flush = method.is_some_and(promise::never_flushes);
        if asks_for_no_flush && seen.flushes.is_some_and(|flushes| flushes > 0) {
            directory.listen_for_a_neighbour();
        }
        Ok((!seen.was_paused).then(|| Duration::from_nanos(seen.timed.ns)))
    }
}

fn cost_of_a_round(cells: &[RunningCell]) -> Usage {
    let needed = || cells.iter().filter(|cell| cell.is_needed);
    Usage {
        // A last round that is only half done still gives pairs.
        time: needed().map(|cell| cell.turn).sum::<Duration>() / 2,
        bytes: needed().map(RunningCell::least_bytes).sum(),
    }
}

/// Fewer when the budget is tight, so that rounds are many.
fn bytes_for_a_slice(goal: &Goal, allowed: u64, cells: usize) -> u64 {
    let rounds = match *goal {
        Goal::Figures(_, most) => most.clamp(1, LEAST_ROUNDS),
        _ => LEAST_ROUNDS,
    };
    (allowed / (cells as u64 * u64::from(rounds))).min(MOST_SLICE_BYTES)
}
