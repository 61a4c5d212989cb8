//! The platform matrix. It holds no absolute times: machines differ by far more than their OS.

use std::collections::{BTreeSet, HashSet};

use super::{capabilities, gathered, heat, machine, verdict};
use crate::judge::advice;
use crate::judge::comparisons::Comparisons;
use crate::model::name::Name;
use crate::model::record::{Build, Record, Safety, Severity};
use crate::model::workloads::Workload;
use crate::report::family::{self, Family, Member, Standing};
use crate::report::page::{Banner, Block, Notice, Page, Section, facts};
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording::{self, joined};
use crate::support::failure::Result;
use crate::support::units::counted;
use crate::{Answer, Method};

/// As many as fit across a sheet of paper.
const PLATFORMS_IN_A_TABLE: usize = 10;

pub(super) type Named<'a> = (&'a str, &'a Record);

pub(super) fn page(records: &[Record]) -> Result<Page> {
    let names = names(records);
    let named: Vec<Named> = names.iter().map(String::as_str).zip(records).collect();
    let targets: BTreeSet<&str> = records
        .iter()
        .map(|record| record.build.target.as_str())
        .collect();
    let sections = [
        Section::new("What to set", settings(&named)?),
        Section::new("Findings", findings(&named)),
        Section::new("Methods", methods(&named)),
        Section::new("Capabilities", capabilities(&named)),
        Section::new(
            "The machines",
            vec![Block::Table(machines(&named)), answers(&named)],
        ),
    ];
    Ok(Page {
        title: "Platform matrix".to_owned(),
        byline: vec![
            counted(records.len(), "record"),
            counted(targets.len(), "platform"),
        ],
        opening: vec![banner(records), Block::Table(verdicts(&named))],
        sections: sections.into_iter().flatten().collect(),
    })
}

/// A different name for each record.
pub(in crate::report) fn names(records: &[Record]) -> Vec<String> {
    let mut taken = HashSet::new();
    let unused = |name: String| {
        let numbered = (2..).map(|copy| format!("{name} ({copy})"));
        let mut choices = [name.clone()].into_iter().chain(numbered);
        choices
            .find(|choice| taken.insert(choice.clone()))
            .unwrap_or_default()
    };
    records.iter().map(wording::name).map(unused).collect()
}

fn banner(records: &[Record]) -> Block {
    let count = |safety| {
        records
            .iter()
            .filter(|record| record.verdict.safety == safety)
            .count()
    };
    let tally = [
        (Safety::Unsafe, "unsafe"),
        (Safety::Warning, "with a warning"),
        (Safety::Ok, "ok"),
    ];
    let tally = tally.into_iter().filter(|(safety, _)| count(*safety) > 0);
    let parts = tally
        .clone()
        .map(|(safety, words)| format!("{} {words}", count(safety)));
    Block::Verdict(Banner {
        safety: tally
            .clone()
            .next()
            .map_or(Safety::Warning, |(worst, _)| worst),
        sentence: format!(
            "Of {}: {}.",
            counted(records.len(), "record"),
            joined(parts, ", ")
        ),
        tiles: Vec::new(),
    })
}

fn verdicts(records: &[Named]) -> Table {
    let titles = ["Record", "Platform default", "Safety", "This directory"];
    let mut table = Table::new("", titles.map(Column::words));
    for (name, record) in records {
        let method = match record.power_cuts {
            Some(_) => Entry::new("none: a simulation"),
            None => {
                Entry::toned(Tone::Name, verdict::method(record)).detail(verdict::rivals(record))
            }
        };
        table.row([
            Entry::new(name).detail(joined(
                [&machine::system(&record.host), &record.host.filesystem],
                ", ",
            )),
            Entry::toned(Tone::Name, &record.build.default_method),
            wording::safety(record.verdict.safety),
            method,
        ]);
    }
    table
}

/// A table for each engine, in which records that get the same advice share a row.
pub(super) fn settings(records: &[Named]) -> Result<Vec<Block>> {
    let mut all = Vec::new();
    for (name, record) in records {
        let engines = advice::for_every_engine(record)?.into_iter();
        all.extend(engines.map(|engine| (engine.title, ((engine.lines, engine.summary), *name))));
    }
    let blocks = gathered(all)
        .into_iter()
        .enumerate()
        .map(|(place, (title, advice))| {
            let mut table = Table::new("", ["Records", "Set", "Why"].map(Column::words));
            for ((lines, summary), names) in gathered(advice) {
                let set = match lines.as_slice() {
                    [] => Entry::new("nothing"),
                    _ => Entry::toned(Tone::Code, lines.join("\n")),
                };
                table.row([Entry::new(joined(names, ", ")), set, Entry::new(summary)]);
            }
            if place > 0 {
                return Block::fold(title, vec![Block::Table(table)]);
            }
            table.caption = title.to_owned();
            Block::Table(table)
        });
    Ok(blocks.collect())
}

/// Each finding once, with the records that have it.
pub(super) fn findings(records: &[Named]) -> Vec<Block> {
    let all = records.iter().flat_map(|(name, record)| {
        let findings = record.verdict.findings.iter();
        findings.map(move |found| {
            (
                (found.severity, &found.message, &found.remedy),
                (&found.evidence, *name),
            )
        })
    });
    let notice = |((severity, message, remedy), sightings): (
        (_, &String, &String),
        Vec<(&String, &str)>,
    )| {
        let evidence = gathered(sightings).into_iter();
        let seen = evidence
            .map(|(evidence, names)| ("Seen in", joined([&joined(names, ", "), evidence], ": ")));
        Notice {
            severity,
            message: message.clone(),
            facts: facts(seen.chain([("Remedy", remedy.clone())])),
        }
    };
    let mut notices: Vec<Notice> = gathered(all).into_iter().map(notice).collect();
    notices.sort_by_key(|notice| notice.severity);
    let notes =
        notices.split_off(notices.partition_point(|notice| notice.severity != Severity::Note));
    let mut blocks = Vec::new();
    if !notices.is_empty() {
        blocks.push(Block::Findings(notices));
    }
    if !notes.is_empty() {
        blocks.push(Block::fold(
            counted(notes.len(), "note"),
            vec![Block::Findings(notes)],
        ));
    }
    blocks
}

