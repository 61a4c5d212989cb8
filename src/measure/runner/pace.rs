//! Committing slowly for a long time, as a quiet server does.
//!
//! A burst keeps the drive awake and is over before most stalls come.

use std::time::Duration;

use super::budget::Usage;
use super::rounds::{Rounds, WorkDirs};
use super::running_cell::RunningCell;
use crate::model::record::{Ending, MAX_ROUNDS};
use crate::support::units;

/// Commits that are later than this are left out, so that no stall is followed by a burst.
const MOST_CATCHING_UP: Duration = Duration::from_millis(100);
/// A slice with no time and no bytes still makes one commit.
const ONE_COMMIT: Usage = Usage {
    time: Duration::ZERO,
    bytes: 0,
};

impl Rounds<'_> {
    /// Makes `pace` commits a second until the time is spent. The cells take turns.
    pub fn keep_pace(&mut self, mut cells: Vec<RunningCell>, work_dirs: &mut WorkDirs, pace: f64) {
        let directory = &self.directories[0];
        let budget = &directory.budget;
        directory.ledger.lock().record.run.pace = Some(pace);
        let interval = Duration::from_secs_f64(1.0 / pace);
        let mut due = budget.used().time;
        for made in 0_u64.. {
            // A commit that began any later would be cut short.
            let end = budget.limit().time.saturating_sub(budget.sync_time());
            if cells.is_empty() {
                break;
            }
            budget.wait_until(due.min(end));
            let now = budget.used().time;
            match budget.obstacle(
                ONE_COMMIT,
                Usage {
                    time: end,
                    ..budget.limit()
                },
            ) {
                Some(Ending::Time) => break,
                Some(obstacle) => return budget.cut_short(obstacle),
                None => {}
            }
            // The rounds are equal parts of the time, so the record does not grow with it.
            let round = now.div_duration_f64(self.matrix.time) * f64::from(MAX_ROUNDS);
            self.next_round = (round as u32).min(MAX_ROUNDS - 1);
            let message = format!(
                "Committing at a pace of {pace} a second: {} so far",
                units::count(made)
            );
            self.progress.show(now, message, made == 0);
            let next = (made % cells.len() as u64) as usize;
            for (place, cell) in cells.iter_mut().enumerate() {
                cell.is_needed = place == next;
            }
            self.for_each_cell(&mut cells, work_dirs, |directory, cell, work_dir| {
                self.turn(directory, cell, work_dir, ONE_COMMIT)
            });

            due += interval;
            let now = budget.used().time;
            if made < cells.len() as u64 {
                // That turn prepared the cell's file, which is no commit's fault.
                due = due.max(now);
            }
            let late = now.min(end).saturating_sub(due + MOST_CATCHING_UP);
            let missed = late.div_duration_f64(interval).ceil();
            due += interval.mul_f64(missed);
            directory.ledger.lock().record.run.missed_commits += missed as u64;
        }
    }
}
