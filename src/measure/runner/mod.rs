//! From a matrix and a directory to a record.

mod budget;
mod ledger;
mod plan;
mod progress;
mod rounds;
mod running_cell;
pub(crate) mod scratch;
#[cfg(test)]
mod simulation;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(crate) use plan::Plan;

use crate::measure::fault::{Blame, Fault};
use crate::measure::host::trial::{self, Broken, Schedule};
use crate::measure::host::{self, Counter, idle};
use crate::measure::matrix::Matrix;
use crate::measure::work_dir::WorkDir;
use crate::measure::workloads::Subject;
use crate::model::record::{Cell, Ending, Host, Record, Status};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::pauses::{self, Stopwatch};
use crate::support::units;
use crate::support::watchdog::Watchdog;
use crate::{Method, sys};
use budget::{Budget, RealWorld, Usage};
use ledger::SharedLedger;
use progress::Progress;
use rounds::Rounds;
use running_cell::RunningCell;
use scratch::Scratch;

/// Makes the subject that measures a cell: usually [`crate::measure::workloads::subject`].
pub(crate) type Subjects<'a> = &'a dyn Fn(&Cell, &Host) -> Result<Box<dyn Subject>, Fault>;

pub(crate) const USUAL_MAX_WRITE: u64 = 8 * units::GIB;
/// How long to watch the drives for other people's work.
const LISTENING: Duration = Duration::from_millis(120);
const MOST_LATER_LISTENS: u32 = 4;
/// The share of its time after which an unbroken run tries only the methods that it measures.
const SHARE_FOR_TRIALS: f64 = 0.25;

pub(crate) struct Job {
    /// From [`scratch::resolve`].
    pub dir: PathBuf,
    /// Its `time` is the limit for the whole run.
    pub matrix: Matrix,
    pub matrix_name: String,
    pub max_write: u64,
    pub cache_protected: bool,
    /// By default, the host's name.
    pub label: Option<String>,
    pub seed: u64,
    /// What repeats the run, starting with the subcommand.
    pub arguments: Vec<String>,
    /// In place of comparing, run each cell without a break for this many operations.
    pub unbroken: Option<u64>,
}

/// Small enough for any JSON reader to keep exactly.
pub(crate) fn random_seed() -> u64 {
    fastrand::u32(..).into()
}

/// What the caller does at two moments of a run.
pub(crate) struct Hooks {
    /// Called before the load starts, while the user can still stop it.
    pub before_load: fn(&Host),
    /// Gets the record if an interrupt finds a call hanging. The process then ends.
    pub rescue: Box<dyn FnOnce(Record) + Send>,
}

/// Gives a record that is yet to be judged. Once measuring has begun there always is one, and
/// [`exit_status`] tells how it went.
pub(crate) fn measure(job: &Job, subjects: Subjects<'_>, hooks: Hooks) -> Result<Record> {
    pauses::watch();
    let world = RealWorld {
        start: Stopwatch::start(),
        dir: job.dir.clone(),
    };
    sys::survive_file_size_limit();
    let mut host = host::describe(&job.dir);
    crate::support::interrupt::catch();
    scratch::remove_abandoned(&job.dir);
    let scratch = Scratch::create(&job.dir)?;
    let space = Plan::new(&job.matrix, &host, subjects).space();
    check_space(&job.dir, space)?;

    let counter = Counter::of(&host);
    let listening_time = LISTENING.min(job.matrix.time / 20);
    if let Some(activity) = idle::listen(&counter, listening_time) {
        host.idle_flushes_per_s = Some(activity.flushes_per_s);
        host.idle_bytes_per_s = Some(activity.bytes_per_s);
    }
    (hooks.before_load)(&host);
    let ledger = SharedLedger::new(blank_record(job, host));
    let watchdog = Watchdog::start({
        let (ledger, root, start) = (ledger.clone(), scratch.root().to_owned(), world.start);
        move |call| {
            ledger.lock().record.run.trouble = Some(format!("{call} did not return"));
            (hooks.rescue)(finish(&ledger, Ending::Interrupted, start));
            scratch::remove(&root);
        }
    });

    // What is held back is for judging and for writing the report.
    let time = job.matrix.time - (job.matrix.time / 30).min(Duration::from_secs(1));
    let budget = Budget::new(
        &world,
        Usage {
            time,
            bytes: job.max_write,
        },
    );
    let progress = Progress::new(job.matrix.time);
    let mut rounds = Rounds {
        budget: &budget,
        ledger: &ledger,
        counter: &counter,
        progress: &progress,
        shuffler: fastrand::Rng::with_seed(job.seed),
        next_round: 0,
        most_rounds: job.matrix.rounds,
        unbroken: job.unbroken,
        listens_left: MOST_LATER_LISTENS.into(),
        listening_time,
    };
    let ran = try_calls(&rounds, &job.matrix, &scratch)
        .and_then(|sync| run_stages(&mut rounds, &job.matrix, subjects, &scratch, sync));
    if let Err(fault) = ran {
        ledger.lock().end(&match fault {
            Fault::NoSpace(text) => {
                Fault::NoSpace(format!("{text}; the run needs {}", units::size(space)))
            }
            other => other,
        });
    }
    ledger.lock().record.run.bytes_written = budget.used().bytes;
    drop((scratch, watchdog));
    Ok(finish(&ledger, budget.ending(), world.start))
}

