//! `syncprobe matrix`.

use crate::engines;
use crate::measure::matrix;
use crate::support::failure::{Exit, Result};
use crate::support::{output, text};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The matrix to print. Without it, all are listed
    name: Option<String>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let entry = |name: &str| {
        let description = matrix::load(name, &engines::matrices())?.description;
        Ok(text::hang(&format!("{name:15}"), &description, text::WIDTH) + "\n")
    };
    let text = match args.name {
        Some(name) => matrix::built_in::text(&name, &engines::matrices())?,
        None => matrix::built_in::names(&engines::matrices())
            .into_iter()
            .map(entry)
            .collect::<Result<String>>()?,
    };
    output::print_document(&text).map(|()| Exit::Done)
}
