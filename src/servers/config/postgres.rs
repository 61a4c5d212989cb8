//! `postgres -C`, which reads the file, its includes and what `ALTER SYSTEM` stored.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::file::{ConfigFile, unless_absent};
use super::messages;
use crate::model::config::{Config, Origin, Unseen, View};
use crate::servers::program::Program;
use crate::support::failure::{Failure, Result};
use crate::sys::child;

const MAIN_FILE: &str = "postgresql.conf";
const STORED_BY_SQL: &str = "postgresql.auto.conf";
const LAST_COMMAND_LINE: &str = "postmaster.opts";
/// The program says this of an optional file that it cannot open, whatever the cause.
const SKIPPING: &str = "skipping missing configuration file \"";

struct Reader<'a> {
    file: &'a ConfigFile,
    program: &'a Program,
    /// A `data_directory` in the file overrides it.
    data_dir: PathBuf,
    skipped: BTreeSet<PathBuf>,
}

enum Trouble {
    Unseen(Unseen),
    Failure(Failure),
}

pub(super) fn read(file: &ConfigFile, program: &Program, names: &[&str]) -> Result<Config> {
    let mut reader = Reader {
        file,
        program,
        data_dir: cluster_started_with(file).unwrap_or(file.dir().to_owned()),
        skipped: BTreeSet::new(),
    };
    let mut config = Config::default();
    match reader.read(names, &mut config) {
        Ok(()) => {}
        Err(Trouble::Unseen(unseen)) => config.unseen.push(unseen),
        Err(Trouble::Failure(failure)) => return Err(failure),
    }
    for path in reader.skipped {
        let unseen = match unless_absent(std::fs::read(&path)) {
            Ok(None) => continue,
            Ok(Some(_)) => messages::closed_to_the_server(&path),
            Err(error) => messages::unread(title_of(&path), &path, &error),
        };
        config.unseen.push(unseen);
    }
    config.unseen.dedup();
    config.notes.push(
        "No config shows what ALTER DATABASE, ALTER ROLE or a session sets, such as \
         synchronous_commit, nor whether a running server has been reloaded."
            .to_owned(),
    );
    Ok(config)
}

fn title_of(path: &Path) -> &'static str {
    match path.ends_with(STORED_BY_SQL) {
        true => "What ALTER SYSTEM stored overrides this file, and",
        false => "The included file",
    }
}

/// The cluster of `PGDATA`, if it was given this file from outside, as in a container.
fn cluster_started_with(file: &ConfigFile) -> Option<PathBuf> {
    let dir = PathBuf::from(std::env::var_os("PGDATA")?);
    let is_outside = !file.dir().join("PG_VERSION").exists();
    let may_name_it = match unless_absent(std::fs::read_to_string(dir.join(LAST_COMMAND_LINE))) {
        Ok(options) => options?.contains(file.path.to_str()?),
        Err(_) => true,
    };
    (is_outside && may_name_it).then_some(dir)
}