/// How a command that made this record ends, once it has published it.
pub(crate) fn exit_status(record: &Record) -> Result<Exit> {
    let stopped = |fact: &str, remedy: &str| {
        let why = record.run.trouble.as_deref().unwrap_or_default();
        Err(Failure::broken(format!("{fact} in {}", record.run.dir))
            .why(why)
            .remedy(remedy))
    };
    match record.run.ended {
        Ending::Complete | Ending::Time | Ending::MaxWrite => Ok(Exit::Done),
        Ending::Interrupted => Ok(Exit::Interrupted),
        Ending::NoSpace => stopped(
            "ran out of space",
            "free some space or raise the quota, or use `--matrix quick`",
        ),
        Ending::Failed | Ending::Newer(_) if !record.run.storage_failed => stopped(
            "could not go on measuring",
            "remove that cause and run again",
        ),
        Ending::Failed | Ending::Newer(_) => stopped(
            "the storage failed",
            "read the system log, and keep data off this storage until it is explained",
        ),
    }
}

/// Fails unless `dir` can spare `space` on top of the reserve.
pub(crate) fn check_space(dir: &Path, space: u64) -> Result<()> {
    let Ok(free) = sys::free_space(dir) else {
        return Ok(());
    };
    let reserve = budget::reserve(free);
    if free >= space + reserve {
        return Ok(());
    }
    let [needed, space, reserve, free] = [space + reserve, space, reserve, free].map(units::size);
    Err(Failure::input(format!("too little free space in {}", dir.display()))
        .why(format!("the run needs {needed} ({space} of files and {reserve} in reserve), and {free} is free"))
        .remedy("free some space, or use a matrix with fewer cells or a smaller log_size"))
}

fn blank_record(job: &Job, host: Host) -> Record {
    let mut record = Record::new(
        job.label.clone().unwrap_or_else(|| host.hostname.clone()),
        host,
    );
    record.cells.clone_from(&job.matrix.cells);
    record.run.arguments.clone_from(&job.arguments);
    record.run.dir = scratch::plain_name(&job.dir);
    record.run.matrix.clone_from(&job.matrix_name);
    record.run.seed = job.seed;
    record.run.time_limit_ms = job.matrix.time.as_millis() as u64;
    record.run.max_write = job.max_write;
    record.run.cache_protected = job.cache_protected;
    record.run.clock_step_ns = clock_step().as_nanos() as u64;
    record
}

fn clock_step() -> Duration {
    let step = |_| {
        let start = Instant::now();
        std::iter::repeat_with(|| start.elapsed()).find(|step| !step.is_zero())
    };
    (0..8).filter_map(step).min().unwrap_or_default()
}

