//! Whether the config that a user already has can lose data, and what a record would change in it.

mod rules;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::Serialize;

use super::advice::{Advice, Target};
use super::verdict::DurabilityRule;
use crate::Method;
use crate::model::config::{Config, Server};
use crate::model::promise::call_name;
use crate::model::record::{Record, Safety};
use crate::model::systems::System;
use crate::support::failure::{Exit, Result};

const JSON_FORMAT: u32 = 1;
const WAL_SYNC_METHOD: &str = "wal_sync_method";

#[derive(Debug, Serialize)]
pub(crate) struct Audit {
    format: u32,
    pub engine: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub version: String,
    /// The platform that it was judged for: the record's, or else this machine's.
    pub os: String,
    pub config: String,
    pub program: String,
    pub can_lose_data: bool,
    pub risks: Vec<Risk>,
    /// What can be lost whatever is set.
    pub beyond_settings: Vec<String>,
    /// What the record's advice would change besides. Null without a record.
    pub changes: Option<Vec<Change>>,
    /// The settings that were looked at.
    pub checked: Vec<&'static str>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Risk {
    pub name: &'static str,
    pub value: String,
    pub can_lose: String,
    #[serde(flatten)]
    pub remedy: Remedy,
}

#[derive(Debug, Serialize)]
pub(crate) struct Change {
    pub name: &'static str,
    pub value: String,
    pub evidence: String,
    #[serde(flatten)]
    pub remedy: Remedy,
}

#[derive(Debug, Serialize)]
pub(crate) struct Remedy {
    /// The line to put instead.
    pub line: String,
    /// The statement that must be run too, if the value was stored by SQL.
    pub reset: Option<String>,
    /// Only from a record.
    pub price: Option<String>,
}

/// Knows which settings to ask for, and then judges their values.
pub(crate) struct Auditor<'a> {
    server: Server,
    version: &'a str,
    record: &'a Record,
    is_measured: bool,
    advice: Advice,
}

impl<'a> Auditor<'a> {
    /// Unless `is_measured`, the record holds only this machine's platform.
    pub fn new(
        server: Server,
        version: &'a str,
        record: &'a Record,
        is_measured: bool,
    ) -> Result<Self> {
        Ok(Auditor {
            server,
            version,
            record,
            is_measured,
            advice: Target::parse(&format!("{server}@{version}"))?.advise(record),
        })
    }

