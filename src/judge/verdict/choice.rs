//! Choosing the method: safe first, then fast, and a tie is a tie.

use super::contest::Contest;
use super::durability::DurabilityRule;
use super::found::{Cause, CloseCall, Found, Impact};
use crate::judge::comparisons::Comparisons;
use crate::judge::winner::{Challenge, InBulk};
use crate::model::axis::METHOD;
use crate::model::families;
use crate::model::findings::Code;
use crate::model::record::{Cell, Durability, Ending, MAX_ROUNDS, Record};
use crate::model::workloads::Workload;
use crate::stats::{Outcome, Ratio};
use crate::{Answer, Method};

pub(crate) struct ChosenMethod {
    /// `None` if the directory is unsafe.
    pub method: Option<Method>,
    pub durability: Durability,
    pub tied: Vec<Method>,
    pub unsettled: Vec<Method>,
    pub(super) findings: Vec<Found>,
    /// How it beat the method that would have been chosen.
    pub margin: Option<Duel>,
    /// A faster method that was not chosen.
    pub veto: Option<Duel>,
    /// How many durable methods were compared.
    pub compared: usize,
}

/// One method against the default.
pub(crate) struct Duel {
    pub rival: String,
    pub default: String,
    pub speed: Ratio,
    pub in_bulk: InBulk,
}

impl ChosenMethod {
    fn unopposed(method: Option<Method>, durability: Durability, finding: Option<Found>) -> Self {
        ChosenMethod {
            method,
            durability,
            tied: Vec::new(),
            unsettled: Vec::new(),
            findings: finding.into_iter().collect(),
            margin: None,
            veto: None,
            compared: 0,
        }
    }
}

pub(super) fn choose(record: &Record, rule: &DurabilityRule) -> ChosenMethod {
    if rule.not_durable_because.is_some() {
        return ChosenMethod::unopposed(None, Durability::NotDurable, None);
    }
    if rule.unknown_because.is_some() {
        let mut usable = working_methods(record).into_iter();
        return match usable.find(|&method| rule.of_method(record, method).0 == Durability::Unknown)
        {
            Some(method) => ChosenMethod::unopposed(Some(method), Durability::Unknown, None),
            None => without_a_contest(record, rule),
        };
    }
    let comparisons = Comparisons::of(record);
    match Contest::of(&comparisons, rule) {
        Some(contest) => by_speed(&comparisons, &contest),
        None => without_a_contest(record, rule),
    }
}

fn by_speed(comparisons: &Comparisons, contest: &Contest) -> ChosenMethod {
    let (record, chosen) = (comparisons.record, contest.chosen());
    let outcome = |cell: &Cell| {
        comparisons
            .between(cell, chosen)
            .map_or(Outcome::Unsettled, |speed| speed.outcome)
    };
    let vetoed: Vec<&Challenge> = contest
        .challenges
        .iter()
        .filter(|challenge| challenge.is_vetoed() && outcome(challenge.rival) == Outcome::Faster)
        .collect();
    let others = |wanted: &[Outcome]| -> Vec<Method> {
        let field = [contest.default]
            .into_iter()
            .chain(contest.rivals.iter().copied());
        field
            .filter(|cell| cell.params != chosen.params && wanted.contains(&outcome(cell)))
            .filter(|cell| {
                vetoed
                    .iter()
                    .all(|challenge| challenge.rival.params != cell.params)
            })
            .filter_map(|cell| cell.params.method())
            .collect()
    };
    let unsettled = others(&[Outcome::Unsettled, Outcome::Faster]);
    let duel = |challenge: &Challenge| Duel {
        rival: challenge.rival.params.text(METHOD).to_owned(),
        default: contest.default.params.text(METHOD).to_owned(),
        speed: challenge.speed,
        in_bulk: challenge.in_bulk,
    };
    ChosenMethod {
        method: chosen.params.method(),
        durability: chosen.durability.unwrap_or(Durability::Documented),
        tied: others(&[Outcome::Tied]),
        findings: noisy(record)
            .or_else(|| unsettled_note(record, chosen, &unsettled))
            .into_iter()
            .collect(),
        unsettled,
        margin: contest.winner.as_ref().map(duel),
        veto: vetoed.first().copied().map(duel),
        compared: 1 + contest.rivals.len(),
    }
}

fn noisy(record: &Record) -> Option<Found> {
    let method = record.control.as_ref()?.cell.params.text(METHOD).to_owned();
    Some(Impact::Note.of(Code::Noisy, Cause::Noisy(method, record.noise()?)))
}

fn unsettled_note(record: &Record, chosen: &Cell, others: &[Method]) -> Option<Found> {
    let rounds = chosen.samples.len();
    let close_call = CloseCall {
        chosen: chosen.params.text(METHOD).to_owned(),
        others: others.to_vec(),
        rounds,
        had_all_its_rounds: rounds >= MAX_ROUNDS as usize || record.run.ended == Ending::Complete,
    };
    (!others.is_empty()).then(|| Impact::Note.of(Code::Unsettled, Cause::Unsettled(close_call)))
}

/// Those that may be chosen, the most preferred first. The default counts until it is refused.
fn working_methods(record: &Record) -> Vec<Method> {
    let default = record.default_method();
    let works = |method: Method| match record.host.methods.get(method.name()) {
        Some(trial) if trial.answer != Answer::Unknown => trial.answer == Answer::Yes,
        _ => method == default,
    };
    let mut methods: Vec<Method> = Method::ALL
        .iter()
        .copied()
        .filter(|&method| works(method))
        .collect();
    methods.retain(|&method| families::preference(method, default).is_some());
    methods.sort_by_key(|&method| families::preference(method, default));
    methods
}

/// The most preferred method that works here and is not known to lose data.
fn without_a_contest(record: &Record, rule: &DurabilityRule) -> ChosenMethod {
    let default = record.default_method();
    let methods = working_methods(record);
    let with = |wanted: Durability| {
        methods
            .iter()
            .copied()
            .find(|&method| rule.of_method(record, method).0 == wanted)
    };

    if let Some(method) = with(Durability::Documented) {
        let observed = record.measured(Workload::Commit).any(|cell| {
            cell.params.method() == Some(method)
                && cell.durability == Some(Durability::FlushObserved)
        });
        let note = Impact::Note.of(Code::NotCompared, Cause::NotCompared);
        let durability = if observed {
            Durability::FlushObserved
        } else {
            Durability::Documented
        };
        return ChosenMethod::unopposed(Some(method), durability, Some(note));
    }
    let of_default = Box::new(rule.of_method(record, default));
    match with(Durability::Unknown) {
        Some(method) => {
            let found = Impact::Warning.of(Code::NotPromised, Cause::NotPromised(of_default));
            ChosenMethod::unopposed(Some(method), Durability::Unknown, Some(found))
        }
        None => {
            let cause = Cause::NoDurableMethod(of_default);
            let found = Impact::NotDurable.of(Code::NoDurableMethod, cause);
            ChosenMethod::unopposed(None, Durability::NotDurable, Some(found))
        }
    }
}
