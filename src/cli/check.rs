//! `syncprobe check`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::publish;
use super::run::{self, Common};
use crate::cli::results::{OutDir, REPORT_FILE};
use crate::judge::check::{self, Demands};
use crate::judge::verdict;
use crate::measure::host;
use crate::measure::matrix::{self, Matrix};
use crate::measure::runner::{self, scratch};
use crate::model::record::{self, RECORD_FILE, Record};
use crate::report;
use crate::support::failure::{Exit, Failure, Result};
use crate::support::{output, units};

/// As many as the usual fio recipe for etcd makes.
const COMMITS_FOR_SPEED: u64 = 10_000;
const COMMITS_FOR_SAFETY: u64 = 50;
/// For each cell. A median needs far fewer commits than a percentile.
const TIME_WITHOUT_LIMITS: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(super) struct Args {
    /// A directory to measure, or a record to judge: a result.json, or without --time and --out its
    /// directory
    #[arg(value_name = "DIR|RESULT")]
    target: PathBuf,
    /// Use an engine's write pattern and limits: etcd
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The limit on the sync call at the 99th percentile, such as 10ms
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration)]
    p99: Option<Duration>,
    /// The fewest commits a second
    #[arg(long, value_name = "N", value_parser = |text: &str| above(text, 0.0))]
    min_rate: Option<f64>,
    /// Fail on a capability, durability or speed lost since this record
    #[arg(long, value_name = "RESULT")]
    baseline: Option<PathBuf>,
    /// How many times slower than the baseline is still a pass
    #[arg(long, value_name = "FACTOR", requires = "baseline", default_value_t = check::USUAL_TOLERANCE)]
    #[arg(value_parser = |text: &str| above(text, 1.0))]
    tolerance: f64,
    /// Pass storage whose durability is unknown, such as NFS
    #[arg(long)]
    allow_unknown: bool,
    #[command(flatten)]
    common: Common,
    /// Print the criteria as JSON
    #[arg(long)]
    json: bool,
}

fn above(text: &str, floor: f64) -> Result<f64, String> {
    let number = text
        .parse()
        .ok()
        .filter(|&number: &f64| number.is_finite() && number > floor);
    number.ok_or_else(|| format!("it must be a number above {floor}"))
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let profile = args.profile.as_deref().map(check::profile).transpose()?;
    let own_matrix = profile
        .map(|profile| matrix::load(profile.name))
        .transpose()?;
    let demands = Demands {
        profile,
        pattern: own_matrix.map(|matrix| matrix.cells[0].params.clone()),
        p99: args.p99,
        min_rate: args.min_rate,
        baseline: args
            .baseline
            .as_deref()
            .map(Record::load)
            .transpose()?
            .map(|record| (record, args.tolerance)),
        allow_unknown: args.allow_unknown,
    };
    let target = &args.target;
    let mut warnings = Vec::from_iter(args.p99.and_then(likely_typo));
    if names_a_record(&args)? {
        return judge_record(&args, &demands, warnings);
    }
    if target.join(RECORD_FILE).is_file() {
        warnings.push(format!(
            "{} is measured afresh. To judge the record in it, name its {RECORD_FILE}.",
            target.display()
        ));
    }
    // Before the measuring, while the user can still stop it.
    for warning in &warnings {
        output::wrapped_note("warning: ", warning);
    }
    let mut matrix = Matrix::of(demands.cells());
    if !demands.has_limits() {
        matrix.time = TIME_WITHOUT_LIMITS * matrix.cells.len() as u32;
    }
    let name = demands.profile.map_or("check", |profile| profile.name);
    let mut job = args.common.job("check", target, name, matrix)?;
    let needs_speed =
        demands.has_limits() || demands.baseline.is_some() || args.common.out.is_some();
    job.unbroken = Some(if needs_speed {
        COMMITS_FOR_SPEED
    } else {
        COMMITS_FOR_SAFETY
    });
    job.arguments.extend(
        demands
            .profile
            .into_iter()
            .flat_map(|profile| ["--profile", profile.name])
            .map(str::to_owned),
    );

    let out = OutDir::create(args.common.out.as_deref())?;
    let mut record = run::measure(&job, out.path())?;
    let saved = publish::save(&mut record, out.path());
    let result = judge(&record, &demands, warnings, args.json)?;
    saved?;
    output::note(&format!("Record and report: {}", out.path().display()));
    // Storage that failed has been judged. Any other trouble left the question open.
    match runner::exit_status(&record) {
        Ok(Exit::Done) => Ok(result),
        Err(failure) if record.run.storage_failed => Err(failure.exiting(Exit::Failed)),
        other => other,
    }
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
    if args.common.time.is_none() && args.common.out.is_none() {
        return Ok(true);
    }
    // Either guess could pass something that the user did not ask about.
    let own_name = scratch::plain_name(&scratch::resolve(target)?);
    let is_of_another_dir = Record::load(target).is_ok_and(|record| record.run.dir != own_name);
    if is_of_another_dir && target.join(REPORT_FILE).is_file() {
        return Err(Failure::input(format!("cannot tell what to check in {}", target.display()))
            .why("it holds the results of another directory, but --time or --out asks for a measurement")
            .remedy(format!("name its {RECORD_FILE} to judge that, or a subdirectory to measure this filesystem")));
    }
    Ok(false)
}

/// Nobody allows a sync whole minutes: `10m` is `10ms` with a letter missing.
fn likely_typo(p99: Duration) -> Option<String> {
    let minutes = p99.as_secs_f64() / 60.0;
    (minutes >= 0.5).then(|| {
        format!("--p99 is {minutes} minute(s), which any drive meets. Did you mean {minutes}ms?")
    })
}

fn judge_record(args: &Args, demands: &Demands, mut warnings: Vec<String>) -> Result<Exit> {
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
    if record.verdict.path.is_none() && record.power_cuts.is_none() {
        warnings.push("Its verdict gives no evidence for each layer of the storage. Measure again to get that.".to_owned());
    }
    for (flag, is_given) in [
        ("--time", args.common.time.is_some()),
        ("--out", args.common.out.is_some()),
    ] {
        if is_given {
            warnings.push(format!(
                "{flag} has no effect, since nothing is measured. To measure, name a directory."
            ));
        }
    }
    judge(&record, demands, warnings, args.json)
}

/// Prints the check, with `warnings` about the command line first among its notes.
fn judge(record: &Record, demands: &Demands, warnings: Vec<String>, json: bool) -> Result<Exit> {
    let mut check = check::check(record, demands);
    check.notes.splice(..0, warnings);
    output::print(&match json {
        true => record::to_json(&check),
        false => report::check(&check, record),
    })?;
    Ok(check.result.exit())
}
