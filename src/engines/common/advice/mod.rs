//! What every engine's advice is made with: a sheet of settings, contests, prices and calls.

mod bugs;
pub(crate) mod calls;
mod contest;
mod finished;
mod price;
mod setting;
mod sheet;
mod storage;
mod version;

use std::collections::BTreeMap;

use super::Engine;
use crate::judge::comparisons::Comparisons;
use crate::judge::verdict::DurabilityRule;
use crate::model::record::{Record, Safety};
use crate::model::systems::System;
use crate::support::failure::{Failure, Result};
use crate::support::text;
pub(crate) use bugs::KnownBug;
pub(crate) use calls::{
    Calls, DirectorySync, NameChange, OtherBuilds, Then, USUAL_SYSTEMS, Values,
};
pub(crate) use contest::{Decision, Pattern};
pub(crate) use finished::Advice;
pub(crate) use setting::{Applies, Setting};
pub(crate) use sheet::Sheet;
pub(crate) use storage::Storage;
pub(crate) use version::{ANY, Release, Versions, list as list_versions};

/// How an engine's settings are chosen and written.
pub(crate) struct Adviser {
    /// In `settings/`.
    pub file_name: &'static str,
    /// Oldest first.
    pub supported: &'static [Versions],
    pub known_bugs: &'static [KnownBug],
    pub conf: Syntax,
    pub sql: Option<Syntax>,
    /// The engine's matrix, or else `default`, holds every cell that it looks for.
    pub advise: fn(&mut Sheet),
    /// The calls of a commit under these settings. `None` for a value that is not known.
    pub calls: fn(Storage, Versions, Values) -> Option<Calls>,
    /// The systems for which `calls` was read from its source. On any other it is a guess.
    pub traced_on: &'static [System],
}

#[derive(Clone, Copy)]
pub(crate) struct Syntax {
    /// It extends templates/settings.txt.
    pub template: &'static str,
    /// What starts a comment that runs to the end of its line.
    pub mark: &'static str,
}

impl Syntax {
    pub const fn hash(template: &'static str) -> Self {
        let mark = "#";
        Syntax { template, mark }
    }

    pub const fn sql(template: &'static str) -> Self {
        let mark = "--";
        Syntax { template, mark }
    }
}

/// An engine, and the versions of it that must all accept the advice.
pub(crate) struct Target {
    pub engine: &'static Engine,
    pub adviser: &'static Adviser,
    /// As it was asked for.
    pub version: Option<String>,
    versions: Versions,
    /// The version is newer than any that is supported, and gets the advice of the newest.
    pub is_newer: bool,
}

impl Target {
    /// `None` if the engine has no advice.
    pub fn every_version_of(engine: &'static Engine) -> Option<Self> {
        let adviser = engine.adviser.as_ref()?;
        Some(Target {
            engine,
            adviser,
            version: None,
            versions: Versions::spanning(adviser.supported),
            is_newer: false,
        })
    }

    pub fn at_version(self, version: &str) -> Result<Self> {
        let (unknown, supported) = (|| self.unknown_version(version), self.adviser.supported);
        let (number, asked) = version::parse(version).ok_or_else(unknown)?;
        let newest = asked.newest_before(supported);
        Ok(Target {
            version: Some(number.to_owned()),
            versions: (asked.within(supported).or(newest)).ok_or_else(unknown)?,
            is_newer: newest.is_some(),
            ..self
        })
    }

    pub fn advise(&self, record: &Record) -> Advice {
        // The data cannot stay in an unsafe directory, so no setting is fitted to it.
        let platform = (record.verdict.safety == Safety::Unsafe).then(|| record.platform());
        let basis = platform.as_ref().unwrap_or(record);
        let [rule, rule_of_basis] = [record, basis].map(DurabilityRule::as_recorded);
        let (storage, comparisons) = (
            Storage {
                record: basis,
                rule: &rule_of_basis,
            },
            Comparisons::of(basis),
        );
        let mut sheet = Sheet::new(storage, &comparisons, self);
        (self.adviser.advise)(&mut sheet);
        sheet.storage = Storage {
            record,
            rule: &rule,
        };
        sheet.finish()
    }

    /// What the engine calls on the record's platform, with these settings and its other defaults.
    pub fn calls(&self, record: &Record, values: &BTreeMap<String, String>) -> Option<Calls> {
        let rule = &DurabilityRule::as_recorded(record);
        (self.adviser.calls)(Storage { record, rule }, self.versions, Values(values))
    }

    fn unknown_version(&self, typed: &str) -> Failure {
        let (name, typed) = (self.engine.name, text::one_line(typed));
        let failure = Failure::input(format!(
            "there is no advice for version `{typed}` of {name}"
        ));
        match self.adviser.supported {
            [] => (failure.why(format!("{name} has no versions"))).remedy(format!("--for {name}")),
            supported => failure
                .why(format!("valid: {}", version::list(supported)))
                .remedy(format!(
                    "name one of those, or give `--for {name}` for what all of them accept"
                )),
        }
    }
}
