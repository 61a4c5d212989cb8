//! `powercut verify`: what a cut did to the acknowledged records.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::RunId;
use super::acks::{self, Acks};
use super::audit::{self, Audit};
use super::log::{LOG_FILE, STOPPED_FILE};
use super::write::removal;
use crate::model::cuts::{LogAfterCut, Scene};
use crate::support::failure::{Failure, Result};
use crate::support::interrupt;
use crate::support::watchdog::{self, Watchdog};
use crate::sys;

/// How far the time of day may have been corrected since the writer began.
const CLOCK_ERROR: Duration = Duration::from_secs(5);

pub(crate) fn verify(dir: &Path, acks_path: &Path) -> Result<LogAfterCut> {
    if acks_path.is_dir() && dir.is_file() {
        return Err(Failure::input("the arguments are the wrong way round")
            .remedy("syncprobe powercut verify DIR ACKS"));
    }
    let acks = Acks::load(acks_path)?;
    let _watchdog = Watchdog::start(|_| ());
    let home = watchdog::during("a directory lookup", || find_home(dir, &acks))?;
    let log = audit::open_log(&home).map_err(|error| unreadable(&home, &error))?;
    let scene = scene(&home, log.as_ref()).map_err(|error| unreadable(&home, &error))?;
    let log_path = home.join(LOG_FILE);
    let cached_before = cached_share(&log_path);
    let audit = match scene {
        // Its records change under us.
        Scene::WriterAlive => Audit::default(),
        _ => audit::audit(log, acks.run, acks.last),
    };
    if interrupt::requested() {
        return Err(Failure::interrupted());
    }
    // The second look shows that this system tells what is cached at all.
    let came_from_storage =
        cached_before == Some(0.0) && cached_share(&log_path).is_some_and(|share| share > 0.0);
    if came_from_storage {
        // So that verifying again gives the same answer.
        let _ = sys::evict(&log_path);
    }
    let start = acks.start.as_ref();
    Ok(LogAfterCut {
        run: acks.run.to_string(),
        method: start.map(|start| start.method.clone()),
        place: start.map(|start| start.place.clone()),
        files: (home.exists()).then(|| (home.display().to_string(), removal(&home))),
        scene,
        acknowledged: audit.acknowledged.max(acks.last),
        checked: audit.checked,
        losses: audit.losses,
        read_error: audit.read_error,
        garbled_lines: acks.garbled,
        writer_was_stopped: acks.stopped || scene == Scene::Stopped,
        writer_failed: acks.failed,
        restarted: has_restarted(&acks),
        came_from_storage,
    })
}

fn has_restarted(acks: &Acks) -> Option<bool> {
    let boot_then = acks.start.as_ref().and_then(|start| start.boot.clone());
    // NetBSD, OpenBSD and illumos give no name to each start of the machine.
    let is_older_than_the_boot = || Some(acks.run.age()? > sys::uptime()? + CLOCK_ERROR);
    (boot_then
        .zip(acks::this_boot())
        .map(|(then, now)| then != now))
    .or_else(|| is_older_than_the_boot().filter(|&is_older| is_older))
}

fn cached_share(log: &Path) -> Option<f64> {
    watchdog::during("mincore", || {
        let file = sys::open(log, sys::Open::default()).ok()?;
        sys::cached_share(&file, file.metadata().ok()?.len()).ok()
    })
}

/// Where the run's files should be. They may not be, but then it is the cut that took them.
fn find_home(dir: &Path, acks: &Acks) -> Result<PathBuf> {
    let full = dir.canonicalize().unwrap_or_else(|_| dir.to_owned());
    let (dir, named) = match (RunId::of_home(&full), full.parent()) {
        (Some(run), Some(parent)) => (parent, Some(run)),
        _ => (dir, None),
    };
    let written_here = acks
        .start
        .as_ref()
        .is_some_and(|start| start.place == acks::place(dir));
    let runs = match named.map_or_else(|| RunId::all_in(dir), |run| Ok(vec![run])) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && written_here => Vec::new(),
        listed => listed.map_err(|error| unreadable(dir, &error))?,
    };
    match runs.last() {
        _ if runs.contains(&acks.run) => {}
        None => {}
        // A cut that takes a run's files may well leave, or bring back, those of an earlier one.
        Some(&newest) if written_here && newest < acks.run && named.is_none() => {}
        Some(newest) => {
            let fact = "the acknowledgements are from another run";
            let place = acks
                .start
                .as_ref()
                .map(|start| format!(" in {}", start.place));
            return Err(Failure::input(fact)
                .why(format!(
                    "they are from run {}{}, and {} holds run {newest}",
                    acks.run,
                    place.unwrap_or_default(),
                    dir.display()
                ))
                .remedy("give the directory and the output of one and the same `write`"));
        }
    }
    Ok(acks.run.home(dir))
}

fn scene(home: &Path, log: Option<&File>) -> io::Result<Scene> {
    let Some(log) = log else {
        return Ok(Scene::Gone);
    };
    watchdog::during("a directory lookup", || match sys::try_lock_shared(log) {
        Err(TryLockError::WouldBlock) => Ok(Scene::WriterAlive),
        _ if home.join(STOPPED_FILE).try_exists()? => Ok(Scene::Stopped),
        _ => Ok(Scene::Abandoned),
    })
}

fn unreadable(path: &Path, error: &io::Error) -> Failure {
    use io::ErrorKind::*;
    let fact = format!("cannot read {}", path.display());
    match error.kind() {
        PermissionDenied => Failure::input(fact).remedy("verify as the user who ran `write`"),
        NotFound | NotADirectory | InvalidFilename => {
            Failure::input(fact).remedy("name the directory that `write` was given")
        }
        _ => Failure::broken(fact)
            .remedy("look at the system log: the cut may have damaged the filesystem"),
    }
    .why(error)
}
