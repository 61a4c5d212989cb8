//! The settings that can lose acknowledged commits or corrupt data, from each engine's manual.

use crate::model::config::{Config, Server};

pub(super) struct Rule {
    pub name: &'static str,
    /// Given the value in lower case.
    pub is_unsafe: fn(&str, &Engine) -> bool,
    /// What can be lost, to follow "can lose".
    pub loses: &'static str,
    /// Unless the advice for this engine has a value of its own.
    pub safe_value: &'static str,
}

pub(super) struct Engine<'a> {
    pub server: Server,
    pub major_version: u32,
    pub config: &'a Config,
}

impl Engine<'_> {
    fn has(&self, name: &str, value: &str) -> bool {
        (self.config.values.get(name)).is_some_and(|found| found.eq_ignore_ascii_case(value))
    }

    /// From 12.3, MariaDB can keep it inside InnoDB, whose own sync then covers it.
    fn has_separate_binary_log(&self) -> bool {
        self.has("log_bin", "on") && !self.has("binlog_storage_engine", "innodb")
    }
}

/// Settings that are read only to tell whether another matters.
pub(super) fn context(server: Server) -> &'static [&'static str] {
    match server {
        Server::Postgres => &[],
        Server::Mysql | Server::Mariadb => &["log_bin", "binlog_storage_engine"],
    }
}

/// `wal_sync_method` is not here, since it is judged by the call that it issues.
pub(super) fn of(server: Server) -> &'static [Rule] {
    match server {
        Server::Postgres => POSTGRES,
        Server::Mysql | Server::Mariadb => MYSQL_AND_MARIADB,
    }
}

const TORN_PAGES: &str =
    "any data page that a power cut leaves half written, since recovery has no copy of it";

const POSTGRES: &[Rule] = &[
    Rule {
        name: "fsync",
        is_unsafe: |value, _| value == "off",
        loses: "the whole cluster: nothing is synced, so a power cut or a crash of the OS can \
                corrupt it beyond repair",
        safe_value: "on",
    },
    Rule {
        name: "synchronous_commit",
        is_unsafe: |value, _| value == "off",
        loses: "the last commits before any crash, for up to three times wal_writer_delay (0.6 s \
                by default). Nothing is corrupted",
        safe_value: "on",
    },
    Rule {
        name: "full_page_writes",
        is_unsafe: |value, _| value == "off",
        loses: TORN_PAGES,
        safe_value: "on",
    },
    Rule {
        name: "data_sync_retry",
        is_unsafe: |value, _| value == "on",
        loses: "the pages of a failed sync, which the OS may drop although the next sync succeeds",
        safe_value: "off",
    },
    Rule {
        name: "zero_damaged_pages",
        is_unsafe: |value, _| value == "on",
        loses: "every row on a page with a damaged header, which is emptied with only a warning",
        safe_value: "off",
    },
    Rule {
        name: "ignore_checksum_failure",
        is_unsafe: |value, _| value == "on",
        loses: "sound data, since a corrupt page is used and its damage can spread",
        safe_value: "off",
    },
    Rule {
        name: "ignore_invalid_pages",
        is_unsafe: |value, _| value == "on",
        loses: "the changes to a missing or invalid page, which recovery then skips",
        safe_value: "off",
    },
];

/// A setting that only one of the two has is simply absent from the other.
const MYSQL_AND_MARIADB: &[Rule] = &[
    Rule {
        name: "innodb_flush_log_at_trx_commit",
        is_unsafe: |value, _| matches!(value, "0" | "2"),
        loses: "about the last second of commits: with 2 in a power cut, and with 0 in any crash",
        safe_value: "1",
    },
    Rule {
        name: "sync_binlog",
        is_unsafe: |value, engine| value != "1" && engine.has_separate_binary_log(),
        loses: "the last commits in the binary log, in a power cut. Recovery can then roll them \
                back, and replicas can differ from this server",
        safe_value: "1",
    },
    Rule {
        name: "binlog_error_action",
        is_unsafe: |value, engine| value == "ignore_error" && engine.has_separate_binary_log(),
        loses: "every commit after a failure to write the binary log, from that log and so from \
                replicas and backups",
        safe_value: "ABORT_SERVER",
    },
    Rule {
        name: "innodb_doublewrite",
        is_unsafe: |value, _| matches!(value, "off" | "detect_only"),
        loses: TORN_PAGES,
        safe_value: "ON",
    },
    Rule {
        name: "innodb_doublewrite",
        is_unsafe: |value, _| value == "fast",
        loses: "data pages that are still in the drive's cache, since data files are not synced",
        safe_value: "ON",
    },
    Rule {
        name: "innodb_flush_method",
        // From 11, MariaDB takes these two for fsync.
        is_unsafe: |value, engine| {
            matches!(value, "nosync" | "littlesync")
                && (engine.server == Server::Mysql || engine.major_version < 11)
        },
        loses: "commits and whole tables, in a power cut: it leaves syncs out, and is meant for tests",
        safe_value: "fsync",
    },
    Rule {
        name: "innodb_flush_method",
        is_unsafe: |value, _| value == "o_direct_no_fsync",
        loses: "data pages that are still in the drive's cache when the log of them is discarded",
        safe_value: "O_DIRECT",
    },
    Rule {
        name: "debug_no_sync",
        is_unsafe: |value, _| value == "on",
        loses: "the binary log and table definitions in a power cut, and from version 11 \
                everything in InnoDB",
        safe_value: "OFF",
    },
    Rule {
        name: "sync_frm",
        is_unsafe: |value, _| value == "off",
        loses: "the definition of a table that was made or altered just before a power cut",
        safe_value: "ON",
    },
    Rule {
        name: "innodb_force_recovery",
        is_unsafe: |value, _| matches!(value, "4" | "5" | "6"),
        loses: "data files, which can be corrupted for good, since parts of recovery are skipped",
        safe_value: "0",
    },
    Rule {
        name: "default_storage_engine",
        is_unsafe: |value, _| {
            ["myisam", "memory", "heap", "csv", "archive", "blackhole"].contains(&value)
        },
        loses: "the rows of every table made without ENGINE=InnoDB, since this engine has no \
                crash recovery",
        safe_value: "InnoDB",
    },
];
