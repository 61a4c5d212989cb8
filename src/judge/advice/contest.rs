//! Whether the measurements displace a default. Only a settled win in a quiet run does.

use super::sheet::Sheet;
use crate::Method;
use crate::model::axis::{AnyAxis, Axis, AxisValue, METHOD};
use crate::model::params::Params;
use crate::model::record::{Cell, Status};
use crate::model::workloads::{Workload, commit};
use crate::stats::{NOISE_BAND, Outcome, Ratio};
use crate::support::units;

/// Writes per commit in the cells that stand for a bulk load.
const BULK_WRITES: u64 = 4;

/// The cells that write as an engine does.
#[derive(Clone)]
pub(super) struct Pattern {
    workload: Workload,
    /// An axis that is left out may have any value, as long as compared cells agree on it.
    params: Params,
    /// A plural, such as `8 KiB commits`.
    what: &'static str,
}

/// The value that won a contest, and why.
pub(super) struct Choice<T> {
    pub value: T,
    /// False if the default stands for want of a comparison.
    pub measured: bool,
    pub evidence: String,
}

impl Pattern {
    pub fn new(workload: Workload, what: &'static str, free_axes: &[AnyAxis]) -> Self {
        let usual = workload.descriptor().usual();
        Pattern {
            workload,
            params: free_axes
                .iter()
                .fold(usual, |all, axis| all.without_value(axis.name)),
            what,
        }
    }

    /// The usual commit, into a log of any size, by any write call.
    pub fn commit(what: &'static str) -> Self {
        Pattern::new(
            Workload::Commit,
            what,
            &[commit::LOG_SIZE.any, commit::CALL.any],
        )
    }

    pub fn with<T: AxisValue>(&self, axis: Axis<T>, value: T) -> Self {
        Pattern {
            params: self.params.clone().with(axis, value),
            ..*self
        }
    }

    fn in_bulk(&self) -> Self {
        let bulk = Pattern::commit("bulk writes");
        self.params
            .method()
            .map_or(bulk.clone(), |method| bulk.with(METHOD, method))
            .with(commit::DIRECT, self.params.has(commit::DIRECT, true))
            .with(commit::WRITES, BULK_WRITES)
    }

    fn matches(&self, cell: &Cell) -> bool {
        cell.workload == self.workload && cell.params.includes(&self.params)
    }

    fn free_values(&self, cell: &Cell) -> Params {
        (self.params.iter()).fold(cell.params.clone(), |rest, (axis, _)| {
            rest.without_value(axis)
        })
    }
}

