//! From a matrix and a directory to a record.

mod budget;
mod directory;
mod follow_up;
mod goal;
mod guide;
mod job;
mod ledger;
pub(crate) mod linked;
mod pace;
mod plan;
mod processors;
mod progress;
mod renewal;
mod rounds;
mod running_cell;
pub(crate) mod scratch;
#[cfg(test)]
mod simulation;
mod slice_length;
mod stages;
mod subjects;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use follow_up::RestOfRun;
pub(crate) use guide::{Guide, Next};
pub(crate) use job::{Command, Job, NO_MAX_WRITE, Unbroken, random_seed};
pub(crate) use plan::Plan;
pub(crate) use subjects::{Subjects, Workloads};

use crate::measure::host::linux::processors::Ticks;
use crate::measure::host::{self, Counter, idle};
use crate::model::record::{Ending, Host, Record, SlowCall};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::pauses::{self, Stopwatch};
use crate::support::units;
use crate::support::watchdog::{self, Watchdog};
use crate::sys;
use budget::{Budget, RealWorld, Usage};
use directory::Directory;
use ledger::SharedLedger;
use processors::Processors;
use progress::Progress;
use rounds::Rounds;
use scratch::Scratch;

/// How long to watch the drives for other people's work.
const LISTENING: Duration = Duration::from_millis(120);
const TIME_TO_REPORT_A_CELL: Duration = Duration::from_micros(600);
/// Preparing a file takes longer than a commit, but on sound storage not this long.
const SLOW_CALL: Duration = Duration::from_secs(1);

/// Gives a record for each job, yet to be judged. Once measuring has begun there always is one, and
/// [`exit_status`] tells how it went.
///
/// The jobs differ only in their directory and label. Their cells run in the same rounds, and share
/// the time and the limit on writing.
pub(crate) fn measure(
    jobs: &[Job],
    subjects: impl Subjects,
    guide: Arc<dyn Guide>,
) -> Result<Vec<Record>> {
    pauses::watch();
    let start = Start {
        clock: Stopwatch::start(),
        ticks: Ticks::now(),
    };
    sys::survive_file_size_limit();
    sys::allow_many_open_files();
    let hosts: Vec<Host> = jobs.iter().map(|job| host::describe(&job.dir)).collect();
    crate::support::interrupt::catch();
    let (mut scratches, mut spaces) = (Vec::new(), Vec::new());
    for (job, host) in jobs.iter().zip(&hosts) {
        scratches.push(watchdog::during("mkdir", || Scratch::create(&job.dir))?);
        let on_one_volume = hosts.iter().filter(|it| it.mount_point == host.mount_point);
        let space = Plan::new(&job.matrix, host, &subjects).space() * on_one_volume.count() as u64;
        check_space(&job.dir, space)?;
        spaces.push(space);
    }

    let world_of = |job: &Job| RealWorld {
        start: start.clock,
        dir: job.dir.clone(),
    };
    let worlds: Vec<RealWorld> = jobs.iter().map(world_of).collect();
    let directories = directories(jobs, hosts, &worlds, &*guide);
    let ledgers: Vec<SharedLedger> = directories.iter().map(|it| it.ledger.clone()).collect();
    let watchdog = Watchdog::start({
        let (ledgers, guide) = (ledgers.clone(), guide.clone());
        let roots: Vec<PathBuf> = scratches.iter().map(|it| it.root().to_owned()).collect();
        move |call| {
            for ledger in &ledgers {
                ledger.lock().record.run.trouble = Some(format!("{call} did not return"));
            }
            guide.rescue(finish(&ledgers, Ending::Interrupted, start));
            roots.iter().for_each(|root| scratch::remove(root));
        }
    });

    let job = &jobs[0];
    let mut rounds = Rounds {
        directories: &directories,
        matrix: &job.matrix,
        progress: &Progress::new(job.matrix.time),
        shuffler: fastrand::Rng::with_seed(job.seed),
        processors: Processors::allowed(),
        next_round: 0,
        unbroken: job.unbroken,
        guide: &*guide,
        share_of_time: 1.0 - subjects.share_for_follow_up(),
    };
    stages::run(&mut rounds, &scratches, &subjects);
    let (longest, call) = watchdog::take_longest_call();
    if job.unbroken.is_some() && longest >= SLOW_CALL {
        let (call, ns) = (call.to_owned(), longest.as_nanos() as u64);
        ledgers[0].lock().record.run.slow_call = Some(SlowCall { call, ns });
    }
    for (directory, space) in directories.iter().zip(spaces) {
        let run = &mut directory.ledger.lock().record.run;
        run.bytes_written = directory.budget.written_here();
        if let (Ending::NoSpace, Some(trouble)) = (run.ended, &mut run.trouble) {
            *trouble += &format!("; the run needs {}", units::size(space));
        }
    }
    drop((subjects, scratches, watchdog));
    Ok(finish(&ledgers, rounds.budget().ending(), start))
}

/// Listens to each directory's drives, and starts its record.
fn directories<'a>(
    jobs: &[Job],
    hosts: Vec<Host>,
    worlds: &'a [RealWorld],
    guide: &dyn Guide,
) -> Vec<Directory<'a>> {
    let time = jobs[0].matrix.time;
    let listening_time = LISTENING.min(time / 20 / jobs.len() as u32);
    // What is held back is for judging and for writing the report.
    let cells = (jobs.len() * jobs[0].matrix.cells.len()) as u32;
    let held_back = (time / 30).min(Duration::from_secs(1));
    let limit = Usage {
        time: time - held_back.max((TIME_TO_REPORT_A_CELL * cells).min(time / 6)),
        bytes: match jobs[0].max_write {
            NO_MAX_WRITE => u64::MAX / 2,
            bytes => bytes,
        },
    };
    let shared = Budget::new(&worlds[0], limit);
    let started = Record::timestamp();
    let directory = |((job, mut host), world): ((&Job, Host), &'a RealWorld)| {
        let counter = Counter::of(&host);
        if let Some(activity) = idle::listen(&counter, listening_time) {
            host.idle_flushes_per_s = Some(activity.flushes_per_s);
            host.idle_bytes_per_s = Some(activity.bytes_per_s);
        }
        let budget = shared.for_directory(world, host.write_limit);
        let mut record = job.blank_record(host, jobs);
        record.run.started.clone_from(&started);
        guide.starting(&record);
        Directory::new(budget, SharedLedger::new(record), counter, listening_time)
    };
    jobs.iter().zip(hosts).zip(worlds).map(directory).collect()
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
        .remedy("free some space, or use a smaller matrix or a smaller log_size"))
}

/// The clocks as they stood when the run began.
#[derive(Clone, Copy)]
struct Start {
    clock: Stopwatch,
    ticks: Option<Ticks>,
}

fn finish(ledgers: &[SharedLedger], ending: Ending, start: Start) -> Vec<Record> {
    let elapsed = start.clock.elapsed();
    let ticks = Ticks::now().zip(start.ticks);
    let finish_one = |ledger: &SharedLedger| {
        let mut ledger = ledger.lock();
        ledger.note_cpu_wait(elapsed);
        let run = &mut ledger.record.run;
        run.ended = run.ended.max(ending);
        run.elapsed_ms = elapsed.as_millis() as u64;
        run.steal_share = ticks.and_then(|(now, earlier)| now.share_stolen_since(earlier));
        ledger.record_so_far()
    };
    ledgers.iter().map(finish_one).collect()
}
