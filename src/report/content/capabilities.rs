//! What the platform has, what works in the directory, and what it was seen to do.

use super::effects;
use crate::judge::verdict::DurabilityRule;
use crate::model::params::Params;
use crate::model::promise;
use crate::model::record::{Capability, Durability, Feature, Kind, Record, Safety, Trial};
use crate::model::workloads::{Workload, read};
use crate::report::page::Block;
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::verdict;
use crate::report::wording;
use crate::{Answer, Method};

/// What is tried in the directory for a row.
#[derive(Clone, Copy)]
enum Tried {
    Sync(Method),
    Other(Feature),
    Nothing,
}

/// A probe's name, if there is one, and its trial.
type Row<'a> = (&'a str, Tried);

/// The calls that people come to look up. They are listed even where the platform lacks them.
const MAIN_CALLS: [Row; 6] = [
    ("pread", Tried::Other(Feature::Pread)),
    ("fdatasync", Tried::Sync(Method::Fdatasync)),
    ("sync_file_range", Tried::Sync(Method::SyncFileRange)),
    ("O_DSYNC", Tried::Sync(Method::OpenDatasync)),
    ("posix_fadvise", Tried::Other(Feature::PosixFadvise)),
    ("fallocate", Tried::Other(Feature::Fallocate)),
];

const OTHER_CALLS: [Row; 6] = [
    ("O_DIRECT", Tried::Other(Feature::Direct)),
    ("posix_fallocate", Tried::Other(Feature::PosixFallocate)),
    ("copy_file_range", Tried::Other(Feature::CopyFileRange)),
    ("", Tried::Other(Feature::WritebackHint)),
    ("", Tried::Other(Feature::Clone)),
    ("", Tried::Other(Feature::SyncDir)),
];

pub(super) fn main_calls() -> [&'static str; 6] {
    MAIN_CALLS.map(|(probe, _)| probe)
}

pub(super) fn blocks(record: &Record) -> Vec<Block> {
    let is_known = |&(probe, tried): &Row| {
        record.build.capabilities.contains_key(probe) || trial(record, tried).is_some()
    };
    let mut methods = Method::ALL.to_vec();
    methods.sort_by_key(|&method| method == Method::None);
    let syncs = methods.into_iter().map(|method| {
        let probe = method.facts().call.split('(').next().unwrap_or_default();
        (probe, Tried::Sync(method))
    });
    let is_present = |&(probe, tried): &Row| {
        record.build.has(probe) || trial(record, tried).is_some_and(|it| it.answer == Answer::Yes)
    };
    let is_main = |(probe, _): &Row| MAIN_CALLS.iter().any(|main| main.0 == *probe);
    let mut groups: Vec<(&str, Vec<Row>)> = vec![
        ("", MAIN_CALLS.into_iter().filter(is_known).collect()),
        (
            "Other ways to sync",
            syncs
                .filter(|row| is_present(row) && !is_main(row))
                .collect(),
        ),
        (
            "Other calls",
            OTHER_CALLS.into_iter().filter(is_known).collect(),
        ),
    ];
    let is_listed = |name: &str| groups.iter().flat_map(|it| &it.1).any(|row| row.0 == name);
    let rest = (record.build.capabilities.keys()).filter(|name| !is_listed(name));
    let rest: Vec<Row> = rest.map(|name| (name.as_str(), Tried::Nothing)).collect();
    // With nothing measured the probes are all that there is, and may be the user's own.
    if record.kind == Kind::Platform {
        groups.push(("Other probes", rest));
        return Vec::from_iter(table(record, &groups));
    }
    let folded = table(record, &[("", rest)]);
    let folded = folded.map(|table| Block::appendix("Every other probe", vec![table]));
    table(record, &groups).into_iter().chain(folded).collect()
}

fn table(record: &Record, groups: &[(&str, Vec<Row>)]) -> Option<Block> {
    let titles = [
        "Call",
        "Declared",
        "Links",
        "Value",
        "Works here",
        "Effect",
        "Durability",
    ];
    let mut table = Table::new("", titles.map(Column::words)).stacking();
    table.key = "Declared: the C headers have it. Links: the C library has it, which applies only \
                 to a function. Only a way to sync has a durability."
        .to_owned();
    let rule = DurabilityRule::as_recorded(record);
    for (title, rows) in groups.iter().filter(|(_, rows)| !rows.is_empty()) {
        table.group(if table.is_empty() { "" } else { title }, false);
        for &row in rows {
            let mut entries = vec![name(record, row)];
            entries.extend(probed(&mut table, record.build.capabilities.get(row.0)));
            entries.extend(in_the_directory(&mut table, record, &rule, row));
            table.row(entries);
        }
    }
    (!table.is_empty()).then(|| Block::Table(table.without_blank_columns()))
}

