//! The system calls, behind one interface for every OS.
//!
//! A wrapper issues the call that it is named for, or fails with [`io::ErrorKind::Unsupported`].
//! It never falls back to another call, and retries nothing but `EINTR`.
#![allow(unsafe_code)]

use std::io;

#[cfg(feature = "cli")]
pub(crate) mod child;
#[cfg(all(feature = "cli", target_os = "linux"))]
pub(crate) mod mounting;
mod optional_syncs;
#[cfg(feature = "cli")]
pub(crate) mod placement;
#[cfg(feature = "cli")]
pub(crate) mod tracing;

#[cfg(all(test, feature = "cli"))]
mod tests;
#[cfg(feature = "cli")]
mod volume;

cfg_if::cfg_if! {
    if #[cfg(windows)] {
        mod windows;
        pub(crate) use windows::*;
    } else {
        mod unix;
        pub(crate) use unix::*;
    }
}

cfg_if::cfg_if! {
    if #[cfg(all(
        feature = "io-uring",
        have_io_uring,
        target_os = "linux",
        any(
            target_arch = "x86_64",
            target_arch = "aarch64",
            target_arch = "riscv64",
            target_arch = "loongarch64",
            target_arch = "powerpc64"
        )
    ))] {
        mod ring;
        pub(crate) use ring::*;
    } else {
        mod no_ring;
        pub(crate) use no_ring::*;
    }
}

pub(crate) use optional_syncs::*;
#[cfg(feature = "cli")]
pub(crate) use volume::{Bus, Disk, Volume};

/// Defines a wrapper whose body is compiled only where its probe said yes. `flag` names a
/// constant that tells whether it did.
macro_rules! probed {
    ($(#[$doc:meta])* if $probe:meta, else $call:literal, $(flag $flag:ident,)?
     fn $name:ident($($argument:ident: $kind:ty),*) -> $output:ty $body:block) => {
        $(pub(crate) const $flag: bool = cfg!($probe);)?

        $(#[$doc])*
        pub(crate) fn $name($($argument: $kind),*) -> std::io::Result<$output> {
            #[cfg($probe)]
            return $body;
            #[cfg(not($probe))]
            {
                let _ = ($($argument,)*);
                Err(crate::sys::absent($call))
            }
        }
    };
}
use probed;

/// How to open a file. It is always opened for reading and writing, and never truncated.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Open {
    pub create: bool,
    /// Create it, and fail if it is there.
    pub create_new: bool,
    /// Bypass the page cache.
    pub direct: bool,
    pub each_write: Option<WriteSync>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WriteSync {
    /// `O_DSYNC`.
    Data,
    /// `O_SYNC`.
    Full,
}

/// How far a sync of its directory has taken a file's new name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NewName {
    #[allow(dead_code, reason = "Windows never says so")]
    Durable,
    /// It is durable once the file itself has been synced again.
    NeedsFileSync,
}

/// The mode of a file that only its owner can open.
const PRIVATE_MODE: u32 = 0o600;

/// Who may open a file that is about to be created.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DraftAccess {
    /// Only its owner, until `take_over_access`.
    Private,
    /// As for any new file with this mode.
    Mode(u32),
}

/// What a new file could not take over from the one that it was to replace.
#[derive(Debug)]
pub(crate) struct CannotKeep {
    pub what: &'static str,
    pub cause: io::Error,
}

impl CannotKeep {
    fn of(what: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| CannotKeep { what, cause }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Advice {
    Sequential,
    Random,
    WillNeed,
    DontNeed,
}

/// The error of a call that this build does not have.
pub(crate) fn absent(call: &str) -> io::Error {
    io::Error::new(
        io::ErrorKind::Unsupported,
        format!("this platform has no {call}"),
    )
}