    fn judged_names(&self) -> impl Iterator<Item = &'static str> {
        let by_call = (self.server == Server::Postgres).then_some(WAL_SYNC_METHOD);
        rules::of(self.server)
            .iter()
            .map(|rule| rule.name)
            .chain(by_call)
    }

    pub fn names(&self) -> Vec<&'static str> {
        let advised = self.advice.details.iter().map(|setting| setting.name);
        let context = rules::context(self.server).iter().copied();
        Vec::from_iter(BTreeSet::from_iter(
            self.judged_names().chain(context).chain(advised),
        ))
    }

    pub fn judge(&self, config: Config) -> Audit {
        let risks = self.risks(&config);
        let mut checked: Vec<&str> = self.judged_names().collect();
        checked.retain(|name| config.values.contains_key(*name));
        checked.dedup();
        let mut beyond_settings = self.advice.beyond_settings.clone();
        if self.is_measured
            && self.advice.safety == Some(Safety::Unsafe)
            && beyond_settings.is_empty()
        {
            beyond_settings.push("UNSAFE: the record calls its directory unsafe.".to_owned());
        }
        Audit {
            format: JSON_FORMAT,
            engine: self.server.name(),
            title: self.server.title(),
            version: self.version.to_owned(),
            os: self.record.host.os.clone(),
            can_lose_data: !(risks.is_empty() && beyond_settings.is_empty()),
            changes: self.is_measured.then(|| self.changes(&config, &risks)),
            notes: [self.other_warnings(), config.notes].concat(),
            config: config.file,
            program: config.program,
            risks,
            beyond_settings,
            checked,
        }
    }

    fn risks(&self, config: &Config) -> Vec<Risk> {
        let engine = rules::Engine {
            server: self.server,
            major_version: (self.version.split('.').next()).map_or(0, |it| it.parse().unwrap_or(0)),
            config,
        };
        let risk = |rule: &rules::Rule| {
            let value = config.values.get(rule.name)?;
            (rule.is_unsafe)(&value.to_lowercase(), &engine).then(|| Risk {
                name: rule.name,
                value: value.clone(),
                can_lose: rule.loses.to_owned(),
                remedy: self.remedy(config, rule.name, rule.safe_value),
            })
        };
        let by_rule = rules::of(self.server).iter().filter_map(risk);
        by_rule.chain(self.weak_wal_sync_method(config)).collect()
    }

    /// Where no value is durable, that is among what lies beyond settings.
    fn weak_wal_sync_method(&self, config: &Config) -> Option<Risk> {
        let (record, system) = (self.record, self.record.host.system());
        let value = config.values.get(WAL_SYNC_METHOD)?;
        let advised = self
            .advice
            .settings
            .get(WAL_SYNC_METHOD)
            .filter(|&it| it != value)?;
        let method: Method = value.parse().ok()?;
        let rule = DurabilityRule::as_recorded(record);
        let because = match rule.shortfall_of(method) {
            _ if rule.promises_too_little(record, method) => record.host.promise(method).because,
            Some(because) => because,
            None if system == System::Macos => "data files then get no F_FULLFSYNC",
            None => return None,
        };
        Some(Risk {
            name: WAL_SYNC_METHOD,
            value: value.clone(),
            can_lose: format!(
                "commits, or the cluster, in a power cut: it syncs with {}, and {because}",
                call_name(system, method)
            ),
            remedy: self.remedy(config, WAL_SYNC_METHOD, advised),
        })
    }

    fn remedy(&self, config: &Config, name: &str, safe_value: &str) -> Remedy {
        let mut advised = self.advice.details.iter();
        let advised = advised.find(|setting| setting.name == name && setting.recommended);
        // Without a record nothing is known of direct I/O, so the nearest safe value is kept.
        let advised = advised.filter(|_| self.is_measured);
        Remedy {
            line: format!("{name} = {}", advised.map_or(safe_value, |it| &it.value)),
            reset: config
                .stored_by_sql
                .contains(name)
                .then(|| match self.server {
                    Server::Postgres => format!("ALTER SYSTEM RESET {name};"),
                    Server::Mysql | Server::Mariadb => format!("RESET PERSIST {name};"),
                }),
            price: advised.and_then(|setting| setting.price.clone()),
        }
    }

    /// A safe value of a setting that is only pinned, such as `remote_apply`, is left alone.
    fn changes(&self, config: &Config, risks: &[Risk]) -> Vec<Change> {
        let is_only_pinned = |name: &str| {
            name != "innodb_flush_method" && rules::of(self.server).iter().any(|it| it.name == name)
        };
        let advised = self.advice.details.iter().filter(|setting| {
            setting.recommended
                && !is_only_pinned(setting.name)
                && risks.iter().all(|risk| risk.name != setting.name)
        });
        let changes = advised.filter_map(|setting| {
            let value = config.values.get(setting.name)?;
            (!value.eq_ignore_ascii_case(&setting.value)).then(|| Change {
                name: setting.name,
                value: value.clone(),
                evidence: setting.evidence.clone(),
                remedy: self.remedy(config, setting.name, &setting.value),
            })
        });
        changes.collect()
    }

    fn other_warnings(&self) -> Vec<String> {
        let advice = &self.advice;
        let is_told_elsewhere = |warning: &&String| {
            advice.beyond_settings.contains(warning)
                || advice.about_version.contains(warning)
                || advice.about_defaults.contains(warning)
        };
        let of_directory = advice.warnings.iter().filter(|it| !is_told_elsewhere(it));
        let of_directory =
            of_directory.filter(|_| self.is_measured && advice.safety != Some(Safety::Unsafe));
        advice
            .about_version
            .iter()
            .chain(of_directory)
            .cloned()
            .collect()
    }
}

impl Audit {
    pub fn exit(&self) -> Exit {
        match self.can_lose_data {
            true => Exit::Failed,
            false => Exit::Done,
        }
    }
}
