//! The result file. Everything downstream of a record is pure, so any OS can judge and draw it.

mod build;
mod cell;
mod command_line;
mod file;
mod host;
mod layout;
mod link;
mod power_cuts;
mod stack;
#[cfg(test)]
pub(crate) mod synthetic;
mod texts;
mod tuning;
mod verdict;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use build::*;
pub(crate) use cell::*;
pub(crate) use command_line::*;
pub(crate) use file::*;
pub(crate) use host::*;
pub(crate) use layout::to_json;
pub(crate) use link::*;
pub(crate) use power_cuts::*;
pub(crate) use stack::*;
pub(crate) use tuning::*;
pub(crate) use verdict::*;

use crate::Method;
use crate::model::findings::Code;
use crate::model::params::Params;
use crate::model::systems;
use crate::model::workloads::{Workload, commit};
use crate::stats::{Outcome, Ratio};

/// The newest format that this version reads, and the one that it writes.
pub(crate) const FORMAT: u32 = 1;

pub(crate) const MAX_CELLS: usize = 10_000;
/// The most rounds that a cell gets, which also bounds memory and the record's size.
pub(crate) const MAX_ROUNDS: u32 = 400;

/// What syncprobe found in one directory of one machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Record {
    pub format: u32,
    #[serde(default)]
    pub label: String,
    #[serde(default)]
    pub run: Run,
    pub build: Build,
    pub host: Host,
    pub cells: Vec<Cell>,
    /// A twin of the default method's cell. If the two differ, the run names no winner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<Control>,
    /// Each measured cell against the baseline of its family.
    #[serde(default)]
    pub comparisons: Vec<Comparison>,
    /// Only from `powercut simulate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub power_cuts: Option<PowerCuts>,
    /// Only from `confirm --clients`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuning: Option<Tuning>,
    /// Only for an engine's data directory: the other volumes that its commits go to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    pub verdict: Verdict,
    /// It holds the platform's answer alone: no directory was measured or judged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    platform_only: bool,
    /// Of the file that it was saved as, so that a later run replaces none that has been edited.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub checksum: String,
    #[serde(skip)]
    pub kind: Kind,
}

/// What made a record. It is not stored, but worked out once when the record is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Run,
    Check,
    Compare,
    Confirm,
    /// `powercut simulate`, whose drive is a model.
    PowerCuts,
    /// `configure` or `--platform`: no directory was measured or judged.
    Platform,
}

impl Kind {
    pub fn has_a_directory(self) -> bool {
        !matches!(self, Kind::PowerCuts | Kind::Platform)
    }
}

/// How the measuring was asked for, and how it went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Run {
    /// Of syncprobe.
    pub version: String,
    /// RFC 3339, in UTC.
    pub started: String,
    /// The arguments that repeat the run, starting with the subcommand.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub arguments: CommandLine,
    /// The directory that was measured.
    pub dir: String,
    /// The built-in matrix's name, or the matrix file's path.
    pub matrix: String,
    pub seed: u64,
    pub time_limit_ms: u64,
    pub elapsed_ms: u64,
    /// Zero if there was no limit.
    pub max_write: u64,
    /// All that was handed to the OS, preparing files included.
    pub bytes_written: u64,
    /// The operator stated that the drive's cache survives power loss.
    pub cache_protected: bool,
    /// The smallest step that the clock was seen to make.
    pub clock_step_ns: u64,
    /// The share of its time in which the measuring thread was ready to run, but had no processor:
    /// over the whole run, or up to the end of a workload if that share was greater.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_wait_share: Option<f64>,
    /// Of the processor time that the machine wanted, the share that its hypervisor gave to others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steal_share: Option<f64>,
    /// How many slices were left out because the process was stopped or frozen during them.
    #[serde(skip_serializing_if = "is_zero")]
    pub pauses: u64,
    /// With `check --pace`, the commits a second that were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pace: Option<f64>,
    /// How many of those were left out, because an earlier one was still waiting.
    #[serde(skip_serializing_if = "is_zero")]
    pub missed_commits: u64,
    /// With `check`, the longest call other than the timed commits, if one took a second or more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slow_call: Option<SlowCall>,
    pub ended: Ending,
    /// What went wrong, when something did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
    /// The trouble was an I/O error, rather than a tool or a limit on the process.
    pub storage_failed: bool,
    /// Only in a record without `checksum`: the CRC-32 of each file that was written into `settings/`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings_checksums: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct SlowCall {
    pub call: String,
    pub ns: u64,
}