/// Tries each call in the directory, and gives the sync to use outside the clock.
fn try_calls(rounds: &Rounds<'_>, matrix: &Matrix, scratch: &Scratch) -> Result<Method, Fault> {
    let ask_to_write = |bytes| rounds.budget.spend(bytes);
    let mut work_dir = WorkDir::new(
        scratch.fresh_work_dir().blame("mkdir")?,
        &ask_to_write,
        Method::None,
        0,
    );
    let mut host = rounds.ledger.lock().record.host.clone();
    let has_time_for = |method: Option<Method>| {
        let is_measured = method.is_some()
            && matrix
                .cells
                .iter()
                .any(|cell| cell.params.method() == method);
        rounds.unbroken.is_none()
            || is_measured
            || method == Some(crate::DEFAULT_METHOD)
            || rounds.budget.used().time < matrix.time.mul_f64(SHARE_FOR_TRIALS)
    };
    let schedule = Schedule {
        has_time_for: &has_time_for,
        expect_syncs_of: &|time| rounds.budget.expect_syncs_of(time),
    };
    let tried = trial::try_all(&mut host, &mut work_dir, rounds.counter, &schedule);
    let mut ledger = rounds.ledger.lock();
    ledger.record.host = host;
    let Err(Broken { method, fault }) = tried else {
        return Ok(work_dir.settling_sync);
    };
    if matches!(fault, Fault::Io(_)) {
        let cells = &ledger.record.cells;
        let uses = |&index: &usize| method.is_some() && cells[index].params.method() == method;
        let mut affected: Vec<usize> = (0..cells.len()).filter(uses).collect();
        if affected.is_empty() {
            // The failure was in preparing a file, which the first cell would have met.
            affected.push(0);
        }
        for index in affected {
            ledger.withdraw(index, Status::Failed, &fault);
        }
    }
    Err(fault)
}

fn run_stages(
    rounds: &mut Rounds<'_>,
    matrix: &Matrix,
    subjects: Subjects<'_>,
    scratch: &Scratch,
    sync: Method,
) -> Result<(), Fault> {
    let (budget, ledger) = (rounds.budget, rounds.ledger);
    let host = ledger.lock().record.host.clone();
    let plan = Plan::new(matrix, &host, subjects);
    for (index, planned) in plan.cells.iter().enumerate() {
        match planned {
            Ok(requirements) => ledger.lock().record.cells[index]
                .calls
                .clone_from(&requirements.calls),
            Err(fault) => ledger.lock().withdraw(index, Status::Unsupported, fault),
        }
    }
    for (place, stage) in plan.stages.iter().enumerate() {
        budget.spend(0)?;
        let is_unbroken = rounds.unbroken.is_some();
        let start_cell = |index: usize, original: usize| {
            let leads = stage.leaders.contains(&original) && !is_unbroken;
            let mut cell =
                RunningCell::new(index, subjects(&matrix.cells[original], &host)?, leads);
            cell.is_unbroken = is_unbroken;
            Ok(cell)
        };
        let mut cells = stage
            .cells
            .iter()
            .map(|&index| start_cell(index, index))
            .collect::<Result<Vec<_>, Fault>>()?;
        if let Some(original) = plan
            .control
            .filter(|original| stage.cells.contains(original) && !is_unbroken)
        {
            let twin = ledger.lock().add_twin(original);
            cells.push(start_cell(twin, original)?);
        }
        let ask_to_write = |bytes| budget.spend(bytes);
        let dir = scratch
            .fresh_work_dir()
            .blame("clearing the scratch directory")?;
        budget.has_cleaned_up();
        let mut work_dir = WorkDir::new(dir, &ask_to_write, sync, rounds.shuffler.u64(..));
        let (time, bytes) = plan.shares_of_the_rest(place);
        let end = Usage {
            time: budget.part_way(budget.limit(), time).time,
            bytes: budget.part_way(budget.limit(), bytes).bytes,
        };
        rounds.stage(cells, &mut work_dir, end)?;
        ledger.lock().close_stage();
        note_cpu_wait(ledger, budget.used().time);
    }
    Ok(())
}

/// Keeps the greatest share so far, since a later stage that only waits for another program would
/// lower it.
fn note_cpu_wait(ledger: &SharedLedger, elapsed: Duration) {
    if let Some(waited) = host::linux::cpu_wait() {
        let share = waited.div_duration_f64(elapsed.max(Duration::from_secs(1)));
        let greatest = &mut ledger.lock().record.run.cpu_wait_share;
        *greatest = Some(greatest.map_or(share, |before| before.max(share)));
    }
}

fn finish(ledger: &SharedLedger, ending: Ending, start: Stopwatch) -> Record {
    note_cpu_wait(ledger, start.elapsed());
    let mut ledger = ledger.lock();
    let run = &mut ledger.record.run;
    run.ended = run.ended.max(ending);
    run.elapsed_ms = start.elapsed().as_millis() as u64;
    ledger.finish()
}
