//! What a system call can do, in the few terms that bear on durability.

use std::ops::{Range, RangeInclusive};

use super::line::Descriptor;
use crate::sys::tracing::OpenFlags;

/// A path as a call gives it.
#[derive(Debug)]
pub(crate) struct Place<'a> {
    /// What a relative path starts from. `None` for the working directory.
    pub from: Option<Descriptor<'a>>,
    pub path: Vec<u8>,
}

#[derive(Debug)]
pub(crate) enum Action<'a> {
    /// A change to the file that the descriptor stands for, or a sync of it.
    OnFile(Descriptor<'a>, FileAction),
    OnNames(NameAction<'a>),
    OnDescriptors(DescriptorAction<'a>),
    OnThread(ThreadAction<'a>),
    Open(Place<'a>, Opening),
    Truncate(Place<'a>, u64),
    /// Sets a file's times, which then say nothing of its contents.
    Touch(Place<'a>),
    SyncEverything,
    SyncMapping(Range<u64>),
    /// Makes these addresses writable.
    Unprotect(Range<u64>),
    SetUpRing,
    /// Hands the kernel requests that `strace` does not show.
    Submit,
    Nothing,
    Unknown,
}

#[derive(Debug)]
pub(crate) enum FileAction {
    /// The call returns how many bytes. Without an offset, they go to the file's position.
    Write {
        offset: Option<u64>,
        appends: bool,
        syncs: bool,
    },
    /// Gives the file other contents, with no write that `O_SYNC` would wait for.
    Overwrite,
    Resize(u64),
    Allocate {
        end: u64,
        keeps_size: bool,
    },
    /// `fsync` or `fdatasync`.
    Sync,
    /// `sync_file_range`, which makes nothing durable.
    StartWriteback,
    SyncFilesystem,
    Map {
        length: u64,
        offset: u64,
        is_writable: bool,
    },
    UnknownControl,
}

#[derive(Debug)]
pub(crate) enum NameAction<'a> {
    Make(Place<'a>, Kind),
    Remove(Place<'a>),
    Rename(Place<'a>, Place<'a>),
    Exchange(Place<'a>, Place<'a>),
    Link {
        from: Place<'a>,
        to: Place<'a>,
        follows: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    File,
    Directory,
    Symlink(Vec<u8>),
    /// A socket, a pipe or a device.
    Special,
}

#[derive(Debug)]
pub(crate) enum DescriptorAction<'a> {
    Close {
        numbers: RangeInclusive<i32>,
        unshares: bool,
    },
    SetCloseOnExec(RangeInclusive<i32>, bool),
    Duplicate {
        of: Descriptor<'a>,
        closes_on_exec: bool,
    },
    SetFlags(i32, OpenFlags),
    Seek(i32, Option<u64>),
}

#[derive(Debug)]
pub(crate) enum ThreadAction<'a> {
    Spawn(Shared),
    Unshare(Shared),
    Exec,
    ChangeDirectory(Place<'a>),
    ChangeRoot(Place<'a>),
    /// Maps this many bytes that are no shared view of a file.
    MapPrivately(u64),
    Remap {
        from: u64,
        length: u64,
    },
}

/// What a new thread has in common with its parent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shared {
    pub descriptors: bool,
    pub directories: bool,
    pub memory: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Opening {
    pub flags: OpenFlags,
    pub is_read_only: bool,
    pub is_write_only: bool,
    pub creates: bool,
    pub must_be_new: bool,
    pub truncates: bool,
    /// `O_TMPFILE`.
    pub is_unnamed: bool,
    pub closes_on_exec: bool,
}
