//! `syncprobe check`.

mod args;

use std::path::Path;
use std::time::Duration;

use super::{publish, run};
use crate::cli::results::{self, OutDir, REPORT_FILE};
use crate::judge::check::{self, Demands};
use crate::judge::verdict;
use crate::measure::host;
use crate::measure::matrix::Matrix;
use crate::measure::runner::{self, Job, Unbroken, scratch};
use crate::model::record::{RECORD_FILE, Record};
use crate::report::{self, CheckFormat};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::output;

pub(super) use args::Args;

/// As many as the usual fio recipe for etcd makes.
const COMMITS_FOR_SPEED: u64 = 10_000;
const COMMITS_FOR_SAFETY: u64 = 50;
/// For each cell. A median needs far fewer commits than a percentile.
const TIME_WITHOUT_LIMITS: Duration = Duration::from_secs(5);

pub(super) fn run(args: Args) -> Result<Exit> {
    let demands = args.demands()?;
    // Before the measuring, which a file that is in the way would waste.
    args.file().map_or(Ok(()), results::may_write_check)?;
    match names_a_record(&args)? {
        true => judge_record(&args, &demands),
        false => judge_directory(&args, &demands),
    }
}

fn judge_directory(args: &Args, demands: &Demands) -> Result<Exit> {
    let job = job(args, demands)?;
    let mut warnings = args.warnings();
    if args.target.join(RECORD_FILE).is_file() {
        warnings.push(format!(
            "{} is measured afresh. To judge the record in it, name its {RECORD_FILE}.",
            args.target.display()
        ));
    }
    let time = job.matrix.time;
    warnings.extend(
        args.pace
            .and_then(|pace| demands.too_few_commits(pace, time)),
    );
    // Before the measuring, while the user can still stop it.
    for warning in &warnings {
        output::wrapped_note("warning: ", warning);
    }
    let out = OutDir::create(args.common.out.as_deref())?;
    let mut record = run::measure(&job, out.path())?;
    let saved = publish::save(&mut record, out.path());
    let result = judge(&record, demands, warnings, args, true)?;
    saved?;
    output::note(&format!("Record and report: {}", out.path().display()));
    // Storage that failed has been judged. Any other trouble left the question open.
    match runner::exit_status(&record) {
        Ok(Exit::Done) => Ok(result),
        Err(failure) if record.run.storage_failed && !demands.only_capabilities => {
            Err(failure.exiting(Exit::Failed))
        }
        other => other,
    }
}

fn job(args: &Args, demands: &Demands) -> Result<Job> {
    let mut matrix = Matrix::of(demands.cells());
    if !demands.has_limits() && args.pace.is_none() {
        matrix.time = TIME_WITHOUT_LIMITS * matrix.cells.len() as u32;
    }
    let name = demands.profile.map_or("check", |profile| profile.name);
    let mut job = args.common.job("check", &args.target, name, matrix)?;
    if demands.profile.is_some() {
        job.arguments.extend(["--profile", name].map(str::to_owned));
    }
    let needs_speed = demands.needs_speed() || args.common.out.is_some();
    job.unbroken = Some(match args.pace {
        Some(pace) => {
            job.arguments
                .extend(["--pace".to_owned(), pace.to_string()]);
            // The pace and the time already say how much is written.
            job.max_write = runner::NO_MAX_WRITE;
            Unbroken::Paced(pace)
        }
        None if needs_speed => Unbroken::Operations(COMMITS_FOR_SPEED),
        None => Unbroken::Operations(COMMITS_FOR_SAFETY),
    });
    Ok(job)
}

/// A directory that holds a record stands for it, unless it is plainly meant to be measured.
fn names_a_record(args: &Args) -> Result<bool> {
    let target = &args.target;
    if target.is_file() || target == Path::new("-") {
        return Ok(true);
    }
    if !target.join(RECORD_FILE).is_file() || host::is_data_directory(target) {
        return Ok(false);
    }
    if args
        .measuring_options()
        .iter()
        .all(|(_, is_given)| !is_given)
    {
        return Ok(true);
    }
    // Either guess could pass something that the user did not ask about.
    let own_name = scratch::plain_name(&scratch::resolve(target)?);
    let is_of_another_dir = Record::load(target).is_ok_and(|record| record.run.dir != own_name);
    if is_of_another_dir && target.join(REPORT_FILE).is_file() {
        return Err(Failure::input(format!("cannot tell what to check in {}", target.display()))
            .why("it holds the results of another directory, but --time, --pace or --out asks for a measurement")
            .remedy(format!("name its {RECORD_FILE} to judge that, or a subdirectory to measure this filesystem")));
    }
    Ok(false)
}

fn judge_record(args: &Args, demands: &Demands) -> Result<Exit> {
    let mut warnings = args.warnings();
    let mut record = Record::load(&args.target)?;
    // A directory that merely holds an old result must not be taken for freshly measured.
    let (run, host) = (&record.run, &record.host);
    let origin = match run.dir.as_str() {
        "" => String::new(),
        dir => format!(
            " It is of {dir} on {}, from {}.",
            host.hostname, run.started
        ),
    };
    let notice = format!(
        "Judging the record in {}; nothing is measured now.{origin}",
        args.target.display()
    );
    output::wrapped_note("", &notice);
    if args.common.cache.is_some() && !record.run.cache_protected {
        record.run.cache_protected = true;
        verdict::judge(&mut record);
    }
    let is_of_a_directory = record.power_cuts.is_none() && !record.platform_only;
    if record.verdict.path.is_none() && is_of_a_directory && !demands.only_capabilities {
        warnings.push("Its verdict gives no evidence for each layer of the storage. Measure again to get that.".to_owned());
    }
    let because = "nothing is measured. To measure, name a directory";
    warnings.extend(args::without_effect(&args.measuring_options(), because));
    judge(&record, demands, warnings, args, false)
}

/// Writes the check, with `warnings` about the command line first among its notes.
fn judge(
    record: &Record,
    demands: &Demands,
    warnings: Vec<String>,
    args: &Args,
    was_just_measured: bool,
) -> Result<Exit> {
    let mut check = check::check(record, demands);
    check.notes.splice(..0, warnings);
    check.cut_short = check::cut_short(record).filter(|_| was_just_measured);
    let drawn = report::check(&check, record, args.format())?;
    match args.file() {
        Some(file) => {
            output::print(&report::check(&check, record, CheckFormat::Text)?)?;
            results::write_check(file, &drawn)?;
        }
        None => output::print(&drawn)?,
    }
    Ok(check.result.exit())
}
