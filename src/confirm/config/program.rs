//! Finding the server's program, and running it to answer one question.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::confirm::process::remove_variables;
use crate::confirm::programs::postgres_dirs;
use crate::model::config::Server;
use crate::support::failure::{Failure, Result};

/// Where packages put `mysqld`, which is often not on an ordinary user's path.
const MYSQL_DIRS: [&str; 5] = [
    "/usr/sbin",
    "/usr/libexec",
    "/usr/local/libexec",
    "/usr/local/mysql/bin",
    "/opt/homebrew/bin",
];

pub(crate) struct Program {
    pub server: Server,
    /// Such as `15.18` or `10.11.19`.
    pub version: String,
    pub(super) path: PathBuf,
}

impl Program {
    /// `None` unless it runs, and names an engine and a version.
    fn at(path: PathBuf) -> Option<Program> {
        let is_postgres = path.file_stem()? == "postgres";
        let no_files = (!is_postgres).then_some("--no-defaults");
        let output = command(&path)
            .args(no_files)
            .arg("--version")
            .output()
            .ok()?;
        let banner = String::from_utf8_lossy(&output.stdout);
        let (server, before_version) = match is_postgres {
            true => (Server::Postgres, "(PostgreSQL)"),
            false if banner.contains("-MariaDB") => (Server::Mariadb, " Ver "),
            false => (Server::Mysql, " Ver "),
        };
        let rest = banner.split_once(before_version)?.1.trim_start();
        let version = rest
            .split(|it: char| it != '.' && !it.is_ascii_digit())
            .next()?;
        (!version.is_empty()).then(|| Program {
            server,
            version: version.to_owned(),
            path,
        })
    }

    /// Whether it is of this series: `15` for 15.18, or `8.4.1` for 8.4.2.
    fn is_like(&self, version: &str) -> bool {
        let parts = if self.server == Server::Postgres {
            1
        } else {
            2
        };
        let mut pairs = version.split('.').zip(self.version.split('.')).take(parts);
        pairs.all(|(asked, own)| asked == own || asked == "x")
    }

    pub(super) fn ask(
        &self,
        arguments: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Output> {
        arguments(&mut command(&self.path))
            .output()
            .map_err(|error| {
                Failure::broken(format!("cannot run {}", self.path.display())).why(error)
            })
    }
}

fn command(path: &Path) -> Command {
    let mut command = Command::new(path);
    // Any of these could stand in for a setting of the file's.
    remove_variables(&mut command, &["PG", "MYSQL_", "MARIADB_"]);
    command.env("LC_ALL", "C").stdin(Stdio::null());
    command
}

fn names(server: Server) -> &'static [&'static str] {
    match server {
        Server::Postgres => &["postgres"],
        Server::Mysql => &["mysqld"],
        Server::Mariadb => &["mariadbd", "mysqld"],
    }
}

fn installed(server: Server, bindir: Option<&Path>) -> Vec<Program> {
    let dirs: Vec<PathBuf> = match (bindir, server) {
        (Some(dir), _) => Vec::from_iter(std::path::absolute(dir).ok()),
        (None, Server::Postgres) => postgres_dirs().collect(),
        (None, _) => MYSQL_DIRS.map(PathBuf::from).to_vec(),
    };
    let on_path = names(server).iter().filter(|_| bindir.is_none());
    let in_dirs = dirs
        .iter()
        .flat_map(|dir| names(server).iter().map(|name| dir.join(name)));
    (on_path.map(PathBuf::from).chain(in_dirs))
        .filter_map(|path| Program::at(which::which(path).ok()?))
        .filter(|program| program.server == server)
        .collect()
}

/// One of `servers`, of the `required` version, and if there is a choice of the `preferred` one.
pub(super) fn find(
    servers: &[Server],
    required: Option<&str>,
    preferred: Option<&str>,
    bindir: Option<&Path>,
) -> Result<Program> {
    let mut found: Vec<Program> = servers
        .iter()
        .flat_map(|&it| installed(it, bindir))
        .collect();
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
    servers: &[Server],
    version: Option<&str>,
    other_version: Option<String>,
    bindir: Option<&Path>,
) -> Failure {
    let either = |part: fn(Server) -> &'static str| {
        let parts: Vec<&str> = servers.iter().map(|&server| part(server)).collect();
        parts.join(" or ")
    };
    let package = |server| match server {
        Server::Postgres => "postgresql (postgresql-server on Red Hat)",
        Server::Mysql => "mysql-server",
        Server::Mariadb => "mariadb-server",
    };
    let program = either(|server| names(server)[0]);
    let title = format!("{} {}", either(Server::title), version.unwrap_or_default());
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
            either(package)
        ))
}
