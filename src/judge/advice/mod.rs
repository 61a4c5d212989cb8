//! From a record to the settings of a database engine.

mod bugs;
mod calls;
mod contest;
mod finished;
mod generic;
mod header;
mod innodb;
mod platforms;
mod price;
mod render;
mod setting;
mod sheet;
mod storage;
#[cfg(test)]
mod tests;
mod version;

use std::collections::BTreeMap;

use crate::judge::comparisons::Comparisons;
use crate::judge::verdict::DurabilityRule;
use crate::model::engines::with_each_engine;
use crate::model::record::{Kind, Record, Safety};
use crate::model::systems::System;
use crate::support::failure::{Failure, Result};
use crate::support::{names, text};

use bugs::KnownBug;
pub(super) use calls::Calls;
use calls::Values;
pub(super) use finished::Advice;
pub(crate) use platforms::Platforms;
pub(crate) use render::Format;
use render::Syntax;
use sheet::Sheet;
use storage::Storage;
use version::Versions;

macro_rules! define_engines {
    ($($name:ident,)*) => {
        $(mod $name;)*

        const ENGINES: &[&Engine] = &[$(&$name::ENGINE,)* &generic::ENGINE];
    };
}
with_each_engine!(define_engines);

struct Engine {
    name: &'static str,
    aliases: &'static [&'static str],
    title: &'static str,
    file_name: &'static str,
    /// The built-in matrix that holds every cell that `advise` looks for.
    matrix: &'static str,
    /// Oldest first.
    supported: &'static [Versions],
    known_bugs: &'static [KnownBug],
    conf: Syntax,
    sql: Option<Syntax>,
    advise: fn(&mut Sheet),
    /// The calls of a commit under these settings. `None` for a value that is not known.
    calls: fn(Storage, Versions, Values) -> Option<Calls>,
    /// The systems for which `calls` was read from its source. On any other it is a guess.
    traced_on: &'static [System],
}

/// An engine, and the versions of it that must all accept the advice.
pub(crate) struct Target {
    engine: &'static Engine,
    /// As it was asked for.
    version: Option<String>,
    versions: Versions,
    /// The version is newer than any that is supported, and gets the advice of the newest.
    pub is_newer: bool,
}

impl Target {
    fn every_version_of(engine: &'static Engine) -> Self {
        Target {
            engine,
            version: None,
            versions: Versions::spanning(engine.supported),
            is_newer: false,
        }
    }

    /// Every engine that has settings in `format`.
    pub fn every_engine(format: Format) -> Vec<Self> {
        let engines = ENGINES.iter().copied();
        engines
            .filter(|engine| format != Format::Sql || engine.sql.is_some())
            .map(Target::every_version_of)
            .collect()
    }

    /// Reads `ENGINE` or `ENGINE@VERSION`.
    pub fn parse(text: &str) -> Result<Self> {
        let (name, version) = match text.split_once('@') {
            Some((name, version)) => (name, Some(version.trim())),
            None => (text, None),
        };
        let engine = engine_named(name)?;
        let Some(version) = version else {
            return Ok(Target::every_version_of(engine));
        };
        let unknown = || unknown_version(engine, version);
        let (number, asked) = version::parse(version).ok_or_else(unknown)?;
        let newest = asked.newest_before(engine.supported);
        let versions = (asked.within(engine.supported).or(newest)).ok_or_else(unknown)?;
        Ok(Target {
            engine,
            version: Some(number.to_owned()),
            versions,
            is_newer: newest.is_some(),
        })
    }

    pub fn engine_name(&self) -> &'static str {
        self.engine.name
    }

    /// As it was asked for.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    pub(super) fn advise(&self, record: &Record) -> Advice {
        self.advise_from(&Comparisons::of(record))
    }

    /// What the engine calls on the record's platform, with these settings and its other defaults.
    pub(super) fn calls(
        &self,
        record: &Record,
        values: &BTreeMap<String, String>,
    ) -> Option<Calls> {
        let rule = &DurabilityRule::as_recorded(record);
        (self.engine.calls)(Storage { record, rule }, self.versions, Values(values))
    }

    fn advise_from(&self, comparisons: &Comparisons) -> Advice {
        let record = comparisons.record;
        let rule = DurabilityRule::as_recorded(record);
        let mut sheet = Sheet::new(
            Storage {
                record,
                rule: &rule,
            },
            comparisons,
            self,
        );
        (self.engine.advise)(&mut sheet);
        sheet.finish()
    }
}

