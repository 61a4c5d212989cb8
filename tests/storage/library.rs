//! The library on a drive that loses power or fails.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;

use syncprobe::{Error, Method, OpenOptions, SharedFile, SyncFile, replace};

use crate::common::drive::{Drive, wait_until};

const RECORD: u64 = 512;
/// A periodic commit of the journal would save what the code under test did not.
const FILESYSTEMS: [&str; 3] = [
    "--fs ext4 --mount-options commit=600",
    "--fs xfs",
    "--fs btrfs --mount-options commit=300",
];

/// Text that no other number gives.
fn contents_of(number: u64, length: u64) -> Vec<u8> {
    format!("{number:>15}\n")
        .repeat(length as usize / 16)
        .into()
}

fn open_log(drive: &Drive, options: OpenOptions) -> SharedFile {
    let dir = drive.seen_from_outside();
    let _ = fs::remove_file(dir.join("log"));
    options.open(dir.join("log")).unwrap().into()
}

/// Cuts the power under 16 threads, and counts the acknowledged records that are gone.
fn records_lost(drive: &Drive, options: OpenOptions) -> usize {
    let log = open_log(drive, options);
    let (next, acknowledged) = (AtomicU64::new(0), Mutex::new(Vec::new()));
    let commit_until_it_fails = || {
        // Without a sync nothing fails, so there must be an end.
        while let number @ ..20_000 = next.fetch_add(1, SeqCst) {
            match log.commit(&contents_of(number, RECORD), number * RECORD) {
                Ok(()) => acknowledged.lock().unwrap().push(number),
                Err(_) => break,
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(commit_until_it_fails);
        }
        wait_until("some commits", || acknowledged.lock().unwrap().len() > 200);
        drive.order("cut");
    });
    drop(log);
    drive.order("remount");
    let found = fs::read(drive.seen_from_outside().join("log")).unwrap();
    let is_lost = |&&number: &&u64| {
        let place = (number * RECORD) as usize..((number + 1) * RECORD) as usize;
        found.get(place) != Some(&contents_of(number, RECORD))
    };
    acknowledged.lock().unwrap().iter().filter(is_lost).count()
}

#[test]
fn a_shared_file_keeps_every_acknowledged_commit_through_a_power_cut() {
    for filesystem in FILESYSTEMS {
        let Some(drive) = Drive::start(&format!("{filesystem} --flush-us 1000")) else {
            continue;
        };
        let usual = OpenOptions::new(syncprobe::DEFAULT_METHOD);
        for options in [
            usual,
            usual.preallocate(16 << 20),
            usual.zero_fill(1 << 20).direct(true),
            OpenOptions::new(Method::OpenDatasync),
        ] {
            assert_eq!(records_lost(&drive, options), 0, "{filesystem} {options:?}");
        }
        let unsynced = OpenOptions::new(Method::None).zero_fill(1 << 20);
        assert!(records_lost(&drive, unsynced) > 0, "the cut loses nothing");
    }
}

#[test]
fn so_does_one_that_commits_through_io_uring() {
    if let Some(drive) = Drive::start("--flush-us 1000").filter(|_| crate::storage::has_io_uring())
    {
        assert_eq!(records_lost(&drive, OpenOptions::new(Method::IoUring)), 0);
    }
}

#[test]
fn a_failed_sync_fails_the_commits_that_wait_and_poisons_the_rest() {
    let Some(drive) = Drive::start("") else {
        return;
    };
    let log = open_log(
        &drive,
        OpenOptions::new(Method::Fdatasync).zero_fill(1 << 20),
    );
    log.commit(b"first", 0).unwrap();
    drive.order("hang");
    let errors: Vec<Error> = thread::scope(|scope| {
        let log = &log;
        let commit = |number| scope.spawn(move || log.commit(b"lost", number * RECORD));
        commit(1);
        drive.wait_for("hung_flushes", 1);
        // These come too late for the flush that hangs, and the next one fails.
        let waiting: Vec<_> = (2..=8).map(commit).collect();
        drive.order("fail 1");
        drive.order("release");
        let outcomes = waiting.into_iter().map(|thread| thread.join().unwrap());
        outcomes.map(Result::unwrap_err).collect()
    });
    let failed = errors.iter().find(|error| matches!(error, Error::Io(_)));
    let failed = failed.expect("one has the drive's own error");
    assert_eq!(failed.raw_os_error(), Some(5), "{failed}");
    assert!(failed.to_string().contains("/log: "), "{failed}");
    let flushes = drive.counter("flushes");
    assert!(matches!(log.commit(b"x", 0), Err(Error::Poisoned)));
    assert_eq!(
        drive.counter("flushes"),
        flushes,
        "the sync was tried again"
    );
}

