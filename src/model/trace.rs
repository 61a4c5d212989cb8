//! What a program's own calls showed: the evidence of `trace`.
//!
//! Paths are absolute, with `\xNN` for a byte that is not UTF-8. Times are in microseconds, and a
//! moment counts from the program's start.

use serde::Serialize;

use super::workloads::commit::{Advance, FileState};
use crate::Method;

#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub dir: String,
    /// Whether writes to standard output were taken as acknowledgements.
    pub watches_acks: bool,
    pub acks: u64,
    pub elapsed_us: u64,
    /// `None` if the program's end was not seen.
    pub ending: Option<Ending>,
    pub was_interrupted: bool,
    /// The command had ended when a signal reached what it left running.
    pub ended_before_signal: bool,
    /// How many files and directories were changed, not counting scratch files or excluded ones.
    pub changed_files: u64,
    pub findings: Vec<Finding>,
    pub doubts: Vec<Doubt>,
    /// The most time first.
    pub sync_times: Vec<SyncTime>,
    pub busiest_log: Option<LogPattern>,
    pub timeline: Vec<Lane>,
    /// A few dozen calls in a row, from a run that has too many to tell apart in `timeline`.
    pub close_up: Vec<Lane>,
}

impl Trace {
    /// The calls that made something durable, among them writes that wait for the drive.
    pub fn syncs(&self) -> u64 {
        let durable = self.sync_times.iter().filter(|time| time.durable);
        durable.map(|time| time.count).sum()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(i32),
    /// By this signal, such as `SIGKILL`.
    Killed(String),
}

/// One system call of the program.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Step {
    pub call: String,
    /// As they were named at that moment.
    pub paths: Vec<String>,
    /// Such as `EIO`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub thread: u32,
    pub at_us: u64,
    /// Its place among all the starts and ends of calls. Unlike a time, it is never shared.
    #[serde(skip)]
    pub order: u64,
}

/// The most harmful first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Code {
    RenamedBeforeSync,
    AcknowledgedBeforeSync,
    DataUnsynced,
    NameUnsynced,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Code::RenamedBeforeSync => "renamed-before-sync",
            Code::AcknowledgedBeforeSync => "acknowledged-before-sync",
            Code::DataUnsynced => "data-unsynced",
            Code::NameUnsynced => "name-unsynced",
        }
    }
}

/// What a power cut could take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Change {
    Written,
    Resized,
    /// Written, and then perhaps dropped by the kernel when a sync failed.
    Dropped,
    /// Names were added to this directory, or removed from it.
    Entries,
    Created,
    Renamed,
    Linked,
    Removed,
}

impl Change {
    /// Whether it takes a sync of the file's directory, and not of the file.
    pub fn is_of_name(self) -> bool {
        use Change::*;
        matches!(self, Created | Renamed | Linked | Removed)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub code: Code,
    pub path: String,
    pub change: Change,
    /// The unsynced calls, or else the acknowledgements or renames that came too early.
    pub count: u64,
    /// Those that led to it, the first time that it happened.
    pub calls: Vec<Step>,
    /// Ctrl-C came sooner after the change than this program's syncs do.
    pub was_cut_short: bool,
}

/// Why the calls may not tell the whole story.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    /// This file was mapped shared and writable.
    Mapped(String),
    /// Requests went to the kernel through memory: by `io_uring_enter` or `io_submit`, as named.
    Asynchronous(String),
    /// `io_uring_setup` succeeded.
    RingSetUp,
    UnknownCall(String),
    /// A line of `strace`'s, shortened.
    Unreadable(String),
    /// A call succeeded that does not fit what was known of this path.
    LostTrack(String),
    /// This path is not as the calls would leave it.
    ChangedUnseen(String),
    /// This symbolic link leads out of the directory, to something that was written.
    LinksOut(String),
    /// This file was written through a descriptor that may or may not have `O_SYNC`.
    UnknownFlags(String),
    /// A thread acknowledged what another had written, while that one had more under way.
    SharedCommits,
    /// `strace` ended before all of the program had.
    Incomplete,
}

impl Doubt {
    /// The path or the call that it is about.
    pub fn subject(&self) -> Option<&String> {
        use Doubt::*;
        match self {
            Mapped(it) | Asynchronous(it) | UnknownCall(it) | Unreadable(it) | LostTrack(it)
            | ChangedUnseen(it) | LinksOut(it) | UnknownFlags(it) => Some(it),
            RingSetUp | SharedCommits | Incomplete => None,
        }
    }
}

/// The calls of one kind that synced one file.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct SyncTime {
    pub path: String,
    /// Such as `fdatasync` or `write with O_DSYNC`.
    pub call: String,
    /// False for `sync_file_range`, and for calls that failed.
    pub durable: bool,
    pub count: u64,
    pub total_us: u64,
    pub longest_us: u64,
}

/// How a file was typically committed to, in the terms of a matrix.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LogPattern {
    pub path: String,
    pub commits: u64,
    pub method: Method,
    pub state: FileState,
    /// Of each write.
    pub size: u64,
    /// In each commit.
    pub writes: u64,
    pub writers: u64,
    pub direct: bool,
    pub advance: Advance,
}

/// One row of a timeline.
#[derive(Clone, Debug)]
pub(crate) struct Lane {
    /// `None` for standard output.
    pub path: Option<String>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub activity: Activity,
    pub from_us: u64,
    pub to_us: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Activity {
    /// A write to a file, or a change of the names in a directory.
    Change,
    Sync,
    Ack,
    /// An acknowledgement that came before this file's sync.
    EarlyAck,
}
