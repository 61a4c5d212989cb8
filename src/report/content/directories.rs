//! Several directories of one machine, side by side.

use std::collections::BTreeSet;

use super::figures::time;
use super::platforms::Named;
use super::summary::notice;
use super::{machine, merged, verdict};
use crate::judge::clients;
use crate::judge::directories::{Entry as Directory, Ranking};
use crate::model::record::{Record, Safety, Severity};
use crate::model::workloads::commit;
use crate::report::chart::{self, Bar};
use crate::report::page::{Banner, Block, Notice, Page, Section};
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording;
use crate::stats::{Outcome, TOO_FEW, as_a_label, relation_in_words};
use crate::support::failure::Result;
use crate::support::text::listed;
use crate::support::units::{self, counted};

pub(super) fn page(records: &[Record]) -> Result<Page> {
    let (ranking, names) = (Ranking::of(records), merged::names(records));
    let named: Vec<Named> = names.iter().map(String::as_str).zip(records).collect();
    let mut findings = shared_storage(&ranking, &names);
    findings.extend(merged::findings(&named));
    let mut speed = Vec::from_iter(speeds(&ranking, &names));
    speed.extend(by_clients(&ranking, &names).map(Block::Table));
    let mut storage = vec![Block::Table(merged::machines(&named))];
    storage.extend(machine::to_repeat(&records[0]));
    let sections = [
        Section::new("Speed", speed),
        Section::new("Findings", findings),
        Section::new("The storage", storage),
        Section::new("What to do", what_to_do(&ranking, &names, &named)?),
    ];
    let first = &records[0];
    let byline = [
        first.host.hostname.clone(),
        machine::system(&first.host),
        machine::date(first),
    ];
    Ok(Page {
        title: "Which directory should hold the log?".to_owned(),
        byline: byline.into_iter().filter(|part| !part.is_empty()).collect(),
        opening: vec![
            banner(&ranking, &names),
            Block::Table(figures(&ranking, &names).stacking()),
        ],
        sections: sections.into_iter().flatten().collect(),
    })
}

/// What `compare` prints, with the answer last.
pub(in crate::report) fn summary(records: &[Record]) -> Vec<Block> {
    let (ranking, names) = (Ranking::of(records), merged::names(records));
    let mut blocks = vec![Block::Table(figures(&ranking, &names))];
    blocks.extend(by_clients(&ranking, &names).map(Block::Table));
    let mut notices = Vec::new();
    for (name, record) in names.iter().zip(records) {
        let serious = record.verdict.findings.iter();
        notices.extend(
            serious
                .filter(|it| it.severity != Severity::Note)
                .map(|finding| Notice {
                    message: format!("{name}: {}", finding.message),
                    ..notice(finding)
                }),
        );
    }
    blocks.push(Block::Findings(notices));
    blocks.extend(shared_storage(&ranking, &names));
    blocks.push(banner(&ranking, &names));
    blocks
}

fn banner(ranking: &Ranking, names: &[String]) -> Block {
    let first = ranking.unbeaten.first();
    Block::Verdict(Banner {
        safety: Some(first.map_or(Safety::Unsafe, |&it| {
            ranking.entries[it].record.verdict.safety
        })),
        sentence: finding(ranking, names),
        more: next_step(ranking, names),
        tiles: Vec::new(),
    })
}

/// The answer in words, which ends in what to do.
pub(in crate::report) fn sentence(ranking: &Ranking, names: &[String]) -> String {
    format!("{} {}", finding(ranking, names), next_step(ranking, names))
}