fn name(record: &Record, (probe, tried): Row) -> Entry {
    match tried {
        Tried::Sync(Method::None) => Entry::new("no sync at all"),
        Tried::Other(feature) if probe.is_empty() => Entry::new(feature.title()),
        Tried::Sync(method) if method.name() != probe && record.kind != Kind::Platform => {
            Entry::toned(Tone::Name, probe).detail(method)
        }
        _ => Entry::toned(Tone::Name, probe),
    }
}

/// Whether it is declared, whether it links, and its value.
fn probed(table: &mut Table, capability: Option<&Capability>) -> [Entry; 3] {
    let Some(capability) = capability else {
        return Default::default();
    };
    let word = |fact: bool| if fact { "yes" } else { "no" };
    // A condition, a type or a flag has only its answer. So has a call that is there but unusable.
    let is_unusable = capability.answer != Answer::Yes && capability.links != Some(false);
    let declared = match capability.declared {
        Some(true) if is_unusable => Entry::toned(Tone::Partial, "yes, but unusable"),
        Some(declared) => Entry::new(word(declared)),
        None => Entry::new(capability.answer.name()),
    };
    [
        table.noted(declared, &capability.reason),
        Entry::new(capability.links.map_or("", word)),
        Entry::maybe(capability.value.as_ref().map(ToString::to_string)),
    ]
}

fn trial(record: &Record, tried: Tried) -> Option<Trial> {
    let (recorded, was_measured) = match tried {
        Tried::Sync(method) => (
            record.host.methods.get(method.name()),
            record.commit_with(method.name()).is_some(),
        ),
        Tried::Other(feature) => {
            let preads = Params::default().with(read::CALL, read::ReadCall::Pread);
            let has_read = record.find(Workload::Read, &preads).is_some();
            (
                record.host.trial_of(feature),
                feature == Feature::Pread && has_read,
            )
        }
        Tried::Nothing => (None, false),
    };
    recorded.cloned().or(was_measured.then(Trial::yes))
}

/// Whether it works, what it was seen to do, and whether it is durable.
fn in_the_directory(
    table: &mut Table,
    record: &Record,
    rule: &DurabilityRule,
    (probe, tried): Row,
) -> [Entry; 3] {
    let Some(trial) = trial(record, tried) else {
        let could_be_tried = record.kind != Kind::Platform && !matches!(tried, Tried::Nothing);
        let works = Entry::new(if could_be_tried { "not tried" } else { "" });
        return [works, Entry::default(), Entry::default()];
    };
    let mut works = table.noted(wording::answer(trial.answer), &trial.reason);
    if trial.answer != Answer::Yes {
        return [works, Entry::default(), Entry::default()];
    }
    if record.build.capabilities.contains_key(probe) && !record.build.has(probe) {
        works.detail = match tried {
            Tried::Sync(method) => {
                format!("as {}", promise::call_name(record.host.system(), method))
            }
            _ => "as this OS's own call".to_owned(),
        };
    }
    let Tried::Sync(method) = tried else {
        if record.verdict.safety == Safety::Unsafe {
            works.tone = Tone::Plain;
        }
        return [works, Entry::maybe(trial.seen), Entry::default()];
    };
    let durability = rule.of_commits(record, method.name());
    if !durability.is_durable() {
        // A green tick would be read as "safe".
        works.tone = Tone::Plain;
    }
    let reason = durability_reason(record, rule, method, durability);
    [
        works,
        Entry::maybe(effects::of_sync(record, method)),
        table.noted(wording::durability(durability), reason),
    ]
}

fn durability_reason(
    record: &Record,
    rule: &DurabilityRule,
    method: Method,
    durability: Durability,
) -> Option<String> {
    let cell = record.commit_with(method.name());
    let of_cell = cell.filter(|cell| cell.durability == Some(durability));
    let (by_rule, reason) = rule.of_method(record, method);
    (of_cell.and_then(|cell| cell.durability_reason.clone()))
        .or((by_rule == durability).then(|| verdict::reason(record, durability, &reason)))
        .filter(|reason| !reason.is_empty())
}

/// Partial: declared but does not link, or links but is not declared. Either way it is not used.
pub(super) fn support(capability: &Capability) -> Entry {
    match (capability.answer, capability.declared, capability.links) {
        (Answer::No, Some(declared), Some(links)) if declared != links => {
            Entry::toned(Tone::Partial, "partial")
        }
        (answer, ..) => match &capability.value {
            Some(value) => Entry::new(value),
            None => wording::answer(answer),
        },
    }
}
