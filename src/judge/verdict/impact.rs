//! Findings that bear on every method alike.

use crate::model::record::{Finding, Severity};

pub(super) const POWER_CUT: &str = "test it with `syncprobe powercut write` and a real power cut";

/// The codes that this release gives to a directory. Any other finding is from a newer release,
/// or from another command, and is kept as it is.
#[rustfmt::skip]
pub(super) const KNOWN_CODES: &[&str] = &[
    "barriers-off", "burst-credit", "busy", "busy-cpu", "cache-protected", "decided-elsewhere",
    "device-unknown", "drift", "emulated", "external-journal", "faster-than-it-turns",
    "filesystem-unknown", "flush-unseen", "in-memory", "inside-data-directory", "instance-storage",
    "interrupted", "io-failed", "max-write", "member-in-memory", "no-directory-sync",
    "no-durable-method", "no-flush", "no-journal", "no-space", "noisy", "not-compared",
    "not-promised", "not-tried", "out-of-time", "paused", "raid-degraded", "stopped",
    "sync-disabled", "sync-does-nothing", "too-fast", "unsettled", "virtual-disk",
    "volatile-overlay", "zfs-sync-disabled", "zfs-sync-unknown",
];

pub(super) fn is_known(finding: &Finding) -> bool {
    KNOWN_CODES.contains(&finding.code.as_str())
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
        code: &str,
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
        code: &str,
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
