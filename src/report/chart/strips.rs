//! Charts with one horizontal strip for each member of a family.

use serde::Serialize;

use super::scale::{Scale, Tick, rounded, trimmed};
use super::{Chart, Drawing};
use crate::report::family::{Family, Member, Standing, positive};
use crate::report::wording;
use crate::stats::{Latency, NOISE_BAND, Outcome};
use crate::support::units;

/// The record's histograms have eight buckets to a doubling.
const BUCKET_WIDTH: f64 = 1.0905;
const PHASE_STYLES: usize = 4;

#[derive(Default, Serialize)]
pub(super) struct Strips {
    groups: Vec<Group>,
    ticks: Vec<Tick>,
    /// Shaded behind every strip.
    band: Option<Span>,
    /// The names of a stack's parts.
    legend: Vec<String>,
}

#[derive(Serialize)]
struct Group {
    title: &'static str,
    apart: bool,
    strips: Vec<Strip>,
}

#[derive(Default, Serialize)]
struct Strip {
    name: String,
    chosen: bool,
    /// Its bar is faint.
    unsettled: bool,
    value: String,
    detail: String,
    bar: Option<Span>,
    whisker: Option<Span>,
    stack: Vec<Span>,
    /// An SVG path in a box of 100 by 100.
    outline: String,
    median: Option<f64>,
    p99: Option<f64>,
}

#[derive(Clone, Copy, Serialize)]
struct Span {
    from: f64,
    to: f64,
    width: f64,
}

impl Span {
    fn new(scale: &Scale, low: f64, high: f64) -> Self {
        let (from, to) = (scale.place(low), scale.place(high));
        let width = rounded(to - from).max(0.0);
        Span { from, to, width }
    }
}

fn groups(
    family: &Family,
    chosen: Option<&str>,
    strip: impl Fn(&Member) -> Option<Strip>,
) -> Vec<Group> {
    let named = |member: &Member| {
        Some(Strip {
            name: member.name.clone(),
            chosen: chosen == Some(&member.name),
            ..strip(member)?
        })
    };
    family
        .by_standing()
        .map(|(standing, members)| Group {
            title: standing.title(),
            apart: standing == Standing::NotDurable,
            strips: members.iter().filter_map(named).collect(),
        })
        .filter(|group| !group.strips.is_empty())
        .collect()
}

fn chart(title: String, caption: String, strips: Strips) -> Option<Chart> {
    (!strips.groups.is_empty()).then_some(Chart {
        title,
        caption,
        drawing: Drawing::Strips(strips),
    })
}

/// Each member's speed against the baseline, with its interval.
pub(in crate::report) fn speeds(family: &Family, chosen: Option<&str>) -> Option<Chart> {
    if family.members.len() < 2 {
        return None;
    }
    // What is not durable gets no bar beside what is, or it would be the longest.
    let best = family.contenders().first()?.standing();
    let has_bar = |member: &&Member| {
        family.has_speeds()
            && !member.promises_nothing()
            && (member.standing() != Standing::NotDurable || best == Standing::NotDurable)
    };
    let interval = |member: &Member| member.speed?.interval;
    let drawn = family.members.iter().filter(has_bar);
    let ends = drawn.filter_map(|member| Some(reach(member.pace()?, interval(member))));
    let scale = Scale::linear(ends.chain([NOISE_BAND]));
    let groups = groups(family, chosen, |member| {
        let drawn = Some(member).filter(has_bar);
        Some(Strip {
            value: wording::headline(member.cell)?,
            detail: member.outcome(),
            unsettled: member
                .speed
                .is_some_and(|speed| speed.outcome == Outcome::Unsettled),
            bar: drawn
                .and(member.pace())
                .map(|pace| Span::new(&scale, 0.0, pace)),
            whisker: drawn
                .and_then(interval)
                .map(|(low, high)| Span::new(&scale, low, high)),
            ..Strip::default()
        })
    });
    speed_chart(&family.baseline, groups, &scale, family.has_speeds())
}

/// Something other than a family's member, and its speed.
pub(in crate::report) struct Bar {
    pub name: String,
    pub value: String,
    pub detail: String,
    /// As a multiple of the baseline's.
    pub pace: Option<f64>,
    pub interval: Option<(f64, f64)>,
    pub is_chosen: bool,
    pub is_unsettled: bool,
}

/// As [`speeds`], for those.
pub(in crate::report) fn bars(baseline: &str, bars: Vec<Bar>) -> Option<Chart> {
    let ends = bars
        .iter()
        .filter_map(|bar| Some(reach(bar.pace?, bar.interval)));
    let scale = Scale::linear(ends.chain([NOISE_BAND]));
    let has_speeds = bars.iter().any(|bar| bar.interval.is_some());
    let strip = |bar: Bar| Strip {
        name: bar.name,
        chosen: bar.is_chosen,
        unsettled: bar.is_unsettled,
        value: bar.value,
        detail: bar.detail,
        bar: (bar.pace.filter(|_| has_speeds)).map(|pace| Span::new(&scale, 0.0, pace)),
        whisker: bar.interval.map(|(low, high)| Span::new(&scale, low, high)),
        ..Strip::default()
    };
    let group = Group {
        title: "",
        apart: false,
        strips: bars.into_iter().map(strip).collect(),
    };
    let groups = Vec::from_iter(Some(group).filter(|group| group.strips.len() > 1));
    speed_chart(baseline, groups, &scale, has_speeds)
}

