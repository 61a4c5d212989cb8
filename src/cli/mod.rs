//! The command line: one file for each command.

mod audit;
mod check;
mod compare;
mod completions;
mod configure;
mod confirm;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gate;
pub(crate) mod guide;
mod matrix;
mod powercut;
mod publish;
mod recommend;
mod report;
mod run;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::support::failure::{Exit, Result};
use crate::support::output;
use crate::support::secrets::without_secrets;

/// Finds which way of syncing a file is safe and fastest here, and what to set your database to.
#[derive(Parser)]
#[command(name = "syncprobe", version, max_term_width = 80, after_long_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str = "\
Exit status:
    0  done
    1  a check failed, or acknowledged data was or can be lost
    2  bad arguments or input
    3  the storage or a tool failed
    4  check, audit, trace or powercut could not judge
  130  interrupted";

#[derive(Subcommand)]
enum Command {
    /// Measure each way of syncing in a directory, and say which to use
    Run(run::Args),
    /// Say which of several directories should hold the log
    Compare(compare::Args),
    /// Show what the C probes found, or run them against another compiler
    Configure(configure::Args),
    /// Draw the report of a result again, or one page for several
    Report(report::Args),
    /// Print the settings for a database engine, on one platform or several
    Recommend(recommend::Args),
    /// Say whether a running server, or a config file, can lose a commit
    Audit(audit::Args),
    /// Pass or fail a directory or a record, as a gate in CI
    Check(check::Args),
    /// Test the answer in a throwaway PostgreSQL, and tune its commit_delay
    Confirm(confirm::Args),
    /// Find the syncs that a program forgets, from its own calls
    Trace(trace::Args),
    /// Test durability by cutting the power, for real or in simulation
    Powercut(powercut::Args),
    /// List the built-in matrices (what a run measures), or print one to copy
    Matrix(matrix::Args),
    /// Print the JSON Schema of result.json
    Schema,
    /// Print shell completions
    Completions(completions::Args),
    /// Print the manual page
    Manual,
}

/// Runs the program.
pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| refuse_arguments(&error));
    let exit = dispatch(cli.command).unwrap_or_else(|failure| {
        output::note(&failure.to_string());
        failure.exit
    });
    ExitCode::from(exit as u8)
}

/// The message repeats what was typed, which can hold a password.
fn refuse_arguments(error: &clap::Error) -> ! {
    let message = error.to_string();
    let harmless = output::without_commands(&without_secrets(&message));
    if !error.use_stderr() || harmless == message {
        error.exit()
    }
    output::note(harmless.trim_end());
    std::process::exit(error.exit_code())
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Run(args) => run::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Matrix(args) => matrix::run(args),
        Command::Configure(args) => configure::run(args),
        Command::Report(args) => report::run(args),
        Command::Recommend(args) => recommend::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Check(args) => check::run(args),
        Command::Confirm(args) => confirm::run(args),
        Command::Trace(args) => trace::run(args),
        Command::Powercut(args) => powercut::run(args),
        Command::Schema => output::print(crate::model::record::SCHEMA).map(|()| Exit::Done),
        Command::Completions(args) => completions::run(args),
        Command::Manual => completions::manual(),
    }
}
