//! How a drive is attached, which decides what its word about its cache is worth.

use super::block::Devices;
use crate::model::record::{Drive, Server, WriteCache};

/// The character of a virtio device's `features` that stands for `VIRTIO_BLK_F_FLUSH`.
const VIRTIO_FLUSH: usize = 9;
/// The folders of `/sys/devices` whose devices have no hardware behind them.
const WITHOUT_HARDWARE: &[&str] = &["virtual", "rbd", "tcm_loop_0"];
/// Every Azure machine has this, and no other guest of Hyper-V.
const AZURE_ASSET_TAG: &str = "7783-7084-3265-9085-8269-3286-77";

struct Attachment<'a> {
    devices: &'a Devices,
    disk: &'a str,
    /// The folders that lead to it from `/sys/devices`: its bus, controller, port and so on.
    parents: Vec<String>,
}

/// For a drive that is made of no other device.
pub(super) fn describe(devices: &Devices, drive: Drive) -> Drive {
    let place = devices.link(&devices.disk(&drive.name));
    let parents = place.split('/').skip_while(|part| *part != "devices");
    let attachment = Attachment {
        devices,
        disk: &drive.name,
        parents: parents.skip(1).map(str::to_owned).collect(),
    };
    Drive {
        in_memory: drive.in_memory || attachment.is_plain_memory(),
        is_temporary: attachment.is_azures_temporary_disk(),
        server: attachment.server(),
        cache_assumed: attachment.why_cache_is_assumed(&drive).map(str::to_owned),
        ..drive
    }
}

impl Attachment<'_> {
    fn fact(&self, file: &str) -> String {
        self.devices.fact(self.disk, file)
    }

    fn is_under(&self, start: &str) -> bool {
        self.parents.iter().any(|parent| parent.starts_with(start))
    }

    fn server(&self) -> Option<Server> {
        let nvme_transport = self.fact("device/transport");
        let top = self.parents.first().map_or("", String::as_str);
        let is_iscsi_or_usb_over_ip = self.is_under("session") || self.is_under("vhci_hcd");
        let is_virtio_without_flush = self.disk.starts_with("vd")
            && self.fact("device/features").chars().nth(VIRTIO_FLUSH) == Some('0');
        if nvme_transport == "fc" || self.is_under("rport-") {
            Some(Server::FibreChannel)
        } else if ["tcp", "rdma"].contains(&&*nvme_transport) || is_iscsi_or_usb_over_ip {
            Some(Server::Network)
        } else if WITHOUT_HARDWARE.contains(&top) {
            Some(Server::Software)
        } else {
            is_virtio_without_flush.then_some(Server::HypervisorWithoutFlush)
        }
    }

    /// Linux shows "write through" both for a drive that says so and for one that says nothing.
    fn why_cache_is_assumed(&self, drive: &Drive) -> Option<&'static str> {
        let is_kind = |kinds: &[&str]| kinds.iter().any(|kind| self.disk.starts_with(kind));
        if is_kind(&["pmem"]) {
            // virtio's takes flushes, as any virtual disk does.
            let is_vouched_for =
                self.is_under("virtio") || !self.fact("device/../persistence_domain").is_empty();
            (!is_vouched_for).then_some("the firmware does not say that the memory is persistent")
        } else if drive.write_cache != Some(WriteCache::WriteThrough) || is_kind(&["nvme", "vd"]) {
            None
        } else if self.is_under("usb") {
            Some("\"write through\" may be a guess, since USB often hides a drive's cache")
        } else if is_kind(&["sd"]) {
            // A guess is always "write through" without FUA. For ATA the kernel itself answers.
            let says = |file, answer| self.devices.scsi_fact(self.disk, file) == answer;
            let is_like_a_guess = says("cache_type", "write through") && says("FUA", "0");
            (is_like_a_guess && self.fact("device/vendor") != "ATA").then_some(
                "\"write through\" may be a guess, as for any SCSI drive that does not answer",
            )
        } else {
            Some("\"write through\" means only that its driver sends no flushes")
        }
    }

    /// `memmap=SIZE!START` has the kernel offer a part of the machine's memory as a drive.
    fn is_plain_memory(&self) -> bool {
        let reserves = |option: &str| option.starts_with("memmap=") && option.contains('!');
        let options = || self.devices.system_fact("proc/cmdline");
        self.is_under("e820_pmem") && options().split_whitespace().any(reserves)
    }

    /// Its model is that of a managed disk, so only its place tells. A container lacks udev's link.
    fn is_azures_temporary_disk(&self) -> bool {
        let link = self.devices.root().join("dev/disk/azure/resource");
        let is_lun_1 = (self.parents.iter())
            .any(|parent| parent.matches(':').count() == 3 && parent.ends_with(":1"));
        // On a machine of the first generation, and of the second.
        let is_in_its_place =
            self.is_under("00000000-0001-") || self.is_under("f8b3781a-") && is_lun_1;
        let tag = || {
            self.devices
                .system_fact("sys/class/dmi/id/chassis_asset_tag")
        };
        self.devices.link(&link).rsplit('/').next() == Some(self.disk)
            || is_in_its_place && tag() == AZURE_ASSET_TAG
    }
}
