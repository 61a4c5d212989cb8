//! Heat maps: each entry is a figure, and its time as a multiple of the best that it may be ranked with.

use std::collections::{BTreeMap, BTreeSet};

use crate::judge::comparisons::Comparisons;
use crate::model::axis::Value;
use crate::model::name::Name;
use crate::model::params::Params;
use crate::model::record::{Cell, Record, Status};
use crate::model::workloads::Workload;
use crate::report::family::{Family, Member, Standing, main_value};
use crate::report::wording::rate;

use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording;
use crate::stats::{NOISE_BAND, Outcome};
use crate::support::units;

/// A wider table could not be read at a glance.
const MOST_COLUMNS: usize = 16;

/// The main axis by file state, all against the one best durable cell.
pub(super) fn by_file(record: &Record, states: &[(&Value, &Family)]) -> Option<Table> {
    let families: Vec<&Family> = states.iter().map(|(_, family)| *family).collect();
    let names = names(&families);
    if !(2..=MOST_COLUMNS).contains(&states.len()) {
        return None;
    }
    let members = || families.iter().flat_map(|family| &family.members);
    let standing = members().map(Member::standing).min();
    let ranked = members().filter(|member| Some(member.standing()) == standing);
    let comparisons = Comparisons::of(record);
    let best = Best::among(&comparisons, &ranked.collect::<Vec<_>>());

    let titles = states.iter().map(|(state, _)| Column::figures(state));
    let columns = [Column::words("Method")].into_iter().chain(titles);
    let mut table =
        Table::new("Median time of a commit, by the state of the file", columns).tiled();
    let gaps = Gaps::of(record, families[0].workload);
    for group in names.chunk_by(|a, b| a.0 == b.0) {
        table.group(group[0].0.title(), group[0].0 == Standing::NotDurable);
        for (row_standing, name) in group {
            let mut row = vec![Entry::toned(Tone::Name, name)];
            for family in &families {
                let Some(member) = family.member(name) else {
                    row.push(gaps.entry(&mut table, family, name));
                    continue;
                };
                let mut entry = tile(member, best.as_ref());
                // The group's title already says it.
                if entry.tone == Tone::Apart && member.standing() == *row_standing {
                    entry.detail.clear();
                }
                row.push(entry);
            }
            table.row(row);
        }
    }
    table.key = key("in this table");
    Some(table)
}

/// One row for each family, each against its own best.
pub(super) fn by_pattern(record: &Record, families: &[(String, &Family)]) -> Option<Table> {
    let workload = families.first()?.1.workload;
    let names = names(
        &families
            .iter()
            .map(|(_, family)| *family)
            .collect::<Vec<_>>(),
    );
    if names.len() > MOST_COLUMNS {
        return None;
    }
    let titles = names.iter().map(|(_, name)| Column::figures(name));
    let mut table =
        Table::new("", [Column::words("Median time")].into_iter().chain(titles)).tiled();
    table.key = key("in its row");
    table.is_overview = true;
    let (comparisons, gaps) = (Comparisons::of(record), Gaps::of(record, workload));
    for (title, family) in families {
        let best = Best::of(&comparisons, family).filter(|best| best.has_rivals);
        let mut row = vec![Entry::new(title)];
        for (_, name) in &names {
            row.push(match family.member(name) {
                Some(member) => tile(member, best.as_ref()),
                None => gaps.entry(&mut table, family, name),
            });
        }
        table.row(row);
    }
    Some(table)
}

/// The fastest of some cells of one standing: the first, unless another is clearly faster.
pub(super) struct Best<'a> {
    comparisons: &'a Comparisons<'a>,
    cell: &'a Cell,
    has_rivals: bool,
}

impl<'a> Best<'a> {
    pub fn of(comparisons: &'a Comparisons<'a>, family: &Family<'a>) -> Option<Self> {
        let contenders = family.contenders().iter();
        let mut contenders = contenders.filter(|member| !member.promises_nothing());
        Some(Best {
            cell: contenders.next()?.cell,
            has_rivals: contenders.next().is_some(),
            comparisons,
        })
    }

