//! Notices when this process has been stopped or frozen, so that the delay is not blamed on the
//! disk.
//!
//! `SIGCONT` shows any stop by a signal, however short. A frozen container or a suspended machine
//! gets no signal, and shows as a gap in the ticks of a thread that waits for nothing else.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::sys;

const TICK: Duration = Duration::from_millis(100);
/// Busy processors do not hold up a sleeping thread for this long.
const SHORTEST_GAP: Duration = Duration::from_millis(400);

struct Pauses {
    count: u64,
    time: Duration,
    /// When the process was last seen running. `None` if no thread is ticking.
    last_seen: Option<Instant>,
}

static PAUSES: Mutex<Pauses> = Mutex::new(Pauses {
    count: 0,
    time: Duration::ZERO,
    last_seen: None,
});

impl Pauses {
    fn see_running(&mut self, now: Instant) {
        let Some(last) = self.last_seen else { return };
        self.last_seen = Some(now);
        let gap = now.saturating_duration_since(last);
        if gap >= SHORTEST_GAP {
            self.count += 1;
            self.time += gap - TICK;
        }
    }
}

fn up_to_date() -> MutexGuard<'static, Pauses> {
    let mut pauses = PAUSES.lock().unwrap_or_else(PoisonError::into_inner);
    pauses.see_running(Instant::now());
    pauses
}

/// Starts watching, for the rest of the process. Call it before any other thread is started.
pub(crate) fn watch() {
    if up_to_date().last_seen.is_some() {
        return;
    }
    sys::hold_continue_signal();
    let tick = || {
        loop {
            thread::sleep(TICK);
            drop(up_to_date());
        }
    };
    if thread::Builder::new().spawn(tick).is_ok() {
        up_to_date().last_seen = Some(Instant::now());
    }
}

/// Runs `work`, and says whether the process was paused meanwhile.
pub(crate) fn during<T>(work: impl FnOnce() -> T) -> (T, bool) {
    let count = || {
        let mut pauses = up_to_date();
        pauses.count += u64::from(sys::take_continue_signal());
        pauses.count
    };
    let before = count();
    let result = work();
    (result, count() != before)
}

/// A clock that stands still while the process does.
#[derive(Clone, Copy)]
pub(crate) struct Stopwatch {
    start: Instant,
    paused_before: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Stopwatch {
            paused_before: up_to_date().time,
            start: Instant::now(),
        }
    }

    pub fn elapsed(self) -> Duration {
        let wall = self.start.elapsed();
        wall.saturating_sub(up_to_date().time - self.paused_before)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_gap_between_ticks_is_a_pause() {
        let start = Instant::now();
        let after_ticks_at = |is_ticking: bool, times_ms: &[u64]| {
            let mut pauses = Pauses {
                count: 0,
                time: Duration::ZERO,
                last_seen: is_ticking.then_some(start),
            };
            for &ms in times_ms {
                pauses.see_running(start + Duration::from_millis(ms));
            }
            (pauses.count, pauses.time.as_millis())
        };
        assert_eq!(after_ticks_at(true, &[100, 350, 450]), (0, 0));
        assert_eq!(after_ticks_at(true, &[100, 2200, 2300]), (1, 2000));
        // With no thread ticking, a gap is just a slow call.
        assert_eq!(after_ticks_at(false, &[100, 2200]), (0, 0));
    }
}
