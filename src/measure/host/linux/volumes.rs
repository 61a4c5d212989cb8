//! Block devices that are made of others: device-mapper, md, bcache, DRBD and NVMe's multipath.
//!
//! Only root may read a device-mapper table, so the devices of the usual tools are told apart by
//! their names.

use std::collections::BTreeSet;

use super::block::Devices;
use crate::measure::host::RunTool;
use crate::model::record::{Layer, LayerKind};

pub(super) struct Member {
    pub device: String,
    pub role: Option<&'static str>,
}

/// By the start of the UUID that a tool gives its devices.
const BY_UUID: &[(&str, LayerKind, &str)] = &[
    ("LVM-", LayerKind::Volume, "LVM"),
    ("CRYPT-INTEGRITY-", LayerKind::Integrity, "dm-integrity"),
    ("CRYPT-SUBDEV-", LayerKind::Integrity, "dm-integrity"),
    ("INTEGRITY-", LayerKind::Integrity, "dm-integrity"),
    ("CRYPT-LUKS", LayerKind::Volume, "LUKS"),
    ("CRYPT-", LayerKind::Volume, "dm-crypt"),
    ("part", LayerKind::Volume, "partition"),
];

/// By the ending that LVM gives the name of one of the volume's hidden parts, less its number.
const BY_LVM_PART: &[(&str, LayerKind, &str)] = &[
    ("-tpool", LayerKind::Thin, "LVM thin"),
    ("_vdata", LayerKind::Thin, "LVM VDO"),
    ("_corig", LayerKind::Cache, "LVM cache"),
    ("_wcorig", LayerKind::Cache, "LVM writecache"),
    ("_iorig", LayerKind::Integrity, "LVM integrity"),
    ("_rimage_", LayerKind::Raid, "LVM RAID"),
    ("_mimage_", LayerKind::Raid, "LVM mirror"),
];

/// `None` for a device that is made of no others.
pub(super) fn describe(
    devices: &Devices,
    run_tool: RunTool<'_>,
    disk: &str,
) -> Option<(Layer, Vec<Member>)> {
    let slaves = devices.names_in(&devices.disk(disk).join("slaves"));
    Some(if disk.starts_with("dm-") {
        device_mapper(devices, run_tool, disk, slaves)
    } else if disk.starts_with("md") {
        md(devices, disk, slaves)
    } else if disk.starts_with("bcache") {
        bcache(devices, disk, slaves)
    } else if disk.starts_with("drbd") {
        (
            Layer::new(LayerKind::Mapped, "DRBD"),
            members(slaves, |_| None),
        )
    } else if !slaves.is_empty() {
        (
            Layer::new(LayerKind::Mapped, disk),
            members(slaves, |_| None),
        )
    } else {
        let paths = Some(nvme_paths(devices, disk)).filter(|paths| !paths.is_empty())?;
        (
            Layer::new(LayerKind::Multipath, "multipath"),
            members(paths, |_| None),
        )
    })
}

fn members(devices: Vec<String>, role_of: impl Fn(&str) -> Option<&'static str>) -> Vec<Member> {
    let member = |device: String| Member {
        role: role_of(&device),
        device,
    };
    let mut members: Vec<Member> = devices.into_iter().map(member).collect();
    members.sort_by_key(|member| member.role);
    members
}

fn device_mapper(
    devices: &Devices,
    run_tool: RunTool<'_>,
    disk: &str,
    slaves: Vec<String>,
) -> (Layer, Vec<Member>) {
    let is_part = |device: &str, ending: &str| {
        let name = devices.fact(device, "dm/name");
        name.trim_end_matches(|letter: char| letter.is_ascii_digit())
            .ends_with(ending)
    };
    let uuid = devices.fact(disk, "dm/uuid");
    let by_part = BY_LVM_PART.iter().find(|(ending, ..)| {
        uuid.starts_with("LVM-") && slaves.iter().any(|slave| is_part(slave, ending))
    });
    let by_uuid = BY_UUID.iter().find(|(start, ..)| uuid.starts_with(start));
    let mut layer = match by_part.or(by_uuid) {
        // No other target has a request queue.
        _ if devices.has_request_queue(disk) || uuid.starts_with("mpath-") => {
            Layer::new(LayerKind::Multipath, "multipath")
        }
        Some(&(_, kind, name)) => Layer::new(kind, name),
        None => Layer::new(LayerKind::Mapped, "device-mapper").with_setting(
            "targets",
            &targets(devices, run_tool, disk).unwrap_or_default(),
        ),
    };
    if slaves.iter().any(|slave| is_part(slave, "_wcorig")) {
        layer = layer.with_setting("mode", "writeback");
    }
    let is_cache = layer.kind == LayerKind::Cache;
    (
        layer,
        members(slaves, |slave| {
            (is_cache && !is_part(slave, "corig")).then_some("cache")
        }),
    )
}

