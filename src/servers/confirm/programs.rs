//! One installation of PostgreSQL that has all the programs that `confirm` runs.

use std::io;
use std::path::{Path, PathBuf};

use crate::model::config::Server;
use crate::servers::program::{self, Program};
use crate::support::failure::{Failure, Result};
use crate::support::process;
use crate::sys::child;

const NEEDED: [&str; 4] = ["postgres", "initdb", "psql", "pgbench"];
const OLDEST_MAJOR: u32 = 12;

#[derive(Clone)]
pub(crate) struct Programs(Program);

impl Programs {
    pub fn find(postgres: &'static Server, bindir: Option<&Path>) -> Result<Self> {
        let mut last_fault = None;
        for path in program::installed(postgres, bindir) {
            match Programs::beside(postgres, &path) {
                Ok(programs) => return Ok(programs),
                Err(why) if bindir.is_some() => last_fault = Some(why),
                Err(why) => {
                    last_fault = path
                        .parent()
                        .map(|dir| format!("in {}, {why}", dir.display()))
                }
            }
        }
        let nowhere = "they are not on the path, known to pg_config, or in a usual directory";
        Err(match bindir {
            Some(dir) => Failure::input(format!("cannot use the PostgreSQL in {}", dir.display()))
                .why(
                    last_fault
                        .as_deref()
                        .unwrap_or("there is no program `postgres`"),
                )
                .remedy(format!(
                    "give --bindir the directory of {}",
                    NEEDED.join(", ")
                )),
            None => Failure::broken("cannot find PostgreSQL's programs")
                .why(last_fault.as_deref().unwrap_or(nowhere))
                .remedy("install the PostgreSQL server and pgbench, or give --bindir"),
        })
    }

    fn beside(postgres: &'static Server, path: &Path) -> Result<Self, String> {
        let is_missing = |name: &&str| process::find(path.with_file_name(name)).is_none();
        if let Some(name) = NEEDED.into_iter().find(is_missing) {
            return Err(format!("there is no program `{name}`"));
        }
        let found = child::unprivileged(path).and_then(|command| Program::of(postgres, command));
        let found = found.map_err(|error| {
            let cause = match error.kind() {
                io::ErrorKind::PermissionDenied => {
                    ". In place of root, whom it refuses, the user `nobody` must be able to run it"
                }
                _ => "",
            };
            format!("`postgres` cannot be run: {error}{cause}")
        })?;
        let found = found.ok_or("`postgres --version` gives no version")?;
        let version = &found.version;
        if program::leading_number(version) < Some(OLDEST_MAJOR) {
            return Err(format!(
                "the version is {version}, and the oldest supported is {OLDEST_MAJOR}"
            ));
        }
        Ok(Programs(found))
    }

    /// Such as `15.18`.
    pub fn version(&self) -> &str {
        &self.0.version
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path.with_file_name(name)
    }
}
