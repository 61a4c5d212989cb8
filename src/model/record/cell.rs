//! One cell of the matrix, and what was measured of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::name::Name;
use crate::model::params::Params;
use crate::model::workloads::{Workload, commit, read};
use crate::stats::{self, Latency, Ratio};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Cell {
    /// `commit`, `segment`, `copy`, `read`, `replace`, or `pgbench` from `confirm`.
    #[cfg_attr(test, schemars(with = "String"))]
    pub workload: Name<Workload>,
    pub params: Params,
    pub status: Status,
    /// Why the cell was not measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The calls that one operation issues.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub calls: String,
    /// Absent where nothing is written, or nothing was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub durability: Option<Durability>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub durability_reason: Option<String>,
    /// What a reader must know to trust the figures, such as that a call was emulated.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default)]
    pub ops: u64,
    /// All operations over all the time that they took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ops_per_s: Option<f64>,
    /// The time for each operation in a typical round, which is the figure that reports show. It is
    /// its baseline's divided by the `ratio` between them. With no baseline, or too few rounds for
    /// an interval, it is that of the median round.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typical_ns: Option<f64>,
    /// Of a whole operation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency_ns: Option<Latency>,
    /// With `check --pace`: of each commit that fell due, from that moment to its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_due_ns: Option<Latency>,
    /// Of the parts of an operation: `write` and `sync` in a commit, `create`, `first-write`,
    /// `rewrite` and `unlink` of a segment, `copy` and `sync` in a copy, `write`, `sync`, `rename`
    /// and `sync-directory` in a replacement.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub phases_ns: BTreeMap<String, Latency>,
    /// Mean CPU time of one operation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_ns: Option<Cpu>,
    /// Flushes that the drives received, from anyone, during the operations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flushes: Option<u64>,
    /// One for each round that the cell took part in, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Measured,
    Unsupported,
    Failed,
    #[default]
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Durability {
    FlushObserved,
    Documented,
    NotDurable,
    Unknown,
}

impl Durability {
    pub fn is_durable(self) -> bool {
        matches!(self, Durability::FlushObserved | Durability::Documented)
    }

    pub fn name(self) -> &'static str {
        match self {
            Durability::FlushObserved => "flush-observed",
            Durability::Documented => "documented",
            Durability::NotDurable => "not-durable",
            Durability::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Cpu {
    pub user: u64,
    pub system: u64,
}

/// One slice of one round.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Sample {
    /// Samples with the same number were taken side by side.
    pub round: u32,
    /// When the slice ended, from the start of the run.
    pub at_ms: u64,
    pub ops: u64,
    pub ns: u64,
}

impl Sample {
    pub fn ops_per_s(&self) -> f64 {
        self.ops as f64 * 1e9 / self.ns.max(1) as f64
    }
}

impl Cell {
    /// A record keeps an error only as the OS's text.
    pub fn got_eopnotsupp(&self) -> bool {
        (self.reason.as_ref()).is_some_and(|it| it.to_lowercase().contains("not supported"))
    }

    /// A cell that is yet to be measured.
    pub fn new(workload: impl Into<Name<Workload>>, params: Params) -> Self {
        Cell {
            workload: workload.into(),
            params,
            ..Cell::default()
        }
    }

    /// What `typical_ns` is when no baseline has a say.
    pub fn own_typical_ns(&self) -> Option<f64> {
        let of_rounds = stats::median(self.samples.iter().map(|it| 1e9 / it.ops_per_s()));
        let times = [
            of_rounds,
            self.typical_ns,
            self.ops_per_s.map(|rate| 1e9 / rate),
        ];
        times.into_iter().flatten().find(is_a_time)
    }

    /// Operations a second in a typical round.
    pub fn rate(&self) -> Option<f64> {
        let ns = (self.typical_ns.filter(is_a_time)).or_else(|| self.own_typical_ns())?;
        Some(1e9 / ns)
    }

    /// How long an operation lasts at that rate. Each thread always has one under way.
    pub fn time_ns(&self) -> Option<f64> {
        let threads = self
            .params
            .get(commit::WRITERS)
            .or(self.params.get(read::READERS));
        let rate = self.rate().filter(|_| self.workload != Workload::Pgbench)?;
        Some(threads.unwrap_or(1) as f64 * 1e9 / rate)
    }

    /// This cell's speed over `baseline`'s, if they shared any round.
    /// `rivals` is how many such comparisons could name a winner. Whatever is shown to the user
    /// comes through `judge::comparisons`, which decides that number.
    pub fn against(&self, baseline: &Cell, rivals: usize) -> Option<Ratio> {
        paired(&self.samples, &baseline.samples, rivals)
    }
}

/// A record can hold any number.
fn is_a_time(ns: &f64) -> bool {
    (1e-6..1e18).contains(ns)
}

pub(crate) fn paired(samples: &[Sample], baseline: &[Sample], rivals: usize) -> Option<Ratio> {
    let ratios = samples.iter().filter_map(|sample| {
        let twin = baseline.binary_search_by_key(&sample.round, |other| other.round);
        Some(sample.ops_per_s() / baseline[twin.ok()?].ops_per_s())
    });
    stats::compare(ratios, rivals)
}
