//! The verdict in a sentence or two.

use crate::judge::verdict::{ChosenMethod, Duel};
use crate::judge::winner::InBulk;
use crate::model::record::{Durability, Record};
use crate::report::wording::joined;
use crate::stats::{Outcome, in_words};

const PATTERN: &str = "That is for 8 KiB commits into a zero-filled log.";

/// `worst` is the message of the finding that keeps the directory from being `ok`.
pub(super) fn of(record: &Record, choice: &ChosenMethod, worst: &str) -> String {
    let Some(method) = choice.method else {
        return format!("No sync method is safe in this directory. {worst}");
    };
    let is_default = method == record.default_method();
    let reason = match (choice.durability, &choice.margin) {
        (Durability::Unknown, _) if is_default => {
            "it is the platform's default, but its durability here is unknown"
        }
        (Durability::Unknown, _) => {
            "the platform's default cannot be used here, and its own durability is unknown"
        }
        (_, Some(duel)) => &format!("it is durable here, {}", margin(duel)),
        _ if choice.veto.is_some() => "it is durable here",
        _ if choice.compared < 2 && is_default => "it is the platform's default, and durable here",
        _ if choice.compared < 2 => "it is durable here",
        _ if choice.tied.is_empty() && choice.unsettled.is_empty() => {
            "it is the fastest durable method here"
        }
        _ => "it is durable here, and no durable method is clearly faster",
    };
    let veto = choice.veto.as_ref().map(veto).unwrap_or_default();
    let pattern = if choice.compared < 2 { "" } else { PATTERN };
    joined(
        [&format!("Use {method}: {reason}."), pattern, &veto, worst],
        " ",
    )
}

/// To follow "it is durable here,".
fn margin(winner: &Duel) -> String {
    let default = &winner.default;
    match winner.in_bulk {
        InBulk::Measured { writes, speed, .. } if winner.speed.outcome == Outcome::Tied => format!(
            "as fast as {default} at one write a commit, and {} at {writes}",
            in_words(&speed)
        ),
        _ => format!("and {} than {default}", in_words(&winner.speed)),
    }
}

fn veto(duel: &Duel) -> String {
    let in_bulk = match duel.in_bulk {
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
    let (rival, speed, default) = (&duel.rival, in_words(&duel.speed), &duel.default);
    format!(
        "{rival} is {speed} than {default} at one write a commit, but it waits on every write, and {in_bulk}."
    )
}
