//! Comparing two things that were timed in the same rounds.

use serde::{Deserialize, Serialize};

use super::{mean, median};

/// Differences within this factor count as noise.
pub(crate) const NOISE_BAND: f64 = 1.05;
/// A gap that is certainly beyond this factor needs few rounds: where a file lies cannot make it.
const LARGE_GAP: f64 = 1.25;
/// Fewer rounds than this see too few files and moments to show how much those differ. Their 95%
/// interval is therefore drawn as a 99% one.
const LONG_SERIES: usize = 24;
const RISK_IN_A_SHORT_SERIES: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    Faster,
    Slower,
    Tied,
    Unsettled,
}

/// One cell's speed as a multiple of another's: above 1 is faster.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Ratio {
    /// The median of the per-round ratios.
    pub ratio: f64,
    /// Its 95% interval, for this run. Absent below six rounds, unless the gap is large.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<(f64, f64)>,
    /// The wider interval that decides `outcome`: it allows for rivals and for repeated looks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strict_interval: Option<(f64, f64)>,
    pub rounds: u32,
    pub outcome: Outcome,
}

impl Ratio {
    /// The other's speed over this one's.
    pub fn inverse(&self) -> Ratio {
        let invert = |(low, high): (f64, f64)| (1.0 / high, 1.0 / low);
        Ratio {
            ratio: 1.0 / self.ratio,
            interval: self.interval.map(invert),
            strict_interval: self.strict_interval.map(invert),
            rounds: self.rounds,
            outcome: match self.outcome {
                Outcome::Faster => Outcome::Slower,
                Outcome::Slower => Outcome::Faster,
                same => same,
            },
        }
    }

    /// Whether a loss beyond noise is ruled out.
    pub fn is_no_slower(&self) -> bool {
        self.strict_interval
            .is_some_and(|(low, _)| low >= 1.0 / NOISE_BAND)
    }

    /// Whether it is a gain beyond noise, or more rounds could show one.
    pub fn may_be_faster(&self) -> bool {
        self.outcome != Outcome::Tied
            && (self.strict_interval).is_none_or(|(_, high)| high > NOISE_BAND)
    }

    /// Then its ratio is not shown, since a single stall could have made it.
    pub fn has_too_few_rounds(&self) -> bool {
        self.interval.is_none() && self.outcome == Outcome::Unsettled
    }

    /// Whether the ratio itself is, however sure of it the run is.
    pub fn is_within_noise(&self) -> bool {
        self.ratio.max(1.0 / self.ratio) < NOISE_BAND
    }

    pub fn is_large_gap(&self) -> bool {
        self.strict_interval.is_some_and(is_beyond_a_large_gap)
    }

    /// Whether the 95% interval lies within the noise band of the ratio itself.
    pub fn is_precise(&self) -> bool {
        self.interval.is_some_and(|(low, high)| {
            self.ratio / low <= NOISE_BAND && high / self.ratio <= NOISE_BAND
        })
    }
}

/// Judges speed ratios, in the order of their rounds. `rivals` is how many such comparisons could name a winner.
pub(crate) fn compare(ratios: impl IntoIterator<Item = f64>, rivals: usize) -> Option<Ratio> {
    let usable = |ratio: &f64| ratio.is_finite() && *ratio > 0.0;
    let in_order = Vec::from_iter(ratios.into_iter().filter(usable).map(f64::ln));
    let logs = median::sorted(in_order.iter().copied());
    if logs.is_empty() {
        return None;
    }
    // A run looks after every round. Neighbouring looks share nearly all their data, so each
    // doubling of the rounds counts as one more chance to be wrong.
    let looks = (logs.len() as f64 / 4.0).log2().max(1.0);
    let risk = 0.05 / (rivals.max(1) as f64 * looks);
    let by_ranks = median::interval(&logs, risk).map(from_logs);
    let strict_interval = by_ranks.or_else(|| large_gap(&logs, risk));
    // Neighbouring rounds share their files, and whatever state the machine is in.
    let with_risk = |risk| median::interval_of_series(&in_order, risk).map(from_logs);
    let interval = (with_risk(RISK_IN_A_SHORT_SERIES).filter(|_| logs.len() < LONG_SERIES))
        .or_else(|| with_risk(0.05))
        .or_else(|| strict_interval.and(large_gap(&logs, 0.05)));
    let (least, most) = strict_interval.unwrap_or((0.0, f64::INFINITY));
    Some(Ratio {
        ratio: median::of_sorted(&logs).exp(),
        interval: interval.map(|(low, high)| (low.max(least), high.min(most))),
        strict_interval,
        rounds: logs.len() as u32,
        outcome: match strict_interval {
            Some((low, _)) if low > NOISE_BAND => Outcome::Faster,
            Some((_, high)) if high < 1.0 / NOISE_BAND => Outcome::Slower,
            Some((low, high)) if low >= 1.0 / NOISE_BAND && high <= NOISE_BAND => Outcome::Tied,
            _ => Outcome::Unsettled,
        },
    })
}

