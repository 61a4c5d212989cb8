//! Finds the cells that write as an engine does, and puts them to the rule in `judge::winner`.

use std::fmt::Display;

use super::sheet::Sheet;
use crate::Method;
use crate::judge::winner::{self, Challenge, InBulk};
use crate::model::axis::{AnyAxis, Axis, AxisValue, METHOD};
use crate::model::params::Params;
use crate::model::record::{Cell, Status};
use crate::model::workloads::{Headline, Workload, commit};
use crate::stats::in_words;
use crate::support::units;

const TOO_NOISY: &str = "The run was too noisy to name a winner.";

/// The cells that write as an engine does.
#[derive(Clone)]
pub(crate) struct Pattern {
    workload: Workload,
    /// An axis that is left out may have any value, as long as compared cells agree on it.
    params: Params,
    /// A plural, such as `8 KiB commits`.
    what: &'static str,
}

/// The value that won a contest, and why.
pub(crate) struct Decision<T> {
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

    pub fn of_any_size(&self) -> Self {
        Pattern {
            params: self.params.clone().without_value(commit::SIZE.any.name),
            ..*self
        }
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

    /// `rival` against `default`, if both were measured and `rival` is fit to be advised.
    pub fn challenge(&mut self, rival: &Pattern, default: &Pattern) -> Option<Challenge<'a>> {
        let record = self.storage.record;
        let cells = |pattern: &Pattern| -> Vec<&'a Cell> {
            record
                .cells
                .iter()
                .filter(|cell| pattern.matches(cell))
                .collect()
        };
        let (rivals, defaults) = (cells(rival), cells(default));
        let is_ruled_out = |cell: &&Cell| {
            matches!(cell.status, Status::Unsupported | Status::Failed)
                || cell.durability.is_some_and(|found| !found.is_durable())
        };
        let are_all_ruled_out =
            |cells: &[&Cell]| !cells.is_empty() && cells.iter().all(is_ruled_out);
        let method = rival.params.method();
        if !self.storage.is_tunable()
            || are_all_ruled_out(&rivals)
            || are_all_ruled_out(&defaults)
            || method.is_some_and(|method| !self.storage.durability(method).is_durable())
        {
            return None;
        }
        let is_usable = |cell: &&Cell| cell.status == Status::Measured && !is_ruled_out(cell);
        let found = rivals.into_iter().filter(is_usable).find_map(|cell| {
            let free = rival.free_values(cell);
            let default = defaults
                .iter()
                .copied()
                .filter(is_usable)
                .find(|other| other.params.includes(&free))?;
            Challenge::new(self.comparisons, cell, default)
        });
        self.rests_on
            .extend(found.iter().flat_map(Challenge::pairings));
        if found.is_none_or(|challenge| challenge.in_bulk == InBulk::NotMeasured) {
            self.lacks_cells();
        }
        found
    }

    /// The best of `rivals` along `axis`, if it beats `default`; otherwise `default`. The most
    /// preferred rival comes first.
    pub fn contest<T: AxisValue + Display>(
        &mut self,
        pattern: &Pattern,
        axis: Axis<T>,
        default: T,
        rivals: &[T],
    ) -> Decision<T> {
        let challenges = self.challenges(pattern, axis, default, rivals);
        self.decide(pattern, axis, default, &challenges)
    }

    /// The contest that decides which method the engine commits with.
    pub fn best_method(
        &mut self,
        pattern: &Pattern,
        default: Method,
        rivals: &[Method],
    ) -> Decision<Method> {
        let challenges = self.challenges(pattern, METHOD, default, rivals);
        let decision = self.decide(pattern, METHOD, default, &challenges);
        self.explain_losers(pattern.what, default, rivals, &challenges, decision.value);
        decision
    }

    /// Keeps the reason that each method lost, in case it is the one that the verdict names.
    pub fn explain_losers(
        &mut self,
        what: &str,
        default: Method,
        rivals: &[Method],
        challenges: &[Challenge],
        winner: Method,
    ) {
        for &method in rivals
            .iter()
            .filter(|&&method| method != winner && method != default)
        {
            let challenge = challenges
                .iter()
                .find(|each| each.rival.params.method() == Some(method));
            self.passes_over(
                method,
                match challenge {
                    None => format!("which was not compared on its {what}"),
                    Some(lost) if lost.is_vetoed() => {
                        "which waits on every write, and is not known to keep up with bulk writes"
                            .to_owned()
                    }
                    Some(_) => format!("which is not clearly faster on its {what}"),
                },
            );
        }
        if winner != default {
            self.displaces(default, format!("which loses to {winner} on its {what}"));
        }
    }

    fn challenges<T: AxisValue>(
        &mut self,
        pattern: &Pattern,
        axis: Axis<T>,
        default: T,
        rivals: &[T],
    ) -> Vec<Challenge<'a>> {
        let rivals = rivals.iter().filter(|&&rival| rival != default);
        rivals
            .filter_map(|&rival| {
                self.challenge(&pattern.with(axis, rival), &pattern.with(axis, default))
            })
            .collect()
    }

    fn decide<T: AxisValue + Display>(
        &mut self,
        pattern: &Pattern,
        axis: Axis<T>,
        default: T,
        challenges: &[Challenge],
    ) -> Decision<T> {
        let winner = winner::best(self.comparisons, challenges);
        (self.rests_on).extend(winner::among_winners(self.comparisons, challenges));
        let default_cell = self.cell(&pattern.with(axis, default));
        Decision {
            value: winner
                .and_then(|winner| winner.rival.params.get(axis))
                .unwrap_or(default),
            measured: !challenges.is_empty(),
            evidence: self.evidence(pattern.what, axis, default, default_cell, challenges),
        }
    }

    /// A contest's results, as sentences.
    pub fn evidence<T: AxisValue + Display>(
        &self,
        what: &str,
        axis: Axis<T>,
        default: T,
        default_cell: Option<&Cell>,
        challenges: &[Challenge],
    ) -> String {
        let default = name_of(axis, default);
        if challenges.is_empty() {
            return format!("No safe alternative to {default} was compared on {what}.");
        }
        if self.storage.record.is_noisy() {
            return TOO_NOISY.to_owned();
        }
        let rate = default_cell.and_then(|cell| {
            Some(match cell.workload.descriptor().headline {
                Headline::Rate => format!(" ({} a second)", units::three_figures(cell.rate()?)),
                Headline::Time => {
                    format!(" ({})", units::nanos(cell.time_ns()?))
                }
            })
        });
        let results: Vec<String> = challenges
            .iter()
            .filter_map(|each| {
                let rival = name_of(axis, each.rival.params.get(axis)?);
                Some(format!("{rival} is {}", in_words(&each.speed)))
            })
            .collect();
        let in_bulk: String = challenges
            .iter()
            .map(|each| bulk_in_words(each, each.rival.params.text(axis)))
            .collect();
        format!(
            "On {what}, against {default}{}: {}.{in_bulk}",
            rate.unwrap_or_default(),
            results.join(", ")
        )
    }

    /// To follow a lone challenge's result: what else decided it, if anything did.
    pub fn caveats(&self, challenge: &Challenge) -> String {
        if self.storage.record.is_noisy() {
            return format!(" {TOO_NOISY}");
        }
        bulk_in_words(challenge, "It")
    }
}

/// A kind of log is put in words. Any other value is a name that a reader may look up.
fn name_of<T: AxisValue + Display>(axis: Axis<T>, value: T) -> String {
    match axis.name() == commit::FILE.name() {
        true => format!(
            "a {}",
            commit::DESCRIPTOR.phrase(axis.name(), &value.to_value())
        ),
        false => value.to_string(),
    }
}

/// A sentence after a space, or nothing.
fn bulk_in_words(challenge: &Challenge, subject: &str) -> String {
    match challenge.in_bulk {
        InBulk::Measured { writes, speed, .. } => format!(
            " {subject} is {} at {writes} writes a commit.",
            in_words(&speed)
        ),
        InBulk::NotMeasured if challenge.is_vetoed() => {
            format!(" {subject} waits on every write, and was not measured on bulk writes.")
        }
        InBulk::NotMeasured | InBulk::NotNeeded => String::new(),
    }
}
