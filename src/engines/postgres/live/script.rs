//! What psql is given, and the rows that come back. It holds no name from the server.

use serde::Deserialize;

use crate::engines::common::audit::rows::MARK;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Row {
    Server(Server),
    Setting(Setting),
    Line(Line),
    Override(Override),
    Database(Database),
    Tablespace {
        name: String,
        location: String,
    },
    Standby(Standby),
    Unlogged {
        schema: String,
        name: String,
        is_sequence: bool,
    },
    /// The last row of a database, with the number of its tables.
    Tables {
        count: u64,
    },
    End {},
}

#[derive(Deserialize)]
pub(super) struct Server {
    pub version: String,
    pub build: String,
    pub started: f64,
    pub is_standby: bool,
    /// Quoted where SQL needs that, as is every name here.
    pub role: String,
    pub may_read_files: bool,
    pub background_processes: Vec<u32>,
}

#[derive(Deserialize)]
pub(super) struct Setting {
    pub name: String,
    pub value: String,
    pub built_in: Option<String>,
    pub source: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// Of the config files as they are now.
#[derive(Deserialize)]
pub(super) struct Line {
    /// Absent from a line that has an error.
    pub name: Option<String>,
    pub value: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct Override {
    pub name: String,
    pub value: String,
    pub role: Option<String>,
    pub database: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Database {
    pub oid: u32,
    pub name: String,
    pub is_open: bool,
    pub may_connect: bool,
}

#[derive(Deserialize)]
pub(super) struct Standby {
    /// Absent if the account may not see it.
    pub sync_state: Option<String>,
    pub bytes_behind: Option<f64>,
}

/// Undoes what `.psqlrc` may have set.
const PLAIN_OUTPUT: &str = r"\o
\set ON_ERROR_STOP on
\set SINGLELINE off
\set SINGLESTEP off
\pset format unaligned
";

/// Nothing outlasts the transaction, since a pooler may hand the session on. No function of a
/// database's owner is on the path. Names of roles and databases come as their own bytes.
const BEGIN: &str = "BEGIN READ ONLY;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL client_encoding = SQL_ASCII;
SET LOCAL quote_all_identifiers = off;
SET LOCAL synchronous_commit TO DEFAULT;
";

const MAY_READ_FILES: &str = "has_table_privilege('pg_file_settings', 'SELECT')
    AND has_function_privilege('pg_show_all_file_settings()', 'EXECUTE')";

fn rows(kind: &str, query: &str) -> String {
    let [start, end] = MARK;
    format!(
        "SELECT '{start}' || '{end}' || encode(textsend(json_build_object('{kind}', r)::text), 'hex')
         FROM ({query}) r;\n"
    )
}

fn quoted(names: &[&str]) -> String {
    format!("'{}'", names.join("', '"))
}

fn settings(names: &[&str]) -> String {
    let query = format!(
        "SELECT name, setting AS value, boot_val AS built_in, source, sourcefile AS file, sourceline AS line
         FROM pg_settings WHERE name IN ({})",
        quoted(names)
    );
    rows("setting", &query)
}

/// All that is the same in every database.
pub(super) fn of_cluster(names: &[&str]) -> String {
    let server = format!(
        "SELECT current_setting('server_version') AS version, version() AS build,
             extract(epoch FROM pg_postmaster_start_time()) AS started,
             pg_is_in_recovery() AS is_standby, quote_ident(current_user) AS role,
             {MAY_READ_FILES} AS may_read_files,
             ARRAY(SELECT pid FROM pg_stat_activity WHERE datid IS NULL) AS background_processes"
    );
    // A value that waits for a restart has an error too, as has one that is out of its range.
    let lines = format!(
        "SELECT CASE WHEN is_judged THEN lower(name) END AS name,
             CASE WHEN is_judged THEN setting END AS value, sourcefile AS file, sourceline AS line
         FROM pg_file_settings, LATERAL (SELECT lower(name) IN ({}) AS is_judged) j
         WHERE is_judged OR error NOT LIKE '%could not be applied' AND error NOT LIKE '%restarting%'
         ORDER BY seqno",
        quoted(names)
    );
    let overrides = format!(
        "SELECT name, substr(pair, length(name) + 2) AS value,
             quote_ident(rolname) AS role, quote_ident(datname) AS database
         FROM pg_db_role_setting
             LEFT JOIN pg_roles ON pg_roles.oid = setrole
             LEFT JOIN pg_database ON pg_database.oid = setdatabase,
             unnest(setconfig) AS pair, lower(split_part(pair, '=', 1)) AS name
         WHERE name IN ({}) ORDER BY setdatabase, setrole",
        quoted(names)
    );
    // A limit of -2 marks one that was half dropped.
    let databases = "SELECT oid::int8, quote_ident(datname) AS name, datallowconn AS is_open,
             has_database_privilege(oid, 'CONNECT') AS may_connect
         FROM pg_database WHERE (datallowconn OR datname <> 'template0') AND datconnlimit <> -2
         ORDER BY oid";
    let tablespaces = "SELECT quote_ident(spcname) AS name, pg_tablespace_location(oid) AS location
         FROM pg_tablespace WHERE pg_tablespace_location(oid) <> '' ORDER BY oid";
    let standbys = "SELECT sync_state,
             CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_lsn() - flush_lsn END AS bytes_behind
         FROM pg_stat_replication WHERE state IS DISTINCT FROM 'backup'";
    [
        PLAIN_OUTPUT,
        BEGIN,
        &rows("server", &server),
        &settings(&[names, &["data_directory"]].concat()),
        &format!("SELECT {MAY_READ_FILES} AS may_read_files \\gset\n\\if :may_read_files\n"),
        &rows("line", &lines),
        "\\endif\n",
        &rows("override", &overrides),
        &rows("database", databases),
        &rows("tablespace", tablespaces),
        &rows("standby", standbys),
        &rows("end", "SELECT"),
        "ROLLBACK;",
    ]
    .concat()
}

/// Visits each database. `hidden` are the settings that an override has kept from sight so far.
pub(super) fn of_databases(databases: &[Database], hidden: &[&str]) -> String {
    // A sequence that belongs to a table changes with that table.
    let unlogged = "SELECT quote_ident(nspname) AS schema, quote_ident(relname) AS name, relkind = 'S' AS is_sequence
         FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
         WHERE relpersistence = 'u' AND (relkind = 'r' OR relkind = 'S' AND NOT EXISTS (
             SELECT FROM pg_depend JOIN pg_class owner ON owner.oid = refobjid
             WHERE classid = c.tableoid AND objid = c.oid AND refclassid = c.tableoid
                 AND deptype IN ('a', 'i') AND owner.relpersistence = 'u'))
         ORDER BY c.oid";
    // Lower numbers are the system's own.
    let count = "SELECT count(*) FROM pg_class WHERE relkind = 'r' AND relpersistence <> 't' AND oid >= 16384";
    let questions = [
        BEGIN,
        &if hidden.is_empty() {
            String::new()
        } else {
            settings(hidden)
        },
        "SELECT set_config('client_encoding', 'UTF8', true)
         WHERE getdatabaseencoding() NOT IN ('SQL_ASCII', 'MULE_INTERNAL');\n",
        &rows("unlogged", unlogged),
        &rows("tables", count),
    ]
    .concat();
    // The name goes from the server to `\connect` in a variable, escaped for libpq and then for psql.
    let visit = |Database { oid, .. }: &Database| {
        format!(
            "SET LOCAL client_encoding = SQL_ASCII;
SELECT quote_ident(format('dbname=%1$s%2$s%1$s', chr(39),
    replace(replace(datname, chr(92), repeat(chr(92), 2)), chr(39), chr(92) || chr(39))))
    AS next_database FROM pg_database WHERE oid = {oid} \\gset
ROLLBACK;
\\connect -reuse-previous=on :next_database
{questions}"
        )
    };
    let visits: String = databases.iter().map(visit).collect();
    [PLAIN_OUTPUT, BEGIN, &visits, "ROLLBACK;"].concat()
}

/// A quoted name in a form that survives a terminal, and being pasted from one.
pub(super) fn printable(quoted: &str) -> String {
    let is_plain = |letter: char| letter == ' ' || !(letter.is_control() || letter.is_whitespace());
    if quoted.chars().all(is_plain) {
        return quoted.to_owned();
    }
    let escaped = quoted.chars().map(|letter| match letter {
        '\\' => r"\\".to_owned(),
        _ if is_plain(letter) => letter.to_string(),
        _ => format!(r"\{:04X}", u32::from(letter)),
    });
    format!("U&{}", String::from_iter(escaped))
}
