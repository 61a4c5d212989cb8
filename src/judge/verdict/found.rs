//! A finding as a value. `report/verdict/` has the words for each cause.

use crate::Method;
use crate::model::findings::Code;
use crate::model::name::Name;
use crate::model::record::{Durability, Finding, Safety, Severity, WriteCache};
use crate::model::shortfall::Shortfall;
use crate::stats::Ratio;

#[derive(Clone, PartialEq)]
pub(crate) struct Found<C = Cause> {
    pub impact: Impact,
    pub code: Name<Code>,
    pub cause: C,
}

/// What a finding does to the durability of every cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Impact {
    /// Evidence that acknowledged data would be lost: no method is durable.
    NotDurable,
    /// A lack of evidence that it would be kept: no method can be called durable.
    Unknown,
    /// The directory is not `ok`, but each method is as durable as it was.
    Warning,
    Note,
}

impl Impact {
    pub(super) fn of<C>(self, code: Code, cause: C) -> Found<C> {
        let (impact, code) = (self, code.into());
        Found {
            impact,
            code,
            cause,
        }
    }

    pub fn severity(self) -> Severity {
        match self {
            Impact::NotDurable => Severity::Unsafe,
            Impact::Unknown | Impact::Warning => Severity::Warning,
            Impact::Note => Severity::Note,
        }
    }
}

impl From<Found<OfLayer>> for Found {
    fn from(
        Found {
            impact,
            code,
            cause,
        }: Found<OfLayer>,
    ) -> Self {
        let cause = Cause::Layer(cause);
        Found {
            impact,
            code,
            cause,
        }
    }
}

/// Where a variant holds nothing, the record has the facts.
#[derive(Clone)]
pub(crate) enum Cause {
    Layer(OfLayer),
    /// From the record's own verdict.
    Stored(Finding),
    StorageFailed,
    NotTried,
    Emulated(String),
    CacheProtected,
    /// With the OS's reason.
    NoDirectorySync(Option<String>),
    Unread,
    /// By its place in `links`.
    Link(usize),
    Shortfall(Method, Shortfall),
    LeftDirty(Method, OfCommits),
    SeldomWaited(Method, OfCommits),
    FasterThanAnyDrive {
        commit_ns: u64,
    },
    FasterThanItTurns {
        commit_ns: u64,
    },
    Busy,
    InsideDataDirectory(String),
    WriteLimit {
        bytes_per_s: u64,
    },
    Paused,
    BusyCpu {
        share: f64,
    },
    NoisyHost {
        share: f64,
    },
    CutShort {
        skipped: usize,
    },
    /// In commits a second, as is the next.
    Drift {
        low: f64,
        high: f64,
    },
    Burst {
        opening: f64,
        later: f64,
    },
    /// The control's method, and its speed over its twin's.
    Noisy(String, Ratio),
    Unsettled(CloseCall),
    NotCompared,
    /// Both have what is known of the platform's default method.
    NotPromised(Box<(Durability, Reason)>),
    NoDurableMethod(Box<(Durability, Reason)>),
    /// The grades are the stored one, and then today's.
    StoredVerdictHolds([Safety; 2]),
    TodaysRulesDecide([Safety; 2], Vec<Name<Code>>),
}

/// Why a method has its durability.
#[derive(Clone)]
pub(crate) enum Reason {
    /// A clause from the tables of promises and workloads.
    Documented(&'static str),
    NoVolatileCache,
    Shortfall(Method, Shortfall),
    Finding(Found),
    StoredVerdict,
}

/// How many of something there were, during so many commits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct OfCommits {
    pub count: u64,
    pub commits: u64,
}

#[derive(Clone)]
pub(crate) struct CloseCall {
    pub chosen: String,
    pub others: Vec<Method>,
    pub rounds: usize,
    pub had_all_its_rounds: bool,
}

/// A text is the name of the layer, or of the option or tunable, unless the variant says more.
#[derive(Clone, PartialEq)]
pub(crate) enum OfLayer {
    DecidedBy(&'static str, Subject),
    MaySendNoFlush(String),
    Unreliable(String, &'static str),
    UnidentifiedFilesystem,
    UnknownFilesystem(String),
    VolatileOverlay(String),
    /// The filesystem, and its option.
    SyncsOff(String, String),
    ZfsDiscardsItsLog(String),
    ZfsIgnoresSyncs,
    ZfsSyncUnread,
    NetBsdLog,
    AsyncFfs,
    AsyncUfs,
    WriteFilter {
        is_on: bool,
    },
    NoJournal(String),
    ExternalJournal,
    FlushesOff(FlushesOff, Cache<String>),
    TransientSnapshot,
    /// With the target in its table that is not known, if the table was read.
    UnknownMapping(String, Option<String>),
    /// With the number of members that it lacks.
    WriteHole(String, String),
    /// What is missing, and under which layer.
    Unseen(String, Option<String>),
    /// The set that may have a copy.
    MemberInMemory(String, Subject),
    /// With its role, such as `journal`.
    InMemory(Option<String>, Subject),
    DiskImage,
    FewFlushes(String, OfCommits),
    /// With its model.
    Drive(String, String, OfDrive),
}

/// The layer that a finding's evidence names.
#[derive(Clone, PartialEq)]
pub(crate) enum Subject {
    /// With the directory's own filesystem, if that is another.
    Filesystem(String, Option<String>),
    DeviceInMemory(String),
}

#[derive(Clone, PartialEq)]
pub(crate) enum OfDrive {
    TakesNoFlush,
    DecidedBy(&'static str),
    StorageSpace,
    Software,
    UnknownServer,
    WordOfASan,
    CacheUnread,
    /// With the cause that the record gives.
    CacheAssumed(String),
    InstanceStorage {
        is_temporary: bool,
    },
    Virtual(Option<WriteCache>),
}

/// A setting that keeps a layer from sending flushes on.
#[derive(Clone, PartialEq)]
pub(crate) enum FlushesOff {
    MountOption(String),
    ZfsTunable(String),
    /// With the cause, if the OS shows one, and whether it is kept in a file.
    Device(String, Option<String>, bool),
}

/// What a flush that is never sent leaves the data in. The most dangerous last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cache<Name> {
    /// This layer of ZFS syncs each write before it answers.
    SyncedBy(Name),
    None,
    Unknown,
    /// This drive's own, which a battery or a capacitor may protect.
    OfDrive(Name),
    /// This layer keeps data or its map in memory, which nothing protects.
    InMemory(Name),
}
