//! What was found after a power cut: in our own log, or by a user's verifier.

use serde::Serialize;

/// What `powercut verify` found.
pub(crate) struct LogAfterCut {
    pub run: String,
    /// Both are from the writer's first line, which may be lost.
    pub method: Option<String>,
    pub place: Option<String>,
    /// The run's directory, unless it is gone, and the command that removes it.
    pub files: Option<(String, String)>,
    pub scene: Scene,
    pub acknowledged: u64,
    /// How many of those records cannot have been overwritten.
    pub checked: u64,
    pub losses: Vec<Loss>,
    pub read_error: Option<std::io::Error>,
    pub garbled_lines: u64,
    pub writer_was_stopped: bool,
    pub writer_failed: bool,
    /// `None` where it cannot be told.
    pub restarted: Option<bool>,
    /// None of the log was in memory before it was read.
    pub came_from_storage: bool,
}

/// What the directory says, beyond the records.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scene {
    Gone,
    WriterAlive,
    Stopped,
    Abandoned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Damage {
    /// Nothing is there.
    Missing,
    /// Only a part of it is there, or something else is.
    Torn,
    /// The record that it should have replaced is there.
    Stale,
    /// Reading it gave an error.
    Unreadable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Loss {
    pub record: u64,
    pub damage: Damage,
}

impl LogAfterCut {
    pub fn count(&self, damage: Damage) -> u64 {
        self.losses.iter().filter(|it| it.damage == damage).count() as u64
    }
}

/// One run of the verifier.
#[derive(Serialize)]
pub(crate) struct Verification {
    /// The lines that it was given.
    pub acknowledged: usize,
    pub passed: bool,
    /// Null if a signal ended it.
    pub status: Option<i32>,
    /// The end of its standard output and standard error.
    pub output: String,
}

#[derive(Serialize)]
pub(crate) struct Cut {
    /// Whether a random half of the drive's cache survived, rather than none.
    pub half_of_cache_survived: bool,
    #[serde(flatten)]
    pub verification: Verification,
}

/// Every run of the verifier.
#[derive(Serialize)]
pub(crate) struct ProgramCuts {
    pub filesystem: &'static str,
    pub seed: u64,
    /// On a drive that lies, where it must fail.
    pub control: Verification,
    /// They end with the first that fails.
    pub cuts: Vec<Cut>,
    /// After a cut has failed: with the writer killed and the power left on.
    pub without_a_cut: Option<Verification>,
}