/// The kinds of target in the device's table. Their arguments are left out, since they can hold keys.
fn targets(devices: &Devices, run_tool: RunTool<'_>, disk: &str) -> Option<String> {
    let number = devices.fact(disk, "dev");
    let (major, minor) = number.split_once(':')?;
    let table = run_tool("dmsetup", &["table", "-j", major, "-m", minor])?;
    let target = |line| match *Vec::from_iter(str::split_whitespace(line)) {
        [_start, _length, "snapshot", _origin, _store, "N" | "n", ..] => Some("transient-snapshot"),
        [_start, _length, target, ..] => Some(target),
        _ => None,
    };
    let kinds: BTreeSet<&str> = table.lines().map(target).collect::<Option<_>>()?;
    Some(Vec::from_iter(kinds).join(" "))
}

fn md(devices: &Devices, disk: &str, mut slaves: Vec<String>) -> (Layer, Vec<Member>) {
    let fact = |file: &str| devices.fact(disk, &format!("md/{file}"));
    let is = |slave: &str, state: &str| {
        fact(&format!("dev-{slave}/state"))
            .split(',')
            .any(|word| word == state)
    };
    slaves.retain(|slave| !is(slave, "spare") && !is(slave, "faulty"));
    let level = fact("level");
    let layer = match level.as_str() {
        "raid0" => Layer::new(LayerKind::Volume, "RAID0"),
        "linear" => Layer::new(LayerKind::Volume, "md linear"),
        "raid1" | "raid10" | "raid4" | "raid5" | "raid6" => {
            Layer::new(LayerKind::Raid, level.to_uppercase())
                .with_setting("degraded", &fact("degraded"))
                .with_setting("consistency_policy", &fact("consistency_policy"))
        }
        _ => Layer::new(LayerKind::Mapped, "md"),
    };
    (
        layer,
        members(slaves, |slave| is(slave, "journal").then_some("journal")),
    )
}

fn bcache(devices: &Devices, disk: &str, slaves: Vec<String>) -> (Layer, Vec<Member>) {
    // Such as `writethrough [writeback] writearound none`.
    let modes = devices.fact(disk, "bcache/cache_mode");
    let mode = modes.split(['[', ']']).nth(1).unwrap_or_default();
    let backing = devices.fact(disk, "bcache/backing_dev_name");
    let layer = Layer::new(LayerKind::Cache, "bcache").with_setting("mode", mode);
    let is_cache = |slave: &str| !backing.is_empty() && slave != backing;
    (
        layer,
        members(slaves, |slave| is_cache(slave).then_some("cache")),
    )
}

/// The paths of the head `nvme1n2` are `nvme1c0n2`, `nvme1c3n2` and so on.
fn nvme_paths(devices: &Devices, disk: &str) -> Vec<String> {
    let numbers = disk
        .strip_prefix("nvme")
        .and_then(|rest| rest.split_once('n'));
    let Some((subsystem, namespace)) = numbers else {
        return Vec::new();
    };
    let (start, end) = (format!("nvme{subsystem}c"), format!("n{namespace}"));
    let mut disks = devices.disks();
    disks.retain(|path| path.starts_with(&start) && path.ends_with(&end));
    disks
}

/// A write can take one path and its flush another, so no path's count means anything alone.
/// Device-mapper counts flushes at the head only. NVMe counts them at the paths, and
/// [`crate::measure::host::Counter`] adds those up.
pub(super) fn count_flushes_at_the_head(head: &mut Layer) {
    let paths_count = head
        .below
        .iter()
        .all(|path| path.counted_device().is_some());
    if head.is_counted_at_its_paths()
        && let Some(device) = &mut head.device
    {
        device.counts_flushes = paths_count;
    }
    for path in head
        .below
        .iter_mut()
        .filter_map(|path| path.device.as_mut())
    {
        path.counts_flushes = false;
    }
}
