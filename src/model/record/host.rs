//! The machine, the filesystem and the drives under a directory, and what works there.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Layer;
use crate::Answer;
use crate::model::name::{Named, named_enum};
use crate::model::promise::{self, Promise, Reach};
use crate::model::systems::System;
use crate::support::secrets::{field_without_secrets, without_secrets};

/// Text is empty, and other fields are absent, where the OS does not tell.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Host {
    /// `linux`, `macos`, `windows`, `freebsd`, `netbsd`, `openbsd`, `illumos`…
    pub os: String,
    pub arch: String,
    /// The kernel's release.
    pub kernel: String,
    pub hostname: String,
    pub cpus: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub virtual_machine: Option<bool>,
    /// Wine or an emulator, which the figures then describe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emulator: Option<String>,
    pub filesystem: String,
    pub mount_point: String,
    /// What is mounted: a device, or a server's share.
    pub mount_source: String,
    pub mount_options: Vec<String>,
    /// The OS says that the volume is on another machine.
    pub remote: bool,
    /// The OS says that the volume is a RAM disk, or is stored on one.
    pub in_memory: bool,
    /// No longer written: see `stack`. In earlier records, the dataset's `sync` property.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zfs_sync: Option<String>,
    /// No longer written: see `stack`. In earlier records, the filesystems that hold this one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub beneath: Vec<LowerFilesystem>,
    /// The drives at the bottom of any partitions, RAID and device-mapper layers, those of an
    /// external journal included.
    pub drives: Vec<Drive>,
    /// Every layer under the directory, from its filesystem down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<Layer>,
    /// The system's files about those layers that are there but could not be read, with the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<String>,
    /// Flushes a second that the busiest drive received while we were idle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_flushes_per_s: Option<f64>,
    /// Bytes a second that the drives were sent while we were idle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_bytes_per_s: Option<f64>,
    /// Bytes a second that this process's cgroup lets it write to the drives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write_limit: Option<u64>,
    /// The engine whose data directory holds the directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inside_engine: Option<String>,
    /// The multiple of bytes that direct I/O needs here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direct_alignment: Option<u64>,
    /// Each sync method, tried in the directory. Keyed by the method's name.
    pub methods: BTreeMap<String, Trial>,
    /// The default method on a file that grows, which brings in the journal. Tried only where
    /// the flushes of several devices are counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growing_log: Option<Effect>,
    /// How long the first sync of a small new file took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_sync_ns: Option<u64>,
    /// Other calls, tried in the directory: `direct`, `pread` and `fallocate` (or the OS's own calls),
    /// `posix_fallocate`, `writeback_hint` (`sync_file_range` that only starts writing),
    /// `posix_fadvise`, `copy_file_range`, `clone`, `sync_dir` (syncing a directory),
    /// `rename_dir`, `mmap` (shared, for reading) and `lock`.
    pub features: BTreeMap<String, Trial>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct LowerFilesystem {
    pub filesystem: String,
    pub mount_options: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Drive {
    pub name: String,
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write_cache: Option<WriteCache>,
    /// Whether it can write through its cache, which needs no flush.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fua: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotational: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sector_size: Option<u64>,
    /// A RAM disk or zram.
    pub in_memory: bool,
    /// A hypervisor's disk or a loop device: something else decides what a flush does.
    pub is_virtual: bool,
    /// Whether the OS counts the flushes that it sends to this drive.
    pub counts_flushes: bool,
    /// Why the drive gets no flushes although it has a write cache, if the OS shows that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flushes_off: Option<String>,
    /// Why the OS can only assume that no volatile cache holds the drive's writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_assumed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<Server>,
    /// The cloud wipes it when the machine stops, although its model does not say so.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_temporary: bool,
}

/// What provides a drive that is neither the machine's own nor an ordinary virtual disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Server {
    FibreChannel,
    /// Through iSCSI, NVMe over TCP or RDMA, or USB over IP.
    Network,
    /// A virtio disk that offers no flush, and so promises nothing.
    HypervisorWithoutFlush,
    /// A driver with no hardware behind it, such as NBD's.
    #[serde(other)]
    Software,
}

impl Drive {
    /// A drive of which nothing else is known.
    pub fn named(name: &str) -> Self {
        Drive {
            name: name.to_owned(),
            ..Drive::default()
        }
    }

    pub fn in_memory(name: &str) -> Self {
        Drive {
            in_memory: true,
            ..Drive::named(name)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WriteCache {
    WriteBack,
    WriteThrough,
}

/// Whether a call works in the directory, and what it was seen to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Trial {
    pub answer: Answer,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// What a call other than a sync was seen to do, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<String>,
}

/// What a few serial, buffered commits did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Effect {
    pub commits: u64,
    /// The raw count on all the drives together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flushes: Option<u64>,
    /// The bytes that the drives were sent, by anyone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_sent: Option<u64>,
    /// How many of the commits returned with their pages still dirty in memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_dirty: Option<u64>,
    /// How many of the commits gave up the processor, as one that waits for a drive does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waited: Option<u64>,
    /// What each device with a counter received, from anyone. Keyed by the device's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub devices: BTreeMap<String, Counts>,
    /// The times of the shortest commit and of the longest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range_ns: Option<(u64, u64)>,
}

/// What a device received.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Counts {
    pub flushes: u64,
    pub bytes: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Counts) {
        self.flushes += more.flushes;
        self.bytes += more.bytes;
    }
}

impl Effect {
    /// What each commit writes.
    pub const COMMIT_BYTES: u64 = 8192;

    /// Whether so many bytes are a fair part of what the commits wrote.
    pub fn is_fair_share(&self, bytes: u64) -> bool {
        bytes >= self.commits.saturating_mul(Self::COMMIT_BYTES) / 4
    }
}

