//! What is behind a drive.

use super::*;
use crate::model::record::{Drive, Server};

/// The drive at `/sys/devices/PLACE`, which says "write through". A relative file is its own.
/// `None` where no symbolic link can be made.
fn drive_at(place: &str, files: &[(&str, &str)]) -> Option<Drive> {
    if std::env::consts::FAMILY != "unix" {
        return None;
    }
    let name = place.rsplit('/').next().unwrap();
    let path = |file: &str| match file.strip_prefix('/') {
        Some(absolute) => absolute.to_owned(),
        None => format!("sys/devices/{place}/{file}"),
    };
    let link = format!("-> ../devices/{place}");
    let mut all = vec![
        (path("queue/write_cache"), "write through"),
        (format!("sys/block/{name}"), &*link),
    ];
    all.extend(files.iter().map(|&(file, text)| (path(file), text)));
    let all = Vec::from_iter(all.iter().map(|(path, text)| (path.as_str(), *text)));
    described(&format!("ext4 /dev/{name} rw"), &all)
        .drives
        .pop()
}

#[test]
fn a_drives_server_is_told_from_its_place_or_its_transport() {
    let transport = |name| Some(("device/transport", name));
    let features = |bits| Some(("device/features", bits));
    for (place, file, expected) in [
        ("pci0000:00/ata1/host0/block/sdd", None, None),
        (
            "platform/host3/session1/block/sdd",
            None,
            Some(Server::Network),
        ),
        (
            "pci0000:00/host3/rport-3:0-1/block/sdd",
            None,
            Some(Server::FibreChannel),
        ),
        ("virtual/block/newkind0", None, Some(Server::Software)),
        ("pci0000:00/nvme/nvme0/nvme0n1", transport("pcie"), None),
        (
            "virtual/nvme-fabrics/ctl/nvme0/nvme0n1",
            transport("tcp"),
            Some(Server::Network),
        ),
        (
            "virtual/nvme-fabrics/ctl/nvme0/nvme0n1",
            transport("fc"),
            Some(Server::FibreChannel),
        ),
        (
            "virtual/nvme-fabrics/ctl/nvme0/nvme0n1",
            transport("loop"),
            Some(Server::Software),
        ),
        (
            "virtio-mmio-cmdline/virtio0/block/vda",
            features("0010001001100"),
            None,
        ),
        (
            "virtio-mmio-cmdline/virtio0/block/vda",
            features("0010001010100"),
            Some(Server::HypervisorWithoutFlush),
        ),
    ] {
        let Some(drive) = drive_at(place, file.as_slice()) else {
            return;
        };
        assert_eq!(drive.server, expected, "{place} {file:?}");
    }
}

#[test]
fn write_through_is_a_guess_unless_the_drive_is_seen_to_have_said_it() {
    let scsi = |fua, vendor| {
        vec![
            ("device/scsi_disk/0:0:0:0/cache_type", "write through"),
            ("device/scsi_disk/0:0:0:0/FUA", fua),
            ("device/vendor", vendor),
        ]
    };
    for (place, files, is_a_guess) in [
        ("pci0000:00/host0/block/sdd", scsi("1", "SEAGATE"), false),
        ("pci0000:00/host0/block/sdd", scsi("0", "SEAGATE"), true),
        ("pci0000:00/host0/block/sdd", scsi("0", "ATA"), false),
        (
            "pci0000:00/usb2/2-1/host0/block/sdd",
            scsi("1", "ATA"),
            true,
        ),
        (
            "pci0000:00/usb2/2-1/host0/block/sdd",
            vec![("queue/write_cache", "write back")],
            false,
        ),
        ("pci0000:00/nvme/nvme0/nvme0n1", vec![], false),
        ("vbd-51712/block/xvda", vec![], true),
        ("platform/mmc0/block/mmcblk0", vec![], true),
    ] {
        let Some(drive) = drive_at(place, &files) else {
            return;
        };
        assert_eq!(
            drive.cache_assumed.is_some(),
            is_a_guess,
            "{place} {files:?}"
        );
    }
}

#[test]
fn memory_is_persistent_only_if_the_firmware_says_so() {
    let memmap = ("/proc/cmdline", "quiet memmap=4G!12G");
    let domain = [
        ("device/uevent", ""),
        ("persistence_domain", "memory_controller"),
    ];
    for (bus, files, expected) in [
        ("platform/e820_pmem", vec![memmap], (true, true)),
        ("platform/e820_pmem", vec![], (false, true)),
        ("LNXSYSTM:00/ACPI0012:00", vec![], (false, true)),
        (
            "LNXSYSTM:00/ACPI0012:00",
            vec![memmap, domain[0], domain[1]],
            (false, false),
        ),
    ] {
        let Some(drive) = drive_at(&format!("{bus}/ndbus0/block/pmem0"), &files) else {
            return;
        };
        assert_eq!(
            (drive.in_memory, drive.cache_assumed.is_some()),
            expected,
            "{bus} {files:?}"
        );
    }
}

#[test]
fn azures_temporary_disk_is_told_by_its_link_or_by_its_place_on_azure() {
    let azure = (
        "/sys/class/dmi/id/chassis_asset_tag",
        "7783-7084-3265-9085-8269-3286-77\n",
    );
    let link = |target| ("/dev/disk/azure/resource", target);
    let (first, second) = (
        "00000000-0001-8899-0000-000000000000",
        "f8b3781a-1e82-4818-a1c3-63d806ec15bb",
    );
    let for_data_disks = "f8b3781b-1e82-4818-a1c3-63d806ec15bb";
    for (controller, address, file, expected) in [
        (first, "1:0:1:0", azure, true),
        (second, "0:0:0:1", azure, true),
        (second, "0:0:0:0", azure, false),
        (for_data_disks, "1:0:0:1", azure, false),
        (second, "0:0:0:1", (azure.0, "a Hyper-V elsewhere"), false),
        ("any", "0:0:0:3", link("-> ../../sdd"), true),
        ("any", "0:0:0:3", link("-> ../../sdb"), false),
    ] {
        let place = format!("VMBUS:01/{controller}/host0/{address}/block/sdd");
        let Some(drive) = drive_at(&place, &[file]) else {
            return;
        };
        assert_eq!(drive.is_temporary, expected, "{place} {file:?}");
    }
}
