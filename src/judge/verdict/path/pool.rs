//! ZFS and bcachefs send a commit to some of their members, and need to flush only those.

use std::collections::BTreeMap;

use super::assessment::Place;
use crate::model::record::{Drive, Effect, Layer, WriteCache};

const POOLS: &[&str] = &["zfs", "zvol", "bcachefs"];

/// How many of the trial's commits `device` must show a flush for: all of them, less those that
/// the other members of its pool account for.
pub(super) fn commits_due(place: Place<'_>, device: &str, trial: &Effect) -> u64 {
    let counts = |name: &str| trial.devices.get(name).copied().unwrap_or_default();
    let taken_by = |other: &Drive| match counts(&other.name) {
        // One that is never flushed is judged for that itself, and must not get the rest blamed.
        theirs if theirs.flushes == 0 => {
            let is_excused =
                other.write_cache == Some(WriteCache::WriteThrough) || counts(device).flushes > 0;
            u64::from(is_excused) * (theirs.bytes / Effect::COMMIT_BYTES)
        }
        theirs => theirs.flushes,
    };
    let is_ours = |layer: &&Layer| layer.device.as_ref().is_some_and(|it| it.name == device);
    let others = (place.ancestors())
        .filter(|(set, _)| POOLS.contains(&set.name.as_str()))
        .flat_map(|(pool, _)| &pool.below)
        .filter(|member| !member.all().iter().any(is_ours));
    // By drive, since two members can be partitions of one.
    let mut taken = BTreeMap::new();
    for member in others {
        // With no count, it may have taken them all.
        let Some(drives) = member.nearest_counters() else {
            return 0;
        };
        // The drives of a mirror or a parity set are flushed together.
        let busiest = drives.into_iter().max_by_key(|drive| taken_by(drive));
        taken.extend(busiest.map(|drive| (&drive.name, taken_by(drive))));
    }
    taken.into_values().fold(trial.commits, u64::saturating_sub)
}
