//! Committing slowly for a long time, as a quiet server does.
//!
//! A burst keeps the drive awake and is over before most stalls come.

use std::time::Duration;

use super::budget::Usage;
use super::rounds::{Rounds, WorkDirs};
use super::running_cell::RunningCell;
use crate::model::record::{Ending, MAX_ROUNDS};
use crate::support::units;

/// Commits that are later than this are counted but not made, so that no burst follows a stall.
const MOST_CATCHING_UP: Duration = Duration::from_millis(100);
/// A slice with no time and no bytes still makes one commit.
const ONE_COMMIT: Usage = Usage {
    time: Duration::ZERO,
    bytes: 0,
};
/// Our own work around a commit never takes this long, so a longer wait there was the storage's.
const MOST_BOOKKEEPING: Duration = Duration::from_millis(20);

/// The commits of one directory as a single client would see them, each waiting for the one before.
/// It runs on their own times, so our lateness in waking is charged to none of them.
#[derive(Default)]
struct Queue {
    free_at: Duration,
    last_two: [Duration; 2],
    /// The cell that committed last.
    cell: usize,
}

impl Queue {
    /// What a commit that takes `time` took from when it was `due`.
    fn serve(&mut self, due: Duration, time: Duration) -> Duration {
        self.free_at = self.free_at.max(due) + time;
        self.free_at - due
    }

    /// The same for one that was left out. One long commit is a stall, and two are the drive's speed.
    fn serve_missed(&mut self, due: Duration) -> Duration {
        self.serve(due, self.last_two[0].min(self.last_two[1]))
    }
}

impl Rounds<'_> {
    /// Makes `pace` commits a second in each directory until the time is spent. A directory's
    /// cells take turns.
    pub fn keep_pace(&mut self, mut cells: Vec<RunningCell>, work_dirs: &mut WorkDirs, pace: f64) {
        let directories = self.directories;
        let budget = &directories[0].budget;
        for directory in directories {
            directory.ledger.lock().record.run.pace = Some(pace);
        }
        self.for_each_cell(&mut cells, work_dirs, |directory, cell, work_dir| {
            cell.prepare(&directory.budget, work_dir)
        });
        let mut queues: Vec<Queue> = directories.iter().map(|_| Queue::default()).collect();
        let interval = Duration::from_secs_f64(1.0 / pace);
        let mut due = budget.used().time;
        for made in 0_u64.. {
            // A commit that began any later would be cut short.
            let end = budget.limit().time.saturating_sub(budget.sync_time());
            if cells.is_empty() {
                break;
            }
            budget.wait_until(due.min(end));
            let limit = Usage {
                time: end,
                ..budget.limit()
            };
            match budget.obstacle(ONE_COMMIT, limit) {
                Some(Ending::Time) => break,
                Some(obstacle) => return budget.cut_short(obstacle),
                None => {}
            }
            self.begin_commit(made, pace);
            for rivals in cells.chunk_by_mut(|one, next| one.directory == next.directory) {
                let next = (made % rivals.len() as u64) as usize;
                for (place, cell) in rivals.iter_mut().enumerate() {
                    cell.is_needed = place == next;
                }
            }
            self.for_each_cell(&mut cells, work_dirs, |directory, cell, work_dir| {
                let began = budget.used().time;
                let Some(timed) = self.turn(directory, cell, work_dir, ONE_COMMIT)? else {
                    return Ok(());
                };
                let whole = budget.used().time - began;
                let time = if whole > timed + MOST_BOOKKEEPING {
                    whole
                } else {
                    timed
                };
                let queue = &mut queues[cell.directory];
                (queue.last_two, queue.cell) = ([queue.last_two[1], time], cell.index);
                (directory.ledger.lock()).add_from_due(cell.index, queue.serve(due, time));
                Ok(())
            });

            due += interval;
            let now = budget.used().time.min(end);
            while due + MOST_CATCHING_UP < now {
                for (directory, queue) in directories.iter().zip(&mut queues) {
                    let mut ledger = directory.ledger.lock();
                    ledger.record.run.missed_commits += 1;
                    ledger.add_from_due(queue.cell, queue.serve_missed(due));
                }
                due += interval;
            }
        }
    }

    fn begin_commit(&mut self, made: u64, pace: f64) {
        let now = self.budget().used().time;
        // The rounds are equal parts of the time, so the record does not grow with it.
        let round = now.div_duration_f64(self.matrix.time) * f64::from(MAX_ROUNDS);
        self.next_round = (round as u32).min(MAX_ROUNDS - 1);
        let message = format!(
            "Committing at a pace of {pace} a second: {} so far",
            units::count(made)
        );
        self.progress.show(now, message, made == 0);
    }
}
