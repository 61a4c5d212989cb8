//! Verdicts on made-up stacks. `ci/stacks` tries real ones.

mod backing;
mod pools;

use crate::Method::Fdatasync;
use crate::model::record::LayerKind::{self, *};
use crate::model::record::synthetic::Synthetic;
use crate::model::record::{Counts, Drive, Effect, Layer, Record, Safety, Trial, WriteCache};

const COMMITS: u64 = 16;

fn device(name: &str, cache: WriteCache) -> Drive {
    Drive {
        write_cache: Some(cache),
        counts_flushes: true,
        ..Drive::named(name)
    }
}

fn caching(name: &str) -> Layer {
    Layer::drive(device(name, WriteCache::WriteBack))
}

fn writing_through(name: &str) -> Layer {
    Layer::drive(device(name, WriteCache::WriteThrough))
}

fn changed(mut layer: Layer, change: impl FnOnce(&mut Drive)) -> Layer {
    change(layer.device.as_mut().unwrap());
    layer
}

fn uncounted(name: &str) -> Layer {
    changed(caching(name), |drive| drive.counts_flushes = false)
}

fn memory() -> Layer {
    Layer::drive(Drive::in_memory("ram0"))
}

fn fs(name: &str, options: &[&str]) -> Layer {
    let options: Vec<String> = options.iter().map(ToString::to_string).collect();
    Layer::filesystem(name, &options)
}

fn ext4(below: impl IntoIterator<Item = Layer>) -> Layer {
    fs("ext4", &[]).on(below)
}

fn volume(kind: LayerKind, name: &str, below: impl IntoIterator<Item = Layer>) -> Layer {
    Layer::new(kind, name).on(below)
}

/// Every counted device is sent each commit, and a flush too unless it is `unflushed`.
fn trial(stack: &Layer, unflushed: &[&str]) -> Effect {
    let counted = stack.all().into_iter().filter_map(Layer::counted_device);
    let counts = |drive: &Drive| Counts {
        flushes: if unflushed.contains(&&*drive.name) {
            0
        } else {
            COMMITS
        },
        bytes: COMMITS * Effect::COMMIT_BYTES,
    };
    Effect {
        commits: COMMITS,
        devices: counted
            .map(|drive| (drive.name.clone(), counts(drive)))
            .collect(),
        ..Effect::default()
    }
}

fn machine(stack: Layer, unflushed: &[&str]) -> Synthetic {
    Synthetic::new("linux")
        .commits(&[(Fdatasync, 100.0)])
        .edit(|record| {
            let effect = Some(trial(&stack, unflushed));
            record.host.growing_log.clone_from(&effect);
            record.host.methods.insert(
                "fdatasync".to_owned(),
                Trial {
                    effect,
                    ..Trial::yes()
                },
            );
            record.host.set_stack(stack);
        })
}

/// The safety, and the code of the worst finding if it is not `ok`.
fn verdict_of(machine: Synthetic) -> String {
    let verdict = machine.judged().verdict;
    match verdict.safety {
        Safety::Ok => "ok".to_owned(),
        safety => format!("{} {}", safety.name(), verdict.findings[0].code),
    }
}

fn of(stack: Layer) -> String {
    verdict_of(machine(stack, &[]))
}

fn on_kernel(kernel: &str, machine: Synthetic) -> String {
    verdict_of(machine.edit(|record| record.host.kernel = kernel.to_owned()))
}

fn protected(machine: Synthetic) -> String {
    verdict_of(machine.edit(|record| record.run.cache_protected = true))
}

fn standings(record: &Record) -> Vec<String> {
    let layers = &record.verdict.path.as_ref().unwrap().layers;
    layers
        .iter()
        .map(|layer| format!("{}: {}", layer.layer, layer.standing))
        .collect()
}

#[test]
fn the_path_names_each_layer_with_its_evidence_and_what_is_trusted() {
    let mirror = volume(Raid, "RAID1", [caching("sda"), caching("sdb")]);
    let lvm = volume(
        Volume,
        "LVM",
        [volume(Volume, "LVM", [volume(Volume, "LUKS", [mirror])])],
    );
    let record = machine(
        fs("xfs", &[]).on([lvm, writing_through("sdc").in_role("log")]),
        &[],
    )
    .judged();
    let path = record.verdict.path.as_ref().unwrap();
    assert_eq!(
        path.summary,
        "xfs → (LVM → LUKS → RAID1 → sda, sdb), log on sdc"
    );
    assert_eq!(
        standings(&record),
        [
            "xfs: documented",
            "LVM, LUKS, RAID1: documented",
            "sda, sdb: observed",
            "sdc (log): stated"
        ]
    );
    assert!(path.layers[0].source.contains("xfs_file.c"));
    assert!(path.on_trust[0].contains("sda and sdb") && path.on_trust[1].contains("sdc"));
}

