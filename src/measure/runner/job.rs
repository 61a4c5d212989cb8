//! What a command asks of the runner, and the record that it starts from.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::scratch;
use crate::measure::host;
use crate::measure::matrix::Matrix;
use crate::model::record::{CommandLine, Host, Kind, Record};
use crate::support::failure::Result;
use crate::support::units::GIB;

const USUAL_MAX_WRITE: u64 = 8 * GIB;
pub(crate) const NO_MAX_WRITE: u64 = 0;

#[derive(Clone)]
pub(crate) struct Job {
    pub command: Command,
    pub dir: PathBuf,
    /// Its `time` is the limit for the whole run.
    pub matrix: Matrix,
    /// That limit as the user gave it, before an earlier attempt took a part.
    pub asked_time: Duration,
    pub max_write: u64,
    pub cache_protected: bool,
    /// By default, the host's name.
    pub label: Option<String>,
    pub seed: u64,
    pub unbroken: Option<Unbroken>,
}

/// With the options that only that command has.
#[derive(Clone)]
pub(crate) enum Command {
    Run {
        matrix: String,
    },
    Check {
        profile: Option<&'static str>,
    },
    Compare,
    Confirm {
        bindir: Option<PathBuf>,
        clients: Vec<u32>,
    },
}

/// In place of comparing cells, times every operation of each, as `check` does.
#[derive(Clone, Copy)]
pub(crate) enum Unbroken {
    /// This many, one straight after another.
    Operations(u64),
    /// This many a second, until the time is spent.
    Paced(f64),
}

/// Small enough for any JSON reader to keep exactly.
pub(crate) fn random_seed() -> u64 {
    fastrand::u32(..).into()
}

impl Job {
    pub fn new(command: Command, dir: &Path, matrix: Matrix) -> Result<Self> {
        Ok(Job {
            command,
            dir: scratch::resolve(dir)?,
            asked_time: matrix.time,
            matrix,
            max_write: USUAL_MAX_WRITE,
            cache_protected: false,
            label: None,
            seed: random_seed(),
            unbroken: None,
        })
    }

    /// `all` are the jobs that run together, this one among them.
    pub(super) fn blank_record(&self, host: Host, all: &[Job]) -> Record {
        let label = self.label.clone().unwrap_or_else(|| host.hostname.clone());
        let mut record = Record::new(label, host);
        record.links = host::links(&self.dir, &record.host);
        record.cells.clone_from(&self.matrix.cells);
        let (kind, matrix) = match &self.command {
            Command::Run { matrix } => (Kind::Run, matrix.as_str()),
            Command::Check { profile } => (Kind::Check, profile.unwrap_or("check")),
            Command::Compare => (Kind::Compare, "compare"),
            Command::Confirm { .. } => (Kind::Confirm, "confirm"),
        };
        (record.kind, record.run.matrix) = (kind, matrix.to_owned());
        record.run.arguments = self.command_line(all);
        record.run.dir = scratch::plain_name(&self.dir);
        record.run.seed = self.seed;
        record.run.time_limit_ms = self.matrix.time.as_millis() as u64;
        record.run.max_write = self.max_write;
        record.run.cache_protected = self.cache_protected;
        record.run.clock_step_ns = clock_step().as_nanos() as u64;
        record
    }

    fn command_line(&self, all: &[Job]) -> CommandLine {
        let start = |command, named: &[Job]| {
            CommandLine::of(
                &[command],
                named.iter().map(|it| scratch::plain_name(&it.dir)),
            )
            .flag(
                "--time",
                Some(format!("{}s", self.asked_time.as_secs_f64())),
            )
            .flag("--cache", self.cache_protected.then_some("protected"))
        };
        match &self.command {
            Command::Run { matrix } => start("run", all)
                .flag("--matrix", Some(matrix))
                .flag("--seed", Some(self.seed))
                .flag(
                    "--max-write",
                    Some(self.max_write).filter(|&it| it != USUAL_MAX_WRITE),
                ),
            // Its other jobs are for the volumes that the first directory links to.
            Command::Check { profile } => {
                let pace = match self.unbroken {
                    Some(Unbroken::Paced(pace)) => Some(pace),
                    _ => None,
                };
                start("check", &all[..1])
                    .flag("--profile", *profile)
                    .flag("--pace", pace)
            }
            Command::Compare => start("compare", all).flag("--seed", Some(self.seed)),
            Command::Confirm { bindir, clients } => {
                let clients = Vec::from_iter(clients.iter().map(u32::to_string)).join(",");
                start("confirm", all)
                    .flag("--bindir", bindir.as_deref().map(Path::display))
                    .flag("--clients", Some(clients).filter(|it| !it.is_empty()))
            }
        }
    }
}

fn clock_step() -> Duration {
    let step = |_| {
        let start = Instant::now();
        std::iter::repeat_with(|| start.elapsed()).find(|step| !step.is_zero())
    };
    (0..8).filter_map(step).min().unwrap_or_default()
}
