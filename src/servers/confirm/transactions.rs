//! From pgbench's log of transactions to the rate of a server that has warmed up.
//!
//! A slice is short. Its first quarter fills each session's caches, and its last transactions run
//! with fewer clients, so pgbench's own rate for it can be half of what a long run gives.

use std::collections::BTreeMap;

use crate::measure::fault::Fault;

/// What a slice did while every client was warm and at work.
#[derive(Debug, PartialEq)]
pub(super) struct Steady {
    pub ops_per_s: f64,
    pub latencies_ns: Vec<u64>,
}

struct Transaction {
    client: u64,
    began_us: u64,
    ended_us: u64,
}

impl Transaction {
    /// `client number microseconds script seconds microseconds`, the last two being its end.
    fn parse(line: &str) -> Option<Self> {
        let fields: Option<Vec<u64>> = line.split(' ').take(6).map(|it| it.parse().ok()).collect();
        let [client, _, took_us, _, seconds, micros] = fields?[..] else {
            return None;
        };
        let ended_us = seconds.checked_mul(1_000_000)?.checked_add(micros)?;
        Some(Transaction {
            client,
            began_us: ended_us.checked_sub(took_us)?,
            ended_us,
        })
    }
}

/// pgbench ignores a failure to write its log, so a full disk shows only as missing lines.
pub(super) fn check_whole(log: &str, transactions: u64) -> Result<(), Fault> {
    let logged = log.matches('\n').count() as u64;
    if logged >= transactions {
        return Ok(());
    }
    Err(Fault::NoSpace(format!(
        "pgbench could log only {logged} of its {transactions} transactions"
    )))
}

/// `None` if the log holds no transaction.
pub(super) fn steady_part(log: &str) -> Option<Steady> {
    let all: Vec<Transaction> = log.lines().filter_map(Transaction::parse).collect();
    let mut ends_by_client: BTreeMap<u64, Vec<u64>> = BTreeMap::new();
    for transaction in &all {
        let ends = ends_by_client.entry(transaction.client).or_default();
        ends.push(transaction.ended_us);
    }
    let clients = || ends_by_client.values();
    let all_are_warm = clients().map(|ends| ends[(ends.len() - 1) / 4]).max()?;
    let one_has_finished = clients().map(|ends| ends[ends.len() - 1]).min()?;
    let is_steady = |it: &&Transaction| (all_are_warm..one_has_finished).contains(&it.began_us);
    let latency_ns = |it: &Transaction| (it.ended_us - it.began_us).saturating_mul(1000);
    let mut latencies_ns: Vec<u64> = all.iter().filter(is_steady).map(latency_ns).collect();
    if latencies_ns.is_empty() {
        latencies_ns = all.iter().map(latency_ns).collect();
    }
    // Each client begins a transaction as its last one ends.
    let mean_ns = latencies_ns.iter().map(|&ns| ns as f64).sum::<f64>() / latencies_ns.len() as f64;
    (mean_ns > 0.0).then(|| Steady {
        ops_per_s: clients().len() as f64 * 1e9 / mean_ns,
        latencies_ns,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// Each client's transactions, one after another from the same moment.
    fn log(clients: &[&[u64]]) -> String {
        let mut text = String::new();
        for (client, times) in clients.iter().enumerate() {
            let mut now = 1_700_000_000_999_000;
            for (number, took) in times.iter().enumerate() {
                now += took;
                let (seconds, micros) = (now / 1_000_000, now % 1_000_000);
                text += &format!("{client} {number} {took} 0 {seconds} {micros}\n");
            }
        }
        text
    }

    #[test]
    fn a_slow_start_and_a_thin_end_do_not_count() {
        let early: &[u64] = &[20_000, 9000, 9000, 4000, 4000, 4000, 4000];
        let late: &[u64] = &[30_000, 8000, 4000, 4000, 4000, 4000, 1000, 1000];
        let steady = steady_part(&log(&[early, late])).unwrap();
        assert_eq!(steady.ops_per_s, 500.0);
        assert_eq!(steady.latencies_ns, [4_000_000; 8]);
    }

    #[test]
    fn a_slice_with_no_steady_part_counts_whole() {
        assert_eq!(steady_part(&log(&[&[5000]])).unwrap().ops_per_s, 200.0);
        assert_eq!(steady_part("0 1 failed 0 1700000000 5\n"), None);
    }

    #[test]
    fn a_log_that_is_cut_short_anywhere_gives_no_rate_and_blames_the_space() {
        let whole = log(&[&[5000, 4000], &[6000, 4000]]);
        assert!(check_whole(&whole, 4).is_ok());
        for length in 0..whole.len() {
            let outcome = check_whole(&whole[..length], 4);
            assert!(matches!(outcome, Err(Fault::NoSpace(_))), "{length}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn no_log_gives_a_rate_that_is_not_a_number(text in "([0-9]{1,20}[ \n]){0,40}") {
            prop_assert!(steady_part(&text).is_none_or(|it| it.ops_per_s.is_finite()));
        }
    }
}
