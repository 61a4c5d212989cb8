//! Ways of syncing that only some systems have. On every OS the probes alone decide which exist.
//!
//! After a sync has failed, do not call it again: the kernel may have dropped the dirty pages,
//! and the second call would succeed with the data gone.

use std::fs::File;
use std::ops::Range;
#[cfg(unix)]
#[allow(unused_imports)]
use {super::unix::checked, std::ffi::c_int, std::os::fd::AsRawFd};

use super::probed;

// Declared here where the libc crate lacks them for some OS, or gives them 32-bit offsets.
mod c {
    #[allow(unused_imports)]
    use std::ffi::{c_int, c_uint};

    unsafe extern "C" {
        #[cfg(have_fsync_range)]
        pub fn fsync_range(fd: c_int, how: c_int, start: i64, length: i64) -> c_int;
        #[cfg(have_sync_file_range)]
        pub fn sync_file_range(fd: c_int, start: i64, length: i64, flags: c_uint) -> c_int;
        #[cfg(have_syncfs)]
        pub fn syncfs(fd: c_int) -> c_int;
        #[cfg(all(have_pwritev2, have_rwf_dsync))]
        #[cfg_attr(target_env = "gnu", link_name = "pwritev64v2")]
        pub fn pwritev2(
            fd: c_int,
            parts: *const libc::iovec,
            count: c_int,
            at: i64,
            flags: c_int,
        ) -> isize;
    }
}

probed! {
    /// One `pwritev2(RWF_DSYNC)`: that write alone is durable when it returns.
    if all(have_pwritev2, have_rwf_dsync), else "pwritev2 with RWF_DSYNC", flag HAS_PWRITE_DSYNC,
    fn pwrite_dsync(file: &File, data: &[u8], offset: u64) -> usize {
        const RWF_DSYNC: c_int = 2;
        let part = libc::iovec { iov_base: data.as_ptr().cast_mut().cast(), iov_len: data.len() };
        // SAFETY: `part` describes a live slice, which the call only reads.
        checked(|| unsafe { c::pwritev2(file.as_raw_fd(), &part, 1, offset as i64, RWF_DSYNC) })
            .map(|written| written as usize)
    }
}

probed! {
    /// `F_FULLFSYNC`: `fsync`, then empty the drive's cache. Some volumes, such as SMB, refuse it.
    if have_f_fullfsync, else "F_FULLFSYNC", flag HAS_FULL_FSYNC,
    fn full_fsync(file: &File) -> () {
        // SAFETY: the borrow keeps the descriptor open, and the call takes no pointers.
        checked(|| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_FULLFSYNC) }).map(drop)
    }
}

probed! {
    /// `F_BARRIERFSYNC`: earlier writes reach the media before later ones, at some time.
    if have_f_barrierfsync, else "F_BARRIERFSYNC", flag HAS_BARRIER_FSYNC,
    fn barrier_fsync(file: &File) -> () {
        // SAFETY: the borrow keeps the descriptor open, and the call takes no pointers.
        checked(|| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_BARRIERFSYNC) }).map(drop)
    }
}

probed! {
    /// `fsync_range(FFILESYNC | FDISKSYNC)`. An empty range means the whole file.
    ///
    /// On FFS mounted `log`, only `FFILESYNC` with a length of its own reaches the journal. With
    /// `FDATASYNC`, or a length of zero, a commit can return without it (sys/ufs/ffs/ffs_vnops.c).
    if all(have_fsync_range, have_fdisksync), else "fsync_range with FDISKSYNC", flag HAS_FSYNC_RANGE,
    fn fsync_range(file: &File, range: Range<u64>) -> () {
        const FFILESYNC: c_int = 0x20;
        const FDISKSYNC: c_int = 0x40;
        let range = if range.is_empty() { 0..file.metadata()?.len().max(1) } else { range };
        let (start, length) = (range.start as i64, (range.end - range.start) as i64);
        // SAFETY: the borrow keeps the descriptor open, and the call takes no pointers.
        checked(|| unsafe { c::fsync_range(file.as_raw_fd(), FFILESYNC | FDISKSYNC, start, length) })
            .map(drop)
    }
}

probed! {
    /// `sync_file_range`: starts writing pages out, and with `wait` sees them to the drive.
    /// No metadata and no flush, so never durable. An empty range runs to the file's end.
    if have_sync_file_range, else "sync_file_range", flag HAS_SYNC_FILE_RANGE,
    fn sync_file_range(file: &File, range: Range<u64>, wait: bool) -> () {
        let waits = libc::SYNC_FILE_RANGE_WAIT_BEFORE | libc::SYNC_FILE_RANGE_WAIT_AFTER;
        let flags = libc::SYNC_FILE_RANGE_WRITE | if wait { waits } else { 0 };
        let (start, length) = (range.start as i64, (range.end - range.start) as i64);
        // SAFETY: the borrow keeps the descriptor open, and the call takes no pointers.
        checked(|| unsafe { c::sync_file_range(file.as_raw_fd(), start, length, flags) }).map(drop)
    }
}

probed! {
    /// `syncfs`: every file of the filesystem, other programs' included.
    if have_syncfs, else "syncfs",
    fn syncfs(file: &File) -> () {
        // SAFETY: the borrow keeps the descriptor open, and the call takes no pointers.
        checked(|| unsafe { c::syncfs(file.as_raw_fd()) }).map(drop)
    }
}
