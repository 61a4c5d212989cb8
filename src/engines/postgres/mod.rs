//! PostgreSQL.

mod advice;
mod audit;
mod live;
pub(crate) mod tuning;

use super::Target;
use super::common::Engine;
use crate::Method;
use crate::model::config::{ConfigSyntax, Server};
use crate::model::record::{Record, Safety};

pub(crate) const SERVER: Server = Server {
    title: "PostgreSQL",
    programs: &["postgres"],
    package: "postgresql (postgresql-server on Red Hat)",
    syntax: ConfigSyntax::Postgres,
};

pub(crate) const ENGINE: Engine = Engine {
    name: "postgres",
    aliases: &["postgresql", "pg", "pgsql"],
    title: SERVER.title,
    matrix: Some(include_str!("matrix.toml")),
    adviser: Some(advice::ADVISER),
    audit: Some(audit::rules(SERVER)),
    profile: None,
};

/// The method under which `commit_delay` is worth tuning, unless the storage must be fixed first.
pub(crate) fn method_to_tune(record: &Record) -> Option<Method> {
    let advice = Target::every_version_of(&ENGINE)?.advise(record);
    (advice.commits_with()).filter(|_| advice.safety != Some(Safety::Unsafe))
}
