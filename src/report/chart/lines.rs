//! Charts with one line for each member of a family.

use serde::Serialize;

use super::scale::{Scale, Tick, rounded, trimmed};
use super::{Chart, Drawing};
use crate::model::axis::{AnyAxis, Value};
use crate::model::record::Sample;
use crate::report::family::{Family, Member, Standing};
use crate::report::wording;
use crate::stats;
use crate::support::units;

/// Each has a colour, a dash and a marker of its own in the template.
const LINE_STYLES: usize = 8;
/// More points than this blur together.
const MOST_POINTS: usize = 60;
const MOST_MARKERS: usize = 12;

#[derive(Serialize)]
pub(super) struct Lines {
    series: Vec<Series>,
    across: Vec<Tick>,
    up: Vec<Tick>,
}

#[derive(Serialize)]
struct Series {
    name: String,
    style: usize,
    /// For an SVG polyline in a box of 100 by 100.
    points: String,
    markers: Vec<Marker>,
}

#[derive(Serialize)]
struct Marker {
    x: f64,
    y: f64,
    /// The ends of its 95% interval.
    interval: Option<(f64, f64)>,
}

struct Point {
    x: f64,
    y: f64,
    interval: Option<(f64, f64)>,
}

struct Curve {
    name: String,
    style: usize,
    points: Vec<Point>,
}

/// The rate of `lead`'s contenders at each value of a numeric axis.
pub(in crate::report) fn over_axis(
    lead: &Family,
    axis: &AnyAxis,
    families: &[(u64, &Family)],
) -> Option<Chart> {
    let curves = curves(lead, |member| {
        let point = |&(value, family): &(u64, &Family)| {
            let cell = family.member(&member.name)?.cell;
            let rates = || cell.samples.iter().map(Sample::ops_per_s);
            let y = cell.rate()?;
            let scale = y / stats::median(rates()).unwrap_or(y);
            Some(Point {
                x: value as f64,
                y,
                interval: stats::median_interval(rates().map(|rate| rate * scale)),
            })
        };
        families.iter().filter_map(point).collect()
    })?;
    let values: Vec<f64> = families.iter().map(|&(value, _)| value as f64).collect();
    let across = if values.contains(&0.0) {
        Scale::linear(values.clone())
    } else {
        Scale::logarithmic(values.clone())
    };
    let ticks = across.ticks_at(values, |value| Value::Number(value as u64).show(axis.name));
    Some(Chart {
        title: format!(
            "{} by {}",
            wording::rate_title(lead.workload.descriptor()),
            axis.title
        ),
        caption: format!(
            "Higher is faster. Each point is a typical round, with its 95% interval \
             where there were six rounds or more.{}",
            standing_note(lead)
        ),
        drawing: draw(curves, across, ticks),
    })
}

/// The rate of `family`'s contenders as the run went on.
pub(in crate::report) fn over_time(family: &Family) -> Option<Chart> {
    let curves = curves(family, |member| {
        let samples = &member.cell.samples;
        let point = |near: &[Sample]| {
            Some(Point {
                x: stats::median(near.iter().map(|sample| sample.at_ms as f64 / 1e3))?,
                y: stats::median(near.iter().map(Sample::ops_per_s))?,
                interval: None,
            })
        };
        let stride = samples.len().div_ceil(MOST_POINTS).max(1);
        samples.chunks(stride).filter_map(point).collect()
    })?;
    let across = Scale::linear(points(&curves).map(|point| point.x));
    let ticks = across.ticks(|seconds| trimmed(units::three_figures(seconds)) + " s");
    Some(Chart {
        title: format!(
            "{} as the run went on",
            wording::rate_title(family.workload.descriptor())
        ),
        caption: format!(
            "The storage changed speed during the run. Comparisons are made within each round, \
             so they hold where the lines move together.{}",
            standing_note(family)
        ),
        drawing: draw(curves, across, ticks),
    })
}

fn standing_note(family: &Family) -> &'static str {
    match family.contenders().first().map(Member::standing) {
        Some(Standing::Durable) => " Only what is durable is shown.",
        Some(Standing::Unknown) => " Whether these are durable is unknown.",
        Some(Standing::NotDurable) => " None of these is durable.",
        Some(Standing::Unjudged) | None => "",
    }
}

/// None if no contender has two points to join.
fn curves(family: &Family, points: impl Fn(&Member) -> Vec<Point>) -> Option<Vec<Curve>> {
    // By name, so that a method keeps its style from chart to chart.
    let mut contenders: Vec<&Member> = family.contenders().iter().collect();
    contenders.sort_by_key(|member| &member.name);
    let curves: Vec<Curve> = (0..LINE_STYLES)
        .zip(contenders)
        .map(|(style, member)| Curve {
            name: member.name.clone(),
            style,
            points: points(member),
        })
        .filter(|curve| curve.points.len() > 1)
        .collect();
    (!curves.is_empty()).then_some(curves)
}

fn points(curves: &[Curve]) -> impl Iterator<Item = &Point> {
    curves.iter().flat_map(|curve| &curve.points)
}

fn draw(curves: Vec<Curve>, across: Scale, ticks: Vec<Tick>) -> Drawing {
    let top = |point: &Point| {
        point
            .interval
            .map_or(point.y, |(_, high)| high.min(point.y * 1.5))
    };
    let up = Scale::linear(points(&curves).map(top));
    let height = |value| rounded(100.0 - up.place(value));
    let series = curves.into_iter().map(
        |Curve {
             name,
             style,
             points,
         }| {
            let markers = points.iter().map(|point| Marker {
                x: across.place(point.x),
                y: height(point.y),
                interval: point
                    .interval
                    .map(|(low, high)| (height(low), height(high))),
            });
            let pairs = markers.clone().map(|at| format!("{},{} ", at.x, at.y));
            Series {
                name,
                style,
                points: pairs.collect(),
                markers: markers
                    .step_by(points.len().div_ceil(MOST_MARKERS))
                    .collect(),
            }
        },
    );
    Drawing::Lines(Lines {
        series: series.collect(),
        across: ticks,
        up: up.ticks(|rate| match rate {
            1e6.. => trimmed(units::three_figures(rate / 1e6)) + "M",
            _ => trimmed(units::three_figures(rate)),
        }),
    })
}
