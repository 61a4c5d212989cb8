//! Tables whose storage engine has no crash recovery.

use std::collections::BTreeSet;

use super::script::{self, Row, answer, quoted};
use crate::engines::common::innodb::WITHOUT_RECOVERY;
use crate::model::live::{Client, Gap, Part, Reply, Snapshot, Table, Tables};
use crate::support::failure::Result;

const ARIA: &str = "Aria";
/// Any of these, on every database, shows every table.
const PRIVILEGES: &[&str] = &[
    "ALL PRIVILEGES",
    "SELECT",
    "REFERENCES",
    "INSERT",
    "UPDATE",
    "ALTER",
];

/// `others` are those that are not InnoDB's: each a database, a name and an engine.
pub(super) fn enter(
    client: &mut dyn Client,
    mut others: Vec<(String, String, Option<String>)>,
    count: u64,
    snapshot: &mut Snapshot,
) -> Result<()> {
    let of_aria = others.iter().filter(|it| it.2.as_deref() == Some(ARIA));
    let databases = BTreeSet::from_iter(of_aria.map(|it| it.0.as_str()));
    if !databases.is_empty() {
        let script = script::of_aria_tables_with_recovery(&Vec::from_iter(databases));
        let recovering = answer(client, &script)??
            .into_iter()
            .filter_map(|row| match row {
                Row::Table(database, name, engine) => Some((database, name, engine)),
                _ => None,
            });
        let recovering = BTreeSet::from_iter(recovering);
        others.retain(|table| !recovering.contains(table));
    }
    others.sort();
    let fragile = Vec::from_iter(others.into_iter().map(fragile));
    snapshot.tables = Some(Tables { count, fragile });
    Ok(())
}

fn fragile((database, name, engine): (String, String, Option<String>)) -> Table {
    let kind = engine.unwrap_or("unknown".to_owned());
    let can_lose = match kind.to_lowercase().as_str() {
        "memory" => Some("all its rows at any restart"),
        "blackhole" => Some("every row, since this engine stores none"),
        "aria" => Some("its rows in a crash, which can corrupt a table that has TRANSACTIONAL=0"),
        other if WITHOUT_RECOVERY.contains(&other) => Some(
            "its rows in a crash, which can corrupt it, since this engine has no crash recovery",
        ),
        _ => None,
    };
    let spelt = |name: &String| match name.chars().all(|it| it.is_alphanumeric() || it == '_') {
        true => name.clone(),
        false => quoted(name),
    };
    Table {
        mend: format!(
            "ALTER TABLE {}.{} ENGINE=InnoDB;",
            quoted(&database),
            quoted(&name)
        ),
        name: vec![spelt(&database), spelt(&name)],
        kind,
        can_lose,
    }
}

/// The server leaves out, in silence, a table on which the account has no privilege.
pub(super) fn unless_all_are_seen(grants: &Reply, account: &str) -> Option<Gap> {
    // ER_OPTION_PREVENTS_STATEMENT: with skip-grant-tables there are no privileges to lack.
    let is_unchecked = grants.errors.contains("ERROR 1290");
    let is_global = |line: &str| {
        let granted = line
            .split_once("GRANT ")
            .and_then(|it| it.1.split_once(" ON "));
        granted.is_some_and(|(privileges, on)| {
            on.starts_with("*.* ") && privileges.split(", ").any(|it| PRIVILEGES.contains(&it))
        })
    };
    let what = "every table";
    if grants.output.contains("REVOKE ") {
        let remedy = "Audit with an account from which no database has been revoked.";
        return Some(Gap::new(
            Part::Tables,
            format!("This account may not see {what}."),
            remedy,
        ));
    }
    let grant = format!("GRANT REFERENCES ON *.* TO {account};");
    (!is_unchecked && !grants.output.lines().any(is_global))
        .then(|| Gap::needing(Part::Tables, what, [grant]))
}
