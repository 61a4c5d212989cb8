//! The gate: a record held to limits.

mod baseline;
mod limits;
#[cfg(test)]
mod tests;

use std::time::Duration;

use serde::Serialize;

use crate::failure::{Exit, Failure, Result};
use crate::record::{Cell, Durability, Params, Record, Safety, Severity, Status};
use crate::{Method, matrix, names, units};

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
    pub p99: Option<Duration>,
    pub min_rate: Option<f64>,
    /// An earlier record, and how many times slower than it is still a pass.
    pub baseline: Option<(Record, f64)>,
    pub allow_unknown: bool,
}

/// Ordered so that the gravest is the greatest.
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
    fn pattern(&self) -> Result<Params> {
        Ok(match self.profile {
            Some(profile) => matrix::load(profile.name)?
                .cells
                .swap_remove(0)
                .params
                .without("method"),
            None => matrix::usual("commit").with("log_size", 4 * units::MIB),
        })
    }

    /// The fewest cells that answer these demands on this platform.
    pub fn cells(&self) -> Result<Vec<Cell>> {
        let own = self.pattern()?.with("method", crate::DEFAULT_METHOD);
        let earlier = self
            .baseline
            .as_ref()
            .and_then(|(record, _)| main_cell(record));
        let earlier = earlier
            .map(|cell| cell.params.clone())
            .filter(|params| matrix::is_valid("commit", params));
        let mut wanted: Vec<Params> = earlier.into_iter().collect();
        let served = wanted
            .iter()
            .any(|params| params.includes(&own.clone().without("log_size")));
        if wanted.is_empty() || (self.has_limits() && !served) {
            wanted.insert(0, own);
        }
        Ok(wanted
            .into_iter()
            .map(|params| Cell::new("commit", params))
            .collect())
    }
}

/// The measured commit cell with `pattern`, of the record's own method or else its default.
fn cell_with(record: &Record, pattern: Params) -> Option<&Cell> {
    let pattern = pattern.without("log_size");
    let chosen: Option<Method> = record
        .verdict
        .method
        .as_ref()
        .and_then(|name| name.parse().ok());
    let mut methods = chosen.into_iter().chain([record.default_method()]);
    methods.find_map(|method| record.find("commit", &pattern.clone().with("method", method)))
}

/// The cell that stands for a record: the usual commit, or else any of its method's.
fn main_cell(record: &Record) -> Option<&Cell> {
    cell_with(record, matrix::usual("commit")).or_else(|| cell_with(record, Params::default()))
}

pub(crate) fn check(record: &Record, demands: &Demands) -> Result<Check> {
    let mut criteria = vec![durability(record, demands.allow_unknown)];
    let cell = match demands.profile {
        Some(_) => cell_with(record, demands.pattern()?),
        None => main_cell(record),
    };
    let lacking = why_lacking(record, demands.profile);
    let cell_or_reason = cell.ok_or(lacking.as_str());
    criteria.extend(
        demands
            .p99()
            .map(|limit| limits::p99(cell_or_reason, limit)),
    );
    criteria.extend(
        demands
            .min_rate()
            .map(|limit| limits::rate(cell_or_reason, limit)),
    );
    if let Some((earlier, tolerance)) = &demands.baseline {
        criteria.extend(baseline::criteria(record, earlier, *tolerance));
    }

    let worth_telling = |finding: &&crate::record::Finding| {
        finding.severity != Severity::Note
            || [
                "busy",
                "busy-cpu",
                "burst-credit",
                "cache-protected",
                "emulated",
            ]
            .contains(&finding.code.as_str())
    };
    let findings = record.verdict.findings.iter().filter(worth_telling);
    let mut notes: Vec<String> = findings
        .map(|finding| {
            format!(
                "{} {} {}",
                finding.message, finding.evidence, finding.remedy
            )
        })
        .collect();
    if let Some(cell) = cell.filter(|_| demands.has_limits()) {
        let busy_ns = cell.ops as f64 * 1e9 / cell.ops_per_s.unwrap_or(f64::INFINITY);
        notes.push(format!(
            "The limits were held to {} commits ({}) over {}. A cloud volume can live on burst credit for far longer, and then slow down.",
            units::count(cell.ops),
            matrix::describe("commit", &cell.params.clone().without("log_size")),
            units::nanos(busy_ns)
        ));
    }
    let result = criteria
        .iter()
        .map(|criterion| criterion.result)
        .max()
        .unwrap_or(Grade::CannotJudge);
    Ok(Check {
        result,
        criteria,
        notes,
    })
}

fn why_lacking(record: &Record, profile: Option<&Profile>) -> String {
    match &record.cells[..] {
        [only] if only.status != Status::Measured => format!(
            "not measured: {}",
            only.reason.as_deref().unwrap_or_default()
        ),
        _ => {
            let flag = profile.map(|profile| format!(" --profile {}", profile.name));
            format!(
                "the record lacks that cell; `syncprobe check DIR{}` measures it",
                flag.unwrap_or_default()
            )
        }
    }
}

/// The durability of the record's answer. `None` if it does not say.
fn durability_of(record: &Record) -> Option<Durability> {
    if record.verdict.safety == Safety::Unsafe {
        return Some(Durability::NotDurable);
    }
    // Where the two disagree, the less hopeful holds.
    let stated = [
        record.verdict.durability,
        main_cell(record).and_then(|cell| cell.durability),
    ];
    stated.into_iter().flatten().min_by_key(|&durability| {
        (
            durability != Durability::NotDurable,
            durability.is_durable(),
        )
    })
}

fn durability(record: &Record, allow_unknown: bool) -> Criterion {
    let method = record
        .verdict
        .method
        .as_ref()
        .unwrap_or(&record.build.default_method);
    let found = durability_of(record).unwrap_or(Durability::Unknown);
    let (result, measured) = match found {
        _ if record.power_cuts.is_some() => (
            Grade::CannotJudge,
            "this record is of a model drive, not of a directory".to_owned(),
        ),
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
