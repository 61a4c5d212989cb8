//! What a flush that is never sent leaves the data in.

use super::assessment::{Flaw, Place};
use crate::judge::verdict::found::{Cache, FlushesOff, Impact, OfLayer};
use crate::model::findings::Code;
use crate::model::record::{Layer, LayerKind, Record, WriteCache};

const BARRIERS_OFF: &[&str] = &[
    "nobarrier",
    "barrier=0",
    "barrier=none",
    "fsync_mode=nobarrier",
];
/// The endings of ZFS's tunables, which each OS starts in its own way.
const ZFS_FLUSHES_OFF: &[&str] = &["nocacheflush", "flush_disable"];

impl Cache<&str> {
    pub fn needs_no_flush(self, record: &Record) -> bool {
        match self {
            Cache::SyncedBy(_) | Cache::None => true,
            Cache::Unknown | Cache::OfDrive(_) => record.run.cache_protected,
            Cache::InMemory(_) => false,
        }
    }
}

/// The most dangerous cache that a write to `layer` can rest in.
pub(super) fn cache_of(layer: &Layer) -> Cache<&str> {
    match layer.kind {
        _ if syncs_each_write(layer) => Cache::SyncedBy(&layer.name),
        LayerKind::Image => match cache_under(layer) {
            synced @ Cache::SyncedBy(_) => synced,
            _ => Cache::InMemory(&layer.name),
        },
        LayerKind::Drive => match layer.device.as_ref().and_then(|drive| drive.write_cache) {
            Some(WriteCache::WriteBack) => Cache::OfDrive(&layer.name),
            Some(WriteCache::WriteThrough) => Cache::None,
            None => Cache::Unknown,
        },
        LayerKind::Filesystem | LayerKind::Thin | LayerKind::Integrity => {
            Cache::InMemory(&layer.name)
        }
        LayerKind::Cache => match layer.setting("mode") {
            Some("writeback") => Cache::InMemory(&layer.name),
            Some(_) => cache_under(layer),
            None => cache_under(layer).max(Cache::Unknown),
        },
        _ => cache_under(layer),
    }
}

/// Such a layer flushes its drives whether or not it is sent flushes.
pub(super) fn syncs_each_write(layer: &Layer) -> bool {
    layer.setting("sync") == Some("always")
}

pub(super) fn cache_under(layer: &Layer) -> Cache<&str> {
    layer
        .below
        .iter()
        .map(cache_of)
        .max()
        .unwrap_or(Cache::Unknown)
}

/// Whether a write that has reached the drives is safe without a flush.
pub(crate) fn has_no_volatile_cache(record: &Record) -> bool {
    cache_under(record.host.layers().storing_filesystem()).needs_no_flush(record)
}

pub(super) fn flushes_off(layer: &Layer) -> Option<FlushesOff> {
    if let Some(option) = layer.option(BARRIERS_OFF) {
        return Some(FlushesOff::MountOption(option.to_owned()));
    }
    if let Some(tunable) = tunable_that_is_set(layer, ZFS_FLUSHES_OFF) {
        return Some(FlushesOff::ZfsTunable(tunable.clone()));
    }
    let device = layer.device.as_ref()?;
    // A device that is made of others takes its mode from theirs, unless someone has changed it.
    let hides_a_cache =
        device.write_cache == Some(WriteCache::WriteThrough) && cache_of(layer) > Cache::Unknown;
    let (name, cause) = (device.name.clone(), device.flushes_off.clone());
    (cause.is_some() || hides_a_cache)
        .then(|| FlushesOff::Device(name, cause, layer.kind == LayerKind::Image))
}

pub(super) fn tunable_that_is_set<'a>(layer: &'a Layer, endings: &[&str]) -> Option<&'a String> {
    let is_set = |(name, value): &(&String, &String)| {
        endings.iter().any(|ending| name.ends_with(ending))
            && !["0", "0x0"].contains(&value.as_str())
    };
    layer.settings.iter().find(is_set).map(|(name, _)| name)
}

/// What it means that this layer sends no flushes on, if it does not.
pub(super) fn dropped_flushes(Place { record, layer, .. }: Place<'_>) -> Option<Flaw> {
    let off = flushes_off(layer)?;
    // Barriers are the flushes that a layer sends down. The others are those that are sent to it.
    let (code, cache) = match off {
        FlushesOff::Device(..) => (Code::NoFlush, cache_of(layer)),
        _ => (Code::BarriersOff, cache_under(layer)),
    };
    let (impact, cache) = match cache {
        Cache::InMemory(name) => (Impact::NotDurable, Cache::InMemory(name.to_owned())),
        Cache::SyncedBy(name) => (Impact::Note, Cache::SyncedBy(name.to_owned())),
        _ if record.run.cache_protected => (Impact::Note, Cache::Unknown),
        Cache::OfDrive(name) => (Impact::NotDurable, Cache::OfDrive(name.to_owned())),
        Cache::None => (Impact::Warning, Cache::None),
        Cache::Unknown => (Impact::Unknown, Cache::Unknown),
    };
    Some(impact.of(code, OfLayer::FlushesOff(off, cache)))
}
