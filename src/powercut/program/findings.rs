//! What `powercut program` found, as text and as JSON.

use serde::Serialize;

use crate::model::gate::{self, Claim};
use crate::support::text::{WIDTH, hang};
use crate::support::units::counted;

const JSON_FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Survival {
    Kept,
    Lost,
    NotTested,
}

/// One run of the verifier.
#[derive(Serialize)]
pub(super) struct Verification {
    /// The lines that it was given.
    pub acknowledged: usize,
    pub passed: bool,
    /// Null if a signal ended it.
    pub status: Option<i32>,
    /// The end of its standard output and standard error.
    pub output: String,
}

#[derive(Serialize)]
pub(super) struct Cut {
    /// Whether a random half of the drive's cache survived, rather than none.
    pub half_of_cache_survived: bool,
    #[serde(flatten)]
    pub verification: Verification,
}

/// Every run of the verifier.
#[derive(Serialize)]
pub(super) struct Evidence {
    pub filesystem: &'static str,
    pub seed: u64,
    /// On a drive that lies, where it must fail.
    pub control: Verification,
    /// They end with the first that fails.
    pub cuts: Vec<Cut>,
    /// After a cut has failed: with the writer killed and the power left on.
    pub without_a_cut: Option<Verification>,
}

#[derive(Serialize)]
pub(crate) struct Findings {
    format: u32,
    pub result: gate::Outcome,
    outcome: Survival,
    summary: String,
    #[serde(flatten)]
    evidence: Evidence,
}

impl Findings {
    pub(super) fn from(evidence: Evidence) -> Self {
        use gate::Evidence::{Against, For, Lacking};
        let (outcome, seen) = match evidence.cuts.last() {
            None => (Survival::NotTested, Lacking(evidence.why_not_tested())),
            Some(cut) if cut.verification.passed => (Survival::Kept, For(evidence.why_kept())),
            Some(cut) => (Survival::Lost, Against(evidence.why_lost(cut))),
        };
        Findings {
            format: JSON_FORMAT,
            summary: seen.text().to_owned(),
            result: gate::Outcome::of([Claim::new("acknowledged data", "all kept", seen)]),
            outcome,
            evidence,
        }
    }

    pub fn text(&self) -> String {
        let (lead, deciding) = match (self.outcome, self.evidence.cuts.last()) {
            (Survival::Kept, _) => ("KEPT: ", None),
            (_, Some(cut)) => ("LOST: ", Some(&cut.verification)),
            (_, None) => ("NOT TESTED: ", Some(&self.evidence.control)),
        };
        let mut parts = vec![hang(lead, &self.summary, WIDTH)];
        parts.extend(deciding.map(Verification::text));
        let Evidence {
            filesystem, seed, ..
        } = self.evidence;
        parts.push(format!(
            "To repeat these cuts: --fs {filesystem} --seed {seed}"
        ));
        parts.join("\n\n") + "\n"
    }
}

impl Evidence {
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
