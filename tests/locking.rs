//! `SharedFile`'s locking, under every order in which loom can run the threads.

#[path = "../src/durable/group_commit.rs"]
mod group_commit;
mod locks {
    pub use loom::sync::{Condvar, Mutex, MutexGuard};
}

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
// Loom runs one thread at a time, so the standard lock serves for the test's own notes.
use std::sync::{Arc, Mutex};

use group_commit::{Failure, GroupCommit, Log};

#[derive(Default)]
struct Drive {
    durable: Vec<u8>,
    batches: Vec<Vec<u8>>,
    is_syncing: bool,
}

struct FakeLog {
    drive: Arc<Mutex<Drive>>,
    /// Counted from one.
    failing_batch: Option<usize>,
}

impl Log for FakeLog {
    type Batch = Vec<u8>;
    type Error = &'static str;

    fn commit(&mut self, batch: &mut Vec<u8>) -> Result<(), &'static str> {
        {
            let mut drive = self.drive.lock().unwrap();
            assert!(!std::mem::replace(&mut drive.is_syncing, true));
            drive.batches.push(batch.clone());
        }
        loom::thread::yield_now();
        let mut drive = self.drive.lock().unwrap();
        drive.is_syncing = false;
        if self.failing_batch == Some(drive.batches.len()) {
            batch.clear();
            return Err("EIO");
        }
        drive.durable.append(batch);
        Ok(())
    }
}

/// Each thread commits its records in turn. Gives the drive as it is once they all have returned.
fn commit_from(threads: &[&'static [u8]], failing_batch: Option<usize>) -> Drive {
    let drive = Arc::new(Mutex::new(Drive::default()));
    let group = Arc::new(GroupCommit::new(FakeLog {
        drive: drive.clone(),
        failing_batch,
    }));
    let spawn = |&records: &&'static [u8]| {
        let (group, drive) = (group.clone(), drive.clone());
        loom::thread::spawn(move || {
            for &record in records {
                let outcome = group.commit(|batch| batch.push(record));
                let drive = drive.lock().unwrap();
                assert_eq!(outcome.is_ok(), drive.durable.contains(&record));
                let was_written = drive.batches.concat().contains(&record);
                assert!(!(was_written && outcome == Err(Failure::Earlier)));
            }
        })
    };
    let running: Vec<_> = threads.iter().map(spawn).collect();
    running
        .into_iter()
        .for_each(|thread| thread.join().unwrap());
    std::mem::take(&mut drive.lock().unwrap())
}

fn in_every_order(test: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(test);
}

#[test]
fn a_commit_returns_only_once_it_is_durable_and_syncs_are_shared() {
    static SHARED: AtomicBool = AtomicBool::new(false);
    in_every_order(|| {
        let mut drive = commit_from(&[&[1, 2], &[3], &[4]], None);
        SHARED.fetch_or(drive.batches.len() < 4, SeqCst);
        drive.durable.sort();
        assert_eq!(drive.durable, [1, 2, 3, 4]);
        assert!(drive.batches.iter().all(|batch| !batch.is_empty()));
    });
    assert!(SHARED.load(SeqCst));
}

#[test]
fn a_failed_sync_fails_all_who_waited_on_it_and_is_the_last() {
    for failing in [1, 2] {
        in_every_order(move || {
            let drive = commit_from(&[&[1, 2], &[3], &[4]], Some(failing));
            assert_eq!(drive.batches.len(), failing);
            assert_eq!(drive.durable, drive.batches[..failing - 1].concat());
        });
    }
}
