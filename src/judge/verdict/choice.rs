//! Choosing the method: safe first, then fast, and a tie is a tie.

use super::contest::Contest;
use super::durability::DurabilityRule;
use super::impact::POWER_CUT;
use crate::judge::comparisons::Comparisons;
use crate::judge::winner::{Challenge, InBulk};
use crate::model::axis::METHOD;
use crate::model::families;
use crate::model::findings::Code;
use crate::model::record::{Cell, Durability, Finding, MAX_ROUNDS, Record, Severity};
use crate::model::workloads::Workload;
use crate::stats::{Outcome, in_words};
use crate::support::text::listed;
use crate::support::units;
use crate::{Answer, Method};

pub(super) struct ChosenMethod {
    /// `None` if the directory is unsafe.
    pub method: Option<Method>,
    pub durability: Durability,
    pub tied: Vec<Method>,
    pub unsettled: Vec<Method>,
    pub findings: Vec<Finding>,
    /// How it beat the method that would have been chosen.
    margin: Option<String>,
    /// Why a faster method was not chosen.
    veto: Option<String>,
    /// How many durable methods were compared.
    compared: usize,
}

impl ChosenMethod {
    fn unopposed(method: Option<Method>, durability: Durability, finding: Option<Finding>) -> Self {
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

    /// `worst` is the finding that keeps the directory from being `ok`.
    pub fn summary(&self, record: &Record, worst: Option<&Finding>) -> String {
        let worst = worst.map_or("", |finding| &finding.message);
        let Some(method) = self.method else {
            return format!("No sync method is safe in this directory. {worst}");
        };
        let reason = match &self.margin {
            _ if self.durability == Durability::Unknown && method != record.default_method() => {
                "the platform's default cannot be used here, and its own durability is unknown"
                    .to_owned()
            }
            _ if self.durability == Durability::Unknown => {
                "it is the platform's default, but its durability here is unknown".to_owned()
            }
            Some(margin) => format!("it is durable here, {margin}"),
            None if self.veto.is_some() => "it is durable here".to_owned(),
            None if self.compared < 2 && method == record.default_method() => {
                "it is the platform's default, and durable here".to_owned()
            }
            None if self.compared < 2 => "it is durable here".to_owned(),
            None if self.tied.is_empty() && self.unsettled.is_empty() => {
                "it is the fastest durable method here".to_owned()
            }
            None => "it is durable here, and no durable method is clearly faster".to_owned(),
        };
        let mut sentences = vec![format!("Use {method}: {reason}.")];
        sentences.extend(self.veto.clone());
        sentences.push(worst.to_owned());
        sentences.join(" ").trim_end().to_owned()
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
    let default = contest.default.params.text(METHOD);
    ChosenMethod {
        method: chosen.params.method(),
        durability: chosen.durability.unwrap_or(Durability::Documented),
        tied: others(&[Outcome::Tied]),
        findings: noisy(record)
            .or_else(|| unsettled_note(record, chosen, &unsettled))
            .into_iter()
            .collect(),
        unsettled,
        margin: contest.winner.map(|winner| margin(&winner, default)),
        veto: vetoed.first().map(|challenge| veto(challenge, default)),
        compared: 1 + contest.rivals.len(),
    }
}

/// To follow "it is durable here,".
fn margin(winner: &Challenge, default: &str) -> String {
    match winner.in_bulk {
        InBulk::Measured { writes, speed, .. } if winner.speed.outcome == Outcome::Tied => format!(
            "as fast as {default} at one write a commit, and {} at {writes}",
            in_words(&speed)
        ),
        _ => format!("and {} than {default}", in_words(&winner.speed)),
    }
}

fn veto(challenge: &Challenge, default: &str) -> String {
    let in_bulk = match challenge.in_bulk {
        InBulk::Measured { writes, speed, .. } if speed.outcome == Outcome::Slower => {
            format!("is {} at {writes}", in_words(&speed))
        }
        InBulk::Measured { writes, .. } => {
            format!("the run could not rule out that it is slower at {writes}")
        }
        InBulk::NotMeasured | InBulk::NotNeeded => {
            "was not measured at several (`--matrix quick` does that)".to_owned()
        }
    };
    format!(
        "{} is {} than {default} at one write a commit, but it waits on every write, and {in_bulk}.",
        challenge.rival.params.text(METHOD),
        in_words(&challenge.speed)
    )
}

fn noisy(record: &Record) -> Option<Finding> {
    let control = record.control.as_ref()?;
    let speed = record.noise()?;
    Some(Finding::new(
        Severity::Note,
        Code::Noisy,
        "The run was too noisy to name a winner, so the default is kept.",
        format!(
            "{} was timed twice as a check on noise, and the two differed by {}.",
            control.cell.params.text(METHOD),
            units::gap(speed.ratio.max(1.0 / speed.ratio))
        ),
        "Run again when the machine is quiet.",
    ))
}

fn unsettled_note(record: &Record, chosen: &Cell, unsettled: &[Method]) -> Option<Finding> {
    (!unsettled.is_empty()).then(|| {
        let out_of_rounds = chosen.samples.len() >= MAX_ROUNDS as usize
            || record.run.ended == crate::model::record::Ending::Complete;
        Finding::new(
            Severity::Note,
            Code::Unsettled,
            format!(
                "The run could not tell whether {} is faster or slower than {}.",
                chosen.params.text(METHOD),
                listed(unsettled)
            ),
            format!(
                "After {} rounds of timing them side by side, the gap could still be under 5% or over it.",
                chosen.samples.len()
            ),
            match out_of_rounds {
                true => "Nothing is needed: a gap that so many rounds cannot show is small.",
                false => "Give it a longer --time, or use `--matrix quick`.",
            },
        )
    })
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
        let note = Finding::new(
            Severity::Note,
            Code::NotCompared,
            "The methods' speeds were not compared, so the verdict is about safety alone.",
            "Methods are compared on commits of one buffered 8 KiB write into a zero-filled log, and none of those was measured.",
            "Run `syncprobe run DIR --matrix quick`.",
        );
        let durability = if observed {
            Durability::FlushObserved
        } else {
            Durability::Documented
        };
        return ChosenMethod::unopposed(Some(method), durability, Some(note));
    }
    let refusal = record
        .host
        .methods
        .get(default.name())
        .and_then(|trial| trial.reason.clone());
    let evidence = refusal.map_or_else(
        || rule.of_method(record, default).1,
        |reason| format!("{default} is refused: {reason}."),
    );
    match with(Durability::Unknown) {
        Some(method) => {
            let message = "The OS does not promise that a sync empties the drive's cache here.";
            let remedy = format!("Turn the drive's write cache off, or {POWER_CUT}.");
            let finding = Finding::new(
                Severity::Warning,
                Code::NotPromised,
                message,
                evidence,
                remedy,
            );
            ChosenMethod::unopposed(Some(method), Durability::Unknown, Some(finding))
        }
        None => {
            let message = "No durable method works on this volume.";
            let remedy = format!("Use a volume that supports {default}.");
            let finding = Finding::new(
                Severity::Unsafe,
                Code::NoDurableMethod,
                message,
                evidence,
                remedy,
            );
            ChosenMethod::unopposed(None, Durability::NotDurable, Some(finding))
        }
    }
}
