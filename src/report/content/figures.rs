//! Tables of what was measured.

use crate::model::record::Cell;
use crate::model::workloads::Headline;
use crate::report::family::{Family, Member, Standing, main_value, positive};
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording::{self, joined};
use crate::stats::relation_in_words;
use crate::support::units;

/// The figures that the comparisons follow from, under what sets each family apart from `lead`.
pub(super) fn speeds(lead: &Family, families: &[Family]) -> Table {
    speeds_under(lead, families, |family| title(family, lead))
}

/// The same, as it fits a terminal. The first family leads.
pub(super) fn brief(families: &[Family]) -> Table {
    let lead = &families[0];
    let title = |family: &Family| match families {
        // Of two patterns, neither goes without saying.
        [_, other] if std::ptr::eq(family, lead) => lead.unlike(other),
        _ => family.unlike(lead),
    };
    let mut table = speeds_under(lead, families, title);
    table.caption = joined([lead.workload.title(), lead.unusual()], ": ");
    for row in table.groups.iter_mut().flat_map(|group| &mut group.rows) {
        row.iter_mut().for_each(|entry| entry.detail.clear());
    }
    table
}

fn speeds_under(lead: &Family, families: &[Family], title: impl Fn(&Family) -> String) -> Table {
    let shows_rate = lead.workload.descriptor().headline == Headline::Rate;
    let columns = [
        Column::figures("Rate"),
        Column::figures("Time"),
        Column::words("Speed"),
        Column::figures("p99"),
    ];
    table(lead, families, columns.into(), title, |family, member| {
        let cell = member.cell;
        vec![
            Entry::maybe(wording::headline(cell).filter(|_| shows_rate)),
            Entry::maybe(cell.time_ns().map(units::nanos)),
            speed(member, family),
            time(cell.latency_ns.as_ref().and_then(|latency| latency.p99)),
        ]
    })
}

/// Figures over all of each cell's operations. They come from different rounds, so no comparison
/// stands beside them.
pub(super) fn of_all_operations(families: &[Family]) -> Table {
    let (lead, members) = (&families[0], families.iter().flat_map(|it| &it.members));
    let phases = wording::phases(lead.workload.descriptor(), members.map(|it| it.cell));
    let of_phases = phases
        .iter()
        .map(|it| format!("Median {}", it.replace('-', " ")));
    let titles = (["Timed", "A second", "Median"]
        .map(str::to_owned)
        .into_iter())
    .chain(of_phases)
    .chain(["User CPU", "System CPU", "Flushes each"].map(str::to_owned));
    let columns = titles.map(Column::figures).collect();
    let pattern = |family: &Family| wording::capitalised(&family.unlike(lead));
    let mut table = table(lead, families, columns, pattern, |_, member| {
        let cell = member.cell;
        let whole = [
            Entry::new(units::count(cell.ops)),
            Entry::maybe(cell.ops_per_s.and_then(positive).map(units::three_figures)),
            time(cell.latency_ns.as_ref().map(|latency| latency.p50)),
        ];
        let medians = (phases.iter()).map(|it| time(cell.phases_ns.get(it).map(|phase| phase.p50)));
        let flushes = (cell.flushes).filter(|_| cell.ops > 0 && cell.durability.is_some());
        let costs = [
            time(cell.cpu_ns.map(|cpu| cpu.user)),
            time(cell.cpu_ns.map(|cpu| cpu.system)),
            Entry::maybe(flushes.map(|flushes| per_operation(flushes, cell.ops))),
        ];
        whole.into_iter().chain(medians).chain(costs).collect()
    });
    table.key = "These take in every stall, and the cases ran for different stretches of the run. \
                 Do not rank the cases by them."
        .to_owned();
    table
}

/// A row for each member. A column that none has a figure for is left out.
fn table(
    lead: &Family,
    families: &[Family],
    columns: Vec<Column>,
    title: impl Fn(&Family) -> String,
    entries: impl Fn(&Family, &Member) -> Vec<Entry>,
) -> Table {
    let names = Column::words(wording::capitalised(lead.workload.descriptor().main_axis()));
    let mut table = Table::new("", [names].into_iter().chain(columns));
    for family in families {
        let patterns = [title(family)]
            .into_iter()
            .chain(std::iter::repeat(String::new()));
        for (pattern, (standing, members)) in patterns.zip(family.by_standing()) {
            let title = joined([&pattern, standing.title()], " · ");
            table.group(title, standing == Standing::NotDurable);
            for member in members {
                let name = table.noted(Entry::toned(Tone::Name, &member.name), &member.cell.notes);
                table.row([name].into_iter().chain(entries(family, member)));
            }
        }
    }
    table.without_blank_columns()
}

/// Against the baseline, with its 95% interval.
fn speed(member: &Member, family: &Family) -> Entry {
    if family.members.len() < 2 {
        return Entry::default();
    }
    let interval = member.speed.as_ref().map(wording::interval);
    Entry::new(member.outcome()).detail(interval.unwrap_or_default())
}

/// A family's title: what sets it apart, and how its baseline compares with `lead`'s.
fn title(family: &Family, lead: &Family) -> String {
    let leads = |cell: &Cell| {
        lead.member(&main_value(cell))
            .is_some_and(|member| std::ptr::eq(member.cell, cell))
    };
    let across = family
        .across
        .filter(|(other, _)| leads(other))
        .map(|(other, speed)| {
            let (own, other) = (&family.baseline, main_value(other));
            let relation = relation_in_words(&speed);
            format!("{own} is {relation} {other} in the usual pattern")
        });
    match family.unlike(lead) {
        same if same.is_empty() => same,
        unlike => joined(
            [Some(wording::capitalised(&unlike)), across]
                .into_iter()
                .flatten(),
            "; ",
        ),
    }
}

pub(super) fn time(ns: Option<u64>) -> Entry {
    Entry::maybe(ns.map(|ns| match ns {
        0 => "0".to_owned(),
        _ => units::nanos(ns as f64),
    }))
}

fn per_operation(count: u64, ops: u64) -> String {
    match count as f64 / ops as f64 {
        share @ ..9.995 => format!("{share:.2}"),
        share => units::three_figures(share),
    }
}
