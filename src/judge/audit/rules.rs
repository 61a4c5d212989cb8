//! The settings that can lose acknowledged commits or corrupt data, from each engine's manual.
//!
//! A value is safe only if it is listed as safe.

use crate::model::config::{REDO_LOG_ENABLED, Server, View};
use crate::support::units::counted;

pub(super) struct Rule {
    pub name: &'static str,
    /// Given the value in lower case.
    pub judge: fn(&str, &Engine) -> Standing,
    /// Unless the advice for this engine has a value of its own.
    pub safe_value: fn(&Engine) -> &'static str,
    pub needs_restart: bool,
    /// What is left to do once the server runs with the safe value.
    pub afterwards: Option<&'static str>,
    /// Every version has it, so without its value something has gone wrong.
    pub is_always_there: bool,
}

pub(super) enum Standing {
    Safe,
    /// What can be lost, to follow "can lose".
    Loses(String),
    Unknown,
}

pub(super) struct Engine<'a> {
    pub server: Server,
    pub major_version: u32,
    pub view: &'a View,
}

impl Engine<'_> {
    fn value(&self, name: &str) -> &str {
        self.view.values.get(name).map_or("", String::as_str)
    }

    /// From 12.3, MariaDB can keep it inside InnoDB, whose own sync then covers it.
    fn has_separate_binary_log(&self) -> bool {
        !self.value("log_bin").eq_ignore_ascii_case("off")
            && !self
                .value("binlog_storage_engine")
                .eq_ignore_ascii_case("innodb")
    }
}

/// Settings that are read only to tell whether another matters, or how much.
pub(super) fn context(server: Server) -> &'static [&'static str] {
    match server {
        Server::Postgres => &["wal_writer_delay", "synchronous_standby_names"],
        Server::Mysql | Server::Mariadb => &[
            "log_bin",
            "binlog_storage_engine",
            "innodb_flush_log_at_timeout",
        ],
    }
}

/// `wal_sync_method` is not here, since it is judged by the call that it issues.
pub(super) fn of(server: Server) -> &'static [Rule] {
    match server {
        Server::Postgres => POSTGRES,
        Server::Mysql | Server::Mariadb => MYSQL_AND_MARIADB,
    }
}

fn listed(value: &str, safe: &[&str], losing: &[&str], loses: &str) -> Standing {
    if safe.contains(&value) {
        Standing::Safe
    } else if losing.contains(&value) {
        Standing::Loses(loses.to_owned())
    } else {
        Standing::Unknown
    }
}

fn must_be_on(value: &str, loses: &str) -> Standing {
    listed(value, &["on"], &["off"], loses)
}

fn must_be_off(value: &str, loses: &str) -> Standing {
    listed(value, &["off"], &["on"], loses)
}

const TORN_PAGES: &str =
    "any data page that a power cut leaves half written, since recovery has no copy of it";
const SYNC_WHAT_IS_WRITTEN: &str = "Run the command `sync` on the server's machine, since what was written so far is not yet stored.";

/// What most rules have in common.
pub(super) const USUAL: Rule = Rule {
    name: "",
    judge: |_, _| Standing::Unknown,
    safe_value: |engine| match engine.server {
        Server::Postgres => "on",
        Server::Mysql | Server::Mariadb => "ON",
    },
    needs_restart: false,
    afterwards: None,
    is_always_there: true,
};

const POSTGRES: &[Rule] = &[
    Rule {
        name: "fsync",
        judge: |value, _| {
            must_be_on(
                value,
                "the whole cluster: nothing is synced, so a power cut or a crash of the OS can \
                 corrupt it beyond repair",
            )
        },
        afterwards: Some(SYNC_WHAT_IS_WRITTEN),
        ..USUAL
    },
    Rule {
        name: "synchronous_commit",
        judge: synchronous_commit,
        // `on` would also make each commit wait for a standby, which may be down.
        safe_value: |engine| match engine.value("synchronous_standby_names") {
            "" => "on",
            _ => "local",
        },
        ..USUAL
    },
    Rule {
        name: "full_page_writes",
        judge: |value, _| must_be_on(value, TORN_PAGES),
        afterwards: Some("Run `CHECKPOINT;`, since the pages changed so far have no copy."),
        ..USUAL
    },
    Rule {
        name: "data_sync_retry",
        judge: |value, _| {
            must_be_off(
                value,
                "the pages of a failed sync, which the OS may drop although the next sync succeeds",
            )
        },
        safe_value: |_| "off",
        needs_restart: true,
        ..USUAL
    },
    Rule {
        name: "zero_damaged_pages",
        judge: |value, _| {
            must_be_off(
                value,
                "every row on a page with a damaged header, which is emptied with only a warning",
            )
        },
        safe_value: |_| "off",
        ..USUAL
    },
    Rule {
        name: "ignore_checksum_failure",
        judge: |value, _| {
            must_be_off(
                value,
                "sound data, since a corrupt page is used and its damage can spread",
            )
        },
        safe_value: |_| "off",
        ..USUAL
    },
    Rule {
        name: "ignore_invalid_pages",
        judge: |value, _| {
            must_be_off(
                value,
                "the changes to a missing or invalid page, which recovery then skips",
            )
        },
        safe_value: |_| "off",
        needs_restart: true,
        is_always_there: false,
        ..USUAL
    },
];

