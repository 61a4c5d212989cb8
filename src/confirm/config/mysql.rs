//! `mysqld --verbose --help`, which ends with every setting's value under the option files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use serde_json::Value;

use super::file::ConfigFile;
use super::messages;
use super::program::Program;
use crate::model::config::{Config, Server};
use crate::support::failure::{Failure, Result};

const STORED_BY_SQL: &str = "mysqld-auto.cnf";
const NO_VALUE: &str = "(No default value)";
/// The values that are printed after one of these are not the file's, though it may exit with 0.
const SIGNS_OF_REFUSAL: [&str; 5] = ["[ERROR]", "error:", "Fatal", "is ignored", "Can't "];
/// A plugin that the server has installed in its data directory is unknown without it.
const SIGNS_OF_A_MISSING_PLUGIN: [&str; 5] = [
    "unknown variable",
    "unknown option",
    "shared library",
    "Couldn't load plugin",
    "Can't open the mysql.plugin",
];

pub(super) fn read(file: &ConfigFile, program: &Program, names: &[&str]) -> Result<Config> {
    let options = options_in(file, program)?;
    let mut config = Config::default();
    let mut all = values(file, program, &[], &mut config.notes)?;
    if options.is_empty() {
        config.notes.push("The file sets nothing for this server, so these are its defaults. The server reads [mysqld] and [server], among other sections.".to_owned());
    }
    if program.server == Server::Mysql
        && all
            .get("persisted_globals_load")
            .is_some_and(|it| it == "ON")
    {
        let mut stored = stored_by_sql(last_value(&options, "datadir"), &mut config.notes);
        stored.retain(|name, _| names.contains(&name.as_str()));
        if !stored.is_empty() {
            // The program turns each value into its usual spelling.
            let as_option = |(name, value)| format!("--loose-{name}={value}");
            let overrides: Vec<String> = stored.iter().map(as_option).collect();
            all = values(file, program, &overrides, &mut Vec::new())?;
        }
        config.stored_by_sql = stored.into_keys().collect();
    }
    // Its value is a file's name. MariaDB prints 0 both for skip-log-bin and for that name.
    let is_logging = match all.get("log_bin").map(String::as_str) {
        None | Some(NO_VALUE) => false,
        Some("0") => last_value(&options, "log_bin") == Some("0"),
        Some(_) => true,
    };
    all.insert(
        "log_bin".to_owned(),
        if is_logging { "ON" } else { "OFF" }.to_owned(),
    );
    all.retain(|name, _| names.contains(&name.as_str()));
    config.values = all;
    config.notes.push(match program.server {
        Server::Mariadb => "Not seen: option files that this one does not include, any that it includes and you may not read, options on the server's command line, and what SET GLOBAL has changed.",
        _ => "Not seen: option files that this one does not include, options on the server's command line, and what SET GLOBAL has changed.",
    }.to_owned());
    Ok(config)
}

fn option(name: &str, path: &Path) -> OsString {
    let mut option = OsString::from(format!("--{name}="));
    option.push(path);
    option
}

/// The options that the file gives the server, in order and without their dashes.
fn options_in(file: &ConfigFile, program: &Program) -> Result<Vec<String>> {
    let only_this_file = option("defaults-file", &file.path);
    let output = program.ask(|command| command.arg(only_this_file).arg("--print-defaults"))?;
    let text = String::from_utf8_lossy(&output.stdout).replace('\n', " ");
    Ok(text
        .split(" --")
        .skip(1)
        .map(|it| it.trim().to_owned())
        .collect())
}

fn last_value<'a>(options: &'a [String], wanted: &str) -> Option<&'a str> {
    let mut pairs = options
        .iter()
        .rev()
        .filter_map(|option| option.split_once('='));
    pairs
        .find(|(name, _)| name.replace('-', "_") == wanted)
        .map(|(_, value)| value)
}

