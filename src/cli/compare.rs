//! `syncprobe compare`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::guide::Judging;
use super::publish;
use super::run::{Cache, Common};
use crate::engines;
use crate::measure::matrix;
use crate::measure::runner::{self, Command, Job, Workloads};
use crate::model::record::Record;
use crate::model::workloads::Workload;
use crate::report;
use crate::report::verdict;
use crate::store::{OutDir, comparison};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::{output, units};

const MAX_DIRECTORIES: usize = 16;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Two or more directories, each on a filesystem that could hold the log
    #[arg(value_name = "DIR", required = true, num_args = 2..)]
    dirs: Vec<PathBuf>,
    /// The most time to take for all of them, set-up and clean-up included [default: 60s]
    #[arg(long, value_parser = units::parse_duration)]
    time: Option<Duration>,
    /// State that the cache of every one of the drives survives power loss
    #[arg(long)]
    cache: Option<Cache>,
    /// Where to write report.html, and a folder of results for each directory
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Repeat the order of an earlier run's rounds
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let jobs = jobs(&args)?;
    let out = OutDir::create_without_record(args.out.as_deref())?;
    let claimed = comparison::claim_folders(out.path(), jobs.iter().map(|job| job.dir.as_path()))?;
    let folders = Vec::from_iter(claimed.iter().map(|folder| folder.path().to_owned()));
    let guide = Judging::new(out.path(), {
        let folders = folders.clone();
        move |mut records, out| judge_and_save(&mut records, &folders, out)
    });
    let mut records = runner::measure(&jobs, Workloads, Arc::new(guide))?;
    let saved = judge_and_save(&mut records, &folders, out.path());
    output::print(&match args.json {
        true => report::comparison_json(&records, &folders),
        false => report::comparison_summary(&records),
    })?;
    saved?;
    publish::point_to_report(out.path(), args.json)?;
    let mut exit = Exit::Done;
    for record in &records {
        exit = runner::exit_status(record)?;
    }
    Ok(exit)
}

fn jobs(args: &Args) -> Result<Vec<Job>> {
    if args.dirs.len() > MAX_DIRECTORIES {
        return Err(
            Failure::input(format!("cannot compare {} directories", args.dirs.len()))
                .why(format!("the limit is {MAX_DIRECTORIES}"))
                .remedy("compare them in groups, and then the best of each"),
        );
    }
    // These are all the cells that a log's speed and any engine's way of committing rest on.
    let mut matrix = matrix::load("default", &engines::matrices())?;
    matrix
        .cells
        .retain(|cell| cell.workload == Workload::Commit);
    matrix.write_budget *= args.dirs.len() as u64;
    let common = Common {
        time: args.time,
        cache: args.cache,
        out: None,
    };
    let seed = args.seed.unwrap_or_else(runner::random_seed);
    let mut jobs: Vec<Job> = Vec::new();
    for dir in &args.dirs {
        let mut job = common.job(Command::Compare, dir, matrix.clone())?;
        if let Some(same) = jobs.iter().position(|other| other.dir == job.dir) {
            let (one, other) = (args.dirs[same].display(), dir.display());
            return Err(Failure::input(format!("cannot compare {one} with {other}"))
                .why("they are the same directory")
                .remedy("name each directory once"));
        }
        job.label = Some(dir.display().to_string());
        job.seed = seed;
        jobs.push(job);
    }
    Ok(jobs)
}

fn judge_and_save(records: &mut [Record], folders: &[PathBuf], out: &Path) -> Result<()> {
    records.iter_mut().for_each(verdict::judge);
    comparison::save(records, folders, out)
}
