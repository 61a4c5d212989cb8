//! Unlogged tables and sequences, which only their own database shows.

use super::script::{self, Database, Row, Setting, printable};
use super::settings::is_hidden;
use crate::engines::common::audit::rows;
use crate::model::live::{Client, Gap, Part, Snapshot, Table, Tables};
use crate::support::failure::Result;

/// So that the client's time limit suits any number of databases.
const DATABASES_PER_RUN: usize = 50;

/// Where one database's override has hidden one of `values`, another database shows it.
pub(super) fn visit(
    client: &mut dyn Client,
    databases: Vec<Database>,
    role: &str,
    values: &mut [Setting],
    snapshot: &mut Snapshot,
) -> Result<()> {
    let (open, closed): (Vec<_>, Vec<_>) =
        (databases.into_iter()).partition(|it| it.is_open && it.may_connect);
    snapshot
        .gaps
        .extend(closed.iter().map(|it| unvisited(it, role)));
    let (mut tables, mut left) = (Tables::default(), &open[..]);
    while !left.is_empty() {
        let batch = &left[..left.len().min(DATABASES_PER_RUN)];
        let hidden = values.iter().filter(|it| is_hidden(it));
        let hidden = Vec::from_iter(hidden.map(|it| it.name.as_str()));
        let reply = client.run(&script::of_databases(batch, &hidden))?;
        let mut done = 0;
        for row in rows::parse(&reply)? {
            let Some(database) = batch.get(done) else {
                break;
            };
            match row {
                Row::Setting(seen) => {
                    let known = values
                        .iter_mut()
                        .find(|it| it.name == seen.name && is_hidden(it));
                    known
                        .into_iter()
                        .zip([seen])
                        .for_each(|(known, seen)| *known = seen);
                }
                Row::Unlogged {
                    schema,
                    name,
                    is_sequence,
                } => {
                    let name = [&database.name, &schema, &name].map(|it| printable(it));
                    tables.count += u64::from(is_sequence);
                    tables.fragile.push(unlogged(name, is_sequence));
                }
                Row::Tables { count } => (tables.count, done) = (tables.count + count, done + 1),
                _ => {}
            }
        }
        // psql ends at the first database that refuses it.
        if let Some(refusing) = batch.get(done) {
            snapshot.gaps.push(unvisited(refusing, role));
            done += 1;
        }
        left = &left[done..];
    }
    snapshot.tables = Some(tables);
    Ok(())
}

fn unlogged(name: [String; 3], is_sequence: bool) -> Table {
    let [_, schema, own] = &name;
    let (kind, can_lose) = match is_sequence {
        true => (
            "SEQUENCE",
            "its place in any crash, after which it gives the same numbers again",
        ),
        false => (
            "TABLE",
            "all its rows in any crash, and no standby has them",
        ),
    };
    Table {
        kind: "unlogged".to_owned(),
        can_lose: Some(can_lose),
        mend: format!("ALTER {kind} {schema}.{own} SET LOGGED;"),
        name: name.to_vec(),
    }
}

fn unvisited(database: &Database, role: &str) -> Gap {
    let name = printable(&database.name);
    let what = format!("the tables of the database {name}");
    let gap = match (database.is_open, database.may_connect) {
        (false, _) => Gap {
            statements: vec![format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true;")],
            ..Gap::new(
                Part::Tables,
                format!("Nobody may connect to see {what}."),
                "To open it, run:",
            )
        },
        (true, false) => Gap::needing(
            Part::Tables,
            &what,
            [format!("GRANT CONNECT ON DATABASE {name} TO {role};")],
        ),
        (true, true) => Gap::new(
            Part::Tables,
            format!("The client could not connect to see {what}."),
            "Let this role into that database in pg_hba.conf, in any pooler, and in ~/.pgpass.",
        ),
    };
    gap.named(name)
}
