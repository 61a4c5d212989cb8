//! One layer in its place, and what can be found for or against it.

use crate::judge::verdict::found::{Found, OfCommits, OfLayer, Subject};
use crate::model::record::{Layer, LayerKind, Record, Standing};

pub(super) type Flaw = Found<OfLayer>;

/// One layer, with what is needed to judge it.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub record: &'a Record,
    pub layer: &'a Layer,
    /// From the top down.
    pub above: &'a [&'a Layer],
}

/// Why a layer can be relied on.
#[derive(Clone, PartialEq)]
pub(crate) enum Support {
    /// A filesystem's promise, with where it is made.
    Promise(OnASync, &'static str),
    KeepsItsRecords,
    StoresOnItsDevices,
    PassesToUnseenMembers,
    PassesOn,
    AnotherPath,
    FlushesSeen {
        flushes: OfCommits,
        is_an_image: bool,
    },
    OperatorsWord,
    /// With where that is documented.
    AnswersWhenStored(&'static str),
    SaysItWritesThrough,
    SentNoFlushes,
    SentNoCommits,
    HasNoCounter,
    NotCounted,
    Busy,
    /// Both name the layer above that explains the missing flushes.
    OtherMembersCommit(String),
    UsesFua(String),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnASync {
    HandsItOn,
    Flushes,
    SendsNoFlush,
    NeedsNoFlush,
}

/// What a layer's support assumes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    HonoursFlushes,
    IsSentFlushes,
    HasNoCache,
    CacheIsProtected,
    SetIsWhole,
}

/// A layer's flaws, and its support if it has any.
pub(super) struct Assessment {
    pub flaws: Vec<Flaw>,
    pub support: Option<Support>,
}

impl Support {
    pub fn standing(&self) -> Standing {
        match self {
            Support::FlushesSeen { .. } => Standing::Observed,
            Support::OperatorsWord | Support::SaysItWritesThrough => Standing::Stated,
            Support::SentNoFlushes | Support::SentNoCommits => Standing::Unused,
            _ => Standing::Documented,
        }
    }

    pub(super) fn trust(&self) -> Option<Trust> {
        use Support::*;
        match self {
            FlushesSeen { is_an_image, .. } => (!is_an_image).then_some(Trust::HonoursFlushes),
            SentNoCommits | HasNoCounter | NotCounted | Busy => Some(Trust::IsSentFlushes),
            OtherMembersCommit(_) | UsesFua(_) => Some(Trust::IsSentFlushes),
            AnswersWhenStored(_) | SaysItWritesThrough => Some(Trust::HasNoCache),
            OperatorsWord => Some(Trust::CacheIsProtected),
            PassesToUnseenMembers => Some(Trust::SetIsWhole),
            Promise(..) | KeepsItsRecords | StoresOnItsDevices | PassesOn => None,
            AnotherPath | SentNoFlushes => None,
        }
    }
}

impl<'a> Place<'a> {
    /// A finding names a device in this way only if it is made of memory.
    pub fn subject(self) -> Subject {
        let name = self.layer.name.clone();
        match self.layer.kind {
            LayerKind::Filesystem => {
                Subject::Filesystem(name, self.above.first().map(|top| top.name.clone()))
            }
            _ => Subject::DeviceInMemory(name),
        }
    }

    /// The role of the nearest layer that has one, going up from this one.
    pub fn role(self) -> Option<&'a str> {
        let mut upwards = [self.layer]
            .into_iter()
            .chain(self.above.iter().rev().copied());
        upwards.find_map(|layer| layer.role.as_deref())
    }

    /// Each layer above, the nearest first, with its member that leads down to this one.
    pub fn ancestors(self) -> impl Iterator<Item = (&'a Layer, &'a Layer)> {
        let upwards = self.above.iter().rev().copied();
        upwards.clone().zip([self.layer].into_iter().chain(upwards))
    }
}

impl Assessment {
    pub fn of(found: Result<Support, Flaw>) -> Self {
        Assessment {
            support: found.clone().ok(),
            flaws: Vec::from_iter(found.err()),
        }
    }

    pub fn and(mut self, flaws: impl IntoIterator<Item = Option<Flaw>>) -> Self {
        self.flaws.extend(flaws.into_iter().flatten());
        self
    }
}
