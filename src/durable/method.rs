//! The ways of getting a write to storage.

use std::fmt;
use std::str::FromStr;

/// A way of committing a write. Names follow PostgreSQL's `wal_sync_method` where it has one.
///
/// What a method promises depends on the OS: plain `fsync` is not durable on macOS. Unless you
/// have measured, use [`DEFAULT_METHOD`](crate::DEFAULT_METHOD).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Write, then `fsync` (Windows: `FlushFileBuffers`).
    Fsync,
    /// Write, then `fdatasync` (Windows: `NtFlushBuffersFileEx`, data only).
    Fdatasync,
    /// Write to a file opened `O_DSYNC` (Windows: `FILE_FLAG_WRITE_THROUGH`).
    OpenDatasync,
    /// Write to a file opened `O_SYNC`.
    OpenSync,
    /// Write, then `F_FULLFSYNC`: the durable method on macOS.
    FsyncWritethrough,
    /// Write, then `fsync_range` with `FDISKSYNC`: the durable method on NetBSD.
    FsyncRange,
    /// Write, then `F_BARRIERFSYNC`. Orders writes; **not durable**.
    BarrierFsync,
    /// `pwritev2` with `RWF_DSYNC`.
    RwfDsync,
    /// Store into a shared mapping, then `msync(MS_SYNC)`.
    Msync,
    /// Write, then a waiting `sync_file_range`. **Not durable.**
    SyncFileRange,
    /// Write only. **Not durable.**
    None,
}

impl Method {
    /// Every method, whether or not this platform has it.
    pub const ALL: &'static [Method] = &[
        Method::Fsync,
        Method::Fdatasync,
        Method::OpenDatasync,
        Method::OpenSync,
        Method::FsyncWritethrough,
        Method::FsyncRange,
        Method::BarrierFsync,
        Method::RwfDsync,
        Method::Msync,
        Method::SyncFileRange,
        Method::None,
    ];

    /// The name used in matrix files, records and on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Method::Fsync => "fsync",
            Method::Fdatasync => "fdatasync",
            Method::OpenDatasync => "open_datasync",
            Method::OpenSync => "open_sync",
            Method::FsyncWritethrough => "fsync_writethrough",
            Method::FsyncRange => "fsync_range",
            Method::BarrierFsync => "barrier_fsync",
            Method::RwfDsync => "rwf_dsync",
            Method::Msync => "msync",
            Method::SyncFileRange => "sync_file_range",
            Method::None => "none",
        }
    }

    /// Whether every write waits for the drive, rather than one call after all of them.
    pub const fn syncs_each_write(self) -> bool {
        matches!(
            self,
            Method::OpenDatasync | Method::OpenSync | Method::RwfDsync
        )
    }
}

/// The C names that people use for a method.
const ALIASES: &[(&str, Method)] = &[
    ("o_dsync", Method::OpenDatasync),
    ("o_sync", Method::OpenSync),
    ("f_fullfsync", Method::FsyncWritethrough),
    ("f_barrierfsync", Method::BarrierFsync),
];

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The text is not the name of a [`Method`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{name}` is not a sync method")]
pub struct UnknownMethod {
    name: String,
}

impl FromStr for Method {
    type Err = UnknownMethod;

    /// Ignores case, and takes `O_DSYNC`, `O_SYNC`, `F_FULLFSYNC` and `F_BARRIERFSYNC` too.
    fn from_str(text: &str) -> Result<Self, UnknownMethod> {
        let folded = text.trim().to_lowercase().replace(['-', ' '], "_");
        Method::ALL
            .iter()
            .map(|&method| (method.name(), method))
            .chain(ALIASES.iter().copied())
            .find(|(name, _)| *name == folded)
            .map(|(_, method)| method)
            .ok_or_else(|| UnknownMethod {
                name: text.to_owned(),
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip_and_c_names_are_understood() {
        for &method in Method::ALL {
            assert_eq!(method.name().parse(), Ok(method));
        }
        assert_eq!("O_DSYNC".parse(), Ok(Method::OpenDatasync));
        assert_eq!("Open_DataSync".parse(), Ok(Method::OpenDatasync));
        assert!("fsink".parse::<Method>().is_err());
    }
}
