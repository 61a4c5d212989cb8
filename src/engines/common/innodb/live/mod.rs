//! Asking a running MySQL or MariaDB, through either's client.

mod directories;
mod failover;
mod script;
mod tables;

use std::path::Path;

use super::{MARIADB, MYSQL};
use crate::engines::common::audit::rows;
use crate::model::config::{Origin, REDO_LOG_ENABLED, View};
use crate::model::live::{Client, Gap, Identity, Part, ProcessId, Snapshot};
use crate::model::systems::System;
use crate::support::failure::Result;
use script::{Row, answer, quoted};

const OTHER_VARIABLES: &[&str] = &["pid_file", "hostname", "init_connect"];

pub(super) fn ask(client: &mut dyn Client, names: &[&str]) -> Result<Snapshot> {
    let of_account = client.run(&script::of_account())?;
    let Some(Row::Server(version, os, account)) = rows::parse(&of_account)?.into_iter().next()
    else {
        return Err(of_account.failure);
    };
    let (user, host) = account.rsplit_once('@').unwrap_or_default();
    let account = format!("{}@{}", quoted(user), quoted(host));
    let is_mariadb = version.contains("MariaDB");
    let engine = if is_mariadb { MARIADB } else { MYSQL };
    let mut snapshot = Snapshot::of(engine, &version, System::mentioned_in(&os));

    let variables = [
        names,
        OTHER_VARIABLES,
        directories::PLAIN,
        directories::VARIABLES,
        failover::VARIABLES,
    ]
    .concat();
    let statuses = [&["uptime", "syncs", REDO_LOG_ENABLED], failover::STATUSES].concat();
    // Variables and statuses alike.
    let (mut told, mut stored) = (View::default(), View::default());
    let (mut now, mut count, mut tables) = (0.0, 0, Vec::new());
    for row in answer(
        client,
        &script::of_server(is_mariadb, &variables, &statuses),
    )?? {
        match row {
            Row::Variable(name, value, source, file) => {
                told.set(
                    &name,
                    value.unwrap_or_default(),
                    origin(source.as_deref(), file),
                );
            }
            Row::Status(name, value) => told.set(&name, value.unwrap_or_default(), None),
            Row::Persisted(name, value) => stored.set(
                &name,
                usual_spelling(&told, &name, value),
                Some(Origin::Sql),
            ),
            Row::Now((time,)) => now = time,
            Row::Count((number,)) => count = number,
            Row::Table(database, name, engine) => tables.push((database, name, engine)),
            Row::Server(..) | Row::Directory(_) | Row::End(_) => {}
        }
    }
    for &name in names {
        if let Some(value) = told.values.get(&name.to_lowercase()) {
            let origin = told.origins_of(name).next().cloned();
            snapshot.in_force.set(name, value, origin);
        }
    }
    // It has no variable, but any other start of MariaDB syncs a file or two.
    if let Some(syncs) = told.values.get("syncs") {
        let value = if syncs == "0" { "ON" } else { "OFF" };
        snapshot
            .in_force
            .set("debug_no_sync", value, Some(Origin::Untold));
    }
    snapshot.stored = stored;
    note_init_connect(told.value("init_connect"), names, &mut snapshot);
    directories::enter(client, &told, &account, &mut snapshot)?;
    tables::enter(client, tables, count, &mut snapshot)?;
    snapshot
        .gaps
        .extend(tables::unless_all_are_seen(&of_account, &account));
    failover::enter(client, &told, &account, &mut snapshot)?;
    snapshot.identity = told
        .value("uptime")
        .parse()
        .ok()
        .map(|uptime: f64| Identity {
            programs: &["mysqld", "mariadbd"],
            started: now - uptime,
            id: ProcessId::InFile(Path::new(told.value("datadir")).join(told.value("pid_file"))),
            hostname: Some(told.value("hostname").to_owned()),
        });
    Ok(snapshot)
}

/// `SET PERSIST_ONLY` can keep a switch as `0` or `1`.
fn usual_spelling(told: &View, name: &str, value: String) -> String {
    match (told.value(name), value.to_uppercase().as_str()) {
        ("ON" | "OFF", "1" | "TRUE") => "ON".to_owned(),
        ("ON" | "OFF", "0" | "FALSE") => "OFF".to_owned(),
        _ => value,
    }
}

fn origin(source: Option<&str>, file: Option<String>) -> Option<Origin> {
    Some(match (source, file.filter(|it| !it.is_empty())) {
        (Some("COMPILED" | "COMPILE-TIME"), _) => return None,
        (Some("COMMAND_LINE" | "COMMAND-LINE"), _) => Origin::CommandLine,
        (Some("PERSISTED"), _) => Origin::Sql,
        (Some("DYNAMIC" | "SQL"), _) => Origin::Runtime("SET GLOBAL"),
        (_, Some(file)) => Origin::Line(file),
        (_, None) => Origin::Untold,
    })
}

/// It is not shown, since a password can be in it.
fn note_init_connect(sql: &str, names: &[&str], snapshot: &mut Snapshot) {
    let sql = sql.to_lowercase();
    if let Some(name) = names.iter().find(|name| sql.contains(*name)) {
        let what = format!("init_connect mentions {name}, so sessions may get another value.");
        let gap = Gap::new(Part::Settings, what, "Take that out of init_connect.");
        snapshot.gaps.push(gap.named("init_connect"));
    }
}
