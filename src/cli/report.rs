//! `syncprobe report`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::cli::results;
use crate::measure::matrix;
use crate::model::record::Record;
use crate::report::{self, Format};
use crate::support::failure::{Exit, Result};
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
    let mut records = Record::load_all(&args.results)?;
    if args.redact {
        let redact = |record| report::redact(record, &matrix::built_in::names());
        records = records.into_iter().map(redact).collect::<Result<_>>()?;
    }
    let drawn = report::draw(
        &records,
        args.format.unwrap_or_else(|| implied_format(file)),
    )?;
    match file {
        Some(file) => results::write_report(file, &drawn)?,
        None => output::print(&drawn)?,
    }
    Ok(Exit::Done)
}

fn implied_format(file: Option<&Path>) -> Format {
    let by_extension = |file: &Path| Format::from_str(file.extension()?.to_str()?, true).ok();
    match file {
        Some(file) => by_extension(file).unwrap_or(Format::Html),
        None if std::io::stdout().is_terminal() => Format::Text,
        None => Format::Html,
    }
}
