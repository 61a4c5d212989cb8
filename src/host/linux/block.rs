//! Block devices, from `/sys`.

use std::path::{Path, PathBuf};

use super::{Mount, names_in, read};
use crate::host::Counts;
use crate::record::{Drive, WriteCache};

/// Layers of partitions, RAID and device-mapper that are followed.
const DEEPEST: u32 = 16;

/// How the kernel names a file from `memfd_create`.
const ANONYMOUS_MEMORY: &str = "/memfd:";

/// Marks of a hypervisor's disk in its vendor or model.
const VIRTUAL_MODELS: &[&str] = &[
    "qemu",
    "vbox",
    "vmware",
    "virtual",
    "msft",
    "google",
    "amazon",
    "blockvolume",
    "xen",
];

pub(super) struct Devices {
    sys: PathBuf,
}

impl Devices {
    pub fn new(root: &Path) -> Self {
        Devices {
            sys: root.join("sys"),
        }
    }

    /// The kernel's name for the device that `mount` is on.
    pub fn name_of(&self, mount: &Mount) -> Option<String> {
        let event = read(
            &self
                .sys
                .join("dev/block")
                .join(&mount.device)
                .join("uevent"),
        );
        let named = event.lines().find_map(|line| line.strip_prefix("DEVNAME="));
        if let Some(name) = named {
            return Some(name.replace('/', "!"));
        }
        // btrfs has a device number of its own, and a container may lack the device's node.
        if let Some(mapped) = mount.source.strip_prefix("/dev/mapper/") {
            let named = |disk: &String| read(&self.disk(disk).join("dm/name")) == mapped;
            return names_in(&self.sys.join("block")).into_iter().find(named);
        }
        let node = Path::new(&mount.source).canonicalize();
        let node = node.unwrap_or_else(|_| mount.source.clone().into());
        Some(node.strip_prefix("/dev").ok()?.to_str()?.to_owned())
    }

    /// The whole drives at the bottom of `mount`. Empty if any of them cannot be found.
    pub fn drives_under(&self, mount: &Mount) -> Vec<String> {
        let found = self.name_of(mount).and_then(|name| {
            let members = match mount.filesystem.as_str() {
                "btrfs" => self.btrfs_members(&name)?,
                _ => vec![name],
            };
            self.bottom_of(members, DEEPEST)
        });
        found.unwrap_or_default()
    }

    fn btrfs_members(&self, member: &String) -> Option<Vec<String>> {
        let all = self.sys.join("fs/btrfs");
        names_in(&all)
            .iter()
            .map(|id| names_in(&all.join(id).join("devices")))
            .find(|members| members.contains(member))
    }

    /// Device-mapper, md, DRBD and multipath heads say "write back" and count no flushes.
    fn bottom_of(&self, devices: Vec<String>, depth: u32) -> Option<Vec<String>> {
        let mut bottom = Vec::new();
        for device in devices {
            let disk = self.whole_disk(&device)?;
            let mut below = names_in(&self.disk(&disk).join("slaves"));
            below.extend(names_in(&self.disk(&disk).join("multipath")));
            below.extend(self.backing_device(&disk));
            if below.is_empty() {
                bottom.push(disk);
            } else {
                bottom.extend(self.bottom_of(below, depth.checked_sub(1)?)?);
            }
        }
        bottom.sort();
        bottom.dedup();
        Some(bottom)
    }

    fn whole_disk(&self, device: &str) -> Option<String> {
        let holds = |disk: &String| {
            disk == device || self.disk(disk).join(device).join("partition").exists()
        };
        names_in(&self.sys.join("block")).into_iter().find(holds)
    }

    fn disk(&self, name: &str) -> PathBuf {
        self.sys.join("block").join(name)
    }

    /// Empty unless `name` is a loop device.
    fn backing_file(&self, name: &str) -> String {
        read(&self.disk(name).join("loop/backing_file"))
    }

    /// The device under a loop device that has no ordinary file.
    fn backing_device(&self, name: &str) -> Option<String> {
        let device = self.backing_file(name).strip_prefix("/dev/")?.to_owned();
        self.whole_disk(&device).map(|_| device)
    }

    /// A path on the filesystem that holds a loop device's file: its directory, if it is deleted.
    pub fn backing_path(&self, name: &str) -> Option<PathBuf> {
        let file = self.backing_file(name);
        match file.strip_suffix(" (deleted)") {
            _ if file.is_empty() || file.starts_with(ANONYMOUS_MEMORY) => None,
            Some(gone) => Path::new(gone).parent().map(Path::to_owned),
            None => Some(file.into()),
        }
    }

    pub fn drive(&self, name: &str) -> Drive {
        let fact = |file: &str| read(&self.disk(name).join(file));
        let flag = |file: &str| fact(file).parse::<u8>().ok().map(|flag| flag == 1);
        let vendor = Some(fact("device/vendor")).filter(|vendor| !vendor.starts_with("0x"));
        let model = format!("{} {}", vendor.unwrap_or_default(), fact("device/model"));
        let is_kind = |kinds: &[&str]| kinds.iter().any(|kind| name.starts_with(kind));
        Drive {
            name: name.to_owned(),
            write_cache: match fact("queue/write_cache").as_str() {
                "write back" => Some(WriteCache::WriteBack),
                "write through" => Some(WriteCache::WriteThrough),
                _ => None,
            },
            fua: flag("queue/fua"),
            rotational: flag("queue/rotational"),
            sector_size: fact("queue/logical_block_size").parse().ok(),
            in_memory: is_kind(&["zram", "ram", "nullb"])
                || self.backing_file(name).starts_with(ANONYMOUS_MEMORY),
            is_virtual: is_kind(&["vd", "xvd", "loop", "nbd", "rbd", "ublk"])
                || VIRTUAL_MODELS
                    .iter()
                    .any(|mark| model.to_lowercase().contains(mark)),
            // Only drivers with a request queue count flushes.
            counts_flushes: self.disk(name).join("mq").exists()
                && flag("queue/iostats") != Some(false)
                && parse_statistics(&fact("stat")).is_some(),
            model: model.trim().to_owned(),
        }
    }
}

pub(crate) fn statistics_path(root: &Path, drive: &str) -> PathBuf {
    Devices::new(root).disk(drive).join("stat")
}

/// Reads a drive's `stat` line. Kernels before 5.5 have no flush count in it.
pub(crate) fn parse_statistics(line: &str) -> Option<Counts> {
    let field = |number: usize| line.split_whitespace().nth(number - 1)?.parse::<u64>().ok();
    Some(Counts {
        flushes: field(16)?,
        bytes: field(7)?.checked_mul(512)?,
    })
}
