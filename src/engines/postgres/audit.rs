//! The rules for PostgreSQL.

use crate::engines::common::audit::rules::{
    self, FileRules, Rule, Rules, ServerRules, Standing, Subject, TORN_PAGES, listed, must_be_off,
    must_be_on,
};
use crate::model::config::Server;

pub(super) const fn rules(server: Server) -> Rules {
    Rules {
        rules: RULES,
        context: &["wal_writer_delay", "synchronous_standby_names"],
        assigns_with: " = ",
        apply: |_, _| "SELECT pg_reload_conf();".to_owned(),
        of_file: Some(FileRules {
            server,
            reset: |name| format!("ALTER SYSTEM RESET {name};"),
            applying: |reload| format!("Reload the server: `{reload}`"),
            restarting_with_other_options: "Stop the server and start it. `pg_ctl restart` would keep the old options.",
            end_of: |file, _| format!("the end of {file}"),
        }),
        of_server: ServerRules {
            clients: &["psql"],
            ask: super::live::ask,
            read_config: None,
            store: |rule, value, _| vec![format!("ALTER SYSTEM SET {} = '{value}';", rule.name)],
            stored_by: "ALTER SYSTEM, in postgresql.auto.conf",
            applies_by_reloading: true,
        },
    }
}

const USUAL: Rule = Rule {
    safe_value: |_| "on",
    ..rules::USUAL
};

const RULES: &[Rule] = &[
    Rule {
        name: "fsync",
        judge: |value, _| {
            must_be_on(
                value,
                "the whole cluster: nothing is synced, so a power cut or a crash of the OS can \
                 corrupt it beyond repair",
            )
        },
        leaves_writes_unsynced: true,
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
    Rule {
        name: "wal_sync_method",
        judge: |_, _| Standing::Safe,
        chooses_a_call: true,
        // Its values differ from one OS to the next.
        safe_value: |engine| {
            (engine.advised.get("wal_sync_method")).map_or("fsync", String::as_str)
        },
        ..USUAL
    },
];

fn synchronous_commit(value: &str, engine: &Subject) -> Standing {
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
