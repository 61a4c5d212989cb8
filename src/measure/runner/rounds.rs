//! Running a stage's cells in short slices, in rounds that are shuffled anew each time.
//!
//! Storage drifts, so only slices taken side by side can be compared.

use std::cell::Cell;
use std::time::Duration;

use super::budget::{Budget, Mark};
use super::ledger::SharedLedger;
use super::player::Player;
use super::progress::Progress;
use crate::Method;
use crate::measure::fault::Fault;
use crate::measure::host::{Counter, idle};
use crate::measure::matrix::{self, MAX_ROUNDS, Pairing};
use crate::measure::work_dir::Site;
use crate::model::record::Status;
use crate::stats::{Outcome, Ratio};
use crate::support::units::MIB;

const LONGEST_SLICE: Duration = Duration::from_millis(3);
const SHORTEST_SLICE: Duration = Duration::from_millis(1);
const UNBROKEN_SLICE: Duration = Duration::from_millis(200);
pub(super) const MOST_SLICE_BYTES: u64 = MIB;

/// No early stop comes sooner, so that a result has seen three sets of files.
const LEAST_ROUNDS: u32 = 24;
/// The leaders may take time from the other cells to get this many.
const VITAL_ROUNDS: u32 = 14;

/// Files are renewed before these rounds: no set of them ever gives over half of the samples.
fn renews_before(round: u32) -> bool {
    matches!(round, 8 | 16 | 32) || (round > 0 && round.is_multiple_of(64))
}

