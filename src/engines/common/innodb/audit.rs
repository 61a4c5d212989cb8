//! The rules for MySQL and MariaDB.

use super::{MARIADB, WITHOUT_RECOVERY, live};
use crate::engines::common::audit::rules::{
    FileRules, Remedy, Rule, Rules, ServerRules, Standing, Subject, TORN_PAGES, USUAL, listed,
    must_be_off, must_be_on,
};
use crate::model::config::{Origin, REDO_LOG_ENABLED, Server};
use crate::model::live::Snapshot;
use crate::support::units::counted;

pub(crate) const fn rules(server: Server) -> Rules {
    Rules {
        rules: RULES,
        context: &[
            "log_bin",
            "binlog_storage_engine",
            "innodb_flush_log_at_timeout",
        ],
        assigns_with: " = ",
        apply: |name, value| format!("SET GLOBAL {name} = {value};"),
        of_file: Some(FileRules {
            server,
            reset: |name| format!("RESET PERSIST {name};"),
            applying: |statement| format!("Run `{statement}`, or restart the server."),
            restarting_with_other_options: "Restart the server.",
            end_of: |file, group| {
                format!("the end of {file}, under [{}]", group.unwrap_or("mysqld"))
            },
        }),
        of_server: ServerRules {
            clients: &["mysql", "mariadb"],
            ask: live::ask,
            read_config: None,
            store,
            stored_by: "SET PERSIST, in mysqld-auto.cnf",
            applies_by_reloading: false,
        },
    }
}

/// MySQL can store every setting that needs no restart, and only some of the others.
fn store(rule: &Rule, value: &str, server: &Snapshot) -> Vec<String> {
    let views = [&server.in_force].into_iter().chain(&server.next_start);
    let is_stored =
        (views.flat_map(|view| view.origins_of(rule.name))).any(|it| *it == Origin::Sql);
    let scope = match rule.needs_restart {
        _ if server.engine == MARIADB => return Vec::new(),
        false => "PERSIST",
        true if is_stored => "PERSIST_ONLY",
        true => return Vec::new(),
    };
    vec![format!("SET {scope} {} = {value};", rule.name)]
}

const CONVERT_TABLES: &str =
    "Convert each table that was made meanwhile, with `ALTER TABLE name ENGINE=InnoDB;`.";

const WRITE_THROUGH: Rule = Rule {
    judge: |value, _| listed(value, &["on", "off"], &[], ""),
    chooses_a_call: true,
    safe_value: |_| "OFF",
    leaves_writes_unsynced: true,
    is_always_there: false,
    ..USUAL
};

/// A setting that only one of the two has is simply absent from the other.
const RULES: &[Rule] = &[
    Rule {
        name: "innodb_flush_log_at_trx_commit",
        judge: flush_log_at_commit,
        is_left_to_replicas: true,
        safe_value: |_| "1",
        ..USUAL
    },
    Rule {
        name: "sync_binlog",
        judge: sync_binlog,
        is_left_to_replicas: true,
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
        chooses_a_call: true,
        safe_value: |engine| match engine.value("innodb_flush_method").to_lowercase().as_str() {
            "o_direct_no_fsync" => "O_DIRECT",
            _ => "fsync",
        },
        needs_restart: true,
        leaves_writes_unsynced: true,
        is_always_there: false,
        ..USUAL
    },
    Rule {
        name: "innodb_log_file_write_through",
        ..WRITE_THROUGH
    },
    Rule {
        name: "innodb_data_file_write_through",
        ..WRITE_THROUGH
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
        own_remedy: Some(enable_the_redo_log),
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
        leaves_writes_unsynced: true,
        is_always_there: false,
        ..USUAL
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
        ..USUAL
    },
];

fn flush_log_at_commit(value: &str, engine: &Subject) -> Standing {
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
    let safe: &[&str] = match engine.is_mariadb() {
        true => &["1", "3"],
        false => &["1"],
    };
    listed(value, safe, &["0", "2"], &loses)
}

fn sync_binlog(value: &str, engine: &Subject) -> Standing {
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

fn flush_method(value: &str, engine: &Subject) -> Standing {
    let loses = match value {
        "fsync" | "o_dsync" | "o_direct" => return Standing::Safe,
        // Those of Windows.
        "normal" | "unbuffered" | "async_unbuffered" => return Standing::Safe,
        // From 11, MariaDB takes these two for fsync.
        "nosync" | "littlesync" if engine.is_mariadb() && engine.major_version >= 11 => {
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

fn storage_engine(value: &str, made_how: &str) -> Standing {
    let loses =
        format!("the rows of every table made {made_how}, since this engine has no crash recovery");
    listed(value, &["innodb", "innobase"], WITHOUT_RECOVERY, &loses)
}

impl Subject<'_> {
    fn is_mariadb(&self) -> bool {
        self.engine == MARIADB
    }

    /// From 12.3, MariaDB can keep it inside InnoDB, whose own sync then covers it.
    fn has_separate_binary_log(&self) -> bool {
        !self.value("log_bin").eq_ignore_ascii_case("off")
            && !self
                .value("binlog_storage_engine")
                .eq_ignore_ascii_case("innodb")
    }
}

fn enable_the_redo_log() -> Remedy {
    let statement = "ALTER INSTANCE ENABLE INNODB REDO_LOG;";
    let verify = format!("SHOW GLOBAL STATUS LIKE '{REDO_LOG_ENABLED}';");
    Remedy {
        line: String::new(),
        place: String::new(),
        reset: Some(statement.to_owned()),
        apply: Some(verify.clone()),
        steps: vec![
            format!("Run `{statement}`. No file or restart undoes its DISABLE."),
            format!("See that `{verify}` says ON."),
        ],
        price: None,
    }
}