#[test]
fn whatever_is_not_known_or_not_found_is_a_warning() {
    assert_eq!(of(fs("fakeowner", &[])), "warning filesystem-unknown");
    assert_eq!(
        of(fs("jfs", &[]).on([caching("sda")])),
        "warning filesystem-unknown"
    );
    for hidden in [
        ext4([]),
        fs("overlay", &[]),
        ext4([volume(Volume, "LVM", [])]),
        ext4([volume(Image, "loop0", [])]),
        ext4([caching("sda"), Layer::unseen("device").in_role("journal")]),
    ] {
        assert_eq!(of(hidden), "warning device-unknown");
    }
    assert_eq!(
        of(ext4([volume(Image, "loop0", [fs("nfs4", &[])])])),
        "warning decided-elsewhere"
    );
}

#[test]
fn the_promise_stands_where_flushes_cannot_be_counted_and_says_so() {
    let busy = machine(ext4([caching("sda")]), &[])
        .edit(|record| record.host.idle_flushes_per_s = Some(90.0));
    for machine in [machine(ext4([uncounted("sda")]), &[]), busy] {
        let record = machine.judged();
        assert_eq!(record.verdict.safety, Safety::Ok);
        assert_eq!(standings(&record)[1], "sda: documented");
        assert!(record.verdict.path.unwrap().on_trust[0].contains("no flush could be observed"));
    }
}

#[test]
fn beside_other_writers_a_sync_must_be_seen_to_wait() {
    let with = |waited, others_write| {
        verdict_of(machine(ext4([caching("sda")]), &[]).edit(|record| {
            record.host.idle_bytes_per_s = Some(others_write);
            let trial = record.host.methods.get_mut("fdatasync").unwrap();
            trial.effect.as_mut().unwrap().waited = Some(waited);
        }))
    };
    assert_eq!(with(1, 9e6), "warning too-fast");
    assert_eq!([with(COMMITS, 9e6), with(1, 0.0)], ["ok", "ok"]);
}

#[test]
fn one_members_flushes_do_not_stand_in_for_anothers() {
    let stripe = || ext4([volume(Volume, "RAID0", [caching("sda"), caching("sdb")])]);
    assert_eq!(verdict_of(machine(stripe(), &["sdb"])), "unsafe no-flush");
    assert_eq!(protected(machine(stripe(), &["sdb"])), "ok");
    let unknown_set = volume(Mapped, "device-mapper", [caching("sda"), caching("sdb")]);
    let unknown_set = ext4([unknown_set.with_setting("targets", "era")]);
    assert_eq!(
        verdict_of(machine(unknown_set, &["sdb"])),
        "warning flush-unseen"
    );
}

#[test]
fn a_layer_with_a_log_need_not_flush_its_other_members() {
    let members = || [caching("sda"), caching("sdb").in_role("journal")];
    let raid =
        ext4([volume(Raid, "RAID5", members()).with_setting("consistency_policy", "journal")]);
    for stack in [raid, fs("ext4", &["data=journal"]).on(members())] {
        assert_eq!(verdict_of(machine(stack.clone(), &["sda"])), "ok");
        assert_eq!(verdict_of(machine(stack, &["sdb"])), "unsafe no-flush");
    }
}

#[test]
fn a_journal_that_takes_part_in_only_some_commits_raises_no_alarm() {
    let stack = fs("xfs", &[]).on([caching("sda"), caching("sdb").in_role("log")]);
    let seldom_flushed = machine(stack, &[]).edit(|record| {
        let trial = record.host.methods.get_mut("fdatasync").unwrap();
        trial
            .effect
            .as_mut()
            .unwrap()
            .devices
            .get_mut("sdb")
            .unwrap()
            .flushes = 3;
    });
    assert_eq!(verdict_of(seldom_flushed), "ok");
}

#[test]
fn dm_integrity_may_answer_a_flush_with_fua_only_if_the_drive_has_that() {
    let over = |fua| {
        let drive = changed(caching("sda"), |drive| drive.fua = Some(fua));
        verdict_of(machine(
            ext4([volume(Integrity, "dm-integrity", [drive])]),
            &["sda"],
        ))
    };
    assert_eq!([over(true), over(false)], ["ok", "unsafe no-flush"]);
}

#[test]
fn a_cache_that_the_os_ignores_is_unsafe_unless_it_is_protected() {
    let ignored = || {
        changed(uncounted("sda"), |drive| {
            drive.flushes_off = Some("a policy".to_owned())
        })
    };
    assert_eq!(of(ext4([ignored()])), "unsafe no-flush");
    assert_eq!(protected(machine(ext4([ignored()]), &[])), "ok");
    let muted_over = |kind, drive| {
        let mut layer = volume(kind, "LVM", [drive]);
        layer.device = Some(Drive {
            counts_flushes: false,
            ..device("dm-0", WriteCache::WriteThrough)
        });
        machine(ext4([layer]), &[])
    };
    assert_eq!(
        verdict_of(muted_over(Volume, uncounted("sda"))),
        "unsafe no-flush"
    );
    assert_eq!(verdict_of(muted_over(Volume, writing_through("sda"))), "ok");
    assert_eq!(
        protected(muted_over(Thin, writing_through("sda"))),
        "unsafe no-flush"
    );
}

