//! Finding one installation of PostgreSQL that has all the programs that `confirm` runs.

use std::io;
use std::path::{Path, PathBuf};

use crate::support::failure::{Failure, Result};
use crate::sys::child;

const NEEDED: [&str; 4] = ["postgres", "initdb", "psql", "pgbench"];
const OLDEST_MAJOR: u32 = 12;

/// Where packages put each version: a parent, the start of its entry's name, and `bin` below.
const USUAL_PLACES: &[(&str, &str)] = &[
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

#[derive(Clone)]
pub(crate) struct Programs {
    dir: PathBuf,
    /// Such as `15.18`.
    pub version: String,
}

impl Programs {
    /// Looks in `bindir` alone if it is given; else on the path, by `pg_config`, and where usual.
    pub fn find(bindir: Option<&Path>) -> Result<Self> {
        if let Some(dir) = bindir {
            return Programs::in_dir(dir).map_err(|why| {
                Failure::input(format!("cannot use the PostgreSQL in {}", dir.display()))
                    .why(why)
                    .remedy(format!(
                        "give --bindir the directory of {}",
                        NEEDED.join(", ")
                    ))
            });
        }
        let mut last_fault = None;
        for dir in postgres_dirs() {
            match Programs::in_dir(&dir) {
                Ok(programs) => return Ok(programs),
                Err(why) => last_fault = Some(format!("in {}, {why}", dir.display())),
            }
        }
        let nowhere = "they are not on the path, known to pg_config, or in a usual directory";
        Err(Failure::broken("cannot find PostgreSQL's programs")
            .why(last_fault.as_deref().unwrap_or(nowhere))
            .remedy("install the PostgreSQL server and pgbench, or give --bindir"))
    }

    fn in_dir(dir: &Path) -> Result<Self, String> {
        let dir = std::path::absolute(dir).map_err(|error| error.to_string())?;
        let missing = |name: &&str| which::which(dir.join(name)).is_err();
        if let Some(name) = NEEDED.into_iter().find(missing) {
            return Err(format!("there is no program `{name}`"));
        }
        let banner = first_line(&dir.join("postgres"), "--version").map_err(|error| {
            let cause = match error.kind() {
                io::ErrorKind::PermissionDenied => {
                    ". In place of root, whom it refuses, the user `nobody` must be able to run it"
                }
                _ => "",
            };
            format!("`postgres` cannot be run: {error}{cause}")
        })?;
        let version = banner.split_whitespace().nth(2).unwrap_or_default();
        match leading_number(version) {
            None => Err("`postgres --version` gives no version".to_owned()),
            Some(major) if major < OLDEST_MAJOR => Err(format!(
                "the version is {version}, and the oldest supported is {OLDEST_MAJOR}"
            )),
            Some(_) => Ok(Programs {
                version: version.to_owned(),
                dir,
            }),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }
}

/// Where its programs may be, the likeliest first.
pub(super) fn postgres_dirs() -> impl Iterator<Item = PathBuf> {
    on_path().into_iter().chain(by_pg_config()).chain(usual())
}

fn first_line(program: &Path, argument: &str) -> io::Result<String> {
    let output = child::unprivileged(program)?.arg(argument).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.lines().next().unwrap_or_default().to_owned())
}

/// The first run of digits: the major version in `16.4`, `18beta1` or `postgresql@17`.
fn leading_number(text: &str) -> Option<u32> {
    let mut runs = text.split(|letter: char| !letter.is_ascii_digit());
    runs.find(|run| !run.is_empty())?.parse().ok()
}

fn on_path() -> Option<PathBuf> {
    let found = which::which("initdb").ok()?;
    // A lone link to it may be all that is on the path.
    let target = found.read_link().unwrap_or_else(|_| found.clone());
    Some(found.parent()?.join(target).parent()?.to_owned())
}

fn by_pg_config() -> Option<PathBuf> {
    let dir = first_line(&which::which("pg_config").ok()?, "--bindir").ok()?;
    Some(dir.into())
}

/// Newest first.
fn usual() -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (parent, prefix) in USUAL_PLACES {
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
