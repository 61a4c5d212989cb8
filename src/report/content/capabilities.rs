//! What the platform has, what works in the directory, and what it was seen to do.

use std::collections::BTreeMap;

use crate::model::name::Name;
use crate::model::promise;
use crate::model::record::{Capability, Cell, Effect, Record, Trial};
use crate::model::workloads::Workload;
use crate::report::family::{Families, Standing};
use crate::report::page::{Block, facts};
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording::{self, joined};
use crate::support::units::counted;
use crate::{Answer, Method};

pub(super) fn blocks(record: &Record, families: &Families) -> Vec<Block> {
    let mut blocks = Vec::new();
    let methods = methods(record, families);
    if !methods.is_empty() {
        blocks.push(Block::Table(methods));
    }
    let host = &record.host;
    let capabilities = &record.build.capabilities;
    let probed = |answer| {
        let matching = capabilities
            .iter()
            .filter(|(_, found)| found.answer == answer);
        joined(matching.map(|(name, _)| name), ", ")
    };
    let tried = |trials: &BTreeMap<String, Trial>, answer| {
        let matching = trials.iter().filter(|(_, trial)| trial.answer == answer);
        joined(matching.map(|(name, _)| name), ", ")
    };
    let refused = [&host.methods, &host.features].map(|trials| tried(trials, Answer::No));
    let lists = facts([
        ("Also works here", tried(&host.features, Answer::Yes)),
        ("Not usable here", joined(refused, ", ")),
        ("The platform has", probed(Answer::Yes)),
        ("The platform lacks", probed(Answer::No)),
        ("Could not be probed", probed(Answer::Unknown)),
    ]);
    if !lists.is_empty() {
        blocks.push(Block::Facts(lists));
    }
    let reasons = [trials(record), probes(record)].into_iter();
    let reasons: Vec<Block> = reasons
        .filter(|table| !table.is_empty())
        .map(Block::Table)
        .collect();
    if !reasons.is_empty() {
        blocks.push(Block::appendix(
            "Every probe and trial, with its reason",
            reasons,
        ));
    }
    blocks
}

/// The methods that work here or may, the durable ones first.
fn methods(record: &Record, families: &Families) -> Table {
    let commits = families
        .get(&Name::Known(Workload::Commit))
        .map_or(&[][..], Vec::as_slice);
    let mut rows: Vec<(Method, Option<&Trial>, Option<&Cell>)> = Method::ALL
        .iter()
        .map(|&method| {
            let member = commits
                .iter()
                .find_map(|family| family.member(method.name()));
            (
                method,
                record.host.methods.get(method.name()),
                member.map(|member| member.cell),
            )
        })
        .filter(|(_, trial, cell)| {
            cell.is_some() || trial.is_some_and(|trial| trial.answer != Answer::No)
        })
        .collect();
    rows.sort_by_key(|(_, _, cell)| cell.map_or(Standing::Unjudged, Standing::of));

    let titles = ["Method", "Durability", "Works here", "Effect seen"];
    let mut table = Table::new("", titles.map(Column::words));
    for (method, trial, cell) in rows {
        let works = wording::answer(trial.map_or(Answer::Yes, |trial| trial.answer));

        let durability = cell
            .and_then(|cell| cell.durability)
            .map(wording::durability);
        let reason = cell.and_then(|cell| cell.durability_reason.as_ref());
        let durability = durability.map(|entry| table.noted(entry, reason));
        let works = table.noted(works, trial.and_then(|trial| trial.reason.as_ref()));
        let call = Some(promise::call_name(record.host.system(), method))
            .filter(|call| *call != method.name());
        table.row([
            Entry::toned(Tone::Name, method).detail(call.unwrap_or_default()),
            durability.unwrap_or_default(),
            works,
            Entry::maybe(trial.and_then(|trial| effect(trial.effect.as_ref()?))),
        ]);
    }
    table.without_blank_columns()
}

fn effect(effect: &Effect) -> Option<String> {
    let commits = counted(effect.commits as usize, "commit");
    match (effect.left_dirty, effect.flushes) {
        (Some(dirty @ 1..), _) => Some(format!("{dirty} of {commits} left in memory")),
        (_, Some(1)) => Some(format!("1 flush, {commits}")),
        (_, Some(flushes)) => Some(format!("{flushes} flushes, {commits}")),
        (Some(0), None) => Some("left nothing in memory".to_owned()),
        (None, None) => None,
    }
}

fn trials(record: &Record) -> Table {
    let titles = ["Call", "Works here", "Reason"];
    let mut table = Table::new("Tried in this directory", titles.map(Column::words));
    for (name, trial) in record.host.methods.iter().chain(&record.host.features) {
        table.row([
            Entry::toned(Tone::Name, name),
            wording::answer(trial.answer),
            Entry::maybe(trial.reason.clone()),
        ]);
    }
    table.without_blank_columns()
}

fn probes(record: &Record) -> Table {
    let caption = format!("C probes for {}", record.build.target);
    let titles = ["Name", "Declared", "Links", "Available"];
    let mut table = Table::new(caption, titles.map(Column::words));
    let flag =
        |flag: Option<bool>| Entry::new(flag.map_or("", |yes| if yes { "yes" } else { "no" }));
    for (name, capability) in &record.build.capabilities {
        let available = table.noted(support(capability), &capability.reason);
        table.row([
            Entry::toned(Tone::Name, name),
            flag(capability.declared),
            flag(capability.links),
            available,
        ]);
    }
    table
}

/// Partial: declared but does not link, or links but is not declared. Either way it is not used.
pub(super) fn support(capability: &Capability) -> Entry {
    match (capability.answer, capability.declared, capability.links) {
        (Answer::No, Some(declared), Some(links)) if declared != links => {
            Entry::toned(Tone::Partial, "partial")
        }
        (answer, ..) => wording::answer(answer),
    }
}
