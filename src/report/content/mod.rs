//! What reports say.

mod capabilities;
mod clients;
mod directories;
mod effects;
mod figures;
mod headline;
mod machine;
mod merged;
mod methods;
mod path;
mod platforms;
mod power_cuts;
mod prediction;
mod summary;
mod tiles;
mod tuning;
mod verdict;
mod workload;

use std::collections::BTreeMap;

use super::page::{Page, Section};
use super::{family, wording};
use crate::judge::directories::were_measured_together;
use crate::model::name::Name;
use crate::model::record::{Kind, Record, Safety};
use crate::model::workloads::Workload;
use crate::report::settings;
use crate::support::failure::Result;

pub(super) use directories::{sentence as comparison_sentence, summary as comparison_summary};
pub(super) use merged::names;
pub(super) use path::brief as brief_path;
pub(super) use summary::{Need, summary};

pub(super) fn page(records: &[Record]) -> Result<Page> {
    match records {
        [record] => single(record),
        _ if were_measured_together(records) => directories::page(records),
        _ => merged::page(records),
    }
}

fn single(record: &Record) -> Result<Page> {
    let families = family::families(record);
    let settings = settings::for_every_engine(record)?;
    let commits = (families.get(&Name::Known(Workload::Commit))).map_or(&[][..], Vec::as_slice);
    let section = |name: &Name<Workload>| {
        Section::new(name.title(), workload::blocks(record, name, &families))
    };
    let (in_postgres, others): (Vec<_>, Vec<_>) =
        (family::workloads(record).into_iter()).partition(|&name| *name == Workload::Pgbench);
    let mut opening = vec![verdict::banner_with_more(record, &families)];
    if record.verdict.safety != Safety::Unsafe {
        opening.splice(0..0, verdict::result_in_postgres(record));
    }

    let mut sections = Vec::from_iter(in_postgres.into_iter().map(section));
    sections.extend([
        (commits.first()).and_then(|usual| {
            Section::new("Methods", methods::at_the_usual_pattern(record, usual))
        }),
        match &record.power_cuts {
            Some(cuts) => Section::new("Power cuts", power_cuts::blocks(cuts)),
            None if record.kind == Kind::Platform => {
                Section::new("What the platform has", capabilities::blocks(record))
            }
            None => Section::new("What works here", capabilities::blocks(record)),
        },
        Section::new("Methods by pattern", methods::by_pattern(record, commits)),
    ]);
    let mut advice = [
        Section::new("What to set", verdict::settings(record, settings)),
        Section::new("Findings", verdict::findings(record)),
    ];
    // No setting answers a doubt about the storage, so the findings then come first.
    if record.verdict.safety != Safety::Ok {
        advice.reverse();
    }
    sections.extend(advice);
    sections.push(Section::new("The path of a commit", path::blocks(record)));
    sections.extend(others.into_iter().map(section));
    if record.kind != Kind::Platform {
        sections.push(Section::new("The machine", machine::blocks(record)));
    }
    Ok(Page {
        title: wording::name(record),
        byline: machine::byline(record),
        opening,
        sections: sections.into_iter().flatten().collect(),
    })
}

/// The items under each key, with the keys in the order in which they first come.
fn gathered<K: Ord, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<(K, Vec<T>)> {
    let mut groups: BTreeMap<K, (usize, Vec<T>)> = BTreeMap::new();
    for (place, (key, item)) in items.into_iter().enumerate() {
        groups
            .entry(key)
            .or_insert((place, Vec::new()))
            .1
            .push(item);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, (place, _))| *place);
    groups
        .into_iter()
        .map(|(key, (_, items))| (key, items))
        .collect()
}
