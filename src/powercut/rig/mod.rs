//! A real filesystem on a loop device over a model drive with a volatile cache. Linux only.
//!
//! The drive is a FUSE server in a process of its own, which stays outside the mount namespace
//! and holds none of the mounts: a server that must unmount what it serves waits on itself for
//! ever. Everything else lives in a private namespace on a self-clearing loop device, so the
//! kernel takes it all down when the owner dies, however it dies.

// The only platform `cfg` outside `sys/`: the rig needs crates that are built for Linux alone.
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod of_this_os;

use serde::{Deserialize, Serialize};

pub(crate) use of_this_os::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
pub(crate) enum Filesystem {
    Ext4,
    Xfs,
    Btrfs,
}

impl Filesystem {
    pub fn name(self) -> &'static str {
        match self {
            Filesystem::Ext4 => "ext4",
            Filesystem::Xfs => "xfs",
            Filesystem::Btrfs => "btrfs",
        }
    }
}

/// The drive as the kernel sees it, and what to format it with.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Setup {
    pub filesystem: Filesystem,
    pub size: u64,
    pub sector_size: u32,
    /// `None` leaves the loop device's flag alone.
    pub rotational: Option<bool>,
}

/// How the drive answers a flush. By default it stores its cache, at once.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Behaviour {
    /// What a flush takes when the cache holds anything.
    pub flush_us: u64,
    /// That time swings between one and three times its value.
    pub drift: bool,
    /// Flushes return at once and store nothing.
    pub lie: bool,
    pub seed: u64,
}

/// What the drive's owner can tell it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    /// Only answer with the [`Status`].
    Report,
    /// Also sets the counters to zero.
    Behave(Behaviour),
    /// Pass `after` flushes, then fail `count`.
    Fail {
        after: u64,
        count: u64,
    },
    /// Pass `after` flushes, then hold the next until released.
    Hang {
        after: u64,
    },
    Release,
    /// Store the cache, even on a drive that lies.
    Persist,
    /// Lose the cache, and fail every request from now on.
    Cut,
    /// Pass `after` writes and flushes, then note what a cut would leave, but go on working, so
    /// that the kernel meets no error. With a seed, a random part of the cache survives.
    QuietCut {
        after: u64,
        seed: Option<u64>,
    },
    /// Come back with what the cut left. Nothing may be mounted.
    PowerOn,
    /// Remember the contents.
    Save,
    /// Go back to the remembered contents. Nothing may be mounted.
    Restore,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Status {
    pub flushes: u64,
    /// Held at this moment.
    pub hung_flushes: u64,
    pub writes: u64,
    pub bytes_written: u64,
    /// The power has been cut, quietly or not.
    pub cut: bool,
}
