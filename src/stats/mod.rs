//! Statistics: paired comparison, intervals and histograms.

mod compare;
mod latency;
mod mean;
mod median;
mod words;

pub(crate) use compare::{NOISE_BAND, Outcome, Ratio, compare};
pub(crate) use latency::{Latencies, Latency};
pub(crate) use median::{binomial_rank, median, median_interval};
pub(crate) use words::{TOO_FEW, as_a_label, gap_in_words, in_words, relation_in_words};
