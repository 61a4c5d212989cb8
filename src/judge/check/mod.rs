//! The gate: a record held to limits.

mod baseline;
mod demands;
mod limits;
mod notes;
mod slowdown;
#[cfg(test)]
mod tests;

use std::time::Duration;

use serde::Serialize;

pub(crate) use demands::{Demands, USUAL_TOLERANCE, profile};
pub(crate) use notes::cut_short;

use crate::judge::verdict::DurabilityRule;
use crate::model::axis::METHOD;
use crate::model::params::Params;
use crate::model::record::{Cell, CommitPath, Durability, Record};
use crate::model::workloads::{Workload, commit};
use crate::stats::Latency;
use crate::support::failure::Exit;
use crate::support::text::listed;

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
    #[serde(skip)]
    pub figures: Option<Figures>,
    /// Why the measuring did not get to its end, if it did not.
    #[serde(skip)]
    pub cut_short: Option<String>,
}

/// Of the commits that the limits apply to.
#[derive(Debug)]
pub(crate) struct Figures {
    pub commits: u64,
    pub commits_per_s: Option<f64>,
    pub sync: Latency,
    pub p99_limit: Option<Duration>,
}

impl Check {
    fn of(criteria: Vec<Criterion>, notes: Vec<String>) -> Self {
        let grades = criteria.iter().map(|criterion| criterion.result);
        Check {
            result: grades.max().unwrap_or(Grade::CannotJudge),
            criteria,
            longest_sync_ns: None,
            path: None,
            notes,
            figures: None,
            cut_short: None,
        }
    }
}

impl Grade {
    fn passing_if(passed: bool) -> Self {
        if passed { Grade::Pass } else { Grade::Fail }
    }

    /// As in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Grade::Pass => "pass",
            Grade::CannotJudge => "cannot-judge",
            Grade::Fail => "fail",
        }
    }

    pub fn exit(self) -> Exit {
        match self {
            Grade::Pass => Exit::Done,
            Grade::CannotJudge => Exit::CannotJudge,
            Grade::Fail => Exit::Failed,
        }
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

pub(crate) fn check(record: &Record, demands: &Demands) -> Check {
    let earlier = demands.baseline.as_ref().map(|(earlier, _)| earlier);
    match earlier {
        Some(earlier) if demands.only_capabilities => Check::of(
            vec![baseline::capabilities(record, earlier)],
            notes::platform_differences(record, earlier),
        ),
        _ if record.platform_only => check_platform(record, demands),
        _ => check_directory(record, demands),
    }
}

/// With no directory, a lost capability still fails, but nothing can pass.
fn check_platform(record: &Record, demands: &Demands) -> Check {
    const NOT_MEASURED: &str = "no directory was measured";
    let mut criteria = vec![Criterion {
        name: "durability",
        result: Grade::CannotJudge,
        limit: "durable".to_owned(),
        measured: NOT_MEASURED.to_owned(),
    }];
    criteria.extend((demands.p99()).map(|limit| limits::p99(Err(NOT_MEASURED), limit)));
    criteria.extend((demands.min_rate()).map(|limit| limits::rate(Err(NOT_MEASURED), limit)));
    let mut notes = vec![
        "This file holds only what the platform has. To judge just that, give --baseline and \
         --only capabilities. To judge storage, name a directory."
            .to_owned(),
    ];
    if let Some((earlier, _)) = &demands.baseline {
        criteria.push(baseline::capabilities(record, earlier));
        notes.extend(notes::platform_differences(record, earlier));
    }
    Check::of(criteria, notes)
}

fn check_directory(record: &Record, demands: &Demands) -> Check {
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
    if let Some((earlier, _)) = &demands.baseline {
        criteria.push(baseline::capabilities(record, earlier));
        notes.extend(notes::differences(record, earlier));
    }
    if let Some((earlier, tolerance)) = demands.measured_baseline() {
        let methods = slowdown::methods_relied_on(earlier);
        let (slowdown, not_compared) = slowdown::criterion(record, earlier, &methods, *tolerance);
        criteria.extend([baseline::durability(record, earlier, &methods), slowdown]);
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
    match record.run.pace {
        Some(pace) => notes.extend(notes::how_the_pace_was_kept(record, pace)),
        None if demands.has_limits() => notes.extend(cell.map(notes::what_the_limits_were_held_to)),
        None => {}
    }
    let longest_sync_ns = notes::longest_sync_ns(record, &cells);
    notes.extend(longest_sync_ns.map(notes::longest_sync));
    let figures = cells.first().and_then(|cell| {
        Some(Figures {
            commits: cell.ops,
            commits_per_s: cell.ops_per_s,
            sync: limits::sync_times(cell)?.clone(),
            p99_limit: demands.p99(),
        })
    });
    Check {
        longest_sync_ns,
        path: record.verdict.path.clone(),
        figures,
        ..Check::of(criteria, notes)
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
            "the record did not time such commits; `syncprobe check DIR{}` does",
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
