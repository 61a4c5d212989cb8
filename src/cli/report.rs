//! `syncprobe report`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::engines;
use crate::measure::matrix;
use crate::model::record::Record;
use crate::report::{self, Format, verdict};
use crate::store;
use crate::support::failure::{Exit, Result};
use crate::support::file_kind::FileKind;
use crate::support::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A result.json or its directory, or the JSON of `configure`; - reads standard input
    #[arg(value_name = "RESULT", required = true)]
    results: Vec<PathBuf>,
    /// [default: by the extension of FILE; text on a terminal; otherwise html]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Leave out labels, host names, paths and mount sources
    #[arg(long)]
    redact: bool,
    /// Write to FILE instead of standard output. Only an earlier report is replaced
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let file = args
        .output
        .as_deref()
        .filter(|file| *file != Path::new("-"));
    let mut stored = Record::load_all(&args.results)?;
    // Before redacting, which takes out facts that the verdict needs.
    let mut records = stored.clone();
    for record in &mut records {
        verdict::review(record, false);
    }
    if args.redact {
        let built_in = matrix::built_in::names(&engines::matrices());
        for record in records.iter_mut().chain(&mut stored) {
            report::redact(record, &built_in)?;
        }
    }
    let format = args.format.unwrap_or_else(|| implied_format(file));
    let drawn = report::draw_stored(&records, &stored, format)?;
    match (file, format) {
        (Some(file), _) => store::write(file, FileKind::Report, &drawn)?,
        (None, Format::Text) => output::print(&drawn)?,
        (None, _) => store::print(FileKind::Report, &drawn)?,
    }
    Ok(Exit::Done)
}

fn implied_format(file: Option<&Path>) -> Format {
    let Some(file) = file else {
        return match std::io::stdout().is_terminal() {
            true => Format::Text,
            false => Format::Html,
        };
    };
    let extension = file.extension().unwrap_or_default().to_string_lossy();
    Format::from_str(&extension, true).unwrap_or_else(|_| {
        let hint = match extension.to_lowercase().as_str() {
            "xml" => " JUnit XML comes from `syncprobe check --format junit`.",
            "prom" => " Metrics come from `syncprobe check --format prometheus`.",
            "json" => " The JSON is the record itself.",
            _ => "",
        };
        let note = format!(
            "writing HTML to {}, since its name implies no format. --format also takes text, \
             markdown and csv.{hint}",
            file.display()
        );
        output::wrapped_note("note: ", &note);
        Format::Html
    })
}
