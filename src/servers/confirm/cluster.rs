//! A throwaway PostgreSQL cluster that listens only on a socket in the scratch directory.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::io;
use std::process::Command;
use std::time::Duration;

use super::Programs;
use super::load::{self, Slice};
use super::transactions::{self, Steady};
use crate::Method;
use crate::measure::fault::{Blame, Fault};
use crate::measure::files::AskToWrite;
use crate::measure::work_dir::WorkDir;
use crate::model::systems::System;
use crate::support::process::{Ending, Process, remove_variables};
use crate::support::units::MIB;
use crate::support::watchdog;
use crate::sys::child::{ChildDir, Stop};

/// The catalogs, pgbench's tables, and what builds up between checkpoints.
pub(super) const SPACE: u64 = 256 * MIB;
const WRITTEN_AT_START: u64 = 96 * MIB;
const WAL_BETWEEN_CHECKPOINTS: u64 = 48 * MIB;

const POLL: Duration = Duration::from_millis(50);
const DATA: &str = "data";
const SOCKETS: &str = "s";
const LOGS: &str = "logs";
const CONFIG: &str = "postgresql.conf";

const PSQL_OPTIONS: [&str; 4] = [
    "--no-psqlrc",
    "--no-password",
    "-Atq",
    "--set=ON_ERROR_STOP=1",
];
/// psql's exit status when the server does not take its connection.
const NOT_CONNECTED: i32 = 2;

/// Nothing may run in the background of a slice, and nothing may be left outside the directory.
const SETTINGS: &str = "\
listen_addresses = ''
shared_buffers = 128MB
autovacuum = off
bgwriter_lru_maxpages = 0
checkpoint_timeout = 1d
restart_after_crash = off
jit = off
lc_messages = 'C'
log_min_messages = error
";

#[derive(Clone)]
pub(super) struct Recipe {
    pub programs: Programs,
    /// The most clients, if `commit_delay` is to be tuned.
    pub tuned_for: Option<u32>,
}

/// The one server that all the cells use. It starts when first needed, and stops when dropped.
pub(super) struct SharedCluster {
    pub recipe: Recipe,
    running: RefCell<Option<Cluster>>,
}

impl SharedCluster {
    pub fn new(recipe: Recipe) -> Self {
        let running = RefCell::default();
        SharedCluster { recipe, running }
    }

    pub fn with<T>(
        &self,
        work_dir: &WorkDir<'_>,
        work: impl FnOnce(&mut Cluster) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut running = self.running.borrow_mut();
        let cluster = match running.take() {
            Some(cluster) => cluster,
            None => Cluster::start(&self.recipe, work_dir)?,
        };
        work(running.insert(cluster))
    }
}

pub(super) struct Cluster {
    server: Option<Process>,
    child_dir: ChildDir,
    recipe: Recipe,
    /// The values of `wal_sync_method` that this build has.
    methods: Vec<Method>,
    wal_since_checkpoint: u64,
}

impl Cluster {
    /// Creates and starts a cluster in the work directory, with the tables of every load.
    fn start(recipe: &Recipe, work_dir: &WorkDir<'_>) -> Result<Self, Fault> {
        let ask_to_write = work_dir.ask_to_write;
        ask_to_write(WRITTEN_AT_START)?;
        let child_dir = ChildDir::enter(&work_dir.path)
            .and_then(|child_dir| child_dir.make_dir(DATA).map(|()| child_dir))
            .and_then(|child_dir| child_dir.make_dir(SOCKETS).map(|()| child_dir))
            .and_then(|child_dir| child_dir.make_dir(LOGS).map(|()| child_dir))
            .map_err(|error| Fault::Tool(format!("cannot make the server's directory: {error}")))?;
        let mut cluster = Cluster {
            server: None,
            child_dir,
            recipe: recipe.clone(),
            methods: Vec::new(),
            wal_since_checkpoint: 0,
        };
        let data = cluster.child_dir.path(DATA);
        let options = [
            "--no-sync",
            "--auth=trust",
            "--no-locale",
            "--username=syncprobe",
        ];
        let arguments = options.iter().map(OsStr::new).chain([data.as_os_str()]);
        cluster.run("initdb", arguments, "", ask_to_write)?;
        cluster.serve(ask_to_write)?;
        let query = "SELECT unnest(enumvals) FROM pg_settings WHERE name = 'wal_sync_method'";
        let values = cluster.sql(query, ask_to_write)?;
        cluster.methods = values
            .lines()
            .filter_map(|name| name.parse().ok())
            .collect();
        cluster.run("pgbench", ["--initialize", "--quiet"], "", ask_to_write)?;
        cluster.sql(load::CREATE_BULK_TABLE, ask_to_write)?;
        Ok(cluster)
    }

