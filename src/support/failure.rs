//! How the program ends: its exit statuses, and errors that give fact, cause and remedy.

use std::fmt::{self, Display};
use std::io;

use super::secrets::without_secrets;
use super::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    /// A check failed, or acknowledged data was lost.
    Failed = 1,
    BadInput = 2,
    /// The storage or a tool failed under us.
    Broken = 3,
    CannotJudge = 4,
    Interrupted = 130,
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub exit: Exit,
    fact: String,
    why: Option<String>,
    remedy: Option<String>,
}

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub fn new(exit: Exit, fact: impl Display) -> Self {
        Failure {
            exit,
            fact: without_secrets(&fact.to_string()),
            why: None,
            remedy: None,
        }
    }

    pub fn input(fact: impl Display) -> Self {
        Failure::new(Exit::BadInput, fact)
    }

    pub fn broken(fact: impl Display) -> Self {
        Failure::new(Exit::Broken, fact)
    }

    pub fn interrupted() -> Self {
        Failure::new(Exit::Interrupted, "interrupted")
    }

    /// A failure to write: the user's mistake if the place is wrong, otherwise the storage's fault.
    pub fn unwritable(fact: String, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        match error.kind() {
            NotFound | PermissionDenied | ReadOnlyFilesystem | NotADirectory | IsADirectory
            | AlreadyExists | InvalidFilename => Failure::input(fact)
                .why(error)
                .remedy("name a place that exists and that you may write to"),
            _ => Failure::broken(fact)
                .why(error)
                .remedy("check the free space and the system log, or write elsewhere"),
        }
    }

    pub fn exiting(self, exit: Exit) -> Self {
        Failure { exit, ..self }
    }

    /// Its fact and its cause.
    pub fn in_one_line(&self) -> String {
        let parts = [&self.fact].into_iter().chain(&self.why);
        text::one_line(&Vec::from_iter(parts.map(String::as_str)).join(": "))
    }

    pub fn why(mut self, why: impl Display) -> Self {
        self.why = Some(without_secrets(&why.to_string()));
        self
    }

    pub fn remedy(mut self, remedy: impl Display) -> Self {
        self.remedy = Some(without_secrets(&remedy.to_string()));
        self
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            ("error: ", Some(&self.fact)),
            ("  why: ", self.why.as_ref()),
            ("  try: ", self.remedy.as_ref()),
        ];
        let lines: Vec<String> = parts
            .into_iter()
            .filter_map(|(lead, part)| Some(text::hang(lead, part?, text::WIDTH)))
            .collect();
        formatter.write_str(&lines.join("\n"))
    }
}
