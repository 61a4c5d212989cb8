//! Why a call of the library failed.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::sys;

/// Why a call of this library failed.
///
/// Its message names the path, except for [`Error::Poisoned`], which holds nothing.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The platform, the kernel or the filesystem does not have the call. Try another method.
    ///
    /// Never given for a call that has already worked on the same handle: that is [`Error::Io`].
    Unsupported(Unsupported),
    /// The OS reported an error. [`Error::raw_os_error`] gives its code.
    Io(io::Error),
    /// An earlier write or sync on this handle failed.
    Poisoned,
}

/// A call is not supported here. What was written with it is not committed.
#[derive(Debug)]
pub struct Unsupported {
    what: &'static str,
    path: PathBuf,
    cause: io::Error,
}

/// What an [`Error::Io`] holds when it names its path.
#[derive(Debug)]
struct AtPath {
    /// A verb, such as `open`.
    action: String,
    path: PathBuf,
    cause: io::Error,
}

impl Error {
    /// The OS's code for what went wrong, such as `ENOSPC`, if it gave one.
    pub fn raw_os_error(&self) -> Option<i32> {
        self.cause()?.raw_os_error()
    }

    /// For the first use of `what`, where a refusal means that it is not to be had.
    pub(super) fn at_first_use(what: &'static str, path: &Path, cause: io::Error) -> Self {
        if sys::is_refusal(&cause) && cause.kind() != io::ErrorKind::PermissionDenied {
            let path = path.to_owned();
            Error::Unsupported(Unsupported { what, path, cause })
        } else {
            Error::Io(cause)
        }
    }

    /// The same error, reading "cannot `action` `path`: …" unless it names a path already.
    pub(super) fn naming(self, action: impl Into<String>, path: &Path) -> Self {
        match self {
            Error::Io(cause) if at_path(&cause).is_none() => Error::Io(named(cause, action, path)),
            other => other,
        }
    }

    /// What the OS said, without the path.
    pub(crate) fn cause(&self) -> Option<&io::Error> {
        match self {
            Error::Unsupported(unsupported) => Some(&unsupported.cause),
            Error::Io(error) => Some(at_path(error).map_or(error, |named| &named.cause)),
            Error::Poisoned => None,
        }
    }

    /// For each of the threads that one failure befell. `io::Error` is not `Clone`.
    pub(super) fn duplicate(&self) -> Self {
        let copy = |cause: &io::Error| match cause.raw_os_error() {
            Some(code) => io::Error::from_raw_os_error(code),
            None => io::Error::new(cause.kind(), cause.to_string()),
        };
        match self {
            Error::Unsupported(unsupported) => Error::Unsupported(Unsupported {
                what: unsupported.what,
                path: unsupported.path.clone(),
                cause: copy(&unsupported.cause),
            }),
            Error::Io(error) => match at_path(error) {
                Some(named) => Error::Io(copy(&named.cause)).naming(&named.action, &named.path),
                None => Error::Io(copy(error)),
            },
            Error::Poisoned => Error::Poisoned,
        }
    }
}

/// `cause`, reading "cannot `action` `path`: …".
pub(super) fn named(cause: io::Error, action: impl Into<String>, path: &Path) -> io::Error {
    let kind = cause.kind();
    let named = AtPath {
        action: action.into(),
        path: path.to_owned(),
        cause,
    };
    io::Error::new(kind, named)
}

fn at_path(error: &io::Error) -> Option<&AtPath> {
    error.get_ref()?.downcast_ref()
}

// By hand: a derive macro would add seconds to the build of every crate that uses the library.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Unsupported(unsupported) => unsupported.fmt(formatter),
            Error::Io(error) => error.fmt(formatter),
            Error::Poisoned => formatter
                .write_str("an earlier write or sync failed, so what the file holds is unknown"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Error::Io(error) => error.source(),
            Error::Unsupported(_) | Error::Poisoned => None,
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Error::Io(error)
    }
}

impl fmt::Display for Unsupported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Unsupported { what, path, cause } = self;
        let path = path.display();
        write!(formatter, "{path}: {what} is not supported here: {cause}")
    }
}

impl std::error::Error for Unsupported {}

impl fmt::Display for AtPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (action, path) = (&self.action, self.path.display());
        write!(formatter, "cannot {action} {path}: {}", self.cause)
    }
}

impl std::error::Error for AtPath {}
