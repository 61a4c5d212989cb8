//! `syncprobe configure`.

mod answers;
pub(super) mod catalogues;
mod render;

use std::path::PathBuf;

use crate::support::failure::{Exit, Result};
use crate::support::output;
use answers::{Config, Request};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Probe this C compiler, such as "ccache gcc" or "zig cc -target aarch64-macos"
    #[arg(long, value_name = "COMMAND")]
    cc: Option<String>,
    /// Probe for this Rust target, such as x86_64-pc-windows-gnu
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Answer the probes of this catalogue instead of the built-in ones
    #[arg(long, value_name = "FILE")]
    probes: Option<PathBuf>,
    /// How to print the answers
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A table
    Text,
    /// The same fields as the JSON
    Toml,
    /// The `build` object of a record
    Json,
    /// A C header in the style of autoconf's config.h
    Header,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let request = Request {
        command: args.cc.as_deref(),
        target: args.target.as_deref(),
        catalogue: args.probes.as_deref(),
    };
    let config = if request == Request::default() {
        Config::built_in()
    } else {
        Config::probe(&request)?
    };
    output::print(&match args.format {
        Format::Text => config.table(),
        Format::Toml => config.toml(),
        Format::Json => config.json(),
        Format::Header => config.header(),
    })?;
    Ok(Exit::Done)
}
