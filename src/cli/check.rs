//! `syncprobe check`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::publish;
use super::run::{self, Common};
use crate::failure::{Exit, Result};
use crate::matrix::Matrix;
use crate::output::{self, OutDir};
use crate::record::{self, RECORD_FILE, Record};
use crate::verdict::check::{self, Check, Demands, Grade};
use crate::{runner, units, verdict};

/// As many as the usual fio recipe for etcd makes.
const COMMITS_FOR_SPEED: u64 = 10_000;
const COMMITS_FOR_SAFETY: u64 = 50;
/// A median needs far fewer commits than a percentile.
const TIME_WITHOUT_LIMITS: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(super) struct Args {
    /// A directory to measure, or a record (result.json, or its directory) to judge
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
    let demands = Demands {
        profile: args.profile.as_deref().map(check::profile).transpose()?,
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
    if target.is_file() || target == Path::new("-") || target.join(RECORD_FILE).is_file() {
        return judge_record(&args, &demands);
    }
    let mut matrix = Matrix::of(demands.cells()?);
    if !demands.has_limits() {
        matrix.time = TIME_WITHOUT_LIMITS;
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
    let record = run::measure(&job, out.path())?;
    let saved = publish::save(&record, out.path());
    let result = check::check(&record, &demands)?;
    print(&result, args.json)?;
    saved?;
    output::note(&format!("Record and report: {}", out.path().display()));
    // Storage that failed has been judged. Any other trouble left the question open.
    match runner::outcome(&record) {
        Ok(Exit::Done) => Ok(result.result.exit()),
        Err(failure) if record.run.storage_failed => Err(failure.exiting(Exit::Failed)),
        other => other,
    }
}

fn judge_record(args: &Args, demands: &Demands) -> Result<Exit> {
    let mut record = Record::load(&args.target)?;
    // A directory that merely holds an old result must not be taken for freshly measured.
    output::note(&output::hang(
        "",
        &format!(
            "Judging the record in {}; nothing is measured now.",
            args.target.display()
        ),
        output::WIDTH,
    ));
    if args.common.cache.is_some() && !record.run.cache_protected {
        record.run.cache_protected = true;
        verdict::judge(&mut record);
    }
    let result = check::check(&record, demands)?;
    print(&result, args.json).map(|()| result.result.exit())
}

fn print(check: &Check, json: bool) -> Result<()> {
    if json {
        return output::print(&record::to_json(check));
    }
    let word = |grade| match grade {
        Grade::Pass => "pass",
        Grade::CannotJudge => "cannot judge",
        Grade::Fail => "FAIL",
    };
    let row = |result: &str, name: &str, limit: &str, measured: &str| {
        output::hang(
            &format!("{result:12} {name:15} {limit:17} "),
            measured,
            output::WIDTH,
        )
    };
    let mut lines = vec![row("result", "criterion", "limit", "measured")];
    lines.extend(
        check
            .criteria
            .iter()
            .map(|each| row(word(each.result), each.name, &each.limit, &each.measured)),
    );
    lines.push(String::new());
    lines.extend(
        check
            .notes
            .iter()
            .map(|note| output::hang("note: ", note, output::WIDTH) + "\n"),
    );
    lines.push(format!("Result: {}\n", word(check.result)));
    output::print(&lines.join("\n"))
}
