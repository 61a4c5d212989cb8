//! Choosing the best `commit_delay` in shuffled rounds, and checking it in fresh ones.

use std::time::Duration;

use crate::measure::fault::Fault;
use crate::model::record::{self, Delay, Sample, Series, Tuning};
use crate::stats::{Latencies, Outcome};

const DELAYS_US: [u32; 10] = [20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000];
/// The best delay follows the time that clients need between commits, which is rarely longer.
const HIGHEST_FIRST_DELAY_US: f64 = 200.0;

const SHARE_FOR_THE_SEARCH: f64 = 0.4;
const MOST_ROUNDS_BETWEEN_HALVINGS: u32 = 4;
/// In choosing, a loss at one number of clients outweighs so many times the gain at another.
const WEIGHT_OF_A_LOSS: f64 = 5.0;
const LEAST_CHECKING_ROUNDS: u32 = 16;
const MOST_CHECKING_ROUNDS: u32 = 100;

/// The server, the clock and the record, so that tests can make them up.
pub(super) trait Bench {
    /// One short run: its sample, and the latency of each transaction in nanoseconds.
    fn slice(&mut self, clients: u32, delay: Delay) -> Result<(Sample, Vec<u64>), Fault>;
    fn time_left(&self) -> Duration;
    fn begin_round(&self, what: &str, slices: usize, round: u32);
    fn save(&self, tuning: &Tuning);
}

/// Delays from a small part of a flush to over half of one, each with the usual thresholds.
pub(super) fn candidates(flush: Duration, clients: &[u32]) -> Vec<Delay> {
    let flush_us = flush.as_secs_f64() * 1e6;
    let least = (flush_us / 25.0).min(HIGHEST_FIRST_DELAY_US);
    let most = (flush_us * 0.6).max(DELAYS_US[1].into());
    let crowd = clients.iter().copied().max().unwrap_or(0);
    // The last of these leaves all but the busiest moments alone.
    let mut thresholds = vec![1, Delay::DEFAULT.commit_siblings];
    thresholds.extend(Some(crowd / 2).filter(|&half| half > 2 * Delay::DEFAULT.commit_siblings));
    let delays = DELAYS_US.into_iter();
    let delays = delays.filter(|&delay| (least..=most).contains(&delay.into()));
    delays
        .flat_map(|commit_delay| {
            thresholds.iter().map(move |&commit_siblings| Delay {
                commit_delay,
                commit_siblings,
            })
        })
        .filter(|delay| delay.acts_with(crowd))
        .collect()
}

/// Fills in `tuning`, whose `clients` are given, and saves it after every round.
pub(super) fn tune(
    bench: &mut impl Bench,
    mut tuning: Tuning,
    mut candidates: Vec<Delay>,
    seed: u64,
) -> Result<(), Fault> {
    let mut shuffler = fastrand::Rng::with_seed(seed);
    let time_to_check = bench.time_left().mul_f64(1.0 - SHARE_FOR_THE_SEARCH);
    let mut search = Rounds::new("searching commit_delay", &tuning.clients, 1);
    let mut rounds_before_halving = 0;
    while candidates.len() > 1 && bench.time_left() > time_to_check {
        let took = search.run_one(bench, &candidates, &mut shuffler)?;
        tuning.search = search.series();
        bench.save(&tuning);
        let score = |delay: &Delay| score(&tuning.search, *delay);
        candidates.sort_by(|one, other| score(other).total_cmp(&score(one)));
        rounds_before_halving += 1;
        // With the field halved each time, all the later steps cost about as much as two of this.
        let can_linger = bench.time_left().saturating_sub(time_to_check) > 4 * took;
        if rounds_before_halving >= MOST_ROUNDS_BETWEEN_HALVINGS || !can_linger {
            candidates.truncate(candidates.len().div_ceil(2));
            rounds_before_halving = 0;
        }
    }

    tuning.best = candidates.first().copied();
    let best = Vec::from_iter(tuning.best);
    let mut check = Rounds::new("checking the best", &tuning.clients, tuning.clients.len());
    loop {
        let took = check.run_one(bench, &best, &mut shuffler)?;
        tuning.check = check.series();
        bench.save(&tuning);
        if is_settled(&tuning.check, check.done) || bench.time_left() < took {
            return Ok(());
        }
    }
}

