//! The answer to "can this be used?", from a probe or from trying a call in a directory.

/// Whether the target has something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// It is declared and, if a function, it links.
    Yes,
    /// It is missing, undeclared, or known to do nothing.
    No,
    /// The probe could not tell.
    Unknown,
}

impl Answer {
    /// As in records and tables.
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Answer::Yes => "yes",
            Answer::No => "no",
            Answer::Unknown => "unknown",
        }
    }
}
