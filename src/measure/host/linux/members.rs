//! The devices of a btrfs or a bcachefs, and whether it could do without one of them.

use std::path::PathBuf;

use super::block::Devices;

/// btrfs's ways of storing a block that outlast the loss of a device.
const REDUNDANT: &[&str] = &["raid1", "raid1c3", "raid1c4", "raid10", "raid5", "raid6"];
const NOT_REDUNDANT: &[&str] = &["single", "dup", "raid0"];

#[derive(Default)]
pub(super) struct Members {
    /// Those that hold commits.
    pub devices: Vec<String>,
    /// Whether everything is stored on more than one. `None` if the kernel does not tell.
    pub has_copies: Option<bool>,
}

/// Of the btrfs that has `member`. With no name to go by, of the machine's only btrfs.
pub(super) fn of_btrfs(devices: &Devices, member: Option<String>) -> Members {
    let mut sets: Vec<_> = devices
        .paths_in(&devices.root().join("sys/fs/btrfs"))
        .into_iter()
        .map(|dir| (devices.names_in(&dir.join("devices")), dir))
        .collect();
    sets.retain(|(set, _)| {
        !set.is_empty() && member.as_ref().is_none_or(|member| set.contains(member))
    });
    let Ok([(set, dir)]) = <[_; 1]>::try_from(sets) else {
        return Members::default();
    };
    let is_redundant = |kind: &str| {
        let profiles = devices.names_in(&dir.join("allocation").join(kind));
        let uses = |any: &[&str]| profiles.iter().any(|name| any.contains(&name.as_str()));
        uses(REDUNDANT) && !uses(NOT_REDUNDANT)
    };
    Members {
        devices: set,
        has_copies: Some(is_redundant("data") && is_redundant("metadata")),
    }
}

/// Of the bcachefs that was mounted from `named`, to which devices may have been added since.
pub(super) fn of_bcachefs(devices: &Devices, named: &[String]) -> Option<Members> {
    devices
        .paths_in(&devices.root().join("sys/fs/bcachefs"))
        .into_iter()
        .find_map(|dir| {
            let member = |member: PathBuf| {
                let link = devices.link(&member.join("block"));
                let name = link.rsplit_once('/')?.1.to_owned();
                Some((name, devices.read(&member.join("durability"))))
            };
            let mut all = Vec::from_iter(devices.paths_in(&dir).into_iter().filter_map(member));
            all.iter().find(|(name, _)| named.contains(name))?;
            // Such a device is a cache: what it holds never counts as a copy.
            all.retain(|(_, durability)| durability != "0");
            let replicas = ["data_replicas", "metadata_replicas"].map(|option| {
                devices
                    .read(&dir.join("options").join(option))
                    .parse::<u8>()
                    .ok()
            });
            Some(Members {
                devices: all.into_iter().map(|(name, _)| name).collect(),
                has_copies: replicas[0].min(replicas[1]).map(|fewest| fewest > 1),
            })
        })
}