/// The sets of files that a cell goes through in so many rounds.
pub(super) fn generations(rounds: u32) -> u64 {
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
    /// Numbers run on from stage to stage, so that only true neighbours are ever paired.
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
        players: Vec<Player>,
        site: &mut Site<'_>,
        end: Mark,
    ) -> Result<(), Fault> {
        let (mut playing, others): (Vec<Player>, Vec<Player>) =
            players.into_iter().partition(|player| player.leads);
        if !playing.is_empty() {
            let share = if others.is_empty() { 1.0 } else { 0.6 };
            self.series(
                &mut playing,
                site,
                Goal::Verdict,
                self.budget.part_way(end, share),
            )?;
        }
        if others.is_empty() {
            return Ok(());
        }
        playing.extend(others);
        let goal = self
            .unbroken
            .map_or(Goal::Figures(self.most_rounds), Goal::Operations);
        self.series(&mut playing, site, goal, end)
    }

    fn series(
        &mut self,
        players: &mut Vec<Player>,
        site: &mut Site<'_>,
        goal: Goal,
        end: Mark,
    ) -> Result<(), Fault> {
        let budget = self.budget;
        let what = match goal {
            Goal::Verdict => "the main question".to_owned(),
            _ => self.ledger.lock().record.cells[players[0].index]
                .workload
                .clone(),
        };
        let last_resort = budget.part_way(budget.limit(), 0.9);
        let slice = slice_for(goal, budget.until(end), players.len());
        let mut round_cost = Mark {
            time: Duration::ZERO,
            bytes: 0,
        };
        for round in 0.. {
            if players.is_empty() || self.is_reached(goal, players, round) {
                break;
            }
            let vital = goal == Goal::Verdict && round < VITAL_ROUNDS;
            let end = match round {
                0 => budget.limit(),
                _ if vital => Mark {
                    time: end.time.max(last_resort.time),
                    bytes: end.bytes.max(last_resort.bytes),
                },
                _ => end,
            };
            if let Some(ending) = budget.obstacle(round_cost, end) {
                budget.cut_short(ending);
                break;
            }
            self.progress
                .round(budget.used().time, &what, players.len(), round + 1);
            if renews_before(round) && self.unbroken.is_none() {
                self.renew(players, site, end)?;
            }
            self.shuffler.shuffle(players);
            self.each(players, |rounds, player| rounds.turn(player, site, slice))?;
            self.next_round += 1;
            round_cost = Mark {
                // A last round that is only half done still gives pairs.
                time: players.iter().map(|player| player.turn).sum::<Duration>() / 2,
                bytes: players.iter().map(Player::least_bytes).sum(),
            };
        }
        Ok(())
    }

    /// Gives each player a go, and drops those that cannot go on.
    fn each(
        &self,
        players: &mut Vec<Player>,
        mut go: impl FnMut(&Self, &mut Player) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut place = 0;
        while let Some(player) = players.get_mut(place) {
            let Err(fault) = go(self, player) else {
                place += 1;
                continue;
            };
            let player = players.remove(place);
            let mut ledger = self.ledger.lock();
            match fault {
                Fault::Stopped => {}
                Fault::Unsupported(reason) => {
                    ledger.withdraw(player.index, Status::Unsupported, reason)
                }
                Fault::Io(_) | Fault::Tool(_) => {
                    ledger.withdraw(player.index, Status::Failed, &fault);
                    return Err(fault);
                }
                Fault::NoSpace(_) => return Err(fault),
            }
        }
        Ok(())
    }

    /// New files, so that where one landed is not taken for its method's merit.
    fn renew(
        &self,
        players: &mut Vec<Player>,
        site: &mut Site<'_>,
        end: Mark,
    ) -> Result<(), Fault> {
        let renewable = || players.iter().filter(|player| player.traits.renewable);
        let cost = Mark {
            time: renewable().filter_map(|player| player.preparing).sum(),
            bytes: renewable()
                .map(|player| player.traits.bytes_to_prepare)
                .sum(),
        };
        if self
            .budget
            .obstacle(cost, self.budget.part_way(end, 1.0 / 3.0))
            .is_some()
        {
            return Ok(());
        }
        self.each(players, |rounds, player| match player.traits.renewable {
            true => player.prepare(rounds.budget, site),
            false => Ok(()),
        })
    }

    fn turn(&self, player: &mut Player, site: &mut Site<'_>, slice: Mark) -> Result<(), Fault> {
        let seen = player.take_turn(self.budget, self.counter, site, slice)?;
        let used = self.budget.used();
        let mut ledger = self.ledger.lock();
        ledger.add(
            player.index,
            &player.traits,
            self.next_round,
            used.time,
            &seen,
        );
        ledger.record.run.bytes_written = used.bytes;
        let method = ledger.record.cells[player.index].params.method();
        drop(ledger);
        let asks_for_no_flush = matches!(method, Some(Method::None | Method::SyncFileRange));
        if asks_for_no_flush && seen.flushes.is_some_and(|flushes| flushes > 0) {
            self.listen_for_a_neighbour();
        }
        Ok(())
    }

    /// Flushes that we did not ask for can still be ours, as on a `sync` mount. Only those that
    /// go on while we are idle are someone else's.
    fn listen_for_a_neighbour(&self) {
        let cost = Mark {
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

    fn is_reached(&self, goal: Goal, players: &[Player], rounds: u32) -> bool {
        let ledger = self.ledger.lock();
        let cells = &ledger.record.cells;
        let (most, is_enough): (u32, fn(&Ratio) -> bool) = match goal {
            Goal::Operations(count) => {
                return players
                    .iter()
                    .all(|player| cells[player.index].ops >= count);
            }
            Goal::Verdict => (MAX_ROUNDS, |speed| speed.outcome != Outcome::Unsettled),
            Goal::Figures(most) => (most, Ratio::is_precise),
        };
        if rounds < LEAST_ROUNDS || rounds >= most {
            return rounds >= most;
        }
        let plays = |index: usize| players.iter().any(|player| player.index == index);
        let has_enough = |pair: &Pairing| {
            let speed = cells[pair.cell].against(&cells[pair.baseline], pair.rivals);
            speed.is_some_and(|speed| is_enough(&speed))
        };
        // A cell with nothing to be compared with is there for its own figures, and runs on.
        let pairings = matrix::pairings(cells, crate::DEFAULT_METHOD, plays);
        !pairings.is_empty() && pairings.iter().all(has_enough)
    }
}

/// The most time and bytes for one slice: less when the budget is tight, so that rounds are many.
fn slice_for(goal: Goal, allowed: Mark, players: usize) -> Mark {
    let slices = players as u32 * 10 * LEAST_ROUNDS;
    match goal {
        Goal::Operations(_) => Mark {
            time: UNBROKEN_SLICE.min(allowed.time / 40),
            bytes: MOST_SLICE_BYTES,
        },
        _ => Mark {
            time: (allowed.time / slices).clamp(SHORTEST_SLICE, LONGEST_SLICE),
            bytes: (allowed.bytes / u64::from(slices / 4)).min(MOST_SLICE_BYTES),
        },
    }
}
