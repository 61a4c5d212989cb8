//! What every back end must do alike, with real calls. A call may be refused, but not go wrong.

use std::fs::{self, File};
use std::time::{Duration, Instant};

use super::*;

const MIB: u64 = 1 << 20;

fn new_file() -> (tempfile::TempDir, File) {
    // The system's own temporary directory can be a tmpfs that charges for a hole.
    let dir = tempfile::tempdir_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
    let how = Open {
        create: true,
        ..Open::default()
    };
    let file = open(&dir.path().join("file"), how).unwrap();
    (dir, file)
}

#[track_caller]
fn unless_refused<T>(result: io::Result<T>) -> Option<T> {
    result
        .inspect_err(|error| assert!(is_refusal(error), "{error}"))
        .ok()
}

#[test]
fn offsets_past_4_gib_do_not_wrap_round() {
    let (_dir, file) = new_file();
    let far = 4096 * MIB;
    make_sparse(&file, far).unwrap();
    assert_eq!(pwrite(&file, b"far", far).unwrap(), 3);
    let durable_write = unless_refused(pwrite_dsync(&file, b"!", far + 3)).unwrap_or(0);
    unless_refused(sync_file_range(&file, far..far + 4, true));
    unless_refused(fsync_range(&file, far..far + 4));
    unless_refused(advise(&file, far..far + 4, Advice::WillNeed));

    let mut read = [9; 8];
    let length = pread(&file, &mut read, far).unwrap();
    assert_eq!(read[..length], b"far!"[..3 + durable_write]);
    assert_eq!(pread(&file, &mut read, 0).unwrap(), 8);
    assert_eq!(read, [0; 8]);
    assert_eq!(pread(&file, &mut read, far + 4).unwrap(), 0);
}

#[test]
fn allocation_sets_the_length_unless_told_to_keep_it() {
    for (keep_size, length) in [(false, MIB), (true, 0)] {
        let (_dir, file) = new_file();
        if unless_refused(allocate(&file, MIB, keep_size)).is_some() {
            assert_eq!(file.metadata().unwrap().len(), length);
        }
    }
}

#[test]
fn a_clone_holds_the_same_bytes() {
    let (dir, file) = new_file();
    pwrite(&file, &[7; 5000], 0).unwrap();
    let copy = dir.path().join("copy");
    if unless_refused(clone_file(&file, &copy)).is_some() {
        assert_eq!(fs::read(copy).unwrap(), [7; 5000]);
    }
}

#[test]
fn only_a_directory_can_be_synced_as_one() {
    let (dir, _file) = new_file();
    sync_dir(dir.path()).unwrap();
    assert!(sync_dir(&dir.path().join("file")).is_err());
}

#[test]
fn a_private_directory_is_new_and_ours_to_use() {
    let dir = tempfile::tempdir().unwrap();
    let private = dir.path().join("private");
    create_private_dir(&private).unwrap();
    fs::write(private.join("file"), "x").unwrap();
    let again = create_private_dir(&private).unwrap_err();
    assert_eq!(again.kind(), io::ErrorKind::AlreadyExists);
}

#[test]
fn work_shows_as_cpu_time() {
    let total = || cpu_time().0 + cpu_time().1;
    let (before, start) = (total(), Instant::now());
    while total() <= before {
        assert!(start.elapsed() < Duration::from_secs(60));
    }
}

#[test]
fn only_a_directory_that_exists_has_free_space() {
    let dir = std::env::temp_dir().canonicalize().unwrap();

    assert!(free_space(&dir).unwrap() > 0);
    assert!(free_space(&dir.join("no such directory")).is_err());
}
