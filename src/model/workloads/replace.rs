//! `replace`: put a small file in place atomically, as with a manifest or a configuration file.

use super::descriptor::{Chart, Descriptor, Headline, MainQuestion, axes};
use crate::model::axis::Axis;
use crate::model::name::named_enum;
use crate::support::units::{KIB, MIB};

pub(crate) const DESCRIPTOR: Descriptor = Descriptor {
    title: "Replacing a small file",
    question: "What does it cost to replace a file safely, and what do the short cuts risk?",
    operation: "replacement",
    operations: "replacements",
    axes: AXES,
    phrases: &[("size", "", "{} file")],
    phases: &[WRITE_PHASE, SYNC_PHASE, RENAME_PHASE, SYNC_DIRECTORY_PHASE],
    share_of_time: 0.7,
    main_question: MainQuestion::None,
    // A newer release's strategy keeps what that release said of it.
    syncs_with: |params, default| params.get(STRATEGY).map(|_| default.for_whole_files()),
    risk: |params| params.get(STRATEGY)?.risk(),
    headline: Headline::Time,
    charts: &[Chart::Phases],
};

pub(crate) const WRITE_PHASE: &str = "write";
pub(crate) const SYNC_PHASE: &str = "sync";
pub(crate) const RENAME_PHASE: &str = "rename";
pub(crate) const SYNC_DIRECTORY_PHASE: &str = "sync-directory";

axes! {
    STRATEGY => strategy: Strategy = Axis::one_of();
    SIZE => size: u64 = Axis::size(4 * KIB, 16 * MIB);
}

named_enum! {
    enum Strategy {
        /// Write a new file, sync it, rename it over the old, and sync the directory.
        Atomic = "atomic",
        NoDirectorySync = "no-directory-sync",
        NoFileSync = "no-file-sync",
        /// Truncate the old file, write it and sync it.
        InPlace = "in-place",
    }
}

impl Strategy {
    /// What a power cut can do, as a clause.
    pub fn risk(self) -> Option<&'static str> {
        match self {
            Strategy::Atomic => None,
            Strategy::NoDirectorySync => {
                Some("a power cut can bring the old contents back after it has returned")
            }
            Strategy::NoFileSync => {
                Some("a power cut can leave the file empty or garbled, with both versions lost")
            }
            Strategy::InPlace => Some(
                "a crash while it writes can leave the file empty or cut short, with both versions lost",
            ),
        }
    }
}
