//! `syncprobe compare`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::publish;
use super::run::{Cache, Common};
use crate::cli::results::{self, OutDir, REPORT_FILE};
use crate::engines;
use crate::measure::runner::{self, Command, Job};
use crate::measure::{matrix, workloads};
use crate::model::record::{Kind, Record};
use crate::model::workloads::Workload;
use crate::report;
use crate::report::verdict;
use crate::support::failure::{Exit, Failure, Result};
use crate::support::file_kind::FileKind;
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
    let out = OutDir::create_for_several(args.out.as_deref())?;
    let folders: Vec<PathBuf> = (1..)
        .zip(&jobs)
        .map(|(number, job)| out.path().join(folder_name(number, &job.dir)))
        .collect();
    let claim = |folder: &PathBuf| OutDir::create_inside(folder);
    let _claimed: Vec<OutDir> = folders.iter().map(claim).collect::<Result<_>>()?;
    (earlier_folders(out.path(), &folders).iter()).try_for_each(|it| OutDir::may_remove(it))?;

    let hooks = publish::hooks_that_rescue(out.path(), {
        let folders = folders.clone();
        move |mut records, out| judge_and_save(&mut records, &folders, out)
    });
    let mut records = runner::measure_together(&jobs, &workloads::subject, hooks)?;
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

/// Such as `2-wal`: its place on the command line, and the end of its name.
fn folder_name(number: usize, dir: &Path) -> String {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    let is_plain = |letter: &char| letter.is_ascii_alphanumeric() || "-_".contains(*letter);
    let name: String = name.chars().filter(is_plain).take(40).collect();
    format!("{number}-{name}").trim_end_matches('-').to_owned()
}

/// The folders of an earlier comparison that this one does not write. One that has been renamed is the user's.
fn earlier_folders(out: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
    let is_from_compare = |folder: &Path| {
        let name = folder.file_name()?.to_str()?;
        let number: usize = name.split('-').next()?.parse().ok()?;
        let record = Record::load(folder).ok()?;
        let is_its_name = name == folder_name(number, Path::new(&record.run.dir));
        Some(is_its_name && record.kind == Kind::Compare)
    };
    let entries = out.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .filter(|folder| !folders.contains(folder) && is_from_compare(folder) == Some(true))
        .collect()
}

/// Saves all that it can, and then gives the first failure.
fn judge_and_save(records: &mut [Record], folders: &[PathBuf], out: &Path) -> Result<()> {
    records.iter_mut().for_each(verdict::judge);
    let mut outcomes: Vec<Result<()>> = (records.iter_mut().zip(folders))
        .map(|(record, folder)| publish::save(record, folder))
        .collect();
    let page = report::html(records);
    outcomes.push(
        page.and_then(|page| results::write(&out.join(REPORT_FILE), FileKind::Report, &page)),
    );
    outcomes.extend(
        earlier_folders(out, folders)
            .iter()
            .map(|folder| OutDir::remove(folder)),
    );
    outcomes.into_iter().collect()
}
