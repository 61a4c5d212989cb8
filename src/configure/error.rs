//! Why the probes gave no answers. None of these ever turns into a "no".

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// A catalogue has a mistake, or the C compiler does not work.
///
/// It prints what went wrong, why, and what to try. `Debug` prints the same, since that is what
/// Cargo shows when a build script's `main` returns it.
pub struct Error(pub(crate) Box<Problem>);

pub(crate) enum Problem {
    /// In a catalogue, a probe or a setting.
    Mistake {
        fact: String,
        why: String,
        remedy: String,
    },
    BadCommand {
        what: String,
        why: &'static str,
    },
    UnknownTarget {
        target: String,
        why: String,
    },
    WrongTarget {
        compiler: String,
        found: String,
        target: String,
    },
    NotStarted {
        program: String,
        source: io::Error,
    },
    Broken {
        problem: &'static str,
        command: String,
        output: String,
        log: PathBuf,
    },
    Io {
        path: PathBuf,
        source: io::Error,
    },
    Interrupted,
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Error(Box::new(problem))
    }
}

impl Error {
    pub(super) fn mistake(fact: &str, why: &str, remedy: &str) -> Self {
        let (fact, why, remedy) = (fact.to_owned(), why.to_owned(), remedy.to_owned());
        Problem::Mistake { fact, why, remedy }.into()
    }

    pub(super) fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        move |source| Problem::Io { path, source }.into()
    }
}

impl Problem {
    pub(crate) fn fact(&self) -> &str {
        match self {
            Problem::Mistake { fact, .. } => fact,
            _ => "cannot run the probes",
        }
    }

    pub(crate) fn why(&self) -> String {
        match self {
            Problem::Mistake { why, .. } => why.clone(),
            Problem::BadCommand { what, why } => format!("cannot make sense of {what}: {why}"),
            Problem::UnknownTarget { target, why } => {
                format!("no C compiler is known for the target `{target}`: {why}")
            }
            Problem::WrongTarget {
                compiler,
                found,
                target,
            } => format!(
                "the C compiler `{compiler}` builds for {found}, but the target is {target}"
            ),
            Problem::NotStarted { program, source } => {
                format!("cannot start the C compiler `{program}`: {source}")
            }
            Problem::Broken {
                problem,
                command,
                output,
                log,
            } => format!(
                "the C compiler {problem}\n$ {command}\n{output}\nthe whole log is in {}",
                log.display()
            ),
            Problem::Io { path, source } => format!("cannot write {}: {source}", path.display()),
            Problem::Interrupted => "interrupted".to_owned(),
        }
    }

    /// For someone who runs Cargo. The program has remedies of its own, which name its options.
    pub(crate) fn remedy(&self) -> &str {
        match self {
            Problem::Mistake { remedy, .. } => remedy,
            Problem::BadCommand { .. } => "write it as you would for a shell",
            Problem::UnknownTarget { .. }
            | Problem::WrongTarget { .. }
            | Problem::NotStarted { .. } => {
                "install a C compiler for the target, and name it in CC or in a variable such as \
                 CC_x86_64_pc_windows_gnu"
            }
            Problem::Broken { .. } => {
                "repair the compiler or its flags (CFLAGS, CPPFLAGS, LDFLAGS, LIBS), or name another in CC"
            }
            Problem::Io { .. } => "check that the directory exists and has free space",
            Problem::Interrupted => "run it again",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (fact, why, remedy) = (self.0.fact(), self.0.why(), self.0.remedy());
        write!(formatter, "{fact}\n  why: {why}\n  try: {remedy}")
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