impl Reader<'_> {
    fn read(&mut self, names: &[&str], config: &mut Config) -> Result<(), Trouble> {
        let data_dir = self.value_of("data_directory", &[])?.unwrap_or_default();
        let data_dir = PathBuf::from(data_dir);
        let mut plain = self.view(names, &[])?;
        config.unseen.extend(larger_config(self.file));
        self.note_what_the_server_skips(&data_dir);

        let mut read_in_data_dir = |what: &str, name: &str| {
            let path = data_dir.join(name);
            let bytes = unless_absent(std::fs::read(&path));
            let bytes =
                bytes.inspect_err(|error| config.unseen.push(messages::unread(what, &path, error)));
            bytes.map(|bytes| bytes.map(|it| String::from_utf8_lossy(&it).into_owned()))
        };
        let stored = read_in_data_dir(title_of(Path::new(STORED_BY_SQL)), STORED_BY_SQL);
        let last_start = match stored {
            Ok(_) => read_in_data_dir("The server's last command line in", LAST_COMMAND_LINE),
            Err(_) => Ok(None),
        };
        let is_named = data_dir != self.file.dir();
        if is_named || !matches!(data_dir.join("PG_VERSION").try_exists(), Ok(false)) {
            match data_dir.metadata() {
                Ok(_) => config
                    .directories
                    .push(("data_directory", data_dir.clone())),
                Err(error) => {
                    (config.unseen).push(messages::unread("The data directory", &data_dir, &error))
                }
            }
        }
        let stored = stored.ok().flatten();
        let place = messages::path(&data_dir.join(STORED_BY_SQL));
        config.notes.extend(
            stored
                .as_ref()
                .map(|_| format!("What ALTER SYSTEM stored is included, from {place}.")),
        );
        if config.directories.is_empty() && stored.is_none() && !is_named {
            config.notes.push(
                "The file names no data_directory and lies in none, so it is judged by itself."
                    .to_owned(),
            );
        }
        let stored = stored.unwrap_or_default().to_lowercase();
        let stored = stored
            .lines()
            .filter_map(|line| line.trim().split(['=', ' ', '\t']).next());
        plain
            .origins
            .extend(stored.map(|name| (name.to_owned(), Origin::Sql)));

        let options = last_start
            .ok()
            .flatten()
            .map(|line| options_in(&line))
            .unwrap_or_default();
        let as_started =
            (!options.is_empty()).then(|| self.as_started(names, &options, &plain, &data_dir));
        // What it was last started with may be what lets it start.
        let can_start = self.refuse_what_cannot_start(&options);
        config.views.push(plain);
        config.views.extend(as_started.transpose()?);
        can_start
    }

    fn as_started(
        &mut self,
        names: &[&str],
        options: &[String],
        plain: &View,
        data_dir: &Path,
    ) -> Result<View, Trouble> {
        let unjudged = |why: String, remedy: &str| {
            let path = messages::path(&data_dir.join(LAST_COMMAND_LINE));
            Trouble::Unseen(Unseen::new(
                format!("The server's last command line, in {path}, {why}."),
                remedy,
            ))
        };
        const RESTART: &str = "Move those options into the config, and stop and start the server.";
        let line = options.join(" ").to_lowercase().replace('-', "_");
        if options.iter().any(|option| option.starts_with("-o")) {
            return Err(unjudged("passes options on with -o".to_owned(), RESTART));
        }
        if let Some(other) = other_config_file(options, self.file) {
            return Err(unjudged(
                format!("names the config {}", messages::path(&other)),
                "Audit that file.",
            ));
        }
        let mut view = self.view(names, options).map_err(|trouble| match trouble {
            Trouble::Failure(_) => unjudged("is one that this version refuses".to_owned(), RESTART),
            unseen => unseen,
        })?;
        view.origins.clone_from(&plain.origins);
        for &name in names {
            let is_set = line.contains(&format!("{name}="))
                || (name == "fsync" && options.iter().any(|option| option == "-F"))
                || view.values.get(name) != plain.values.get(name);
            view.origins
                .extend(is_set.then(|| (name.to_owned(), Origin::CommandLine)));
        }
        Ok(view)
    }

    /// The server checks these against each other only after `-C` has answered.
    fn refuse_what_cannot_start(&mut self, options: &[String]) -> Result<(), Trouble> {
        let (file, program) = (self.file, self.program);
        let refuse = |why: &str| Err(Trouble::Failure(file.refused_by(program, why)));
        let mut value = |name| self.value_of(name, options).map(Option::unwrap_or_default);
        if value("wal_level")? == "minimal" {
            for name in ["max_wal_senders", "archive_mode", "summarize_wal"] {
                if !["", "0", "off"].contains(&value(name)?.as_str()) {
                    return refuse(&format!(
                        "with wal_level = minimal, {name} must be 0 or off"
                    ));
                }
            }
        }
        let mut number = |name| value(name).map(|it| it.parse::<u32>().unwrap_or(0));
        let reserved = number("superuser_reserved_connections")? + number("reserved_connections")?;
        match reserved < number("max_connections")? {
            true => Ok(()),
            false => refuse("the reserved connections must be fewer than max_connections"),
        }
    }

    fn view(&mut self, names: &[&str], options: &[String]) -> Result<View, Trouble> {
        let mut view = View::default();
        for &name in names {
            let value = self.value_of(name, options)?;
            view.values
                .extend(value.map(|value| (name.to_owned(), value)));
        }
        Ok(view)
    }

    /// Root reads an optional file that the server, as its own user, skips.
    fn note_what_the_server_skips(&mut self, data_dir: &Path) {
        let output = (self.program)
            .ask(|command| child::as_owner_of(data_dir, self.question(command, "fsync", &[])));
        // That user may be unable to read a draft in root's own directory, which is no fault.
        if let Ok(output) = output {
            self.note_skipped(&output.stderr);
        }
    }

    fn note_skipped(&mut self, said: &str) {
        let skipped = said
            .lines()
            .filter_map(|line| line.split_once(SKIPPING)?.1.strip_suffix('"'));
        self.skipped.extend(skipped.map(PathBuf::from));
    }

    fn question<'c>(
        &self,
        command: &'c mut Command,
        name: &str,
        options: &[String],
    ) -> &'c mut Command {
        let mut config_file = OsString::from("--config-file=");
        config_file.push(&self.file.path);
        // Root may run it only with -C first. Ours come again last, where they override `options`.
        command.args(["-C", name]).args(options);
        command.args(["-C", name, "--lc-messages=C", "--log-min-messages=warning"]);
        command.arg(config_file).arg("-D").arg(&self.data_dir)
    }

    /// `None` for a setting that this version lacks.
    fn value_of(&mut self, name: &str, options: &[String]) -> Result<Option<String>, Trouble> {
        let output = (self.program).ask(|command| self.question(command, name, options));
        let output = output.map_err(Trouble::Failure)?;
        let said = output.stderr;
        self.note_skipped(&said);
        if output.status == Some(0) {
            return Ok(Some(output.stdout.trim_end().to_owned()));
        }
        let is_not_in_this_version = format!("unrecognized configuration parameter \"{name}\"");
        if said.trim_end().ends_with(&is_not_in_this_version) {
            return Ok(None);
        }
        // A DETAIL, a HINT or a value's second line can hold a value without quotes.
        let is_complaint = |line: &&str| {
            let is_first = ["LOG:  ", "FATAL:  ", "ERROR:  ", "postgres: "]
                .iter()
                .any(|it| line.contains(it));
            is_first && !line.contains(SKIPPING)
        };
        let complaints = said.lines().filter(is_complaint);
        let why = messages::shown(complaints.clone(), &self.known_settings());
        Err(
            match complaints
                .clone()
                .any(|line| line.ends_with("Permission denied"))
            {
                true => Trouble::Unseen(Unseen::new(
                    format!(
                        "A part of the config could not be read: {}.",
                        why.lines().next().unwrap_or_default()
                    ),
                    "You lack the permission: audit again as the server's user or as root.",
                )),
                false => Trouble::Failure(self.file.refused_by(self.program, &why)),
            },
        )
    }

    fn known_settings(&self) -> Vec<String> {
        let output = self.program.ask(|command| command.arg("--describe-config"));
        let table = output
            .map(|output| output.stdout)
            .unwrap_or_default()
            .to_lowercase();
        Vec::from_iter(
            table
                .lines()
                .filter_map(|row| Some(row.split_once('\t')?.0.to_owned())),
        )
    }
}

