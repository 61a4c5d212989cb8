//! ZFS and bcachefs, which `ci/stacks` cannot build.

use super::*;

/// Made under Linux 6.12 with OpenZFS 2.3, and cut down to what the verdict rests on.
fn recorded(stack: &str) -> Synthetic {
    let path = format!(
        "{}/tests/samples/stacks/{stack}.json",
        env!("CARGO_MANIFEST_DIR")
    );
    Synthetic::new("linux").edit(|record| *record = Record::load(path.as_ref()).unwrap())
}

fn trials(record: &mut Record) -> impl Iterator<Item = &mut Effect> {
    let of_methods = record.host.methods.values_mut();
    (of_methods.filter_map(|trial| trial.effect.as_mut())).chain(&mut record.host.growing_log)
}

fn zfs(members: impl IntoIterator<Item = Layer>) -> Layer {
    fs("zfs", &[]).with_setting("sync", "standard").on(members)
}

/// Each device is given as its name, the commits that it was sent, and its flushes.
fn counted(stack: Layer, devices: &[(&str, u64, u64)]) -> Synthetic {
    machine(stack, &[]).edit(|record| {
        for trial in trials(record) {
            for &(name, commits, flushes) in devices {
                let bytes = commits * (Effect::COMMIT_BYTES + 4096);
                trial
                    .devices
                    .insert(name.to_owned(), Counts { flushes, bytes });
            }
        }
    })
}

#[test]
fn real_pools_that_kept_every_commit_are_ok() {
    for stack in [
        "zfs",
        "zfs_striped",
        "zfs_five_vdevs",
        "zfs_five_vdevs_16_commits",
        "zfs_raidz",
        "zfs_slog",
        "zvol_nobarrier_sync_always",
        "bcachefs",
    ] {
        assert_eq!(verdict_of(recorded(stack)), "ok", "{stack}");
    }
    let five = standings(&recorded("zfs_five_vdevs_16_commits").judged());
    assert!(
        five[1..].iter().all(|member| member.ends_with("observed")),
        "{five:?}"
    );
}

#[test]
fn real_pools_that_lost_commits_are_unsafe() {
    for (stack, expected) in [
        ("zfs_sync_disabled", "unsafe zfs-sync-disabled"),
        ("zfs_zil_nocacheflush", "unsafe barriers-off"),
        ("zfs_slog_in_ram", "unsafe in-memory"),
        ("bcachefs_flush_disabled", "unsafe sync-disabled"),
    ] {
        assert_eq!(verdict_of(recorded(stack)), expected);
    }
}

#[test]
fn memory_in_a_bcachefs_condemns_it_only_if_it_is_known_to_hold_the_one_copy() {
    let with = |change: fn(Layer) -> Layer| {
        verdict_of(recorded("bcachefs_read_cache_in_ram").edit(|record| {
            let stack = change(record.host.layers().into_owned());
            record.host.set_stack(stack);
        }))
    };
    // The record is from before a member's `durability` was read.
    assert_eq!(with(|stack| stack), "warning member-in-memory");
    assert_eq!(
        with(|stack| stack.with_setting("copies", "yes")),
        "warning member-in-memory"
    );
    assert_eq!(
        with(|stack| stack.with_setting("copies", "no")),
        "unsafe in-memory"
    );
    let without_the_cache = |mut stack: Layer| {
        stack.below.pop();
        stack.with_setting("copies", "no")
    };
    assert_eq!(with(without_the_cache), "ok");
}

#[test]
fn one_member_of_a_real_pool_that_gets_no_flushes_is_found() {
    for member in ["vda", "vdb", "vdc", "vdd", "sda"] {
        let muted = recorded("zfs_five_vdevs_16_commits").edit(|record| {
            trials(record).for_each(|trial| trial.devices.get_mut(member).unwrap().flushes = 0);
        });
        let mut doubted = standings(&muted.judged());
        doubted.retain(|layer| layer.ends_with("doubtful"));
        assert_eq!(doubted, [format!("{member}: doubtful")]);
    }
}

#[test]
fn the_flushes_of_a_pools_members_must_add_up_to_the_commits() {
    let mirror = |one, other| volume(Raid, "mirror", [caching(one), caching(other)]);
    let mirrors = |[a, b, c, d]: [u64; 4]| {
        let counts = [("a", 8, a), ("b", 8, b), ("c", 8, c), ("d", 8, d)];
        verdict_of(counted(zfs([mirror("a", "b"), mirror("c", "d")]), &counts))
    };
    assert_eq!(mirrors([8, 8, 8, 8]), "ok");
    assert_eq!(mirrors([4, 4, 4, 4]), "warning flush-unseen");
    assert_eq!(mirrors([8, 0, 8, 8]), "unsafe no-flush");
    assert_eq!(mirrors([0, 0, 0, 0]), "unsafe no-flush");
    let partitions_of_one_drive = zfs([caching("a"), caching("a")]);
    assert_eq!(
        verdict_of(counted(partitions_of_one_drive, &[("a", 16, 8)])),
        "warning flush-unseen"
    );
}

#[test]
fn a_pools_logs_take_the_commits_for_its_other_members() {
    let two_logs = zfs([
        caching("a"),
        caching("b").in_role("log"),
        caching("c").in_role("log"),
    ]);
    let record = counted(two_logs.clone(), &[("a", 90, 0), ("b", 8, 8), ("c", 8, 8)]).judged();
    assert_eq!(record.verdict.safety, Safety::Ok);
    assert_eq!(standings(&record)[2], "b (log), c (log): observed");
    assert_eq!(
        verdict_of(counted(two_logs, &[("a", 0, 0), ("b", 8, 8), ("c", 8, 0)])),
        "unsafe no-flush"
    );
    let protected_log = zfs([caching("a"), writing_through("b").in_role("log")]);
    assert_eq!(
        verdict_of(counted(protected_log, &[("a", 90, 0), ("b", 16, 0)])),
        "ok"
    );
}

#[test]
fn with_sync_always_zfs_needs_no_barriers_above_it_but_must_flush_its_drives() {
    let zvol = |sync| volume(Thin, "zvol", [caching("sda")]).with_setting("sync", sync);
    let image = |sync| {
        volume(
            Image,
            "loop0",
            [zfs([caching("sda")]).with_setting("sync", sync)],
        )
    };
    for lower in [zvol, image] {
        let on = |lower, unflushed| {
            verdict_of(machine(fs("ext4", &["nobarrier"]).on([lower]), unflushed))
        };
        assert_eq!(on(lower("always"), &[]), "ok");
        assert_eq!(on(lower("standard"), &[]), "unsafe barriers-off");
        assert_eq!(on(lower("always"), &["sda"]), "unsafe no-flush");
    }
    assert_eq!(
        of(ext4([zvol("always").with_setting("zfs_nocacheflush", "1")])),
        "unsafe barriers-off"
    );
}
