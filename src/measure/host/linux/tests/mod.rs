//! The walk, on made-up copies of `/proc` and `/sys`.

mod attachment;

use std::process::Command;

use super::*;

const STAT: &str = "1 2 3 4 5 6 700 8 9 10 11 12 13 14 15 160 17";

/// A machine with these files, drives `sda` to `sdc` with one partition each, and `/data`.
fn described(mount: &str, files: &[(&str, &str)]) -> Host {
    let root = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        match text.strip_prefix("-> ") {
            Some(target) => assert!(
                Command::new("ln")
                    .args(["-s", target])
                    .arg(path)
                    .status()
                    .unwrap()
                    .success()
            ),
            None => std::fs::write(path, text).unwrap(),
        }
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
    // A tool's output is the file `tools/NAME`.
    let run_tool =
        |name: &str, _: &[&str]| std::fs::read_to_string(root.path().join("tools").join(name)).ok();
    let mut host = Host::default();
    describe(
        &root.path().canonicalize().unwrap(),
        "self",
        &run_tool,
        Path::new("/data/db"),
        &mut host,
    );
    host
}

fn drives(host: &Host) -> Vec<&str> {
    host.drives
        .iter()
        .map(|drive| drive.name.as_str())
        .collect()
}

#[test]
fn the_lowest_limit_that_a_cgroup_sets_on_our_own_drive_is_found() {
    let limit = |cgroups: &str, files: &[(&str, &str)]| {
        let common = [
            ("sys/block/sda/dev", "8:0\n"),
            ("proc/self/cgroup", "7:blkio:/pod/db\n0::/pod/db\n"),
        ];
        let mounts = format!("ext4 /dev/sda1 rw\n4 1 0:4 {cgroups}");
        described(&mounts, &[&common, files].concat()).write_limit
    };
    let own = (
        "cg/pod/db/io.max",
        "8:16 wbps=5\n8:0 rbps=7 wbps=2000 riops=max wiops=9",
    );
    let parents = ("cg/pod/io.max", "8:0 rbps=max wbps=1000");
    let version_2 = "/ /cg rw - cgroup2 none rw";
    assert_eq!(limit(version_2, &[own]), Some(2000));
    assert_eq!(limit(version_2, &[own, parents]), Some(1000));
    assert_eq!(limit(version_2, &[(own.0, "8:0 rbps=7 wbps=max")]), None);
    let in_a_container = "/pod/db /cg rw - cgroup none rw,blkio";
    let file = ("cg/blkio.throttle.write_bps_device", "8:0 3000");
    assert_eq!(limit(in_a_container, &[file]), Some(3000));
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

fn lower_filesystems(host: &Host) -> Vec<String> {
    Vec::from_iter(host.layers().lower_filesystems().map(|it| it.name.clone()))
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
    assert!(hidden.drives.is_empty() && lower_filesystems(&hidden).is_empty());
}

#[test]
fn a_loop_device_shows_what_holds_its_file() {
    let files = [
        ("sys/block/loop9/loop/backing_file", "/image\n"),
        ("image", ""),
    ];
    assert_eq!(
        lower_filesystems(&described("ext4 /dev/loop9 rw", &files))[0],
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
    assert_eq!(lower_filesystems(&host), ["xfs", "tmpfs"]);
}

#[test]
fn a_loop_device_over_a_partition_is_on_its_drive_and_not_in_the_memory_of_dev() {
    let files = [
        ("sys/block/loop9/loop/backing_file", "/dev/sda1\n"),
        ("dev/sda1", ""),
    ];
    let host = described("ext4 /dev/loop9 rw", &files);
    assert_eq!(
        (drives(&host), lower_filesystems(&host).len()),
        (vec!["sda"], 0)
    );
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
    assert!(described("ext4 /dev/zram7 rw", &[("sys/block/zram7/stat", STAT)]).drives[0].in_memory);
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

fn path(host: &Host) -> String {
    let mut record = crate::model::record::Record::new(
        String::new(),
        Host {
            os: "linux".to_owned(),
            ..host.clone()
        },
    );
    crate::report::verdict::judge(&mut record);
    record.verdict.path.unwrap().summary
}

#[test]
fn external_journals_and_logs_are_found() {
    let ext4 = |files: &[(&str, &str)]| {
        let thread = [("sys/fs/ext4/sda1/journal_task", "77")];
        path(&described("ext4 /dev/sda1 rw", &[&thread, files].concat()))
    };
    let two = [
        ("proc/fs/jbd2/sdb1/info", ""),
        ("proc/fs/jbd2/sdc/info", ""),
    ];
    assert_eq!(
        ext4(&[("proc/fs/jbd2/sda1-8/info", ""), two[0]]),
        "ext4 → sda"
    );
    assert_eq!(ext4(&two[..1]), "ext4 → sda, journal on sdb");
    assert_eq!(
        ext4(&[two[0], two[1], ("proc/77/comm", "jbd2/sdc\n")]),
        "ext4 → sda, journal on sdc"
    );
    assert_eq!(ext4(&two), "ext4 → sda, journal on ?");
    let xfs = described("xfs /dev/sda1 rw,logdev=/dev/sdb1,rtdev=/dev/gone", &[]);
    assert_eq!(path(&xfs), "xfs → sda, log on sdb, realtime on ?");
}

#[test]
fn bcachefs_and_zfs_have_all_their_members() {
    assert_eq!(
        drives(&described("bcachefs /dev/sda1:/dev/sdc rw", &[])),
        ["sda", "sdc"]
    );
    let pool = [
        ("tools/zfs", "disabled"),
        (
            "tools/zpool",
            "pool: t\nconfig:\n\tt ONLINE\n\t  /dev/sdb1 ONLINE",
        ),
        ("sys/module/zfs/parameters/zil_nocacheflush", "1\n"),
        ("sys/block/zd16/stat", STAT),
    ];
    let dataset = described("zfs t/db rw", &pool);
    assert_eq!(
        (path(&dataset), dataset.layers().zfs_sync()),
        ("zfs → sdb".to_owned(), Some("disabled"))
    );
    assert_eq!(dataset.layers().setting("zil_nocacheflush"), Some("1"));
    assert_eq!(
        path(&described("ext4 /dev/zd16 rw", &pool)),
        "ext4 → zvol → ?"
    );
    if std::env::consts::FAMILY == "unix" {
        let link = [("dev/zvol/t/disk", "-> ../../zd16")];
        let zvol = described("ext4 /dev/zd16 rw", &[&pool[..], &link].concat());
        assert_eq!(
            (path(&zvol), zvol.layers().zfs_sync()),
            ("ext4 → zvol → sdb".to_owned(), Some("disabled"))
        );
    }
}

#[test]
fn a_cache_is_seen_behind_a_write_through_that_someone_wrote() {
    let is_ignored = |sign: &[(&str, &str)]| {
        let files = [
            &[("sys/block/sda/queue/write_cache", "write through")],
            sign,
        ]
        .concat();
        described("ext4 /dev/sda1 rw", &files).drives[0]
            .flushes_off
            .is_some()
    };
    assert!(is_ignored(&[("sys/block/sda/cache_type", "write back")]));
    assert!(is_ignored(&[(
        "sys/block/sda/device/scsi_disk/0/cache_type",
        "write back"
    )]));
    assert!(is_ignored(&[("sys/block/sda/queue/fua", "1")]));
    assert!(!is_ignored(&[(
        "sys/block/sda/cache_type",
        "write through"
    )]));
}

#[test]
fn multipath_is_counted_at_its_head() {
    let files = [
        ("sys/block/dm-0/slaves/sda", ""),
        ("sys/block/dm-0/mq/0", ""),
        ("sys/block/dm-0/stat", STAT),
    ];
    let host = described("ext4 /dev/dm-0 rw", &files);
    assert_eq!(host.layers().nearest_counters().unwrap()[0].name, "dm-0");
    assert!(!host.drives[0].counts_flushes);
}

#[test]
fn a_device_is_found_by_its_number_where_the_index_is_hidden() {
    assert_eq!(
        drives(&described(
            "ext4 /dev/root rw",
            &[("sys/block/sdb/sdb1/dev", "0:2")]
        )),
        ["sdb"]
    );
}

#[test]
fn a_circle_of_devices_ends_in_a_layer_that_is_unseen() {
    let host = described("ext4 /dev/dm-0 rw", &[("sys/block/dm-0/slaves/dm-0", "")]);
    assert_eq!(path(&host), "ext4 → device-mapper → ?");
}

#[test]
fn no_secret_is_left_at_any_layer() {
    let share = "cifs //alice:Hunter2@filer/db rw,password=Hunter2\\054Hunter2,vers=3";
    let under_a_loop = format!("ext4 /dev/loop9 rw\n4 1 0:4 / /share rw - {share}");
    let files = [
        ("sys/block/loop9/loop/backing_file", "/share/image"),
        ("share/image", ""),
    ];
    for mount in [share, &under_a_loop] {
        let mut host = described(mount, &files);
        host.remove_secrets();
        let text = serde_json::to_string(&host).unwrap();
        assert!(
            text.contains("vers=3") && !text.contains("Hunter2"),
            "{text}"
        );
    }
}

#[test]
fn a_bcachefs_member_with_no_durability_holds_no_commits() {
    if std::env::consts::FAMILY != "unix" {
        return;
    }
    let with = |durability, replicas| {
        let files = [
            (
                "sys/fs/bcachefs/id/dev-0/block",
                "-> ../../../../block/sda/sda1",
            ),
            ("sys/fs/bcachefs/id/dev-0/durability", "1"),
            ("sys/fs/bcachefs/id/dev-1/block", "-> ../../../../block/sdc"),
            ("sys/fs/bcachefs/id/dev-1/durability", durability),
            ("sys/fs/bcachefs/id/options/data_replicas", replicas),
            ("sys/fs/bcachefs/id/options/metadata_replicas", "2"),
        ];
        let host = described("bcachefs /dev/sda1:/dev/sdc rw", &files);
        format!("{}; {}", path(&host), host.layers().settings["copies"])
    };
    assert_eq!(with("0", "1"), "bcachefs → sda; no");
    assert_eq!(with("1", "2"), "bcachefs → sda, sdc; yes");
}

#[test]
fn a_btrfs_has_copies_only_if_all_of_it_does() {
    let with = |data: &[&str]| {
        let paths = Vec::from_iter(
            data.iter()
                .map(|it| format!("sys/fs/btrfs/id/allocation/data/{it}/x")),
        );
        let mut files = vec![
            ("sys/fs/btrfs/id/devices/sda1", ""),
            ("sys/fs/btrfs/id/allocation/metadata/raid1/x", ""),
        ];
        files.extend(paths.iter().map(|path| (path.as_str(), "")));
        described("btrfs /dev/sda1 rw", &files).layers().settings["copies"].clone()
    };
    assert_eq!(
        [
            with(&["raid1"]),
            with(&["raid0"]),
            with(&["raid1", "single"])
        ],
        ["yes", "no", "no"]
    );
}

#[test]
fn of_a_device_mapper_table_only_the_kinds_of_target_are_kept() {
    let with = |table: &[(&str, &str)]| {
        let files = [
            ("sys/block/dm-0/slaves/sda", ""),
            ("sys/block/dm-0/dev", "254:0"),
        ];
        let host = described("ext4 /dev/dm-0 rw", &[&files, table].concat());
        host.layers().below[0].setting("targets").map(str::to_owned)
    };
    let of = |table| with(&[("tools/dmsetup", table)]).unwrap();
    assert_eq!(
        of("0 8 linear 8:0 0\n8 8 crypt aes KEY 0 8:0 8\n16 8 linear 8:0 16"),
        "crypt linear"
    );
    assert_eq!(of("0 8 snapshot 8:0 8:16 PO 8"), "snapshot");
    assert_eq!(of("0 8 snapshot 8:0 8:16 N 8"), "transient-snapshot");
    assert_eq!(with(&[]), None);
}

#[test]
fn a_drive_that_this_machine_serves_to_itself_is_followed() {
    if std::env::consts::FAMILY != "unix" {
        return;
    }
    let on = |info, lun| {
        let address = format!("sys/devices/tcm_loop_0/sdd/device/scsi_disk/5:0:1:{lun}/FUA");
        let files = [
            (address.as_str(), "1"),
            ("sys/devices/tcm_loop_0/sdd/queue/write_cache", "write back"),
            ("sys/block/sdd", "-> ../devices/tcm_loop_0/sdd"),
            (
                "sys/kernel/config/target/loopback/naa.1/tpgt_1/address",
                "5:0:1",
            ),
            (
                "sys/kernel/config/target/loopback/naa.1/tpgt_1/lun/lun_0/disk/info",
                info,
            ),
            ("my image", ""),
        ];
        path(&described("ext4 /dev/sdd rw", &files))
    };
    let file = "TCM FILEIO ID: 0  File: /my image  Size: 9";
    assert_eq!(
        [on(file, 0), on(file, 1)],
        ["ext4 → sdd → tmpfs", "ext4 → sdd"]
    );
    assert_eq!(
        on("iBlock device: sdb1  UDEV PATH: /dev/sdb1", 0),
        "ext4 → sdd"
    );
}