fn score(search: &[Series], delay: Delay) -> f64 {
    let own = search.iter().filter(|series| series.delay == delay);
    let gains = own.filter_map(|series| Some(series.against_defaults?.ratio.ln()));
    gains.map(|gain| gain.min(gain * WEIGHT_OF_A_LOSS)).sum()
}

fn is_settled(check: &[Series], rounds: u32) -> bool {
    let speeds = || check.iter().filter_map(|series| series.against_defaults);
    let any = |outcome| speeds().any(|speed| speed.outcome == outcome);
    let can_win = !any(Outcome::Slower) && speeds().any(|speed| speed.may_be_faster());
    let is_open = can_win && any(Outcome::Unsettled);
    rounds >= MOST_CHECKING_ROUNDS || (rounds >= LEAST_CHECKING_ROUNDS && !is_open)
}

struct Tally {
    clients: u32,
    delay: Delay,
    samples: Vec<Sample>,
    latencies: Latencies,
}

/// Rounds in which candidates run beside the defaults, at every number of clients.
struct Rounds {
    purpose: &'static str,
    clients: Vec<u32>,
    /// How many of the comparisons could name a winner.
    rivals: usize,
    done: u32,
    tallies: Vec<Tally>,
}

impl Rounds {
    fn new(purpose: &'static str, clients: &[u32], rivals: usize) -> Self {
        Rounds {
            purpose,
            clients: clients.to_vec(),
            rivals,
            done: 0,
            tallies: Vec::new(),
        }
    }

    /// Gives the time that it took.
    fn run_one(
        &mut self,
        bench: &mut impl Bench,
        candidates: &[Delay],
        shuffler: &mut fastrand::Rng,
    ) -> Result<Duration, Fault> {
        let mut slices: Vec<(u32, Delay)> = Vec::new();
        for &clients in &self.clients {
            let acting = candidates.iter().filter(|delay| delay.acts_with(clients));
            slices.extend(acting.chain([&Delay::DEFAULT]).map(|&it| (clients, it)));
        }
        shuffler.shuffle(&mut slices);
        let (round, time_left) = (self.done, bench.time_left());
        bench.begin_round(self.purpose, slices.len(), round + 1);
        for (clients, delay) in slices {
            let (sample, latencies_ns) = bench.slice(clients, delay)?;
            let tally = self.tally(clients, delay);
            tally.samples.push(Sample { round, ..sample });
            (latencies_ns.into_iter()).for_each(|ns| tally.latencies.add(ns));
        }
        self.done += 1;
        Ok(time_left.saturating_sub(bench.time_left()))
    }

    fn tally(&mut self, clients: u32, delay: Delay) -> &mut Tally {
        let key = |clients, delay: Delay| (clients, delay.commit_delay, delay.commit_siblings);
        let found = (self.tallies)
            .binary_search_by_key(&key(clients, delay), |it| key(it.clients, it.delay));
        let place = found.unwrap_or_else(|place| {
            let tally = Tally {
                clients,
                delay,
                samples: Vec::new(),
                latencies: Latencies::default(),
            };
            self.tallies.insert(place, tally);
            place
        });
        &mut self.tallies[place]
    }

    fn series(&self) -> Vec<Series> {
        let sum_up = |tally: &Tally| {
            let is_baseline =
                |other: &&Tally| other.clients == tally.clients && other.delay == Delay::DEFAULT;
            let baseline =
                (self.tallies.iter().find(is_baseline)).filter(|_| tally.delay != Delay::DEFAULT);
            let total = |part: fn(&Sample) -> u64| tally.samples.iter().map(part).sum::<u64>();
            Series {
                clients: tally.clients,
                delay: tally.delay,
                ops_per_s: total(|it| it.ops) as f64 * 1e9 / total(|it| it.ns).max(1) as f64,
                latency_ns: tally.latencies.summary(),
                against_defaults: baseline
                    .and_then(|it| record::paired(&tally.samples, &it.samples, self.rivals)),
                samples: tally.samples.clone(),
            }
        };
        self.tallies.iter().map(sum_up).collect()
    }
}
