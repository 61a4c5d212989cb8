//! The ways of getting a write to storage, and the table of facts about each.

use std::fmt;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::str::FromStr;

use crate::sys::{self, WriteSync};

/// What holds of a method wherever it is used. What each OS promises of it is in `model::promise`.
pub(crate) struct MethodFacts {
    name: &'static str,
    /// A C name that people also use for it, in lower case.
    alias: Option<&'static str>,
    /// The call or flag, as a report names it.
    pub call: &'static str,
    /// What stands in its place on Windows.
    pub windows_call: Option<&'static str>,
    pub mechanism: Mechanism,
    /// Whether this build has the call. The kernel or the filesystem may still refuse it.
    pub is_built: bool,
    /// Whether it stores all of a file's metadata along with the data.
    pub syncs_whole_file: bool,
    /// Of methods that are equally fast, the lowest is chosen. With `None` it is never chosen.
    pub preference: Option<u8>,
}

/// How a method gets a write to storage.
#[derive(Clone, Copy)]
pub(crate) enum Mechanism {
    /// One call after the writes. An empty range means the whole file.
    SyncCall(fn(&File, Range<u64>) -> io::Result<()>),
    /// The file is opened so that every write waits.
    OpenFlag(WriteSync),
    /// A write call of its own, which waits.
    WriteCall {
        name: &'static str,
        write: fn(&File, &[u8], u64) -> io::Result<usize>,
    },
    /// Requests to a ring: the writes, with a data sync linked to the last.
    Ring,
    /// Stores into a shared mapping, which is then synced.
    Mapping,
    /// Plain writes, and nothing more.
    NoSync,
}

