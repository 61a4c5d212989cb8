//! The gate: a record held to limits.

mod baseline;
mod calls;
mod demands;
mod durability;
mod limits;
mod notes;
mod slowdown;
mod stalls;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(crate) use demands::{Demands, Profile, USUAL_TOLERANCE};
pub(crate) use durability::of_storage as durability_of_storage;

use crate::model::axis::METHOD;
use crate::model::gate::{Claim, Evidence, Outcome};
use crate::model::params::Params;
use crate::model::record::{Cell, CommitPath, Ending, Kind, Record};
use crate::model::workloads::{Workload, commit};
use crate::stats::Latency;

#[derive(Debug)]
pub(crate) struct Check {
    pub outcome: Outcome,
    pub longest_sync_ns: Option<u64>,
    pub longest_commit_ns: Option<u64>,
    pub path: Option<CommitPath>,
    pub notes: Vec<String>,
    pub figures: Option<Figures>,
}

/// Of the commits that the limits apply to, on the volume where they are slowest.
#[derive(Debug)]
pub(crate) struct Figures {
    pub commits: u64,
    pub commits_per_s: Option<f64>,
    pub sync: Latency,
    pub p99_limit: Option<Duration>,
}

impl Check {
    fn of(claims: Vec<Claim>, notes: Vec<String>) -> Self {
        Check {
            outcome: Outcome::of(claims),
            longest_sync_ns: None,
            longest_commit_ns: None,
            path: None,
            notes,
            figures: None,
        }
    }

    /// A check that has no record to judge, for this reason.
    pub fn unfinished(why: &str) -> Self {
        Check::of(vec![not_to_its_end(why)], Vec::new())
    }

    pub fn add(&mut self, claim: Claim) {
        self.outcome = Outcome::of(self.outcome.claims().iter().cloned().chain([claim]));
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
        Some(earlier) if demands.only_capabilities => {
            let claims = [baseline::capabilities(record, earlier)].into_iter();
            Check::of(
                claims
                    .chain(cut_short(record).map(not_to_its_end))
                    .collect(),
                notes::platform_differences(record, earlier),
            )
        }
        _ if record.kind == Kind::Platform => check_platform(record, demands),
        _ => check_directory(record, demands),
    }
}

/// With no directory, a lost capability still fails, but nothing can pass.
fn check_platform(record: &Record, demands: &Demands) -> Check {
    const NOT_MEASURED: &str = "no directory was measured";
    let unseen = Evidence::Lacking(NOT_MEASURED.to_owned());
    let mut claims = vec![Claim::new("durability", "durable", unseen)];
    claims.extend((demands.p99()).map(|limit| limits::p99(Err(NOT_MEASURED), limit)));
    claims.extend((demands.min_rate()).map(|limit| limits::rate(Err(NOT_MEASURED), limit)));
    let mut notes = vec![
        "This file holds only what the platform has. To judge just that, give --baseline and \
         --only capabilities. To judge storage, name a directory."
            .to_owned(),
    ];
    if let Some((earlier, _)) = &demands.baseline {
        claims.push(baseline::capabilities(record, earlier));
        notes.extend(notes::platform_differences(record, earlier));
    }
    Check::of(claims, notes)
}

/// One volume's record, and the commits in it that the limits apply to.
struct Volume<'a> {
    record: &'a Record,
    wanted: Params,
    cell: Option<&'a Cell>,
}

impl<'a> Volume<'a> {
    fn of(record: &'a Record, demands: &Demands) -> Self {
        let pattern = demands.pattern_in(record).without(commit::LOG_SIZE);
        let cell_of = |method: &str| {
            record.find(Workload::Commit, &pattern.clone().with_method_named(method))
        };
        // An engine with a profile uses the platform's call, whichever one is faster here.
        let default = record.build.default_method.as_str();
        let method = match own_method(record) {
            _ if demands.profile.is_some() => default,
            own if (record.kind == Kind::Check || cell_of(own).is_none())
                && cell_of(default).is_some() =>
            {
                default
            }
            own => own,
        };
        Volume {
            record,
            cell: cell_of(method),
            wanted: pattern.with_method_named(method),
        }
    }

    /// What must hold of every volume that the commits go to.
    fn claims(&self, demands: &Demands) -> Vec<Claim> {
        let record = self.record;
        let mut claims = held_to_limits(record, demands, &self.wanted);
        let max_stall = demands.max_stall(record);
        claims.extend(max_stall.map(|limit| stalls::longest_commit(record, limit)));
        claims.extend(demands.profile.map(|profile| calls::claim(record, profile)));
        let unfinished = (cut_short(record).map(str::to_owned))
            .or_else(|| stalls::unjudged_hang(record, max_stall));
        claims.extend(unfinished.as_deref().map(not_to_its_end));
        claims
    }
}

