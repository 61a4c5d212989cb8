//! What the filesystem, its options and its drives mean for every method alike.

use crate::record::{Finding, Host, Record, Severity, WriteCache};

const IN_MEMORY: &[&str] = &["tmpfs", "ramfs", "devtmpfs", "hugetlbfs", "rootfs", "mfs"];
const BARRIERS_OFF: &[&str] = &[
    "nobarrier",
    "barrier=0",
    "barrier=none",
    "fsync_mode=nobarrier",
];
const VOLATILE: &[&str] = &["volatile", "fsync=volatile"];
/// Matched by the start of the filesystem's name, with who decides what a sync does there.
const DECIDED_ELSEWHERE: &[(&[&str], &str)] = &[
    (
        &["nfs"],
        "the NFS server: an `async` export answers before the data is stable",
    ),
    (
        &[
            "cifs", "smb", "afpfs", "webdav", "afs", "ceph", "lustre", "gpfs", "beegfs",
        ],
        "the file server",
    ),
    (
        &[
            "9p", "v9fs", "p9fs", "virtiofs", "vboxsf", "prl_fs", "vmhgfs", "drvfs",
        ],
        "the host that shares it",
    ),
    (
        &["fuse", "macfuse", "osxfuse", "puffs"],
        "the program that serves this FUSE filesystem",
    ),
];
/// Amazon's, Google's (SCSI and NVMe) and Azure's.
const INSTANCE_STORAGE: &[&str] = &[
    "instance storage",
    "ephemeraldisk",
    "nvme_card",
    "nvme direct disk",
];

pub(super) const POWER_CUT: &str = "test it with `syncprobe powercut write` and a real power cut";

/// A finding, and what it does to the durability of every cell.
pub(super) enum Ruling {
    /// No method is durable.
    Condemns(Finding),
    /// Something out of sight decides.
    Hides(Finding),
    Remarks(Finding),
}

pub(super) fn rulings(record: &Record) -> Vec<Ruling> {
    let host = &record.host;
    if let Some(finding) = in_memory(host) {
        return vec![Ruling::Condemns(finding)];
    }
    let rulings = [
        volatile_overlay(host),
        barriers(record),
        zfs(host),
        decided_elsewhere(host),
        emulator(host),
        instance_storage(host),
        protected_cache(record),
        virtual_disk(host),
    ];
    rulings.into_iter().flatten().collect()
}

/// The filesystem that takes the writes: for an overlay, its upper layer if that is in sight.
pub(super) fn filesystem(host: &Host) -> &str {
    match host.beneath.first() {
        Some(upper) if host.filesystem == "overlay" => &upper.filesystem,
        _ => &host.filesystem,
    }
}

/// The first of `wanted` among the options of the filesystem or of one beneath it.
pub(super) fn option<'a>(host: &'a Host, wanted: &[&str]) -> Option<&'a String> {
    let beneath = host.beneath.iter().flat_map(|layer| &layer.mount_options);
    host.mount_options
        .iter()
        .chain(beneath)
        .find(|option| wanted.contains(&option.as_str()))
}

fn in_memory(host: &Host) -> Option<Finding> {
    let is_memory = |name: &str| IN_MEMORY.contains(&name);
    let evidence = if is_memory(&host.filesystem) {
        format!("The filesystem is {}.", host.filesystem)
    } else if let Some(layer) = host
        .beneath
        .iter()
        .find(|layer| is_memory(&layer.filesystem))
    {
        format!(
            "This {} filesystem is itself stored on {}.",
            host.filesystem, layer.filesystem
        )
    } else if let Some(drive) = host.drives.iter().find(|drive| drive.in_memory) {
        format!("The device {} is made of memory.", drive.name)
    } else {
        host.in_memory
            .then(|| "The OS says that the volume is a RAM disk, or is stored on one.".to_owned())?
    };
    Some(Finding::new(
        Severity::Unsafe,
        "in-memory",
        "The directory lives in memory, so a sync there reaches no disk.",
        evidence,
        "Choose a directory on the disk that will hold the database.",
    ))
}

fn volatile_overlay(host: &Host) -> Option<Ruling> {
    Some(Ruling::Condemns(Finding::new(
        Severity::Unsafe,
        "volatile-overlay",
        "The directory is on a volatile overlay, where syncs do nothing.",
        format!("It is mounted with `{}`.", option(host, VOLATILE)?),
        "Keep the data on a volume outside the container's overlay.",
    )))
}

