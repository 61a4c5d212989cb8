//! `syncprobe powercut`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Subcommand;

use super::publish::publish;
use crate::cli::results::OutDir;
use crate::judge::power_cuts;
use crate::model::record;
use crate::powercut::rig::{self, Behaviour, Filesystem, Rig, Setup};
use crate::powercut::{self, Simulation};
use crate::support::failure::{Exit, Result};
use crate::support::{names, output, units};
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
    /// Exits 1 if any is missing, torn or stale, and 4 if the writer was stopped normally.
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
    #[command(hide = true, after_help = RIG_HELP)]
    Rig(RigArgs),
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

const RIG_HELP: &str = "\
COMMAND gets $MNT (the filesystem, mode 1777), $DEV (the loop device) and $CTL:
  $CTL stats [NAME]   flushes, dirty_flushes, failed_flushes, hung_flushes,
                      writes, bytes_written, cached_bytes, cut
  $CTL fail N         fail the next N flushes; `fail 0` ends any failing
  $CTL fail-after N   pass N flushes, then fail them all
  $CTL hang           hold the next flush (`hang-after N` passes N first)
  $CTL release        let it go
  $CTL persist        store the drive's cache, even with --lie
  $CTL cut            lose the cache and fail every request
  $CTL remount        end all faults, and mount what survived
Its exit status is passed on, and what it leaves running is killed.";

#[derive(clap::Args)]
struct RigArgs {
    #[arg(long, value_name = "NAME", default_value = "ext4", ignore_case = true)]
    fs: Filesystem,
    /// xfs needs 300MiB, and btrfs 128MiB
    #[arg(long, default_value = "1GiB", value_parser = units::parse_size)]
    size: u64,
    #[arg(long, value_name = "LIST", default_value = "")]
    mount_options: String,
    #[arg(long, value_name = "BYTES", default_value_t = 512)]
    sector: u32,
    /// Microseconds that a flush takes when the cache holds anything
    #[arg(long, value_name = "N", default_value_t = 0)]
    flush_us: u32,
    /// That time swings between one and three times its value, every 4.7 s
    #[arg(long, requires = "flush_us")]
    drift: bool,
    /// The first N such flushes are ten times faster
    #[arg(long, value_name = "N", default_value_t = 0, requires = "flush_us")]
    burst: u64,
    /// Acknowledge flushes at once, and store nothing
    #[arg(long)]
    lie: bool,
    /// Have the device call itself rotational
    #[arg(long)]
    rotational: bool,
    /// Fixes the phase of --drift
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Be the drive's process
    #[arg(long, hide = true)]
    serve: bool,
    /// Be $CTL
    #[arg(long, hide = true)]
    control: Option<PathBuf>,
    #[arg(last = true, required_unless_present = "serve")]
    command: Vec<OsString>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    match args.command {
        Command::Simulate(args) => simulate(args),
        Command::Write { dir, method } => powercut::write(&dir, method),
        Command::Verify { dir, acks, json } => {
            let verification = powercut::verify(&dir, &acks)?;
            output::print(&match json {
                true => record::to_json(&verification),
                false => verification.text(),
            })?;
            Ok(verification.exit())
        }
        Command::Rig(args) => run_rig(args).map(|()| Exit::Done),
    }
}

fn method(name: &str) -> Result<Method, String> {
    let valid: Vec<&str> = Method::ALL.iter().map(|method| method.name()).collect();
    name.parse().map_err(|_| names::suggest(name, &valid))
}

fn simulate(args: SimulateArgs) -> Result<Exit> {
    Rig::check(args.fs)?;
    let out = OutDir::create(args.out.as_deref())?;
    // Small enough for any reader of JSON to keep exact.
    let seed = args.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let Simulation {
        mut record,
        failure,
    } = powercut::simulate(args.fs, &args.mount_options.unwrap_or_default(), seed)?;
    let cuts = record
        .power_cuts
        .as_ref()
        .expect("a simulation records its cuts");
    let (verdict, exit) = power_cuts::judge(cuts, record.run.ended);
    record.verdict = verdict;
    publish(&mut record, out.path(), args.json)?;
    failure.map_or(Ok(exit), Err)
}

fn run_rig(args: RigArgs) -> Result<()> {
    if args.serve {
        return rig::serve_drive(args.size);
    }
    if let Some(socket) = args.control {
        return output::print(&rig::control_rig(&socket, &args.command)?);
    }
    let setup = Setup {
        filesystem: args.fs,
        size: args.size,
        sector_size: args.sector,
        rotational: Some(args.rotational),
    };
    let behaviour = Behaviour {
        flush_us: args.flush_us.into(),
        drift: args.drift,
        burst: args.burst,
        lie: args.lie,
        seed: args.seed.unwrap_or_else(|| fastrand::u64(..)),
    };
    std::process::exit(rig::run_on_rig(
        setup,
        behaviour,
        &args.mount_options,
        &args.command,
    )?)
}
