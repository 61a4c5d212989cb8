//! The gate: a record held to limits.

mod baseline;
mod calls;
mod claim;
mod demands;
mod durability;
mod limits;
mod slowdown;
mod stalls;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(crate) use baseline::Baseline;
pub(crate) use claim::{Change, Claim, Criterion, Figure, Seen};
pub(crate) use demands::{Demands, Profile, USUAL_TOLERANCE};
pub(crate) use durability::of_storage as durability_of_storage;
pub(crate) use limits::ENOUGH_FOR_A_RATE;
pub(crate) use slowdown::ENOUGH_FOR_A_MEDIAN;

use crate::model::axis::METHOD;
use crate::model::gate::{Evidence, Outcome};
use crate::model::params::Params;
use crate::model::record::{Cell, Ending, Host, Kind, Record};
use crate::model::workloads::{Workload, commit};
use crate::stats::Latency;
use crate::support::failure::Exit;

#[derive(Debug, Default)]
pub(crate) struct Check {
    pub claims: Vec<Claim>,
    /// The status of an error or a signal that ended the measuring or the saving.
    pub stopped_with: Option<Exit>,
    /// `None` if there was no record to judge.
    pub scope: Option<Scope>,
    pub longest_sync_ns: Option<u64>,
    pub longest_commit_ns: Option<u64>,
    pub figures: Option<Figures>,
}

/// What was judged.
#[derive(Debug)]
pub(crate) enum Scope {
    Capabilities,
    Platform,
    /// With the commits that the limits apply to, if they were measured.
    Directory(Option<Box<Cell>>),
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
    /// A check that has no record to judge, for this reason.
    pub fn unfinished(why: &str) -> Self {
        Check {
            claims: vec![not_to_its_end(Seen::Trouble(why.to_owned()))],
            ..Check::default()
        }
    }

    pub fn outcome(&self) -> Outcome {
        let outcome = Outcome::of(self.claims.iter().map(|claim| &claim.evidence));
        outcome.stopped_with(self.stopped_with.unwrap_or(Exit::Done))
    }

    pub fn note_unsaved(&mut self, why: String) {
        (self.claims).push(Criterion::RecordIsSaved.given(Evidence::Lacking(Seen::Trouble(why))));
    }

    /// Whoever names a directory may mean its storage, so a pass must be true of that as well.
    pub fn hold_to(&mut self, record: &Record, named: NamedDirectory) {
        let seen = match self.scope {
            Some(Scope::Capabilities) => return,
            _ if !named.volume.is_same_volume(&record.host) => Seen::OfAnotherVolume,
            _ if !named.may_hold_that_record => Seen::OfAnotherDirectory,
            _ => return,
        };
        let evidence = Evidence::Lacking(seen(named.as_typed));
        (self.claims).push(Criterion::RecordIsOfThisVolume.given(evidence));
    }
}

/// A directory that was given for the record in it.
pub(crate) struct NamedDirectory {
    pub as_typed: String,
    pub volume: Host,
    /// It is the one that was measured, or else was made for that run's results.
    pub may_hold_that_record: bool,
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
    let against = |baseline: &Baseline| baseline::capabilities(record, &baseline.record);
    let capabilities = demands.baseline.iter().map(against);
    let (scope, claims) = match record.kind {
        _ if demands.only_capabilities => {
            let unfinished = cut_short(record).map(not_to_its_end);
            (
                Scope::Capabilities,
                capabilities.chain(unfinished).collect(),
            )
        }
        // With no directory, a lost capability still fails, but nothing can pass.
        Kind::Platform => {
            let durability = Criterion::Durability {
                allow_unknown: false,
            };
            let criteria = [
                Some(durability),
                demands.p99().map(Criterion::P99),
                demands.min_rate().map(Criterion::Rate),
            ];
            let unmet = |it: Criterion| it.given(Evidence::Lacking(Seen::NoDirectory));
            let claims = criteria.into_iter().flatten().map(unmet);
            (Scope::Platform, claims.chain(capabilities).collect())
        }
        _ => return check_directory(record, demands),
    };
    Check {
        claims,
        scope: Some(scope),
        ..Check::default()
    }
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
        claims.extend(
            demands
                .profile
                .map(|profile| calls::claim(record, profile.name, profile.needs)),
        );
        let unfinished = cut_short(record).or_else(|| stalls::unjudged_hang(record, max_stall));
        claims.extend(unfinished.map(not_to_its_end));
        claims
    }
}

fn check_directory(record: &Record, demands: &Demands) -> Check {
    let own = Volume::of(record, demands);
    let method = own.wanted.text(METHOD);
    let mut claims = vec![durability::claim(record, method, demands.allow_unknown)];
    for (link, volume) in record.volumes() {
        let against = |it| baseline::claims(volume, Baseline::volume(it, link), it);
        let of_volume = Volume::of(volume, demands).claims(demands).into_iter();
        let of_volume = of_volume.chain(demands.baseline.iter().flat_map(against));
        claims.extend(of_volume.map(|claim| Claim {
            link: link.map(str::to_owned),
            ..claim
        }));
    }
    let volumes = || record.volumes().map(|(_, volume)| volume);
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
        claims,
        stopped_with: None,
        scope: Some(Scope::Directory(own.cell.cloned().map(Box::new))),
        longest_sync_ns: volumes().filter_map(stalls::longest_sync_ns).max(),
        longest_commit_ns: volumes().filter_map(stalls::longest_commit_ns).max(),
        figures: figures.max_by_key(|it| it.sync.p99.unwrap_or(it.sync.max)),
    }
}

fn not_to_its_end(why: Seen) -> Claim {
    Criterion::RunsToItsEnd.given(Evidence::Lacking(why))
}

/// Why a run ended before its work or its time did.
fn cut_short(Record { run, .. }: &Record) -> Option<Seen> {
    (run.ended > Ending::MaxWrite).then(|| Seen::CutShort(run.ended, run.trouble.clone()))
}

/// No other cell than the `wanted` one may stand in.
fn held_to_limits(record: &Record, demands: &Demands, wanted: &Params) -> Vec<Claim> {
    let mut commits = record
        .cells
        .iter()
        .filter(|cell| cell.workload == Workload::Commit);
    let planned = commits.find(|cell| cell.params.includes(wanted));
    let lacking = match planned {
        Some(cell) => Seen::NotMeasured(cell.reason.clone().unwrap_or_default()),
        None => Seen::NoSuchCommits(demands.profile.map(|profile| profile.name)),
    };
    let cell = record.find(Workload::Commit, wanted).ok_or(lacking);
    let with_every_wait = match cell.clone() {
        Ok(cell) if record.run.missed_commits > 0 && cell.from_due_ns.is_none() => {
            Err(Seen::NoTimesOfDelayedCommits)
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
