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
    /// postgres, mysql, mariadb, sqlite, rocksdb or generic. With no version, only what every
    /// supported version accepts is written
    #[arg(long = "for", value_name = "ENGINE[@VERSION]")]
    engine: String,
    /// How to write the settings
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let target = Target::parse(&args.engine)?;
    let record = Record::load(&args.result)?;
    output::print(&advice::recommend(&record, &target, args.format)?)?;
    Ok(Exit::Done)
}
