//! `copy`: copy a directory durably, as creating a database from a template does.

use super::descriptor::{Chart, Descriptor, Headline, MainQuestion, axes};
use crate::Method;
use crate::model::axis::Axis;
use crate::model::name::named_enum;

pub(crate) const DESCRIPTOR: Descriptor = Descriptor {
    title: "Copying a directory",
    question: "How should a directory be copied durably?",
    operation: "copy",
    operations: "copies",
    axes: AXES,
    phrases: &[
        ("via", "read-write", "by reading and writing"),
        ("via", "clone", "by cloning"),
        ("via", "", "with {}"),
        ("files", "1", "1 file"),
        ("files", "", "{} files"),
    ],
    phases: &["copy", "sync"],
    share_of_time: 2.5,
    main_question: MainQuestion::None,
    syncs_with: |params, default| match params.get(STRATEGY) {
        Some(Strategy::NoSync) => Some(Method::None),
        _ => Some(default.for_whole_files()),
    },
    risk: |_| None,
    headline: Headline::Time,
    charts: &[Chart::Phases],
};

axes! {
    STRATEGY => strategy: Strategy = Axis::one_of();
    VIA => via: Via = Axis::one_of();
    FILES => files: u64 = Axis::count(300, 1, 10_000).titled("number of files");
}

named_enum! {
    /// When the copies are synced.
    enum Strategy {
        FsyncEach = "fsync-each",
        Deferred = "deferred",
        DeferredFadvise = "deferred-fadvise",
        DeferredSyncRange = "deferred-sync-range",
        Syncfs = "syncfs",
        NoSync = "none",
    }
}

named_enum! {
    /// How the bytes are copied.
    enum Via {
        ReadWrite = "read-write",
        CopyFileRange = "copy_file_range",
        Clone = "clone",
    }
}
