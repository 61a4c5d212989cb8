//! Asking a running MySQL or MariaDB, through either's client.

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

const LOG_DIR: &str = "innodb_log_group_home_dir";
/// Each names a directory, or is empty or relative for one in `datadir`.
const DIRECTORIES: &[&str] = &[
    "innodb_data_home_dir",
    "innodb_undo_directory",
    "innodb_doublewrite_dir",
    "aria_log_dir_path",
    "binlog_directory",
];
const OTHER_VARIABLES: &[&str] = &[
    "datadir",
    LOG_DIR,
    "log_bin_basename",
    "innodb_data_file_path",
    "innodb_directories",
    "pid_file",
    "hostname",
    "init_connect",
];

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

    let variables = [names, DIRECTORIES, OTHER_VARIABLES, failover::VARIABLES].concat();
    let statuses = [&["uptime", REDO_LOG_ENABLED], failover::STATUSES].concat();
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
            Row::Server(..) | Row::End(_) => {}
        }
    }
    for &name in names {
        if let Some(value) = told.values.get(&name.to_lowercase()) {
            let origin = told.origins_of(name).next().cloned();
            snapshot.in_force.set(name, value, origin);
        }
    }
    snapshot.stored = stored;
    note_init_connect(told.value("init_connect"), names, &mut snapshot);
    add_directories(&told, &mut snapshot);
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

fn add_directories(told: &View, snapshot: &mut Snapshot) {
    let data = Path::new(told.value("datadir"));
    snapshot.add_directory("datadir", data.to_owned(), false);
    snapshot.add_directory(LOG_DIR, data.join(told.value(LOG_DIR)), true);
    let holder = |file: &Path| file.parent().map(Path::to_owned).unwrap_or_default();
    if told.value("log_bin") == "ON" {
        let file = data.join(told.value("log_bin_basename"));
        snapshot.add_directory("log_bin_basename", holder(&file), false);
    }
    let listed = |name| told.value(name).split(';').filter(|it| !it.is_empty());
    let named = DIRECTORIES
        .iter()
        .map(|&name| (name, data.join(told.value(name))));
    // MySQL keeps a table outside `datadir` only in one of these.
    let for_tables = listed("innodb_directories").map(|it| ("innodb_directories", data.join(it)));
    let home = data.join(told.value("innodb_data_home_dir"));
    let of_system_files =
        listed("innodb_data_file_path").map(|it| ("innodb_data_file_path", holder(&home.join(it))));
    for (name, path) in named.chain(for_tables).chain(of_system_files) {
        if snapshot.directories.iter().all(|known| known.path != path) {
            let same_name = snapshot
                .directories
                .iter()
                .filter(|it| it.name.starts_with(name));
            let name = match same_name.count() {
                0 => name.to_owned(),
                earlier => format!("{name}:{}", earlier + 1),
            };
            snapshot.add_directory(name, path, false);
        }
    }
}
