//! Asks a C compiler what its target has, by compiling and linking small programs.
//!
//! `build.rs` includes this module too, so it uses nothing else of the crate. No program that it
//! builds is ever run, which is what makes the answers right for a cross build.

mod answer;
pub(crate) mod catalogue;
pub(crate) mod compiler;
mod platform;
mod prober;
pub(crate) mod program;
mod session;

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use answer::Answer;
use catalogue::Probe;
use compiler::Compiler;
use session::Session;

/// Whether probes with the same headers may share a compiler run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Batching {
    /// For files that hold only preprocessor lines and a function named `probe`.
    ByHeaders,
    /// For any C at all.
    OneByOne,
}

/// What one probe found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct ProbeResult {
    pub(crate) answer: Answer,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) declared: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) links: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
}

// By hand, since the library has this type without serde.
impl Serialize for Answer {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A compiler that has passed the control probes.
pub(crate) struct Toolchain {
    session: Session,
    os: &'static str,
    pub(crate) target: String,
}

impl Toolchain {
    /// Checks that `compiler` works and builds for `target`, if one was asked for.
    ///
    /// Programs are written into `directory`, and every command and its output to `log`.
    pub(crate) fn check(
        compiler: Compiler,
        target: Option<&str>,
        directory: &Path,
        log: &Path,
    ) -> Result<Self, Error> {
        let session = Session::start(compiler, directory, log)?;
        let platform = prober::controls(&session)?;
        let target = match target {
            Some(target) if platform.fits(target) => target.to_owned(),
            Some(target) => {
                return Err(Error::WrongTarget {
                    compiler: session.compiler_name(),
                    found: platform.to_string(),
                    target: target.to_owned(),
                });
            }
            None => session
                .machine()?
                .filter(|machine| platform.fits(machine))
                .unwrap_or_else(|| platform.to_string()),
        };
        Ok(Self {
            session,
            os: platform.os,
            target,
        })
    }

    /// Answers each probe, in the order given.
    pub(crate) fn probe(
        &self,
        probes: &[Probe],
        batching: Batching,
    ) -> Result<Vec<ProbeResult>, Error> {
        prober::answer(&self.session, self.os, probes, batching)
    }

    /// The name of the default sync method, given the built-in probes and their outcomes.
    pub(crate) fn default_method(
        &self,
        probes: &[Probe],
        outcomes: &[ProbeResult],
    ) -> &'static str {
        platform::default_method(self.os, |name| {
            let mut found = probes.iter().zip(outcomes);
            found.any(|(probe, outcome)| probe.name == name && outcome.answer == Answer::Yes)
        })
    }
}

/// Why the probes gave no answers. None of these ever turns into a "no".
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot make sense of {what}: {why}")]
    BadCommand { what: String, why: &'static str },
    #[error("no C compiler is known for the target `{target}`: {why}")]
    UnknownTarget { target: String, why: String },
    #[error("cannot start the C compiler `{program}`: {source}")]
    NotStarted { program: String, source: io::Error },
    #[error("the C compiler {problem}\n$ {command}\n{output}\nthe whole log is in {}", log.display())]
    Broken {
        problem: &'static str,
        command: String,
        output: String,
        log: PathBuf,
    },
    #[error("the C compiler `{compiler}` builds for {found}, but the target is {target}")]
    WrongTarget {
        compiler: String,
        found: String,
        target: String,
    },
    #[error("cannot write {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}
