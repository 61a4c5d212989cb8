//! `syncprobe recommend`.

use std::path::PathBuf;

use crate::engines::{self, Target};
use crate::model::record::Record;
use crate::report::settings::{self, Format, Platforms};
use crate::report::verdict;
use crate::store;
use crate::support::failure::{Exit, Result};
use crate::support::file_kind::FileKind;
use crate::support::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A result.json or its directory, or the JSON of `configure`. Give one for each platform
    #[arg(value_name = "RESULT", required = true)]
    results: Vec<PathBuf>,
    #[arg(long = "for", value_name = "ENGINE[@VERSION]", help = engine_help())]
    #[arg(required_unless_present = "out")]
    engine: Option<String>,
    /// Give the platform's safe settings, whatever the measured disk was like
    #[arg(long)]
    platform: bool,
    /// How to write the settings [default: conf; json for several RESULTs without --out]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write a file for each platform into DIR: without --for, every engine's
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

fn engine_help() -> String {
    let mut names = Vec::from_iter(engines::advised().map(|it| it.engine.name));
    let last = names.pop().unwrap_or_default();
    format!(
        "{} or {last}. With no version, only what every supported version accepts is written",
        names.join(", ")
    )
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let format = match (args.format, args.results.len(), &args.out) {
        (Some(format), ..) => format,
        (None, 2.., None) => Format::Json,
        (None, ..) => Format::Conf,
    };
    let targets = match &args.engine {
        Some(engine) => vec![Target::parse(engine)?],
        None => engines::advised()
            .filter(|it| format != Format::Sql || it.adviser.sql.is_some())
            .collect(),
    };
    let mut records = Record::load_all(&args.results)?;
    if args.platform {
        records = records.iter().map(Record::platform).collect();
    }
    for record in &mut records {
        verdict::review(record, false);
    }
    let origins = args.results.iter().map(|path| path.display().to_string());
    let platforms = |target| Platforms::of(origins.clone().zip(&records), target);
    let text = match (&args.out, records.as_slice()) {
        (None, [record]) => settings::recommend(record, &targets[0], format)?,
        (None, _) => platforms(&targets[0])?.in_one_file(format)?,
        (Some(out), _) => {
            let mut files = Vec::new();
            for target in &targets {
                files.extend(platforms(target)?.files(format)?);
            }
            files.sort();
            store::write_settings(out, &files)?;
            let line = |(name, _): &(String, String)| format!("{}\n", out.join(name).display());
            files.iter().map(line).collect()
        }
    };
    match (&args.out, format) {
        (Some(_), _) => output::print(&text)?,
        (None, Format::Json) => output::print_document(&text)?,
        (None, _) => store::print(FileKind::Settings, &text)?,
    }
    Ok(Exit::Done)
}