/// For rounds too few for ranks to prove anything: a t-interval, widened to hold every round.
///
/// It assumes more of the noise than ranks do, so it counts only if it shows a large gap.
fn large_gap(sorted_logs: &[f64], risk: f64) -> Option<(f64, f64)> {
    let (low, high) = mean::interval(sorted_logs, risk)?;
    let widened = (
        low.min(*sorted_logs.first()?),
        high.max(*sorted_logs.last()?),
    );
    Some(from_logs(widened)).filter(|&interval| is_beyond_a_large_gap(interval))
}

fn is_beyond_a_large_gap((low, high): (f64, f64)) -> bool {
    low > LARGE_GAP || high < 1.0 / LARGE_GAP
}

fn from_logs((low, high): (f64, f64)) -> (f64, f64) {
    (low.exp(), high.exp())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn swapping_the_cells_mirrors_the_answer(ratios in prop::collection::vec(0.7..2.0f64, 1..80)) {
            let forward = compare(ratios.iter().copied(), 3).unwrap();
            let backward = compare(ratios.iter().map(|ratio| 1.0 / ratio), 3).unwrap();
            prop_assert!((forward.ratio * backward.ratio - 1.0).abs() < 1e-9);
            prop_assert_eq!(forward.outcome == Outcome::Faster, backward.outcome == Outcome::Slower);
        }

        #[test]
        fn the_strict_interval_holds_the_plain_one(ratios in prop::collection::vec(0.1..9.0f64, 12..200)) {
            let found = compare(ratios, 4).unwrap();
            let (low, high) = found.interval.unwrap();
            let (strict_low, strict_high) = found.strict_interval.unwrap();
            prop_assert!(strict_low <= low && low <= found.ratio);
            prop_assert!(found.ratio <= high && high <= strict_high);
        }
    }

    #[test]
    fn a_certain_difference_inside_the_band_is_a_tie() {
        assert_eq!(compare([1.03; 40], 3).unwrap().outcome, Outcome::Tied);
    }

    #[test]
    fn a_few_rounds_settle_only_a_large_and_steady_gap() {
        let outcome = |ratios: &[f64]| compare(ratios.iter().copied(), 4).unwrap().outcome;
        assert_eq!(outcome(&[12.1, 11.6, 12.4]), Outcome::Faster);
        assert_eq!(outcome(&[0.083, 0.086, 0.081]), Outcome::Slower);
        for doubtful in [
            &[12.0, 12.0][..],
            &[1.2; 5],
            &[1.0; 5],
            &[1.4, 9.0, 3.0, 1.6],
        ] {
            assert_eq!(outcome(doubtful), Outcome::Unsettled, "{doubtful:?}");
        }
    }

    /// Fujii Masao's pgbench results (pgsql-hackers, 2009): three sets of twenty runs, each of
    /// which drifts upward by a third.
    #[test]
    fn the_pooled_runs_of_2009_name_no_winner() {
        #[rustfmt::skip]
        let fdatasync = [
            60.6, 63.1, 61.3, 70.3, 67.4, 67.8, 74.3, 70.0, 71.7, 74.0,
            72.3, 79.9, 73.3, 72.9, 78.6, 81.7, 75.5, 78.0, 75.3, 83.0,
            52.6, 57.4, 62.6, 59.0, 67.0, 61.5, 69.0, 64.3, 67.6, 69.1,
            65.7, 72.6, 68.8, 69.4, 74.2, 71.4, 71.3, 73.1, 73.5, 73.7,
            60.9, 58.3, 64.7, 66.6, 67.9, 69.9, 70.0, 72.3, 70.7, 70.3,
            77.2, 74.8, 69.6, 79.3, 78.0, 77.8, 73.6, 81.5, 76.1, 79.1,
        ];
        #[rustfmt::skip]
        let sync_file_range: [f64; 60] = [
            58.9, 58.8, 62.3, 66.8, 66.2, 71.1, 67.5, 71.9, 72.8, 72.0,
            72.1, 78.6, 73.3, 71.2, 78.6, 76.7, 75.9, 73.3, 78.9, 77.3,
            60.3, 65.9, 63.7, 68.9, 72.2, 72.2, 73.4, 75.6, 74.8, 75.7,
            77.7, 76.6, 75.5, 79.4, 81.2, 77.5, 78.0, 80.4, 80.2, 80.7,
            59.5, 64.1, 62.9, 68.0, 70.9, 69.4, 72.6, 76.6, 74.7, 70.2,
            78.2, 73.9, 79.0, 80.7, 74.6, 78.9, 81.0, 77.6, 78.5, 83.7,
        ];
        let ratios = sync_file_range
            .iter()
            .zip(fdatasync)
            .map(|(new, old)| new / old);
        let pooled = compare(ratios, 1).unwrap();
        assert!((pooled.ratio - 1.03).abs() < 0.01);
        assert!(matches!(pooled.outcome, Outcome::Tied | Outcome::Unsettled));
    }
}
