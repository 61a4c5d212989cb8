//! `syncprobe configure`.

mod answers;
mod render;
mod scratch;

use std::path::{Path, PathBuf};

use crate::configure::toolchain::variables;
use crate::store;
use crate::support::failure::{Exit, Result};
use crate::support::file_kind::FileKind;
use crate::support::names::suggest;
use crate::support::output;
use crate::support::text::one_line;
use answers::Request;

const CMAKE_MODULE: &str = include_str!("Syncprobe.cmake");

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
    /// With --probes, answer the built-in probes too
    #[arg(long)]
    builtin: bool,
    /// Start each macro or CMake variable with this
    #[arg(long, value_name = "NAME_")]
    prefix: Option<String>,
    /// Write to FILE, unless it already holds the same; may be given more than once
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// How to write the answers [default: what the name of FILE implies, or text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// With -o, print each file that the answers rest on, for a build to watch
    #[arg(long, requires = "output")]
    list_inputs: bool,
    /// Write the CMake module, which runs this command for CMake's toolchain, instead of answers
    #[arg(long, conflicts_with_all = ["cc", "target", "probes", "builtin", "prefix", "format", "list_inputs", "assigned"])]
    cmake_module: bool,
    /// A value for CC, CFLAGS, CPPFLAGS, LDFLAGS or LIBS, in place of the environment's
    #[arg(value_name = "NAME=VALUE", value_parser = assignment)]
    assigned: Vec<(String, String)>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A table
    Text,
    /// The same fields as the JSON
    Toml,
    /// The platform's answer, which report, check and recommend take as a RESULT
    Json,
    /// A C header in the style of autoconf's config.h
    #[value(alias = "h")]
    Header,
    /// Variables for CMake's include()
    Cmake,
}

fn assignment(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if variables::NAMES.contains(&name) => Ok((name.into(), value.into())),
        Some((name, _)) => Err(suggest(name, variables::NAMES)),
        None => Err("write it as CC=clang, or give a catalogue with --probes".to_owned()),
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    if args.cmake_module {
        write_each(&args.output, |_| (Format::Cmake, CMAKE_MODULE.to_owned()))?;
        return Ok(Exit::Done);
    }
    let config = answers::find(&Request {
        command: args.cc.as_deref(),
        target: args.target.as_deref(),
        assigned: &args.assigned,
        catalogue: args.probes.as_deref(),
        builtin: args.builtin,
        prefix: args.prefix.as_deref().unwrap_or_default(),
        wants_inputs: args.list_inputs,
    })?;
    write_each(&args.output, |file| {
        let implied = || clap::ValueEnum::from_str(file.extension()?.to_str()?, true).ok();
        let format = args.format.or_else(implied).unwrap_or(Format::Text);
        let text = match format {
            Format::Text => render::table(&config),
            Format::Toml => render::toml(&config),
            Format::Json => render::json(&config),
            Format::Header => config.header(),
            Format::Cmake => config.cmake(),
        };
        (format, text)
    })?;
    if args.list_inputs {
        let line = |file: &PathBuf| one_line(&file.to_string_lossy()) + "\n";
        output::print_document(&config.inputs.iter().map(line).collect::<String>())?;
    }
    for warning in config.warnings() {
        output::wrapped_note("warning: ", &warning);
    }
    Ok(Exit::Done)
}

/// With no file, or for `-`, it prints.
fn write_each(files: &[PathBuf], text_for: impl Fn(&Path) -> (Format, String)) -> Result<()> {
    let standard_output = [PathBuf::from("-")];
    for file in if files.is_empty() {
        &standard_output
    } else {
        files
    } {
        match (*file == standard_output[0], text_for(file)) {
            (true, (Format::Text, table)) => output::print(&table)?,
            // A checksum would be a field that the TOML lacks.
            (true, (Format::Json, json)) => output::print_document(&json)?,
            (true, (_, text)) => store::print(FileKind::Answers, &text)?,
            (false, (_, text)) => store::write_config(file, &text)?,
        }
    }
    Ok(())
}
