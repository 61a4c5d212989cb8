//! `syncprobe powercut`.

mod fixture;
mod program;

use std::path::PathBuf;

use clap::Subcommand;

use super::publish::{Printed, publish};
use crate::judge::power_cuts::Survival;
use crate::measure::runner;
use crate::powercut::rig::{Filesystem, Rig};
use crate::powercut::{self, Simulation};
use crate::report::power_cuts::{log, simulation};
use crate::store::OutDir;
use crate::support::failure::{Exit, Result};
use crate::support::{names, output};
use crate::{DEFAULT_METHOD, Method};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Cut the power of a model drive under a real filesystem (Linux, root)
    ///
    /// Tries every method on every file state, and shows which kept their data. It tests this
    /// kernel and filesystem, not your drive, and touches no real device. Exits 1 if a method
    /// that is documented as durable loses data.
    Simulate(SimulateArgs),
    /// Give your own program the simulated cuts (Linux, root)
    ///
    /// Each command runs through the shell, with $DIR on a model drive. What --write printed
    /// before a cut is the standard input of --verify, which exits 0 if all of it survived. Exits 1
    /// if acknowledged data was lost, and 4 if --verify passes even on a drive that lies.
    Program(program::Args),
    /// Commit records until the power goes, printing a line for each
    ///
    /// Keep the output on another machine, cut the power, and then run `verify`. It leaves 16 MiB
    /// in a new subdirectory of DIR.
    #[command(after_help = "Example:\n  ssh db syncprobe powercut write /data > acks")]
    Write {
        /// A directory on the storage to test
        dir: PathBuf,
        /// How to commit each record
        #[arg(long, value_name = "NAME", default_value_t = DEFAULT_METHOD, value_parser = method)]
        method: Method,
    },
    /// After the cut, check that every acknowledged record is there
    ///
    /// Exits 1 if any is missing, torn or stale, and 4 if nothing shows that there was a cut.
    #[command(after_help = "Example:\n  ssh db syncprobe powercut verify /data - < acks")]
    Verify {
        /// The directory that `write` was given
        dir: PathBuf,
        /// The output of `write`, or - for standard input
        acks: PathBuf,
        /// Print JSON instead of text
        #[arg(long)]
        json: bool,
    },
    /// Run a command on a model drive. A test fixture: not part of the interface
    #[command(hide = true, after_help = fixture::HELP)]
    Rig(fixture::Args),
}

#[derive(clap::Args)]
struct SimulateArgs {
    /// The filesystem to test
    #[arg(long, value_name = "NAME", default_value = "ext4", ignore_case = true)]
    fs: Filesystem,
    /// As in fstab, such as noatime,data=writeback
    #[arg(long, value_name = "LIST")]
    mount_options: Option<String>,
    /// Where to keep the record and the report [default: a new, dated directory]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Decides when each cut comes, and what survives it [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print the record instead of the summary
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    match args.command {
        Command::Simulate(args) => simulate(args),
        Command::Program(args) => program::run(args),
        Command::Write { dir, method } => powercut::write(&dir, method),
        Command::Verify { dir, acks, json } => {
            let found = powercut::verify(&dir, &acks)?;
            let survival = Survival::of_log(&found);
            let draw = if json { log::json } else { log::text };
            output::print(&draw(&found, survival)).map(|()| survival.outcome().exit())
        }
        Command::Rig(args) => fixture::run(args).map(|()| Exit::Done),
    }
}

fn method(name: &str) -> Result<Method, String> {
    let valid: Vec<&str> = Method::ALL.iter().map(|method| method.name()).collect();
    name.parse().map_err(|_| names::suggest(name, &valid))
}

fn simulate(args: SimulateArgs) -> Result<Exit> {
    Rig::check(args.fs)?;
    let out = OutDir::create(args.out.as_deref())?;
    let seed = args.seed.unwrap_or_else(runner::random_seed);
    let Simulation {
        mut record,
        failure,
    } = powercut::simulate(args.fs, &args.mount_options.unwrap_or_default(), seed)?;
    let cuts = record
        .power_cuts
        .as_ref()
        .expect("a simulation records its cuts");
    let survival = Survival::of_simulation(cuts, record.run.ended);
    record.verdict = simulation::verdict(cuts, record.run.ended, survival);
    publish(
        &mut record,
        out.path(),
        Printed::Summary.unless_json(args.json),
    )?;
    failure.map_or(Ok(survival.outcome().exit()), Err)
}
