//! Why work on a file stopped.

use std::fmt;
use std::io;

use crate::support::watchdog;
use crate::sys;

// What messages call the calls whose errors are not all the storage's fault.
pub(crate) const CLONE: &str = "cloning";
pub(crate) const COPY_RANGE: &str = "copy_file_range";
pub(crate) const EVICT: &str = "dropping cached pages";
pub(crate) const OPEN_DIRECT: &str = "opening for direct I/O";
pub(crate) const POSIX_FALLOCATE: &str = "posix_fallocate";
pub(crate) const WRITEBACK_HINT: &str = "sync_file_range(WRITE)";
pub(crate) const SYNC_DIR: &str = "fsync of a directory";

/// Calls that no commit depends on. Filesystems refuse them with all sorts of errors, such as
/// ZFS's `EAGAIN` for cloning a file just written, and a failing drive shows in the writes anyway.
const OPTIONAL_CALLS: &[&str] = &[
    CLONE,
    COPY_RANGE,
    EVICT,
    OPEN_DIRECT,
    POSIX_FALLOCATE,
    WRITEBACK_HINT,
    sys::ADVISE_CALL,
    sys::ALLOCATE_CALL,
];

/// Calls on names, which fail when a directory is moved or its permissions change.
const NAMING_CALLS: &[&str] = &[
    "clearing the scratch directory",
    "mkdir",
    "open",
    "rename",
    "stat",
    "unlink",
];

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// This cannot be done here. Nothing is wrong with the storage.
    Unsupported(String),
    /// Space or quota ran out.
    NoSpace(String),
    /// The storage failed.
    Io(String),
    /// Something other than the storage failed: a tool, a limit on this process, or the path to
    /// our files.
    Tool(String),
    /// An interrupt came, or the time ran out, before the work was done.
    Stopped,
}

impl Fault {
    pub fn of(call: &str, error: &io::Error) -> Fault {
        use io::ErrorKind::*;
        let text = match error.raw_os_error() {
            None if error.kind() == Unsupported && !is_demoted(error) => error.to_string(),
            _ => format!("{call}: {error}"),
        };
        match error.kind() {
            _ if sys::is_refusal(error) => Fault::Unsupported(text),
            _ if sys::is_exhaustion(error) => Fault::Tool(text),
            StorageFull | QuotaExceeded | FileTooLarge => Fault::NoSpace(text),
            NotFound | NotADirectory => {
                Fault::Tool(format!("{text}; the directory was moved or removed"))
            }
            _ if OPTIONAL_CALLS.contains(&call) => Fault::Unsupported(text),
            _ if NAMING_CALLS.contains(&call) && !sys::is_storage_error(error) => Fault::Tool(text),
            PermissionDenied if call == SYNC_DIR => Fault::Tool(text),
            _ => Fault::Io(text),
        }
    }

    /// A call that has worked and is now refused has failed: its drive may have gone.
    pub fn after_success(self) -> Fault {
        let is_optional = |text: &str| OPTIONAL_CALLS.iter().any(|call| text.starts_with(call));
        match self {
            Fault::Unsupported(text) if !is_optional(&text) => Fault::Io(text),
            other => other,
        }
    }

    pub fn unsupported(reason: impl ToString) -> Fault {
        Fault::Unsupported(reason.to_string())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Unsupported(text)
            | Fault::NoSpace(text)
            | Fault::Io(text)
            | Fault::Tool(text) => formatter.write_str(text),
            Fault::Stopped => formatter.write_str("stopped before it was done"),
        }
    }
}

/// For the first use of a way of writing, where any odd error only means "not here".
pub(crate) fn refusal_unless_storage_failed(error: io::Error) -> io::Error {
    let is_odd = matches!(Fault::of("", &error), Fault::Io(_)) && error.raw_os_error().is_some();
    match is_odd && !sys::is_storage_error(&error) {
        true => io::Error::new(io::ErrorKind::Unsupported, error),
        false => error,
    }
}

/// Whether `error` is the OS's, made a refusal by [`refusal_unless_storage_failed`].
fn is_demoted(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<io::Error>())
}

/// Names the call that an error came from.
pub(crate) trait Blame<T> {
    fn blame(self, call: &str) -> Result<T, Fault>;
}

impl<T> Blame<T> for io::Result<T> {
    fn blame(self, call: &str) -> Result<T, Fault> {
        self.map_err(|error| Fault::of(call, &error))
    }
}

/// Makes a call that is named both if it fails and if it hangs.
pub(crate) fn watched<T>(
    call: &'static str,
    work: impl FnOnce() -> io::Result<T>,
) -> Result<T, Fault> {
    watchdog::during(call, work).blame(call)
}
