//! The gate: a record held to limits.

mod baseline;
mod limits;
mod notes;
mod slowdown;
#[cfg(test)]
mod tests;

use std::time::Duration;

use serde::Serialize;

use crate::judge::verdict::DurabilityRule;
use crate::model::axis::METHOD;
use crate::model::params::Params;
use crate::model::record::{Cell, CommitPath, Durability, Record};
use crate::model::workloads::{Workload, commit};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::text::listed;
use crate::support::{names, units};

/// Separate runs on one idle machine differ by a factor of two and more.
pub(crate) const USUAL_TOLERANCE: f64 = 3.0;

/// An engine's published demands on its log's disk.
#[derive(Debug)]
pub(crate) struct Profile {
    /// Also the built-in matrix whose one cell is its write pattern.
    pub name: &'static str,
    p99: Duration,
    min_rate: f64,
}

const PROFILES: &[Profile] = &[Profile {
    name: "etcd",
    p99: Duration::from_millis(10),
    min_rate: 50.0,
}];

pub(crate) fn profile(name: &str) -> Result<&'static Profile> {
    PROFILES
        .iter()
        .find(|profile| profile.name == names::fold(name))
        .ok_or_else(|| {
            let known: Vec<&str> = PROFILES.iter().map(|profile| profile.name).collect();
            Failure::input(format!("there is no profile `{name}`"))
                .remedy(names::suggest(name, &known))
        })
}

#[derive(Debug, Default)]
pub(crate) struct Demands {
    pub profile: Option<&'static Profile>,
    /// The write pattern that the limits apply to, if it is not the usual commit.
    pub pattern: Option<Params>,
    pub p99: Option<Duration>,
    pub min_rate: Option<f64>,
    /// An earlier record, and how many times slower than it is still a pass.
    pub baseline: Option<(Record, f64)>,
    pub allow_unknown: bool,
}

/// Ordered so that the worst is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Grade {
    Pass,
    CannotJudge,
    Fail,
}

#[derive(Debug, Serialize)]
pub(crate) struct Criterion {
    pub name: &'static str,
    pub result: Grade,
    pub limit: String,
    pub measured: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Check {
    pub result: Grade,
    pub criteria: Vec<Criterion>,
    pub longest_sync_ns: Option<u64>,
    pub path: Option<CommitPath>,
    pub notes: Vec<String>,
}

impl Grade {
    fn passing_if(passed: bool) -> Self {
        if passed { Grade::Pass } else { Grade::Fail }
    }

    pub fn exit(self) -> Exit {
        match self {
            Grade::Pass => Exit::Done,
            Grade::CannotJudge => Exit::CannotJudge,
            Grade::Fail => Exit::Failed,
        }
    }
}

impl Demands {
    fn p99(&self) -> Option<Duration> {
        self.p99.or(self.profile.map(|profile| profile.p99))
    }

    fn min_rate(&self) -> Option<f64> {
        self.min_rate
            .or(self.profile.map(|profile| profile.min_rate))
    }

    pub fn has_limits(&self) -> bool {
        self.p99().is_some() || self.min_rate().is_some()
    }

    /// The write pattern that the limits apply to, but for its method.
    fn pattern(&self) -> Params {
        match &self.pattern {
            Some(pattern) => pattern.clone().without(METHOD),
            None => commit::usual_pattern().with(commit::LOG_SIZE, 4 * units::MIB),
        }
    }