#[test]
fn no_battery_protects_the_page_cache_under_a_loop_device() {
    let image = volume(Image, "loop0", [ext4([writing_through("sda")])]);
    assert_eq!(
        protected(machine(fs("ext4", &["nobarrier"]).on([image]), &[])),
        "unsafe barriers-off"
    );
}

#[test]
fn memory_condemns_unless_another_member_may_hold_a_copy() {
    let cache = |mode| {
        volume(Cache, "bcache", [caching("sda"), memory().in_role("cache")])
            .with_setting("mode", mode)
    };
    for (stack, expected) in [
        (
            ext4([caching("sda"), memory().in_role("journal")]),
            "unsafe in-memory",
        ),
        (
            ext4([volume(Volume, "RAID0", [caching("sda"), memory()])]),
            "unsafe in-memory",
        ),
        (
            ext4([volume(Raid, "RAID1", [memory(), memory()])]),
            "unsafe in-memory",
        ),
        (
            ext4([volume(Raid, "RAID1", [caching("sda"), memory()])]),
            "warning member-in-memory",
        ),
        (ext4([cache("writeback")]), "unsafe in-memory"),
        (ext4([cache("writethrough")]), "warning member-in-memory"),
    ] {
        assert_eq!(of(stack), expected);
    }
}

#[test]
fn a_degraded_parity_set_is_doubted_unless_it_logs_its_parity() {
    let degraded = |level, policy| {
        let set = volume(Raid, level, [caching("sda"), caching("sdb")]);
        of(ext4([set
            .with_setting("degraded", "1")
            .with_setting("consistency_policy", policy)]))
    };
    assert_eq!(degraded("RAID5", "bitmap"), "warning raid-degraded");
    assert_eq!(
        [degraded("RAID5", "ppl"), degraded("RAID1", "resync")],
        ["ok", "ok"]
    );
}

#[test]
fn ext4_without_a_journal_depends_on_the_kernel_or_on_flushes_seen() {
    let bare = |drive| machine(ext4([drive]).with_setting("journal", "none"), &[]);
    assert_eq!(
        on_kernel("6.1.0-59-amd64", bare(uncounted("sda"))),
        "unsafe no-journal"
    );
    assert_eq!(
        on_kernel("6.8.0", bare(uncounted("sda"))),
        "warning no-journal"
    );
    assert_eq!(on_kernel("6.8.0", bare(caching("sda"))), "ok");
    assert_eq!(on_kernel("6.12.1", bare(uncounted("sda"))), "ok");
}

#[test]
fn an_external_journal_needs_the_data_drives_flushes_to_be_seen() {
    let split = |data, unflushed: &[&str]| {
        machine(
            ext4([data, caching("sdb").in_role("journal")]).with_setting("journal", "external"),
            unflushed,
        )
    };
    assert_eq!(
        on_kernel("6.12.1", split(caching("sda"), &["sda"])),
        "unsafe no-flush"
    );
    assert_eq!(
        on_kernel("6.12.1", split(uncounted("sda"), &[])),
        "warning external-journal"
    );
    assert_eq!(on_kernel("6.12.1", split(caching("sda"), &[])), "ok");
    assert_eq!(on_kernel("6.12.1", split(uncounted("sdb"), &[])), "ok");
    assert_eq!(on_kernel("7.3.0", split(uncounted("sda"), &[])), "ok");
}

#[test]
fn settings_that_take_a_promise_back_are_unsafe() {
    let zfs = |layer: Layer, sync| layer.with_setting("sync", sync).on([uncounted("sda")]);
    let tuned = |name| zfs(fs("zfs", &[]), "standard").with_setting(name, "1");
    for (stack, expected) in [
        (
            zfs(fs("zfs", &[]), "standard").with_setting("zfs_nocacheflush", "0"),
            "ok",
        ),
        (tuned("zfs_nocacheflush"), "unsafe barriers-off"),
        (tuned("zil_nocacheflush"), "unsafe barriers-off"),
        (tuned("zil_replay_disable"), "unsafe sync-disabled"),
        (
            ext4([zfs(Layer::new(Thin, "zvol"), "disabled")]),
            "unsafe zfs-sync-disabled",
        ),
        (
            ext4([zfs(Layer::new(Thin, "zvol"), "")]),
            "warning zfs-sync-unknown",
        ),
        (
            fs("overlay", &[]).on([zfs(fs("zfs", &[]), "disabled")]),
            "unsafe zfs-sync-disabled",
        ),
        (
            fs("bcachefs", &["journal_flush_disabled"]).on([caching("sda")]),
            "unsafe sync-disabled",
        ),
        (
            fs("f2fs", &["checkpoint=disable:0"]).on([caching("sda")]),
            "unsafe sync-disabled",
        ),
    ] {
        assert_eq!(of(stack), expected);
    }
}

#[test]
fn netbsds_journalled_ffs_is_doubted() {
    let with = |option: &str| {
        let machine = Synthetic::new("netbsd").commits(&[(crate::Method::FsyncRange, 900.0)]);
        verdict_of(machine.edit(|record| record.host.mount_options.push(option.to_owned())))
    };
    assert_eq!(
        [with("softdep"), with("log")],
        ["ok", "warning not-promised"]
    );
}