fn next_step(ranking: &Ranking, names: &[String]) -> String {
    let choice = |&place: &usize| {
        let method = verdict::method(ranking.entries[place].record);
        format!("{} with {method}", names[place])
    };
    let is_shown = |&place: &usize| {
        (ranking.entries[place].speed).is_some_and(|speed| speed.outcome == Outcome::Tied)
    };
    match ranking.unbeaten.as_slice() {
        [] => {
            "Apply the remedy of each finding, or try another volume, and compare again.".to_owned()
        }
        [best] => format!("Apply the settings for {} from the report.", names[*best]),
        [_, others @ ..] => {
            let choices = Vec::from_iter(ranking.tied().iter().map(choice)).join(", or ");
            let or_else = match others.iter().all(is_shown) {
                true => "",
                false => " To settle it, compare again with more --time or on a quieter machine.",
            };
            format!("Use whichever suits you: {choices}.{or_else}")
        }
    }
}

/// The step to take, and the settings of the directories that it names.
fn what_to_do(ranking: &Ranking, names: &[String], named: &[Named]) -> Result<Vec<Block>> {
    let step = match ranking.unbeaten[..] {
        [best] => format!(
            "Put the log in {}, commit with {}, and give your engine these settings.",
            names[best],
            verdict::method(ranking.entries[best].record)
        ),
        _ => next_step(ranking, names),
    };
    let unbeaten = Vec::from_iter(ranking.unbeaten.iter().map(|&place| named[place]));
    Ok([Block::Headline(step)]
        .into_iter()
        .chain(merged::settings(&unbeaten)?)
        .collect())
}

fn finding(ranking: &Ranking, names: &[String]) -> String {
    let Some(&first) = ranking.unbeaten.first() else {
        return "None of these directories is safe for a log.".to_owned();
    };
    let leader = &ranking.entries[first];
    let margin = ranking.runner_up().map(|(place, speed)| {
        let margin = format!("is {} {}", relation_in_words(&speed), names[place]);
        wording::with_interval(&margin, &speed)
    });
    let caveat = match leader.record.verdict.safety {
        Safety::Ok => "",
        _ => " None of them is shown to be safe, so read the warnings first.",
    };
    let name = &names[first];
    if ranking.best().is_some() {
        let reason = match (margin, leader.record.verdict.safety) {
            (Some(margin), _) => margin,
            (None, Safety::Ok) => "is the only one that is shown to be safe".to_owned(),
            (None, _) => "is the only one that is not unsafe".to_owned(),
        };
        let method = verdict::method(leader.record);
        return format!("Put the log in {name}, with {method}: it {reason}.{caveat}");
    }
    let tied: Vec<&String> = ranking.tied().iter().map(|&place| &names[place]).collect();
    let mut others = ranking.unbeaten[1..]
        .iter()
        .map(|&it| ranking.entries[it].speed);
    let lead = if others
        .clone()
        .any(|speed| speed.is_none_or(|it| it.has_too_few_rounds()))
    {
        format!(
            "The run ended before it had compared {}: its rounds were {TOO_FEW}",
            listed(&tied)
        )
    } else if others.all(|speed| speed.is_some_and(|speed| speed.outcome == Outcome::Tied)) {
        format!("A tie: {} are within 5% of each other", listed(&tied))
    } else {
        format!("A tie: the run could not tell {} apart", listed(&tied))
    };
    let margin = margin.map(|margin| format!(" {name} {margin}."));
    format!("{lead}.{}{caveat}", margin.unwrap_or_default())
}

fn standing(ranking: &Ranking, place: usize) -> String {
    let entry = &ranking.entries[place];
    match entry.speed {
        _ if entry.record.verdict.safety == Safety::Unsafe => "unsafe".to_owned(),
        _ if !entry.takes_part => "less safe".to_owned(),
        _ if ranking.unbeaten == [place] => "best".to_owned(),
        _ if place == ranking.reference => "baseline".to_owned(),
        speed => speed.as_ref().map_or(TOO_FEW.to_owned(), as_a_label),
    }
}

