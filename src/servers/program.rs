//! Finding the server's program, and running it to answer one question.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::model::config::{ConfigSyntax, Server};
use crate::support::failure::{Failure, Result};
use crate::support::process::{self, Ending};
use crate::sys::child;

/// Where packages put each PostgreSQL: a parent, the start of its entry's name, and `bin` below.
const POSTGRES_PLACES: &[(&str, &str)] = &[
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/usr/lib", "postgresql"),
    ("/usr/lib64", "postgresql"),
    ("/usr/local", "pgsql"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
    (r"C:\Program Files\PostgreSQL", ""),
];

/// Where packages put `mysqld`, which is often not on an ordinary user's path.
const MYSQL_DIRS: [&str; 5] = [
    "/usr/sbin",
    "/usr/libexec",
    "/usr/local/libexec",
    "/usr/local/mysql/bin",
    "/opt/homebrew/bin",
];

#[derive(Clone)]
pub(crate) struct Program {
    pub server: &'static Server,
    /// Such as `15.18` or `10.11.19`.
    pub version: String,
    pub(super) path: PathBuf,
    /// A directory whose owner it runs as, if we have only that user's word for what it is.
    pub(super) run_as_owner_of: Option<PathBuf>,
}

impl Program {
    /// Asks `command` for its version. `None` if it gives none, or is another engine's.
    pub(super) fn of(server: &'static Server, mut command: Command) -> io::Result<Option<Self>> {
        let path = PathBuf::from(command.get_program());
        let before_version = match server.syntax {
            ConfigSyntax::Postgres => "(PostgreSQL)",
            ConfigSyntax::OptionFile { .. } => {
                command.arg("--no-defaults");
                " Ver "
            }
        };
        command.arg("--version");
        let banner = run(command)?.stdout;
        let rest = banner
            .split_once(before_version)
            .unwrap_or_default()
            .1
            .trim_start();
        let version = rest
            .split(|it: char| it != '.' && !it.is_ascii_digit())
            .next();
        let is_its_own = banner.contains("-MariaDB") == server.is_mariadb();
        let version = version
            .filter(|it| is_its_own && !it.is_empty())
            .map(str::to_owned);
        Ok(version.map(|version| Program {
            server,
            version,
            path,
            run_as_owner_of: None,
        }))
    }

    /// Whether it is of this series: `15` for 15.18, or `8.4.1` for 8.4.2.
    fn is_like(&self, version: &str) -> bool {
        let parts = 1 + usize::from(self.server.syntax != ConfigSyntax::Postgres);
        let mut pairs = version.split('.').zip(self.version.split('.')).take(parts);
        pairs.all(|(asked, own)| asked == own || asked == "x")
    }

    pub(super) fn ask(
        &self,
        arguments: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Ending> {
        let mut command = Command::new(&self.path);
        arguments(&mut command);
        if let Some(dir) = &self.run_as_owner_of {
            child::as_owner_of(dir, command.env_clear());
        }
        let failure =
            |error| Failure::broken(format!("cannot run {}", self.path.display())).why(error);
        run(command).map_err(failure)
    }
}

fn run(mut command: Command) -> io::Result<Ending> {
    // Any of these could stand in for a setting of the file's.
    process::remove_variables(&mut command, &["PG", "MYSQL_", "MARIADB_"]);
    process::run(command)
}

/// Each copy of a server's program, the likeliest first: in `bindir` alone, if that is given.
pub(super) fn installed(server: &Server, bindir: Option<&Path>) -> Vec<PathBuf> {
    // A bare name is looked for on the path.
    let mut dirs = vec![PathBuf::new()];
    match (bindir, server.syntax) {
        (Some(dir), _) => dirs = Vec::from_iter(std::path::absolute(dir).ok()),
        (None, ConfigSyntax::OptionFile { .. }) => dirs.extend(MYSQL_DIRS.map(PathBuf::from)),
        (None, ConfigSyntax::Postgres) => {
            dirs.extend(beside_initdb().into_iter().chain(by_pg_config()));
            dirs.extend(usual_for_postgres());
        }
    }
    let in_dir = |dir: PathBuf| server.programs.iter().map(move |name| dir.join(name));
    Vec::from_iter(dirs.into_iter().flat_map(in_dir).filter_map(process::find))
}

/// The first run of digits: the major version in `16.4`, `18beta1` or `postgresql@17`.
pub(super) fn leading_number(text: &str) -> Option<u32> {
    let mut runs = text.split(|letter: char| !letter.is_ascii_digit());
    runs.find(|run| !run.is_empty())?.parse().ok()
}

fn beside_initdb() -> Option<PathBuf> {
    let found = process::find("initdb")?;
    // A lone link to it may be all that is on the path.
    let target = found.read_link().unwrap_or_else(|_| found.clone());
    Some(found.parent()?.join(target).parent()?.to_owned())
}

fn by_pg_config() -> Option<PathBuf> {
    let mut command = child::unprivileged(&process::find("pg_config")?).ok()?;
    command.arg("--bindir");
    Some(run(command).ok()?.stdout.lines().next()?.into())
}

/// Newest first.
fn usual_for_postgres() -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (parent, prefix) in POSTGRES_PLACES {
        for entry in std::fs::read_dir(parent).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(prefix) && entry.path().join("bin").is_dir() {
                found.push((leading_number(&name), entry.path().join("bin")));
            }
        }
    }
    found.sort();
    found.into_iter().rev().map(|(_, dir)| dir).collect()
}

/// One of `servers`, of the `required` version, and if there is a choice of the `preferred` one.
pub(super) fn find(
    servers: &[&'static Server],
    required: Option<&str>,
    preferred: Option<&str>,
    bindir: Option<&Path>,
) -> Result<Program> {
    let mut found = Vec::new();
    for server in servers {
        let copies = installed(server, bindir).into_iter();
        found.extend(copies.filter_map(|path| Program::of(server, Command::new(path)).ok()?));
    }
    let other_version = found
        .first()
        .map(|it| format!("{} is version {}", it.path.display(), it.version));
    found.retain(|program| required.is_none_or(|version| program.is_like(version)));
    found.sort_by_key(|program| preferred.is_some_and(|version| !program.is_like(version)));
    if found.iter().any(|other| other.server != found[0].server) {
        return Err(
            Failure::input("cannot tell whether this file is for MySQL or for MariaDB")
                .why("both are installed")
                .remedy("give --for mysql or --for mariadb"),
        );
    }
    (found.into_iter().next()).ok_or_else(|| not_found(servers, required, other_version, bindir))
}

fn not_found(
    servers: &[&'static Server],
    version: Option<&str>,
    other_version: Option<String>,
    bindir: Option<&Path>,
) -> Failure {
    let either = |part: fn(&Server) -> &'static str| {
        let parts: Vec<&str> = servers.iter().map(|&server| part(server)).collect();
        parts.join(" or ")
    };
    let program = either(|server| server.programs[0]);
    let title = format!(
        "{} {}",
        either(|server| server.title),
        version.unwrap_or_default()
    );
    let fact = format!(
        "cannot find the program of {}, which is what reads the file",
        title.trim()
    );
    let (failure, place) = match bindir {
        Some(dir) => (Failure::input(fact), format!("in {}", dir.display())),
        None => (
            Failure::broken(fact),
            "on the path or in a usual directory".to_owned(),
        ),
    };
    failure
        .why(other_version.unwrap_or(format!("no `{program}` of that engine runs {place}")))
        .remedy(format!(
            "install the package {}, or give --bindir the directory of `{program}`",
            either(|server| server.package)
        ))
}
