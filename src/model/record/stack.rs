//! The layers that a commit passes through, from the filesystem down to the drives.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Drive, Host};
use crate::model::promise;
use crate::model::systems::System;

/// What the OS says of one layer. The verdict's `path` says what that means.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Layer {
    pub kind: LayerKind,
    /// Such as `xfs`, `LVM`, `RAID1` or `sda`. Of an unseen layer, what was looked for.
    pub name: String,
    /// What it is to the layer above, if not plain storage: `journal`, `log`, `realtime` or `cache`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The block device that it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<Drive>,
    /// A filesystem's mount options.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// Whatever else bears on syncing: ext4's `journal`, ZFS's `sync` and tunables, md's
    /// `degraded` and `consistency_policy`, a cache's `mode`, the `targets` in a device-mapper
    /// table, and whether btrfs or bcachefs keeps `copies` on several members.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub below: Vec<Layer>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LayerKind {
    Filesystem,
    /// Passes each write and flush on: plain LVM, LUKS, RAID 0.
    Volume,
    /// A mirror or a parity set, which can do without a member.
    Raid,
    /// Several paths to one drive.
    Multipath,
    /// A fast device in front of a slow one.
    Cache,
    /// Finds room for each block as it is written: an LVM thin volume, VDO, a zvol.
    Thin,
    /// dm-integrity.
    Integrity,
    /// A device made of other devices, in a way that could not be told.
    Mapped,
    /// A device that is kept in a file: a loop device or a disk image.
    Image,
    Drive,
    /// It must be there, but could not be found.
    #[default]
    #[serde(other)]
    Unseen,
}

impl Layer {
    pub fn new(kind: LayerKind, name: impl ToString) -> Self {
        Layer {
            kind,
            name: name.to_string(),
            ..Layer::default()
        }
    }

    pub fn filesystem(name: &str, options: &[String]) -> Self {
        Layer {
            options: options.to_vec(),
            ..Layer::new(LayerKind::Filesystem, name)
        }
    }

    pub fn drive(drive: Drive) -> Self {
        let name = drive.name.clone();
        Layer {
            device: Some(drive),
            ..Layer::new(LayerKind::Drive, name)
        }
    }

    pub fn unseen(what: &str) -> Self {
        Layer::new(LayerKind::Unseen, what)
    }

    pub fn on(mut self, below: impl IntoIterator<Item = Layer>) -> Self {
        self.below.extend(below);
        self
    }

    pub fn in_role(mut self, role: &str) -> Self {
        self.role = Some(role.to_owned());
        self
    }

    /// An empty value is one that could not be read, and is left out.
    pub fn with_setting(mut self, name: &str, value: &str) -> Self {
        if !value.is_empty() {
            self.settings.insert(name.to_owned(), value.to_owned());
        }
        self
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }

    /// The first of its mount options that is among `wanted`.
    pub fn option(&self, wanted: &[&str]) -> Option<&str> {
        let mut options = self.options.iter().map(String::as_str);
        options.find(|option| wanted.contains(option))
    }

    pub fn known_name(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| self.kind != LayerKind::Unseen && !name.is_empty())
    }

    /// LVM builds a volume out of others, which its users do not think of as layers.
    pub fn is_hidden_part_of(&self, parent: &Layer) -> bool {
        self.name == "LVM" && parent.name.starts_with("LVM")
    }

    pub fn passes_through(&self) -> bool {
        self.kind == LayerKind::Filesystem && promise::passes_through(&self.name)
    }

    /// The filesystem that takes the writes: under an overlay or nullfs, if that is in sight.
    pub fn storing_filesystem(&self) -> &Layer {
        match self.below.first() {
            Some(lower) if self.passes_through() && lower.kind == LayerKind::Filesystem => {
                lower.storing_filesystem()
            }
            _ => self,
        }
    }

    /// This layer and all under it, each before those that it stands on.
    pub fn all(&self) -> Vec<&Layer> {
        let below = self.below.iter().flat_map(Layer::all);
        [self].into_iter().chain(below).collect()
    }

    /// Going down each branch, the first layer that `is_wanted`, or else the branch's last.
    pub fn first_on_each_branch(&self, is_wanted: &dyn Fn(&Layer) -> bool) -> Vec<&Layer> {
        if is_wanted(self) || self.below.is_empty() {
            return vec![self];
        }
        let below = self.below.iter();
        below
            .flat_map(|layer| layer.first_on_each_branch(is_wanted))
            .collect()
    }

    /// The `sync` property of the first ZFS dataset or volume, going down.
    pub fn zfs_sync(&self) -> Option<&str> {
        self.all().iter().find_map(|layer| layer.setting("sync"))
    }

    /// The filesystems that hold this one: an overlay's upper layer, a loop device's file.
    pub fn lower_filesystems(&self) -> impl Iterator<Item = &Layer> {
        let lower = self.all().into_iter().skip(1);
        lower.filter(|layer| layer.kind == LayerKind::Filesystem)
    }

    /// The layers at the very bottom.
    pub fn bottom(&self) -> Vec<&Layer> {
        self.first_on_each_branch(&|_| false)
    }

    /// Whether its flushes are counted at its paths, as NVMe's multipath does, and not at itself.
    pub fn is_counted_at_its_paths(&self) -> bool {
        self.kind == LayerKind::Multipath
            && self
                .device
                .as_ref()
                .is_some_and(|head| head.name.starts_with("nvme"))
    }

    /// Its device, if the OS counts the flushes that are sent to it.
    pub fn counted_device(&self) -> Option<&Drive> {
        self.device.as_ref().filter(|device| device.counts_flushes)
    }

    /// The devices whose counts, added up, hold every flush from this layer once. `None` if some
    /// branch has no counter.
    pub fn nearest_counters(&self) -> Option<Vec<&Drive>> {
        let is_end =
            |layer: &Layer| layer.counted_device().is_some() || layer.kind == LayerKind::Image;
        let ends = self.first_on_each_branch(&is_end).into_iter();
        Some(each_once(
            ends.map(Layer::counted_device).collect::<Option<_>>()?,
        ))
    }
}

