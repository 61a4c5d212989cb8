//! What the calls were seen to do, as against what they promise.
//!
//! Other processes can only add to a drive's counts. So a count that is far too low shows that data
//! is not stored, while one that is high enough proves nothing unless the drive was quiet.

use super::counts::{LEAST_COMMITS, is_far_too_few, keeps_up, was_busy};
use super::found::{Cause, Found, Impact, OfCommits};
use super::path::has_no_volatile_cache;
use crate::model::findings::Code;
use crate::model::promise::{self, OnSync, Reach};
use crate::model::record::{
    Cell, Drive, Effect, Feature, Host, Layer, LayerKind, Record, WriteCache,
};
use crate::model::shortfall::Shortfall;
use crate::model::systems::System;
use crate::model::workloads::{Workload, commit};
use crate::{Answer, Method};

/// No block device acknowledges a write sooner.
const FASTEST_DRIVE_NS: u64 = 8_000;
/// Half a turn of the fastest spindle, at 15,000 rpm.
const FASTEST_SPINDLE_NS: u64 = 2_000_000;

/// The devices whose counts hold all that a commit sends. `None` if it could go anywhere else.
fn counted_devices(os: System, filesystem: &Layer) -> Option<Vec<&Drive>> {
    let on_sync = promise::filesystem(os, &filesystem.name)?.on_sync;
    let journal_is_lost =
        filesystem.option(&["data=journal"]).is_some() && filesystem.setting("journal").is_none();
    filesystem
        .nearest_counters()
        .filter(|_| on_sync == OnSync::Flushes && !journal_is_lost)
}

pub(super) fn shortfall(record: &Record, method: Method) -> Option<Shortfall> {
    if record.host.promise(method).reach != Reach::Flushed {
        return None;
    }
    let stack = record.host.layers();
    let filesystem = stack.storing_filesystem();
    stayed_in_memory(&record.host, filesystem, method)
        .or_else(|| sent_no_flush(record, filesystem, method))
}

fn stayed_in_memory(host: &Host, filesystem: &Layer, method: Method) -> Option<Shortfall> {
    let effect = host
        .effect(method.name())
        .filter(|effect| effect.commits >= LEAST_COMMITS)?;
    let dirty = host
        .left_pages_dirty(method)
        .filter(|_| host.feature(Feature::Direct) == Answer::Yes)
        .and_then(|effect| effect.left_dirty);
    let written = effect.commits.saturating_mul(Effect::COMMIT_BYTES);
    let sent = effect.bytes_sent.filter(|&sent| {
        counted_devices(host.system(), filesystem).is_some() && !effect.is_fair_share(sent)
    });
    let commits = effect.commits;
    (dirty.map(|dirty| Shortfall::LeftDirty { dirty, commits }))
        .or(sent.map(|sent| Shortfall::SentLittle { sent, written }))
}

/// A sync left pages dirty, and the run ended before it could tell whether that is a fault.
pub(super) fn unexplained_dirty_pages(record: &Record) -> Option<Found> {
    let host = &record.host;
    let direct = host.feature(Feature::Direct);
    let (method, effect) = Method::ALL.iter().find_map(|&method| {
        let effect = host.left_pages_dirty(method)?;
        let is_settled = match direct {
            Answer::Yes => effect.commits >= LEAST_COMMITS,
            other => other == Answer::No,
        };
        (!is_settled).then_some((method, effect))
    })?;
    let (count, commits) = (effect.left_dirty?, effect.commits);
    let cause = Cause::LeftDirty(method, OfCommits { count, commits });
    Some(Impact::Unknown.of(Code::NotTried, cause))
}

