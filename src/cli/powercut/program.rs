//! `syncprobe powercut program`.

use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;

use crate::judge::power_cuts::Survival;
use crate::measure::runner;
use crate::powercut::rig::Filesystem;
use crate::powercut::{self, Program};
use crate::report::power_cuts::program;
use crate::support::failure::{Exit, Result};
use crate::support::{output, units};

const MOST_CUTS: i64 = 10_000;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Commits to $DIR until it is killed, and prints a line after each commit
    #[arg(long, value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    write: String,
    /// Reads those lines, and exits 0 if all of them survived in $DIR
    #[arg(long, value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    verify: String,
    /// Runs once, to fill the $DIR that every cut starts from
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
    /// How many times to cut the power
    #[arg(long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MOST_CUTS))]
    cuts: u32,
    /// The filesystem under $DIR
    #[arg(long, value_name = "NAME", default_value = "ext4", ignore_case = true)]
    fs: Filesystem,
    /// Decides when each cut comes, and what survives it [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How long --write may take to print its first line, and the others to end
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = units::parse_duration)]
    timeout: Duration,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let found = powercut::test_program(&Program {
        setup: args.setup,
        write: args.write,
        verify: args.verify,
        cuts: args.cuts,
        filesystem: args.fs,
        seed: args.seed.unwrap_or_else(runner::random_seed),
        timeout: args.timeout,
    })?;
    let survival = Survival::of_program(&found);
    output::print(&program::draw(&found, survival, args.json))?;
    Ok(survival.outcome().exit())
}
