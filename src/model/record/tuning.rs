//! The search for `commit_delay` that `confirm --clients` makes on a real PostgreSQL.

use serde::{Deserialize, Serialize};

use super::Sample;
use crate::stats::{Latency, Ratio};

pub(crate) const MAX_CLIENTS: u32 = 256;
pub(crate) const MAX_CLIENT_COUNTS: usize = 6;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Tuning {
    /// Of the server.
    pub version: String,
    /// The numbers of clients that were asked for, the lowest first.
    pub clients: Vec<u32>,
    /// The `wal_sync_method` in force. Empty if the search was not begun.
    pub method: String,
    /// Every candidate, and the defaults. These rounds only choose `best`.
    pub search: Vec<Series>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best: Option<Delay>,
    /// `best` and the defaults, in fresh rounds. These alone decide whether it is advised.
    pub check: Vec<Series>,
}

/// PostgreSQL's two settings that hold a flush back, so that more commits share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Delay {
    /// In microseconds.
    pub commit_delay: u32,
    pub commit_siblings: u32,
}

/// `pgbench -N` with one number of clients, under one pair of settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Series {
    pub clients: u32,
    #[serde(flatten)]
    pub delay: Delay,
    /// Transactions a second.
    pub ops_per_s: f64,
    /// Of a whole transaction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency_ns: Option<Latency>,
    /// Its speed over that of the defaults, with as many clients.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against_defaults: Option<Ratio>,
    #[serde(default)]
    pub samples: Vec<Sample>,
}

impl Delay {
    pub const DEFAULT: Delay = Delay {
        commit_delay: 0,
        commit_siblings: 5,
    };

    /// A flush waits only while `commit_siblings` other transactions are open.
    pub fn acts_with(self, clients: u32) -> bool {
        self.commit_delay > 0 && clients > self.commit_siblings
    }
}

impl Series {
    /// Transactions a second, such that its ratio to the rate of the `defaults` is the one measured
    /// side by side.
    pub fn rate_beside(&self, defaults: Option<&Series>) -> f64 {
        let speed = self.against_defaults.filter(|it| !it.has_too_few_rounds());
        (speed.zip(defaults)).map_or(self.ops_per_s, |(speed, it)| it.ops_per_s * speed.ratio)
    }

    pub fn find(all: &[Series], clients: u32, delay: Delay) -> Option<&Series> {
        all.iter()
            .find(|series| series.clients == clients && series.delay == delay)
    }
}
