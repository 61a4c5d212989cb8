//! How a ratio of speeds is said, wherever it is shown.

use super::compare::{Outcome, Ratio};
use crate::support::units;

pub(crate) const TOO_FEW: &str = "too few to tell";

/// For a table: as [`in_words`], but it need not follow "is".
pub(crate) fn as_a_label(speed: &Ratio) -> String {
    match speed.has_too_few_rounds() {
        true => TOO_FEW.to_owned(),
        false => in_words(speed),
    }
}

/// `12% faster`, `2.0× slower`, `tied`, `perhaps 8% faster` or `not clearly different`.
pub(crate) fn in_words(speed: &Ratio) -> String {
    match speed.outcome {
        Outcome::Faster | Outcome::Slower => gap_in_words(speed.ratio),
        Outcome::Tied => "tied".to_owned(),
        _ if speed.has_too_few_rounds() => format!("not shown to differ ({TOO_FEW})"),
        Outcome::Unsettled if speed.is_within_noise() => "not clearly different".to_owned(),
        Outcome::Unsettled => format!("perhaps {}", gap_in_words(speed.ratio)),
    }
}

/// The same, to fit between "is" and the other's name: `2.1× faster than`.
pub(crate) fn relation_in_words(speed: &Ratio) -> String {
    match speed.outcome {
        Outcome::Tied => "as fast as".to_owned(),
        Outcome::Unsettled if speed.is_within_noise() || speed.has_too_few_rounds() => {
            format!("{} from", in_words(speed))
        }
        _ => format!("{} than", in_words(speed)),
    }
}

/// A ratio of speeds: `12% faster` or `2.0× slower`.
pub(crate) fn gap_in_words(ratio: f64) -> String {
    match ratio >= 1.0 {
        true => format!("{} faster", units::gap(ratio)),
        false => format!("{} slower", units::gap(1.0 / ratio)),
    }
}
