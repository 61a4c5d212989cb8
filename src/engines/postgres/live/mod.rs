//! Asking a running PostgreSQL, through psql.

mod failover;
mod script;
mod settings;
mod tables;

use std::path::Path;

use crate::engines::common::audit::rows;
use crate::model::live::{Client, Gap, Identity, Part, ProcessId, Snapshot};
use crate::model::systems::System;
use crate::support::failure::Result;
use script::{Row, printable};

pub(super) fn ask(client: &mut dyn Client, names: &[&str]) -> Result<Snapshot> {
    let reply = client.run(&script::of_cluster(names))?;
    let mut all = rows::parse(&reply)?.into_iter();
    let (Some(Row::Server(server)), Some(Row::End {})) = (all.next(), all.next_back()) else {
        return Err(reply.failure);
    };
    let system = System::mentioned_in(&server.build);
    let mut snapshot = Snapshot::of("postgres", &server.version, system);
    let (mut values, mut lines, mut overrides) = (Vec::new(), Vec::new(), Vec::new());
    let (mut databases, mut tablespaces, mut standbys) = (Vec::new(), Vec::new(), Vec::new());
    for row in all {
        match row {
            Row::Setting(it) => values.push(it),
            Row::Line(it) => lines.push(it),
            Row::Override(it) => overrides.push(it),
            Row::Database(it) => databases.push(it),
            Row::Tablespace { name, location } => tablespaces.push((name, location)),
            Row::Standby(it) => standbys.push(it),
            _ => {}
        }
    }
    let role = printable(&server.role);
    match values.iter().position(|it| it.name == "data_directory") {
        Some(place) => add_directories(&mut snapshot, &values.remove(place).value, tablespaces),
        None => snapshot.gaps.push(Gap::needing(
            Part::Storage,
            "where the data lies, nor which file gives each value",
            [format!("GRANT pg_read_all_settings TO {role};")],
        )),
    }
    tables::visit(client, databases, &role, &mut values, &mut snapshot)?;
    settings::enter(&values, overrides, &mut snapshot);
    match server.may_read_files {
        true => settings::enter_next_start(&values, &lines, &mut snapshot),
        false => snapshot.gaps.push(Gap::needing(
            Part::NextStart,
            "what the config files hold now, which the next start or reload brings",
            [
                format!("GRANT SELECT ON pg_file_settings TO {role};"),
                format!("GRANT EXECUTE ON FUNCTION pg_show_all_file_settings() TO {role};"),
            ],
        )),
    }
    failover::enter(server.is_standby, &standbys, &role, &mut snapshot);
    snapshot.identity = Some(Identity {
        programs: &["postgres", "postmaster"],
        started: server.started,
        id: ProcessId::OneOf(server.background_processes),
        hostname: None,
    });
    Ok(snapshot)
}

fn add_directories(snapshot: &mut Snapshot, data: &str, tablespaces: Vec<(String, String)>) {
    let data = Path::new(data);
    snapshot.add_directory("data_directory", data.to_owned(), false);
    snapshot.add_directory("pg_wal", data.join("pg_wal"), true);
    for (name, location) in tablespaces {
        let name = format!("tablespace:{}", printable(&name));
        snapshot.add_directory(name, data.join(location), false);
    }
}
