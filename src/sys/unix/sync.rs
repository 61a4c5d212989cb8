//! Opening, writing and syncing.
//!
//! After a sync has failed, do not call it again: the kernel may have dropped the dirty pages,
//! and the second call would succeed with the data gone.

use std::ffi::c_int;
use std::fs::{File, OpenOptions};
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use super::{checked, probed};
use crate::Method;
use crate::sys::{Open, WriteSync};

// Declared here where the libc crate lacks them for some OS, or gives them 32-bit offsets.
mod c {
    #[allow(unused_imports)]
    use std::ffi::{c_int, c_uint};

    unsafe extern "C" {
        #[cfg(have_fdatasync)]
        pub fn fdatasync(fd: c_int) -> c_int;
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

/// `open`. On macOS, direct I/O is `F_NOCACHE`.
pub(crate) fn open(path: &Path, how: Open) -> io::Result<File> {
    let sync = match how.each_write {
        Some(WriteSync::Data) => data_sync_flag()?,
        Some(WriteSync::Full) => full_sync_flag()?,
        None => 0,
    };
    let by_flag = how.direct && !cfg!(have_f_nocache);
    let file = OpenOptions::new()
        .read(true)
        .write(true)
        .create(how.create)
        .truncate(false)
        .custom_flags(sync | if by_flag { direct_flag()? } else { 0 })
        .open(path)?;
    if how.direct && !by_flag {
        bypass_cache(&file)?;
    }
    Ok(file)
}

probed! {
    if have_o_dsync, else "O_DSYNC",
    fn data_sync_flag() -> c_int { Ok(libc::O_DSYNC) }
}

probed! {
    if have_o_sync, else "O_SYNC",
    fn full_sync_flag() -> c_int { Ok(libc::O_SYNC) }
}

probed! {
    if have_o_direct, else "O_DIRECT",
    fn direct_flag() -> c_int { Ok(libc::O_DIRECT) }
}

probed! {
    if have_f_nocache, else "F_NOCACHE",
    fn bypass_cache(file: &File) -> () {
        // SAFETY: the borrow keeps the descriptor open, and this command takes an integer.
        checked(|| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_NOCACHE, 1) }).map(drop)
    }
}

/// The call behind [`pwrite`].
pub(crate) const PWRITE_CALL: &str = "pwrite";

probed! {
    /// One `pwrite`, which may be short or interrupted.
    if have_pwrite, else "pwrite",
    fn pwrite(file: &File, data: &[u8], offset: u64) -> usize { file.write_at(data, offset) }
}

probed! {
    /// One `pread`, which may be short or interrupted.
    if have_pread, else "pread",
    fn pread(file: &File, buffer: &mut [u8], offset: u64) -> usize { file.read_at(buffer, offset) }
}

probed! {
    /// One `pwritev2(RWF_DSYNC)`: that write alone is durable when it returns.
    if all(have_pwritev2, have_rwf_dsync), else "pwritev2 with RWF_DSYNC",
    fn pwrite_dsync(file: &File, data: &[u8], offset: u64) -> usize {
        const RWF_DSYNC: c_int = 2;
        let part = libc::iovec { iov_base: data.as_ptr().cast_mut().cast(), iov_len: data.len() };
        // SAFETY: `part` describes a live slice, which the call only reads.
        checked(|| unsafe { c::pwritev2(file.as_raw_fd(), &part, 1, offset as i64, RWF_DSYNC) })
            .map(|written| written as usize)
    }
}

/// `fsync`: the data and all metadata. On macOS and NetBSD it stops at the drive's cache.
pub(crate) fn fsync(file: &File) -> io::Result<()> {
    // SAFETY: the borrow keeps the descriptor open, and the call takes no pointers.
    checked(|| unsafe { libc::fsync(file.as_raw_fd()) }).map(drop)
}

probed! {
    /// `fdatasync`: the data, and the metadata needed to read it back. Timestamps may lag.
    if have_fdatasync, else "fdatasync",
    fn fdatasync(file: &File) -> () {
        // SAFETY: as for `fsync`.
        checked(|| unsafe { c::fdatasync(file.as_raw_fd()) }).map(drop)
    }
}

