//! `read`: read blocks of a file, from the page cache or from the drive.

use super::descriptor::{Descriptor, Headline, MainQuestion, axes};
use crate::model::axis::Axis;
use crate::model::name::named_enum;
use crate::support::units::{KIB, MIB};

pub(crate) const DESCRIPTOR: Descriptor = Descriptor {
    title: "Reading",
    question: "Does it matter how blocks are read?",
    operation: "read",
    operations: "reads",
    axes: AXES,
    phrases: &[
        ("order", "", "{} order"),
        ("cache", "hot", "from memory"),
        ("cache", "cold", "from the drive"),
        ("advice", "none", "no hint"),
        ("advice", "", "with the hint {}"),
        ("size", "", "{} reads"),
        ("readers", "1", "1 reader"),
        ("readers", "", "{} readers"),
    ],
    phases: &[],
    share_of_time: 1.0,
    main_question: MainQuestion::None,
    syncs_with: |_, _| None,
    risk: |_| None,
    headline: Headline::Rate,
    charts: &[],
};

axes! {
    CALL => call: ReadCall = Axis::one_of();
    ORDER => order: Order = Axis::one_of();
    CACHE => cache: Cache = Axis::one_of();
    ADVICE => advice: Advice = Axis::one_of();
    SIZE => size: u64 = Axis::size(8 * KIB, MIB);
    READERS => readers: u64 = Axis::count(1, 1, 64).titled("concurrent readers");
}

named_enum! {
    enum ReadCall {
        Pread = "pread",
        LseekRead = "lseek-read",
        /// Seeks only when the descriptor is somewhere else.
        Read = "read",
    }
}

named_enum! {
    enum Order {
        Sequential = "sequential",
        Random = "random",
    }
}

named_enum! {
    /// Whether the file is in the page cache.
    enum Cache {
        Hot = "hot",
        Cold = "cold",
    }
}

named_enum! {
    /// What the OS is told of the reads to come.
    enum Advice {
        None = "none",
        Sequential = "sequential",
        Random = "random",
        WillNeed = "willneed",
    }
}
