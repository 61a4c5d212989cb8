//! What an engine's own program says that a config file comes to.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

/// How an engine's server is found, and asked about a config file.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Server {
    pub title: &'static str,
    /// The names that its program goes by, the usual one first.
    pub programs: &'static [&'static str],
    /// What to install.
    pub package: &'static str,
    pub syntax: ConfigSyntax,
}

/// Each has its reader in `servers/config/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ConfigSyntax {
    Postgres,
    OptionFile { is_mariadb: bool },
}

/// No setting, but a state that MySQL keeps in its redo log. It is named as `SHOW STATUS` does.
pub(crate) const REDO_LOG_ENABLED: &str = "Innodb_redo_log_enabled";

#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub file: String,
    /// The one whose end overrides all the others.
    pub last_file: String,
    pub program: String,
    /// Each way in which a server can come to run with this file, the plain start first.
    pub views: Vec<View>,
    /// Where the server keeps what it commits, each with the name of its setting.
    pub directories: Vec<(&'static str, PathBuf)>,
    pub unseen: Vec<Unseen>,
    pub notes: Vec<String>,
}

/// Only the settings that were asked for are here.
#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    /// The group of a further instance, such as `mysqld2`.
    pub instance: Option<String>,
    /// By name, with `_` between words. A setting that this version lacks is absent.
    pub values: BTreeMap<String, String>,
    /// Where each was set, if that is known.
    pub origins: Vec<(String, Origin)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Such as `/etc/my.cnf line 4`.
    Line(String),
    /// Stored by `ALTER SYSTEM` or `SET PERSIST`, which no line in the file overrides.
    Sql,
    CommandLine,
    /// SQL that the server runs by itself, such as `the init_file /etc/init.sql`.
    Script(String),
    /// The server picks it at start-up because of this other setting.
    ImpliedBy(&'static str),
    /// Changed while the server ran, by this statement, which lasts until it stops.
    Runtime(&'static str),
    /// The server does not say.
    Untold,
}

/// Something that could change the answer, and was not read or not judged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Unseen {
    pub what: String,
    /// How to let the audit see it.
    pub remedy: String,
}

impl View {
    /// Empty for a setting that is absent.
    pub fn value(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    /// A later one overrides an earlier.
    pub fn origins_of(&self, name: &str) -> impl Iterator<Item = &Origin> {
        let of_this_name = self.origins.iter().filter(move |(known, _)| known == name);
        of_this_name.map(|(_, origin)| origin)
    }

    /// `None` for the origin of a default.
    pub fn set(&mut self, name: &str, value: impl ToString, origin: Option<Origin>) {
        self.values.insert(name.to_owned(), value.to_string());
        self.origins.extend(origin.map(|it| (name.to_owned(), it)));
    }
}

impl Unseen {
    pub fn new(what: impl ToString, remedy: impl ToString) -> Self {
        Unseen {
            what: what.to_string(),
            remedy: remedy.to_string(),
        }
    }
}

impl Server {
    pub fn is_mariadb(&self) -> bool {
        self.syntax == ConfigSyntax::OptionFile { is_mariadb: true }
    }
}
