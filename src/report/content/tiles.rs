//! Tables of tiles: each is a case's figure, and how it compares with the baseline of its row.

use std::collections::{BTreeMap, BTreeSet};

use crate::judge::comparisons::Comparisons;
use crate::model::name::Name;
use crate::model::params::Params;
use crate::model::record::{Cell, Record, Status};
use crate::model::workloads::Workload;
use crate::report::family::{Family, Member, Standing, main_value};
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording::{self, joined};
use crate::stats::Outcome;

/// A wider table could not be read at a glance.
const MOST_COLUMNS: usize = 16;

pub(super) const KEY: &str = "Each is compared with the baseline of its row, and a darker blue is \
    slower. A star marks one that is shown to be faster than every other that is as durable. \
    “Perhaps” means that the gap may be noise.";

/// A row for each family, the first of which is the usual pattern. `None` if that is the only one.
pub(super) fn by_pattern(record: &Record, families: &[Family]) -> Option<Table> {
    let [lead, _, ..] = families else { return None };
    let names = Some(names(families)).filter(|names| names.len() <= MOST_COLUMNS)?;
    let columns = [Column::words("Pattern")].into_iter();
    let mut table = Table::new("", columns.chain(names.iter().map(Column::figures))).tiled();
    (table.key, table.is_overview) = (KEY.to_owned(), true);
    let (comparisons, gaps) = (Comparisons::of(record), Gaps::of(record, lead.workload));
    for family in families {
        let title = match family.unlike(lead) {
            same if same.is_empty() => "the usual pattern".to_owned(),
            unlike => unlike,
        };
        let tiles = row(&mut table, &comparisons, &gaps, family, &names);
        table.row([Entry::new(title)].into_iter().chain(tiles));
    }
    Some(table)
}

/// A tile for each of `names`.
pub(super) fn row(
    table: &mut Table,
    comparisons: &Comparisons,
    gaps: &Gaps,
    family: &Family,
    names: &[String],
) -> Vec<Entry> {
    let best = shown_to_be_best(comparisons, family);
    let entry = |name: &String| match family.member(name) {
        Some(member) => tile(family, member, best == Some(name)),
        None => gaps.entry(table, family, name),
    };
    names.iter().map(entry).collect()
}

fn shown_to_be_best<'f>(comparisons: &Comparisons, family: &'f Family) -> Option<&'f String> {
    let [first, rivals @ ..] = family.contenders() else {
        return None;
    };
    let beats = |rival: &Member| {
        let speed = match rival.is_baseline {
            true => first.speed,
            false if first.is_baseline => rival.speed.map(|speed| speed.inverse()),
            false => comparisons.between(first.cell, rival.cell),
        };
        let has_the_better_figure = (first.pace().zip(rival.pace())).is_some_and(|(a, b)| a > b);
        has_the_better_figure && speed.is_some_and(|speed| speed.outcome == Outcome::Faster)
    };
    let is_best =
        first.standing() < Standing::Unknown && !rivals.is_empty() && rivals.iter().all(beats);
    is_best.then_some(&first.name)
}

fn tile(family: &Family, member: &Member, is_best: bool) -> Entry {
    let figure = wording::headline(member.cell).unwrap_or_else(|| "measured".to_owned());
    let outcome = match family.members.len() {
        1 => String::new(),
        _ => member.outcome(),
    };
    let (tone, caveat) = match (member.standing(), member.speed) {
        (Standing::NotDurable, _) => (Tone::Apart, "not durable"),
        (Standing::Unknown, _) => (Tone::Apart, "may not be durable"),
        _ if is_best => (Tone::Best, ""),
        (_, Some(speed)) if speed.outcome == Outcome::Faster => (Tone::Faster, ""),
        (_, Some(speed)) if speed.outcome == Outcome::Slower => (Tone::heat(1.0 / speed.ratio), ""),
        _ if member.pace().is_none() => (Tone::Plain, ""),
        _ => (Tone::Level, ""),
    };
    Entry::toned(tone, figure).detail(joined([&outcome, caveat], ", "))
}

/// The values on the main axis, the best standing first. One that is not durable, and that only
/// the first family has, is left to its chart.
fn names(families: &[Family]) -> Vec<String> {
    let members = || families.iter().flat_map(|family| &family.members);
    let in_others =
        BTreeSet::from_iter(members().skip(families[0].members.len()).map(|it| &it.name));
    let mut seen = BTreeSet::new();
    let is_wanted =
        |it: &&Member| in_others.contains(&it.name) || it.standing() <= Standing::Unjudged;
    let mut firsts = Vec::from_iter(
        members()
            .filter(is_wanted)
            .filter(|it| seen.insert(&it.name)),
    );
    firsts.sort_by_key(|member| member.standing());
    firsts.into_iter().map(|it| it.name.clone()).collect()
}

/// The cells that were asked for and not measured.
pub(super) struct Gaps<'a>(BTreeMap<(Params, String), &'a Cell>);

impl<'a> Gaps<'a> {
    pub fn of(record: &'a Record, workload: &Name<Workload>) -> Self {
        let main = workload.descriptor().main_axis();
        let is_missing = |it: &&Cell| it.workload == *workload && it.status != Status::Measured;
        let key = |cell: &Cell| (cell.params.clone().without_value(main), main_value(cell));
        Gaps(
            (record
                .cells
                .iter()
                .filter(is_missing)
                .map(|it| (key(it), it)))
            .collect(),
        )
    }

    /// Says why there is no figure.
    fn entry(&self, table: &mut Table, family: &Family, name: &str) -> Entry {
        let Some(cell) = self.0.get(&(family.params.clone(), name.to_owned())) else {
            let why = "The matrix does not ask for this case. `--matrix full` asks for more, and a \
                       matrix file for any.";
            return table.noted(Entry::toned(Tone::NotAsked, "not asked"), [why]);
        };
        let mut status = wording::status(cell.status);
        if status.tone == Tone::Plain {
            status.tone = Tone::NotMeasured;
        }
        table.noted(status, &cell.reason)
    }
}
