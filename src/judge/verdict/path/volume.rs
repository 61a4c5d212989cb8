//! The layers between a filesystem and its drives, and those that could not be found.

use super::assessment::{Assessment, Flaw, Place, Support};
use super::{cache, zfs};
use crate::judge::verdict::found::Impact::{NotDurable, Unknown};
use crate::judge::verdict::found::OfLayer;
use crate::model::findings::Code;
use crate::model::record::{Layer, LayerKind};

/// The targets of device-mapper that keep every write, and their own records, on their devices.
const LASTING_TARGETS: &[&str] = &[
    "cache",
    "clone",
    "crypt",
    "delay",
    "era",
    "integrity",
    "linear",
    "mirror",
    "multipath",
    "raid",
    "snapshot",
    "snapshot-merge",
    "snapshot-origin",
    "striped",
    "thin",
    "thin-pool",
    "vdo",
    "writecache",
];

pub(super) fn assess(place: Place<'_>) -> Assessment {
    let layer = place.layer;
    let support = match layer.kind {
        LayerKind::Unseen => return Assessment::of(Err(unseen(place))),
        LayerKind::Cache | LayerKind::Thin | LayerKind::Integrity => Support::KeepsItsRecords,
        LayerKind::Mapped => match unknown_mapping(layer) {
            Some(flaw) => return Assessment::of(Err(flaw)).and([cache::dropped_flushes(place)]),
            None => Support::StoresOnItsDevices,
        },
        _ if layer.name == "LVM RAID" => Support::PassesToUnseenMembers,
        _ => Support::PassesOn,
    };
    Assessment::of(Ok(support)).and([
        cache::dropped_flushes(place),
        write_hole(layer),
        zfs::sync_property(layer).filter(|_| layer.name == "zvol"),
    ])
}

/// Flushes on the devices under a layer do not show that it can find its data again.
fn unknown_mapping(layer: &Layer) -> Option<Flaw> {
    let target = match layer.setting("targets").map(|targets| targets.split(' ')) {
        Some(targets) if targets.clone().any(|it| it == "transient-snapshot") => {
            return Some(NotDurable.of(Code::InMemory, OfLayer::TransientSnapshot));
        }
        Some(mut targets) => Some(targets.find(|it| !LASTING_TARGETS.contains(it))?.to_owned()),
        None if layer.name == "DRBD" => return None,
        None => None,
    };
    Some(Unknown.of(
        Code::LayerUnknown,
        OfLayer::UnknownMapping(layer.name.clone(), target),
    ))
}

/// A missing member's blocks exist only as parity, which a cut can leave out of step with the data.
fn write_hole(layer: &Layer) -> Option<Flaw> {
    let missing = layer
        .setting("degraded")
        .filter(|&missing| missing != "0")?;
    let has_parity = ["RAID4", "RAID5", "RAID6"].contains(&layer.name.as_str());
    let logs_parity = matches!(layer.setting("consistency_policy"), Some("journal" | "ppl"));
    let cause = OfLayer::WriteHole(layer.name.clone(), missing.to_owned());
    (has_parity && !logs_parity).then(|| Unknown.of(Code::RaidDegraded, cause))
}

fn unseen(Place { layer, above, .. }: Place<'_>) -> Flaw {
    let what = layer.role.as_ref().unwrap_or(&layer.name).clone();
    let parent = above.last().map(|parent| parent.name.clone());
    Unknown.of(Code::DeviceUnknown, OfLayer::Unseen(what, parent))
}
