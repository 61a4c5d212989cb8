//! One engine's finished advice. Its fields are those of `recommend --format json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::calls::Calls;
use super::setting::Setting;
use crate::Method;
use crate::model::families::Pairing;
use crate::model::record::{Durability, Safety};

pub(crate) const JSON_FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub(crate) struct Advice {
    pub format: u32,
    pub engine: &'static str,
    pub version: Option<String>,
    pub label: String,
    pub os: String,
    pub filesystem: String,
    /// Of the directory. Null in a platform's settings, which judge none.
    pub safety: Option<Safety>,
    /// Of the engine's commits there, with these settings.
    pub durability: Durability,
    pub summary: String,
    /// Worst first.
    pub warnings: Vec<String>,
    /// The recommended part of `details`, as a settings file names it.
    pub settings: BTreeMap<String, String>,
    pub details: Vec<Setting>,
    pub notes: Vec<String>,
    /// The command that would measure what the record lacks.
    pub measure: Option<String>,
    /// What the engine calls, with these settings.
    #[serde(skip)]
    pub calls: Option<Calls>,
    /// The warnings of losses that no setting prevents.
    #[serde(skip)]
    pub beyond_settings: Vec<String>,
    /// The warnings and notes about the version.
    #[serde(skip)]
    pub about_version: Vec<String>,
    /// The other warnings, apart from those about the engine's defaults.
    #[serde(skip)]
    pub about_directory: Vec<String>,
    /// The comparisons that decided a setting, or could have.
    #[serde(skip)]
    pub rests_on: Vec<Pairing>,
}

impl Advice {
    /// The call that a commit waits for.
    pub fn commits_with(&self) -> Option<Method> {
        self.calls.as_ref().map(|calls| calls.log)
    }

    /// Whether either could stand for the other, without hiding a danger.
    pub fn agrees_with(&self, other: &Advice) -> bool {
        self.settings == other.settings
            && self.safety == other.safety
            && self.durability.is_durable() == other.durability.is_durable()
    }
}