fn methods(records: &[Named]) -> Vec<Block> {
    let titles = Method::ALL.iter().map(Column::words);
    let mut table = Table::new("", [Column::words("Record")].into_iter().chain(titles)).tiled();
    for (name, record) in records {
        let families = family::families(record);
        let Some(family) = families
            .get(&Name::Known(Workload::Commit))
            .map(|all| &all[0])
        else {
            continue;
        };
        let pattern = if family.decides_verdict {
            String::new()
        } else {
            family.unusual()
        };
        let comparisons = Comparisons::of(record);
        let entries = Method::ALL.iter().map(|method| {
            let member = family.member(method.name());
            member.map_or_else(Entry::default, |member| {
                method_tile(&comparisons, family, member)
            })
        });
        table.row(
            [Entry::new(name).detail(pattern)]
                .into_iter()
                .chain(entries),
        );
    }
    if table.is_empty() {
        return Vec::new();
    }
    table.key = heat::key("equally durable method in its row") + " A blank was not measured.";
    let key = "The time of a commit. Read along a row, never down a column: these are different \
               machines, and their drives differ by far more than their systems do.";
    vec![
        Block::Text(key.to_owned()),
        Block::Table(table.without_blank_columns()),
    ]
}

fn method_tile(comparisons: &Comparisons, family: &Family, member: &Member) -> Entry {
    let chosen = family.decides_verdict && verdict::method(comparisons.record) == member.name;
    let chosen = if chosen { "chosen" } else { "" };
    let rank = heat::Best::of(comparisons, family).and_then(|best| best.rank(member.cell));
    match (member.standing(), rank) {
        // On unsafe storage, such as many a CI runner's, the methods can still be compared.
        (Standing::NotDurable, Some(rank)) if !member.promises_nothing() => {
            Entry::toned(Tone::Apart, rank.text).detail("not durable")
        }
        (Standing::NotDurable, _) => Entry::toned(Tone::Apart, "not durable"),
        (Standing::Unknown, Some(rank)) => {
            Entry::toned(Tone::Apart, rank.text).detail("may not be durable")
        }
        (Standing::Unknown, None) => Entry::toned(Tone::Apart, "may not be durable"),
        (_, rank) => rank.unwrap_or_default().detail(chosen),
    }
}

/// Records with the same target and the same answers share a column.
fn capabilities(records: &[Named]) -> Vec<Block> {
    let key = |build: &Build| {
        let answers = build
            .capabilities
            .iter()
            .map(|(name, found)| (name.clone(), capabilities::support(found).text));
        (build.target.clone(), answers.collect::<Vec<_>>())
    };
    let keyed = records
        .iter()
        .map(|(name, record)| (key(&record.build), (*name, &record.build)));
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
    let titles: Vec<String> = names.into_iter().zip(&builds).map(title).collect();
    let probed: BTreeSet<&String> = builds
        .iter()
        .flat_map(|build| build.capabilities.keys())
        .collect();
    let (common, varied): (Vec<&String>, Vec<&String>) = probed
        .into_iter()
        .partition(|name| builds.iter().all(|build| build.has(name)));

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
        for build in builds {
            row.push(match build.capabilities.get(*name) {
                Some(found) => table.noted(capabilities::support(found), &found.reason),
                None => table.noted(
                    wording::answer(Answer::Unknown),
                    ["that build did not probe it"],
                ),
            });
        }
        table.row(row);
    }
    table
}

/// Each record's verdict and main answers in its own words, and what its directory refused.
fn answers(records: &[Named]) -> Block {
    let blocks = |(name, record): &Named| {
        let conclusions = record.verdict.conclusions.iter();
        let found = conclusions.map(|found| {
            (
                wording::capitalised(found.workload.as_str()),
                found.answers.join(" "),
            )
        });
        let trials = record.host.methods.iter().chain(&record.host.features);
        let refused = trials
            .filter(|(_, trial)| trial.answer == Answer::No)
            .map(|(name, _)| name);
        let lines = [("Verdict".to_owned(), verdict::sentence(record))]
            .into_iter()
            .chain(found)
            .chain([("Not usable".to_owned(), joined(refused, ", "))]);
        [Block::Heading(name.to_string()), Block::Facts(facts(lines))]
    };
    Block::appendix(
        "Each record's answers",
        records.iter().flat_map(blocks).collect(),
    )
}

pub(super) fn machines(records: &[Named]) -> Table {
    let titles = ["Record", "Built for", "Kernel", "Storage", "Date"];
    let mut table = Table::new("", titles.map(Column::words));
    for (name, record) in records {
        let host = &record.host;
        let emulated = host
            .emulator
            .iter()
            .map(|emulator| format!("ran under {emulator}, so its figures describe the emulator"));
        let name = table.noted(Entry::new(name), emulated);
        table.row([
            name,
            Entry::new(&record.build.target),
            Entry::new(&host.kernel),
            Entry::new(
                record
                    .verdict
                    .path
                    .as_ref()
                    .map_or(&host.filesystem, |path| &path.summary),
            )
            .detail(joined(host.drives.iter().map(machine::drive), "; ")),
            Entry::new(machine::date(record)),
        ]);
    }
    table.without_blank_columns()
}
