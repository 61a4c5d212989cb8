//! The words for what is wrong with a layer.

use std::fmt;

use super::drives::{flushes_off, of_drive};
use super::said::{FIND_WHAT_DROPS_FLUSHES, NOT_PROMISED, POWER_CUT, Said, said};
use crate::judge::verdict::found::{Impact, OfCommits, OfLayer, Subject};
use crate::model::record::Host;

pub(super) fn of_layer(host: &Host, impact: Impact, cause: &OfLayer) -> Said {
    let (os, kernel) = (host.system().facts(), &host.kernel);
    let tools = os.storage_tools;
    match cause {
        OfLayer::DecidedBy(decider, subject) => said!(
            "Whether a sync is durable here is decided by {decider}.",
            "{subject}",
            "Check how that side handles syncs, and {POWER_CUT}.",
        ),
        OfLayer::MaySendNoFlush(name) => said!(
            "{NOT_PROMISED}",
            "Nothing says that {name} sends a flush.",
            "Turn the drive's write cache off and measure with `--cache protected`, or {POWER_CUT}.",
        ),
        OfLayer::Unreliable(name, why) => said!(
            "A sync that succeeds on {name} may not have stored the commit.",
            "{why}",
            "Keep the data on APFS. `diskutil list` shows each volume's format.",
        ),
        OfLayer::UnidentifiedFilesystem => {
            let look = match os.has_linux_kernel {
                true => "Run where /proc is mounted, or".to_owned(),
                false => format!("See what the volume is with {tools}, and"),
            };
            said!(
                "The filesystem could not be identified, so it may not be on a disk at all.",
                "The OS gave no entry for the directory's mount.",
                "{look} {POWER_CUT}.",
            )
        }
        OfLayer::UnknownFilesystem(name) => said!(
            "What a sync promises on {name} is not known.",
            "{name} is not among the filesystems whose promise syncprobe knows on this OS.",
            "Look up what its makers promise of fsync, and {POWER_CUT}.",
        ),
        OfLayer::VolatileOverlay(option) => said!(
            "The directory is on a volatile overlay, where syncs do nothing.",
            "It is mounted with `{option}`.",
            "Keep the data on a volume outside the container's overlay.",
        ),
        OfLayer::SyncsOff(name, option) => said!(
            "This {name} filesystem is set so that a sync stores nothing.",
            "The mount options include `{option}`.",
            "Mount without `{option}`.",
        ),
        OfLayer::ZfsDiscardsItsLog(tunable) => said!(
            "ZFS is set to discard its log after a crash, and the latest commits with it.",
            "`{tunable}` is set.",
            "Set `{tunable}` to 0.",
        ),
        OfLayer::ZfsIgnoresSyncs => said!(
            "This ZFS dataset ignores syncs.",
            "Its `sync` property is `disabled`.",
            "Run `zfs set sync=standard` on the dataset.",
        ),
        OfLayer::ZfsSyncUnread => said!(
            "The ZFS dataset's `sync` property decides whether syncs are honoured.",
            "`zfs get sync` could not be run here.",
            "Check with `zfs get sync DATASET` that it is not `disabled`.",
        ),
        OfLayer::NetBsdLog => said!(
            "On NetBSD's journalled FFS, a sync can return before the journal and the drive's cache are flushed.",
            "It is mounted with `log`, under which FDISKSYNC is ignored and a data-only sync skips the journal.",
            "Mount without `log`, or {POWER_CUT}.",
        ),
        OfLayer::AsyncFfs => said!(
            "On this FFS a sync does not write a file's size and blocks, so a file that has grown can lose commits.",
            "It is mounted with `async`.",
            "Take `async` out of /etc/fstab, and mount it again.",
        ),
        OfLayer::AsyncUfs => said!(
            "FreeBSD does not promise that this UFS can be recovered after a power cut.",
            "It is mounted with `async`.",
            "Take `async` out of /etc/fstab, and mount it again.",
        ),
        OfLayer::WriteFilter { is_on } => {
            let state = match is_on {
                true => "on, and covers this volume",
                false => "installed, and this user may not ask what it covers",
            };
            said!(
                "Writes to this volume may go to an overlay that Windows discards at a restart.",
                "The Unified Write Filter is {state}.",
                "As an administrator, see with `uwfmgr get-config` what it covers. Keep the data on a volume that it leaves alone.",
            )
        }
        OfLayer::NoJournal(name) => {
            let loses = match impact {
                Impact::NotDurable => {
                    "on Linux 6.1 loses commits, even on a drive with no volatile cache"
                }
                _ => "loses commits on some kernels before 6.12",
            };
            said!(
                "Without a journal, ext4 {loses}.",
                "This {name} has no journal, and the kernel is {kernel}.",
                "Add a journal (`tune2fs -j`, while it is unmounted), or use Linux 6.12 or later.",
            )
        }
        OfLayer::ExternalJournal => said!(
            "With its journal on another drive, ext4 on Linux 6.1 and 6.12 does not flush the data drive when a file grows.",
            "The journal is external, and no such flush was observed.",
            "Move the journal into the filesystem, mount with `data=journal`, or {POWER_CUT}.",
        ),
        OfLayer::FlushesOff(off, cache) => flushes_off(host.system(), impact, off, cache),
        OfLayer::TransientSnapshot => said!(
            "The directory is on a transient snapshot, which forgets every write at a restart.",
            "Its device-mapper table has `N`, so the list of changed blocks is kept only in memory.",
            "Make the snapshot persistent (`P`), or keep the data outside it.",
        ),
        OfLayer::UnknownMapping(name, target) => {
            let evidence = match (target, name.as_str()) {
                (Some(other), _) => &format!(
                    "Its table has the target `{other}`, which is not known to keep writes."
                ),
                (None, "device-mapper") => {
                    "Only its table tells what it does, and that takes root and `dmsetup`."
                }
                (None, _) => "It is made of other devices, in a way that syncprobe does not know.",
            };
            said!(
                "Nothing shows that the {name} layer keeps its writes through a restart.",
                "{evidence}",
                "See what it is with `lsblk -s`, or measure as root if it is device-mapper's; or {POWER_CUT}.",
            )
        }
        OfLayer::WriteHole(name, missing) => said!(
            "This {name} is degraded, so a power cut during a write can damage data that was already committed.",
            "It lacks {missing} of its members, and keeps no journal or parity log.",
            "Replace the member and let the array rebuild; /proc/mdstat shows when it has.",
        ),
        OfLayer::Unseen(what, parent) => {
            unseen(host, what, parent.as_deref().unwrap_or("the directory"))
        }
        OfLayer::MemberInMemory(set, subject) => said!(
            "A part of this {set} lives in memory, so commits survive only if the rest holds a full copy.",
            "{subject}",
            "Replace that part with a drive, or {POWER_CUT}.",
        ),
        OfLayer::InMemory(Some(role), subject) => said!(
            "The {role} device lives in memory, so a power cut takes commits with it.",
            "{subject}",
            "Move the {role} to a drive.",
        ),
        OfLayer::InMemory(None, subject) => said!(
            "The directory lives in memory, so a sync there reaches no disk.",
            "{subject}",
            "Choose a directory on the disk that will hold the database.",
        ),
        OfLayer::DiskImage => said!(
            "The directory is in a disk image, and macOS does not promise to pass a flush on to its file.",
            "The volume is a disk image.",
            "Keep the data outside the image, or {POWER_CUT}.",
        ),
        OfLayer::FewFlushes(name, flushes) if impact == Impact::NotDurable => said!(
            "A sync can send no flush to {name}, whose cache is write-back.",
            "{name} was sent the data, and {flushes}.",
            "{FIND_WHAT_DROPS_FLUSHES}",
        ),
        OfLayer::FewFlushes(name, flushes) => said!(
            "{name} does not get a flush for each commit, and a layer above it may or may not make up for that.",
            "{name} was sent the data, and {flushes}.",
            "See what that layer is with `lsblk -s` or `dmsetup table`, and {POWER_CUT}.",
        ),
        OfLayer::Drive(name, model, cause) => of_drive(host.system(), name, model, cause),
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self {
            Subject::Filesystem(name, None) => format!("The filesystem is {name}."),
            Subject::Filesystem(name, Some(top)) => {
                format!("This {top} filesystem is itself stored on {name}.")
            }
            Subject::DeviceInMemory(name) => format!("The device {name} is made of memory."),
        })
    }
}