    /// Among members of several families.
    fn among(comparisons: &'a Comparisons<'a>, members: &[&Member<'a>]) -> Option<Self> {
        let first = members.first()?.cell;

        let clearly_faster =
            members
                .iter()
                .filter_map(|member| match compared(comparisons, member.cell, first)? {
                    (pace, Some(Outcome::Faster) | None) if pace > 1.0 => Some((pace, member.cell)),
                    _ => None,
                });
        let fastest = clearly_faster.max_by(|a, b| a.0.total_cmp(&b.0));
        Some(Best {
            cell: fastest.map_or(first, |(_, cell)| cell),
            has_rivals: members.len() > 1,
            comparisons,
        })
    }

    /// `cell`'s time as a multiple of the best. A gap that may be noise gets no colour.
    pub fn rank(&self, cell: &Cell) -> Option<Entry> {
        if Standing::of(cell) != Standing::of(self.cell) {
            return None;
        }
        let (pace, outcome) = compared(self.comparisons, cell, self.cell)?;
        let multiple = (1.0 / pace).max(1.0);
        let text = match multiple {
            ..9.95 => format!("×{multiple:.1}"),
            _ => format!("×{}", units::count(multiple.round() as u64)),
        };
        Some(match outcome {
            Some(Outcome::Unsettled) if multiple >= NOISE_BAND => {
                Entry::toned(Tone::Best, text + "?")
            }
            _ => Entry::toned(Tone::heat(multiple), text),
        })
    }
}

/// `cell`'s speed over `other`'s: round by round if they shared any, or else by their rates.
fn compared(
    comparisons: &Comparisons,
    cell: &Cell,
    other: &Cell,
) -> Option<(f64, Option<Outcome>)> {
    match comparisons.between(cell, other) {
        Some(speed) => Some((speed.ratio, Some(speed.outcome))),
        None => Some((rate(cell)? / rate(other)?, None)),
    }
}

pub(super) fn key(among: &str) -> String {
    format!(
        "×2.0 means twice the time of the best {among}, round by round. \
         A question mark means that the gap may be noise."
    )
}

fn tile(member: &Member, best: Option<&Best>) -> Entry {
    let latency = member.cell.latency_ns.as_ref();
    let time = latency.map_or_else(
        || "measured".to_owned(),
        |latency| units::nanos(latency.p50 as f64),
    );
    match (
        member.standing(),
        best.and_then(|best| best.rank(member.cell)),
    ) {
        (Standing::NotDurable, _) => Entry::toned(Tone::Apart, time).detail("not durable"),
        (_, Some(rank)) => Entry::toned(rank.tone, time).detail(rank.text),
        (Standing::Unknown, None) => Entry::toned(Tone::Apart, time).detail("may not be durable"),
        (_, None) => Entry::new(time),
    }
}

/// The values on the main axis, each with the standing that it first has, the best standing first.
fn names(families: &[&Family]) -> Vec<(Standing, String)> {
    let mut seen = BTreeSet::new();
    let mut names: Vec<(Standing, String)> = families
        .iter()
        .flat_map(|family| &family.members)
        .filter(|member| seen.insert(&member.name))
        .map(|member| (member.standing(), member.name.clone()))
        .collect();
    names.sort_by_key(|(standing, _)| *standing);
    names
}

/// The cells that were asked for and not measured.
struct Gaps<'a>(BTreeMap<(Params, String), &'a Cell>);

impl<'a> Gaps<'a> {
    fn of(record: &'a Record, workload: &Name<Workload>) -> Self {
        let main = workload.descriptor().main_axis();
        let cells = record.cells.iter();
        let missing =
            cells.filter(|cell| cell.workload == *workload && cell.status != Status::Measured);
        let keyed = missing.map(|cell| {
            (
                (cell.params.clone().without_value(main), main_value(cell)),
                cell,
            )
        });
        Gaps(keyed.collect())
    }

    /// Blank for a cell that the matrix did not ask for.
    fn entry(&self, table: &mut Table, family: &Family, name: &str) -> Entry {
        match self.0.get(&(family.params.clone(), name.to_owned())) {
            Some(cell) => table.noted(wording::status(cell.status), &cell.reason),
            None => Entry::default(),
        }
    }
}
