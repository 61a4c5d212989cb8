//! Verdicts on real filesystems.

use std::process::Stdio;

use super::{Bench, assert_verdict, cell};
use crate::common::drive::Drive;
use crate::common::{SYNCPROBE, assert_exit, has_tool, message, stdout};

const BRIEF: &str = "rounds = 4\n[[group]]\nmethod = ['fdatasync', 'sync_file_range', 'none']\nsize = '4KiB'\nlog_size = '256KiB'";

#[test]
fn flushes_are_observed_on_each_filesystem() {
    for filesystem in ["ext4", "xfs", "btrfs"] {
        let Some(drive) = Drive::start(&format!("--fs {filesystem} --rotational")) else {
            return;
        };
        let bench = Bench::new(BRIEF);
        assert_exit(&bench.on(&drive, "run", ""), 0);
        let record = bench.record();
        assert_verdict(&record, "ok", Some("virtual-disk"));
        assert_eq!(
            record["host"]["drives"][0]["name"],
            drive.dev.file_name().unwrap().to_str().unwrap()
        );
        assert_eq!(
            cell(&record, "method", "fdatasync")["durability"],
            "flush-observed",
            "{filesystem}"
        );
        assert_eq!(
            cell(&record, "method", "sync_file_range")["durability"],
            "not-durable"
        );
        assert_exit(&bench.on(&drive, "check", "--time 1s"), 0);
        assert!(drive.names().is_empty());
    }
}

#[test]
fn barriers_off_are_unsafe_unless_the_cache_is_protected() {
    let Some(drive) = Drive::start("--mount-options nobarrier") else {
        return;
    };
    let bench = Bench::new(BRIEF);
    let output = bench.on(&drive, "run", "");
    assert_exit(&output, 0);
    assert!(stdout(&output).contains("nobarrier") && stdout(&output).contains("fdatasync"));
    assert_verdict(&bench.record(), "unsafe", Some("barriers-off"));
    assert_exit(&bench.on(&drive, "check", "--allow-unknown --time 1s"), 1);
    assert_exit(&bench.on(&drive, "check", "--cache protected --time 1s"), 0);
    assert_verdict(&bench.record(), "ok", Some("cache-protected"));
}

/// Each mount is made in the drive's private namespace, and goes with it.
#[test]
fn what_lies_beneath_a_mount_decides() {
    let overlay =
        "mkdir l u w && mount -t overlay overlay -o lowerdir=$PWD/l,upperdir=$PWD/u,workdir=$PWD/w";
    let image = "mkdir t && mount -t tmpfs t t && truncate -s 64M t/image && mkfs.ext4 -q t/image && mount -o loop t/image top";
    // Detached while in use, so that each goes when the mount does.
    let pair = "mkdir t && mount -t tmpfs t t && truncate -s 200M a t/b && set -- $(losetup -f --show a) $(losetup -f --show t/b) && \
        mkfs.btrfs -q -d single -m raid1 $@ && mount -o device=$2 $1 top; status=$?; losetup -d $@; exit $status";
    for (mount, safety, code) in [
        (
            "mount -t tmpfs t top".to_owned(),
            "unsafe",
            Some("in-memory"),
        ),
        (
            "mount -t ramfs t top".to_owned(),
            "unsafe",
            Some("in-memory"),
        ),
        (image.to_owned(), "unsafe", Some("in-memory")),
        (
            format!("{image} && rm t/image"),
            "unsafe",
            Some("in-memory"),
        ),
        (pair.to_owned(), "unsafe", Some("in-memory")),
        (
            format!("{overlay},volatile top"),
            "unsafe",
            Some("volatile-overlay"),
        ),
        (format!("{overlay} top"), "ok", None),
        ("mkdir b && mount --bind b top".to_owned(), "ok", None),
    ] {
        let Some(drive) = Drive::start("") else {
            return;
        };
        assert_exit(
            &drive.shell(&format!("cd \"$MNT\" && mkdir top && {mount}")),
            0,
        );
        let bench = Bench::new(BRIEF);
        let on_top = |subcommand| {
            bench
                .arm(
                    drive.syncprobe(),
                    subcommand,
                    drive.mnt.join("top"),
                    "--time 2s",
                )
                .output()
                .unwrap()
        };
        assert_exit(&on_top("run"), 0);
        assert_verdict(&bench.record(), safety, code);
        assert_exit(&on_top("check"), i32::from(safety == "unsafe"));
    }
}

