//! The one way in which `check`, `audit` and `powercut` pass: with evidence for all that they claim.

use std::cmp::Ordering;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::support::failure::Exit;

/// What was seen that bears on a claim, or why nothing was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    For(String),
    Lacking(String),
    Against(String),
}

/// Ordered so that the worst is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grade {
    Pass,
    CannotJudge,
    Fail,
}

/// One thing that a pass would assert.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub name: &'static str,
    pub limit: String,
    pub evidence: Evidence,
}

/// How a gate ends. It has no grade of its own to set: that always follows from the claims.
/// In JSON it is the name of its grade.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    claims: Vec<Claim>,
    /// The status of an error or a signal that ended the work early.
    stopped: Option<Exit>,
}

impl Evidence {
    /// For a claim that what was `seen` settles either way.
    pub fn settling(holds: bool, seen: String) -> Self {
        match holds {
            true => Evidence::For(seen),
            false => Evidence::Against(seen),
        }
    }

    /// For a claim that needs both: the worse, or the words of each if they are alike.
    pub fn and(self, other: Evidence) -> Self {
        match self.grade().cmp(&other.grade()) {
            Ordering::Less => other,
            Ordering::Equal => self.reworded(|text| format!("{text}; {}", other.text())),
            Ordering::Greater => self,
        }
    }

    pub fn reworded(self, words: impl FnOnce(String) -> String) -> Self {
        match self {
            Evidence::For(text) => Evidence::For(words(text)),
            Evidence::Lacking(text) => Evidence::Lacking(words(text)),
            Evidence::Against(text) => Evidence::Against(words(text)),
        }
    }

    pub fn text(&self) -> &str {
        let (Evidence::For(text) | Evidence::Lacking(text) | Evidence::Against(text)) = self;
        text
    }

    pub fn grade(&self) -> Grade {
        match self {
            Evidence::For(seen) if !seen.is_empty() => Grade::Pass,
            Evidence::For(_) | Evidence::Lacking(_) => Grade::CannotJudge,
            Evidence::Against(_) => Grade::Fail,
        }
    }
}

impl Grade {
    /// As in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Grade::Pass => "pass",
            Grade::CannotJudge => "cannot-judge",
            Grade::Fail => "fail",
        }
    }
}

impl Claim {
    pub fn new(name: &'static str, limit: impl ToString, evidence: Evidence) -> Self {
        Claim {
            name,
            limit: limit.to_string(),
            evidence,
        }
    }

    pub fn grade(&self) -> Grade {
        self.evidence.grade()
    }
}

impl Outcome {
    pub fn of(claims: impl IntoIterator<Item = Claim>) -> Self {
        Outcome {
            claims: claims.into_iter().collect(),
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

    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    pub fn grade(&self) -> Grade {
        let unfinished = self.stopped.map(|_| Grade::CannotJudge);
        let grades = self.claims.iter().map(Claim::grade).chain(unfinished);
        grades.max().unwrap_or(Grade::CannotJudge)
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

impl Serialize for Claim {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Claim", 4)?;
        fields.serialize_field("name", self.name)?;
        fields.serialize_field("result", self.grade().name())?;
        fields.serialize_field("limit", &self.limit)?;
        fields.serialize_field("measured", self.evidence.text())?;
        fields.end()
    }
}

#[cfg(test)]
mod tests {
    use super::Evidence::*;
    use super::*;

    fn outcome(evidence: &[Evidence]) -> Outcome {
        Outcome::of(evidence.iter().map(|it| Claim::new("a", "b", it.clone())))
    }

    #[test]
    fn only_evidence_for_every_claim_passes() {
        let [seen, unseen, bad] = [For, Lacking, Against].map(|kind| kind("x".to_owned()));
        for (evidence, exit) in [
            (vec![seen.clone(), seen.clone()], Exit::Done),
            (vec![], Exit::CannotJudge),
            (vec![For(String::new())], Exit::CannotJudge),
            (vec![seen.clone(), unseen.clone()], Exit::CannotJudge),
            (vec![unseen, bad, seen.clone()], Exit::Failed),
        ] {
            assert_eq!(outcome(&evidence).exit(), exit, "{evidence:?}");
        }
        let stopped = outcome(&[seen]).stopped_with(Exit::Interrupted);
        let expected = (Grade::CannotJudge, Exit::Interrupted);
        assert_eq!((stopped.grade(), stopped.exit()), expected);
    }
}