fn each_once(mut drives: Vec<&Drive>) -> Vec<&Drive> {
    drives.sort_by_key(|drive| &drive.name);
    drives.dedup_by_key(|drive| &drive.name);
    drives
}

impl Host {
    /// The stack under the directory. For a record that has none, what its other fields tell.
    pub fn layers(&self) -> Cow<'_, Layer> {
        match &self.stack {
            Some(stack) => Cow::Borrowed(stack),
            None => Cow::Owned(self.stack_from_summary()),
        }
    }

    /// The name of the filesystem that takes the writes.
    pub fn storing_filesystem(&self) -> String {
        self.layers().storing_filesystem().name.to_lowercase()
    }

    /// Keeps `stack`, and fills in the fields that sum it up.
    pub fn set_stack(&mut self, stack: Layer) {
        let layers = stack.all();
        let is_in_a_file = |layer: &Layer| {
            layer.kind == LayerKind::Image && layer.below.iter().all(|below| below.device.is_none())
        };
        let ends = stack.first_on_each_branch(&is_in_a_file);
        let drives = each_once(ends.iter().filter_map(|end| end.device.as_ref()).collect());
        self.drives = drives.into_iter().cloned().collect();
        let mut devices = layers.iter().filter_map(|layer| layer.device.as_ref());
        self.in_memory |= devices.any(|device| device.in_memory);
        self.remote |= stack.storing_filesystem().setting("remote").is_some();
        self.stack = Some(stack);
    }

    fn stack_from_summary(&self) -> Layer {
        // Every layer more is a level of recursion, and a record can list any number.
        const MOST_LOWER_FILESYSTEMS: usize = 8;
        let filesystem = |name: &str, options: &[String]| {
            let sync = self.zfs_sync.as_deref().filter(|_| name == "zfs");
            Layer::filesystem(name, options).with_setting("sync", sync.unwrap_or_default())
        };
        let mut top = filesystem(&self.filesystem, &self.mount_options)
            .with_setting("remote", if self.remote { "yes" } else { "" });
        let mut lower = (self.beneath.iter().take(MOST_LOWER_FILESYSTEMS))
            .map(|lower| filesystem(&lower.filesystem, &lower.mount_options));
        let mut storing = &mut top;
        while storing.passes_through() {
            storing.below.extend(lower.next());
            if storing.below.is_empty() {
                return top;
            }
            storing = &mut storing.below[0];
        }
        storing.below = self.drives.iter().cloned().map(Layer::drive).collect();
        // Outside Linux and Windows, earlier releases named the device and said no more of it.
        if self.drives.is_empty()
            && self.system() != System::Linux
            && self.mount_source.starts_with("/dev/")
        {
            storing
                .below
                .push(Layer::drive(Drive::named(&self.mount_source)));
        }
        // Any other lower filesystem holds the file of a loop device.
        let holders: Vec<Layer> = lower.collect();
        if let Some(image) = storing.below.first_mut().filter(|_| !holders.is_empty()) {
            (image.kind, image.below) = (LayerKind::Image, holders);
        }
        if self.in_memory && !self.drives.iter().any(|drive| drive.in_memory) {
            storing
                .below
                .push(Layer::drive(Drive::in_memory("RAM disk")));
        }
        top
    }
}