/// Why the measuring stopped, the most serious last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ending {
    /// Comparisons were settled, or had all the rounds that they are allowed.
    #[default]
    Complete,
    Time,
    MaxWrite,
    Interrupted,
    NoSpace,
    Failed,
    /// One that a newer release has added.
    #[serde(untagged)]
    Newer(NewerName),
}

/// A name that this release does not know, kept so that the record can be written out whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct NewerName(pub &'static str);

impl<'de> Deserialize<'de> for NewerName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // A record has one ending, and a command reads few records.
        Ok(NewerName(String::deserialize(deserializer)?.leak()))
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Control {
    pub cell: Cell,
    /// The twin's speed over the original's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against_original: Option<Ratio>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Comparison {
    /// An index into `cells`.
    pub cell: usize,
    /// An index into `cells`.
    pub baseline: usize,
    #[serde(flatten)]
    pub speed: Ratio,
}

impl Record {
    /// A record of this build with nothing measured or judged yet.
    pub fn new(label: String, host: Host) -> Self {
        Record {
            format: FORMAT,
            label,
            run: Run {
                version: env!("CARGO_PKG_VERSION").to_owned(),
                started: Record::timestamp(),
                ..Run::default()
            },
            build: Build::current(),
            host,
            cells: Vec::new(),
            control: None,
            comparisons: Vec::new(),
            power_cuts: None,
            tuning: None,
            links: Vec::new(),
            verdict: Verdict::default(),
            platform_only: false,
            checksum: String::new(),
            kind: Kind::Run,
        }
    }

    /// What the output of `configure` comes to.
    pub fn of_platform(build: Build) -> Self {
        let host = Host {
            os: systems::os_of_target(&build.target).to_owned(),
            arch: build.target.split('-').next().unwrap_or("").to_owned(),
            ..Host::default()
        };
        let blank = Record::new(build.target.clone(), host);
        Record {
            run: Run::default(),
            build,
            platform_only: true,
            kind: Kind::Platform,
            ..blank
        }
    }

    /// The platform's answer, without anything that was seen of a machine or a directory.
    pub fn platform(&self) -> Self {
        let mut platform = Record::of_platform(self.build.clone());
        if !self.host.os.is_empty() {
            platform.host.os.clone_from(&self.host.os);
        }
        platform
    }

    /// The present time, as `started` has it.
    pub fn timestamp() -> String {
        humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string()
    }

    /// For a record that has just been read, and those of its links.
    fn work_out_kinds(&mut self) {
        self.kind = match self.run.arguments.command.first().map(String::as_str) {
            _ if self.platform_only => Kind::Platform,
            _ if self.power_cuts.is_some() => Kind::PowerCuts,
            _ if self.cells.iter().any(|it| it.workload == Workload::Pgbench) => Kind::Confirm,
            Some("check") => Kind::Check,
            Some("compare") => Kind::Compare,
            _ => Kind::Run,
        };
        let linked = self.links.iter_mut().filter_map(|it| it.record.as_mut());
        linked.for_each(|record| record.work_out_kinds());
    }

    /// The platform's answer.
    pub fn default_method(&self) -> Method {
        self.build.default_method.parse().unwrap_or(Method::Fsync)
    }

    /// The control's speed over its original's, if the two clearly differed.
    pub fn noise(&self) -> Option<Ratio> {
        let speed = self.control.as_ref()?.against_original?;
        matches!(speed.outcome, Outcome::Faster | Outcome::Slower).then_some(speed)
    }

    /// Whether no comparison may name a winner.
    pub fn is_noisy(&self) -> bool {
        self.noise().is_some() || self.verdict.finding(Code::Noisy).is_some()
    }

    pub fn measured(&self, workload: Workload) -> impl Iterator<Item = &Cell> {
        self.cells
            .iter()
            .filter(move |cell| cell.workload == workload && cell.status == Status::Measured)
    }

    /// The usual commit with the method of this name, or else any commit with it.
    pub fn commit_with(&self, method: &str) -> Option<&Cell> {
        [commit::usual_pattern(), Params::default()]
            .into_iter()
            .find_map(|pattern| self.find(Workload::Commit, &pattern.with_method_named(method)))
    }

    /// The first measured cell of `workload` that has all of the `wanted` parameters.
    pub fn find(&self, workload: Workload, wanted: &Params) -> Option<&Cell> {
        self.measured(workload)
            .find(|cell| cell.params.includes(wanted))
    }
}