#[test]
fn a_fuse_filesystem_is_unknown_and_does_not_pass_unless_allowed() {
    let Some(drive) = Drive::start("").filter(|_| has_tool("bindfs")) else {
        return;
    };
    let mount = r#"cd "$MNT" && mkdir below top && bindfs below top"#;
    assert_exit(&drive.shell(mount), 0);
    let bench = Bench::new(BRIEF);
    let on_top = |subcommand, flags| {
        let mut command = bench.arm(drive.syncprobe(), subcommand, drive.mnt.join("top"), flags);
        command.output().unwrap()
    };
    assert_exit(&on_top("run", ""), 0);
    let record = bench.record();
    assert_verdict(&record, "warning", Some("decided-elsewhere"));
    assert_eq!(
        cell(&record, "method", "fdatasync")["durability"],
        "unknown"
    );
    assert_exit(&on_top("check", "--time 1s"), 4);
    assert_exit(&on_top("check", "--time 1s --allow-unknown"), 0);
    assert_exit(&drive.shell(r#"umount "$MNT/top""#), 0);
}

#[test]
fn journalled_data_raises_no_false_alarm_and_hides_no_true_one() {
    let Some(drive) = Drive::start("--mount-options data=journal") else {
        return;
    };
    let bench = Bench::new(BRIEF);
    assert_exit(&bench.on(&drive, "run", ""), 0);
    assert_verdict(&bench.record(), "ok", None);

    if has_tool("strace") {
        let muted = bench.traced(
            drive.command("strace"),
            "-e trace=fdatasync -e inject=fdatasync:retval=0",
        );
        assert_exit(
            &bench
                .arm(muted, "check", &drive.mnt, "--time 2s")
                .output()
                .unwrap(),
            1,
        );
        assert_verdict(&bench.record(), "unsafe", Some("sync-does-nothing"));
    }
}

#[test]
fn syncs_that_do_nothing_are_unsafe_even_beside_a_neighbour_that_flushes() {
    let Some(drive) = Drive::start("--flush-us 1000").filter(|_| has_tool("strace")) else {
        return;
    };
    let mut neighbour = drive.command(SYNCPROBE);
    let mut neighbour = neighbour
        .args(["powercut", "write"])
        .arg(&drive.mnt)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    drive.wait_for("flushes", 100);
    let bench = Bench::new(BRIEF);

    let honest = bench.on(&drive, "run", "");
    let record = bench.record();
    let muted = |subcommand, flags| {
        let strace = bench.traced(
            drive.command("strace"),
            "-e trace=fdatasync -e inject=fdatasync:retval=0",
        );
        bench
            .arm(strace, subcommand, &drive.mnt, flags)
            .output()
            .unwrap()
    };
    let (check, run) = (
        // Too short for the trials that a verdict can usually do without.
        muted("check", "--cache protected --time 400ms"),
        muted("run", ""),
    );
    neighbour.kill().unwrap();
    neighbour.wait().unwrap();

    assert!(message(&honest).contains("busy with other work"));
    assert_verdict(&record, "ok", Some("busy"));
    assert_eq!(
        cell(&record, "method", "fdatasync")["durability"],
        "documented"
    );
    assert_eq!(cell(&record, "method", "none")["durability"], "not-durable");
    assert_exit(&check, 1);
    assert_exit(&run, 0);
    assert_verdict(&bench.record(), "unsafe", None);
}

/// With journalled data no page shows it, and a neighbour can make up the drive's counts.
#[test]
fn a_sync_that_does_nothing_is_seen_not_to_wait() {
    let Some(drive) = Drive::start("--flush-us 1000").filter(|_| has_tool("cc")) else {
        return;
    };
    let bench = Bench::new(BRIEF);
    let library = bench.path("mute.so");
    let build = format!(
        "echo 'int fdatasync(int fd) {{ return 0; }}' | cc -shared -xc -o '{}' -",
        library.display()
    );
    assert_exit(&drive.shell(&build), 0);
    let mut check = bench.arm(drive.syncprobe(), "check", &drive.mnt, "--time 2s");
    assert_exit(&check.env("LD_PRELOAD", library).output().unwrap(), 1);
    let record = bench.record();
    let share_that_waited = |method: &str| {
        let effect = &record["host"]["methods"][method]["effect"];
        effect["waited"].as_f64().unwrap() / effect["commits"].as_f64().unwrap()
    };
    assert_eq!(share_that_waited("fsync"), 1.0);
    assert!(share_that_waited("fdatasync") < 1.0);
}

#[test]
fn direct_writes_smaller_than_a_sector_are_unsupported() {
    let Some(drive) = Drive::start("--sector 4096") else {
        return;
    };
    let bench = Bench::new(
        "rounds = 2\n[[group]]\nmethod = 'open_sync'\ndirect = true\nsize = [1024, 4096]\nlog_size = '64KiB'",
    );
    assert_exit(&bench.on(&drive, "run", ""), 0);
    let record = bench.record();
    assert!(
        cell(&record, "size", 1024)["reason"]
            .as_str()
            .unwrap()
            .contains("multiple of 4 KiB")
    );
    assert_eq!(cell(&record, "size", 4096)["status"], "measured");
}

#[test]
fn etcds_limits_fail_a_slow_drive_and_do_not_pass_on_few_samples() {
    let Some(drive) = Drive::start("--flush-us 30000") else {
        return;
    };
    let bench = Bench::new("");
    let output = bench.on(&drive, "check", "--profile etcd --time 4s");
    assert_exit(&output, 1);
    assert!(
        ["under 10.0 ms", "at least 50.0/s", "burst"]
            .iter()
            .all(|part| stdout(&output).contains(part))
    );
    assert_exit(&bench.on(&drive, "check", "--p99 10s --time 3s"), 4);
}
