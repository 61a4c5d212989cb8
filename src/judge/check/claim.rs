//! What a pass of `check` would assert, and what was seen of it. `report/check/` has the words.

use std::time::Duration;

use crate::model::findings::Code;
use crate::model::gate::Evidence;
use crate::model::name::Name;
use crate::model::record::{Durability, Ending};

#[derive(Debug)]
pub(crate) struct Claim {
    pub criterion: Criterion,
    /// The link that it is about, if it is not about the directory itself.
    pub link: Option<String>,
    pub evidence: Evidence<Seen>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Criterion {
    Durability {
        allow_unknown: bool,
    },
    P99(Duration),
    Rate(f64),
    LongestCommit(Duration),
    /// Those that the engine of this name needs.
    Calls(&'static str),
    RunsToItsEnd,
    Capabilities,
    DurabilityKept,
    /// With the tolerance.
    Slowdown(f64),
    RecordIsSaved,
    RecordIsOfThisVolume,
}

impl Criterion {
    pub(super) fn given(self, evidence: Evidence<Seen>) -> Claim {
        let (criterion, link) = (self, None);
        Claim {
            criterion,
            link,
            evidence,
        }
    }
}

/// Times are in nanoseconds, and a text is a method's name unless the variant says more.
#[derive(Clone, Debug)]
pub(crate) enum Seen {
    /// The caller's own account of an error.
    Trouble(String),
    /// With the record's `trouble`.
    CutShort(Ending, Option<String>),
    /// The call, unless it was a commit.
    Hung(Option<String>, u64),
    NoDirectory,
    ModelDrive,
    /// Both have the directory that was named.
    OfAnotherVolume(String),
    OfAnotherDirectory(String),

    Stated(String, Durability),
    /// With the code of the warning, if there is one.
    StatedButInDoubt(String, Durability, Option<Name<Code>>),
    MethodNotDurable(String),
    Unsafe,
    TrialsCutShort,
    LinksNotMeasured(Vec<String>),

    /// With the cell's reason.
    NotMeasured(String),
    /// With the profile that would time them.
    NoSuchCommits(Option<&'static str>),
    NoTimesOfDelayedCommits,
    NoFigure,
    FarTooSlow(u64),
    Time(u64),
    AtMost(u64),
    ManyOver {
        p50: u64,
        max: u64,
        calls: u64,
    },
    TooFewCalls(u64),
    Rate(f64),
    /// With the number of commits.
    RateOfTooFew(f64, u64),
    /// With the call.
    SlowCall(String, u64),
    Paused,
    NoCommit,

    AllWork,
    /// Each call with the OS's reason.
    Refused(Vec<(&'static str, String)>),
    Untried(Vec<&'static str>),

    NoneLost,
    CallsNotTried(usize),
    /// Both list capabilities.
    NotProbed(Vec<String>),
    Lost(Vec<String>),
    /// Before and now. No method is named if they are the records' own.
    Durabilities(Option<String>, [Durability; 2]),
    NotTheSameCommits(String),
    NothingTimed,
    Change(Change),
}

/// A figure of one method, in the baseline and now.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub method: String,
    pub figure: Figure,
    pub was: f64,
    pub is: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Figure {
    Median,
    /// With the number of commits.
    MedianOfTooFew(u64),
    Rate,
    Tail,
    /// The shortest of the few commits with which the method was tried.
    Shortest,
}

impl Change {
    /// How many times slower.
    pub fn factor(&self) -> f64 {
        match self.figure {
            Figure::Rate => self.was / self.is,
            _ => self.is / self.was,
        }
    }
}