    fn serve(&mut self, ask_to_write: AskToWrite<'_>) -> Result<(), Fault> {
        // Filling the tables needs no durability. `switch_to` turns it on.
        self.configure("fsync = off")?;
        let mut command = self.command("postgres", Stop::Quit);
        let mut config = OsString::from("--config-file=");
        config.push(self.child_dir.path(CONFIG));
        command.arg(config).arg("-D").arg(self.child_dir.path(DATA));
        command.arg("-k").arg(self.child_dir.path(SOCKETS));
        let server = Process::start(command, Stop::Quit, "");
        self.server = Some(server.map_err(|error| self.cannot_run("postgres", &error))?);
        loop {
            let ending = self.attempt("psql", PSQL_OPTIONS, "SELECT 1", ask_to_write)?;
            let starting = ending.status == Some(NOT_CONNECTED);
            match self.output_of("psql", ending) {
                Err(Fault::Tool(_)) if starting && self.server.is_some() => {}
                outcome => return outcome.map(drop),
            }
        }
    }

    fn configure(&self, line: &str) -> Result<(), Fault> {
        const OTHER_CONNECTIONS: u32 = 20;
        let sizes = match self.recipe.tuned_for {
            // Sessions of the last slice may not have ended yet.
            Some(clients) => format!("max_connections = {}", 2 * clients + OTHER_CONNECTIONS),
            None => format!(
                "max_connections = {OTHER_CONNECTIONS}\nwal_buffers = {}",
                load::WAL_BUFFER_PAGES
            ),
        };
        // Windows has no `mmap` here, and its own kind leaves nothing behind either.
        let memory = if System::current() == System::Windows {
            "windows"
        } else {
            "mmap"
        };
        let text = format!("{SETTINGS}dynamic_shared_memory_type = {memory}\n{sizes}\n{line}\n");
        self.child_dir
            .write(CONFIG, &text)
            .blame("writing postgresql.conf")
    }

    pub fn has(&self, method: Method) -> bool {
        self.methods.contains(&method)
    }

    /// Returns once a new session reports that it syncs with `method`.
    pub fn switch_to(&mut self, method: Method, ask_to_write: AskToWrite<'_>) -> Result<(), Fault> {
        self.configure(&format!("wal_sync_method = {method}"))?;
        // This session hears of the change only after the server, whose settings new ones inherit.
        let query =
            "SELECT pg_reload_conf();\nSELECT pg_sleep(0.002);\nSHOW fsync;\nSHOW wal_sync_method;";
        let expected = ["on", method.name()];
        while !self
            .sql(query, ask_to_write)?
            .lines()
            .collect::<Vec<_>>()
            .ends_with(&expected)
        {
            ask_to_write(0)?;
        }
        Ok(())
    }

    /// Runs pgbench as people do, with plain queries, since the best delay depends on their cost.
    pub fn bench(&mut self, slice: Slice, ask_to_write: AskToWrite<'_>) -> Result<Steady, Fault> {
        let (option, script) = slice.script();
        let processors = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let mut log_prefix = OsString::from("--log-prefix=");
        log_prefix.push(self.child_dir.path(LOGS).join("pgbench"));
        let session = format!(
            "dbname=postgres options='-c commit_delay={} -c commit_siblings={}'",
            slice.delay.commit_delay, slice.delay.commit_siblings
        );
        let arguments = [
            "--no-vacuum".into(),
            option.into(),
            format!("--client={}", slice.clients).into(),
            format!("--jobs={}", (processors / 2).clamp(1, slice.clients)).into(),
            format!("--transactions={}", slice.each).into(),
            "--log".into(),
            log_prefix,
            session.into(),
        ];
        let output = self.run("pgbench", arguments, &script, ask_to_write)?;
        self.wal_since_checkpoint += slice.wal_bytes();
        let log = self
            .child_dir
            .take_files(LOGS)
            .blame("reading pgbench's log")?;
        transactions::check_whole(&log, slice.transactions())?;
        transactions::steady_part(&log)
            .ok_or_else(|| failure("pgbench's log cannot be read", &output))
    }

