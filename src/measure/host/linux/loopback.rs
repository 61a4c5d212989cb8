//! A SCSI drive that this machine serves to itself, through the kernel's LIO target.

use super::block::Devices;

/// The file that holds the drive, if it is such a drive.
///
/// One that a block device holds is not followed: LIO offers FUA even where that device has none,
/// and then loses commits although each flush arrives (`lio_iblock` in docs/stacks.csv).
pub(super) fn backing_file(devices: &Devices, disk: &str) -> Option<String> {
    if !devices.link(&devices.disk(disk)).contains("/tcm_loop") {
        return None;
    }
    // HOST:CHANNEL:TARGET:LUN, of which a portal group shows the first three.
    let address = devices.scsi_address(disk)?;
    let (target, lun) = address.rsplit_once(':')?;
    let targets = devices.paths_in(&devices.root().join("sys/kernel/config/target/loopback"));
    let mut groups = targets.iter().flat_map(|target| devices.paths_in(target));
    let group = groups.find(|group| devices.read(&group.join("address")) == target)?;
    let stores = devices.paths_in(&group.join(format!("lun/lun_{lun}")));
    stores.iter().find_map(|store| {
        let info = devices.read(&store.join("info"));
        Some(
            info.split_once("File: ")?
                .1
                .split_once("  Size: ")?
                .0
                .to_owned(),
        )
    })
}
