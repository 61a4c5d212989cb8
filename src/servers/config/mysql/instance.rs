//! The settings of one server: its option files, then what SQL stored, then its start-up scripts.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::data_dir::{self, STORED_BY_SQL};
use super::help::{Asker, Help, NO_VALUE};
use super::option_files::{Given, OptionFiles};
use super::script;
use crate::model::config::{Config, Origin, REDO_LOG_ENABLED, Unseen, View};
use crate::servers::config::file::ConfigFile;
use crate::servers::config::messages;
use crate::support::failure::{Failure, Result};
use crate::support::{input, units};
use crate::sys;

const LOG_DIR: &str = "innodb_log_group_home_dir";
const FLUSH_METHOD: &str = "innodb_flush_method";
const DEDICATED_SERVER: &str = "innodb_dedicated_server";
/// Where commits go, besides the data directory.
const DIRECTORIES: [&str; 5] = [
    LOG_DIR,
    "innodb_data_home_dir",
    "innodb_undo_directory",
    "innodb_doublewrite_dir",
    "binlog_directory",
];
/// They decide what else is read, or what another setting comes to.
const STEERING: [&str; 5] = [
    "basedir",
    "init_file",
    "persisted_globals_load",
    "innodb",
    DEDICATED_SERVER,
];

#[derive(Clone)]
pub(super) struct Instance {
    pub group: Option<String>,
    /// The options that tell the program which files and groups to read.
    pub files: Vec<OsString>,
    /// In the order in which they override each other.
    pub options: Vec<Given>,
}

impl Instance {
    pub fn with(&self, more: &[Given]) -> Instance {
        Instance {
            options: [&self.options, more].concat(),
            ..self.clone()
        }
    }

    fn last(&self, name: &str) -> Option<&Given> {
        self.options.iter().rfind(|option| option.name() == name)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.last(name)?
            .value
            .as_deref()
            .filter(|it| !it.is_empty())
    }

    pub fn pid_file(&self, data_dir: &Path) -> PathBuf {
        let usual = || sys::host_and_kernel().0 + ".pid";
        data_dir.join(self.value("pid_file").map_or_else(usual, str::to_owned))
    }
}

pub(super) struct Reader<'a> {
    pub file: &'a ConfigFile,
    pub asker: &'a Asker<'a>,
    pub names: &'a [&'a str],
    /// What the program says when it is given no file.
    pub built_in: &'a Help,
    pub files: &'a OptionFiles,
    pub config: Config,
}

pub(super) type Values = BTreeMap<String, String>;

