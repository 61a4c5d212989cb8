//! The rules for Redis and Valkey.

use super::{config_file, live};
use crate::engines::common::audit::rules::{
    Rule, Rules, ServerRules, Standing, Subject, USUAL, listed,
};
use crate::model::live::Snapshot;

pub(super) const RULES: Rules = Rules {
    rules: SETTINGS,
    context: &["save"],
    assigns_with: " ",
    apply,
    of_file: None,
    of_server: ServerRules {
        clients: &["redis-cli", "valkey-cli"],
        ask: live::ask,
        read_config: Some(config_file::read),
        store,
        stored_by: "CONFIG REWRITE",
        applies_by_reloading: false,
    },
};

const SETTINGS: &[Rule] = &[
    Rule {
        name: "appendonly",
        judge: appendonly,
        safe_value: |_| "yes",
        afterwards: Some(
            "Do not restart it until `INFO persistence` shows no rewrite. A server that is started \
             with appendonly yes and no log starts empty.",
        ),
        is_left_to_replicas: true,
        ..USUAL
    },
    Rule {
        name: "appendfsync",
        judge: |value, _| {
            let window = match value {
                "everysec" => "the last second of writes, or more on a slow disk,",
                _ => "all the writes that the OS has not yet stored of its own accord,",
            };
            listed(
                value,
                &["always"],
                &["everysec", "no"],
                &format!("{window} in a power cut"),
            )
        },
        safe_value: |_| "always",
        is_left_to_replicas: true,
        ..USUAL
    },
    Rule {
        name: "no-appendfsync-on-rewrite",
        judge: |value, _| {
            let loses = "the writes made during any background save, in a power cut, since nothing \
                         is synced then, even under appendfsync always";
            listed(value, &["no"], &["yes"], loses)
        },
        safe_value: |_| "no",
        ..USUAL
    },
];

fn appendonly(value: &str, server: &Subject) -> Standing {
    let loses = match server.view.values.get("save").map(String::as_str) {
        Some("") => "all its data in any crash or restart, since it takes no snapshots either",
        _ => "all writes since the last snapshot, in any crash",
    };
    listed(value, &["yes"], &["no"], loses)
}

fn apply(name: &str, value: &str) -> String {
    format!("CONFIG SET {name} {value}")
}

/// It saves the values in force, which are safe by then.
fn store(_: &Rule, _: &str, server: &Snapshot) -> Vec<String> {
    match server.in_force.value(live::CONFIG_FILE) {
        "" => Vec::new(),
        _ => vec!["CONFIG REWRITE".to_owned()],
    }
}