fn values(
    file: &ConfigFile,
    program: &Program,
    overrides: &[String],
    notes: &mut Vec<String>,
) -> Result<BTreeMap<String, String>> {
    // Even to print its help, the program makes a file in its data directory and opens tables there.
    let stand_in = tempfile::tempdir().map_err(|error| {
        Failure::broken("cannot make a temporary directory")
            .why(error)
            .remedy("set TMPDIR")
    })?;
    let output = program.ask(|command| {
        command
            .arg(option("defaults-file", &file.path))
            .args(["--verbose", "--help"]);
        let places = ["datadir", "tmpdir", "secure-file-priv"];
        command.args(places.map(|name| option(name, stand_in.path())));
        command.arg("--lc-messages=en_US").args(overrides)
    })?;
    let said = String::from_utf8_lossy(&output.stderr);
    let has = |signs: &[&str], line: &str| signs.iter().any(|sign| line.contains(sign));
    let complaints = said.lines().filter(|line| has(&SIGNS_OF_REFUSAL, line));
    // These are about the stand-in, once the program has become the file's `user`.
    let complaints = complaints.filter(|line| !line.contains(&*stand_in.path().to_string_lossy()));
    let (unknown, refusals): (Vec<&str>, Vec<&str>) =
        complaints.partition(|line| has(&SIGNS_OF_A_MISSING_PLUGIN, line));
    let values = table(&String::from_utf8_lossy(&output.stdout));
    if !refusals.is_empty() {
        return Err(file.refused_by(program, &messages::shown(refusals)));
    }
    if !values.contains_key("innodb_flush_log_at_trx_commit") {
        let why = format!(
            "it lists no InnoDB settings\n{}",
            messages::shown(said.lines().rev())
        );
        return Err(file.refused_by(program, why.trim_end()));
    }
    if !unknown.is_empty() {
        let said = messages::shown(unknown).replace('\n', "; ");
        notes.push(format!(
            "Unless a plugin explains it, the server will not start: {said}"
        ));
    }
    Ok(values)
}

/// The rows below the rule of dashes: a name, spaces, and its value.
fn table(help: &str) -> BTreeMap<String, String> {
    let rows = help
        .lines()
        .skip_while(|line| !line.starts_with("-------"))
        .skip(1);
    let row = |(name, value): (&str, &str)| {
        let value = match value.trim() {
            "TRUE" => "ON",
            "FALSE" => "OFF",
            other => other,
        };
        (name.replace('-', "_"), value.to_owned())
    };
    rows.filter_map(|line| line.split_once(' '))
        .map(row)
        .collect()
}

/// What `SET PERSIST` stored, which is JSON in the data directory.
fn stored_by_sql(datadir: Option<&str>, notes: &mut Vec<String>) -> BTreeMap<String, String> {
    let mut stored = BTreeMap::new();
    let mut read = |dir: &Path| -> std::io::Result<()> {
        dir.read_dir()?;
        let path = dir.join(STORED_BY_SQL);
        if path.try_exists()? {
            // Its errors can quote a value.
            let json = serde_json::from_slice(&std::fs::read(path)?);
            gather(
                &json.map_err(|_| std::io::Error::other("it is not JSON"))?,
                &mut stored,
            );
        }
        Ok(())
    };
    let not_seen = |why: String| {
        format!(
            "What SET PERSIST stored was not seen: {why}. It overrides this file, so look in \
             performance_schema.persisted_variables."
        )
    };
    notes.push(match datadir.map(Path::new) {
        None => not_seen("the file names no datadir".to_owned()),
        Some(dir) if dir.is_relative() => not_seen("the datadir is not a full path".to_owned()),
        Some(dir) => match read(dir) {
            Ok(()) => format!(
                "What SET PERSIST stored is included, from {}.",
                dir.display()
            ),
            Err(error) => not_seen(format!("{}: {error}", dir.join(STORED_BY_SQL).display())),
        },
    });
    stored
}

/// Versions nest them differently, but each is `"name": {"Value": "…"}`.
fn gather(json: &Value, stored: &mut BTreeMap<String, String>) {
    for (name, inner) in json.as_object().into_iter().flatten() {
        match inner["Value"].as_str() {
            Some(value) => drop(stored.insert(name.clone(), value.to_owned())),
            None => gather(inner, stored),
        }
    }
}
