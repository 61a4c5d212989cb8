//! Unix. The probes decide which calls exist.

mod access;
mod cache;
mod draft;
mod mapping;
mod process;
mod space;
mod sync;
#[cfg(feature = "cli")]
#[cfg_attr(any(target_os = "linux", target_os = "android"), path = "linux.rs")]
mod volume;

use std::ffi::c_int;
use std::io;

use super::probed;

#[cfg(feature = "cli")]
pub(crate) use volume::*;
pub(crate) use {access::*, cache::*, draft::*, mapping::*, process::*, space::*, sync::*};

/// For calls that return -1 and set `errno`.
pub(super) fn checked<T: PartialEq + From<i8>>(mut call: impl FnMut() -> T) -> io::Result<T> {
    loop {
        let result = call();
        if result != T::from(-1) {
            return Ok(result);
        }
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}

/// For calls that return their error, and leave `errno` alone.
#[cfg(any(have_posix_fadvise, have_posix_fallocate))]
fn returned(mut call: impl FnMut() -> c_int) -> io::Result<()> {
    loop {
        match call() {
            0 => return Ok(()),
            libc::EINTR => {}
            code => return Err(io::Error::from_raw_os_error(code)),
        }
    }
}

/// Whether the error means "not here", rather than that the storage failed.
pub(crate) fn is_refusal(error: &io::Error) -> bool {
    // A seccomp filter answers EPERM for a call that it does not know.
    const REFUSALS: [c_int; 8] = [
        libc::ENOSYS,
        libc::EOPNOTSUPP,
        libc::ENOTSUP,
        libc::EINVAL,
        libc::ENOTTY,
        libc::ENODEV,
        libc::EXDEV,
        libc::EPERM,
    ];
    error.kind() == io::ErrorKind::Unsupported
        || error
            .raw_os_error()
            .is_some_and(|code| REFUSALS.contains(&code))
}

/// Whether the error is one that a failing drive or a damaged filesystem gives.
pub(crate) fn is_storage_error(error: &io::Error) -> bool {
    // Linux's filesystems say EUCLEAN, which no other OS has, for corruption.
    const EUCLEAN: c_int = 117;
    let errors = [
        libc::EIO,
        libc::EROFS,
        libc::ENXIO,
        libc::EBADMSG,
        libc::EILSEQ,
        libc::ETIMEDOUT,
    ];
    error.raw_os_error().is_some_and(|code| {
        errors.contains(&code) || (cfg!(target_os = "linux") && code == EUCLEAN)
    })
}

/// Whether the process ran out of memory or descriptors, which says nothing of the storage.
pub(crate) fn is_exhaustion(error: &io::Error) -> bool {
    matches!(
        error.raw_os_error(),
        Some(libc::ENOMEM | libc::EMFILE | libc::ENFILE)
    )
}
