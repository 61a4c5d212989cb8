//! The geometry of charts. Positions are percentages, so a chart stretches and its text does not.

mod lines;
mod scale;
mod strips;
mod timeline;

use serde::Serialize;

pub(super) use lines::{over_axis, over_time};
pub(super) use strips::{Bar, bars, latencies, phases, speeds};
pub(super) use timeline::timeline;

#[derive(Serialize)]
pub(super) struct Chart {
    title: String,
    /// How to read it.
    caption: String,
    #[serde(flatten)]
    drawing: Drawing,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Drawing {
    Strips(strips::Strips),
    Lines(lines::Lines),
    Timeline(timeline::Timeline),
}
