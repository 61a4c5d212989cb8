//! What a running server says of itself, and how an engine's folder gets to ask it.

use std::path::{Path, PathBuf};

use super::config::View;
use super::name::named_enum;
use super::systems::System;
use crate::support::failure::{Failure, Result};

/// The user's own client.
pub(crate) trait Client {
    /// Runs it afresh, with `script` as its input. It fails only if the client gives no reply.
    fn run(&mut self, script: &str) -> Result<Reply>;
    /// Waits a moment, for a server that is about to finish something.
    fn pause(&mut self);
}

/// Either text can hold a secret, so neither is ever shown.
pub(crate) struct Reply {
    pub output: String,
    pub errors: String,
    /// What to tell the user if this is not the answer.
    pub failure: Failure,
}

/// The files of a server on this machine, by the paths that it knows them by.
pub(crate) trait Files {
    fn read(&self, file: &Path) -> Result<String, String>;
    /// None where there is no such directory.
    fn names_in(&self, dir: &Path) -> Result<Vec<String>, String>;
    /// In Unix time.
    fn last_change(&self, path: &Path) -> Result<f64, String>;
}

pub(crate) struct Snapshot {
    /// The engine's name. One client can reach several.
    pub engine: &'static str,
    /// Empty if the account may not see it.
    pub version: String,
    pub system: System,
    pub in_force: View,
    /// What the next start or reload brings, if all of that was seen.
    pub next_start: Option<View>,
    /// Without `next_start`, the part of it that the server can tell.
    pub stored: View,
    /// A sign that it differs from the values in force. It counts unless `next_start` is found.
    pub doubt_of_next_start: Option<Gap>,
    pub overrides: Vec<Override>,
    /// `None` for an engine without tables.
    pub tables: Option<Tables>,
    pub failover: Failover,
    pub directories: Vec<Directory>,
    pub identity: Option<Identity>,
    pub gaps: Vec<Gap>,
}

/// A value that some sessions get in place of the server's.
pub(crate) struct Override {
    pub name: String,
    pub value: String,
    pub role: Option<String>,
    pub database: Option<String>,
    /// The statement that removes it.
    pub reset: String,
}

#[derive(Default)]
pub(crate) struct Tables {
    pub count: u64,
    /// Those that are not known to survive a crash.
    pub fragile: Vec<Table>,
}

pub(crate) struct Table {
    /// Its database, its schema if the engine has those, and its own name, each as SQL spells it.
    pub name: Vec<String>,
    /// Such as `unlogged` or `MyISAM`.
    pub kind: String,
    /// To follow "can lose". `None` for a kind that we do not know.
    pub can_lose: Option<&'static str>,
    pub mend: String,
}

#[derive(Default)]
pub(crate) struct Failover {
    /// `None` if there is nothing to fail over to, or that cannot be told from this server.
    pub can_lose_commits: Option<bool>,
    pub summary: String,
    /// What a relaxed setting relies on here, as a sentence.
    pub reliance: Option<String>,
}

/// One that commits depend on.
pub(crate) struct Directory {
    /// Its setting, or its name in the data directory.
    pub name: String,
    /// As the server has it.
    pub path: PathBuf,
    /// Whether each commit waits for it.
    pub holds_the_log: bool,
}

/// What tells the server's process from any other.
pub(crate) struct Identity {
    /// How the name of its program can start.
    pub programs: &'static [&'static str],
    /// In Unix time.
    pub started: f64,
    pub id: ProcessId,
    pub hostname: Option<String>,
}

pub(crate) enum ProcessId {
    /// Of the server, or of processes that it has started.
    OneOf(Vec<u32>),
    InFile(PathBuf),
}

named_enum! {
    /// What an audit can cover.
    enum Part {
        Settings = "settings",
        NextStart = "next-start",
        Tables = "tables",
        Failover = "failover",
        Storage = "storage",
    }
}

/// Something that could change the answer, and was not seen.
#[derive(Clone)]
pub(crate) struct Gap {
    pub part: Part,
    /// For `--accept`: the part's name, unless it is about one setting or database.
    pub name: String,
    pub what: String,
    pub remedy: String,
    /// Statements that go with the remedy, such as a `GRANT`.
    pub statements: Vec<String>,
}

impl Snapshot {
    /// With nothing seen yet.
    pub fn of(engine: &'static str, version: &str, system: System) -> Self {
        let is_in_a_version = |letter: char| letter.is_ascii_digit() || letter == '.';
        Snapshot {
            engine,
            version: version
                .chars()
                .take_while(|&it| is_in_a_version(it))
                .collect(),
            system,
            in_force: View::default(),
            next_start: None,
            stored: View::default(),
            doubt_of_next_start: None,
            overrides: Vec::new(),
            tables: None,
            failover: Failover::default(),
            directories: Vec::new(),
            identity: None,
            gaps: Vec::new(),
        }
    }

    pub fn add_directory(&mut self, name: impl ToString, path: PathBuf, holds_the_log: bool) {
        self.directories.push(Directory {
            name: name.to_string(),
            // Without `.` or a last slash.
            path: path.components().collect(),
            holds_the_log,
        });
    }
}

impl Gap {
    pub fn new(part: Part, what: impl ToString, remedy: impl ToString) -> Self {
        Gap {
            part,
            name: part.to_string(),
            what: what.to_string(),
            remedy: remedy.to_string(),
            statements: Vec::new(),
        }
    }

    /// `what` follows "may not see".
    pub fn needing(part: Part, what: &str, grants: impl IntoIterator<Item = String>) -> Self {
        let what = format!("This account may not see {what}.");
        Gap {
            statements: Vec::from_iter(grants),
            ..Gap::new(part, what, "As an administrator, run:")
        }
    }

    pub fn named(self, name: impl ToString) -> Self {
        let name = name.to_string();
        Gap { name, ..self }
    }
}
