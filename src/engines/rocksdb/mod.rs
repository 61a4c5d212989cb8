//! RocksDB.

mod advice;

use super::common::Engine;

pub(super) const ENGINE: Engine = Engine {
    name: "rocksdb",
    aliases: &["rocks"],
    title: "RocksDB",
    matrix: Some(include_str!("matrix.toml")),
    adviser: Some(advice::ADVISER),
    audit: None,
    profile: None,
};
