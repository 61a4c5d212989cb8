//! What the commit workload predicted, beside what PostgreSQL did.

use crate::model::name::Name;
use crate::model::workloads::pgbench::{self, Load};
use crate::model::workloads::{Workload, commit};
use crate::report::family::{self, Families, Family};
use crate::report::page::Block;
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording;
use crate::support::units::counted;

/// `confirm` has a handful of loads and methods; only a damaged record has more than this.
const MOST: usize = 16;

/// Empty unless the record has both. A bulk load is predicted by commits of several writes.
pub(super) fn tables(families: &Families) -> Vec<Block> {
    let (Some(loads), Some(commits)) = (
        families.get(&Name::Known(Workload::Pgbench)),
        families.get(&Name::Known(Workload::Commit)),
    ) else {
        return Vec::new();
    };
    let (bulk, small): (Vec<&Family>, Vec<&Family>) = loads
        .iter()
        .take(MOST)
        .partition(|load| load.params.has(pgbench::LOAD, Load::Bulk));
    let several_writes = commits
        .iter()
        .find(|family| family.params.number(commit::WRITES) > 1);
    [(family::deciding(families), small), (several_writes, bulk)]
        .into_iter()
        .filter_map(|(predicted, loads)| table(predicted?, &loads))
        .map(Block::Table)
        .collect()
}

fn table(predicted: &Family, loads: &[&Family]) -> Option<Table> {
    let title = |load: &&Family| format!("pgbench: {}", load.described());
    let writes = counted(predicted.params.number(commit::WRITES) as usize, "write");
    let caption = format!("Bare commits of {writes}, and PostgreSQL's transactions");
    let columns = ["Method", "Bare commits"]
        .map(str::to_owned)
        .into_iter()
        .chain(loads.iter().map(title));
    let mut table = Table::new(caption, columns.map(Column::figures));
    table.columns[0].numeric = false;
    let first = loads.first()?;
    for member in first.members.iter().take(MOST) {
        let results = [predicted].into_iter().chain(loads.iter().copied());
        let entries = results.map(|family| result(family, &member.name).unwrap_or_default());
        table.row(
            [Entry::toned(Tone::Name, &member.name)]
                .into_iter()
                .chain(entries),
        );
    }

    Some(table)
}

fn result(family: &Family, name: &str) -> Option<Entry> {
    let member = family.member(name)?;
    Some(Entry::new(wording::headline(member.cell)?).detail(member.outcome()))
}
