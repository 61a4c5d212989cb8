//! `syncprobe recommend`.

use std::path::PathBuf;

use crate::judge::advice::{self, Format, Target};
use crate::model::record::Record;
use crate::support::failure::{Exit, Result};
use crate::support::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A result.json, or the directory that holds it
    result: PathBuf,
    #[arg(long = "for", value_name = "ENGINE[@VERSION]", help = engine_help())]
    engine: String,
    /// How to write the settings
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

fn engine_help() -> String {
    let mut names = advice::engine_names();
    let last = names.pop().unwrap_or_default();
    format!(
        "{} or {last}. With no version, only what every supported version accepts is written",
        names.join(", ")
    )
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let target = Target::parse(&args.engine)?;
    let record = Record::load(&args.result)?;
    output::print(&advice::recommend(&record, &target, args.format)?)?;
    Ok(Exit::Done)
}
