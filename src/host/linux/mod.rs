//! What Linux tells in `/proc` and `/sys`. Only files are read, so tests can bring their own.

mod block;
pub(crate) mod mounts;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use block::{parse_statistics, statistics_path};

use crate::record::{Drive, Host, Layer};
use block::Devices;
use mounts::Mount;

/// Filesystems under overlays and loop devices that are followed.
const MOST_LAYERS: usize = 8;
/// Room for some 100,000 mounts.
const LONGEST_TABLE: u64 = 32 << 20;

pub(super) fn describe(root: &Path, dir: &Path, host: &mut Host) {
    let processor = read(&root.join("proc/cpuinfo"));
    let flags = processor.lines().find(|line| line.starts_with("flags"));
    host.virtual_machine = flags.map(|flags| flags.contains(" hypervisor"));

    let table = mounts::parse(&read(&root.join("proc/self/mountinfo")));
    let Some(mount) = mounts::holding(&table, dir) else {
        return;
    };
    let devices = Devices::new(root);
    host.filesystem = mount.filesystem.clone();
    host.mount_point = mount.point.clone();
    host.mount_source = mount.source.clone();
    host.mount_options = options_of(root, &devices, mount);

    let mut layers = vec![mount];
    for place in 0..=MOST_LAYERS {
        let Some(&layer) = layers.get(place) else {
            break;
        };
        let names = devices.drives_under(layer);
        let drives: Vec<Drive> = names.iter().map(|name| devices.drive(name)).collect();
        if host.drives.is_empty() {
            host.drives = drives;
        } else {
            host.in_memory |= drives.iter().any(|drive| drive.in_memory);
        }
        let upper = layer.option("upperdir").map(PathBuf::from);
        let holders = upper
            .into_iter()
            .chain(names.iter().filter_map(|name| devices.backing_path(name)));
        // In a container the path is the host's, and here would name something else or nothing.
        let visible = |path: &PathBuf| {
            path.strip_prefix("/")
                .is_ok_and(|path| root.join(path).exists())
        };
        for path in holders.filter(visible) {
            let below = mounts::holding(&table, &path).filter(|below| !layers.contains(below));
            layers.extend(below);
        }
    }
    let described = |below: &&Mount| Layer {
        filesystem: below.filesystem.clone(),
        mount_options: options_of(root, &devices, below),
    };
    host.beneath = layers[1..].iter().map(described).collect();
}

/// How long the main thread has waited for a processor so far. `None` on other systems.
pub(crate) fn cpu_wait() -> Option<Duration> {
    let statistics = read(Path::new("/proc/self/schedstat"));
    Some(Duration::from_nanos(
        statistics.split(' ').nth(1)?.parse().ok()?,
    ))
}

/// ext4 leaves out of the mount table the options that its superblock makes the default.
fn options_of(root: &Path, devices: &Devices, mount: &Mount) -> Vec<String> {
    let mut options = mount.options.clone();
    if let Some(name) = devices.name_of(mount) {
        let all = read(&root.join("proc/fs/ext4").join(name).join("options"));
        for option in all
            .lines()
            .filter(|&option| ["nobarrier", "data=journal"].contains(&option))
        {
            if !options.iter().any(|known| known == option) {
                options.push(option.to_owned());
            }
        }
    }
    options
}

/// Empty if the file cannot be read: such a fact is then unknown.
fn read(path: &Path) -> String {
    let mut bytes = Vec::new();
    match std::fs::File::open(path)
        .and_then(|file| file.take(LONGEST_TABLE).read_to_end(&mut bytes))
    {
        Ok(_) => String::from_utf8_lossy(&bytes).trim().to_owned(),
        Err(_) => String::new(),
    }
}

