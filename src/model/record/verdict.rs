//! What a record's measurements mean.

use serde::{Deserialize, Serialize};

use super::Durability;
use crate::model::findings::Code;
use crate::model::name::{Name, named_enum};
use crate::model::workloads::Workload;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Verdict {
    pub safety: Safety,
    /// The method for this directory. Null when it is unsafe.
    pub method: Option<String>,
    /// Of `method`, or of the platform's default when there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub durability: Option<Durability>,
    /// Durable methods within the noise band of `method`.
    #[serde(default)]
    pub tied: Vec<String>,
    /// Durable methods that the run could neither tell apart from `method` nor call tied.
    #[serde(default)]
    pub unsettled: Vec<String>,
    /// The verdict in a sentence or two.
    #[serde(default)]
    pub summary: String,
    /// Worst first.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// The path of a commit, with the evidence for each layer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<CommitPath>,
    /// One for each workload that was measured.
    #[serde(default)]
    pub conclusions: Vec<Conclusion>,
}

impl Verdict {
    pub fn finding(&self, code: Code) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.code == code)
    }

    /// Whether the stored verdict or today's holds, if they were found to differ.
    pub fn which_holds(&self) -> Option<String> {
        let note = self.finding(Code::JudgedAgain)?;
        Some(format!("{} {}", note.message, note.evidence))
    }
}

// The worst last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Safety {
    Ok,
    #[default]
    Warning,
    Unsafe,
}

impl Safety {
    pub fn name(self) -> &'static str {
        match self {
            Safety::Ok => "ok",
            Safety::Warning => "warning",
            Safety::Unsafe => "unsafe",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Severity {
    /// Acknowledged data would be lost.
    Unsafe,
    /// Casts doubt on durability.
    Warning,
    /// Bears on the figures, not on safety.
    #[default]
    Note,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Finding {
    /// Stable, for scripts.
    #[cfg_attr(test, schemars(with = "String"))]
    pub code: Name<Code>,
    #[serde(default)]
    pub severity: Severity,
    pub message: String,
    #[serde(default)]
    pub evidence: String,
    #[serde(default)]
    pub remedy: String,
}

impl Finding {
    pub fn new(
        severity: Severity,
        code: impl Into<Name<Code>>,
        message: impl ToString,
        evidence: impl ToString,
        remedy: impl ToString,
    ) -> Self {
        Finding {
            code: code.into(),
            severity,
            message: message.to_string(),
            evidence: evidence.to_string(),
            remedy: remedy.to_string(),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct CommitPath {
    /// Such as `xfs → LVM → RAID1 → sda, sdb`.
    pub summary: String,
    /// From the top down. Members with the same evidence share an entry.
    pub layers: Vec<LayerEvidence>,
    /// What the verdict assumes and cannot see, as sentences. Empty when it is unsafe.
    pub on_trust: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct LayerEvidence {
    pub layer: String,
    /// `observed`, `stated`, `documented`, `unused`, `doubtful` or `unsafe`.
    #[cfg_attr(test, schemars(with = "String"))]
    pub standing: Name<Standing>,
    pub evidence: String,
    /// Where a documented promise is made.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
}

named_enum! {
    enum Standing {
        Observed = "observed",
        /// By the device or by the operator.
        Stated = "stated",
        Documented = "documented",
        /// No commit went there.
        Unused = "unused",
        Doubtful = "doubtful",
        Unsafe = "unsafe",
    }
}

/// A workload's question, and the answer found here.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Conclusion {
    #[cfg_attr(test, schemars(with = "String"))]
    pub workload: Name<Workload>,
    pub question: String,
    /// Sentences, the main one first.
    pub answers: Vec<String>,
}