fn check_directory(record: &Record, demands: &Demands) -> Check {
    let own = Volume::of(record, demands);
    let method = own.wanted.text(METHOD);
    let mut claims = vec![durability::claim(record, method, demands.allow_unknown)];
    claims.extend(on_every_volume(record, |link, volume| {
        let mut claims = Volume::of(volume, demands).claims(demands);
        claims.extend(
            demands
                .baseline_for(link)
                .into_iter()
                .flat_map(|(earlier, tolerance)| baseline::claims(volume, earlier, tolerance)),
        );
        claims
    }));

    let mut notes: Vec<String> = notes::findings(record).collect();
    if let Some((earlier, _)) = &demands.baseline {
        notes.extend(notes::differences(record, earlier));
    }
    match record.run.pace {
        Some(pace) => notes.extend(notes::how_the_pace_was_kept(record, pace)),
        None if demands.has_limits() => {
            notes.extend(own.cell.map(notes::what_the_limits_were_held_to))
        }
        None => {}
    }
    let volumes = || record.volumes().map(|(_, volume)| volume);
    let longest_sync_ns = volumes().filter_map(stalls::longest_sync_ns).max();
    notes.extend(longest_sync_ns.map(notes::longest_sync));
    let figures = volumes().filter_map(|volume| {
        let cell = Volume::of(volume, demands).cell.or(main_cell(volume))?;
        Some(Figures {
            commits: cell.ops,
            commits_per_s: cell.ops_per_s,
            sync: limits::sync_times(cell)?.clone(),
            p99_limit: demands.p99(),
        })
    });
    Check {
        longest_sync_ns,
        longest_commit_ns: volumes().filter_map(stalls::longest_commit_ns).max(),
        path: record.verdict.path.clone(),
        figures: figures.max_by_key(|it| it.sync.p99.unwrap_or(it.sync.max)),
        ..Check::of(claims, notes)
    }
}

/// Claims of one name become one, with the evidence of the worst volume.
fn on_every_volume(
    record: &Record,
    claims_of: impl Fn(Option<&str>, &Record) -> Vec<Claim>,
) -> Vec<Claim> {
    let mut all: Vec<Claim> = Vec::new();
    for (link, volume) in record.volumes() {
        for mut claim in claims_of(link, volume) {
            if let Some(link) = link {
                claim.evidence = claim.evidence.reworded(|text| format!("{link}: {text}"));
            }
            match all.iter_mut().find(|earlier| earlier.name == claim.name) {
                Some(earlier) => earlier.evidence = earlier.evidence.clone().and(claim.evidence),
                None => all.push(claim),
            }
        }
    }
    all
}

fn not_to_its_end(why: &str) -> Claim {
    let evidence = Evidence::Lacking(why.to_owned());
    Claim::new("measuring", "runs to its end", evidence)
}

/// Why a run ended before its work or its time did.
fn cut_short(record: &Record) -> Option<&str> {
    let why = match record.run.ended {
        Ending::Complete | Ending::Time | Ending::MaxWrite => return None,
        Ending::Interrupted => "it was interrupted",
        Ending::NoSpace => "free space ran out",
        Ending::Failed | Ending::Newer(_) => "a call failed",
    };
    Some(record.run.trouble.as_deref().unwrap_or(why))
}

/// No other cell than the `wanted` one may stand in.
fn held_to_limits(record: &Record, demands: &Demands, wanted: &Params) -> Vec<Claim> {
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
    let with_every_wait = match cell {
        Ok(cell) if record.run.missed_commits > 0 && cell.from_due_ns.is_none() => {
            Err("the record has no times for the commits that a stall delayed; measure again")
        }
        cell => cell,
    };
    let shortest_ns = planned.and(limits::shortest_sync_so_far(record, wanted.text(METHOD)));
    let p99 =
        (demands.p99()).map(|limit| (limits::p99(with_every_wait, limit), limit.as_nanos() as f64));
    let rate = (demands.min_rate()).map(|limit| (limits::rate(cell, limit), 1e9 / limit));
    (p99.into_iter().chain(rate))
        .map(|(claim, allowed_ns)| limits::unless_far_too_slow(claim, allowed_ns, shortest_ns))
        .collect()
}