impl Reader<'_> {
    /// Adds the instance's views to the config, and gives its data directory. `None` if the program
    /// stops at a file that we could not read either.
    pub fn read(&mut self, instance: &Instance) -> Result<Option<PathBuf>> {
        let values = match self.values(instance) {
            Err(_) if !self.files.unseen.is_empty() => return Ok(None),
            values => values?,
        };
        let basedir = values.get("basedir").cloned().unwrap_or_default();
        let data_dir = match instance.value("datadir") {
            Some(named) => Path::new(&basedir).join(named),
            None => self.asker.usual_data_dir(&basedir)?,
        };
        self.refuse_unknown_options(instance, &values, &data_dir)?;
        self.note_what_the_server_may_not_read(instance, &data_dir);
        self.add_views(instance, values, &data_dir)?;
        Ok(Some(data_dir))
    }

    /// The view at its start, and another if its scripts then set anything.
    pub fn add_views(
        &mut self,
        instance: &Instance,
        mut values: Values,
        data_dir: &Path,
    ) -> Result<()> {
        let mut instance = instance.clone();
        if self.is_mysql()
            && values
                .get("persisted_globals_load")
                .is_some_and(|it| it == "ON")
        {
            let stored = self.stored_by_sql(&instance, data_dir);
            if !stored.is_empty() {
                instance = instance.with(&stored);
                values = self.values(&instance)?;
            }
        }
        self.note_directories(&instance, &values, data_dir);
        let mut view = self.view(&instance, &values);
        if self.is_mysql() && self.names.contains(&REDO_LOG_ENABLED) {
            let log_dir = data_dir.join(values.get(LOG_DIR).map_or("", String::as_str));
            self.add_redo_log(&mut view, &log_dir);
        }
        self.config.views.push(view);

        let scripted = self.scripts(&instance, &values, data_dir);
        if !scripted.is_empty() {
            let instance = instance.with(&scripted);
            match self.values(&instance) {
                Ok(values) => self.config.views.push(self.view(&instance, &values)),
                Err(_) => self.cannot_see(Unseen::new(
                    "The SQL that the server runs by itself gives a setting a value that it does not know.",
                    "Move its SET statements into the option file.",
                )),
            }
        }
        Ok(())
    }

    fn is_mysql(&self) -> bool {
        !self.asker.program.server.is_mariadb()
    }

    pub fn cannot_see(&mut self, unseen: Unseen) {
        if !self.config.unseen.contains(&unseen) {
            self.config.unseen.push(unseen);
        }
    }

    pub fn refused(&self, why: &str) -> Failure {
        self.file.refused_by(self.asker.program, why)
    }

    /// The options that matter are also given as arguments: those of the files, so that none is
    /// lost if the program skips a file, and the others so that they get their usual spelling.
    pub fn values(&self, instance: &Instance) -> Result<Values> {
        let wanted = || self.names.iter().chain(&DIRECTORIES).chain(&STEERING);
        let options = instance
            .options
            .iter()
            .filter(|it| wanted().any(|name| it.may_set(name)));
        let arguments: Vec<String> = options.map(Given::as_argument).collect();
        let help = self.asker.help(&instance.files, &arguments)?;
        if !help.refusals.is_empty() {
            let known = Vec::from_iter(self.built_in.values.keys().cloned());
            return Err(self.refused(&messages::shown(
                help.refusals.iter().map(String::as_str),
                &known,
            )));
        }
        match help.values.contains_key("innodb_flush_log_at_trx_commit") {
            true => Ok(help.values),
            false => Err(self.refused("it lists no InnoDB settings")),
        }
    }

    fn view(&self, instance: &Instance, values: &Values) -> View {
        let mut view = View {
            instance: instance.group.clone(),
            ..View::default()
        };
        for &name in self.names {
            view.values.extend(
                values
                    .get_key_value(name)
                    .map(|(name, value)| (name.clone(), value.clone())),
            );
            let is_abbreviation = |it: &Given| it.may_set(name) && !values.contains_key(&it.name());
            let setters = instance
                .options
                .iter()
                .filter(|it| it.name() == name || is_abbreviation(it));
            view.origins
                .extend(setters.map(|it| (name.to_owned(), it.origin.clone())));
        }
        let is_logging = binary_log(instance, values).is_some();
        view.values.insert(
            "log_bin".to_owned(),
            if is_logging { "ON" } else { "OFF" }.to_owned(),
        );
        // MySQL picks its flush method only as it starts, and until then says `fsync`.
        if self.is_mysql()
            && instance.last(FLUSH_METHOD).is_none()
            && view
                .values
                .get(FLUSH_METHOD)
                .is_some_and(|it| it == "fsync")
        {
            if !self.asker.program.version.starts_with("8.0.") {
                view.values
                    .insert(FLUSH_METHOD.to_owned(), "O_DIRECT".to_owned());
            } else if values.get(DEDICATED_SERVER).is_some_and(|it| it == "ON") {
                view.values
                    .insert(FLUSH_METHOD.to_owned(), "O_DIRECT_NO_FSYNC".to_owned());
                view.origins
                    .push((FLUSH_METHOD.to_owned(), Origin::ImpliedBy(DEDICATED_SERVER)));
            }
        }
        view
    }

    fn stored_by_sql(&mut self, instance: &Instance, data_dir: &Path) -> Vec<Given> {
        const WHAT: &str = "What SET PERSIST stored overrides this file, and";
        let file = data_dir.join(STORED_BY_SQL);
        // A directory that the file names must be somewhere. The usual one may never have been made.
        let is_reachable = instance
            .value("datadir")
            .map(|_| data_dir.metadata())
            .transpose();
        match is_reachable.and_then(|_| data_dir::stored_by_sql(&file)) {
            Ok(stored) => {
                let note = format!(
                    "What SET PERSIST stored is included, from {}.",
                    messages::path(&file)
                );
                let is_new = !stored.is_empty() && !self.config.notes.contains(&note);
                self.config.notes.extend(is_new.then_some(note));
                stored
            }
            Err(error) => {
                self.cannot_see(messages::unread(WHAT, &file, &error));
                Vec::new()
            }
        }
    }

    fn add_redo_log(&mut self, view: &mut View, log_dir: &Path) {
        match data_dir::is_redo_log_enabled(log_dir) {
            Ok(None) => {}
            Ok(Some(is_enabled)) => {
                let value = if is_enabled { "ON" } else { "OFF" };
                view.values
                    .insert(REDO_LOG_ENABLED.to_owned(), value.to_owned());
            }
            Err(error) => {
                let what = format!(
                    "ALTER INSTANCE can switch the redo log off (SHOW GLOBAL STATUS LIKE '{REDO_LOG_ENABLED}' tells), and its header in"
                );
                self.cannot_see(messages::unread(&what, log_dir, &error));
            }
        }
    }

    fn note_directories(&mut self, instance: &Instance, values: &Values, data_dir: &Path) {
        let named = DIRECTORIES.iter().filter_map(|&name| {
            let dir = values.get(name).filter(|dir| !dir.is_empty())?;
            Some((name, data_dir.join(dir)))
        });
        let of_binary_log = binary_log(instance, values).and_then(|name| Path::new(name).parent());
        let of_binary_log = of_binary_log
            .filter(|it| it.is_absolute())
            .map(|it| ("log_bin", it.to_owned()));
        let is_known = instance.value("datadir").is_some() || data_dir.try_exists().unwrap_or(true);
        let own = is_known.then(|| ("datadir", data_dir.to_owned()));
        self.config
            .directories
            .extend(own.into_iter().chain(named).chain(of_binary_log));
    }

    /// What `init_file` sets at each start, and `init_connect` in each session.
    fn scripts(&mut self, instance: &Instance, values: &Values, data_dir: &Path) -> Vec<Given> {
        let mut scripts: Vec<(String, String)> = Vec::new();
        if let Some(name) = values.get("init_file").filter(|it| !it.is_empty()) {
            let path = data_dir.join(name);
            let title = format!("the init_file {}", messages::path(&path));
            match input::read_at_most(&path, 16 * units::MIB) {
                Ok(sql) => scripts.push((title, String::from_utf8_lossy(&sql).into_owned())),
                Err(error) => self.cannot_see(messages::unread("The init_file", &path, &error)),
            }
        }
        scripts.extend(
            instance
                .value("init_connect")
                .map(|sql| ("init_connect".to_owned(), sql.to_owned())),
        );
        let names = [self.names, &["init_connect"]].concat();
        let mut assignments = Vec::new();
        for (title, sql) in scripts {
            let (found, first_unknown) =
                script::assignments(&sql, &names, &Origin::Script(title.clone()));
            assignments.extend(found);
            if let Some(number) = first_unknown {
                self.cannot_see(Unseen::new(
                    format!("Statement {number} of {title} may change a setting, and only the server can tell."),
                    "Run that statement some other way, or set plain values with SET.",
                ));
            }
        }
        assignments
    }

    /// Root reads a file that the server, as its own user, skips in silence.
    fn note_what_the_server_may_not_read(&mut self, instance: &Instance, data_dir: &Path) {
        let files = self.files;
        let is_in_effect =
            |option: &Given| instance.options.iter().any(|it| it.origin == option.origin);
        let mut lines = files
            .lines
            .iter()
            .filter(|it| self.names.contains(&it.option.name().as_str()));
        let closed = lines
            .find(|it| is_in_effect(&it.option) && sys::is_closed_to_owner_of(&it.file, data_dir));
        if let Some(line) = closed {
            self.cannot_see(messages::closed_to_the_server(&line.file));
        }
    }
}

/// Its name, which may be empty, if it is written at all.
fn binary_log<'a>(instance: &Instance, values: &'a Values) -> Option<&'a str> {
    let value = values.get("log_bin").map(String::as_str)?;
    let is_off = match value {
        NO_VALUE => true,
        // MariaDB prints 0 both for skip-log-bin and for that name.
        "0" => instance.value("log_bin") != Some("0"),
        _ => false,
    };
    (!is_off).then_some(value)
}
