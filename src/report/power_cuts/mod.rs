//! What `powercut` prints, as text and as JSON.

pub(crate) mod log;
pub(crate) mod program;
pub(crate) mod simulation;

use crate::judge::power_cuts::Survival;

const JSON_FORMAT: u32 = 1;

/// Its name in the JSON, and the lead of the text.
fn names(survival: Survival) -> (&'static str, &'static str) {
    match survival {
        Survival::Kept => ("kept", "KEPT: "),
        Survival::Lost => ("lost", "LOST: "),
        Survival::Unreadable => ("unreadable", "UNREADABLE: "),
        Survival::NotTested(_) => ("not-tested", "NOT TESTED: "),
    }
}
