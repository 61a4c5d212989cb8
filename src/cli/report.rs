//! `syncprobe report`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::failure::{Exit, Failure, Result};
use crate::output;
use crate::record::{RECORD_FILE, Record};
use crate::report::{self, Format};

const MAX_RECORDS: usize = 200;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A result.json or its directory; - reads standard input
    #[arg(value_name = "RESULT", required = true)]
    results: Vec<PathBuf>,
    /// [default: by the extension of FILE; text on a terminal; otherwise html]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Leave out labels, host names, paths and mount sources
    #[arg(long)]
    redact: bool,
    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    if args.results.len() > MAX_RECORDS {
        return Err(
            Failure::input(format!("cannot merge {} records", args.results.len()))
                .why(format!("the limit is {MAX_RECORDS}"))
                .remedy("merge them in groups"),
        );
    }
    let file = args
        .output
        .as_deref()
        .filter(|file| *file != Path::new("-"));
    if let Some(file) = file {
        refuse_to_overwrite(file, &args.results)?;
    }
    let load = |path: &PathBuf| match Record::load(path)? {
        record if args.redact => report::redact(record),
        record => Ok(record),
    };
    let records = args.results.iter().map(load).collect::<Result<Vec<_>>>()?;
    let drawn = report::draw(
        &records,
        args.format.unwrap_or_else(|| implied_format(file)),
    )?;
    match file {
        Some(file) => output::write_file(file, drawn.as_bytes())?,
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

fn refuse_to_overwrite(file: &Path, results: &[PathBuf]) -> Result<()> {
    let Ok(target) = file.canonicalize() else {
        return Ok(());
    };
    let mut records = results
        .iter()
        .flat_map(|path| [path.clone(), path.join(RECORD_FILE)]);
    if records.any(|path| {
        path.canonicalize()
            .is_ok_and(|path| path == target && path.is_file())
    }) {
        return Err(
            Failure::input(format!("cannot write the report to {}", file.display()))
                .why("that is the record itself, which would be lost")
                .remedy("give -o another name, such as report.html"),
        );
    }
    Ok(())
}
