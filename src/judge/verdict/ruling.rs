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
pub(super) enum Ruling {
    /// No method is durable.
    Condemns(Finding),
    /// Something out of sight decides.
    Hides(Finding),
    Remarks(Finding),
}

impl Ruling {
    /// Evidence that acknowledged data would be lost.
    pub fn danger(
        code: &str,
        message: impl ToString,
        evidence: impl ToString,
        remedy: impl ToString,
    ) -> Self {
        Ruling::Condemns(Finding::new(
            Severity::Unsafe,
            code,
            message,
            evidence,
            remedy,
        ))
    }

    /// A lack of evidence that it would be kept.
    pub fn doubt(
        code: &str,
        message: impl ToString,
        evidence: impl ToString,
        remedy: impl ToString,
    ) -> Self {
        Ruling::Hides(Finding::new(
            Severity::Warning,
            code,
            message,
            evidence,
            remedy,
        ))
    }

    pub fn finding(&self) -> &Finding {
        let (Ruling::Condemns(finding) | Ruling::Hides(finding) | Ruling::Remarks(finding)) = self;
        finding
    }
}
