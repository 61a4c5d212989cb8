//! Tells the user which call hangs, and lets them leave although it never returns.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::support::failure::Exit;
use crate::support::pauses::Stopwatch;
use crate::support::{interrupt, output};
use crate::sys;

const TICK: Duration = Duration::from_millis(200);
const FIRST_WARNING: Duration = Duration::from_secs(5);
/// How long a call may hold up an interrupt.
const GRACE: Duration = Duration::from_secs(1);

static CURRENT: Mutex<Option<&'static str>> = Mutex::new(None);
static BEATS: AtomicU32 = AtomicU32::new(0);

fn current() -> MutexGuard<'static, Option<&'static str>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, which is blamed on `call` if it hangs. Not for use inside a timed loop.
pub(crate) fn during<T>(call: &'static str, work: impl FnOnce() -> T) -> T {
    beat();
    let outer = current().replace(call);
    let result = work();
    *current() = outer;
    beat();
    result
}

/// Says that long work is getting on. Cheap enough for a timed loop.
pub(crate) fn beat() {
    BEATS.fetch_add(1, Ordering::Relaxed);
}

/// Watches until it is dropped.
pub(crate) struct Watchdog {
    watching: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Watchdog {
    /// If an interrupt finds a call stuck, `rescue` gets its name, and then the process exits.
    pub fn start(rescue: impl FnOnce(&str) + Send + 'static) -> Self {
        interrupt::catch();
        let (stop, stopped) = mpsc::channel();
        let watch = move || {
            if let Some(call) = wait_for_stuck_interrupt(&stopped) {
                output::wrapped_note(
                    "",
                    &format!(
                        "Interrupted while {call} hangs. The kernel may hold this process until \
                         the storage answers."
                    ),
                );
                rescue(call);
                std::process::exit(Exit::Interrupted as i32);
            }
        };
        // Without a thread to spare the work can still be done, unwatched.
        let thread = thread::Builder::new().spawn(watch).ok();
        Watchdog {
            watching: thread.map(|thread| (stop, thread)),
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.watching.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn wait_for_stuck_interrupt(stopped: &mpsc::Receiver<()>) -> Option<&'static str> {
    let (mut last_beat, mut since, mut warned) = (0, Stopwatch::start(), false);
    while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        sys::take_over_pending_signals();
        let beat = BEATS.load(Ordering::Relaxed);
        let Some(call) = current().filter(|_| beat == last_beat) else {
            (last_beat, since, warned) = (beat, Stopwatch::start(), false);
            continue;
        };
        if interrupt::requested() && since.elapsed() >= GRACE {
            return Some(call);
        }
        if since.elapsed() >= FIRST_WARNING && !std::mem::replace(&mut warned, true) {
            let warning = format!(
                "{call} has not returned for {} s: the storage may have hung. Ctrl-C keeps what \
                 there is and stops.",
                since.elapsed().as_secs()
            );
            output::wrapped_note("warning: ", &warning);
        }
    }
    None
}
