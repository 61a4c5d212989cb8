//! How long a cell's slices last.
//!
//! A long slice is hardly less noisy than a short one, so many short ones reach an answer sooner.
//! But the median of the rounds overlooks any cost that most slices miss.

use std::time::Duration;

use crate::stats::median;

/// For operations that are all alike.
const SHORT: Duration = Duration::from_micros(200);
const USUAL: Duration = Duration::from_millis(1);
/// A cost that comes once a tick matters from this share of the tick.
const SHARE_OF_A_TICK: f64 = 0.04;

pub(super) struct SliceLength {
    /// How often a file's timestamp changes.
    tick: Duration,
    /// How much longer the first operation after each pause took than those that followed it.
    /// That is what storing a new timestamp costs.
    extra_ns: Vec<f64>,
}

impl SliceLength {
    pub fn new(tick: Duration) -> Self {
        let extra_ns = Vec::new();
        SliceLength { tick, extra_ns }
    }

    /// An operation that lasts a tick is the same after a pause as in a series.
    pub fn tick_ns(&self) -> u64 {
        self.tick.as_nanos() as u64
    }

    pub fn note_first_op(&mut self, first_ns: u64, later_ns: u64) {
        self.extra_ns.push(first_ns as f64 - later_ns as f64);
    }

    pub fn of_a_cell(&self, may_be_short: bool) -> Duration {
        let extra_ns = median(self.extra_ns.iter().copied()).unwrap_or(0.0);
        if extra_ns >= SHARE_OF_A_TICK * self.tick_ns() as f64 {
            self.tick
        } else if may_be_short {
            SHORT
        } else {
            USUAL
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_spans_a_tick_only_if_each_new_timestamp_is_costly() {
        let tick = Duration::from_millis(4);
        let after = |first_micros: [u64; 3], may_be_short| {
            let mut length = SliceLength::new(tick);
            for micros in first_micros {
                length.note_first_op(micros * 1000, 300_000);
            }
            length.of_a_cell(may_be_short)
        };
        assert_eq!(after([900, 880, 310], true), tick);
        assert_eq!(after([320, 9000, 290], true), SHORT);
        assert_eq!(after([320, 9000, 290], false), USUAL);
    }
}
