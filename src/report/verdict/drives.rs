//! The words for a drive that is in doubt, or that is sent no flushes.

use super::said::{POWER_CUT, Said, said};
use crate::judge::verdict::found::{Cache, FlushesOff, Impact, OfDrive};
use crate::model::record::WriteCache;
use crate::model::systems::System;

pub(super) fn flushes_off(
    system: System,
    impact: Impact,
    off: &FlushesOff,
    cache: &Cache<String>,
) -> Said {
    let [fact, evidence, remedy] = match off {
        FlushesOff::MountOption(option) => said!(
            "Barriers are off",
            "The mount options include `{option}`",
            "Mount without `{option}`.",
        ),
        FlushesOff::ZfsTunable(tunable) => said!(
            "ZFS is set to send no flushes",
            "`{tunable}` is set",
            "Set `{tunable}` to 0.",
        ),
        FlushesOff::Device(name, cause, is_an_image) if system == System::Windows => {
            let cause = cause.as_deref().unwrap_or("the write cache is turned off");
            let change = match is_an_image {
                true => "turn this disk's write cache and its buffer flushing on",
                false => "turn buffer flushing back on, or turn the drive's write cache off",
            };
            said!(
                "The OS sends no flushes to {name}",
                "On {name}, {cause}",
                "In Device Manager, {change}."
            )
        }
        FlushesOff::Device(name, cause, _) => {
            let cause = cause
                .as_deref()
                .unwrap_or("its `queue/write_cache` says \"write through\"");
            said!(
                "The OS sends no flushes to {name}",
                "On {name}, {cause}",
                "Write \"write back\" to /sys/block/{name}/queue/write_cache, and remove the udev rule or script that changed it.",
            )
        }
    };
    let unless = "If the drive's cache survives power loss, say so with `--cache protected`.";
    match cache {
        Cache::InMemory(name) => said!(
            "{fact}, so a sync can leave the data in memory.",
            "{evidence}. {name} stores a write only when it is flushed.",
            "{remedy}",
        ),
        Cache::SyncedBy(name) => said!(
            "{fact}, which is safe only while ZFS has `sync=always`.",
            "{evidence}. With that, {name} stores each write before it answers.",
            "{remedy}",
        ),
        _ if impact == Impact::Note => said!(
            "{fact}, which is safe only while the cache is protected.",
            "{evidence}. The operator vouches for the cache.",
            "{remedy} {unless}",
        ),
        Cache::OfDrive(name) => said!(
            "{fact}, so a sync leaves the data in the drive's volatile cache.",
            "{evidence}. The cache of {name} is write-back.",
            "{remedy} {unless}",
        ),
        Cache::None => said!(
            "{fact}, which is safe only if the drive really has no volatile cache.",
            "{evidence}. The drive says that it writes through.",
            "{remedy} {unless}",
        ),
        Cache::Unknown => said!(
            "{fact}, and whether the drive has a volatile cache cannot be told.",
            "{evidence}. The drive's cache mode is unknown.",
            "{remedy} {unless}",
        ),
    }
}

pub(super) fn of_drive(system: System, name: &str, model: &str, cause: &OfDrive) -> Said {
    let its_model = match model {
        "" => format!("{name} gives no model"),
        model => format!("The model of {name} is \"{model}\""),
    };
    let decided_by = |[decider, evidence, remedy]: Said| {
        said!(
            "Whether a sync to {name} is durable is decided by {decider}.",
            "{evidence}",
            "{remedy}, and {POWER_CUT}. Then `check --allow-unknown` accepts it.",
        )
    };
    let look_there = "Check on that side that it stores on a drive and honours flushes";
    let look = match system {
        System::Windows => {
            "Look at the drive's policies in Device Manager, or with PowerShell's `Get-PhysicalDisk | Get-StorageAdvancedProperty`. "
        }
        _ => "",
    };
    let cache_unknown = |because: &str| {
        said!(
            "Nothing shows that {name} keeps its writes through a power cut.",
            "On {name}, {because}.",
            "{look}If it has no volatile cache, or one that survives power loss, say so with `--cache protected`. Otherwise {POWER_CUT}.",
        )
    };
    match cause {
        OfDrive::TakesNoFlush => decided_by(said!(
            "the hypervisor, which takes no flushes",
            "{name} does not offer virtio's flush, so its writes may rest in the host's memory. That is Firecracker's default.",
            "Give the drive a cache mode with flushes (in Firecracker, `cache_type` `Writeback`)",
        )),
        OfDrive::DecidedBy(decider) => {
            decided_by(said!("{decider}", "{its_model}.", "{look_there}"))
        }
        OfDrive::StorageSpace => decided_by(said!(
            "its storage pool, which can be set to send no flushes",
            "{its_model}. The pool's settings and its drives were not read.",
            "In PowerShell, see that `(Get-StoragePool).IsPowerProtected` is False",
        )),
        OfDrive::Software => decided_by(said!(
            "the software that provides it",
            "No hardware of this machine is behind {name}.",
            "{look_there}",
        )),
        OfDrive::UnknownServer => decided_by(said!(
            "a server on the network",
            "{its_model}, which is no storage array that syncprobe knows.",
            "{look_there}",
        )),
        OfDrive::WordOfASan => cache_unknown(
            "\"write through\" is the word of a SAN, whose cache may or may not be protected",
        ),
        OfDrive::CacheUnread => cache_unknown(
            "the state of the write cache could not be read, and Windows flushes only a drive whose cache it knows to be on",
        ),
        OfDrive::CacheAssumed(because) => cache_unknown(because),
        OfDrive::InstanceStorage { is_temporary } => {
            let azure = is_temporary.then(|| format!("{name} is Azure's temporary disk"));
            let evidence = azure.unwrap_or(its_model);
            said!(
                "This is a cloud's instance storage: fast, and gone when the machine stops.",
                "{evidence}.",
                "Keep the data on a persistent volume, or replicate every commit to another machine.",
            )
        }
        OfDrive::Virtual(cache) => {
            let unseen = "From inside a virtual machine we cannot see what becomes of";
            let evidence = match cache {
                Some(WriteCache::WriteThrough) => format!(
                    "{name} asks for no flushes. From here we cannot see where its writes rest"
                ),
                Some(WriteCache::WriteBack) => format!("Flushes are sent to {name}. {unseen} them"),
                None => format!("{unseen} the writes to {name}"),
            };
            said!(
                "The disk is virtual: the host behind it decides what a flush does.",
                "{evidence}.",
                "Check the host's cache setting, or {POWER_CUT}.",
            )
        }
    }
}
