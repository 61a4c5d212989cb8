//! Commits a second and their latency, by number of clients.

use super::figures::time;
use crate::judge::clients;
use crate::model::axis::METHOD;
use crate::model::record::Record;
use crate::model::workloads::commit;
use crate::report::family::Standing;
use crate::report::table::{Column, Entry, Table};
use crate::support::units;

/// `None` if no shared log was measured.
pub(super) fn table(record: &Record) -> Option<Table> {
    let cells = clients::shared_log(record);
    let first = cells.first()?;
    let caption = format!(
        "Clients that share one log: {}, {} a commit",
        first.params.text(METHOD),
        units::size(first.params.number(commit::SIZE))
    );
    let titles = ["Commits a second", "Time", "p99", "Commits a flush"];
    let columns = [Column::words("Clients")].into_iter();
    let mut table = Table::new(caption, columns.chain(titles.map(Column::figures)));
    let standing = Standing::of(first);
    if standing != Standing::Durable {
        table.group(standing.title(), standing == Standing::NotDurable);
    }
    for cell in cells {
        let latency = cell.latency_ns.as_ref();
        let flushes = cell.flushes.filter(|&flushes| flushes > 0);
        table.row([
            Entry::new(cell.params.number(commit::WRITERS)),
            Entry::maybe(cell.rate().map(units::three_figures)),
            Entry::maybe(cell.time_ns().map(units::nanos)),
            time(latency.and_then(|latency| latency.p99)),
            Entry::maybe(flushes.map(|flushes| format!("{:.1}", cell.ops as f64 / flushes as f64))),
        ]);
    }
    table.key = "This is the ceiling that the storage sets: a database has other work to do too."
        .to_owned();
    Some(table.without_blank_columns())
}
