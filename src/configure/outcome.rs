//! What one probe found.

use super::answer::Answer;
use super::probe::{Kind, Probe};

/// What one probe found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether it can be used.
    pub answer: Answer,
    /// Why the answer is not yes.
    pub reason: Option<String>,
    /// The number that a `sizeof`, `alignof` or `value` probe found.
    pub value: Option<i128>,
    /// Whether a header declares the function or constant, if that is known.
    pub declared: Option<bool>,
    /// Whether a library defines it, if it is a function and that was tried.
    pub links: Option<bool>,
    /// The compiler flags that a yes depends on, beyond those of the whole build.
    pub flags: Vec<String>,
    /// The libraries that a yes depends on, without `-l`.
    pub libs: Vec<String>,
}

impl Outcome {
    pub(crate) fn new(answer: Answer, reason: Option<&str>) -> Self {
        Outcome {
            answer,
            reason: reason.map(str::to_owned),
            value: None,
            declared: None,
            links: None,
            flags: Vec::new(),
            libs: Vec::new(),
        }
    }

    pub(super) fn yes() -> Self {
        Self::new(Answer::Yes, None)
    }

    pub(super) fn no(why: &str) -> Self {
        Self::new(Answer::No, Some(why))
    }

    pub(super) fn unknown(why: &str) -> Self {
        Self::new(Answer::Unknown, Some(why))
    }

    /// Adds the two facts, unless nothing is known.
    pub(crate) fn with(mut self, declared: Option<bool>, links: Option<bool>) -> Self {
        if self.answer != Answer::Unknown {
            (self.declared, self.links) = (declared, links);
        }
        self
    }

    /// Why not; or else what the probe is for, and what else a program needs in order to use it.
    pub(crate) fn note(&self, probe: &Probe) -> String {
        let mut needed = String::new();
        for flag in &self.flags {
            if probe.kind != Kind::Flag || *flag != probe.name {
                needed += &format!(" {flag}");
            }
        }
        for library in &self.libs {
            needed += &format!(" -l{library}");
        }
        match (&self.reason, probe.about.as_str()) {
            (Some(reason), _) => reason.clone(),
            (None, about) if needed.is_empty() => about.to_owned(),
            (None, "") => format!("with{needed}"),
            (None, about) => format!("{about}; with{needed}"),
        }
    }

    pub(super) fn is_yes(&self) -> bool {
        self.answer == Answer::Yes
    }
}
