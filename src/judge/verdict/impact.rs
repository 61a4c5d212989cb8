//! Findings that bear on every method alike.

use crate::model::findings::{Code, Topic};
use crate::model::record::{Finding, Severity};

pub(super) const POWER_CUT: &str = "test it with `syncprobe powercut write` and a real power cut";

/// Whether this release could give a directory such a finding. Any other is from a newer release,
/// or from another command, and is kept as it is.
pub(super) fn is_known(finding: &Finding) -> bool {
    finding
        .code
        .known()
        .is_some_and(|code| code.topic() != Topic::PowerCuts)
}

/// A finding, and what it does to the durability of every cell.
pub(super) enum Impact {
    /// No method is durable.
    NotDurable(Finding),
    /// No method can be called durable, since something that we cannot see decides.
    Unknown(Finding),
    /// The reader should know of it, but each method is as durable as it was.
    Unchanged(Finding),
}

impl Impact {
    /// Evidence that acknowledged data would be lost.
    pub fn not_durable(
        code: Code,
        message: impl ToString,
        evidence: impl ToString,
        remedy: impl ToString,
    ) -> Self {
        Impact::NotDurable(Finding::new(
            Severity::Unsafe,
            code,
            message,
            evidence,
            remedy,
        ))
    }

    /// A lack of evidence that it would be kept.
    pub fn unknown(
        code: Code,
        message: impl ToString,
        evidence: impl ToString,
        remedy: impl ToString,
    ) -> Self {
        Impact::Unknown(Finding::new(
            Severity::Warning,
            code,
            message,
            evidence,
            remedy,
        ))
    }

    pub fn finding(&self) -> &Finding {
        let (Impact::NotDurable(finding) | Impact::Unknown(finding) | Impact::Unchanged(finding)) =
            self;
        finding
    }
}
