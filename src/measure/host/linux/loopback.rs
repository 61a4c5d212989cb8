//! A SCSI drive that this machine serves to itself, through the kernel's LIO target.

use super::block::Devices;

pub(super) enum Backing {
    Device(String),
    File(String),
}

/// What the drive's writes go to, if it is such a drive.
pub(super) fn backing(devices: &Devices, disk: &str) -> Option<Backing> {
    if !devices.link(&devices.disk(disk)).contains("/tcm_loop") {
        return None;
    }
    // HOST:CHANNEL:TARGET:LUN, of which a portal group shows the first three.
    let address = devices.scsi_address(disk)?;
    let (target, lun) = address.rsplit_once(':')?;
    let group = devices
        .paths_in(&devices.root().join("sys/kernel/config/target/loopback"))
        .into_iter()
        .flat_map(|target| devices.paths_in(&target))
        .find(|group| devices.read(&group.join("address")) == target)?;
    devices
        .paths_in(&group.join(format!("lun/lun_{lun}")))
        .into_iter()
        .find_map(|store| {
            let info = devices.read(&store.join("info"));
            let between =
                |start, end| Some(info.split_once(start)?.1.split_once(end)?.0.to_owned());
            (between("iBlock device: ", " ").map(Backing::Device))
                .or_else(|| between("File: ", "  Size: ").map(Backing::File))
        })
}
