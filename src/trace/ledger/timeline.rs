//! When things happened, in a fixed amount of memory however long the run is.

use std::collections::BTreeSet;

use crate::model::trace::{Activity, Lane, Mark};

/// About one for each pixel of a chart.
const MOST_SLOTS: u64 = 512;
const CLOSE_UP_CALLS: usize = 40;

/// One file's activity over the whole run.
#[derive(Default)]
pub(super) struct Slots {
    /// Each slot is `1 << scale` microseconds long.
    scale: u32,
    used: BTreeSet<(Activity, u16)>,
}

impl Slots {
    pub fn mark(&mut self, mark: Mark) {
        while mark.to_us >> self.scale >= MOST_SLOTS {
            self.scale += 1;
            self.used = self
                .used
                .iter()
                .map(|&(activity, slot)| (activity, slot / 2))
                .collect();
        }
        let slots = mark.from_us >> self.scale..=mark.to_us >> self.scale;
        self.used
            .extend(slots.map(|slot| (mark.activity, slot as u16)));
    }

    pub fn absorb(&mut self, mut other: Slots) {
        if other.used.len() > self.used.len() {
            std::mem::swap(self, &mut other);
        }
        other.marks().into_iter().for_each(|mark| self.mark(mark));
    }

    /// Slots that follow each other are joined.
    pub fn marks(&self) -> Vec<Mark> {
        let mut marks: Vec<Mark> = Vec::new();
        for &(activity, slot) in &self.used {
            let from_us = u64::from(slot) << self.scale;
            let to_us = from_us + ((1 << self.scale) - 1);
            match marks.last_mut() {
                Some(last) if last.activity == activity && last.to_us + 1 == from_us => {
                    last.to_us = to_us
                }
                _ => marks.push(Mark {
                    activity,
                    from_us,
                    to_us,
                }),
            }
        }
        marks
    }
}

/// A few calls in a row from the middle of the run, whose length is not known beforehand.
#[derive(Default)]
pub(super) struct CloseUp {
    calls: u64,
    /// From the last call whose number is a power of two, and from the one before that.
    latest: Vec<(Option<String>, Mark)>,
    earlier: Vec<(Option<String>, Mark)>,
}

impl CloseUp {
    /// `path` is `None` for standard output.
    pub fn mark(&mut self, path: Option<&str>, mark: Mark) {
        self.calls += 1;
        if self.calls.is_power_of_two() && self.latest.len() == CLOSE_UP_CALLS {
            self.earlier = std::mem::take(&mut self.latest);
        }
        if self.latest.len() < CLOSE_UP_CALLS {
            self.latest.push((path.map(str::to_owned), mark));
        }
    }

    pub fn lanes(self) -> Vec<Lane> {
        let mut lanes: Vec<Lane> = Vec::new();
        for (path, mark) in self.earlier {
            match lanes.iter_mut().find(|lane| lane.path == path) {
                Some(lane) => lane.marks.push(mark),
                None => lanes.push(Lane {
                    path,
                    marks: vec![mark],
                }),
            }
        }
        lanes.sort_by_key(|lane| lane.path.is_none());
        lanes
    }
}

pub(super) fn mark(activity: Activity, from_us: u64, took_us: u64) -> Mark {
    Mark {
        activity,
        from_us,
        to_us: from_us.saturating_add(took_us),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_call_stays_inside_a_mark_however_many_there_are(
            calls in prop::collection::vec((0..1u64 << 36, 0..1u64 << 20), 1..2000),
        ) {
            let mut slots = Slots::default();
            for &(at, took) in &calls {
                slots.mark(mark(Activity::Sync, at, took));
            }
            let marks = slots.marks();
            prop_assert!(slots.used.len() as u64 <= MOST_SLOTS);
            for (at, took) in calls {
                prop_assert!(marks.iter().any(|it| it.from_us <= at && at + took <= it.to_us));
            }
        }
    }
}
