//! `syncprobe audit`.

mod args;
mod file;
mod server;
mod volumes;

use crate::support::failure::{Exit, Result};

pub(super) use args::Args;

pub(super) fn run(args: Args) -> Result<Exit> {
    match &args.config {
        Some(path) => file::run(path, &args),
        None => server::run(&args),
    }
}