/// How far the axis must go. One very wide interval must not make every bar short.
fn reach(pace: f64, interval: Option<(f64, f64)>) -> f64 {
    interval.map_or(pace, |(_, high)| high.max(pace).min(pace * 1.5))
}

fn speed_chart(
    baseline: &str,
    groups: Vec<Group>,
    scale: &Scale,
    has_speeds: bool,
) -> Option<Chart> {
    let strips = Strips {
        groups,
        ticks: scale.ticks(|ratio| trimmed(units::three_figures(ratio)) + "×"),
        band: Some(Span::new(scale, 1.0 / NOISE_BAND, NOISE_BAND)),
        ..Strips::default()
    };
    let caption = match has_speeds {
        true => format!(
            "Longer is faster. The black line is the 95% interval. A difference inside the shaded \
             band, {} either way, is noise.",
            units::gap(NOISE_BAND)
        ),
        false => "There were too few rounds to compare them. Give the run more --time.".to_owned(),
    };
    chart(format!("Speed against {baseline}"), caption, strips)
}

/// Each member's distribution of latencies, on one logarithmic axis.
pub(in crate::report) fn latencies(family: &Family, chosen: Option<&str>) -> Option<Chart> {
    let all = family.members.iter();
    let buckets = all
        .filter_map(|member| member.cell.latency_ns.as_ref())
        .flat_map(|latency| &latency.histogram);
    let edges = buckets.flat_map(|&(upper, _)| [upper as f64 / BUCKET_WIDTH, upper as f64]);
    let scale = Scale::logarithmic(edges);
    let groups = groups(family, chosen, |member| {
        let latency = member.cell.latency_ns.as_ref()?;
        let p99 = latency.p99.map(|ns| ns as f64);
        Some(Strip {
            value: units::nanos(latency.p50 as f64),
            detail: p99.map_or_else(String::new, |ns| format!("p99 {}", units::nanos(ns))),
            outline: outline(latency, &scale)?,
            median: Some(scale.place(latency.p50 as f64)),
            p99: p99.map(|ns| scale.place(ns)),
            ..Strip::default()
        })
    });
    let strips = Strips {
        groups,
        ticks: scale.ticks(|ns| trimmed(units::nanos(ns))),
        ..Strips::default()
    };
    let title = format!(
        "How long one {} takes",
        family.workload.descriptor().operation
    );
    let caption = "Every operation is here, from whatever round. Further left is faster, on a logarithmic scale. The solid line is the median, \
                   and the dotted line the 99th percentile. Low bars are drawn taller than their \
                   share, so that rare slow operations show.";
    chart(title, caption.to_owned(), strips)
}

fn outline(latency: &Latency, scale: &Scale) -> Option<String> {
    let tallest = latency.histogram.iter().map(|bucket| bucket.1).max()?;
    let tallest = positive(tallest as f64)?;
    let mut previous = 0.0;
    let column = |&(upper, count): &(u64, u64)| {
        // Buckets may be equal steps within a doubling, so close the slivers between neighbours.
        let (upper, lower) = (upper as f64, upper as f64 / BUCKET_WIDTH);
        let lower = if previous * 1.13 >= upper {
            previous
        } else {
            lower
        };
        previous = upper;
        let top = (100.0 - 90.0 * (count as f64 / tallest).sqrt()).min(95.0);
        format!(
            "M{} 100V{top:.0}H{}V100",
            scale.place(lower),
            scale.place(upper)
        )
    };
    Some(latency.histogram.iter().map(column).collect())
}

/// The typical time of each member's operation, shared out as its phases' medians are.
pub(in crate::report) fn phases(family: &Family) -> Option<Chart> {
    let mut legend = wording::phases(
        family.workload.descriptor(),
        family.members.iter().map(|member| member.cell),
    );
    legend.truncate(PHASE_STYLES);
    let times = |member: &Member| -> Vec<f64> {
        let median = |name: &String| member.cell.phases_ns.get(name).map(|phase| phase.p50);
        let medians = legend.iter().map(|name| median(name).unwrap_or(0) as f64);
        let whole = member.cell.time_ns().zip(positive(medians.clone().sum()));
        let scale = whole.map_or(0.0, |(typical, sum)| typical / sum);
        medians.map(|ns| ns * scale).collect()
    };
    let totals = family
        .members
        .iter()
        .map(|member| times(member).iter().sum());
    let scale = Scale::linear(totals);
    let groups = groups(family, None, |member| {
        let mut total = 0.0;
        let stack = times(member).into_iter().map(|ns| {
            total += ns;
            Span::new(&scale, total - ns, total)
        });
        Some(Strip {
            stack: stack.collect(),
            value: positive(total).and(wording::headline(member.cell))?,
            ..Strip::default()
        })
    });
    let strips = Strips {
        groups,
        ticks: scale.ticks(|ns| match ns {
            0.0 => "0".to_owned(),
            _ => trimmed(units::nanos(ns)),
        }),
        legend,
        ..Strips::default()
    };
    let title = format!(
        "Where one {} spends its time",
        family.workload.descriptor().operation
    );
    let caption = "Shorter is faster. The phases run from left to right.";
    chart(title, caption.to_owned(), strips)
}