/// The server writes its own path, and then each argument in quotes, with no escapes.
fn options_in(command_line: &str) -> Vec<String> {
    let line = command_line.trim_end();
    let arguments = line
        .split_once(" \"")
        .map(|(_, rest)| rest.strip_suffix('"').unwrap_or(rest));
    Vec::from_iter(
        arguments
            .into_iter()
            .flat_map(|it| it.split("\" \""))
            .map(str::to_owned),
    )
}

/// The file that the server used, if `file` only has the usual name. One of another name is taken
/// to be meant for a later start.
fn other_config_file(options: &[String], file: &ConfigFile) -> Option<PathBuf> {
    let mut named = options.iter().filter_map(|option| {
        let (name, path) = option.split_once('=')?;
        (name.replace('-', "_").ends_with("config_file")).then(|| PathBuf::from(path))
    });
    let used = named.next_back().filter(|path| path.is_absolute())?;
    let is_another = used.canonicalize().ok() != file.path.canonicalize().ok();
    (is_another && file.path.ends_with(MAIN_FILE)).then_some(used)
}

/// If `file` is only a part of a config, whose other parts can override it.
fn larger_config(file: &ConfigFile) -> Option<Unseen> {
    let own_name = file.path.file_name()?.to_str()?;
    let includes_it = |dir: &Path| {
        let main = Some(dir.join(MAIN_FILE)).filter(|_| own_name != MAIN_FILE)?;
        let text = match unless_absent(std::fs::read(&main)) {
            Ok(bytes) => String::from_utf8_lossy(&bytes?).into_owned(),
            Err(error) => return Some(messages::unread("The main config", &main, &error)),
        };
        let folder = file.dir().file_name()?.to_str()?;
        let names_it =
            |line: &str| line.contains(own_name) || (dir != file.dir() && line.contains(folder));
        let mut lines = text.lines().map(str::trim_start);
        let is_a_part =
            own_name == STORED_BY_SQL || lines.any(|it| it.starts_with("include") && names_it(it));
        is_a_part.then(|| {
            let what = format!("This file is only a part of {}.", main.display());
            Unseen::new(what, "Audit that file, which covers this one too.")
        })
    };
    file.dir().ancestors().take(2).find_map(includes_it)
}
