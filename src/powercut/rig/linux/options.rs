//! Mount options as people write them in `fstab`, made safe for a model drive.

use crate::powercut::rig::Filesystem;
use crate::support::failure::{Failure, Result};
use crate::sys::mounting::{I_VERSION, MountFlags};

/// Options that `mount(2)` takes as a flag: the name that sets it, and the name that clears it.
const FLAGS: &[(&str, &str, MountFlags)] = &[
    ("sync", "async", MountFlags::SYNCHRONOUS),
    ("dirsync", "nodirsync", MountFlags::DIRSYNC),
    ("lazytime", "nolazytime", MountFlags::LAZYTIME),
    ("noatime", "atime", MountFlags::NOATIME),
    ("nodiratime", "diratime", MountFlags::NODIRATIME),
    ("relatime", "norelatime", MountFlags::RELATIME),
    ("strictatime", "nostrictatime", MountFlags::STRICTATIME),
    ("iversion", "noiversion", I_VERSION),
    ("nosuid", "suid", MountFlags::NOSUID),
    ("nodev", "dev", MountFlags::NODEV),
    ("noexec", "exec", MountFlags::NOEXEC),
];

/// These are for `mount(8)` or the boot process, not for the filesystem.
const NOT_FOR_THE_KERNEL: &[&str] = &[
    "", "defaults", "rw", "auto", "noauto", "nofail", "_netdev", "user", "users", "nouser",
    "owner", "group", "comment",
];

/// A cut can damage the filesystem, and `errors=panic` would then halt the user's machine.
/// A new filesystem has no subvolumes.
const IGNORED: &[&str] = &["errors", "fatal_errors", "subvol", "subvolid"];

const NAMING_A_DEVICE: &[&str] = &[
    "device",
    "journal_dev",
    "journal_path",
    "logdev",
    "rtdev",
    "source",
];

#[derive(Debug)]
pub(crate) struct MountOptions {
    pub(super) flags: MountFlags,
    pub(super) data: Vec<String>,
    ignored: Vec<String>,
}

impl Default for MountOptions {
    fn default() -> Self {
        MountOptions {
            flags: MountFlags::empty(),
            data: Vec::new(),
            ignored: Vec::new(),
        }
    }
}

impl MountOptions {
    /// With rare periodic commits, since each flushes the drive and saves what a program did not.
    pub fn for_cuts(filesystem: Filesystem, list: &str) -> Result<Self> {
        match filesystem {
            Filesystem::Xfs => MountOptions::parse(list),
            Filesystem::Ext4 | Filesystem::Btrfs => {
                MountOptions::parse(&format!("commit=300,{list}"))
            }
        }
    }

    pub fn parse(list: &str) -> Result<Self> {
        let mut options = MountOptions::default();
        for option in list.split(',').map(str::trim) {
            let name = option.split('=').next().unwrap_or(option);
            let refuse = |why: &str| {
                let fact = format!("cannot use the mount option `{option}`");
                Err(Failure::input(fact).why(why).remedy("leave it out"))
            };
            let flag = FLAGS
                .iter()
                .find(|(set, clear, _)| [*set, *clear].contains(&option));
            match flag {
                Some((set, _, flag)) if *set == option => options.flags.insert(*flag),
                Some((_, _, flag)) => options.flags.remove(*flag),
                None if NAMING_A_DEVICE.contains(&name) => {
                    return refuse("it names another device, and no real device is ever touched");
                }
                None if name == "ro" => return refuse("the test has to write"),
                None if IGNORED.contains(&name) => options.ignored.push(option.to_owned()),
                None if NOT_FOR_THE_KERNEL.contains(&name) => {}
                None if name.to_lowercase().starts_with("x-") => {}
                None => options.data.push(option.to_owned()),
            }
        }
        Ok(options)
    }

    /// Options that were meant for the filesystem and are not passed on.
    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_from_fstab_is_sorted_into_flags_and_data() {
        let list = "defaults,noatime, sync,async,nobarrier,x-systemd.automount,data=writeback";
        let options = MountOptions::parse(list).unwrap();
        assert_eq!(options.flags, MountFlags::NOATIME);
        assert_eq!(options.data, ["nobarrier", "data=writeback"]);
    }

    #[test]
    fn nothing_reaches_a_real_device_or_halts_the_machine() {
        for list in ["logdev=/dev/x", "noatime,device=/dev/x", "journal_dev=2049"] {
            assert!(MountOptions::parse(list).is_err(), "{list}");
        }
        let options = MountOptions::parse("errors=panic,fatal_errors=panic").unwrap();
        assert!(options.data.is_empty());
        assert_eq!(options.ignored().len(), 2);
    }
}
