//! What ties a writer's output to its files, and where those files are.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

const HOME_PREFIX: &str = "syncprobe-powercut-";

/// The time in milliseconds above 20 random bits, so that a later run compares greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RunId(pub u64);

impl RunId {
    pub fn new() -> Self {
        let now = std::time::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_millis() as u64;
        RunId(now << 20 | fastrand::u64(..1 << 20))
    }

    /// `None` if the clock says that it has not begun.
    pub fn age(self) -> Option<Duration> {
        let milliseconds = (RunId::new().0 >> 20).checked_sub(self.0 >> 20)?;
        Some(Duration::from_millis(milliseconds))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let number = u64::from_str_radix(text, 16).ok()?;
        (text.len() == 16).then_some(RunId(number))
    }

    /// The subdirectory of `dir` that holds this run's files.
    pub fn home(self, dir: &Path) -> PathBuf {
        dir.join(format!("{HOME_PREFIX}{self}"))
    }

    /// The run whose files `path` is named for.
    pub fn of_home(path: &Path) -> Option<Self> {
        Self::parse(path.file_name()?.to_str()?.strip_prefix(HOME_PREFIX)?)
    }

    /// The runs that have files in `dir`, oldest first.
    pub fn all_in(dir: &Path) -> std::io::Result<Vec<Self>> {
        let mut runs = Vec::new();
        for entry in std::fs::read_dir(dir)? {
            runs.extend(Self::of_home(&entry?.path()));
        }
        runs.sort();
        Ok(runs)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}
