//! What a check asks for, and what must be measured to answer it.

use std::time::Duration;

use super::baseline::Baseline;
use super::{calls, limits};
use crate::model::axis::METHOD;
use crate::model::params::Params;
use crate::model::record::{Cell, Ending, Feature, Kind, Record};
use crate::model::workloads::commit::FileState;
use crate::model::workloads::{Workload, commit};
use crate::support::units;

/// Separate runs on one idle machine differ by a factor of two and more.
pub(crate) const USUAL_TOLERANCE: f64 = 3.0;

/// etcd's election timeout: a leader that stalls for this long is voted out.
const USUAL_MAX_STALL: Duration = Duration::from_secs(1);

/// As many as the usual fio recipe for etcd makes.
const COMMITS_FOR_SPEED: u64 = 10_000;
const COMMITS_FOR_SAFETY: u64 = 50;
/// For each cell. A median needs far fewer commits than a percentile.
const TIME_WITHOUT_LIMITS: Duration = Duration::from_secs(5);

/// An engine's published demands on its log's disk.
#[derive(Debug)]
pub(crate) struct Profile {
    pub name: &'static str,
    pub p99: Duration,
    pub min_rate: f64,
    /// The calls without which it cannot start, besides the syncs.
    pub needs: &'static [Feature],
}

#[derive(Debug, Default)]
pub(crate) struct Demands {
    pub profile: Option<&'static Profile>,
    /// The write pattern that the limits apply to, if it is not the usual commit.
    pub pattern: Option<Params>,
    pub p99: Option<Duration>,
    pub max_stall: Option<Duration>,
    pub min_rate: Option<f64>,
    pub is_paced: bool,
    pub baseline: Option<Baseline>,
    pub allow_unknown: bool,
    /// Only what the baseline has is looked for, and the storage is not judged.
    pub only_capabilities: bool,
}

impl Demands {
    pub(super) fn p99(&self) -> Option<Duration> {
        self.p99.or(self.profile.map(|profile| profile.p99))
    }

    pub(super) fn min_rate(&self) -> Option<f64> {
        self.min_rate
            .or(self.profile.map(|profile| profile.min_rate))
    }

    pub(super) fn max_stall(&self, record: &Record) -> Option<Duration> {
        let has_usual = self.profile.is_some() || record.run.pace.is_some() || self.is_paced;
        self.max_stall.or(has_usual.then_some(USUAL_MAX_STALL))
    }

    pub fn has_limits(&self) -> bool {
        self.p99().is_some() || self.min_rate().is_some() || self.max_stall.is_some()
    }

    /// The baseline, if its speed and durability are to be compared too.
    fn measured_baseline(&self) -> Option<&Baseline> {
        (self.baseline.as_ref())
            .filter(|it| it.record.kind != Kind::Platform && !self.only_capabilities)
    }

    /// How many commits to time. A record that is kept may become a baseline.
    pub fn commits(&self, is_record_kept: bool) -> u64 {
        match self.has_limits() || self.measured_baseline().is_some() || is_record_kept {
            true => COMMITS_FOR_SPEED,
            false => COMMITS_FOR_SAFETY,
        }
    }

    /// The limit for the whole run, if less than the usual will do.
    pub fn time_enough(&self) -> Option<Duration> {
        (!self.has_limits()).then(|| TIME_WITHOUT_LIMITS * self.cells().len() as u32)
    }

    /// Whether so many commits can show that a p99 limit is met, if there is one.
    pub fn can_pass_with(&self, commits: u64) -> bool {
        self.p99().is_none() || commits >= limits::ENOUGH_IF_NONE_OVER
    }

    /// Storage that failed has been judged. Any other trouble left the question open.
    pub fn fails_by_its_trouble(&self, record: &Record) -> bool {
        record.run.storage_failed && !self.only_capabilities
    }

    /// The write pattern that the limits apply to, but for its method.
    fn pattern(&self) -> Params {
        match &self.pattern {
            Some(pattern) => pattern.clone().without(METHOD),
            None => commit::usual_pattern().with(commit::LOG_SIZE, 4 * units::MIB),
        }
    }

    /// As `pattern`, but what the profile's engine does on this record's filesystem.
    pub(super) fn pattern_in(&self, record: &Record) -> Params {
        match self.profile.is_some() && calls::falls_back_to_a_sparse_log(record) {
            true => self.pattern().with(commit::FILE, FileState::Sparse),
            false => self.pattern(),
        }
    }

    /// What must be measured besides [`Demands::cells`], given how those went.
    pub fn cells_to_fall_back_on(&self, record: &Record) -> Vec<Cell> {
        let mut patterns = record.volumes().map(|(_, volume)| self.pattern_in(volume));
        let other = patterns.find(|pattern| *pattern != self.pattern());
        let cell = |pattern: Params| {
            Cell::new(
                Workload::Commit,
                pattern.with(METHOD, crate::DEFAULT_METHOD),
            )
        };
        Vec::from_iter(
            other
                .filter(|_| record.run.ended <= Ending::MaxWrite)
                .map(cell),
        )
    }

    /// The fewest cells that answer these demands on this platform.
    pub fn cells(&self) -> Vec<Cell> {
        let own = self.pattern().with(METHOD, crate::DEFAULT_METHOD);
        let mut wanted: Vec<Params> = (self.measured_baseline().into_iter())
            .flat_map(|baseline| self.patterns_relied_on(baseline))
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

    /// A method that the baseline only tried is timed as it was tried, unless that would take
    /// turns from a paced watch.
    fn patterns_relied_on(&self, baseline: &Baseline) -> Vec<Params> {
        let earlier = &baseline.record;
        let pattern = |method: &String| match earlier.commit_with(method) {
            Some(cell) => Some(cell.params.clone()),
            None if self.is_paced => None,
            None => {
                let method: crate::Method = earlier.host.effect(method).and(method.parse().ok())?;
                Some(Demands::default().pattern().with(METHOD, method))
            }
        };
        let methods = baseline.methods_relied_on(earlier);
        methods.iter().filter_map(pattern).collect()
    }
}