fn figures(ranking: &Ranking, names: &[String]) -> Table {
    let columns = [
        Column::words("Directory"),
        Column::words("Safety"),
        Column::words("Method"),
        Column::figures("Rate"),
        Column::figures("Time"),
        Column::figures("p99"),
        Column::words("Outcome"),
    ];
    let mut table = Table::new("One client, 8 KiB a commit", columns);
    for (place, (name, entry)) in names.iter().zip(&ranking.entries).enumerate() {
        let latency = entry.cell.and_then(|cell| cell.latency_ns.as_ref());
        let method = entry
            .record
            .verdict
            .method
            .as_deref()
            .unwrap_or("no safe one");
        table.row([
            Entry::new(name),
            wording::safety(entry.record.verdict.safety),
            Entry::toned(Tone::Name, method),
            Entry::maybe(entry.rate().map(wording::per_second)),
            Entry::maybe(entry.rate().map(|rate| units::nanos(1e9 / rate))),
            time(latency.and_then(|latency| latency.p99)),
            Entry::new(standing(ranking, place)),
        ]);
    }
    table.without_blank_columns()
}

fn speeds(ranking: &Ranking, names: &[String]) -> Option<Block> {
    // What is less safe gets no bar, or it could be the longest.
    let bar = |(place, entry): (usize, &Directory)| {
        let is_reference = place == ranking.reference;
        Some(Bar {
            name: names[place].clone(),
            value: wording::per_second(entry.rate()?),
            detail: standing(ranking, place),
            is_unsettled: entry
                .speed
                .is_some_and(|it| it.outcome == Outcome::Unsettled),
            pace: (entry.speed.filter(|speed| !speed.has_too_few_rounds()))
                .map(|speed| speed.ratio)
                .or(is_reference.then_some(1.0)),
            interval: entry.speed.and_then(|speed| speed.interval),
            is_chosen: is_reference && ranking.best().is_some(),
        })
    };
    let entries = ranking.entries.iter().enumerate();
    let bars: Vec<Bar> = entries
        .filter(|(_, it)| it.takes_part)
        .filter_map(bar)
        .collect();
    chart::bars(&names[ranking.reference], bars).map(Block::Chart)
}

fn by_clients(ranking: &Ranking, names: &[String]) -> Option<Table> {
    let series = Vec::from_iter(
        ranking
            .entries
            .iter()
            .map(|it| clients::shared_log(it.record)),
    );
    let cells = series.iter().flatten();
    let counts: BTreeSet<u64> = cells
        .map(|cell| cell.params.number(commit::WRITERS))
        .collect();
    let titles = counts
        .iter()
        .map(|&count| Column::figures(counted(count as usize, "client")));
    let mut table = Table::new(
        "Commits a second when clients share one log",
        [Column::words("Directory")].into_iter().chain(titles),
    );
    for ((name, cells), entry) in names.iter().zip(&series).zip(&ranking.entries) {
        let figure = |&count: &u64| {
            let cell = cells
                .iter()
                .find(|cell| cell.params.has(commit::WRITERS, count));
            Entry::maybe(
                cell.and_then(|cell| entry.rate_of(cell))
                    .map(units::three_figures),
            )
        };
        let is_unsafe = entry.record.verdict.safety == Safety::Unsafe;
        let name = Entry::new(name).detail(if is_unsafe { "unsafe" } else { "" });
        table.row([name].into_iter().chain(counts.iter().map(figure)));
    }
    (!counts.is_empty()).then_some(table)
}

fn shared_storage(ranking: &Ranking, names: &[String]) -> Vec<Block> {
    let notices = ranking.shared_storage.iter().map(|shared| {
        let names: Vec<&String> = shared.places.iter().map(|&place| &names[place]).collect();
        Notice {
            severity: Severity::Note,
            message: format!(
                "{} share {}, so a log in one competes with data in another.",
                listed(&names),
                crate::report::wording::storage(&shared.what)
            ),
            facts: Vec::new(),
        }
    });
    match notices.collect::<Vec<_>>() {
        none if none.is_empty() => Vec::new(),
        notices => vec![Block::Findings(notices)],
    }
}