    /// The fewest cells that answer these demands on this platform.
    pub fn cells(&self) -> Vec<Cell> {
        let own = self.pattern().with(METHOD, crate::DEFAULT_METHOD);
        let mut wanted: Vec<Params> = (self.baseline.iter())
            .flat_map(|(record, _)| cells_relied_on(record))
            .map(|cell| cell.params.clone())
            .filter(|params| commit::DESCRIPTOR.allows(params))
            .collect();
        let served = wanted
            .iter()
            .any(|params| params.includes(&own.clone().without(commit::LOG_SIZE)));
        if wanted.is_empty() || (self.has_limits() && !served) {
            wanted.insert(0, own);
        }
        wanted
            .into_iter()
            .map(|params| Cell::new(Workload::Commit, params))
            .collect()
    }
}

/// The method of the record's verdict, or else its platform's.
fn own_method(record: &Record) -> &str {
    record
        .verdict
        .method
        .as_ref()
        .unwrap_or(&record.build.default_method)
}

/// The cell that stands for a record.
fn main_cell(record: &Record) -> Option<&Cell> {
    record
        .commit_with(own_method(record))
        .or_else(|| record.commit_with(&record.build.default_method))
}

fn cells_relied_on(record: &Record) -> Vec<&Cell> {
    let methods = slowdown::methods_relied_on(record);
    methods
        .iter()
        .filter_map(|method| record.commit_with(method))
        .collect()
}

pub(crate) fn check(record: &Record, demands: &Demands) -> Check {
    let pattern = demands.pattern().without(commit::LOG_SIZE);
    let cell_of =
        |method: &str| record.find(Workload::Commit, &pattern.clone().with_method_named(method));
    // An engine with a profile uses the platform's call, whichever one is faster here.
    let default = record.build.default_method.as_str();
    let is_own_check = record
        .run
        .arguments
        .first()
        .is_some_and(|command| command == "check");
    let method = match own_method(record) {
        _ if demands.profile.is_some() => default,
        own if (is_own_check || cell_of(own).is_none()) && cell_of(default).is_some() => default,
        own => own,
    };
    let cell = cell_of(method);
    let wanted = pattern.with_method_named(method);

    let mut criteria = vec![durability(record, method, demands.allow_unknown)];
    criteria.extend(held_to_limits(record, demands, &wanted));
    let mut notes: Vec<String> = notes::findings(record).collect();
    let mut cells: Vec<&Cell> = cell.or(main_cell(record)).into_iter().collect();
    if let Some((earlier, tolerance)) = &demands.baseline {
        let methods = slowdown::methods_relied_on(earlier);
        let (slowdown, not_compared) = slowdown::criterion(record, earlier, &methods, *tolerance);
        criteria.extend([
            baseline::capabilities(record, earlier),
            baseline::durability(record, earlier, &methods),
            slowdown,
        ]);
        notes.extend(notes::differences(record, earlier));
        if !not_compared.is_empty() {
            notes.push(format!(
                "The baseline's settings also rely on {}, which one of the records did not time.",
                listed(&not_compared)
            ));
        }
        cells.extend(
            methods
                .iter()
                .filter_map(|method| record.commit_with(method)),
        );
    }
    notes.extend(
        cell.filter(|_| demands.has_limits())
            .map(notes::what_the_limits_were_held_to),
    );
    let longest_sync_ns = notes::longest_sync_ns(record, &cells);
    notes.extend(longest_sync_ns.map(notes::longest_sync));
    let grades = criteria.iter().map(|criterion| criterion.result);
    Check {
        result: grades.max().unwrap_or(Grade::CannotJudge),
        criteria,
        longest_sync_ns,
        path: record.verdict.path.clone(),
        notes,
    }
}

/// No other cell than the `wanted` one may stand in.
fn held_to_limits(record: &Record, demands: &Demands, wanted: &Params) -> Vec<Criterion> {
    let mut commits = record
        .cells
        .iter()
        .filter(|cell| cell.workload == Workload::Commit);
    let planned = commits.find(|cell| cell.params.includes(wanted));
    let lacking = match planned {
        Some(cell) => format!(
            "not measured: {}",
            cell.reason.as_deref().unwrap_or_default()
        ),
        None => format!(
            "the record lacks that cell; `syncprobe check DIR{}` measures it",
            demands
                .profile
                .map(|profile| format!(" --profile {}", profile.name))
                .unwrap_or_default()
        ),
    };
    let cell = record
        .find(Workload::Commit, wanted)
        .ok_or(lacking.as_str());
    let shortest_ns = planned.and(limits::shortest_sync_so_far(record, wanted.text(METHOD)));
    let p99 = demands
        .p99()
        .map(|limit| (limits::p99(cell, limit), limit.as_nanos() as f64));
    let rate = demands
        .min_rate()
        .map(|limit| (limits::rate(cell, limit), 1e9 / limit));
    (p99.into_iter().chain(rate))
        .map(|(criterion, allowed_ns)| {
            limits::unless_far_too_slow(criterion, allowed_ns, shortest_ns)
        })
        .collect()
}

/// A gate passes only on a durability that the record states.
fn durability_of(record: &Record, method: &str) -> Durability {
    let of_cell = record.commit_with(method).and_then(|cell| cell.durability);
    let is_stated = record.verdict.durability.or(of_cell).is_some();
    match DurabilityRule::as_recorded(record).of_commits(record, method) {
        found if found.is_durable() && !is_stated => Durability::Unknown,
        found => found,
    }
}

fn durability(record: &Record, method: &str, allow_unknown: bool) -> Criterion {
    let found = durability_of(record, method);
    let (result, measured) = match found {
        _ if record.power_cuts.is_some() => (
            Grade::CannotJudge,
            "this record is of a model drive, not of a directory".to_owned(),
        ),
        Durability::NotDurable
            if record.verdict.method.is_some() && method != own_method(record) =>
        {
            (Grade::Fail, format!("{method}: not durable"))
        }
        Durability::NotDurable => (Grade::Fail, "unsafe: no method is durable here".to_owned()),
        Durability::Unknown if !allow_unknown => (
            Grade::CannotJudge,
            format!("{method}: unknown (--allow-unknown accepts that)"),
        ),
        _ => (Grade::Pass, format!("{method}: {}", found.name())),
    };
    let limit = if allow_unknown {
        "not unsafe"
    } else {
        "durable"
    };
    Criterion {
        name: "durability",
        result,
        limit: limit.to_owned(),
        measured,
    }
}
