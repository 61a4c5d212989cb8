//! From values to places on an axis, and the round values to mark on it.

use serde::Serialize;

/// As many as have room for their labels on a phone.
const MOST_TICKS: usize = 6;
/// In hundredths of the shortest axis, which is that of a line chart on a phone.
const LETTER_WIDTH: f64 = 3.2;

#[derive(Serialize)]
pub(super) struct Tick {
    pub at: f64,
    pub label: String,
}

#[derive(Clone, Copy)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    logarithmic: bool,
}

impl Scale {
    /// From zero to a little past the largest value.
    pub fn linear(values: impl IntoIterator<Item = f64>) -> Self {
        Scale {
            low: 0.0,
            high: extent(values).1 * 1.04,
            logarithmic: false,
        }
    }

    /// A little wider than the values on both sides.
    pub fn logarithmic(values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let margin = (high / low).powf(0.04).max(1.02);
        Scale {
            low: low / margin,
            high: high * margin,
            logarithmic: true,
        }
    }

    /// From 0 to 100, whatever the value.
    pub fn place(&self, value: f64) -> f64 {
        let share = if self.logarithmic {
            (value / self.low).ln() / (self.high / self.low).ln()
        } else {
            value / self.high
        };
        if share.is_nan() {
            return 0.0;
        }
        rounded(100.0 * share.clamp(0.0, 1.0))
    }

    pub fn ticks(&self, label: impl Fn(f64) -> String) -> Vec<Tick> {
        self.ticks_at(self.round_values(), label)
    }

    /// Ticks for as many of the ascending `values` as have room.
    pub fn ticks_at(&self, values: Vec<f64>, label: impl Fn(f64) -> String) -> Vec<Tick> {
        let mut ticks: Vec<Tick> = Vec::new();
        for value in values {
            let (at, label) = (self.place(value), label(value));
            let is_clear_of = |last: &Tick| {
                let letters = (last.label.chars().count() + label.chars().count()) as f64;
                at - last.at >= (letters / 2.0 + 0.5) * LETTER_WIDTH
            };
            if ticks.last().is_none_or(is_clear_of) {
                ticks.push(Tick { at, label });
            }
        }
        ticks
    }

    fn round_values(&self) -> Vec<f64> {
        let inside = |value: &f64| (self.low..=self.high).contains(value);
        let series = |leads: &'static [f64]| {
            (-12..24).flat_map(move |power| leads.iter().map(move |lead| lead * 10f64.powi(power)))
        };
        if self.logarithmic && self.high / self.low > 5.0 {
            let choices: [&[f64]; 3] = [&[1.0, 2.0, 5.0], &[1.0, 3.0], &[1.0]];
            let [fine, middle, coarse] =
                choices.map(|leads| series(leads).filter(inside).collect::<Vec<_>>());
            let fitting = [fine, middle].into_iter();
            return { fitting }
                .find(|values| values.len() <= MOST_TICKS)
                .unwrap_or(coarse);
        }
        let step = series(&[1.0, 2.0, 2.5, 5.0])
            .find(|step| (self.high - self.low) / step < MOST_TICKS as f64)
            .unwrap_or(self.high);
        let first = (self.low / step).ceil();
        let values = (0..MOST_TICKS).map(|count| (first + count as f64) * step);
        values.filter(inside).collect()
    }
}

/// The least and the greatest of the values that can be drawn.
fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let drawable = values
        .into_iter()
        .filter(|value| (1e-12..1e24).contains(value));
    drawable
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or((1.0, 1.0))
}

/// Two decimals are finer than a pixel.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

/// A round figure without its trailing zeros: `2 ms` for `2.00 ms`.
pub(super) fn trimmed(figure: String) -> String {
    let (number, unit) = figure.split_at(figure.find(' ').unwrap_or(figure.len()));
    if !number.contains('.') {
        return figure;
    }
    number
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
        + unit
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::units;
    use proptest::prelude::*;

    fn labels(scale: Scale) -> Vec<String> {
        let ticks = scale.ticks(|ns| trimmed(units::nanos(ns)));
        ticks.into_iter().map(|tick| tick.label).collect()
    }

    #[test]
    fn ticks_fall_on_round_values() {
        let linear = labels(Scale::linear([7.3e6]));
        assert_eq!(linear, ["0 ns", "2 ms", "4 ms", "6 ms"]);
        let logarithmic = labels(Scale::logarithmic([9e4, 1.1e6]));
        assert_eq!(logarithmic, ["100 µs", "200 µs", "500 µs", "1 ms"]);
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn every_number_lands_on_the_chart(values in prop::collection::vec(prop::num::f64::ANY, 0..6)) {
            for scale in [Scale::linear(values.clone()), Scale::logarithmic(values.clone())] {
                let ticks = scale.ticks(|_| String::new());
                let places = values.iter().map(|&value| scale.place(value));
                for place in places.chain(ticks.iter().map(|tick| tick.at)) {
                    prop_assert!((0.0..=100.0).contains(&place));
                }
            }
        }
    }
}
