//! The platform matrix: one page for several records.

use std::collections::{BTreeSet, HashSet};

use super::figures::time;
use super::platforms::Named;
use super::{gathered, headline, machine, platforms, tiles, verdict, workload};
use crate::judge::comparisons::Comparisons;
use crate::model::name::Name;
use crate::model::record::{Feature, Kind, Record, Safety, Severity};
use crate::model::workloads::{Workload, commit};
use crate::report::family;
use crate::report::page::{Block, Card, Engine, Notice, Page, Section, facts};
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
        Section::new("Capabilities", platforms::main_calls(&named)),
        Section::new("Methods", methods(&named)),
        Section::new("Verdicts", vec![Block::Table(verdicts(&named))]),
        Section::new("Findings", findings(&named)),
        Section::new("What to set", settings(&named)?),
        Section::new("Every capability", platforms::blocks(&named)),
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
        opening: vec![headline::banner(&named)],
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
    let rate = Entry::maybe(cell.rate().map(units::three_figures));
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
    let card = |((file_name, lines, summary), names): (_, Vec<&str>)| Card {
        title: joined(names, ", "),
        summary,
        lines,
        file_name,
        file: String::new(),
    };
    let engines = Vec::from_iter(gathered(all).into_iter().map(|(title, advice)| Engine {
        title,
        cards: gathered(advice).into_iter().map(card).collect(),
    }));
    Ok(Vec::from_iter(
        (!engines.is_empty()).then_some(Block::Settings(engines)),
    ))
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
    let commits = Name::Known(Workload::Commit);
    let rows = Vec::from_iter(records.iter().filter_map(|&(name, record)| {
        let mut all = family::families(record).remove(&commits)?;
        Some((name, record, all.swap_remove(0)))
    }));
    let mut names = Vec::from_iter(Method::ALL.iter().map(Method::to_string));
    names.retain(|name| {
        let mut members = rows.iter().filter_map(|(.., family)| family.member(name));
        members.any(|member| !member.promises_nothing())
    });
    let titles = names.iter().map(Column::figures);
    let mut table = Table::new("", [Column::words("Record")].into_iter().chain(titles)).tiled();
    for (name, record, family) in &rows {
        let (comparisons, gaps) = (Comparisons::of(record), tiles::Gaps::of(record, &commits));
        let mut row = tiles::row(&mut table, &comparisons, &gaps, family, &names);
        let is_chosen = |name: &String| workload::chosen(record, family) == Some(name);
        if let Some(place) = names.iter().position(is_chosen) {
            row[place].detail = joined([&row[place].detail, "chosen"], ", ");
        }
        let about = [
            machine::system(&record.host),
            record.host.filesystem.clone(),
            family.unusual(),
        ];
        table.row(
            [Entry::new(name).detail(joined(about, ", "))]
                .into_iter()
                .chain(row),
        );
    }
    table.key = format!("One client's commits a second. {}", tiles::KEY);
    Vec::from_iter((!table.is_empty() && !names.is_empty()).then_some(Block::Table(table)))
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
