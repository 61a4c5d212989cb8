//! Ctrl-C and `SIGTERM` set a flag, so that a command can return and clean up.

use std::sync::atomic::{AtomicBool, Ordering};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on an interrupt only sets the flag: the caller must poll [`requested`].
pub(crate) fn catch() {
    // Fails when the handler is there already; without one, the next run removes our scratch.
    crate::sys::keeping_hangups_ignored(|| {
        let _ = ctrlc::set_handler(|| REQUESTED.store(true, Ordering::Relaxed));
    });
}

pub(crate) fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