/// Defines [`Method`], with a variant for each row.
macro_rules! methods {
    ($($(#[$doc:meta])* $variant:ident => $facts:expr,)*) => {
        /// A way of committing a write. Names follow PostgreSQL's `wal_sync_method` where it has one.
        ///
        /// What a method promises depends on the OS: plain `fsync` is not durable on macOS. Unless
        /// you have measured, use [`DEFAULT_METHOD`](crate::DEFAULT_METHOD).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Method {
            $($(#[$doc])* $variant,)*
        }

        impl Method {
            /// Every method, whether or not this platform has it.
            pub const ALL: &'static [Method] = &[$(Method::$variant),*];

            pub(crate) const fn facts(self) -> &'static MethodFacts {
                match self {
                    $(Method::$variant => &const { $facts },)*
                }
            }
        }
    };
}

// A new row goes last, since the C header numbers the methods in this order.
methods! {
    /// Write, then `fsync` (Windows: `FlushFileBuffers`).
    Fsync => MethodFacts {
        name: "fsync",
        alias: None,
        call: "fsync",
        windows_call: Some("FlushFileBuffers"),
        mechanism: Mechanism::SyncCall(|file, _| sys::fsync(file)),
        is_built: true,
        syncs_whole_file: true,
        preference: Some(4),
    },
    /// Write, then `fdatasync` (Windows: `NtFlushBuffersFileEx`, data only).
    Fdatasync => MethodFacts {
        name: "fdatasync",
        alias: None,
        call: "fdatasync",
        windows_call: Some("NtFlushBuffersFileEx"),
        mechanism: Mechanism::SyncCall(|file, _| sys::fdatasync(file)),
        is_built: sys::HAS_FDATASYNC,
        syncs_whole_file: false,
        preference: Some(3),
    },
    /// Write to a file opened `O_DSYNC` (Windows: `FILE_FLAG_WRITE_THROUGH`).
    OpenDatasync => MethodFacts {
        name: "open_datasync",
        alias: Some("o_dsync"),
        call: "O_DSYNC",
        windows_call: Some("FILE_FLAG_WRITE_THROUGH"),
        mechanism: Mechanism::OpenFlag(WriteSync::Data),
        is_built: sys::HAS_OPEN_DATASYNC,
        syncs_whole_file: false,
        preference: Some(5),
    },
    /// Write to a file opened `O_SYNC`.
    OpenSync => MethodFacts {
        name: "open_sync",
        alias: Some("o_sync"),
        call: "O_SYNC",
        windows_call: None,
        mechanism: Mechanism::OpenFlag(WriteSync::Full),
        is_built: sys::HAS_OPEN_SYNC,
        syncs_whole_file: false,
        preference: Some(6),
    },
    /// Write, then `F_FULLFSYNC`: the durable method on macOS.
    FsyncWritethrough => MethodFacts {
        name: "fsync_writethrough",
        alias: Some("f_fullfsync"),
        call: "F_FULLFSYNC",
        windows_call: None,
        mechanism: Mechanism::SyncCall(|file, _| sys::full_fsync(file)),
        is_built: sys::HAS_FULL_FSYNC,
        syncs_whole_file: true,
        preference: Some(1),
    },
    /// Write, then `fsync_range` with `FDISKSYNC`: the durable method on NetBSD.
    FsyncRange => MethodFacts {
        name: "fsync_range",
        alias: None,
        call: "fsync_range(FDISKSYNC)",
        windows_call: None,
        mechanism: Mechanism::SyncCall(sys::fsync_range),
        is_built: sys::HAS_FSYNC_RANGE,
        syncs_whole_file: true,
        preference: Some(2),
    },
    /// Write, then `F_BARRIERFSYNC`. Orders writes; **not durable**.
    BarrierFsync => MethodFacts {
        name: "barrier_fsync",
        alias: Some("f_barrierfsync"),
        call: "F_BARRIERFSYNC",
        windows_call: None,
        mechanism: Mechanism::SyncCall(|file, _| sys::barrier_fsync(file)),
        is_built: sys::HAS_BARRIER_FSYNC,
        syncs_whole_file: false,
        preference: None,
    },
    /// `pwritev2` with `RWF_DSYNC`.
    RwfDsync => MethodFacts {
        name: "rwf_dsync",
        alias: None,
        call: "RWF_DSYNC",
        windows_call: None,
        mechanism: Mechanism::WriteCall { name: "pwritev2", write: sys::pwrite_dsync },
        is_built: sys::HAS_PWRITE_DSYNC,
        syncs_whole_file: false,
        preference: Some(7),
    },
    /// Store into a shared mapping, then `msync(MS_SYNC)`.
    Msync => MethodFacts {
        name: "msync",
        alias: None,
        call: "msync(MS_SYNC)",
        windows_call: None,
        mechanism: Mechanism::Mapping,
        is_built: sys::HAS_MSYNC,
        syncs_whole_file: false,
        // It is durable, but changes how a program writes.
        preference: None,
    },
    /// Write, then a waiting `sync_file_range`. **Not durable.**
    SyncFileRange => MethodFacts {
        name: "sync_file_range",
        alias: None,
        call: "sync_file_range",
        windows_call: None,
        mechanism: Mechanism::SyncCall(|file, range| sys::sync_file_range(file, range, true)),
        is_built: sys::HAS_SYNC_FILE_RANGE,
        syncs_whole_file: false,
        preference: None,
    },
    /// Write only. **Not durable.**
    None => MethodFacts {
        name: "none",
        alias: None,
        call: "no sync",
        windows_call: None,
        mechanism: Mechanism::NoSync,
        is_built: true,
        syncs_whole_file: false,
        preference: None,
    },
    /// A write linked to a data sync, in one submission to io_uring. Needs the feature `io-uring`.
    IoUring => MethodFacts {
        name: "io_uring",
        alias: None,
        call: "io_uring",
        windows_call: None,
        mechanism: Mechanism::Ring,
        is_built: sys::HAS_IO_URING,
        syncs_whole_file: false,
        preference: Some(8),
    },
}

impl Method {
    /// The name used in matrix files, records and on the command line.
    pub const fn name(self) -> &'static str {
        self.facts().name
    }

    /// Whether every write waits for the drive, rather than one call after all of them.
    pub const fn syncs_each_write(self) -> bool {
        matches!(
            self.facts().mechanism,
            Mechanism::OpenFlag(_) | Mechanism::WriteCall { .. }
        )
    }

    /// Whether there is an OS on which a [`SyncFile`](crate::SyncFile) commits durably with it.
    pub(crate) const fn is_for_commits(self) -> bool {
        self.facts().preference.is_some()
    }

    /// Whether the call that writes is also the one that waits for the drive.
    pub(crate) const fn waits_in_write(self) -> bool {
        self.syncs_each_write() || matches!(self.facts().mechanism, Mechanism::Ring)
    }

    /// Fails if this build lacks the call, and says why.
    pub(crate) fn check_built(self, call: &str) -> io::Result<()> {
        match self.facts().mechanism {
            _ if self.facts().is_built => Ok(()),
            Mechanism::Ring => sys::Ring::new().map(drop),
            _ => Err(sys::absent(call)),
        }
    }

    /// The method that takes a whole file, metadata included, to stable storage where this one is
    /// the platform's default.
    pub(crate) const fn for_whole_files(self) -> Method {
        if self.facts().syncs_whole_file {
            self
        } else {
            Method::Fsync
        }
    }

    pub(crate) const fn uses_mapping(self) -> bool {
        matches!(self.facts().mechanism, Mechanism::Mapping)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The text is not the name of a [`Method`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownMethod {
    name: String,
}

impl fmt::Display for UnknownMethod {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}` is not a sync method", self.name)
    }
}

impl std::error::Error for UnknownMethod {}

impl FromStr for Method {
    type Err = UnknownMethod;

    /// Ignores case, and takes `O_DSYNC`, `O_SYNC`, `F_FULLFSYNC` and `F_BARRIERFSYNC` too.
    fn from_str(text: &str) -> Result<Self, UnknownMethod> {
        let folded = text.trim().to_lowercase().replace(['-', ' '], "_");
        let is_meant =
            |method: &Method| method.name() == folded || method.facts().alias == Some(&folded);
        Method::ALL
            .iter()
            .copied()
            .find(is_meant)
            .ok_or_else(|| UnknownMethod {
                name: text.to_owned(),
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_c_header_numbers_the_methods_in_their_order() {
        let names: Vec<_> = Method::ALL.iter().map(|method| method.name()).collect();
        assert_eq!(names, crate::configure::answer::METHOD_NAMES);
    }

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
