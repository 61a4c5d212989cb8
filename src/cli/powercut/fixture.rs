//! `syncprobe powercut rig`: the hidden test fixture, and the helper processes of every rig.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::powercut::rig::{self, Behaviour, Filesystem, Setup};
use crate::support::failure::Result;
use crate::support::{output, units};

pub(super) const HELP: &str = "\
COMMAND gets $MNT (the filesystem, mode 1777), $DEV (the loop device) and $CTL:
  $CTL stats [NAME]   flushes, hung_flushes, writes, bytes_written, cut
  $CTL fail N         fail the next N flushes; `fail 0` ends any failing
  $CTL fail-after N   pass N flushes, then fail them all
  $CTL hang           hold the next flush
  $CTL release        let it go
  $CTL persist        store the drive's cache, even with --lie
  $CTL cut            lose the cache and fail every request
  $CTL remount        end all faults, and mount what survived
Its exit status is passed on, and what it leaves running is killed.";

#[derive(clap::Args)]
pub(super) struct Args {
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
    /// Be the process that ends the others if the rig's owner is killed
    #[arg(long, hide = true)]
    guard: bool,
    /// Be $CTL
    #[arg(long, hide = true)]
    control: Option<PathBuf>,
    #[arg(last = true, required_unless_present_any = ["serve", "guard"])]
    command: Vec<OsString>,
}

pub(super) fn run(args: Args) -> Result<()> {
    if args.serve {
        return rig::serve_drive(args.size);
    }
    if args.guard {
        return rig::guard_rig();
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
