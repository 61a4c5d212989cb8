//! What survived simulated power cuts.

use serde::{Deserialize, Serialize};

/// Cuts of a model drive. They test the kernel and the filesystem, never the user's drive.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct PowerCuts {
    pub filesystem: String,
    /// As the user gave them; empty for the defaults.
    pub mount_options: String,
    /// One for each method on each file state, in the order in which to show them.
    pub trials: Vec<CutTrial>,
    /// Cuts that must lose data. If one does not, the rig is broken and the trials mean nothing.
    pub controls: Vec<CutControl>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct CutTrial {
    pub method: String,
    pub direct: bool,
    /// A value of the `commit` workload's `file` axis.
    pub file: String,
    /// Whether the OS documents the method as durable. If so, a loss is a failure.
    pub promised: bool,
    pub outcome: CutOutcome,
    /// Why it is unsupported, or what went wrong beyond the counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default)]
    pub cuts: Vec<Cut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CutOutcome {
    /// Every acknowledged record survived every cut.
    Kept,
    Lost,
    /// This kernel or filesystem refuses the method or the file state.
    Unsupported,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Cut {
    pub moment: CutMoment,
    /// Records whose commit had returned before the cut.
    pub acknowledged: u64,
    /// Those of them that were then missing, torn or stale.
    pub lost: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CutMoment {
    /// Right after an acknowledgement; the drive's whole cache is lost.
    AfterAck,
    /// During a commit; a random part of the drive's cache survives.
    MidOperation,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct CutControl {
    /// `no-sync` or `lying-drive`.
    pub name: String,
    pub acknowledged: u64,
    /// Zero means that the rig is broken.
    pub lost: u64,
}

impl PowerCuts {
    /// A control that lost nothing, which shows that the rig cannot see a loss.
    pub fn failed_control(&self) -> Option<&CutControl> {
        self.controls.iter().find(|control| control.lost == 0)
    }
}

impl CutTrial {
    /// The row's name in a grid: `fdatasync` or `fdatasync, direct`.
    pub fn row(&self) -> String {
        let direct = if self.direct { ", direct" } else { "" };
        format!("{}{direct}", self.method)
    }

    pub fn acknowledged(&self) -> u64 {
        let counts = self.cuts.iter().map(|cut| cut.acknowledged);
        counts.fold(0, u64::saturating_add)
    }

    pub fn lost(&self) -> u64 {
        let counts = self.cuts.iter().map(|cut| cut.lost);
        counts.fold(0, u64::saturating_add)
    }

    pub fn broke_its_promise(&self) -> bool {
        self.promised && self.outcome == CutOutcome::Lost
    }
}
