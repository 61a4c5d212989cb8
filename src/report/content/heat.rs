//! Heat maps: each entry is a figure, and how it compares with the best that it may be ranked with.

use std::collections::{BTreeMap, BTreeSet};

use crate::judge::comparisons::Comparisons;
use crate::model::axis::Value;
use crate::model::name::Name;
use crate::model::params::Params;
use crate::model::record::{Cell, Record, Status};
use crate::model::workloads::{Workload, commit};
use crate::report::family::{Family, Member, Standing, main_value};
use crate::report::wording::rate;
use crate::stats::{NOISE_BAND, Outcome, Ratio, in_words};

use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording;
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

    let title =
        |state| wording::capitalised(&commit::DESCRIPTOR.phrase(commit::FILE.name(), state));
    let titles = states
        .iter()
        .map(|(state, _)| Column::figures(title(state)));
    let columns = [Column::words("Method")].into_iter().chain(titles);
    let mut table = Table::new("Median time of a commit, by the kind of log", columns).tiled();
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
    /// Another looks faster, although the run could not be sure of it.
    is_in_doubt: bool,
}

impl<'a> Best<'a> {
    pub fn of(comparisons: &'a Comparisons<'a>, family: &Family<'a>) -> Option<Self> {
        let contenders = family.contenders().iter();
        let contenders: Vec<&Member> = contenders.filter(|it| !it.promises_nothing()).collect();
        Some(Best::new(
            comparisons,
            contenders.first()?.cell,
            &contenders,
        ))
    }

    /// Among members of several families.
    fn among(comparisons: &'a Comparisons<'a>, members: &[&Member<'a>]) -> Option<Self> {
        let first = members.first()?.cell;
        let clearly_faster = members.iter().filter_map(|member| {
            let (pace, speed) = compared(comparisons, member.cell, first)?;
            let is_clear = speed.is_none_or(|speed| speed.outcome == Outcome::Faster);
            (is_clear && pace > 1.0).then_some((pace, member.cell))
        });
        let fastest = clearly_faster.max_by(|a, b| a.0.total_cmp(&b.0));
        Some(Best::new(
            comparisons,
            fastest.map_or(first, |it| it.1),
            members,
        ))
    }

    fn new(comparisons: &'a Comparisons<'a>, cell: &'a Cell, members: &[&Member]) -> Self {
        let looks_faster = |member: &&Member| {
            compared(comparisons, member.cell, cell).is_some_and(|(pace, _)| pace >= NOISE_BAND)
        };
        Best {
            comparisons,
            cell,
            has_rivals: members.len() > 1,
            is_in_doubt: members.iter().any(looks_faster),
        }
    }

    /// How `cell` compares with the best. A gap that may be noise gets no colour.
    pub fn rank(&self, cell: &Cell) -> Option<Entry> {
        if Standing::of(cell) != Standing::of(self.cell) {
            return None;
        }
        if std::ptr::eq(cell, self.cell) {
            return Some(match self.is_in_doubt {
                true => Entry::toned(Tone::Level, "not clearly beaten"),
                false if Standing::of(cell) >= Standing::Unknown => {
                    Entry::toned(Tone::Level, "fastest")
                }
                false => Entry::toned(Tone::Best, "best"),
            });
        }
        Some(match compared(self.comparisons, cell, self.cell)? {
            (pace, None) => Entry::toned(Tone::heat(1.0 / pace), wording::by_rates(pace)),
            (pace, Some(speed)) if speed.outcome == Outcome::Slower => {
                Entry::toned(Tone::heat(1.0 / pace), in_words(&speed))
            }
            (_, Some(speed)) => Entry::toned(Tone::Level, in_words(&speed)),
        })
    }
}

/// `cell`'s speed over `other`'s: round by round if they shared any, or else by their rates.
fn compared(comparisons: &Comparisons, cell: &Cell, other: &Cell) -> Option<(f64, Option<Ratio>)> {
    match comparisons.between(cell, other) {
        Some(speed) => Some((speed.ratio, Some(speed))),
        None => Some((rate(cell)? / rate(other)?, None)),
    }
}

pub(super) fn key(among: &str) -> String {
    format!(
        "Each is compared with the best {among}, or with the one that is not clearly beaten. \
         “Perhaps” means that the gap may be noise."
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
