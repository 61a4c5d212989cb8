//! What a drive's count of flushes shows.

use crate::model::record::{Effect, Host};

pub(super) const LEAST_COMMITS: u64 = 8;
const BUSY_FLUSHES_PER_S: f64 = 5.0;

/// Whether there was a flush for each commit, give or take those that merged.
pub(super) fn keeps_up(flushes: u64, commits: u64) -> bool {
    flushes > 0 && flushes as f64 >= 0.8 * commits as f64
}

pub(super) fn is_far_too_few(flushes: u64, commits: u64) -> bool {
    commits >= LEAST_COMMITS && flushes < commits / 4
}

pub(super) fn flushes_in(trial: &Effect, device: &str) -> u64 {
    trial.devices.get(device).map_or(0, |counts| counts.flushes)
}

pub(super) fn was_flushed(trial: &Effect, device: &str) -> bool {
    keeps_up(flushes_in(trial, device), trial.commits)
}

/// Whether someone else's flushes were reaching the drives while we were idle.
pub(crate) fn was_busy(host: &Host) -> bool {
    host.idle_flushes_per_s
        .is_some_and(|rate| rate >= BUSY_FLUSHES_PER_S)
}