    /// Keeps the log and the loaded table within [`SPACE`].
    pub fn tidy(&mut self, ask_to_write: AskToWrite<'_>) -> Result<(), Fault> {
        if self.wal_since_checkpoint >= WAL_BETWEEN_CHECKPOINTS {
            self.wal_since_checkpoint = 0;
            self.sql(
                &format!("{};\nCHECKPOINT", load::EMPTY_TABLES),
                ask_to_write,
            )?;
        }
        Ok(())
    }

    fn sql(&mut self, script: &str, ask_to_write: AskToWrite<'_>) -> Result<String, Fault> {
        self.run("psql", PSQL_OPTIONS, script, ask_to_write)
    }

    fn command(&self, program: &str, stop: Stop) -> Command {
        let mut command = self
            .child_dir
            .command(&self.recipe.programs.path(program), stop);
        // Any of these could lead a client to a cluster that is not ours.
        remove_variables(&mut command, &["PG"]);
        command
            .env("PGHOST", self.child_dir.path(SOCKETS))
            .env("PGUSER", "syncprobe")
            .env("PGDATABASE", "postgres");
        command
    }

    /// Runs a program that must succeed, and gives its output.
    fn run(
        &mut self,
        program: &'static str,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &str,
        ask_to_write: AskToWrite<'_>,
    ) -> Result<String, Fault> {
        let ending = self.attempt(program, arguments, input, ask_to_write)?;
        self.output_of(program, ending)
    }

    /// Runs a program to its end, unless the run is interrupted or out of time first.
    fn attempt(
        &self,
        program: &'static str,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &str,
        ask_to_write: AskToWrite<'_>,
    ) -> Result<Ending, Fault> {
        ask_to_write(0)?;
        let mut command = self.command(program, Stop::Terminate);
        command.args(arguments);
        let mut process = Process::start(command, Stop::Terminate, input)
            .map_err(|error| self.cannot_run(program, &error))?;
        watchdog::during(program, || {
            loop {
                match process.wait(POLL) {
                    Some(ending) => return Ok(ending),
                    None => ask_to_write(0)?,
                }
            }
        })
    }

    fn output_of(&mut self, program: &str, ending: Ending) -> Result<String, Fault> {
        if ending.status == Some(0) {
            return Ok(ending.stdout);
        }
        // If the server has died, its last messages explain more than the client's.
        let Some(death) = self.server.as_mut().and_then(|server| server.wait(POLL)) else {
            return Err(failure(
                &format!("{program} failed"),
                &(ending.stdout + &ending.stderr),
            ));
        };
        self.server = None;
        Err(failure(
            "the server stopped",
            &(death.stdout + &death.stderr),
        ))
    }

    fn cannot_run(&self, program: &str, error: &io::Error) -> Fault {
        let path = self.recipe.programs.path(program);
        Fault::Tool(format!("cannot run {}: {error}", path.display()))
    }
}

/// Blames the storage if a sync failed, the space if it ran out, and otherwise the program.
fn failure(fact: &str, output: &str) -> Fault {
    const MOST_LINES: usize = 4;
    let is_error = |line: &&str| {
        ["PANIC:", "FATAL:", "ERROR:", "error:"]
            .iter()
            .any(|mark| line.contains(mark))
    };
    let mut lines: Vec<&str> = output.lines().filter(is_error).take(MOST_LINES).collect();
    if lines.is_empty() {
        lines = output.lines().rev().take(MOST_LINES).collect();
        lines.reverse();
    }
    let text = match lines.is_empty() {
        true => fact.to_owned(),
        false => format!("{fact}: {}", lines.join(" ")),
    };
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
    if says(&["No space left on device", "quota exceeded"]) {
        Fault::NoSpace(text)
    } else if says(&["Input/output error", "I/O error", "Read-only file system"]) {
        Fault::Io(text)
    } else if says(&["administrative permissions"]) {
        Fault::Tool(format!(
            "{fact}: PostgreSQL refuses to run as a Windows administrator, so use a prompt that is not elevated"
        ))
    } else {
        Fault::Tool(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_failure_of_the_storage_is_blamed_on_it() {
        let blame = |cause| failure("failed", &format!("PANIC:  could not write: {cause}"));
        assert!(matches!(blame("Input/output error"), Fault::Io(_)));
        assert!(matches!(
            blame("No space left on device"),
            Fault::NoSpace(_)
        ));
        assert!(matches!(blame("Cannot allocate memory"), Fault::Tool(_)));
        assert!(
            blame("a user with administrative permissions")
                .to_string()
                .contains("not elevated")
        );
    }
}
