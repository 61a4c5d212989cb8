//! The probes' temporary files, which are removed even after Ctrl-C or `SIGTERM`.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, panic, thread};

use tempfile::{TempDir, TempPath};

use crate::configure::error::Problem;
use crate::configure::{Config, Error};
use crate::support::failure::{Failure, Result};
use crate::support::interrupt;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// For the compilers that are running to finish, so that they write nothing after we clean up.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Scratch {
    pub directory: TempDir,
    pub log: TempPath,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let no_room = |error: io::Error| {
            Failure::broken("cannot make a temporary file for the probes")
                .why(error)
                .remedy("set TMPDIR to a directory that you may write to")
        };
        interrupt::catch();
        let mut temporary = tempfile::Builder::new();
        temporary.prefix("syncprobe-configure-");
        let directory = temporary.tempdir().map_err(no_room)?;
        let log = temporary.suffix(".log").tempfile().map_err(no_room)?;
        Ok(Scratch {
            directory,
            log: log.into_temp_path(),
        })
    }
}

/// Runs `probing` on a thread of its own, so that a compiler that hangs cannot hold up an interrupt.
pub(super) fn unless_interrupted(
    probing: impl FnOnce() -> Result<Config, Error> + Send + 'static,
) -> Result<Config, Error> {
    let (still_probing, ended) = mpsc::channel::<()>();
    let worker = thread::spawn(move || {
        let _dropped_at_the_end = still_probing;
        probing()
    });
    let ends_within = |time| ended.recv_timeout(time) != Err(RecvTimeoutError::Timeout);
    while !ends_within(POLL_INTERVAL) && !interrupt::requested() {}
    // Ctrl-C kills the compilers too, so whatever they seemed to say is void.
    if interrupt::requested() {
        ends_within(GRACE);
        return Err(Problem::Interrupted.into());
    }
    worker
        .join()
        .unwrap_or_else(|cause| panic::resume_unwind(cause))
}
