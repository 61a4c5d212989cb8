//! Why work on a file stopped.

use std::fmt;
use std::io;

use crate::{sys, watchdog};

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// This cannot be done here. Nothing is wrong with the storage.
    Unsupported(String),
    /// Space or quota ran out.
    NoSpace(String),
    /// The storage failed.
    Io(String),
    /// Something other than the storage failed: a tool, or a limit on this process.
    Tool(String),
    /// An interrupt came, or the time ran out, before the work was done.
    Stopped,
}

impl Fault {
    pub fn of(call: &str, error: &io::Error) -> Fault {
        use io::ErrorKind::*;
        let text = match error.raw_os_error() {
            None if error.kind() == Unsupported => error.to_string(),
            _ => format!("{call}: {error}"),
        };
        match error.kind() {
            _ if sys::is_refusal(error) => Fault::Unsupported(text),
            _ if sys::is_exhaustion(error) => Fault::Tool(text),
            StorageFull | QuotaExceeded | FileTooLarge => Fault::NoSpace(text),
            _ => Fault::Io(text),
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
