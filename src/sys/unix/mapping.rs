//! A shared mapping of a file.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::checked;

#[derive(Debug)]
pub(crate) struct Mapping {
    pub(super) start: *mut u8,
    pub(super) length: usize,
}

// SAFETY: the mapping is owned, and stores need `&mut self`.
unsafe impl Send for Mapping {}
// SAFETY: nothing that takes `&self` touches the mapped memory.
unsafe impl Sync for Mapping {}

pub(super) fn page_size() -> usize {
    // SAFETY: the call takes no pointers.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Makes a shared mapping that is only for reading, and drops it again.
pub(crate) fn map_for_reading(file: &File, length: u64) -> io::Result<()> {
    Mapping::with_access(file, length, libc::PROT_READ).map(drop)
}

impl Mapping {
    /// Maps the first `length` bytes, which the file must have.
    pub fn new(file: &File, length: u64) -> io::Result<Self> {
        Mapping::with_access(file, length, libc::PROT_READ | libc::PROT_WRITE)
    }

    fn with_access(file: &File, length: u64, access: c_int) -> io::Result<Self> {
        let length = usize::try_from(length).map_err(|_| io::ErrorKind::Unsupported)?;
        let fd = file.as_raw_fd();
        // SAFETY: the kernel picks the address, so nothing of ours is replaced.
        let start = unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                length,
                access,
                libc::MAP_SHARED,
                fd,
                0,
            )
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Mapping {
            start: start.cast(),
            length,
        })
    }

    /// Copies `data` in. A page that the storage cannot back is an error, not a crash.
    pub fn store(&mut self, data: &[u8], offset: u64) -> io::Result<()> {
        if offset.saturating_add(data.len() as u64) > self.length as u64 {
            return Err(io::Error::other("a store went past the end of the mapping"));
        }
        static HANDLER: Once = Once::new();
        HANDLER.call_once(survive_bus_errors);
        STORES_UNDER_WAY.fetch_add(1, Ordering::SeqCst);
        // SAFETY: the range was checked, and no reference into the mapping exists.
        unsafe {
            self.start
                .add(offset as usize)
                .copy_from_nonoverlapping(data.as_ptr(), data.len())
        };
        STORES_UNDER_WAY.fetch_sub(1, Ordering::SeqCst);
        if BUS_ERROR.load(Ordering::SeqCst) {
            return Err(io::Error::other(
                "SIGBUS: no space for a mapped page, or an I/O error",
            ));
        }
        Ok(())
    }

    /// `msync(MS_SYNC)` of the pages that hold `range`.
    pub fn sync(&self, range: Range<u64>) -> io::Result<()> {
        let first = range.start as usize / page_size() * page_size();
        self.msync(first..range.end as usize, libc::MS_SYNC)
    }

    pub(super) fn invalidate(&self) -> io::Result<()> {
        self.msync(0..self.length, libc::MS_SYNC | libc::MS_INVALIDATE)
    }

    fn msync(&self, range: Range<usize>, flags: c_int) -> io::Result<()> {
        let start = self.start.wrapping_add(range.start).cast();
        // SAFETY: the kernel checks the range, and the call changes no memory.
        checked(|| unsafe { libc::msync(start, range.len(), flags) }).map(drop)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and nothing refers to it.
        unsafe { libc::munmap(self.start.cast(), self.length) };
    }
}

static STORES_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
/// Stays set: some mapping now has a page that is no longer its file's.
static BUS_ERROR: AtomicBool = AtomicBool::new(false);
static PAGE_SIZE: AtomicUsize = AtomicUsize::new(0);

fn survive_bus_errors() {
    PAGE_SIZE.store(page_size(), Ordering::SeqCst);
    // SAFETY: zero is a valid `sigaction`, and the handler has the signature that SA_SIGINFO needs.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    }
}

/// Puts plain memory under the faulting store, so that it can finish and be reported.
extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    let size = PAGE_SIZE.load(Ordering::SeqCst);
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
    // SAFETY: the kernel passes a valid `info`. The page replaced is one that cannot be used.
    unsafe {
        let page = (*info).si_addr().map_addr(|address| address / size * size);
        if STORES_UNDER_WAY.load(Ordering::SeqCst) > 0
            && libc::mmap(page.cast(), size, access, flags, -1, 0) != libc::MAP_FAILED
        {
            BUS_ERROR.store(true, Ordering::SeqCst);
        } else {
            libc::signal(signal, libc::SIG_DFL);
        }
    }
}
