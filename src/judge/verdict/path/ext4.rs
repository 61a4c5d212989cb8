//! The two ways of making an ext4 that lose commits on some kernels.
//!
//! Both were seen in power cuts (docs/stacks.csv). The releases that fixed them are not known, so a
//! kernel between those that were tried must show the flushes, or be doubted.

use super::assessment::{Flaw, Place};
use super::cache::cache_of;
use crate::judge::verdict::counts::{was_busy, was_flushed};
use crate::judge::verdict::found::{Cache, Impact, OfLayer};
use crate::model::findings::Code;
use crate::model::record::{Effect, Host, Layer};

const LOSES_WITHOUT_JOURNAL: (u32, u32) = (6, 1);
const KEEPS_WITHOUT_JOURNAL: (u32, u32) = (6, 12);
const KEEPS_WITH_EXTERNAL_JOURNAL: (u32, u32) = (7, 3);

/// `(6, 1)` for `6.1.0-59-amd64`.
fn kernel_series(host: &Host) -> Option<(u32, u32)> {
    let mut numbers = host.kernel.split(|letter: char| !letter.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// False if the kernel's release cannot be read.
fn is_at_least(host: &Host, oldest: (u32, u32)) -> bool {
    kernel_series(host).is_some_and(|series| series >= oldest)
}

/// Whether every drive under `data` was seen to get a flush for each commit of `trial`.
fn shows_flushes(place: Place<'_>, data: &Layer, trial: Option<&Effect>) -> bool {
    let Some((trial, devices)) = trial.zip(data.nearest_counters()) else {
        return false;
    };
    !was_busy(&place.record.host)
        && devices
            .iter()
            .all(|device| was_flushed(trial, &device.name))
}

pub(super) fn no_journal(place: Place<'_>) -> Option<Flaw> {
    let host = &place.record.host;
    let series = kernel_series(host);
    if place.layer.setting("journal") != Some("none") || is_at_least(host, KEEPS_WITHOUT_JOURNAL) {
        return None;
    }
    // A loop device turns every sync into a full one, so its flushes show nothing of fdatasync.
    let is_synced_directly = place.above.iter().all(|layer| layer.passes_through());
    if is_synced_directly && shows_flushes(place, place.layer, host.effect("fdatasync")) {
        return None;
    }
    let impact = match series {
        Some(LOSES_WITHOUT_JOURNAL) if is_synced_directly => Impact::NotDurable,
        _ => Impact::Unknown,
    };
    Some(impact.of(
        Code::NoJournal,
        OfLayer::NoJournal(place.layer.name.clone()),
    ))
}

pub(super) fn external_journal(place: Place<'_>) -> Option<Flaw> {
    let Place { record, layer, .. } = place;
    let ([data, journal], Some("external")) = (layer.below.as_slice(), layer.setting("journal"))
    else {
        return None;
    };
    let cache = cache_of(data);
    // The journal's own flush empties the cache of any drive that the two share.
    let shares_drives = !matches!(cache, Cache::InMemory(_))
        && (data.bottom().iter()).all(|drive| {
            journal
                .bottom()
                .iter()
                .any(|other| other.name == drive.name)
        });
    let is_safe = cache.needs_no_flush(record)
        || shares_drives
        || layer.option(&["data=journal"]).is_some()
        || is_at_least(&record.host, KEEPS_WITH_EXTERNAL_JOURNAL)
        || shows_flushes(place, data, record.host.growing_log.as_ref());
    (!is_safe).then(|| Impact::Unknown.of(Code::ExternalJournal, OfLayer::ExternalJournal))
}
