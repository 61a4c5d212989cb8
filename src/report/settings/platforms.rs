//! One engine's advice on several platforms, as one file or as a file for each.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::header;
use super::render::{self, Format};
use crate::engines::{Advice, Target, check_fit_for_advice};
use crate::model::record::{Record, to_json};
use crate::support::failure::{Failure, Result};
use crate::support::text::one_line;

const LONGEST_TARGET: usize = 100;

pub(crate) struct Platforms<'t> {
    target: &'t Target,
    by_target: BTreeMap<String, Advice>,
}

impl<'t> Platforms<'t> {
    /// Each record comes with a name for it in errors. Those of one target must agree.
    pub fn of<'a>(
        records: impl IntoIterator<Item = (String, &'a Record)>,
        target: &'t Target,
    ) -> Result<Self> {
        let (mut by_target, mut origins) = (BTreeMap::new(), BTreeMap::new());
        for (origin, record) in records {
            let triple = &record.build.target;
            check_fit_for_advice(record)?;
            check_triple(triple, &origin)?;
            let advice = target.advise(record);
            let first = origins.entry(triple).or_insert_with(|| origin.clone());
            match by_target.entry(triple.clone()) {
                Entry::Vacant(place) => drop(place.insert(advice)),
                Entry::Occupied(earlier) if earlier.get().agrees_with(&advice) => {}
                Entry::Occupied(_) => return Err(disagreement(first, &origin, record, target)),
            }
        }
        Ok(Platforms { target, by_target })
    }

    pub fn in_one_file(&self, format: Format) -> Result<String> {
        let name = self.target.engine.name;
        match format {
            Format::Json => Ok(to_json(&self.by_target)),
            Format::Header => header::header(name, &self.by_target),
            Format::Toml => toml::to_string(&self.by_target)
                .map(|tables| {
                    format!("# Settings for {name} by target, from syncprobe.\n\n{tables}")
                })
                .map_err(|error| Failure::broken("cannot write the TOML").why(error)),
            Format::Conf | Format::Sql => Err(Failure::input(format!(
                "cannot put the settings of several results into one file for {name}"
            ))
            .why("its own syntax cannot choose by platform")
            .remedy(
                "give --out DIR for a file for each platform, or --format json, toml or header",
            )),
        }
    }

    /// The paths and contents for `--out`: in the engine's own syntax a file for each platform,
    /// and in any other format one file.
    pub fn files(&self, format: Format) -> Result<Vec<(String, String)>> {
        let (name, file_name) = (self.target.engine.name, self.target.adviser.file_name);
        let one_file = |ending| {
            Ok(vec![(
                format!("{name}.{ending}"),
                self.in_one_file(format)?,
            )])
        };
        let file_name = match format {
            Format::Json => return one_file("json"),
            Format::Toml => return one_file("toml"),
            Format::Header => return one_file("h"),
            Format::Conf => file_name.to_owned(),
            Format::Sql => format!("{}.sql", file_name.split('.').next().unwrap_or(name)),
        };
        let file = |(triple, advice)| {
            let text = render::render(advice, self.target, format)?;
            Ok((format!("{triple}/{file_name}"), text))
        };
        self.by_target.iter().map(file).collect()
    }
}

/// A target becomes a directory's name and a C string, so it may hold nothing that either reads.
fn check_triple(triple: &str, origin: &str) -> Result<()> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    if triple.starts_with(|first: char| first.is_ascii_alphanumeric())
        && triple.chars().all(is_plain)
        && triple.len() <= LONGEST_TARGET
    {
        return Ok(());
    }
    let shown: String = one_line(triple).chars().take(LONGEST_TARGET).collect();
    Err(
        Failure::input(format!("cannot tell the platform of {origin}"))
            .why(format!("`{shown}` is not a target triple"))
            .remedy("give the file as `syncprobe run` or `syncprobe configure` wrote it"),
    )
}

fn disagreement(first: &str, second: &str, record: &Record, target: &Target) -> Failure {
    Failure::input(format!("cannot choose between {first} and {second}"))
        .why(format!(
            "both are for {}, and they lead to different advice for {}",
            record.build.target, target.engine.name
        ))
        .remedy("give only one of them. With --platform, what their disks were like has no say")
}