pub(crate) fn engine_names() -> Vec<&'static str> {
    ENGINES.iter().map(|engine| engine.name).collect()
}

fn engine_named(typed: &str) -> Result<&'static Engine> {
    let name = names::fold(typed);
    let found = ENGINES
        .iter()
        .find(|engine| engine.name == name || engine.aliases.contains(&name.as_str()));
    found.copied().ok_or_else(|| {
        Failure::input(format!("there is no engine `{}`", text::one_line(typed)))
            .remedy(names::suggest(typed, &engine_names()))
    })
}

fn unknown_version(engine: &Engine, typed: &str) -> Failure {
    let name = engine.name;
    let failure = Failure::input(format!(
        "there is no advice for version `{}` of {name}",
        text::one_line(typed)
    ));
    if engine.supported.is_empty() {
        return failure
            .why(format!("{name} has no versions"))
            .remedy(format!("--for {name}"));
    }
    failure
        .why(format!("valid: {}", version::list(engine.supported)))
        .remedy(format!(
            "name one of those, or give `--for {name}` for what all of them accept"
        ))
}

fn describes_a_directory(record: &Record) -> bool {
    record.kind != Kind::PowerCuts && !record.host.os.is_empty()
}

/// The settings for `target` on the record's platform, ready to print.
pub(crate) fn recommend(record: &Record, target: &Target, format: Format) -> Result<String> {
    check_fit_for_advice(record)?;
    match format {
        Format::Toml | Format::Header => {
            Platforms::of([(record.label.clone(), record)], target)?.in_one_file(format)
        }
        _ => render::render(&target.advise(record), target.engine, format),
    }
}

pub(crate) fn check_fit_for_advice(record: &Record) -> Result<()> {
    if !describes_a_directory(record) {
        let why = match record.power_cuts {
            Some(_) => "it describes a simulated drive",
            None => "it does not name its operating system",
        };
        return Err(Failure::input("cannot advise from this record")
            .why(why)
            .remedy("give the record of `syncprobe run DIR`, or add --platform"));
    }
    Ok(())
}

/// The method under which `commit_delay` is worth tuning, unless the storage must be fixed first.
pub(crate) fn wal_sync_method_to_tune(record: &Record) -> Option<crate::Method> {
    let advice = Target::every_version_of(&postgres::ENGINE).advise(record);
    advice
        .commits_with()
        .filter(|_| advice.safety != Some(Safety::Unsafe))
}

/// The calls that end a commit under the record's settings, for any engine.
pub(crate) fn methods_relied_on(record: &Record) -> Vec<crate::Method> {
    let engines = ENGINES.iter().filter(|_| describes_a_directory(record));
    engines
        .filter_map(|&engine| {
            Target::every_version_of(engine)
                .advise(record)
                .commits_with()
        })
        .collect()
}

/// Works out every engine's advice, only so that `comparisons` can note what that rests on.
pub(super) fn weigh_every_engine(comparisons: &Comparisons) {
    for &engine in ENGINES {
        Target::every_version_of(engine).advise_from(comparisons);
    }
}

/// The names of all the files that `settings/` can hold.
pub(crate) fn file_names() -> impl Iterator<Item = &'static str> {
    ENGINES.iter().map(|engine| engine.file_name)
}

/// One engine's settings, in its own syntax.
pub(crate) struct Settings {
    /// Such as `PostgreSQL`.
    pub title: &'static str,
    /// Its name in `settings/`.
    pub file_name: &'static str,
    /// The whole file, comments included.
    pub text: String,
    /// The file without its comments, which the engine takes as it is.
    pub lines: Vec<String>,
    /// The advice in one sentence.
    pub summary: String,
}

/// Settings that every supported version accepts. Empty for a record that measured no directory,
/// and PostgreSQL's alone for one from `confirm`, which measures no other engine's writes.
pub(crate) fn for_every_engine(record: &Record) -> Result<Vec<Settings>> {
    if !describes_a_directory(record) {
        return Ok(Vec::new());
    }
    ENGINES
        .iter()
        .filter(|engine| record.kind != Kind::Confirm || engine.name == postgres::ENGINE.name)
        .map(|&engine| {
            let advice = Target::every_version_of(engine).advise(record);
            let text = render::render(&advice, engine, Format::Conf)?;
            Ok(Settings {
                title: engine.title,
                file_name: engine.file_name,
                lines: engine.conf.without_comments(&text),
                text,
                summary: advice.summary,
            })
        })
        .collect()
}