impl Trial {
    /// What is to be said of a call although it works, such as that it is emulated.
    pub fn caveat(&self) -> Option<String> {
        self.reason.clone().filter(|_| self.answer == Answer::Yes)
    }

    pub fn yes() -> Self {
        Trial {
            answer: Answer::Yes,
            reason: None,
            effect: None,
            seen: None,
        }
    }

    /// It works, and did this.
    pub fn seen_to(did: Option<impl ToString>) -> Self {
        Trial {
            seen: did.map(|did| did.to_string()),
            ..Trial::yes()
        }
    }

    pub fn because(answer: Answer, reason: impl ToString) -> Self {
        Trial {
            answer,
            reason: Some(reason.to_string()),
            effect: None,
            seen: None,
        }
    }
}

named_enum! {
    /// A call that is tried in the directory, other than a sync method.
    enum Feature {
        /// Or the OS's own call for reading at an offset.
        Pread = "pread",
        Direct = "direct",
        /// The OS's own call for allocating space.
        Fallocate = "fallocate",
        PosixFallocate = "posix_fallocate",
        /// `sync_file_range` that only starts writing.
        WritebackHint = "writeback_hint",
        PosixFadvise = "posix_fadvise",
        CopyFileRange = "copy_file_range",
        Clone = "clone",
        SyncDir = "sync_dir",
        RenameDir = "rename_dir",
        /// A shared mapping that is only read.
        Mmap = "mmap",
        Lock = "lock",
    }
}

impl Feature {
    pub fn title(self) -> &'static str {
        match self {
            Feature::Direct => "direct I/O",
            Feature::WritebackHint => "early writeback (sync_file_range)",
            Feature::Clone => "cloning a file",
            Feature::SyncDir => "syncing a directory",
            Feature::RenameDir => "renaming a directory",
            Feature::Mmap => "mapping a file",
            Feature::Lock => "locking a file",
            Feature::Pread
            | Feature::Fallocate
            | Feature::PosixFallocate
            | Feature::PosixFadvise
            | Feature::CopyFileRange => self.name(),
        }
    }

    /// What to call the trial that a record keeps under `name`.
    pub fn title_of(name: &str) -> &str {
        Feature::from_name(name).map_or(name, |feature| feature.title())
    }
}

impl Host {
    pub fn system(&self) -> System {
        System::named(&self.os)
    }

    /// Takes passwords and keys out of all that was copied from the OS.
    pub fn remove_secrets(&mut self) {
        let mut texts = vec![&mut self.filesystem, &mut self.mount_source];
        texts.extend(&mut self.mount_options);
        for lower in &mut self.beneath {
            texts.push(&mut lower.filesystem);
            texts.extend(&mut lower.mount_options);
        }
        let mut layers = Vec::from_iter(&mut self.stack);
        while let Some(layer) = layers.pop() {
            texts.push(&mut layer.name);
            texts.extend(layer.options.iter_mut().chain(layer.settings.values_mut()));
            layers.extend(&mut layer.below);
        }
        for text in texts {
            *text = field_without_secrets(text);
        }
        for sentence in &mut self.unread {
            *sentence = without_secrets(sentence);
        }
    }

    /// Whether both describe one filesystem of one machine, mounted in the same way.
    pub fn is_same_volume(&self, other: &Host) -> bool {
        // A bind mount shows a device's filesystem in a second place.
        let is_same_place =
            self.mount_point == other.mount_point || self.mount_source.starts_with("/dev/");
        // Whether it can be written to may differ between two such places.
        let options = |host: &Host| {
            let mut options = host.mount_options.clone();
            options.retain(|option| option != "ro" && option != "rw");
            options
        };
        !self.mount_point.is_empty()
            && is_same_place
            && self.hostname == other.hostname
            && self.mount_source == other.mount_source
            && self.filesystem == other.filesystem
            && self.layers().zfs_sync() == other.layers().zfs_sync()
            && options(self) == options(other)
    }

    pub fn trial_of(&self, feature: Feature) -> Option<&Trial> {
        self.features.get(feature.name())
    }

    /// What trying `feature` in the directory gave; unknown if it was not tried.
    pub fn feature(&self, feature: Feature) -> Answer {
        self.trial_of(feature)
            .map_or(Answer::Unknown, |trial| trial.answer)
    }

    /// What the OS promises of `method` on the filesystem that takes the writes.
    pub fn promise(&self, method: crate::Method) -> &'static Promise {
        promise::promise(self.system(), &self.storing_filesystem(), method)
    }

    /// What `method` was seen to do when it was tried.
    pub fn effect(&self, method: &str) -> Option<&Effect> {
        self.methods.get(method)?.effect.as_ref()
    }

    /// The trial of `method`, if most of its commits left pages dirty where it should clean them.
    ///
    /// That may still be right for a file that journals its data, which refuses direct I/O.
    pub fn left_pages_dirty(&self, method: crate::Method) -> Option<&Effect> {
        let stack = self.layers();
        // Pages rightly stay dirty once they are in a journal.
        let cleans_pages = ["ext4", "xfs", "btrfs"].contains(&self.filesystem.as_str())
            && stack
                .storing_filesystem()
                .option(&["data=journal"])
                .is_none()
            && self.promise(method).reach == Reach::Flushed;
        let effect = self.effect(method.name()).filter(|_| cleans_pages)?;
        (effect.left_dirty?.saturating_mul(2) > effect.commits).then_some(effect)
    }

    /// Whether `method` was tried in the directory, and refused.
    pub fn refuses(&self, method: crate::Method) -> bool {
        let trial = self.methods.get(method.name());
        trial.is_some_and(|trial| trial.answer == Answer::No)
    }
}
