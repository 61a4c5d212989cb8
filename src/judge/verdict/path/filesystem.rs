//! A filesystem: its promise, and the settings that take it back.

use super::assessment::{Assessment, Flaw, OnASync, Place, Support};
use super::cache::{self, has_no_volatile_cache};
use super::{ext4, memory, zfs};
use crate::judge::verdict::found::Impact::{NotDurable, Unknown};
use crate::judge::verdict::found::OfLayer;
use crate::model::findings::Code;
use crate::model::promise::{self, OnSync};
use crate::model::record::Layer;
use crate::model::systems::System;

/// Mount options under which a sync stores nothing, whatever the drive is like.
const SYNCS_OFF: &[&str] = &["journal_flush_disabled", "checkpoint=disable"];

pub(super) fn assess(place: Place<'_>) -> Assessment {
    let layer = place.layer;
    Assessment::of(promise_of(place)).and([
        volatile_overlay(layer),
        syncs_off(layer),
        cache::dropped_flushes(place),
        zfs::sync_property(layer).filter(|_| layer.name == "zfs"),
        netbsd_log(place),
        async_ffs(place),
        write_filter(layer),
        ext4::no_journal(place),
        ext4::external_journal(place),
    ])
}

fn promise_of(place: Place<'_>) -> Result<Support, Flaw> {
    let Place { record, layer, .. } = place;
    let name = layer.name.clone();
    let known = promise::filesystem(record.host.system(), &name);
    let promised = |what| Ok(Support::Promise(what, known.map_or("", |it| it.source)));
    let doubt = |code, cause| Err(Unknown.of(code, cause));
    let decided_by = |decider| {
        doubt(
            Code::DecidedElsewhere,
            OfLayer::DecidedBy(decider, place.subject()),
        )
    };
    match known.map(|known| known.on_sync) {
        Some(OnSync::DecidedBy(decider)) => decided_by(decider),
        Some(OnSync::InMemory) => Err(memory::flaw(place)),
        _ if layer.setting("remote").is_some() => decided_by("the file server"),
        Some(OnSync::PassesOn) => promised(OnASync::HandsItOn),
        Some(OnSync::Flushes) if cache::flushes_off(layer).is_some() => {
            promised(OnASync::SendsNoFlush)
        }
        Some(OnSync::Flushes) => promised(OnASync::Flushes),
        Some(OnSync::Writes) if has_no_volatile_cache(record) => promised(OnASync::NeedsNoFlush),
        Some(OnSync::Writes) => doubt(Code::NotPromised, OfLayer::MaySendNoFlush(name)),
        Some(OnSync::Unreliable(why)) => doubt(Code::NotPromised, OfLayer::Unreliable(name, why)),
        None if name.is_empty() => doubt(Code::FilesystemUnknown, OfLayer::UnidentifiedFilesystem),
        None => doubt(Code::FilesystemUnknown, OfLayer::UnknownFilesystem(name)),
    }
}

fn volatile_overlay(layer: &Layer) -> Option<Flaw> {
    let option = layer.option(&["volatile", "fsync=volatile"])?.to_owned();
    Some(NotDurable.of(Code::VolatileOverlay, OfLayer::VolatileOverlay(option)))
}

fn syncs_off(layer: &Layer) -> Option<Flaw> {
    // f2fs adds a size: `checkpoint=disable:0`.
    let is_off =
        |option: &&String| SYNCS_OFF.contains(&option.split(':').next().unwrap_or_default());
    let option = layer.options.iter().find(is_off)?.clone();
    Some(NotDurable.of(
        Code::SyncDisabled,
        OfLayer::SyncsOff(layer.name.clone(), option),
    ))
}

/// Source: the WAPBL branches of `ffs_fsync`, in NetBSD's sys/ufs/ffs/ffs_vnops.c.
fn netbsd_log(Place { record, layer, .. }: Place<'_>) -> Option<Flaw> {
    let applies = record.host.system() == System::NetBsd
        && layer.name == "ffs"
        && layer.option(&["log"]).is_some();
    applies.then(|| Unknown.of(Code::NotPromised, OfLayer::NetBsdLog))
}

/// Source: `ffs_update`, in sys/ufs/ffs/ffs_inode.c of each system.
fn async_ffs(Place { record, layer, .. }: Place<'_>) -> Option<Flaw> {
    layer.option(&["async"])?;
    match (record.host.system(), layer.name.as_str()) {
        (System::NetBsd | System::OpenBsd, "ffs") => {
            Some(NotDurable.of(Code::SyncDisabled, OfLayer::AsyncFfs))
        }
        (System::FreeBsd, "ufs") => Some(Unknown.of(Code::NotPromised, OfLayer::AsyncUfs)),
        _ => None,
    }
}

/// Never unsafe, since the filter can be told to let a directory's writes through.
fn write_filter(layer: &Layer) -> Option<Flaw> {
    let is_on = layer.setting("write_filter")? == "on";
    Some(Unknown.of(Code::WriteFilter, OfLayer::WriteFilter { is_on }))
}
