//! What an engine's own program says that a config file comes to.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::name::named_enum;

named_enum! {
    /// An engine whose program can be asked about a config file. The names are those of `--for`.
    enum Server {
        Postgres = "postgres",
        Mysql = "mysql",
        Mariadb = "mariadb",
    }
}

/// Only the settings that were asked for are here, so it holds no password.
#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub file: String,
    pub program: String,
    /// By name, with `_` between words. A setting that this version lacks is absent.
    pub values: BTreeMap<String, String>,
    /// Those that `ALTER SYSTEM` or `SET PERSIST` stored, which no line in the file overrides.
    pub stored_by_sql: BTreeSet<String>,
    /// What was not seen, and what the program remarked on.
    pub notes: Vec<String>,
}

impl Server {
    pub fn title(self) -> &'static str {
        match self {
            Server::Postgres => "PostgreSQL",
            Server::Mysql => "MySQL",
            Server::Mariadb => "MariaDB",
        }
    }
}