impl<'a> Sheet<'a> {
    /// A measured cell of this pattern.
    pub fn cell(&self, pattern: &Pattern) -> Option<&'a Cell> {
        self.storage.record.find(pattern.workload, &pattern.params)
    }

    /// The speed of `rival` over `incumbent`, if `rival` is fit to be advised.
    pub fn race(&mut self, rival: &Pattern, incumbent: &Pattern, rivals: usize) -> Option<Ratio> {
        let record = self.storage.record;
        let cells = |pattern: &Pattern| -> Vec<&Cell> {
            let all = record.cells.iter();
            all.filter(|cell| pattern.matches(cell)).collect()
        };
        let (challengers, holders) = (cells(rival), cells(incumbent));
        let ruled_out = |cell: &&Cell| {
            matches!(cell.status, Status::Unsupported | Status::Failed)
                || cell.durability.is_some_and(|found| !found.is_durable())
        };
        let barred = |cells: &[&Cell]| !cells.is_empty() && cells.iter().all(ruled_out);
        let method = rival.params.method();
        if self.storage.is_unsafe()
            || barred(&challengers)
            || barred(&holders)
            || method.is_some_and(|method| !self.storage.durability(method).is_durable())
        {
            return None;
        }
        let fit = |cell: &&&Cell| cell.status == Status::Measured && !ruled_out(cell);
        let found = challengers.iter().filter(fit).find_map(|challenger| {
            let free = rival.free_values(challenger);
            let holder = (holders.iter().filter(fit)).find(|cell| cell.params.includes(&free))?;
            challenger.against(holder, rivals)
        });
        let Some(mut ratio) = found else {
            self.lacks_cells();
            return None;
        };
        if record.verdict.is_noisy() {
            ratio.outcome = Outcome::Unsettled;
        }
        Some(ratio)
    }

    /// The fastest of `rivals` along `axis`, if it beats `default`; otherwise `default`.
    pub fn contest<T: AxisValue + std::fmt::Display>(
        &mut self,
        pattern: &Pattern,
        axis: Axis<T>,
        default: T,
        rivals: &[T],
    ) -> Choice<T> {
        let incumbent = pattern.with(axis, default);
        let rivals: Vec<T> = rivals
            .iter()
            .copied()
            .filter(|&name| name != default)
            .collect();
        let mut best: Option<(T, f64)> = None;
        let (mut results, mut reasons) = (Vec::new(), String::new());
        for &name in &rivals {
            let rival = pattern.with(axis, name);
            let Some(ratio) = self.race(&rival, &incumbent, rivals.len()) else {
                continue;
            };
            results.push(format!("{name} {}", standing(&ratio)));
            let (wins, reason) = self.allow_for_bulk(&rival, &incumbent, &ratio);
            reasons.extend(reason.map(|reason| format!(" {name} {reason}.")));
            // Among winners that are level, the earlier listed is the plainer choice.
            if wins && best.is_none_or(|(_, speed)| ratio.ratio > speed * NOISE_BAND) {
                best = Some((name, ratio.ratio));
            }
        }
        let what = pattern.what;
        let evidence = if results.is_empty() {
            format!("No safe alternative to {default} was compared on {what}.")
        } else if self.storage.record.verdict.is_noisy() {
            "The run was too noisy to name a winner.".to_owned()
        } else {
            let rate = self.cell(&incumbent).and_then(|cell| cell.ops_per_s);
            let rate = rate.map(|rate| format!(" ({} a second)", units::three_figures(rate)));
            let (rate, results) = (rate.unwrap_or_default(), results.join(", "));
            format!("On {what}, against {default}{rate}: {results}.{reasons}")
        };
        Choice {
            value: best.map_or(default, |(name, _)| name),
            measured: !results.is_empty(),
            evidence,
        }
    }

    /// A contest between sync methods.
    pub fn best_method(
        &mut self,
        pattern: &Pattern,
        default: Method,
        rivals: &[Method],
    ) -> Choice<Method> {
        self.contest(pattern, METHOD, default, rivals)
    }

    /// Whether `rival` wins, given that `open_*` methods wait for the drive on every write.
    fn allow_for_bulk(
        &mut self,
        rival: &Pattern,
        incumbent: &Pattern,
        single: &Ratio,
    ) -> (bool, Option<String>) {
        let pays = |side: &Pattern| side.params.method().is_some_and(Method::syncs_each_write);
        let faster = single.outcome == Outcome::Faster;
        let in_doubt = match (pays(rival), pays(incumbent)) {
            (true, false) => faster,
            (false, true) => single.outcome == Outcome::Tied,
            _ => false,
        };
        if !in_doubt {
            return (faster, None);
        }
        let Some(bulk) = self.race(&rival.in_bulk(), &incumbent.in_bulk(), 1) else {
            let reason = "waits on every write, and was not measured on bulk writes";
            return (false, faster.then(|| reason.to_owned()));
        };
        let wins = match faster {
            true => is_no_slower(&bulk),
            false => bulk.outcome == Outcome::Faster,
        };
        let reason = format!("is {} at {BULK_WRITES} writes a commit", standing(&bulk));
        (wins, Some(reason))
    }
}

/// Whether a loss beyond noise is ruled out.
pub(super) fn is_no_slower(ratio: &Ratio) -> bool {
    ratio
        .strict_interval
        .is_some_and(|(low, _)| low >= 1.0 / NOISE_BAND)
}

/// `12% faster`, `2.0× slower`, `tied` or `unsettled (×1.04)`.
pub(crate) fn standing(ratio: &Ratio) -> String {
    match ratio.outcome {
        Outcome::Faster => format!("{} faster", units::gap(ratio.ratio)),
        Outcome::Slower => format!("{} slower", units::gap(1.0 / ratio.ratio)),
        Outcome::Tied => "tied".to_owned(),
        Outcome::Unsettled => format!("unsettled (×{:.2})", ratio.ratio),
    }
}
