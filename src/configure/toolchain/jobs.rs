//! Doing things side by side, with a limit on how many compilers run at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::thread;

use crate::configure::error::{Error, Problem};

pub(crate) struct Jobs {
    limit: usize,
    is_interrupted: fn() -> bool,
    running: Mutex<usize>,
    one_ended: Condvar,
}

impl Jobs {
    pub(crate) fn new(limit: usize, is_interrupted: fn() -> bool) -> Self {
        Jobs {
            limit: limit.max(1),
            is_interrupted,
            running: Mutex::new(0),
            one_ended: Condvar::new(),
        }
    }

    /// Runs `job` as soon as fewer than the limit are running, unless we are interrupted.
    pub(super) fn run<R>(&self, job: impl FnOnce() -> R) -> Result<R, Error> {
        let count = || self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.one_ended.wait_while(count(), |n| *n >= self.limit);
        *waited.unwrap_or_else(PoisonError::into_inner) += 1;
        let result = (!(self.is_interrupted)()).then(job);
        *count() -= 1;
        self.one_ended.notify_one();
        result.ok_or_else(|| Problem::Interrupted.into())
    }

    /// Calls `work` with each number below `count`, side by side, and stops at the first error.
    pub(crate) fn for_each(
        &self,
        count: usize,
        work: &(dyn Fn(usize) -> Result<(), Error> + Sync),
    ) -> Result<(), Error> {
        let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
        let take_turns = || {
            while failure.get().is_none() {
                let number = next.fetch_add(1, Ordering::Relaxed);
                if number >= count {
                    break;
                }
                if let Err(error) = work(number) {
                    let _ = failure.set(error);
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..self.limit.min(count) {
                scope.spawn(take_turns);
            }
            take_turns();
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}