/// Puts numbered versions in place until the power is cut. Gives the last that was acknowledged,
/// and what the file holds afterwards.
fn after_a_cut(drive: &Drive, put: fn(&Path, Vec<u8>) -> bool, versions: u64) -> (u64, Vec<u8>) {
    let path = drive.seen_from_outside().join("MANIFEST");
    replace(&path, contents_of(0, 20_000)).unwrap();
    let acknowledged = AtomicU64::new(0);
    thread::scope(|scope| {
        scope.spawn(|| {
            let done = (1..=versions).take_while(|&it| put(&path, contents_of(it, 20_000)));
            done.for_each(|version| acknowledged.store(version, SeqCst));
        });
        wait_until("some versions", || acknowledged.load(SeqCst) >= 3);
        drive.order("cut");
    });
    drive.order("remount");
    (acknowledged.into_inner(), fs::read(path).unwrap())
}

#[test]
fn a_replaced_file_is_whole_and_no_older_than_was_acknowledged_after_a_power_cut() {
    for filesystem in FILESYSTEMS {
        let Some(drive) = Drive::start(&format!("{filesystem} --flush-us 1000")) else {
            continue;
        };
        // Once with the cut after the last has returned, and then with it at any moment.
        for versions in [3, u64::MAX, u64::MAX, u64::MAX] {
            let (last, found) =
                after_a_cut(&drive, |path, new| replace(path, new).is_ok(), versions);
            let allowed = [last, last + 1].map(|version| contents_of(version, 20_000));
            assert!(allowed.contains(&found), "{filesystem}: after {last}");
        }
        let without_syncs = |path: &Path, new| {
            let draft = path.with_extension("new");
            fs::write(&draft, new)
                .and_then(|()| fs::rename(draft, path))
                .is_ok()
        };
        let (last, found) = after_a_cut(&drive, without_syncs, 3);
        assert_ne!(found, contents_of(last, 20_000), "the cut loses nothing");
    }
}

#[test]
fn sync_and_set_len_survive_a_power_cut_whatever_the_method() {
    for filesystem in FILESYSTEMS {
        let Some(drive) = Drive::start(filesystem) else {
            continue;
        };
        let path = || drive.seen_from_outside().join("log");
        let after_a_cut = || {
            drive.order("cut");
            drive.order("remount");
            fs::read(path()).unwrap()
        };
        for method in [Method::OpenDatasync, Method::SyncFileRange] {
            // As a process leaves it that ended before its sync.
            replace(path(), "").unwrap();
            fs::write(path(), "recovered").unwrap();
            SyncFile::open(path(), method).unwrap().sync().unwrap();
            assert_eq!(after_a_cut(), b"recovered", "{filesystem} {method}");

            let shared = SharedFile::from(SyncFile::open(path(), method).unwrap());
            shared.set_len(7).unwrap();
            drop(shared);
            assert_eq!(after_a_cut(), b"recover", "{filesystem} {method}");
        }
    }
}

#[test]
fn new_and_replaced_files_survive_a_power_cut_on_ext4_without_its_journal() {
    let Some(drive) = Drive::start("--fs ext4 --mount-options noload") else {
        return;
    };
    let dir = drive.seen_from_outside();
    let new = OpenOptions::new(Method::OpenDatasync).create_new(true);
    new.open(dir.join("log"))
        .unwrap()
        .commit(b"kept", 0)
        .unwrap();
    replace(dir.join("MANIFEST"), "first").unwrap();
    replace(dir.join("MANIFEST"), "second").unwrap();
    drive.order("cut");
    drive.order("remount");
    let dir = drive.seen_from_outside();
    assert_eq!(fs::read(dir.join("log")).unwrap(), b"kept");
    assert_eq!(fs::read(dir.join("MANIFEST")).unwrap(), b"second");
}