fn sent_no_flush(record: &Record, filesystem: &Layer, method: Method) -> Option<Shortfall> {
    let host = &record.host;
    let devices = counted_devices(host.system(), filesystem)?;
    // Such a layer can turn a flush into FUA writes, which are not counted.
    let may_use_fua = devices.iter().any(|device| device.fua == Some(true))
        && (filesystem.all().iter())
            .any(|layer| matches!(layer.kind, LayerKind::Integrity | LayerKind::Mapped));
    let all_need_flushes = devices
        .iter()
        .all(|device| device.write_cache == Some(WriteCache::WriteBack));
    if record.run.cache_protected
        || has_no_volatile_cache(record)
        || may_use_fua
        || !all_need_flushes
    {
        return None;
    }
    // Writers at once share flushes, and a direct write may go through the cache without one.
    let serial_and_buffered = |cell: &&Cell| {
        cell.params.method() == Some(method)
            && cell.params.number(commit::WRITERS) == 1
            && !cell.params.has(commit::DIRECT, true)
    };
    let cells = || {
        record
            .measured(Workload::Commit)
            .filter(serial_and_buffered)
    };
    let counts = |cell: &Cell| Some((cell.ops, cell.flushes?));
    // On a slow machine no one cell has commits enough, so those that fell short are added up.
    let together = (cells().filter_map(counts))
        .filter(|&(commits, flushes)| flushes.saturating_mul(4) < commits)
        .fold((0u64, 0u64), |sum, more| {
            (sum.0.saturating_add(more.0), sum.1.saturating_add(more.1))
        });
    let trial = host
        .effect(method.name())
        .and_then(|effect| Some((effect.commits, effect.flushes?)));
    let (commits, flushes) = [together]
        .into_iter()
        .chain(trial)
        .find(|&(commits, flushes)| is_far_too_few(flushes, commits))?;
    Some(Shortfall::NoFlush { flushes, commits })
}

/// Whether the count advanced with the cell's operations.
pub(super) fn flushed(cell: &Cell) -> bool {
    let expected = cell.ops / cell.params.number(commit::WRITERS).max(1);
    cell.flushes
        .is_some_and(|flushes| keeps_up(flushes, expected))
}

/// The processor writes to it directly, so a commit need not wait.
fn has_persistent_memory(host: &Host) -> bool {
    host.drives
        .iter()
        .any(|drive| drive.name.starts_with("pmem"))
}

/// On a drive that others write to, its counts cannot show that a sync does nothing.
pub(super) fn never_waited(record: &Record) -> Option<Found> {
    let host = &record.host;
    let has_neighbours = was_busy(host) || host.idle_bytes_per_s.is_some_and(|rate| rate > 0.0);
    if !has_neighbours || has_persistent_memory(host) {
        return None;
    }
    [Method::Fdatasync, Method::Fsync]
        .iter()
        .find_map(|method| {
            let effect = host.effect(method.name())?;
            let commits = effect.commits;
            let count = effect.waited.filter(|&it| is_far_too_few(it, commits))?;
            let cause = Cause::SeldomWaited(*method, OfCommits { count, commits });
            Some(Impact::Unknown.of(Code::TooFast, cause))
        })
}

/// Commits that come back sooner than the storage could possibly store them.
pub(super) fn implausible_speed(record: &Record) -> Option<Found> {
    let host = &record.host;
    let of_default = |cell: &&Cell| {
        cell.params.method() == Some(record.default_method()) && cell.ops >= LEAST_COMMITS
    };
    let median = |cell: &Cell| cell.latency_ns.as_ref().map(|latency| latency.p50);
    let commit_ns = record
        .measured(Workload::Commit)
        .filter(of_default)
        .filter_map(median)
        .min()?;
    let is_counted = host.layers().nearest_counters().is_some();
    if commit_ns < FASTEST_DRIVE_NS && !is_counted && !has_persistent_memory(host) {
        return Some(Impact::Unknown.of(Code::TooFast, Cause::FasterThanAnyDrive { commit_ns }));
    }
    let spins = !host.drives.is_empty()
        && host.virtual_machine != Some(true)
        && host
            .drives
            .iter()
            .all(|drive| drive.rotational == Some(true) && !drive.is_virtual);
    (spins && commit_ns < FASTEST_SPINDLE_NS && !record.run.cache_protected).then(|| {
        Impact::Warning.of(
            Code::FasterThanItTurns,
            Cause::FasterThanItTurns { commit_ns },
        )
    })
}
