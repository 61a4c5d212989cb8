//! What the calls were seen to do, as against what they promise.
//!
//! Other processes can only add to a drive's counts. So a raw count that is far too low condemns,
//! and one that is high enough proves nothing unless the drive was quiet.

use super::storage::{self, POWER_CUT, Ruling};
use crate::Method;
use crate::record::{Answer, Cell, Finding, Host, Record, Severity, WriteCache};
use crate::units;

const LEAST_COMMITS: u64 = 8;
/// A count this many times below the commits is far below them.
const FAR: u64 = 4;
const BUSY_FLUSHES_PER_S: f64 = 5.0;
/// No block device acknowledges a write sooner.
const FASTEST_DRIVE_NS: u64 = 8_000;
/// Half a turn of the fastest spindle, at 15,000 rpm.
const FASTEST_SPINDLE_NS: u64 = 2_000_000;

/// A method that promises durability, seen not to give it.
#[derive(Clone, Debug)]
pub(super) struct Shortfall {
    pub code: &'static str,
    /// A clause that can follow "because".
    pub because: String,
    pub evidence: String,
    pub remedy: &'static str,
}

fn counts_flushes(host: &Host) -> bool {
    !host.drives.is_empty() && host.drives.iter().all(|drive| drive.counts_flushes)
}

pub(super) fn shortfall(record: &Record, method: Method) -> Option<Shortfall> {
    // With data journalling a commit goes to the journal, maybe on a device out of sight, and
    // its pages rightly stay dirty.
    if storage::option(&record.host, &["data=journal"]).is_some() {
        return None;
    }
    stayed_in_memory(&record.host, method).or_else(|| sent_no_flush(record, method))
}

fn stayed_in_memory(host: &Host, method: Method) -> Option<Shortfall> {
    let effect = host
        .methods
        .get(method.name())?
        .effect
        .filter(|effect| effect.commits >= LEAST_COMMITS)?;
    // A file with journalled data of its own refuses direct I/O.
    let cleans_pages = ["ext4", "xfs", "btrfs"].contains(&host.filesystem.as_str())
        && host.feature("direct") == Answer::Yes;
    let dirty = effect
        .left_dirty
        .filter(|&dirty| cleans_pages && dirty.saturating_mul(2) > effect.commits);
    let written = effect.commits.saturating_mul(8 * units::KIB);
    let sent = effect
        .bytes_sent
        .filter(|&sent| counts_flushes(host) && sent < written / FAR);
    let evidence = match (dirty, sent) {
        (Some(dirty), _) => format!(
            "After {dirty} of {} commits the pages were still dirty in memory.",
            effect.commits
        ),
        (_, Some(sent)) => format!(
            "Of {} committed, the drive was sent {}.",
            units::size(written),
            units::size(sent)
        ),
        (None, None) => return None,
    };
    Some(Shortfall {
        code: "sync-does-nothing",
        because: format!(
            "{method} returns without the data having left memory, so no flush covers it"
        ),
        evidence,
        remedy: "Look for what intercepts the call: LD_PRELOAD (eatmydata), a seccomp filter or a sandbox.",
    })
}

fn sent_no_flush(record: &Record, method: Method) -> Option<Shortfall> {
    let host = &record.host;
    if record.run.cache_protected
        || !counts_flushes(host)
        || !host.all_drives_are(WriteCache::WriteBack)
    {
        return None;
    }
    // Writers at once share flushes, and a direct write may go through the cache without one.
    let serial_and_buffered = |cell: &&Cell| {
        cell.params.method() == Some(method)
            && cell.params.number("writers") == 1
            && !cell.params.flag("direct")
    };
    let trial = host
        .methods
        .get(method.name())
        .and_then(|trial| trial.effect);
    let (commits, flushes) = record
        .measured("commit")
        .filter(serial_and_buffered)
        .map(|cell| (cell.ops, cell.flushes))
        .chain(trial.map(|effect| (effect.commits, effect.flushes)))
        .filter_map(|(commits, flushes)| Some((commits, flushes?)))
        .find(|&(commits, flushes)| commits >= LEAST_COMMITS && flushes < commits / FAR)?;
    Some(Shortfall {
        code: "no-flush",
        because: format!("{method} sends no flush to the drive, whose cache is write-back"),
        evidence: format!(
            "During {} commits the drive received {} flushes.",
            units::count(commits),
            units::count(flushes)
        ),
        remedy: "Find the mount option or layer that drops flushes. If the cache survives power loss, say so with `--cache protected`.",
    })
}

/// Whether someone else's flushes were reaching the drives, before the run or during it.
pub(super) fn is_busy(record: &Record) -> bool {
    let silent = |cell: &&Cell| {
        matches!(
            cell.params.method(),
            Some(Method::None | Method::SyncFileRange)
        )
    };
    let (mut flushes, mut ns) = (0.0, 0.0);
    for cell in record.measured("commit").filter(silent) {
        flushes += cell.flushes.unwrap_or(0) as f64;
        ns += cell
            .samples
            .iter()
            .map(|sample| sample.ns as f64)
            .sum::<f64>();
    }
    was_busy(&record.host)
        || (flushes >= LEAST_COMMITS as f64 && flushes * 1e9 / ns >= 4.0 * BUSY_FLUSHES_PER_S)
}

pub(super) fn was_busy(host: &Host) -> bool {
    host.idle_flushes_per_s
        .is_some_and(|rate| rate >= BUSY_FLUSHES_PER_S)
}

/// Whether the count advanced with the cell's operations.
pub(super) fn flushed(cell: &Cell) -> bool {
    let expected = cell.ops / cell.params.number("writers").max(1);
    cell.flushes
        .is_some_and(|flushes| flushes > 0 && flushes as f64 >= 0.8 * expected as f64)
}

/// Commits that come back sooner than the storage could possibly store them.
pub(super) fn implausible_speed(record: &Record) -> Option<Ruling> {
    let host = &record.host;
    let of_default = |cell: &&Cell| {
        cell.params.method() == Some(record.default_method()) && cell.ops >= LEAST_COMMITS
    };
    let median = |cell: &Cell| cell.latency_ns.as_ref().map(|latency| latency.p50);
    let fastest = record
        .measured("commit")
        .filter(of_default)
        .filter_map(median)
        .min()?;
    let took = format!(
        "A commit with {} takes {}",
        record.default_method(),
        units::nanos(fastest as f64)
    );
    if host.drives.is_empty() && fastest < FASTEST_DRIVE_NS {
        return Some(Ruling::Hides(Finding::new(
            Severity::Warning,
            "too-fast",
            "Syncs return sooner than any drive could answer, so the storage may be memory.",
            format!("{took}, and the device could not be found."),
            format!("Find out what holds this filesystem, or {POWER_CUT}."),
        )));
    }
    let spins = !host.drives.is_empty()
        && host.virtual_machine != Some(true)
        && host
            .drives
            .iter()
            .all(|drive| drive.rotational == Some(true) && !drive.is_virtual);
    (spins && fastest < FASTEST_SPINDLE_NS && !record.run.cache_protected).then(|| {
        Ruling::Remarks(Finding::new(
            Severity::Warning,
            "faster-than-it-turns",
            "This spinning disk commits faster than it turns: it has a battery-backed cache, or it lies.",
            format!("{took}; one turn takes 4 ms or more."),
            format!("If the cache is protected, say so with `--cache protected`. Otherwise {POWER_CUT}."),
        ))
    })
}
