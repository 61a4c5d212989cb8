//! Rules for the settings that can lose acknowledged commits or corrupt data.
//!
//! A value is safe only if it is listed as safe.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::config::{Server, View};
use crate::model::live::{Client, Files, Snapshot};
use crate::support::failure::Result;

/// What `audit` knows of one engine.
pub(crate) struct Rules {
    pub rules: &'static [Rule],
    /// Settings that are read only to tell whether another matters, or how much.
    pub context: &'static [&'static str],
    /// What stands between a name and its value in a config file.
    pub assigns_with: &'static str,
    /// The statement that makes a running server take a value, given the name and the value.
    pub apply: fn(&str, &str) -> String,
    /// `None` if it has no program that says what a file comes to.
    pub of_file: Option<FileRules>,
    pub of_server: ServerRules,
}

/// For `audit CONFIG`.
pub(crate) struct FileRules {
    pub server: Server,
    /// The statement that forgets what SQL has stored for the setting of this name.
    pub reset: fn(&str) -> String,
    /// The step of running the statement of [`Rules::apply`].
    pub applying: fn(&str) -> String,
    /// The step that takes its place if the old value was on the command line.
    pub restarting_with_other_options: &'static str,
    /// Where in a file a new line overrides all others, given the instance's group if there is one.
    pub end_of: fn(&str, Option<&str>) -> String,
}

/// For `audit -- CLIENT`.
pub(crate) struct ServerRules {
    /// Engines with the same clients are asked in the same way.
    pub clients: &'static [&'static str],
    /// Given the names of the settings. It must only read.
    pub ask: fn(&mut dyn Client, &[&str]) -> Result<Snapshot>,
    /// Finds what the next start brings, for an engine that can neither tell it nor has `of_file`.
    /// It is given the Unix time at which the server's process began.
    pub read_config: Option<fn(&dyn Files, f64, &mut Snapshot)>,
    /// The statements that give a setting a value for good, whatever the config file says.
    pub store: fn(&Rule, &str, &Snapshot) -> Vec<String>,
    /// What the first of those is called, and where it keeps the value.
    pub stored_by: &'static str,
    /// Whether the statement of [`Rules::apply`] only reads the files again.
    pub applies_by_reloading: bool,
}

impl Rules {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let judged = self.rules.iter().map(|rule| rule.name);
        judged.chain(self.context.iter().copied())
    }

    pub fn line(&self, name: &str, value: &str) -> String {
        format!("{name}{}{value}", self.assigns_with)
    }
}

pub(crate) struct Rule {
    pub name: &'static str,
    /// Given the value in lower case.
    pub judge: fn(&str, &Subject) -> Standing,
    /// A value that `judge` passes is then judged by the calls that it leads to.
    pub chooses_a_call: bool,
    pub safe_value: for<'a> fn(&Subject<'a>) -> &'a str,
    pub needs_restart: bool,
    /// What was written under the unsafe value has yet to be synced.
    pub leaves_writes_unsynced: bool,
    /// What else is left to do once the server runs with the safe value.
    pub afterwards: Option<&'static str>,
    /// Every version has it, so without its value something has gone wrong.
    pub is_always_there: bool,
    /// Some deployments relax it on purpose, and count on their replicas.
    pub is_left_to_replicas: bool,
    /// For what no line in a file can mend.
    pub own_remedy: Option<fn() -> Remedy>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Remedy {
    /// The line to put instead.
    pub line: String,
    /// Where it belongs.
    pub place: String,
    /// The statement that must be run too, if the value was stored by SQL.
    pub reset: Option<String>,
    /// The statement that makes a running server take the value. Without one, it must restart.
    pub apply: Option<String>,
    /// All that is to be done after putting the line, in order and in words.
    pub steps: Vec<String>,
    /// Only from a record.
    pub price: Option<String>,
}

pub(crate) enum Standing {
    Safe,
    /// What can be lost, to follow "can lose".
    Loses(String),
    Unknown,
}

/// One way in which a server can come to run.
pub(crate) struct Subject<'a> {
    pub engine: &'static str,
    pub major_version: u32,
    pub view: &'a View,
    pub advised: &'a BTreeMap<String, String>,
}

impl Subject<'_> {
    pub fn value(&self, name: &str) -> &str {
        self.view.value(name)
    }
}

pub(crate) fn listed(value: &str, safe: &[&str], losing: &[&str], loses: &str) -> Standing {
    if safe.contains(&value) {
        Standing::Safe
    } else if losing.contains(&value) {
        Standing::Loses(loses.to_owned())
    } else {
        Standing::Unknown
    }
}

pub(crate) fn must_be_on(value: &str, loses: &str) -> Standing {
    listed(value, &["on"], &["off"], loses)
}

pub(crate) fn must_be_off(value: &str, loses: &str) -> Standing {
    listed(value, &["off"], &["on"], loses)
}

pub(crate) const TORN_PAGES: &str =
    "any data page that a power cut leaves half written, since recovery has no copy of it";

/// What most rules have in common.
pub(crate) const USUAL: Rule = Rule {
    name: "",
    judge: |_, _| Standing::Unknown,
    safe_value: |_| "ON",
    chooses_a_call: false,
    needs_restart: false,
    leaves_writes_unsynced: false,
    afterwards: None,
    is_always_there: true,
    is_left_to_replicas: false,
    own_remedy: None,
};

/// A value that no rule knows may be the rest of a mistyped line, and so hold a password.
pub(crate) fn may_be_shown(value: &str) -> bool {
    const OTHER_ENGINES: &[&str] = &[
        "aria",
        "columnstore",
        "connect",
        "federated",
        "mroonga",
        "ndb",
        "ndbcluster",
        "rocksdb",
        "s3",
        "spider",
        "tokudb",
    ];
    value.parse::<u8>().is_ok()
        || value.parse::<crate::Method>().is_ok()
        || OTHER_ENGINES.contains(&value.to_lowercase().as_str())
}