fn synchronous_commit(value: &str, engine: &Engine) -> Standing {
    let window = (engine.value("wal_writer_delay").parse::<u32>()).map_or(String::new(), |ms| {
        format!("{} s, which is ", f64::from(ms) * 3.0 / 1e3)
    });
    let loses = format!(
        "the commits before any crash, for up to {window}three times wal_writer_delay. Nothing is corrupted"
    );
    listed(
        value,
        &["on", "local", "remote_write", "remote_apply"],
        &["off"],
        &loses,
    )
}

const CONVERT_TABLES: &str =
    "Convert each table that was made meanwhile, with `ALTER TABLE name ENGINE=InnoDB;`.";

/// A setting that only one of the two has is simply absent from the other.
const MYSQL_AND_MARIADB: &[Rule] = &[
    Rule {
        name: "innodb_flush_log_at_trx_commit",
        judge: flush_log_at_commit,
        safe_value: |_| "1",
        ..USUAL
    },
    Rule {
        name: "sync_binlog",
        judge: sync_binlog,
        safe_value: |_| "1",
        ..USUAL
    },
    Rule {
        name: "binlog_error_action",
        judge: |value, engine| match engine.has_separate_binary_log() {
            false => Standing::Safe,
            true => listed(
                value,
                &["abort_server"],
                &["ignore_error"],
                "every commit after a failure to write the binary log, from that log and so from \
                 replicas and backups",
            ),
        },
        safe_value: |_| "ABORT_SERVER",
        is_always_there: false,
        ..USUAL
    },
    Rule {
        name: "innodb_doublewrite",
        judge: |value, _| match value {
            "fast" => Standing::Loses(
                "data pages that are still in the drive's cache, since data files are not synced"
                    .to_owned(),
            ),
            _ => listed(
                value,
                &["on", "detect_and_recover"],
                &["off", "detect_only"],
                TORN_PAGES,
            ),
        },
        needs_restart: true,
        ..USUAL
    },
    Rule {
        name: "innodb_flush_method",
        judge: flush_method,
        safe_value: |engine| match engine.value("innodb_flush_method").to_lowercase().as_str() {
            "o_direct_no_fsync" => "O_DIRECT",
            _ => "fsync",
        },
        needs_restart: true,
        afterwards: Some(SYNC_WHAT_IS_WRITTEN),
        is_always_there: false,
    },
    Rule {
        name: "innodb_checksum_algorithm",
        judge: |value, _| {
            listed(
                value.trim_start_matches("strict_"),
                &["crc32", "full_crc32", "innodb"],
                &["none"],
                "a data page that a power cut leaves half written, which recovery can take for sound",
            )
        },
        safe_value: |_| "crc32",
        is_always_there: false,
        ..USUAL
    },
    Rule {
        name: "innodb_log_checksums",
        judge: |value, _| {
            must_be_on(
                value,
                "sound data, since recovery can apply a half-written block of the redo log",
            )
        },
        is_always_there: false,
        ..USUAL
    },
    Rule {
        name: REDO_LOG_ENABLED,
        judge: |value, _| {
            must_be_on(
                value,
                "the whole instance in any crash, after which the server refuses to start",
            )
        },
        is_always_there: false,
        ..USUAL
    },
    Rule {
        name: "debug_no_sync",
        judge: |value, _| {
            must_be_off(
                value,
                "the binary log and table definitions in a power cut, and from version 11 \
                 everything in InnoDB",
            )
        },
        safe_value: |_| "OFF",
        needs_restart: true,
        afterwards: Some(SYNC_WHAT_IS_WRITTEN),
        is_always_there: false,
    },
    Rule {
        name: "sync_frm",
        judge: |value, _| {
            must_be_on(
                value,
                "the definition of a table that was made or altered just before a power cut",
            )
        },
        is_always_there: false,
        ..USUAL
    },
    Rule {
        name: "aria_group_commit",
        judge: |value, _| {
            listed(
                value,
                &["none", "hard"],
                &["soft"],
                "the last changes to Aria tables in a power cut, and so to accounts and grants",
            )
        },
        safe_value: |_| "none",
        is_always_there: false,
        ..USUAL
    },
    Rule {
        name: "innodb_force_recovery",
        judge: |value, _| {
            listed(
                value,
                &["0"],
                &["4", "5", "6"],
                "data files, which can be corrupted for good, since parts of recovery are skipped",
            )
        },
        safe_value: |_| "0",
        needs_restart: true,
        afterwards: Some(
            "If it was set because the server did not start, restore from a dump or a backup.",
        ),
        ..USUAL
    },
    Rule {
        name: "default_storage_engine",
        judge: |value, _| storage_engine(value, "without ENGINE=InnoDB"),
        safe_value: |_| "InnoDB",
        // Open sessions would keep the old value.
        needs_restart: true,
        afterwards: Some(CONVERT_TABLES),
        ..USUAL
    },
    Rule {
        name: "enforce_storage_engine",
        judge: |value, _| match value {
            "" => Standing::Safe,
            _ => storage_engine(value, "from now on"),
        },
        safe_value: |_| "InnoDB",
        needs_restart: true,
        afterwards: Some(CONVERT_TABLES),
        is_always_there: false,
    },
];

