//! Advising the page cache, and looking into it.

use std::fs::File;
use std::io;
use std::ops::Range;
#[allow(unused_imports)]
use std::os::fd::AsRawFd;
use std::path::Path;

use super::{Mapping, probed};
use crate::sys::Advice;

#[cfg(have_posix_fadvise)]
unsafe extern "C" {
    #[cfg_attr(target_env = "gnu", link_name = "posix_fadvise64")]
    fn posix_fadvise(fd: i32, start: i64, length: i64, advice: i32) -> i32;
}

/// The call behind [`advise`].
pub(crate) const ADVISE_CALL: &str = if cfg!(have_f_rdadvise) {
    "F_RDADVISE or F_RDAHEAD"
} else {
    "posix_fadvise"
};

/// Tells the OS how a range will be used. An empty range runs to the end of the file.
pub(crate) fn advise(file: &File, range: Range<u64>, advice: Advice) -> io::Result<()> {
    if cfg!(have_f_rdadvise) {
        advise_by_fcntl(file, range, advice)
    } else {
        advise_by_posix(file, range, advice)
    }
}

probed! {
    if have_posix_fadvise, else "posix_fadvise that has an effect",
    fn advise_by_posix(file: &File, range: Range<u64>, advice: Advice) -> () {
        #[cfg(not(target_os = "netbsd"))]
        let [random, sequential, will_need, dont_need] = [
            libc::POSIX_FADV_RANDOM,
            libc::POSIX_FADV_SEQUENTIAL,
            libc::POSIX_FADV_WILLNEED,
            libc::POSIX_FADV_DONTNEED,
        ];
        // From its fcntl.h; the libc crate lacks them.
        #[cfg(target_os = "netbsd")]
        let [random, sequential, will_need, dont_need] = [1, 2, 3, 4];
        let advice = match advice {
            Advice::Sequential => sequential,
            Advice::Random => random,
            Advice::WillNeed => will_need,
            Advice::DontNeed => dont_need,
        };
        let (start, length) = (range.start as i64, (range.end - range.start) as i64);
        // SAFETY: the borrow keeps the descriptor open, and the call takes no pointers.
        super::returned(|| unsafe { posix_fadvise(file.as_raw_fd(), start, length, advice) })
    }
}

probed! {
    if have_f_rdadvise, else "F_RDADVISE",
    fn advise_by_fcntl(file: &File, range: Range<u64>, advice: Advice) -> () {
        let fd = file.as_raw_fd();
        let wanted = libc::radvisory {
            ra_offset: range.start as i64,
            ra_count: (range.end - range.start).try_into().unwrap_or(i32::MAX),
        };
        let ahead = i32::from(advice == Advice::Sequential);
        match advice {
            Advice::DontNeed => Err(crate::sys::absent("posix_fadvise")),
            // SAFETY: this command reads a `radvisory`, which outlives the call.
            Advice::WillNeed => super::checked(|| unsafe { libc::fcntl(fd, libc::F_RDADVISE, &raw const wanted) }),
            // SAFETY: this command takes an integer.
            _ => super::checked(|| unsafe { libc::fcntl(fd, libc::F_RDAHEAD, ahead) }),
        }
        .map(drop)
    }
}

/// Asks the OS to drop a clean file from its cache. It may not: see [`cached_share`].
pub(crate) fn evict(path: &Path) -> io::Result<()> {
    let file = File::options().read(true).write(true).open(path)?;
    if cfg!(have_posix_fadvise) {
        advise(&file, 0..0, Advice::DontNeed)
    } else {
        Mapping::new(&file, file.metadata()?.len())?.invalidate()
    }
}

probed! {
    /// The share of a file's first `length` bytes that is in the page cache, by `mincore`.
    ///
    /// FreeBSD's reports what is mapped rather than what is cached, so it would always say none.
    if not(any(target_os = "openbsd", target_os = "freebsd")), else "mincore that looks into the page cache",
    fn cached_share(file: &File, length: u64) -> f64 {
        let mapping = Mapping::new(file, length)?;
        let mut pages = vec![0u8; mapping.length.div_ceil(super::page_size())];
        // SAFETY: the range is our mapping, and `pages` has a byte for each of its pages.
        super::checked(|| unsafe {
            libc::mincore(mapping.start.cast(), mapping.length, pages.as_mut_ptr().cast())
        })?;
        Ok(pages.iter().filter(|&&page| page & 1 == 1).count() as f64 / pages.len() as f64)
    }
}

probed! {
    /// How many of a file's pages are waiting to be written, by `cachestat` (Linux 6.5).
    if target_os = "linux", else "cachestat",
    fn dirty_pages(file: &File) -> u64 {
        const CACHESTAT: libc::c_long = 451;
        let whole_file = [0u64; 2];
        let mut counts = [0u64; 5];
        // SAFETY: the arrays have the layout of `cachestat_range` and `cachestat`.
        super::checked(|| unsafe {
            libc::syscall(CACHESTAT, file.as_raw_fd(), whole_file.as_ptr(), counts.as_mut_ptr(), 0)
        })?;
        let [_cached, dirty, ..] = counts;
        Ok(dirty)
    }
}
