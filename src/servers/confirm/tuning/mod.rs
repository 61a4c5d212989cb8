//! Tuning `commit_delay` and `commit_siblings` on the server that `confirm` has started.

mod search;
#[cfg(test)]
mod simulation;

use std::collections::BTreeMap;
use std::time::Duration;

use super::cluster::Cluster;
use super::load::Slice;
use crate::Method;
use crate::measure::fault::Fault;
use crate::measure::runner::RestOfRun;
use crate::model::record::{Delay, Record, Sample, Tuning};
use crate::support::pauses;
use search::Bench;

/// Clients need some tens of flushes to fall into step, or out of it.
const SLICE_SECONDS: f64 = 0.25;
/// Sessions that warm up together compete for the processors, so a crowd takes longer.
const SECONDS_FOR_EACH_OF_A_CROWD: f64 = 0.016;
const TRANSACTIONS_FOR_EACH_CLIENT: (u64, u64) = (12, 2000);

/// `record` is what the run has measured so far.
pub(super) fn tune(
    cluster: &mut Cluster,
    rest: &RestOfRun<'_>,
    record: &Record,
    tuning: Tuning,
    method: Method,
) -> Result<(), Fault> {
    let commit = record.commit_with(method.name());
    let Some(latency) = commit.and_then(|cell| cell.latency_ns.as_ref()) else {
        return Ok(());
    };
    let candidates = search::candidates(Duration::from_nanos(latency.p50), &tuning.clients);
    cluster.switch_to(method, rest.work_dir.ask_to_write)?;
    let mut server = Server {
        cluster,
        rest,
        rates: BTreeMap::new(),
    };
    let tuning = Tuning {
        method: method.to_string(),
        ..tuning
    };
    search::tune(&mut server, tuning, candidates, record.run.seed)
}

struct Server<'a> {
    cluster: &'a mut Cluster,
    rest: &'a RestOfRun<'a>,
    /// The last rate under the defaults for each number of clients, which sizes the slices.
    rates: BTreeMap<u32, f64>,
}

impl Bench for Server<'_> {
    fn slice(&mut self, clients: u32, delay: Delay) -> Result<(Sample, Vec<u64>), Fault> {
        let ask_to_write = self.rest.work_dir.ask_to_write;
        let (least, most) = TRANSACTIONS_FOR_EACH_CLIENT;
        let rate = self.rates.get(&clients).copied().unwrap_or_default();
        let seconds = SLICE_SECONDS.max(SECONDS_FOR_EACH_OF_A_CROWD * f64::from(clients.min(64)));
        let slice = Slice {
            is_bulk: false,
            clients: clients.into(),
            each: ((rate * seconds) as u64 / u64::from(clients)).clamp(least, most),
            delay,
        };
        let steady = loop {
            self.rest.ask_to_write(slice.bytes_written())?;
            let (steady, was_paused) = pauses::during(|| self.cluster.bench(slice, ask_to_write));
            if !was_paused {
                break steady?;
            }
            self.rest.enter(|record| record.run.pauses += 1);
        };
        self.cluster.tidy(ask_to_write)?;
        if delay == Delay::DEFAULT || rate == 0.0 {
            self.rates.insert(clients, steady.ops_per_s);
        }
        let ops = steady.latencies_ns.len() as u64;
        let sample = Sample {
            round: 0,
            at_ms: self.rest.elapsed().as_millis() as u64,
            ops,
            ns: (ops as f64 * 1e9 / steady.ops_per_s) as u64,
        };
        Ok((sample, steady.latencies_ns))
    }

    fn time_left(&self) -> Duration {
        self.rest.time_left()
    }

    fn begin_round(&self, what: &str, slices: usize, round: u32) {
        self.rest.show_progress(what, slices, round);
    }

    fn save(&self, tuning: &Tuning) {
        self.rest
            .enter(|record| record.tuning = Some(tuning.clone()));
    }
}
