//! `postgres -C`, which reads the file, its includes and what `ALTER SYSTEM` stored.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use super::file::ConfigFile;
use super::messages;
use super::program::Program;
use crate::model::config::Config;
use crate::support::failure::Result;

const STORED_BY_SQL: &str = "postgresql.auto.conf";

pub(super) fn read(file: &ConfigFile, program: &Program, names: &[&str]) -> Result<Config> {
    let value_of = |name: &str| -> Result<Option<String>> {
        let mut config_file = OsString::from("--config-file=");
        config_file.push(&file.path);
        // Root may run it only with -C first. A data_directory in the file overrides -D.
        let output = program.ask(|command| {
            let command = command
                .args(["-C", name, "--lc-messages=C"])
                .arg(config_file);
            command.arg("-D").arg(file.dir())
        })?;
        let said = String::from_utf8_lossy(&output.stderr);
        if output.status.success() {
            return Ok(Some(
                String::from_utf8_lossy(&output.stdout)
                    .trim_end()
                    .to_owned(),
            ));
        }
        let is_not_in_this_version = format!("unrecognized configuration parameter \"{name}\"");
        if said.trim_end().ends_with(&is_not_in_this_version) {
            return Ok(None);
        }
        // A DETAIL or a HINT can hold a value without quotes.
        let is_further = |line: &&str| line.contains("DETAIL:") || line.contains("HINT:");
        Err(file.refused_by(
            program,
            &messages::shown(said.lines().filter(|it| !is_further(it))),
        ))
    };
    let mut config = Config::default();
    let data_directory = value_of("data_directory")?.unwrap_or_default();
    for &name in names {
        config
            .values
            .extend(value_of(name)?.map(|value| (name.to_owned(), value)));
    }
    note_what_sql_stored(&mut config, &Path::new(&data_directory).join(STORED_BY_SQL));
    config.notes.push(
        "Not seen: options on the server's command line, and what ALTER DATABASE, ALTER ROLE or a \
         session sets, such as synchronous_commit."
            .to_owned(),
    );
    Ok(config)
}

/// The server skips this file in silence if it cannot open it.
fn note_what_sql_stored(config: &mut Config, path: &Path) {
    let place = path.display();
    config.notes.push(match std::fs::read(path) {
        Ok(bytes) => {
            let text = String::from_utf8_lossy(&bytes).to_lowercase();
            let names = text
                .lines()
                .filter_map(|line| line.split(['=', ' ']).next());
            let asked = names.filter(|name| config.values.contains_key(*name));
            config.stored_by_sql = asked.map(str::to_owned).collect();
            format!("What ALTER SYSTEM stored is included, from {place}.")
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => format!(
            "What ALTER SYSTEM stored was not seen: there is no {place}. It overrides this file, \
             so audit the one that the server uses, on its own machine."
        ),
        Err(error) => format!(
            "What ALTER SYSTEM stored was not seen: {place}: {error}. It overrides this file, so \
             audit again as the server's user."
        ),
    });
}
