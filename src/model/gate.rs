//! The one way in which `check`, `audit`, `trace` and `powercut` pass: with evidence for all that they claim.

use serde::{Serialize, Serializer};

use crate::support::failure::Exit;

/// What was seen that bears on a claim, or why nothing was.
#[derive(Clone, Debug)]
pub(crate) enum Evidence<Seen> {
    For(Seen),
    Lacking(Seen),
    Against(Seen),
}

/// Ordered so that the worst is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grade {
    Pass,
    CannotJudge,
    Fail,
}

/// How a gate ends. Its grade cannot be set: that always follows from the evidence. In JSON it is
/// the name of its grade.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    worst: Grade,
    /// The status of an error or a signal that ended the work early.
    stopped: Option<Exit>,
}

impl<Seen> Evidence<Seen> {
    /// For a claim that what was `seen` settles either way.
    pub fn settling(holds: bool, seen: Seen) -> Self {
        match holds {
            true => Evidence::For(seen),
            false => Evidence::Against(seen),
        }
    }

    pub fn seen(&self) -> &Seen {
        let (Evidence::For(seen) | Evidence::Lacking(seen) | Evidence::Against(seen)) = self;
        seen
    }

    pub fn grade(&self) -> Grade {
        match self {
            Evidence::For(_) => Grade::Pass,
            Evidence::Lacking(_) => Grade::CannotJudge,
            Evidence::Against(_) => Grade::Fail,
        }
    }
}

impl Grade {
    /// As after `Result:` on a terminal.
    pub fn word(self) -> &'static str {
        match self {
            Grade::Pass => "pass",
            Grade::CannotJudge => "cannot judge",
            Grade::Fail => "UNSAFE",
        }
    }

    /// As in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Grade::Pass => "pass",
            Grade::CannotJudge => "cannot-judge",
            Grade::Fail => "fail",
        }
    }
}

impl Outcome {
    /// There is one piece of evidence for each thing that a pass would assert.
    pub fn of<'a, Seen: 'a>(evidence: impl IntoIterator<Item = &'a Evidence<Seen>>) -> Self {
        let worst = evidence.into_iter().map(Evidence::grade).max();
        Outcome {
            worst: worst.unwrap_or(Grade::CannotJudge),
            stopped: None,
        }
    }

    /// The work ended early with this status, so whatever was seen, it is no pass.
    pub fn stopped_with(self, exit: Exit) -> Self {
        Outcome {
            stopped: Some(exit).filter(|&exit| exit != Exit::Done),
            ..self
        }
    }

    pub fn grade(&self) -> Grade {
        (self.stopped).map_or(self.worst, |_| self.worst.max(Grade::CannotJudge))
    }

    /// `None` if it cannot be judged.
    pub fn has_failed(&self) -> Option<bool> {
        (self.grade() != Grade::CannotJudge).then(|| self.grade() == Grade::Fail)
    }

    pub fn exit(&self) -> Exit {
        self.stopped.unwrap_or(match self.grade() {
            Grade::Pass => Exit::Done,
            Grade::CannotJudge => Exit::CannotJudge,
            Grade::Fail => Exit::Failed,
        })
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.grade().name())
    }
}

#[cfg(test)]
mod tests {
    use super::Evidence::*;
    use super::*;

    #[test]
    fn only_evidence_for_every_claim_passes() {
        let [seen, unseen, bad] = [For, Lacking, Against].map(|kind| kind("x".to_owned()));
        for (evidence, exit) in [
            (vec![seen.clone(), seen.clone()], Exit::Done),
            (vec![], Exit::CannotJudge),
            (vec![seen.clone(), unseen.clone()], Exit::CannotJudge),
            (vec![unseen, bad, seen.clone()], Exit::Failed),
        ] {
            assert_eq!(Outcome::of(&evidence).exit(), exit, "{evidence:?}");
        }
        let stopped = Outcome::of(&[seen]).stopped_with(Exit::Interrupted);
        let expected = (Grade::CannotJudge, Exit::Interrupted);
        assert_eq!((stopped.grade(), stopped.exit()), expected);
    }
}
