//! `segment`: the life of a log segment, from its creation to its removal.

use super::descriptor::{Chart, Descriptor, Headline, MainQuestion, axes};
use crate::model::axis::Axis;
use crate::model::name::named_enum;
use crate::support::units::{GIB, MIB};

pub(crate) const DESCRIPTOR: Descriptor = Descriptor {
    title: "Preparing a log segment",
    question: "Should a new log segment be zero-filled or preallocated?",
    operation: "segment",
    operations: "segments",
    axes: AXES,
    phrases: &[
        ("size", "", "{} segment"),
        ("rewrites", "0", "never rewritten"),
        ("rewrites", "1", "rewritten once"),
        ("rewrites", "", "rewritten {} times"),
    ],
    phases: &[CREATE_PHASE, FIRST_WRITE_PHASE, REWRITE_PHASE, UNLINK_PHASE],
    share_of_time: 1.5,
    main_question: MainQuestion::None,
    syncs_with: |_, default| Some(default.for_whole_files()),
    risk: |_| None,
    headline: Headline::Time,
    charts: &[Chart::Phases],
};

pub(crate) const CREATE_PHASE: &str = "create";
pub(crate) const FIRST_WRITE_PHASE: &str = "first-write";
pub(crate) const REWRITE_PHASE: &str = "rewrite";
pub(crate) const UNLINK_PHASE: &str = "unlink";

axes! {
    PREPARE => prepare: Preparation = Axis::one_of();
    SIZE => size: u64 = Axis::size(16 * MIB, GIB);
    REWRITES => rewrites: u64 = Axis::count(1, 0, 100);
}

named_enum! {
    enum Preparation {
        ZeroFill = "zero-fill",
        PosixFallocate = "posix_fallocate",
        Fallocate = "fallocate",
        Sparse = "sparse",
        /// Rename an old segment, as PostgreSQL does.
        Recycle = "recycle",
    }
}
