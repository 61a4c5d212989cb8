//! What the drives receive while we do nothing, which is other people's work.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::Counter;

const WINDOWS: u32 = 4;

pub(crate) struct Activity {
    /// Of the busiest drive.
    pub flushes_per_s: f64,
    pub bytes_per_s: f64,
}

/// `None` where nothing is counted.
pub(crate) fn listen(counter: &Counter, time: Duration) -> Option<Activity> {
    if counter.devices() == 0 {
        return None;
    }
    let start = Instant::now();
    let mut flushes: BTreeMap<String, Vec<u64>> = BTreeMap::new();
    let mut bytes = 0;
    for _ in 0..WINDOWS {
        let (_, traffic) = counter.during(|| std::thread::sleep(time / WINDOWS));
        let on_one_device = traffic.devices.values().map(|counts| counts.bytes).max()?;
        bytes += traffic.total.map_or(on_one_device, |total| total.bytes);
        for (name, counts) in traffic.devices {
            flushes.entry(name).or_default().push(counts.flushes);
        }
    }
    let seconds = start.elapsed().as_secs_f64();
    let most = flushes.values().map(|windows| sustained(windows)).max()?;
    Some(Activity {
        flushes_per_s: (most as f64 / seconds).round(),
        bytes_per_s: (bytes as f64 / seconds).round(),
    })
}

/// A journal's commit makes a short burst on the quietest machine, often for our own earlier
/// writes. Someone else's work goes on.
fn sustained(flushes_in_each_window: &[u64]) -> u64 {
    let active = flushes_in_each_window
        .iter()
        .filter(|&&flushes| flushes > 0);
    match active.count() {
        0..=2 => 0,
        _ => flushes_in_each_window.iter().sum(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_burst_is_not_a_neighbour() {
        assert_eq!(super::sustained(&[0, 5, 1, 0]), 0);
        assert_eq!(super::sustained(&[1, 0, 1, 1]), 3);
    }
}
