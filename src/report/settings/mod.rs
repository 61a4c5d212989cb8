//! An engine's advice as a file: in its own syntax, or as JSON, TOML or a C header.

mod header;
mod platforms;
mod render;

pub(crate) use platforms::Platforms;
pub(crate) use render::Format;

use crate::engines::{self, Advice, Target, postgres};
use crate::model::record::{Kind, Record};
use crate::support::failure::Result;

/// The settings for `target` on the record's platform, ready to print.
pub(crate) fn recommend(record: &Record, target: &Target, format: Format) -> Result<String> {
    engines::check_fit_for_advice(record)?;
    match format {
        Format::Toml | Format::Header => {
            Platforms::of([(record.label.clone(), record)], target)?.in_one_file(format)
        }
        _ => render::render(&target.advise(record), target, format),
    }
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
    let is_covered = |(target, _): &(Target, Advice)| {
        record.kind != Kind::Confirm || target.engine.server() == Some(&postgres::SERVER)
    };
    let settings = |(target, advice): (Target, Advice)| {
        let text = render::render(&advice, &target, Format::Conf)?;
        let sets_something =
            |line: &&str| !line.starts_with(target.adviser.conf.mark) && !line.is_empty();
        Ok(Settings {
            title: target.engine.title,
            file_name: target.adviser.file_name,
            lines: text
                .lines()
                .filter(sets_something)
                .map(str::to_owned)
                .collect(),
            text,
            summary: advice.summary,
        })
    };
    engines::advise_all(record)
        .filter(is_covered)
        .map(settings)
        .collect()
}