fn names_in(dir: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const STAT: &str = "1 2 3 4 5 6 700 8 9 10 11 12 13 14 15 160 17";

    /// A machine with these files, drives `sda` to `sdc` with one partition each, and `/data`.
    fn described(mount: &str, files: &[(&str, &str)]) -> Host {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        write(
            "proc/self/mountinfo",
            &format!(
                "1 0 0:1 / / rw - tmpfs t rw\n2 1 0:2 / /data rw - {mount}\n3 1 0:3 / /host rw - xfs /dev/sdc1 rw"
            ),
        );
        for disk in ["sda", "sdb", "sdc"] {
            write(&format!("sys/block/{disk}/{disk}1/partition"), "1");
            write(
                &format!("sys/block/{disk}/queue/write_cache"),
                "write back\n",
            );
            write(&format!("sys/block/{disk}/mq/0"), "");
            write(&format!("sys/block/{disk}/stat"), STAT);
        }
        files.iter().for_each(|(path, text)| write(path, text));
        let mut host = Host::default();
        describe(root.path(), Path::new("/data/db"), &mut host);
        host
    }

    fn drives(host: &Host) -> Vec<&str> {
        host.drives
            .iter()
            .map(|drive| drive.name.as_str())
            .collect()
    }

    #[test]
    fn device_mapper_over_raid_is_followed_to_the_drives() {
        let host = described(
            "ext4 /dev/mapper/vg-db rw",
            &[
                ("sys/block/dm-0/dm/name", "vg-db\n"),
                ("sys/block/dm-0/slaves/md0", ""),
                ("sys/block/md0/slaves/sda1", ""),
                ("sys/block/md0/slaves/sdb1", ""),
            ],
        );
        assert_eq!(drives(&host), ["sda", "sdb"]);
        assert!(host.drives.iter().all(|drive| drive.counts_flushes));
    }

    #[test]
    fn a_head_that_hides_its_paths_is_not_counted() {
        let host = described("ext4 /dev/nvme9n1 rw", &[("sys/block/nvme9n1/stat", STAT)]);
        assert!(!host.drives[0].counts_flushes);
    }

    #[test]
    fn btrfs_has_all_its_members() {
        let members = [
            ("sys/fs/btrfs/id/devices/sda1", ""),
            ("sys/fs/btrfs/id/devices/sdc", ""),
        ];
        assert_eq!(
            drives(&described("btrfs /dev/sda1 rw", &members)),
            ["sda", "sdc"]
        );
    }

    #[test]
    fn an_overlay_is_followed_only_where_its_upper_layer_is_in_sight() {
        let mount = "overlay overlay rw,upperdir=/host/upper";
        assert_eq!(drives(&described(mount, &[("host/upper/x", "")])), ["sdc"]);
        let hidden = described(mount, &[]);
        assert!(hidden.drives.is_empty() && hidden.beneath.is_empty());
    }

    #[test]
    fn a_loop_device_shows_what_holds_its_file() {
        let files = [
            ("sys/block/loop9/loop/backing_file", "/image\n"),
            ("image", ""),
        ];
        assert_eq!(
            described("ext4 /dev/loop9 rw", &files).beneath[0].filesystem,
            "tmpfs"
        );
    }

    #[test]
    fn every_loop_device_of_a_set_is_followed_even_if_its_file_is_deleted() {
        let files = [
            ("sys/block/md0/slaves/loop8", ""),
            ("sys/block/md0/slaves/loop9", ""),
            ("sys/block/loop8/loop/backing_file", "/host/image\n"),
            (
                "sys/block/loop9/loop/backing_file",
                "/tmp/image (deleted)\n",
            ),
            ("host/image", ""),
            ("tmp/other", ""),
        ];
        let host = described("ext4 /dev/md0 rw", &files);
        let beneath: Vec<&str> = host
            .beneath
            .iter()
            .map(|layer| &*layer.filesystem)
            .collect();
        assert_eq!(beneath, ["xfs", "tmpfs"]);
    }

    #[test]
    fn a_loop_device_over_a_partition_is_on_its_drive_and_not_in_the_memory_of_dev() {
        let files = [
            ("sys/block/loop9/loop/backing_file", "/dev/sda1\n"),
            ("dev/sda1", ""),
        ];
        let host = described("ext4 /dev/loop9 rw", &files);
        assert_eq!((drives(&host), host.beneath.len()), (vec!["sda"], 0));
    }

    #[test]
    fn memory_is_seen_under_a_loop_device() {
        let on_loop = |file, more: &[(&str, &str)]| {
            let backing = [("sys/block/loop9/loop/backing_file", file)];
            described("ext4 /dev/loop9 rw", &[&backing, more].concat())
        };
        assert!(on_loop("/memfd:disk (deleted)", &[]).drives[0].in_memory);
        assert!(!on_loop("/host/image", &[("host/image", "")]).in_memory);
        let over_zram = [
            ("host/image", ""),
            ("sys/dev/block/0:3/uevent", "DEVNAME=zram7"),
            ("sys/block/zram7/stat", STAT),
        ];
        assert!(on_loop("/host/image", &over_zram).in_memory);
    }

    #[test]
    fn barriers_turned_off_in_the_superblock_are_seen() {
        let host = described(
            "ext4 /dev/sda1 rw",
            &[("proc/fs/ext4/sda1/options", "rw\nnobarrier\n")],
        );
        assert_eq!(host.mount_options, ["rw", "nobarrier"]);
    }

    #[test]
    fn zram_is_memory_and_a_hypervisors_disk_is_virtual() {
        assert!(
            described("ext4 /dev/zram7 rw", &[("sys/block/zram7/stat", STAT)]).drives[0].in_memory
        );
        let on_sda = |files| described("ext4 /dev/sda1 rw", files).drives.remove(0);
        assert!(on_sda(&[("sys/block/sda/device/model", "QEMU HARDDISK")]).is_virtual);
        assert!(!on_sda(&[]).is_virtual && !on_sda(&[]).in_memory);
    }

    #[test]
    fn statistics_need_the_flush_field() {
        let counts = parse_statistics(STAT).unwrap();
        assert_eq!((counts.flushes, counts.bytes), (160, 700 * 512));
        assert_eq!(parse_statistics("1 2 3 4 5 6 7 8 9 10 11"), None);
    }
}
