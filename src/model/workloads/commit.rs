//! `commit`: write to a log and sync, as an engine does for each transaction.

use super::descriptor::{Chart, Descriptor, Headline, MainQuestion, axes};
use crate::Method;
use crate::model::axis::{self, Axis};
use crate::model::name::named_enum;
use crate::model::params::Params;
use crate::support::units::{GIB, KIB, MIB};

pub(crate) const DESCRIPTOR: Descriptor = Descriptor {
    title: "Committing to a log",
    question: "Which way of committing to a log is safe and fastest?",
    operation: "commit",
    operations: "commits",
    axes: AXES,
    phrases: &[
        ("file", "zero-filled", "zero-filled log"),
        ("file", "append", "growing log"),
        ("file", "sparse", "sparse log"),
        ("file", "fallocated", "preallocated log"),
        ("file", "keep-size", "log that grows into reserved space"),
        ("size", "", "{} writes"),
        ("writes", "1", "1 write a commit"),
        ("writes", "", "{} writes a commit"),
        ("writers", "1", "1 writer"),
        ("writers", "", "{} writers"),
        ("log", "own", "a log for each writer"),
        ("log", "shared", "one shared log"),
        ("direct", "true", "direct I/O"),
        ("direct", "false", "buffered I/O"),
        ("advance", "next", "moving on through the log"),
        ("advance", "tail", "rewriting the last block"),
        ("advance", "fixed", "always the same block"),
        ("call", "lseek-write", "using lseek + write"),
        ("call", "", "using {}()"),
        ("reopen", "true", "reopened for each sync"),
        ("reopen", "false", "kept open"),
        ("log_size", "", "{} of log"),
    ],
    phases: &[WRITE_PHASE, SYNC_PHASE],
    share_of_time: 5.0,
    main_question: MainQuestion::Contenders,
    syncs_with: |params, _| params.method(),
    risk: |_| None,
    headline: Headline::Rate,
    charts: &[Chart::Latencies, Chart::Drift],
};

const WRITE_PHASE: &str = "write";
pub(crate) const SYNC_PHASE: &str = "sync";

pub(crate) const MOST_WRITES: u64 = 1024;
pub(crate) const MOST_WRITERS: u64 = 64;
pub(crate) const USUAL_LOG_SIZE: u64 = 16 * MIB;

axes! {
    METHOD => method: Method = axis::METHOD;
    FILE => file: FileState = Axis::one_of();
    SIZE => size: u64 = Axis::size(8 * KIB, 16 * MIB);
    WRITES => writes: u64 = Axis::count(1, 1, MOST_WRITES).titled("writes per commit");
    WRITERS => writers: u64 = Axis::count(1, 1, MOST_WRITERS).titled("concurrent writers");
    LOG => log: Log = Axis::one_of();
    DIRECT => direct: bool = Axis::flag();
    ADVANCE => advance: Advance = Axis::one_of();
    CALL => call: WriteCall = Axis::one_of();
    /// Whether the sync goes through a descriptor that is opened for it.
    REOPEN => reopen: bool = Axis::flag();
    /// It sets how much space a cell takes, rather than how the cell writes.
    LOG_SIZE => log_size: u64 = Axis::size(USUAL_LOG_SIZE, 64 * GIB).titled("size of the log");
}

named_enum! {
    /// What a log is like before the first commit reaches a block.
    enum FileState {
        ZeroFilled = "zero-filled",
        Append = "append",
        Sparse = "sparse",
        Fallocated = "fallocated",
        /// Allocated, yet growing.
        KeepSize = "keep-size",
    }
}

impl FileState {
    /// Whether each commit makes the file longer.
    pub fn grows(self) -> bool {
        matches!(self, FileState::Append | FileState::KeepSize)
    }
}

named_enum! {
    /// What the writers commit to.
    enum Log {
        /// A file for each.
        Own = "own",
        /// One file, with group commit: those that wait together share one sync.
        Shared = "shared",
    }
}

named_enum! {
    /// Where the next commit goes.
    enum Advance {
        Next = "next",
        /// To the same block several times, as when small commits fill a page.
        Tail = "tail",
        Fixed = "fixed",
    }
}

named_enum! {
    enum WriteCall {
        Pwrite = "pwrite",
        Write = "write",
        LseekWrite = "lseek-write",
    }
}

/// The commit that the verdict is about, with any method and into a log of any size: one buffered
/// 8 KiB write into a zero-filled log.
pub(crate) fn usual_pattern() -> Params {
    DESCRIPTOR.usual().without(LOG_SIZE)
}
