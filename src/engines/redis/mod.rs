//! Redis, and its fork Valkey. They differ only in their names and their version numbers.

mod advice;
mod audit;
mod config_file;
mod live;

use super::common::Engine;
use super::common::advice::{ANY, Versions};

pub(super) const REDIS: Engine = Engine {
    name: "redis",
    aliases: &[],
    title: "Redis",
    matrix: Some(include_str!("matrix.toml")),
    adviser: Some(advice::adviser("redis.conf", REDIS_VERSIONS)),
    audit: Some(audit::RULES),
    profile: None,
};

pub(super) const VALKEY: Engine = Engine {
    name: "valkey",
    title: "Valkey",
    adviser: Some(advice::adviser("valkey.conf", VALKEY_VERSIONS)),
    ..REDIS
};

/// Version 7 brought the log's present layout.
const REDIS_VERSIONS: &[Versions] = &[Versions::new([7, 0, 0], [8, ANY, ANY])];
const VALKEY_VERSIONS: &[Versions] = &[Versions::new([7, 0, 0], [9, ANY, ANY])];
