//! When each file was written and synced, and when the program acknowledged.

use serde::Serialize;

use super::scale::{Scale, Tick, rounded, trimmed};
use super::{Chart, Drawing};
use crate::model::trace::{Activity, Mark};
use crate::support::units;

/// So that a call that took no time can be seen.
const LEAST_WIDTH: f64 = 0.25;

#[derive(Serialize)]
pub(super) struct Timeline {
    ticks: Vec<Tick>,
    /// Each style that is used, and what it stands for.
    legend: Vec<(&'static str, &'static str)>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    /// The style, the start and the width of each.
    spans: Vec<(&'static str, f64, f64)>,
}

fn style(activity: Activity) -> (&'static str, &'static str) {
    match activity {
        Activity::Change => ("change", "write, or change of a name"),
        Activity::Sync => ("sync", "sync"),
        Activity::Ack => ("ack", "acknowledgement"),
        Activity::EarlyAck => ("early-ack", "acknowledged before its sync"),
    }
}

/// Time counts from `start_us`.
pub(crate) fn timeline(
    title: &str,
    caption: &str,
    start_us: u64,
    rows: Vec<(String, &[Mark])>,
) -> Chart {
    let since_start = |at_us: u64| at_us.saturating_sub(start_us) as f64 * 1e3;
    let marks = || rows.iter().flat_map(|(_, marks)| *marks);
    let scale = Scale::linear(marks().map(|mark| since_start(mark.to_us)));
    let span = |mark: &Mark| {
        let (from, to) = (
            scale.place(since_start(mark.from_us)),
            scale.place(since_start(mark.to_us)),
        );
        (
            style(mark.activity).0,
            from,
            rounded(to - from).max(LEAST_WIDTH),
        )
    };
    let used = std::collections::BTreeSet::from_iter(marks().map(|mark| mark.activity));
    let row = |(name, marks): &(String, &[Mark])| Row {
        name: name.clone(),
        spans: marks.iter().map(span).collect(),
    };
    Chart {
        title: title.to_owned(),
        caption: caption.to_owned(),
        drawing: Drawing::Timeline(Timeline {
            ticks: scale.ticks(|ns| {
                if ns == 0.0 {
                    "0".to_owned()
                } else {
                    trimmed(units::nanos(ns))
                }
            }),
            legend: used.into_iter().map(style).collect(),
            rows: rows.iter().map(row).collect(),
        }),
    }
}