fn flush_log_at_commit(value: &str, engine: &Engine) -> Standing {
    let window = match engine.value("innodb_flush_log_at_timeout").parse::<usize>() {
        Ok(seconds @ 120..) => format!("{seconds} seconds ({} minutes)", seconds.div_ceil(60)),
        Ok(seconds) => counted(seconds.max(1), "second"),
        Err(_) => "the last seconds".to_owned(),
    };
    let event = if value == "0" {
        "any crash"
    } else {
        "a power cut"
    };
    let loses = format!(
        "about {window} of commits in {event}, since the redo log is synced only that often \
         (innodb_flush_log_at_timeout)"
    );
    let safe: &[&str] = match engine.server {
        Server::Mariadb => &["1", "3"],
        _ => &["1"],
    };
    listed(value, safe, &["0", "2"], &loses)
}

fn sync_binlog(value: &str, engine: &Engine) -> Standing {
    let commits = match value.parse::<usize>() {
        _ if !engine.has_separate_binary_log() => return Standing::Safe,
        Ok(1) => return Standing::Safe,
        Ok(0) => "all the commits that the OS has not yet written of its own accord".to_owned(),
        Ok(every) => format!("up to {} of commits", counted(every - 1, "group")),
        Err(_) => return Standing::Unknown,
    };
    Standing::Loses(format!(
        "{commits} from the binary log, in a power cut. Recovery can then roll them back, and \
         replicas can differ from this server"
    ))
}

fn flush_method(value: &str, engine: &Engine) -> Standing {
    let loses = match value {
        "fsync" | "o_dsync" | "o_direct" => return Standing::Safe,
        // Those of Windows.
        "normal" | "unbuffered" | "async_unbuffered" => return Standing::Safe,
        // From 11, MariaDB takes these two for fsync.
        "nosync" | "littlesync"
            if engine.server == Server::Mariadb && engine.major_version >= 11 =>
        {
            return Standing::Safe;
        }
        "nosync" | "littlesync" => {
            "commits and whole tables, in a power cut: it leaves syncs out, and is meant for tests"
        }
        "o_direct_no_fsync" => {
            "data pages that are still in the drive's cache when the log of them is discarded"
        }
        _ => return Standing::Unknown,
    };
    Standing::Loses(loses.to_owned())
}

/// With their other names.
const WITHOUT_RECOVERY: &[&str] = &[
    "archive",
    "blackhole",
    "csv",
    "heap",
    "memory",
    "merge",
    "mrg_myisam",
    "myisam",
];

fn storage_engine(value: &str, made_how: &str) -> Standing {
    let loses =
        format!("the rows of every table made {made_how}, since this engine has no crash recovery");
    listed(value, &["innodb", "innobase"], WITHOUT_RECOVERY, &loses)
}

/// A value that no rule knows may be the rest of a mistyped line, and so hold a password.
pub(super) fn may_be_shown(value: &str) -> bool {
    const OTHER_ENGINES: &[&str] = &[
        "aria",
        "columnstore",
        "connect",
        "federated",
        "mroonga",
        "ndb",
        "ndbcluster",
        "rocksdb",
        "s3",
        "spider",
        "tokudb",
    ];
    value.parse::<u8>().is_ok() || OTHER_ENGINES.contains(&value.to_lowercase().as_str())
}
