//! Tables of what was measured.

use crate::model::name::Name;
use crate::model::record::Cell;
use crate::model::workloads::{Headline, Workload};
use crate::report::family::{Family, Member, Standing, main_value};
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording::{self, joined, rate};
use crate::stats::{Latency, relation_in_words};
use crate::support::units;

/// Every figure of every member, under what sets its family apart from `lead`.
/// A column that no cell has a figure for is left out.
pub(super) fn full(lead: &Family, families: &[Family]) -> Table {
    let members = families.iter().flat_map(|family| &family.members);
    let phases = wording::phases(
        lead.workload.descriptor(),
        members.map(|member| member.cell),
    );
    let mut columns = leading_columns(lead.workload);
    columns.extend(
        phases
            .iter()
            .map(|phase| Column::figures(format!("Median {}", phase.replace('-', " ")))),
    );
    columns.extend(["User CPU", "System CPU", "Flushes each"].map(Column::figures));

    let mut table = Table::new("", columns);
    for family in families {
        add_family(&mut table, family, &title(family, lead), |cell| {
            let medians = phases
                .iter()
                .map(|phase| time(cell.phases_ns.get(phase).map(|phase| phase.p50)));
            let flushes = cell
                .flushes
                .filter(|_| cell.ops > 0 && cell.durability.is_some());

            let costs = [
                time(cell.cpu_ns.map(|cpu| cpu.user)),
                time(cell.cpu_ns.map(|cpu| cpu.system)),
                Entry::maybe(flushes.map(|flushes| per_operation(flushes, cell.ops))),
            ];
            medians.chain(costs).collect()
        });
    }
    table.without_blank_columns()
}

/// The few figures that fit a terminal. The first family leads.
pub(super) fn brief(families: &[Family]) -> Table {
    let lead = &families[0];
    let caption = joined([lead.workload.title(), lead.unusual()], ": ");
    let mut table = Table::new(caption, leading_columns(lead.workload));
    for family in families {
        add_family(&mut table, family, &family.unlike(lead), |_| Vec::new());
    }
    for row in table.groups.iter_mut().flat_map(|group| &mut group.rows) {
        row.iter_mut().for_each(|entry| entry.detail.clear());
    }
    table.without_blank_columns()
}

fn leading_columns(workload: &Name<Workload>) -> Vec<Column> {
    vec![
        Column::words(wording::capitalised(workload.descriptor().main_axis())),
        Column::figures("Rate"),
        Column::words("Speed"),
        Column::figures("Median"),
        Column::figures("p99"),
    ]
}

fn add_family(
    table: &mut Table,
    family: &Family,
    pattern: &str,
    more: impl Fn(&Cell) -> Vec<Entry>,
) {
    let shows_rate = family.workload.descriptor().headline == Headline::Rate;
    let patterns = [pattern].into_iter().chain(std::iter::repeat(""));
    for (pattern, (standing, members)) in patterns.zip(family.by_standing()) {
        table.group(
            joined([pattern, standing.title()], " · "),
            standing == Standing::NotDurable,
        );
        for member in members {
            let cell = member.cell;
            let percentile =
                |pick: fn(&Latency) -> Option<u64>| time(cell.latency_ns.as_ref().and_then(pick));
            let leading = [
                table.noted(Entry::toned(Tone::Name, &member.name), &cell.notes),
                Entry::maybe(wording::headline(cell).filter(|_| shows_rate)),
                speed(member, family),
                percentile(|latency| Some(latency.p50)),
                percentile(|latency| latency.p99),
            ];
            table.row(leading.into_iter().chain(more(cell)));
        }
    }
}

/// Against the baseline, with its 95% interval.
fn speed(member: &Member, family: &Family) -> Entry {
    if family.members.len() < 2 || rate(member.cell).is_none() {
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
