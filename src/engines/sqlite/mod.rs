//! SQLite.

mod advice;

use super::common::Engine;

pub(super) const ENGINE: Engine = Engine {
    name: "sqlite",
    aliases: &["sqlite3"],
    title: "SQLite",
    matrix: Some(include_str!("matrix.toml")),
    adviser: Some(advice::ADVISER),
    audit: None,
    profile: None,
};
