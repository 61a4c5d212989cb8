//! Doing things side by side, with a limit on how many compilers run at once.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::configure::error::Error;

pub(crate) struct Jobs {
    limit: usize,
    running: Mutex<usize>,
    one_ended: Condvar,
}

impl Jobs {
    pub(super) fn new(limit: usize) -> Self {
        Jobs {
            limit: limit.max(1),
            running: Mutex::new(0),
            one_ended: Condvar::new(),
        }
    }

    /// Runs `job` as soon as fewer than the limit are running.
    pub(super) fn run<R>(&self, job: impl FnOnce() -> R) -> R {
        let count = || self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.one_ended.wait_while(count(), |n| *n >= self.limit);
        *waited.unwrap_or_else(PoisonError::into_inner) += 1;
        let result = job();
        *count() -= 1;
        self.one_ended.notify_one();
        result
    }

    /// `work` on each item, side by side; the results in order, or the first error.
    pub(crate) fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R, Error> + Sync,
    ) -> Result<Vec<R>, Error> {
        let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
        self.for_each(items.len(), &|index| {
            let result = work(&items[index]);
            let goes_on = result.is_ok();
            *results[index]
                .lock()
                .unwrap_or_else(PoisonError::into_inner) = Some(result);
            goes_on
        });
        let results = results.into_iter().map(Mutex::into_inner);
        results.filter_map(|result| result.ok().flatten()).collect()
    }

    /// Two pieces of work, side by side.
    pub(crate) fn both<R: Send>(
        &self,
        first: &(dyn Fn() -> Result<R, Error> + Sync),
        second: &(dyn Fn() -> Result<R, Error> + Sync),
    ) -> Result<(R, R), Error> {
        let mut results = self.map(&[first, second], |work| work())?;
        Ok((results.remove(0), results.remove(0)))
    }

    /// Calls `work` with each number below `count`, until a call returns false. Not generic, since
    /// each copy of the code for threads adds to the time of a user's build.
    fn for_each(&self, count: usize, work: &(dyn Fn(usize) -> bool + Sync)) {
        let (next, stopped) = (AtomicUsize::new(0), AtomicBool::new(false));
        let take_turns = || {
            while !stopped.load(Ordering::Relaxed) {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if index >= count {
                    break;
                }
                stopped.fetch_or(!work(index), Ordering::Relaxed);
            }
        };
        thread::scope(|scope| {
            for _ in 1..self.limit.min(count) {
                scope.spawn(take_turns);
            }
            take_turns();
        });
    }
}
