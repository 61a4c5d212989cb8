//! Drives that a server provides, or whose cache can only be guessed at.

use super::*;
use crate::model::record::Server::{self, *};

const ELSEWHERE: &str = "warning decided-elsewhere";

fn served(drive: Layer, server: impl Into<Option<Server>>, model: &str) -> Layer {
    ext4([changed(drive, |drive| {
        (drive.server, drive.model) = (server.into(), model.to_owned())
    })])
}

#[test]
fn a_server_that_can_export_anything_is_doubted_whatever_it_says() {
    for drive in [caching, writing_through] {
        for stack in [
            served(drive("nbd0"), None, ""),
            served(drive("etherd!e0.0"), Software, ""),
            served(drive("nvme0n1"), Network, "Fast Flash"),
            served(drive("sda"), Network, "PUREX Disk"),
            served(drive("nvme0n1"), FibreChannel, "Linux"),
            served(drive("sda"), None, "LIO-ORG IBLOCK"),
            served(drive("sda"), None, "ATA VBOX HARDDISK"),
        ] {
            assert_eq!(of(stack.clone()), ELSEWHERE, "{stack:?}");
            assert_eq!(protected(machine(stack, &[])), ELSEWHERE);
        }
    }
}

#[test]
fn a_volume_on_a_san_is_ok_if_it_takes_flushes_or_its_cache_is_vouched_for() {
    for (server, model) in [
        (Network, "NETAPP LUN C-Mode"),
        (Network, "Pure Storage FlashArray"),
        (Network, "ORACLE BlockVolume"),
        (FibreChannel, "Any Maker"),
    ] {
        let flushing = || served(caching("sda"), server, model);
        assert_eq!(of(flushing()), "ok");
        assert_eq!(verdict_of(machine(flushing(), &["sda"])), "unsafe no-flush");
        let silent = || served(writing_through("sda"), server, model);
        assert_eq!(of(silent()), "warning cache-unknown");
        assert_eq!(protected(machine(silent(), &[])), "ok");
    }
}

#[test]
fn each_path_to_a_drive_is_asked_who_serves_it() {
    let over = |model| {
        let path = served(uncounted("sda"), Network, model).below;
        let mut head = volume(Multipath, "multipath", path);
        head.device = Some(device("dm-0", WriteCache::WriteBack));
        of(ext4([head]))
    };
    assert_eq!(
        [over("NETAPP LUN"), over("IET VIRTUAL-DISK")],
        ["ok", ELSEWHERE]
    );
}

#[test]
fn a_guess_of_write_through_needs_the_makers_word_or_the_operators() {
    let guessed = |model| {
        let drive = changed(writing_through("sda"), |drive| {
            drive.cache_assumed = Some("why".to_owned())
        });
        served(drive, None, model)
    };
    let record = machine(guessed("Stick"), &[]).judged();
    assert_eq!(standings(&record)[1], "sda: doubtful");
    assert!(record.verdict.path.unwrap().on_trust.is_empty());
    assert_eq!(
        of(guessed("VMware, VMware Virtual S")),
        "warning cache-unknown"
    );
    assert_eq!(protected(machine(guessed("Stick"), &[])), "ok");
    assert_eq!(of(guessed("VMware Virtual disk")), "ok");
    assert_eq!(of(served(writing_through("rbd0"), Software, "")), "ok");
    assert_eq!(
        of(served(
            writing_through("nvme0n1"),
            None,
            "Amazon Elastic Block Store"
        )),
        "ok"
    );
}

#[test]
fn firecrackers_default_disk_is_doubted_and_not_said_to_get_flushes() {
    let disk = || {
        let drive = changed(writing_through("vda"), |drive| drive.is_virtual = true);
        machine(served(drive, HypervisorWithoutFlush, ""), &[])
    };
    assert_eq!([verdict_of(disk()), protected(disk())], [ELSEWHERE; 2]);
    let verdict = serde_json::to_string(&disk().judged().verdict).unwrap();
    assert!(verdict.contains("Writeback") && !verdict.contains("Flushes are sent"));
}

#[test]
fn a_temporary_disk_is_instance_storage() {
    let disk = changed(caching("sdb"), |drive| drive.is_temporary = true);
    assert_eq!(of(ext4([disk])), "warning instance-storage");
}

#[test]
fn a_hand_made_mapping_is_judged_by_its_table() {
    let mapped = |name, targets| {
        of(ext4([
            volume(Mapped, name, [caching("sda")]).with_setting("targets", targets)
        ]))
    };
    assert_eq!(mapped("device-mapper", "linear snapshot"), "ok");
    assert_eq!(
        mapped("device-mapper", "linear transient-snapshot"),
        "unsafe in-memory"
    );
    assert_eq!(
        mapped("device-mapper", "linear zero"),
        "warning layer-unknown"
    );
    assert_eq!(mapped("device-mapper", ""), "warning layer-unknown");
    assert_eq!(mapped("vendor0", ""), "warning layer-unknown");
    assert_eq!(mapped("DRBD", ""), "ok");
}
