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
/// A call that takes this long is taken to hang.
pub(crate) const HANG: Duration = Duration::from_secs(5);
/// How long a call may hold up an interrupt.
const GRACE: Duration = Duration::from_secs(1);

static CURRENT: Mutex<Option<&'static str>> = Mutex::new(None);
/// The call that the user has been warned of, for as long as it has not returned.
static HANGING: Mutex<Option<&'static str>> = Mutex::new(None);
static LONGEST: Mutex<(Duration, &'static str)> = Mutex::new((Duration::ZERO, ""));
static BEATS: AtomicU32 = AtomicU32::new(0);

fn locked<T>(value: &'static Mutex<T>) -> MutexGuard<'static, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, which is blamed on `call` if it hangs. Not for use inside a timed loop.
pub(crate) fn during<T>(call: &'static str, work: impl FnOnce() -> T) -> T {
    beat();
    let outer = locked(&CURRENT).replace(call);
    let (beats, clock) = (BEATS.load(Ordering::Relaxed), Stopwatch::start());
    let result = work();
    // Work that beats is many calls, and has them timed for itself.
    if BEATS.load(Ordering::Relaxed) == beats {
        let mut longest = locked(&LONGEST);
        *longest = (*longest).max((clock.elapsed(), call));
    }
    *locked(&CURRENT) = outer;
    beat();
    result
}

/// The longest single call since this was last asked, with its name.
pub(crate) fn take_longest_call() -> (Duration, &'static str) {
    std::mem::take(&mut locked(&LONGEST))
}

/// The call that has not returned for [`HANG`], if there is one.
pub(crate) fn hanging_call() -> Option<&'static str> {
    *locked(&HANGING)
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
    let (mut last_beat, mut since) = (0, Stopwatch::start());
    while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        sys::take_over_pending_signals();
        let beat = BEATS.load(Ordering::Relaxed);
        let Some(call) = locked(&CURRENT).filter(|_| beat == last_beat) else {
            (last_beat, since) = (beat, Stopwatch::start());
            *locked(&HANGING) = None;
            continue;
        };
        if interrupt::requested() && since.elapsed() >= GRACE {
            return Some(call);
        }
        if since.elapsed() >= HANG && locked(&HANGING).replace(call).is_none() {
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
