//! The calls into C. Each is compiled in only where the probes found it.

use std::fs::File;
use std::io;

// SAFETY: these match their declarations in C, and none takes a pointer.
unsafe extern "C" {
    pub safe fn block_size() -> i32;
    #[cfg(have_fdatasync)]
    safe fn fdatasync(descriptor: i32) -> i32;
}

/// Syncs the file, and names the call that did it.
#[cfg(have_fdatasync)]
pub fn sync(file: &File) -> io::Result<&'static str> {
    match fdatasync(std::os::fd::AsRawFd::as_raw_fd(file)) {
        0 => Ok("fdatasync"),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Syncs the file, and names the call that did it.
#[cfg(not(have_fdatasync))]
pub fn sync(file: &File) -> io::Result<&'static str> {
    file.sync_all().map(|()| "File::sync_all")
}
