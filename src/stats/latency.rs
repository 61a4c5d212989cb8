//! Percentiles and histograms, in memory that does not grow with the number of operations.

use std::collections::BTreeMap;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// A percentile is given when at least this many timings lie beyond it.
const TIMINGS_BEYOND: f64 = 5.0;
const BUCKETS_PER_DOUBLING: f64 = 8.0;

/// Times in nanoseconds. A percentile is given only where there are samples enough for it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Latency {
    pub mean: u64,
    pub p50: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p90: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p99: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p999: Option<u64>,
    pub max: u64,
    /// `[upper bound, count]` for each bucket that is not empty; eight buckets to a doubling.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub histogram: Vec<(u64, u64)>,
}

/// Times in nanoseconds, kept to within 1%.
#[derive(Clone, Debug)]
pub(crate) struct Latencies {
    histogram: Histogram<u64>,
    total: u64,
    max: u64,
}

impl Default for Latencies {
    fn default() -> Self {
        Latencies {
            histogram: Histogram::new(2).expect("two significant figures are allowed"),
            total: 0,
            max: 0,
        }
    }
}

impl Latencies {
    pub fn add(&mut self, ns: u64) {
        self.histogram
            .record(ns)
            .expect("the histogram resizes itself");
        self.total += ns;
        self.max = self.max.max(ns);
    }

    pub fn summary(&self) -> Option<Latency> {
        let count = self.histogram.len();
        let at = |quantile: f64| {
            let value = self.histogram.value_at_quantile(quantile);
            self.histogram.median_equivalent(value).min(self.max)
        };
        let tail =
            |beyond: f64| (count as f64 * beyond >= TIMINGS_BEYOND).then(|| at(1.0 - beyond));
        let mut buckets: BTreeMap<u64, u64> = BTreeMap::new();
        for step in self.histogram.iter_recorded() {
            let doublings = (step.value_iterated_to().max(1) as f64).log2();
            let bound = ((doublings * BUCKETS_PER_DOUBLING).ceil() / BUCKETS_PER_DOUBLING).exp2();
            *buckets.entry(bound.ceil() as u64).or_default() += step.count_at_value();
        }
        Some(Latency {
            mean: self.total.checked_div(count)?,
            p50: at(0.5),
            p90: tail(0.1),
            p99: tail(0.01),
            p999: tail(0.001),
            max: self.max,
            histogram: buckets.into_iter().collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn the_summary_agrees_with_sorting(mut times in prop::collection::vec(1..100_000_000_000u64, 1..700)) {
            let mut latencies = Latencies::default();
            times.iter().for_each(|&ns| latencies.add(ns));
            let summary = latencies.summary().unwrap();
            times.sort();
            let median = times[(times.len() - 1) / 2];
            prop_assert!(summary.p50.abs_diff(median) <= median / 100);
            prop_assert_eq!(summary.max, times[times.len() - 1]);
            prop_assert_eq!(summary.p99.is_some(), times.len() >= 500);
            prop_assert_eq!(summary.histogram.iter().map(|bucket| bucket.1).sum::<u64>(), times.len() as u64);
        }
    }
}
