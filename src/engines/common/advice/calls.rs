//! The calls that an engine makes for a commit, and what follows from their promises.
//!
//! Each engine states its own once, for every OS and setting, in its function `calls`. Settings
//! that only leave a sync out are not stated there: the advice pins them, and `audit` has a rule
//! for each.

use std::collections::BTreeMap;

use super::storage::Storage;
use crate::Method;
use crate::model::promise::call_name;
use crate::model::record::{Durability, Kind};
use crate::model::systems::System::{self, *};

/// The systems for which every engine's source has been read.
pub(crate) const USUAL_SYSTEMS: &[System] =
    &[Linux, Macos, Windows, FreeBsd, NetBsd, OpenBsd, Illumos];

/// Settings by name. One that is left out has the engine's default.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a>(pub &'a BTreeMap<String, String>);

impl Values<'_> {
    /// In lower case, and empty for the default.
    pub fn get(self, name: &str) -> String {
        (self.0.get(name)).map_or(String::new(), |value| value.to_lowercase())
    }

    pub fn is_on(self, name: &str) -> bool {
        ["on", "true"].contains(&self.get(name).as_str())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Calls {
    /// What a commit waits for.
    pub log: Method,
    /// For the files that take over from the log.
    pub data_files: Method,
    pub binary_log: Option<Method>,
    pub(crate) names: Vec<NameChange>,
    pub(crate) other_builds: Option<OtherBuilds>,
}

/// Making, renaming or removing a file on which commits depend.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NameChange {
    /// Such as `the removal of its journal`.
    pub what: &'static str,
    pub directory: DirectorySync,
    pub then: Then,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DirectorySync {
    NotMade,
    /// The engine stops if this call fails.
    Required(Method),
    /// It carries on if this call fails.
    Tried(Method),
}

/// What the engine does next, before it acknowledges a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Then {
    /// That stores the file's name too, on the filesystems whose promise we know.
    SyncsThatFile,
    SyncsAnotherFile,
    Nothing,
}

/// Builds that make another call in place of `log`. A record does not show which is used.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OtherBuilds {
    pub call: Method,
    pub warning: &'static str,
}

/// Why an engine's commits cannot be called durable. Each holds a clause.
pub(crate) enum Flaw {
    NotDurable(String),
    DoesNotRun(String),
    Unknown(String),
}

impl DirectorySync {
    pub fn call(self) -> Option<Method> {
        match self {
            DirectorySync::NotMade => None,
            DirectorySync::Required(call) | DirectorySync::Tried(call) => Some(call),
        }
    }
}

impl Calls {
    /// One call for every file, and no names.
    pub(crate) fn only(method: Method) -> Self {
        Calls {
            log: method,
            data_files: method,
            binary_log: None,
            names: Vec::new(),
            other_builds: None,
        }
    }

    /// The calls on files, the log's first.
    pub fn on_files(&self) -> impl Iterator<Item = Method> + use<> {
        [self.log, self.data_files]
            .into_iter()
            .chain(self.binary_log)
    }

    pub(crate) fn flaws(&self, storage: Storage, title: &str) -> Vec<Flaw> {
        let call = |method| call_name(storage.system(), method);
        let mut flaws = Vec::new();
        if let Some(weak) = self.on_files().find(|&it| storage.promises_too_little(it)) {
            let does = match weak == self.log {
                true => "commits",
                false => "syncs some files",
            };
            flaws.push(Flaw::NotDurable(format!(
                "it {does} with {}, and {}. Turn the drive's write cache off, or use a drive whose \
                 cache survives power loss; then measure with --cache protected",
                call(weak),
                storage.promise(weak).because
            )));
        } else if storage.refuses(self.log) {
            flaws.push(Flaw::NotDurable(format!(
                "it needs {}, which this volume refuses. Keep the data on another volume",
                call(self.log)
            )));
        } else {
            let is_unknown = |&it: &Method| storage.durability(it) == Durability::Unknown;
            flaws.extend(
                self.on_files()
                    .find(is_unknown)
                    .map(|it| unpromised(storage, it)),
            );
        }
        let is_refused = |&it: &Method| it != self.log && storage.refuses(it);
        if is_refused(&self.data_files) {
            flaws.push(Flaw::DoesNotRun(format!(
                "whatever is set, it syncs some files with {}, which this filesystem refuses",
                call(self.data_files)
            )));
        } else if let Some(refused) = self.binary_log.filter(is_refused) {
            flaws.push(Flaw::Unknown(format!(
                "{title} syncs its binary log with {}, which this filesystem refuses. It starts \
                 only with that log elsewhere, or turned off",
                call(refused)
            )));
        }
        let weaker_builds = self
            .other_builds
            .filter(|it| storage.promises_too_little(it.call));
        flaws.extend(weaker_builds.map(|builds| Flaw::Unknown(builds.warning.to_owned())));
        flaws.extend(self.names.iter().find_map(|name| name.flaw(storage, title)));
        flaws
    }
}

fn unpromised(storage: Storage, method: Method) -> Flaw {
    let call = call_name(storage.system(), method);
    Flaw::Unknown(match storage.record.kind == Kind::Platform {
        true => format!(
            "this OS does not promise on every filesystem that {call} empties the drive's cache"
        ),
        false => format!(
            "nothing shows that {call} is durable in this directory, so the way of committing is \
             not tuned"
        ),
    })
}

impl NameChange {
    fn flaw(self, storage: Storage, title: &str) -> Option<Flaw> {
        let what = self.what;
        match (self.directory, self.then) {
            (DirectorySync::Required(call), _) if storage.refuses_directory_sync(call) => {
                Some(Flaw::DoesNotRun(
                    "it must sync its directory, which this filesystem refuses".to_owned(),
                ))
            }
            (DirectorySync::Tried(call), _) if storage.refuses_directory_sync(call) => {
                Some(Flaw::Unknown(format!(
                    "this filesystem refuses to sync a directory. {title} carries on without that, \
                     so nothing makes sure that a file it has just made or renamed survives a \
                     power cut"
                )))
            }
            (directory, Then::Nothing) => {
                let is_flushed = directory
                    .call()
                    .is_some_and(|it| !storage.promises_too_little(it));
                (!is_flushed).then(|| Flaw::NotDurable(format!("nothing flushes {what}")))
            }
            (DirectorySync::NotMade, Then::SyncsAnotherFile) => Some(Flaw::Unknown(format!(
                "on this OS {title} syncs no directory, so nothing makes sure that {what} survives \
                 a power cut"
            ))),
            // Even a weak call has sent the name to the drive, whose cache the next flush empties.
            _ => None,
        }
    }
}
