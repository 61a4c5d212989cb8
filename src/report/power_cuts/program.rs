//! What `powercut program` found, as text and as JSON.

use serde::Serialize;

use super::{JSON_FORMAT, names};
use crate::judge::power_cuts::Survival;
use crate::model::cuts::{Cut, ProgramCuts, Verification};
use crate::model::gate::Outcome;
use crate::model::record::to_json;
use crate::support::text::{WIDTH, hang};
use crate::support::units::counted;

#[derive(Serialize)]
struct Json<'a> {
    format: u32,
    result: Outcome,
    outcome: &'static str,
    summary: String,
    #[serde(flatten)]
    found: &'a ProgramCuts,
}

pub(crate) fn draw(found: &ProgramCuts, survival: Survival, as_json: bool) -> String {
    let (outcome, lead) = names(survival);
    let (summary, deciding) = match (survival, found.cuts.last()) {
        (Survival::Kept, _) => (found.why_kept(), None),
        (_, Some(cut)) => (found.why_lost(cut), Some(&cut.verification)),
        (_, None) => (found.why_not_tested(), Some(&found.control)),
    };
    if as_json {
        let (format, result) = (JSON_FORMAT, survival.outcome());
        return to_json(&Json {
            format,
            result,
            outcome,
            summary,
            found,
        });
    }
    let (filesystem, seed) = (found.filesystem, found.seed);
    let mut parts = vec![hang(lead, &summary, WIDTH)];
    parts.extend(deciding.map(Verification::text));
    parts.push(format!(
        "To repeat these cuts: --fs {filesystem} --seed {seed}\n"
    ));
    parts.join("\n\n")
}

impl ProgramCuts {
    fn why_not_tested(&self) -> String {
        format!(
            "--verify checks nothing: it passed on a drive that ignored flushes and lost its \
             cache, after {}. Make it exit with a failure unless all that its standard input \
             names is in $DIR, and make --write print only what it has committed to $DIR.",
            lines(self.control.acknowledged)
        )
    }

    fn why_kept(&self) -> String {
        let acknowledged = self.cuts.iter().map(|cut| cut.verification.acknowledged);
        let cuts = match self.cuts.len() {
            1 => "the one cut".to_owned(),
            count => format!("each of {count} cuts"),
        };
        format!(
            "--verify passed after {cuts} on {}, with {} in all. It failed on a drive that lies, \
             as it must.",
            self.filesystem,
            lines(acknowledged.sum())
        )
    }

    fn why_lost(&self, cut: &Cut) -> String {
        let cache = match cut.half_of_cache_survived {
            true => "a random half",
            false => "none",
        };
        let cause = match self.without_a_cut.as_ref().map(|run| run.passed) {
            Some(true) => " It passes when --write is killed and the power stays on.",
            Some(false) => {
                " It also fails when --write is killed and the power stays on, so either it is \
                 wrong, or --write prints a line before it has handed the data to the OS."
            }
            None => "",
        };
        format!(
            "--verify failed after cut {} on {}, which came after {} and left {cache} of the \
             drive's cache.{cause}",
            self.cuts.len(),
            self.filesystem,
            lines(cut.verification.acknowledged)
        )
    }
}

impl Verification {
    fn text(&self) -> String {
        let ending = match self.status {
            Some(status) => format!("--verify exited with {status}"),
            None => "--verify was ended by a signal".to_owned(),
        };
        match self.output.trim_end() {
            "" => format!("{ending}, and printed nothing."),
            output => format!("{ending}, and printed:\n{}", hang("  ", output, WIDTH)),
        }
    }
}

fn lines(count: usize) -> String {
    counted(count, "acknowledgement")
}