/// As a count of flushes.
impl fmt::Display for OfCommits {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let OfCommits { count, commits } = *self;
        let (es, s) = (
            if count == 1 { "" } else { "es" },
            if commits == 1 { "" } else { "s" },
        );
        write!(formatter, "{count} flush{es} during {commits} commit{s}")
    }
}

fn unseen(host: &Host, what: &str, parent: &str) -> Said {
    let os = host.system().facts();
    let (evidence, remedy): (&str, &str) = match parent {
        "overlay" => (
            "The overlay's upper directory is out of sight, as it is in a container. In a sandbox such as gVisor it can be memory.",
            "Keep the data on a volume, and measure there",
        ),
        "f2fs" => (
            "It is larger than the one device that it names.",
            "See with `dump.f2fs` which devices it has, and check the write cache of each",
        ),
        "zfs" | "zvol" => (
            "`zpool status` did not lead to the pool's members.",
            match os.has_linux_kernel {
                true => "Run where `zpool status` works and /sys can be read",
                false => "Run where `zpool status` works",
            },
        ),
        _ => (
            &format!("The OS does not show the {what} of {parent} to this process."),
            &format!(
                "Look at it on the host with {}, and measure there",
                os.storage_tools
            ),
        ),
    };
    said!(
        "The {what} under {parent} could not be found, so nothing shows that a sync reaches a drive.",
        "{evidence}",
        "{remedy}; or {POWER_CUT}.",
    )
}
