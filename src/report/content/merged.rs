//! The platform matrix: one page for several records.

use std::collections::{BTreeSet, HashSet};

use super::figures::time;
use super::platforms::Named;
use super::{gathered, heat, machine, platforms, verdict};
use crate::judge::comparisons::Comparisons;
use crate::model::name::Name;
use crate::model::record::{Feature, Kind, Record, Safety, Severity};
use crate::model::workloads::{Workload, commit};
use crate::report::family::{self, Family, Member, Standing};
use crate::report::page::{Banner, Block, Card, Notice, Page, Section, facts};
use crate::report::settings;
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording::{self, joined};
use crate::support::failure::Result;
use crate::support::units::{self, counted};
use crate::{Answer, Method};

pub(super) fn page(records: &[Record]) -> Result<Page> {
    let names = names(records);
    let named: Vec<Named> = names.iter().map(String::as_str).zip(records).collect();
    let targets: BTreeSet<&str> = records
        .iter()
        .map(|record| record.build.target.as_str())
        .collect();
    let measured: Vec<Named> = named
        .iter()
        .copied()
        .filter(|it| it.1.kind != Kind::Platform)
        .collect();
    let sections = [
        Section::new("What to set", settings(&named)?),
        Section::new("Findings", findings(&named)),
        Section::new("Methods", methods(&named)),
        Section::new("Capabilities", platforms::blocks(&named)),
        Section::new(
            "The machines",
            match measured.as_slice() {
                [] => Vec::new(),
                _ => vec![Block::Table(machines(&measured)), answers(&measured)],
            },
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
        let matching = records.iter().filter(|it| wording::safety_of(it) == safety);
        matching.count()
    };
    let tally = [
        (Some(Safety::Unsafe), "unsafe"),
        (Some(Safety::Warning), "with a warning"),
        (Some(Safety::Ok), "ok"),
        (None, "with no directory measured"),
    ];
    let mut tally = tally.into_iter().filter(|(safety, _)| count(*safety) > 0);
    let parts = (tally.clone()).map(|(safety, words)| format!("{} {words}", count(safety)));
    Block::Verdict(Banner {
        safety: tally.next().and_then(|(worst, _)| worst),
        sentence: format!(
            "Of {}: {}.",
            counted(records.len(), "record"),
            joined(parts, ", ")
        ),
        tiles: Vec::new(),
    })
}

fn verdicts(records: &[Named]) -> Table {
    let columns = [
        Column::words("Record"),
        Column::words("Safety"),
        Column::words("Platform default"),
        Column::words("This directory"),
        Column::figures("Commits a second"),
        Column::figures("p99"),
    ];
    let mut table = Table::new("", columns).stacking();
    for (name, record) in records {
        let method = match record.power_cuts {
            _ if record.kind == Kind::Platform => Entry::default(),
            Some(_) => Entry::new("none: a simulation"),
            None => {
                Entry::toned(Tone::Name, verdict::method(record)).detail(verdict::rivals(record))
            }
        };
        let [rate, p99] = commit_figures(record);
        if !rate.text.is_empty() {
            table.key =
                "The rate and the p99 are those of one client's commits. The drives differ \
                         by far more than the systems do, so these do not rank the platforms."
                    .to_owned();
        }
        table.row([
            Entry::new(name).detail(joined(
                [&machine::system(&record.host), &record.host.filesystem],
                ", ",
            )),
            wording::safety_of(record).map_or(Entry::new("not measured"), wording::safety),
            Entry::toned(Tone::Name, &record.build.default_method),
            method,
            rate,
            p99,
        ]);
    }
    table.without_blank_columns()
}

/// The rate and p99 of the directory's method, or of the platform's where no method is safe.
fn commit_figures(record: &Record) -> [Entry; 2] {
    let method = (record.verdict.method.as_ref()).unwrap_or(&record.build.default_method);
    let usual = verdict::usual_commit(&family::families(record), method);
    let Some(cell) = usual.or_else(|| record.commit_with(method)) else {
        return Default::default();
    };
    let remark = match record.verdict.safety {
        Safety::Unsafe => "not durable".to_owned(),
        _ => commit::DESCRIPTOR.unusual(&cell.params.clone().without(commit::LOG_SIZE)),
    };
    let p99 = match cell.latency_ns.as_ref().and_then(|latency| latency.p99) {
        None => Entry::new("too few commits"),
        ns => time(ns),
    };
    let rate = Entry::maybe(wording::rate(cell).map(units::three_figures));
    [rate.detail(remark), p99]
}

/// For each engine, a card for each piece of advice, with the records that get it.
pub(super) fn settings(records: &[Named]) -> Result<Vec<Block>> {
    let mut all = Vec::new();
    for (name, record) in records {
        all.extend(
            settings::for_every_engine(record)?
                .into_iter()
                .map(|engine| {
                    let advice = (engine.file_name, engine.lines, engine.summary);
                    (engine.title, (advice, *name))
                }),
        );
    }
    let mut blocks = Vec::new();
    for (title, advice) in gathered(all) {
        let cards = gathered(advice).into_iter();
        let cards = cards.map(|((file_name, lines, summary), names)| Card {
            title: joined(names, ", "),
            summary,
            lines,
            file_name,
            file: String::new(),
        });
        let cards = Block::Settings(cards.collect());
        match blocks.is_empty() {
            true => blocks.extend([Block::Heading(title.to_owned()), cards]),
            false => blocks.push(Block::fold(title, vec![cards])),
        }
    }
    Ok(blocks)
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
    let key = "How the methods compare on each machine. Read along a row, never down a column.";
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
            .map(|(name, _)| Feature::title_of(name));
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
    let mut table = Table::new("", titles.map(Column::words)).stacking();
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
