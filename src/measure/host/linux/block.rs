//! Block devices, from `/sys`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::mounts::Mount;
use super::try_read;
use crate::model::record::{Counts, Drive, WriteCache};
use crate::sys;

/// How the kernel names a file from `memfd_create`.
pub(super) const ANONYMOUS_MEMORY: &str = "/memfd:";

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

/// The ends of the models of the kernel's own SCSI drives that are made of memory.
const MODELS_IN_MEMORY: &[&str] = &["scsi_debug", "RAMDISK-MCP"];

pub(super) struct Devices {
    root: PathBuf,
    unread: RefCell<BTreeSet<String>>,
}

impl Devices {
    pub fn new(root: &Path) -> Self {
        Devices {
            root: root.to_owned(),
            unread: RefCell::default(),
        }
    }

    /// The files that were wanted and are there, but could not be read. Each has its reason.
    pub fn unread(&self) -> Vec<String> {
        Vec::from_iter(self.unread.take())
    }

    /// Empty if there is no such fact, or it cannot be read.
    pub fn read(&self, path: &Path) -> String {
        self.or_empty(path, try_read(path))
    }

    /// Where a symbolic link leads. Empty likewise.
    pub fn link(&self, path: &Path) -> String {
        let target = self.or_empty(path, path.read_link());
        target.to_string_lossy().into_owned()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A file of `/proc` or `/sys`, named without the first slash.
    pub fn system_fact(&self, path: &str) -> String {
        self.read(&self.root.join(path))
    }

    pub fn names_in(&self, dir: &Path) -> Vec<String> {
        let name = |entry: io::Result<std::fs::DirEntry>| {
            Ok(entry?.file_name().to_string_lossy().into_owned())
        };
        let names = std::fs::read_dir(dir).and_then(|entries| entries.map(name).collect());
        let mut names: Vec<String> = self.or_empty(dir, names);
        names.sort();
        names
    }

    pub fn paths_in(&self, dir: &Path) -> Vec<PathBuf> {
        self.names_in(dir)
            .iter()
            .map(|name| dir.join(name))
            .collect()
    }

    fn or_empty<T: Default>(&self, path: &Path, outcome: io::Result<T>) -> T {
        outcome.unwrap_or_else(|error| {
            // A driver refuses to show a fact that does not apply to its device.
            let is_absent = sys::is_refusal(&error)
                || [io::ErrorKind::NotFound, io::ErrorKind::NotADirectory].contains(&error.kind());
            if !is_absent {
                (self.unread.borrow_mut()).insert(format!("{}: {error}", path.display()));
            }
            T::default()
        })
    }

    /// The whole disks, as opposed to partitions.
    pub fn disks(&self) -> Vec<String> {
        self.names_in(&self.root.join("sys/block"))
    }

    pub fn disk(&self, name: &str) -> PathBuf {
        self.root.join("sys/block").join(name)
    }

    /// One of a disk's files in `/sys`.
    pub fn fact(&self, disk: &str, file: &str) -> String {
        self.read(&self.disk(disk).join(file))
    }

    pub fn scsi_address(&self, disk: &str) -> Option<String> {
        self.names_in(&self.disk(disk).join("device/scsi_disk"))
            .pop()
    }

    /// What the SCSI disk driver holds about `disk`.
    pub fn scsi_fact(&self, disk: &str, file: &str) -> String {
        let fact = |address| self.fact(disk, &format!("device/scsi_disk/{address}/{file}"));
        self.scsi_address(disk).map(fact).unwrap_or_default()
    }

    /// The kernel's name for the device that `mount` is on.
    pub fn name_of(&self, mount: &Mount) -> Option<String> {
        // btrfs and its like have a number of their own, which is no device's.
        self.numbered(&mount.device)
            .or_else(|| self.named_by(&mount.source))
    }

    /// The device with this `major:minor`.
    fn numbered(&self, number: &str) -> Option<String> {
        let event = self.read(&self.root.join("sys/dev/block").join(number).join("uevent"));
        if let Some(name) = event.lines().find_map(|line| line.strip_prefix("DEVNAME=")) {
            return Some(name.replace('/', "!"));
        }
        // Podman hides that index from its containers.
        self.disks().into_iter().find_map(|disk| {
            if self.fact(&disk, "dev") == number {
                return Some(disk);
            }
            let mut partitions = self.names_in(&self.disk(&disk)).into_iter();
            partitions.find(|name| {
                name.starts_with(&disk) && self.fact(&disk, &format!("{name}/dev")) == number
            })
        })
    }

    /// The device at a path in `/dev`, which in a container may lack its node.
    pub fn named_by(&self, path: &str) -> Option<String> {
        let name = path.strip_prefix("/dev/")?;
        if let Some(mapped) = name.strip_prefix("mapper/") {
            let mut disks = self.disks().into_iter();
            return disks.find(|disk| self.fact(disk, "dm/name") == mapped);
        }
        let node = self.root.join("dev").join(name);
        let node = node.canonicalize().unwrap_or(node);
        let name = node.strip_prefix(self.root.join("dev")).ok()?.to_str()?;
        let name = name.replace('/', "!");
        self.whole_disk(&name).map(|_| name)
    }

    pub fn whole_disk(&self, device: &str) -> Option<String> {
        if self.disk(device).exists() {
            return Some(device.to_owned());
        }
        let holds = |disk: &String| self.disk(disk).join(device).join("partition").exists();
        self.disks().into_iter().find(holds)
    }

    pub fn size(&self, device: &str) -> Option<u64> {
        let sectors = self.read(&self.root.join("sys/class/block").join(device).join("size"));
        sectors.parse::<u64>().ok()?.checked_mul(512)
    }

    pub fn drive(&self, name: &str) -> Drive {
        let fact = |file: &str| self.fact(name, file);
        let flag = |file: &str| fact(file).parse::<u8>().ok().map(|flag| flag == 1);
        let vendor = Some(fact("device/vendor")).filter(|vendor| !vendor.starts_with("0x"));
        let model = format!("{} {}", vendor.unwrap_or_default(), fact("device/model"));
        let is_kind = |kinds: &[&str]| kinds.iter().any(|kind| name.starts_with(kind));
        let (write_cache, flushes_off) = match fact("queue/write_cache").as_str() {
            "write back" => (Some(WriteCache::WriteBack), None),
            "write through" => match self.sign_of_a_cache(name) {
                Some(sign) => (
                    Some(WriteCache::WriteBack),
                    Some(format!(
                        "its `queue/write_cache` says \"write through\", but {sign}"
                    )),
                ),
                None => (Some(WriteCache::WriteThrough), None),
            },
            _ => (None, None),
        };
        Drive {
            write_cache,
            fua: flag("queue/fua"),
            rotational: flag("queue/rotational"),
            sector_size: fact("queue/logical_block_size").parse().ok(),
            in_memory: is_kind(&["zram", "ram", "nullb"])
                || MODELS_IN_MEMORY.iter().any(|mark| model.ends_with(mark))
                || fact("loop/backing_file").starts_with(ANONYMOUS_MEMORY),
            is_virtual: is_kind(&["vd", "xvd", "loop", "nbd", "rbd", "ublk"])
                || VIRTUAL_MODELS
                    .iter()
                    .any(|mark| model.to_lowercase().contains(mark)),
            // Only drivers with a request queue count flushes.
            counts_flushes: self.has_request_queue(name)
                && flag("queue/iostats") != Some(false)
                && parse_statistics(&fact("stat")).is_some(),
            model: model.trim().to_owned(),
            flushes_off,
            ..Drive::named(name)
        }
    }

    pub fn has_request_queue(&self, name: &str) -> bool {
        self.disk(name).join("mq").exists()
    }

    /// Writing "write through" to `queue/write_cache` stops the flushes and leaves the cache on.
    fn sign_of_a_cache(&self, name: &str) -> Option<&'static str> {
        let own_words = [
            self.scsi_fact(name, "cache_type"),
            self.fact(name, "cache_type"),
        ];
        if own_words.iter().any(|word| word.starts_with("write back")) {
            Some("its own `cache_type` says \"write back\"")
        } else if name.starts_with("loop") {
            Some("a loop device leaves its writes in the page cache")
        } else if self.has_request_queue(name) && self.fact(name, "queue/fua") == "1" {
            Some("it offers FUA, which Linux shows only for a drive with a cache")
        } else {
            None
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
