//! What several platforms have, side by side.

use std::collections::BTreeSet;

use super::{capabilities, gathered};
use crate::Answer;
use crate::model::record::{Build, Record};
use crate::report::page::Block;
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording::{self, joined};

pub(super) type Named<'a> = (&'a str, &'a Record);

/// As many as fit across a sheet of paper.
const PLATFORMS_IN_A_TABLE: usize = 10;

/// A row for each platform, with the calls that people come to look up.
pub(super) fn main_calls(records: &[Named]) -> Vec<Block> {
    let (titles, builds) = distinct(records);
    let calls = capabilities::main_calls();
    let columns = ["Platform"]
        .into_iter()
        .chain(calls)
        .chain(["Default method"]);
    let mut table = Table::new("", columns.map(Column::words)).tiled();
    for (title, build) in titles.iter().zip(builds) {
        let mut row = vec![Entry::new(title)];
        row.extend(calls.map(|call| tile(&mut table, build, call)));
        row.push(Entry::toned(Tone::Name, &build.default_method));
        table.row(row);
    }
    vec![Block::Table(table)]
}

/// Records with the same target and the same answers are one platform. Each has a title.
fn distinct<'a>(records: &[Named<'a>]) -> (Vec<String>, Vec<&'a Build>) {
    let key = |build: &Build| {
        let answers = build
            .capabilities
            .iter()
            .map(|(name, found)| (name.clone(), capabilities::support(found).text));
        (build.target.clone(), answers.collect::<Vec<_>>())
    };
    let keyed = records
        .iter()
        .map(|&(name, record)| (key(&record.build), (name, &record.build)));
    let (names, builds): (Vec<&str>, Vec<&Build>) =
        gathered(keyed).into_iter().map(|(_, same)| same[0]).unzip();
    // One target can have two sets of answers, as with an old and a new C library.
    let title = |(name, build): (&str, &&Build)| {
        let namesakes = builds.iter().filter(|other| other.target == build.target);
        match namesakes.count() {
            1 => build.target.clone(),
            _ => format!("{} ({name})", build.target),
        }
    };
    (names.into_iter().zip(&builds).map(title).collect(), builds)
}

/// A column for each platform, and a row for each capability in which they differ.
pub(super) fn blocks(records: &[Named]) -> Vec<Block> {
    let (titles, builds) = distinct(records);
    let probed: BTreeSet<&String> = builds
        .iter()
        .flat_map(|build| build.capabilities.keys())
        .collect();
    let (common, varied): (Vec<&String>, Vec<&String>) = probed.into_iter().partition(|name| {
        let is_plain_yes =
            |build: &&Build| build.has(name) && build.capabilities[*name].value.is_none();
        builds.iter().all(is_plain_yes)
    });

    let mut blocks = Vec::new();
    if !common.is_empty() {
        blocks.push(Block::Text(format!(
            "Every platform here has {}.",
            joined(common, ", ")
        )));
    }
    if varied.is_empty() {
        return blocks;
    }
    let across = builds
        .len()
        .div_ceil(builds.len().div_ceil(PLATFORMS_IN_A_TABLE));
    let mut tones = Vec::new();
    for (builds, titles) in builds.chunks(across).zip(titles.chunks(across)) {
        let table = capability_table(&varied, builds, titles);
        tones.extend(table.rows().flatten().map(|entry| entry.tone));
        blocks.push(Block::Table(table));
    }
    let meanings = [
        (Tone::Yes, "Yes: declared, and links if it is a function."),
        (
            Tone::Partial,
            "Partial: only one of the two, so it is not used.",
        ),
        (Tone::No, "No: absent."),
        (Tone::Unknown, "Unknown: the probe could not tell."),
    ];
    let in_use = meanings
        .into_iter()
        .filter(|(tone, _)| tones.contains(tone));
    blocks.push(Block::Aside(joined(
        in_use.map(|(_, meaning)| meaning),
        " ",
    )));
    blocks
}

fn capability_table(names: &[&String], builds: &[&Build], titles: &[String]) -> Table {
    let columns = [Column::words("Capability")]
        .into_iter()
        .chain(titles.iter().map(Column::words));
    let mut table = Table::new("", columns).tiled();
    for name in names {
        let mut row = vec![Entry::toned(Tone::Name, name)];
        row.extend(builds.iter().map(|build| tile(&mut table, build, name)));
        table.row(row);
    }
    table
}

fn tile(table: &mut Table, build: &Build, capability: &str) -> Entry {
    match build.capabilities.get(capability) {
        Some(found) => table.noted(capabilities::support(found), &found.reason),
        None => table.noted(
            wording::answer(Answer::Unknown),
            ["it was not probed for there"],
        ),
    }
}
