//! The drives' own counts of flushes and of bytes, which take in every process.

use std::fs::File;
use std::path::Path;

use super::linux;
use crate::record::Drive;
use crate::sys;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub flushes: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub(crate) struct Counter {
    /// Empty unless every drive can be counted.
    statistics: Vec<File>,
}

impl Counter {
    pub fn of(drives: &[Drive]) -> Self {
        let open = |drive: &Drive| {
            let path = linux::statistics_path(Path::new("/"), &drive.name);
            drive.counts_flushes.then(|| File::open(path).ok())?
        };
        Counter {
            statistics: drives
                .iter()
                .map(open)
                .collect::<Option<_>>()
                .unwrap_or_default(),
        }
    }

    pub fn is_available(&self) -> bool {
        !self.statistics.is_empty()
    }

    fn read(&self) -> Option<Counts> {
        let mut total = None::<Counts>;
        for file in &self.statistics {
            let mut line = [0; 512];
            let length = sys::pread(file, &mut line, 0).ok()?;
            let counts = linux::parse_statistics(str::from_utf8(&line[..length]).ok()?)?;
            let total = total.get_or_insert_default();
            total.flushes += counts.flushes;
            total.bytes += counts.bytes;
        }
        total
    }

    /// What the drives received during `work`, if that can be told.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> (T, Option<Counts>) {
        let before = self.read();
        let result = work();
        // On 32-bit kernels the counts wrap round.
        let counts = before.zip(self.read()).and_then(|(before, after)| {
            Some(Counts {
                flushes: after.flushes.checked_sub(before.flushes)?,
                bytes: after.bytes.checked_sub(before.bytes)?,
            })
        });
        (result, counts)
    }
}
