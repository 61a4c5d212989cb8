//! The search and its judge, against made-up servers with a made-up clock.

use std::cell::RefCell;
use std::time::Duration;

use super::search::{self, Bench};
use crate::engines::postgres::tuning::{Decision, Tuned};
use crate::measure::fault::Fault;
use crate::model::record::synthetic::Synthetic;
use crate::model::record::{Delay, Sample, Tuning};

const FLUSH: Duration = Duration::from_millis(4);
const SLICE: Duration = Duration::from_millis(300);

/// Speed as a multiple of the defaults', where the delay acts.
type Gain = fn(u32, u32) -> f64;

struct MadeUp {
    gain: Gain,
    noise: fastrand::Rng,
    time_left: Duration,
    saved: RefCell<Tuning>,
}

impl Bench for MadeUp {
    fn slice(&mut self, clients: u32, delay: Delay) -> Result<(Sample, Vec<u64>), Fault> {
        self.time_left = self.time_left.checked_sub(SLICE).ok_or(Fault::Stopped)?;
        let gain = match delay.acts_with(clients) {
            true => (self.gain)(clients, delay.commit_delay),
            false => 1.0,
        };
        let drift = 2.0 + (self.time_left.as_secs_f64() / 9.0).sin();
        let ns = (8e6 * drift / gain * (0.92 + 0.16 * self.noise.f64())) as u64;
        let sample = Sample {
            round: 0,
            at_ms: 0,
            ops: clients.into(),
            ns,
        };
        Ok((sample, vec![ns]))
    }

    fn time_left(&self) -> Duration {
        self.time_left
    }

    fn begin_round(&self, _: &str, _: usize, _: u32) {}

    fn save(&self, tuning: &Tuning) {
        self.saved.replace(tuning.clone());
    }
}

/// What each of `runs` runs advises.
fn advised(clients: &[u32], seconds: u64, runs: u64, gain: Gain) -> Vec<Option<Delay>> {
    let mut record = Synthetic::new("linux").record;
    let run = |seed| {
        let mut server = MadeUp {
            gain,
            noise: fastrand::Rng::with_seed(seed),
            time_left: Duration::from_secs(seconds),
            saved: RefCell::default(),
        };
        let tuning = Tuning {
            clients: clients.to_vec(),
            ..Tuning::default()
        };
        let _ = search::tune(
            &mut server,
            tuning,
            search::candidates(FLUSH, clients),
            seed,
        );
        record.tuning = Some(server.saved.take());
        match Tuned::of(&record).unwrap().decision {
            Decision::Adopt(delay) => Some(delay),
            _ => None,
        }
    };
    (0..runs).map(run).collect()
}

#[test]
fn the_best_delay_is_found() {
    let gain = |_, delay| if delay == 500 { 1.5 } else { 1.15 };
    let best = Delay {
        commit_delay: 500,
        commit_siblings: 1,
    };
    assert_eq!(advised(&[4], 30, 100, gain), [Some(best); 100]);
}

#[test]
fn the_luckiest_of_many_candidates_that_gain_nothing_is_not_advised() {
    assert_eq!(advised(&[32], 30, 200, |_, _| 1.0), [None; 200]);
}

#[test]
fn a_gain_with_few_clients_does_not_excuse_a_loss_with_many() {
    for seconds in [5, 30, 120] {
        let gain = |clients, _| if clients == 4 { 1.5 } else { 0.9 };
        assert_eq!(advised(&[4, 32], seconds, 50, gain), [None; 50]);
    }
}

#[test]
fn a_higher_threshold_spares_the_few_clients_whom_the_delay_would_slow() {
    let gain = |clients, _| if clients == 8 { 0.7 } else { 1.4 };
    for delay in advised(&[8, 32], 90, 20, gain) {
        assert_eq!(delay.unwrap().commit_siblings, 16);
    }
}

#[test]
fn candidates_fit_the_drive_and_one_client_has_none() {
    let delays = |micros, clients| -> Vec<u32> {
        let all = search::candidates(Duration::from_micros(micros), &[clients]);
        all.iter().map(|delay| delay.commit_delay).collect()
    };
    assert_eq!(delays(4300, 4), [200, 500, 1000, 2000]);
    assert_eq!(delays(30, 4), [20, 50]);
    assert!(delays(4300, 1).is_empty());
}
