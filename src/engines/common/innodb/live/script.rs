//! What the client is given, and the rows that come back. A client stops at its first error, so a
//! statement that may be refused comes last.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::engines::common::audit::rows::{self, MARK};
use crate::model::live::Client;
use crate::support::failure::Result;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Row {
    /// The version, the OS, and the account as `user@host`.
    Server(String, String, String),
    /// Its name, value, origin and file.
    Variable(String, Option<String>, Option<String>, Option<String>),
    Persisted(String, String),
    Status(String, Option<String>),
    /// In Unix time.
    Now((f64,)),
    /// Its database, name and engine.
    Table(String, String, Option<String>),
    Count((u64,)),
    Directory((String,)),
    End(IgnoredAny),
}

/// Undoes what an option file may have set, such as `safe-updates`, which leaves rows out.
const BEGIN: &str = "SET NAMES utf8mb4;
SET SESSION sql_mode = '', sql_select_limit = 18446744073709551615, sql_big_selects = 1;
";

const USERS_TABLES: &str = "FROM information_schema.tables WHERE table_type NOT LIKE '%VIEW' AND table_type <> 'TEMPORARY'
    AND CAST(table_schema AS BINARY) NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')";

fn rows(kind: &str, columns: &str, rest: &str) -> String {
    let [start, end] = MARK;
    format!(
        "SELECT CONCAT('{start}', '{end}', HEX(CONVERT(JSON_OBJECT('{kind}', JSON_ARRAY({columns})) USING utf8mb4)))
         AS r {rest};\n"
    )
}

fn end() -> String {
    rows("end", "", "")
}

fn is_among(column: &str, names: &[&str]) -> String {
    format!(
        "LOWER({column}) IN ('{}')",
        names.join("', '").to_lowercase()
    )
}

pub(super) fn of_account() -> String {
    let server = rows(
        "server",
        "VERSION(), @@version_compile_os, CURRENT_USER()",
        "",
    );
    [BEGIN, &server, "SHOW GRANTS;\n", &end()].concat()
}

pub(super) fn of_server(is_mariadb: bool, variables: &[&str], statuses: &[&str]) -> String {
    let (variables, statuses) = (
        is_among("variable_name", variables),
        is_among("variable_name", statuses),
    );
    let name = "LOWER(variable_name)";
    let (values, schema) = match is_mariadb {
        true => {
            let columns = format!("{name}, global_value, global_value_origin, global_value_path");
            let from = format!("FROM information_schema.system_variables WHERE {variables}");
            (rows("variable", &columns, &from), "information_schema")
        }
        false => {
            let columns = format!("{name}, variable_value, variable_source, variable_path");
            let from = format!(
                "FROM performance_schema.global_variables
                 LEFT JOIN performance_schema.variables_info USING (variable_name) WHERE {variables}"
            );
            let stored = format!("FROM performance_schema.persisted_variables WHERE {variables}");
            let stored = rows("persisted", &format!("{name}, variable_value"), &stored);
            (
                rows("variable", &columns, &from) + &stored,
                "performance_schema",
            )
        }
    };
    let statuses = format!("FROM {schema}.global_status WHERE {statuses}");
    [
        BEGIN,
        &values,
        &rows("status", &format!("{name}, variable_value"), &statuses),
        &rows("now", "UNIX_TIMESTAMP()", ""),
        &rows(
            "table",
            "table_schema, table_name, engine",
            &format!("{USERS_TABLES} AND IFNULL(engine, '') <> 'InnoDB'"),
        ),
        &rows("count", "COUNT(*)", USERS_TABLES),
        &end(),
    ]
    .concat()
}

/// The server must open a table to tell this, so it is asked only of these databases.
pub(super) fn of_aria_tables_with_recovery(databases: &[&str]) -> String {
    let of_database = |database: &&str| {
        let from = format!(
            "FROM information_schema.tables WHERE table_schema = _utf8mb4 x'{}' AND engine = 'Aria'
             AND create_options LIKE '%transactional=1%'",
            hex::encode(database)
        );
        rows("table", "table_schema, table_name, engine", &from)
    };
    [
        BEGIN,
        &String::from_iter(databases.iter().map(of_database)),
        &end(),
    ]
    .concat()
}

/// The directories of MySQL's files outside `datadir`.
pub(super) fn of_tablespaces() -> String {
    let from = "FROM (SELECT DISTINCT LEFT(file_name, CHAR_LENGTH(file_name) - LOCATE('/', REVERSE(file_name))) AS dir
        FROM information_schema.files WHERE file_name LIKE '/%' AND file_type <> 'TEMPORARY') d ORDER BY dir";
    [BEGIN, &rows("directory", "dir", from), &end()].concat()
}

pub(super) fn is_mysql_8_before(patch: u32, version: &str) -> bool {
    let own = version
        .strip_prefix("8.0.")
        .and_then(|it| it.parse::<u32>().ok());
    own.is_some_and(|own| own < patch)
}

pub(super) fn of_group() -> String {
    let online = "FROM performance_schema.replication_group_members WHERE member_state = 'ONLINE'";
    [BEGIN, &rows("count", "COUNT(*)", online), &end()].concat()
}

/// For a statement that cannot be made to give our rows.
pub(super) fn show(what: &str) -> String {
    format!("SHOW {what};\n{}", end())
}

pub(super) fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A script's rows but for the last, if it ran to its end without an error.
pub(super) fn answer(client: &mut dyn Client, script: &str) -> Result<Result<Vec<Row>>> {
    let reply = client.run(script)?;
    let mut all = rows::parse(&reply)?;
    // With `force` in an option file, the client goes on after an error.
    let is_whole = matches!(all.pop(), Some(Row::End(_))) && !reply.errors.contains("ERROR");
    Ok(if is_whole {
        Ok(all)
    } else {
        Err(reply.failure)
    })
}
