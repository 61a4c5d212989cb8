//! Asking an engine's own program what a config file comes to. It starts no server.

mod file;
mod messages;
mod mysql;
mod other_engines;
mod postgres;

use std::path::Path;

pub(crate) use file::ConfigFile;
pub(crate) use messages::unread;
pub(crate) use mysql::read_next_start;

use super::program::{self, Program};
use crate::model::config::{Config, ConfigSyntax, Server};
use crate::support::failure::Result;

/// The engine, and perhaps its version, that `--for` names.
pub(crate) type Named<'a> = (&'static Server, Option<&'a str>);

/// The program that reads `file`: from `bindir` alone, if that is given.
pub(crate) fn find_program(
    file: &ConfigFile,
    known: &[&'static Server],
    named: Option<Named<'_>>,
    bindir: Option<&Path>,
) -> Result<Program> {
    other_engines::refuse(file, named.map(|(server, _)| server.syntax))?;
    let servers = match named {
        Some((server, _)) => vec![server],
        None => file.likely_servers(known)?,
    };
    let version = named.and_then(|(_, version)| version);
    program::find(&servers, version, file.cluster_version().as_deref(), bindir)
}

/// The values that the settings of these names have under `file`.
pub(crate) fn read(file: &ConfigFile, program: &Program, names: &[&str]) -> Result<Config> {
    let mut config = match (&file.unread, program.server.syntax) {
        (Some(error), _) => Config {
            unseen: vec![messages::unread("The file", &file.path, error)],
            ..Config::default()
        },
        (None, ConfigSyntax::Postgres) => postgres::read(file, program, names)?,
        (None, ConfigSyntax::OptionFile { .. }) => mysql::read(file, program, names)?,
    };
    config.file = file.path.display().to_string();
    config.program = program.path.display().to_string();
    if config.last_file.is_empty() {
        config.last_file.clone_from(&config.file);
    }
    Ok(config)
}
