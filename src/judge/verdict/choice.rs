//! Choosing the method: safe first, then fast, and a tie is a tie.

use super::durability::Judge;
use super::impact::POWER_CUT;
use crate::model::axis::METHOD;
use crate::model::families;
use crate::model::findings::Code;
use crate::model::record::{Cell, Durability, Finding, MAX_ROUNDS, Record, Severity, Status};
use crate::model::workloads::Workload;
use crate::stats::Outcome;
use crate::support::text::listed;
use crate::support::units;
use crate::{Answer, Method};

pub(super) struct Choice {
    /// `None` if the directory is unsafe.
    pub method: Option<Method>,
    pub durability: Durability,
    pub tied: Vec<Method>,
    pub unsettled: Vec<Method>,
    pub findings: Vec<Finding>,
    /// The method that it beat, and by what ratio.
    displaced: Option<(Method, f64)>,
    /// How many durable methods were compared.
    field: usize,
}

impl Choice {
    fn unopposed(method: Option<Method>, durability: Durability, finding: Option<Finding>) -> Self {
        Choice {
            method,
            durability,
            tied: Vec::new(),
            unsettled: Vec::new(),
            findings: finding.into_iter().collect(),
            displaced: None,
            field: 0,
        }
    }

    /// `worst` is the finding that keeps the directory from being `ok`.
    pub fn summary(&self, record: &Record, worst: Option<&Finding>) -> String {
        let worst = worst.map_or("", |finding| &finding.message);
        let Some(method) = self.method else {
            return format!("No sync method is safe in this directory. {worst}");
        };
        let standing = match self.displaced {
            _ if self.durability == Durability::Unknown && method != record.default_method() => {
                "the platform's default cannot be used here, and its own durability is unknown"
                    .to_owned()
            }
            _ if self.durability == Durability::Unknown => {
                "it is the platform's default, but its durability here is unknown".to_owned()
            }
            Some((loser, ratio)) => format!(
                "it is durable here, and {} faster than {loser}",
                units::gap(ratio)
            ),
            None if self.field < 2 && method == record.default_method() => {
                "it is the platform's default, and durable here".to_owned()
            }
            None if self.field < 2 => "it is durable here".to_owned(),
            None if self.tied.is_empty() && self.unsettled.is_empty() => {
                "it is the fastest durable method here".to_owned()
            }
            None => "it is durable here, and no durable method is clearly faster".to_owned(),
        };
        format!("Use {method}: {standing}. {worst}")
            .trim_end()
            .to_owned()
    }
}

pub(super) fn choose(record: &Record, judge: &Judge) -> Choice {
    let default = record.default_method();
    if judge.not_durable_because.is_some() {
        return Choice::unopposed(None, Durability::NotDurable, None);
    }
    if judge.unknown_because.is_some() {
        let mut usable = working_methods(record).into_iter();
        return match usable.find(|&method| judge.of_method(record, method).0 == Durability::Unknown)
        {
            Some(method) => Choice::unopposed(Some(method), Durability::Unknown, None),
            None => without_a_race(record, judge),
        };
    }
    let cells = &record.cells;
    let contenders = |include: &dyn Fn(&Cell) -> bool| -> Vec<&Cell> {
        let indices = families::contenders(cells, default, |index| include(&cells[index]));
        indices.into_iter().map(|index| &cells[index]).collect()
    };
    let field = contenders(&|cell| cell.status == Status::Measured && cell.is_durable());
    // Nothing displaces a default that never got its turn.
    let unheard =
        contenders(&|cell| cell.status == Status::Skipped && cell.params.method() == Some(default));
    if field.is_empty() || !unheard.is_empty() {
        return without_a_race(record, judge);
    }
    race(record, &field)
}

/// `field` has the most preferred first.
fn race(record: &Record, field: &[&Cell]) -> Choice {
    let against = |cell: &Cell, other: &Cell| cell.against(other, field.len() - 1);
    let outcome = |cell: &Cell, other: &Cell| {
        against(cell, other).map_or(Outcome::Unsettled, |speed| speed.outcome)
    };
    let incumbent = field[0];
    let lead = |cell: &Cell| against(cell, incumbent).map_or(1.0, |speed| speed.ratio);
    let noise = noisy(record);
    let challengers: Vec<&Cell> = field
        .iter()
        .copied()
        .filter(|cell| noise.is_none() && outcome(cell, incumbent) == Outcome::Faster)
        .collect();
    // Among challengers that cannot be told apart, a fixed order keeps the answer steady.
    let winner = challengers
        .iter()
        .copied()
        .max_by(|a, b| lead(a).total_cmp(&lead(b)))
        .and_then(|fastest| {
            challengers
                .iter()
                .copied()
                .find(|cell| outcome(cell, fastest) != Outcome::Slower)
        });
    let chosen = winner.unwrap_or(incumbent);
    let others = |wanted: &[Outcome]| -> Vec<Method> {
        let others = field.iter().filter(|cell| cell.params != chosen.params);
        others
            .filter(|cell| wanted.contains(&outcome(cell, chosen)))
            .filter_map(|cell| cell.params.method())
            .collect()
    };
    let unsettled = others(&[Outcome::Unsettled, Outcome::Faster]);
    Choice {
        method: chosen.params.method(),
        durability: chosen.durability.unwrap_or(Durability::Documented),
        tied: others(&[Outcome::Tied]),
        findings: noise
            .or_else(|| unsettled_note(record, chosen, &unsettled))
            .into_iter()
            .collect(),
        unsettled,
        displaced: winner.and_then(|winner| Some((incumbent.params.method()?, lead(winner)))),
        field: field.len(),
    }
}

fn noisy(record: &Record) -> Option<Finding> {
    let control = record.control.as_ref()?;
    let speed = control
        .against_original
        .filter(|speed| matches!(speed.outcome, Outcome::Faster | Outcome::Slower))?;
    Some(Finding::new(
        Severity::Note,
        Code::Noisy,
        "The run was too noisy to name a winner, so the default is kept.",
        format!(
            "{} was run twice as a control, and the two differed by {}.",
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
                "The run did not settle how {} compares with {}.",
                chosen.params.text(METHOD),
                listed(unsettled)
            ),
            format!(
                "After {} rounds the interval was neither inside the 5% noise band nor beyond it.",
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
fn without_a_race(record: &Record, judge: &Judge) -> Choice {
    let default = record.default_method();
    let methods = working_methods(record);
    let with = |wanted: Durability| {
        methods
            .iter()
            .copied()
            .find(|&method| judge.of_method(record, method).0 == wanted)
    };

    if let Some(method) = with(Durability::Documented) {
        let observed = record.measured(Workload::Commit).any(|cell| {
            cell.params.method() == Some(method)
                && cell.durability == Some(Durability::FlushObserved)
        });
        let note = Finding::new(
            Severity::Note,
            Code::NotCompared,
            "The methods were not compared for the verdict, so it speaks of safety alone.",
            "The verdict's cells (one buffered 8 KiB write per commit, moving through a zero-filled log) were not measured.",
            "Run `syncprobe run DIR --matrix quick`.",
        );
        let durability = if observed {
            Durability::FlushObserved
        } else {
            Durability::Documented
        };
        return Choice::unopposed(Some(method), durability, Some(note));
    }
    let refusal = record
        .host
        .methods
        .get(default.name())
        .and_then(|trial| trial.reason.clone());
    let evidence = refusal.map_or_else(
        || judge.of_method(record, default).1,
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
            Choice::unopposed(Some(method), Durability::Unknown, Some(finding))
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
            Choice::unopposed(None, Durability::NotDurable, Some(finding))
        }
    }
}
