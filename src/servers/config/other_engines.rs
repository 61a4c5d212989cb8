//! Knowing a config that is not for the engine which would be asked about it.

use super::file::ConfigFile;
use crate::model::config::ConfigSyntax;
use crate::support::failure::{Failure, Result};

/// Whose file it is, its usual names, and how lines start that only such a file has.
const OTHERS: &[(&str, &[&str], &[&str])] = &[
    (
        "a config of Redis or Valkey",
        &["redis.conf", "valkey.conf", "sentinel.conf"],
        &[
            "appendonly ",
            "appendfsync ",
            "dbfilename ",
            "requirepass ",
            "maxmemory ",
            "daemonize ",
            "protected-mode ",
        ],
    ),
    (
        "a config of MongoDB",
        &["mongod.conf", "mongodb.conf"],
        &["storage:", "systemlog:", "dbpath"],
    ),
    (
        "a config of etcd",
        &["etcd.conf", "etcd.yaml", "etcd.yml"],
        &["data-dir:", "etcd_data_dir", "listen-client-urls:"],
    ),
    (
        "a config of Kafka",
        &[],
        &["log.dirs", "log.flush.", "process.roles"],
    ),
    (
        "a config of Cassandra",
        &["cassandra.yaml"],
        &["commitlog_sync:"],
    ),
    ("an options file of RocksDB", &[], &["[dboptions]"]),
    ("a config of PgBouncer", &[], &["[pgbouncer]"]),
    ("a config of Patroni", &[], &["restapi:", "postgresql:"]),
    (
        "PostgreSQL's list of who may connect",
        &["pg_hba.conf", "pg_ident.conf"],
        &[],
    ),
];
const OF_POSTGRES: &[&str] = &[
    "data_directory",
    "fsync",
    "full_page_writes",
    "listen_addresses",
    "shared_buffers",
    "synchronous_commit",
    "wal_",
];

/// `named` is the syntax of the engine of `--for`.
pub(super) fn refuse(file: &ConfigFile, named: Option<ConfigSyntax>) -> Result<()> {
    let refuse = |kind: &str, remedy: &str| {
        let failure = Failure::input(format!("cannot audit {}", file.path.display()));
        Err(failure.why(format!("it is {kind}")).remedy(remedy))
    };
    let is_postgres = file.has_line(OF_POSTGRES) && !file.has_line(&["["]);
    let is_option_file = file.has_line(&["[mysqld", "[mariadb", "[server]"]);
    let is_it = |(_, names, starts): &&(&str, &[&str], &[&str])| {
        names.contains(&file.name().as_str()) || file.has_line(starts)
    };
    match (OTHERS.iter().find(is_it), named) {
        (_, Some(ConfigSyntax::Postgres)) if is_option_file => refuse(
            "an option file of MySQL or MariaDB",
            "give --for mysql or --for mariadb",
        ),
        (_, Some(ConfigSyntax::OptionFile { .. })) if is_postgres => {
            refuse("a config of PostgreSQL", "give --for postgres")
        }
        (Some((kind, ..)), _) if !is_postgres && !is_option_file => refuse(
            kind,
            "give the postgresql.conf or my.cnf of PostgreSQL, MySQL or MariaDB, or ask a running \
             server, as with `syncprobe audit -- redis-cli`. For any engine, \
             `syncprobe check DIR` judges the storage",
        ),
        _ => Ok(()),
    }
}
