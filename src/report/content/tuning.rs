//! What `commit_delay` did on the real server.

use super::figures::time;
use crate::engines::postgres::tuning::{Tuned, count_clients, named};
use crate::model::record::{Delay, Record, Series};
use crate::report::page::Block;
use crate::report::table::{Column, Entry, Table};
use crate::stats::{Ratio, as_a_label};
use crate::support::units::{self, counted};

/// The search has some tens of rows; only a damaged record has more than this.
const MOST_ROWS: usize = 200;

/// The best candidate beside the defaults, in the rounds that decide.
pub(super) fn check(record: &Record) -> Option<Block> {
    let tuned = Tuned::of(record)?;
    let rows = (tuned.results.iter()).flat_map(|at| [Some(at.defaults), at.tuned]);
    let mut table = table(rows.flatten(), &tuned.tuning.check, as_a_label)?;
    table.caption = format!("pgbench -N with wal_sync_method = {}", tuned.tuning.method);
    let spared: Vec<u32> = (tuned.results.iter().filter(|at| at.tuned.is_none()))
        .map(|at| at.clients)
        .collect();
    if let Some(best) = tuned.tuning.best.filter(|_| !spared.is_empty()) {
        table.key = format!(
            "With {}, {} hold no flush back.",
            count_clients(&spared),
            named(best)
        );
    }
    Some(Block::Table(table))
}

pub(super) fn search(record: &Record) -> Option<Block> {
    let all = &record.tuning.as_ref()?.search;
    let speed = |speed: &_| format!("{}, in {}", as_a_label(speed), rounds(speed));
    let mut table = table(all.iter().take(MOST_ROWS), all, speed)?;
    table.key = "These rounds only chose a candidate, and the best of many is likely to have been \
                 lucky. Its result comes from fresh rounds."
        .to_owned();
    Some(Block::fold("Every candidate", vec![Block::Table(table)]))
}

fn rounds(speed: &Ratio) -> String {
    counted(speed.rounds as usize, "round")
}

fn table<'a>(
    rows: impl Iterator<Item = &'a Series>,
    all: &[Series],
    speed: impl Fn(&Ratio) -> String,
) -> Option<Table> {
    let titles = [
        "commit_delay",
        "siblings",
        "A second",
        "Median",
        "p99",
        "Speed",
    ];
    let columns = [Column::words("Clients")].into_iter();
    let mut table = Table::new("", columns.chain(titles.map(Column::figures)));
    for series in rows {
        let latency = series.latency_ns.as_ref();
        let defaults = Series::find(all, series.clients, Delay::DEFAULT);
        table.row([
            Entry::new(series.clients),
            Entry::new(series.delay.commit_delay),
            Entry::new(series.delay.commit_siblings),
            Entry::new(units::three_figures(series.rate_beside(defaults))),
            time(latency.map(|latency| latency.p50)),
            time(latency.and_then(|latency| latency.p99)),
            match series.delay {
                Delay::DEFAULT => Entry::new("defaults"),
                _ => Entry::maybe(series.against_defaults.as_ref().map(&speed)),
            },
        ]);
    }
    (!table.is_empty()).then(|| table.without_blank_columns())
}