fn barriers(record: &Record) -> Option<Ruling> {
    let host = &record.host;
    let option = option(host, BARRIERS_OFF)?;
    let finding = |severity, message: &str, drive: &str| {
        Finding::new(
            severity,
            "barriers-off",
            message,
            format!("The mount options include `{option}`, and {drive}."),
            format!(
                "Mount without `{option}`. If the drive's cache survives power loss, say so with `--cache protected`."
            ),
        )
    };
    // Under a loop device, the drive that would miss the flushes is not the one that we see.
    let in_sight = host.mount_options.contains(option)
        || host
            .drives
            .iter()
            .all(|drive| !drive.name.starts_with("loop"));
    let caches = host
        .drives
        .iter()
        .any(|drive| drive.write_cache == Some(WriteCache::WriteBack));
    Some(if record.run.cache_protected {
        let message = "Barriers are off, which is safe only while the cache is protected.";
        Ruling::Remarks(finding(
            Severity::Note,
            message,
            "the operator vouches for the cache",
        ))
    } else if in_sight && caches {
        let message = "Barriers are off, so a sync leaves the data in the drive's volatile cache.";
        Ruling::Condemns(finding(
            Severity::Unsafe,
            message,
            "the drive's cache is write-back",
        ))
    } else if in_sight && host.all_drives_are(WriteCache::WriteThrough) {
        let message =
            "Barriers are off, which is safe only if the drive really has no volatile cache.";
        Ruling::Remarks(finding(
            Severity::Warning,
            message,
            "the drive says that it writes through",
        ))
    } else {
        let message =
            "Barriers are off, and whether the drive has a volatile cache cannot be told.";
        Ruling::Hides(finding(
            Severity::Warning,
            message,
            "the drive's cache mode is unknown",
        ))
    })
}

fn zfs(host: &Host) -> Option<Ruling> {
    match (filesystem(host), host.zfs_sync.as_deref()) {
        ("zfs", Some("disabled")) => Some(Ruling::Condemns(Finding::new(
            Severity::Unsafe,
            "zfs-sync-disabled",
            "This ZFS dataset ignores syncs.",
            "Its `sync` property is `disabled`.",
            "Run `zfs set sync=standard` on the dataset.",
        ))),
        ("zfs", None) => Some(Ruling::Hides(Finding::new(
            Severity::Warning,
            "zfs-sync-unknown",
            "The ZFS dataset's `sync` property decides whether syncs are honoured.",
            "`zfs get sync` could not be run here.",
            "Check with `zfs get sync DATASET` that it is not `disabled`.",
        ))),
        _ => None,
    }
}

fn decided_elsewhere(host: &Host) -> Option<Ruling> {
    let name = filesystem(host).to_lowercase();
    if name.is_empty() {
        return Some(Ruling::Hides(Finding::new(
            Severity::Warning,
            "filesystem-unknown",
            "The filesystem could not be identified, so it may not be on a disk at all.",
            "The OS gave no entry for the directory's mount.",
            format!(
                "Run where the mount table can be read (on Linux, with /proc mounted), or {POWER_CUT}."
            ),
        )));
    }
    let known = DECIDED_ELSEWHERE
        .iter()
        .find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
    let decider = known
        .map(|(_, who)| *who)
        .or(host.remote.then_some("the file server"))?;
    Some(Ruling::Hides(Finding::new(
        Severity::Warning,
        "decided-elsewhere",
        format!("Whether a sync is durable here is decided by {decider}."),
        format!("The filesystem is {}.", filesystem(host)),
        format!("Check how that side handles syncs, and {POWER_CUT}."),
    )))
}

fn emulator(host: &Host) -> Option<Ruling> {
    let name = host.emulator.as_ref()?;
    let finding = |severity| {
        Finding::new(
            severity,
            "emulated",
            format!(
                "This ran under {name}, so the figures describe that and not the real platform."
            ),
            format!("The process was found to be running under {name}."),
            "Run on the real platform before relying on them.",
        )
    };
    // An emulated processor passes system calls on as they are. Wine reinterprets them.
    Some(match name.to_lowercase().contains("wine") {
        true => Ruling::Hides(finding(Severity::Warning)),
        false => Ruling::Remarks(finding(Severity::Note)),
    })
}

fn instance_storage(host: &Host) -> Option<Ruling> {
    let drive = host.drives.iter().find(|drive| {
        let model = drive.model.to_lowercase();
        // Google's persistent disks are `nvme_card-pd`.
        INSTANCE_STORAGE.iter().any(|mark| model.contains(mark)) && !model.ends_with("-pd")
    })?;
    Some(Ruling::Remarks(Finding::new(
        Severity::Warning,
        "instance-storage",
        "This is a cloud's instance storage: fast, and gone when the machine stops.",
        format!("The model of {} is \"{}\".", drive.name, drive.model),
        "Keep the data on a persistent volume, or replicate every commit to another machine.",
    )))
}

fn protected_cache(record: &Record) -> Option<Ruling> {
    record.run.cache_protected.then(|| {
        Ruling::Remarks(Finding::new(
            Severity::Note,
            "cache-protected",
            "The verdict takes the operator's word that the drive's cache survives power loss.",
            "`--cache protected` was given, so missing flushes are excused.",
            format!("Monitor the battery or capacitor, and {POWER_CUT}."),
        ))
    })
}

fn virtual_disk(host: &Host) -> Option<Ruling> {
    let drive = host.drives.iter().find(|drive| drive.is_virtual)?;
    let decider = match host
        .beneath
        .last()
        .filter(|_| drive.name.starts_with("loop"))
    {
        Some(layer) => format!("the {} filesystem that holds its file", layer.filesystem),
        None => "the host behind it".to_owned(),
    };
    Some(Ruling::Remarks(Finding::new(
        Severity::Note,
        "virtual-disk",
        format!("The disk is virtual: {decider} decides what a flush does."),
        format!(
            "From here, flushes can be seen going to {}, but not being honoured.",
            drive.name
        ),
        format!("Check the host's cache setting, or {POWER_CUT}."),
    )))
}
