//! The devices' own counts of flushes and of bytes, which take in every process.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use super::linux;
use crate::model::record::{Counts, Host, Layer, WriteCache};
use crate::sys;

#[derive(Default)]
pub(crate) struct Counter {
    /// For each device that can be counted, the files whose counts add up to its own.
    statistics: BTreeMap<String, Vec<File>>,
    /// The devices whose counts add up to the filesystem's. Empty if some cannot be counted.
    nearest: Vec<String>,
    /// The devices that need flushes.
    write_back: Vec<String>,
}

/// What was received during some work.
pub(crate) struct Traffic {
    /// By all the drives together, if every one can be counted.
    pub total: Option<Counts>,
    pub devices: BTreeMap<String, Counts>,
}

impl Counter {
    pub fn of(host: &Host) -> Self {
        let stack = host.layers();
        let mut counter = Counter::default();
        for layer in stack.all() {
            let Some(device) = layer.counted_device() else {
                continue;
            };

            let sources = match layer.is_counted_at_its_paths() {
                true => layer.below.iter().map(|path: &Layer| &path.name).collect(),
                false => vec![&device.name],
            };
            let open =
                |name: &String| File::open(linux::statistics_path(Path::new("/"), name)).ok();
            if let Some(files) = sources.into_iter().map(open).collect() {
                counter.statistics.insert(device.name.clone(), files);
            }
            if device.write_cache == Some(WriteCache::WriteBack) {
                counter.write_back.push(device.name.clone());
            }
        }
        let nearest = stack.nearest_counters().unwrap_or_default();
        counter.nearest = nearest.iter().map(|device| device.name.clone()).collect();
        counter
    }

    /// How many devices are counted.
    pub fn devices(&self) -> usize {
        self.statistics.len()
    }

    pub fn needs_flushes(&self, device: &String) -> bool {
        self.write_back.contains(device)
    }

    fn read(files: &[File]) -> Option<Counts> {
        let mut total = Counts::default();
        for file in files {
            let mut line = [0; 512];
            let length = sys::pread(file, &mut line, 0).ok()?;
            total += linux::parse_statistics(str::from_utf8(&line[..length]).ok()?)?;
        }
        Some(total)
    }

    pub fn during<T>(&self, work: impl FnOnce() -> T) -> (T, Traffic) {
        let before: Vec<_> = self
            .statistics
            .values()
            .map(|files| Counter::read(files))
            .collect();
        let result = work();
        let since = |((name, files), before): ((&String, &Vec<File>), Option<Counts>)| {
            let (before, after) = (before?, Counter::read(files)?);
            // On 32-bit kernels the counts wrap round.
            let counts = Counts {
                flushes: after.flushes.checked_sub(before.flushes)?,
                bytes: after.bytes.checked_sub(before.bytes)?,
            };
            Some((name.clone(), counts))
        };
        let devices: BTreeMap<_, _> = self
            .statistics
            .iter()
            .zip(before)
            .filter_map(since)
            .collect();
        let total = self
            .nearest
            .iter()
            .try_fold(Counts::default(), |mut total, name| {
                total += *devices.get(name)?;
                Some(total)
            });
        let total = total.filter(|_| !self.nearest.is_empty());
        (result, Traffic { total, devices })
    }
}