probed! {
    /// `F_FULLFSYNC`: `fsync`, then empty the drive's cache. Some volumes, such as SMB, refuse it.
    if have_f_fullfsync, else "F_FULLFSYNC",
    fn full_fsync(file: &File) -> () {
        // SAFETY: as for `fsync`.
        checked(|| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_FULLFSYNC) }).map(drop)
    }
}

probed! {
    /// `F_BARRIERFSYNC`: earlier writes reach the media before later ones, at some time.
    if have_f_barrierfsync, else "F_BARRIERFSYNC",
    fn barrier_fsync(file: &File) -> () {
        // SAFETY: as for `fsync`.
        checked(|| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_BARRIERFSYNC) }).map(drop)
    }
}

probed! {
    /// `fsync_range(FFILESYNC | FDISKSYNC)`. An empty range means the whole file.
    ///
    /// On FFS mounted `log`, only `FFILESYNC` with a length of its own reaches the journal. With
    /// `FDATASYNC`, or a length of zero, a commit can return without it (sys/ufs/ffs/ffs_vnops.c).
    if all(have_fsync_range, have_fdisksync), else "fsync_range with FDISKSYNC",
    fn fsync_range(file: &File, range: Range<u64>) -> () {
        const FFILESYNC: c_int = 0x20;
        const FDISKSYNC: c_int = 0x40;
        let range = if range.is_empty() { 0..file.metadata()?.len().max(1) } else { range };
        let (start, length) = (range.start as i64, (range.end - range.start) as i64);
        // SAFETY: as for `fsync`.
        checked(|| unsafe { c::fsync_range(file.as_raw_fd(), FFILESYNC | FDISKSYNC, start, length) })
            .map(drop)
    }
}

probed! {
    /// `sync_file_range`: starts writing pages out, and with `wait` sees them to the drive.
    /// No metadata and no flush, so never durable. An empty range runs to the file's end.
    if have_sync_file_range, else "sync_file_range",
    fn sync_file_range(file: &File, range: Range<u64>, wait: bool) -> () {
        let waits = libc::SYNC_FILE_RANGE_WAIT_BEFORE | libc::SYNC_FILE_RANGE_WAIT_AFTER;
        let flags = libc::SYNC_FILE_RANGE_WRITE | if wait { waits } else { 0 };
        let (start, length) = (range.start as i64, (range.end - range.start) as i64);
        // SAFETY: as for `fsync`.
        checked(|| unsafe { c::sync_file_range(file.as_raw_fd(), start, length, flags) }).map(drop)
    }
}

probed! {
    /// `syncfs`: every file of the filesystem, other programs' included.
    if have_syncfs, else "syncfs",
    fn syncfs(file: &File) -> () {
        // SAFETY: as for `fsync`.
        checked(|| unsafe { c::syncfs(file.as_raw_fd()) }).map(drop)
    }
}

/// Makes the names in a directory durable: `F_FULLFSYNC` where there is one, otherwise `fsync`.
///
/// On NetBSD they rest in the drive's cache until the next `fsync_range`, which needs a
/// descriptor open for writing.
pub(crate) fn sync_dir(path: &Path) -> io::Result<()> {
    let directory = OpenOptions::new()
        .read(true)
        .custom_flags(libc::O_DIRECTORY)
        .open(path)?;
    if cfg!(have_f_fullfsync) {
        full_fsync(&directory)
    } else {
        fsync(&directory)
    }
}

/// Whether this build has the method's call. The kernel or the filesystem may still refuse it.
pub(crate) fn is_built(method: Method) -> bool {
    match method {
        Method::Fsync | Method::None => true,
        Method::Fdatasync => cfg!(have_fdatasync),
        Method::OpenDatasync => cfg!(have_o_dsync),
        Method::OpenSync => cfg!(have_o_sync),
        Method::FsyncWritethrough => cfg!(have_f_fullfsync),
        Method::FsyncRange => cfg!(all(have_fsync_range, have_fdisksync)),
        Method::BarrierFsync => cfg!(have_f_barrierfsync),
        Method::RwfDsync => cfg!(all(have_pwritev2, have_rwf_dsync)),
        Method::Msync => cfg!(have_msync),
        Method::SyncFileRange => cfg!(have_sync_file_range),
    }
}
