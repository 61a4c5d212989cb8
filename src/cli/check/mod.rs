//! `syncprobe check`.

mod args;
mod measuring;

use super::gate::Delivery;
use crate::judge::check::{self, Check, Demands};
use crate::measure::matrix::Matrix;
use crate::measure::runner;
use crate::model::record::{RECORD_FILE, Record};
use crate::report::{CheckFormat, CheckResult, UnfinishedCheck, verdict};
use crate::store::{self, OutDir, check_target};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::file_kind::FileKind;
use crate::support::{output, pauses, units};

pub(super) use args::Args;

struct Judged {
    check: Check,
    record: Record,
    demands: Demands,
    warnings: Vec<String>,
    /// What went wrong after there was something to judge.
    failure: Option<Failure>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    // Before the thread that watches the file is started.
    pauses::watch();
    let delivery = Delivery {
        kind: FileKind::CheckResult,
        file: args.file(),
        is_text: args.format() == CheckFormat::Text,
        time: args.common.time.unwrap_or(Matrix::of(Vec::new()).time),
    };
    let judged = delivery.of(
        || UnfinishedCheck(check_target::subject(&args.target), args.format()),
        || judge(&args),
        |judged| judged.draw(CheckFormat::Text),
        |judged| judged.draw(args.format()),
    )?;
    judged.exit()
}

impl Judged {
    fn new(record: Record, demands: Demands, warnings: Vec<String>) -> Self {
        let (check, failure) = (check::check(&record, &demands), None);
        Judged {
            check,
            record,
            demands,
            warnings,
            failure,
        }
    }

    fn draw(&self, format: CheckFormat) -> Result<String> {
        let mut result = CheckResult::of(&self.check, &self.record, &self.demands);
        result.notes.splice(..0, self.warnings.clone());
        result.draw(format)
    }

    fn exit(self) -> Result<Exit> {
        let exit = self.check.outcome().exit();
        (self.failure).map_or(Ok(exit), |failure| Err(failure.exiting(exit)))
    }
}

fn judge(args: &Args) -> Result<Judged> {
    let demands = args.demands()?;
    let asks_to_measure = args.measuring_options().iter().any(|option| option.1);
    match check_target::names_a_record(&args.target, asks_to_measure)? {
        true => judge_record(args, demands),
        false => judge_directory(args, demands),
    }
}

fn judge_directory(args: &Args, demands: Demands) -> Result<Judged> {
    let job = measuring::job(args, &demands)?;
    if let (Some(out), Some(path), Some(baseline)) =
        (&args.common.out, &args.baseline, &demands.baseline)
    {
        check_target::keep_the_baseline(out, path, &baseline.record)?;
    }
    let mut warnings = args.warnings();
    if args.target.join(RECORD_FILE).is_file() {
        warnings.push(format!(
            "{} is measured afresh. To judge the record in it, name its {RECORD_FILE}.",
            args.target.display()
        ));
    }
    let commits = (args.pace).map(|pace| (pace * job.matrix.time.as_secs_f64()) as u64);
    if let Some(commits) = commits.filter(|&it| !demands.can_pass_with(it)) {
        warnings.push(format!(
            "That pace and time make about {}, and a p99 needs 300 to 500 to pass. Raise --pace or --time.",
            units::counted(commits as usize, "commit")
        ));
    }
    // Before the measuring, while the user can still stop it.
    for warning in &warnings {
        output::wrapped_note("warning: ", warning);
    }
    let out = OutDir::create(args.common.out.as_deref())?;
    let mut record = measuring::measure(job, &demands, out.path())?;
    let saved = store::save(&mut record, out.path());

    let mut judged = Judged::new(record, demands, warnings);
    match &saved {
        Ok(()) => output::note(&format!("Record and report: {}", out.path().display())),
        Err(failure) => judged.check.note_unsaved(failure.in_one_line()),
    }
    let ending = |(_, volume)| match runner::exit_status(volume) {
        Err(it) if judged.demands.fails_by_its_trouble(volume) => Err(it.exiting(Exit::Failed)),
        ending => ending,
    };
    let endings: Result<Vec<Exit>> =
        saved.and_then(|()| judged.record.volumes().map(ending).collect());
    judged.check.stopped_with = Some(endings.as_ref().map_or_else(|it| it.exit, |all| all[0]));
    judged.failure = endings.err();
    Ok(judged)
}

fn judge_record(args: &Args, demands: Demands) -> Result<Judged> {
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
    verdict::review(&mut record, args.common.cache.is_some());
    let mut warnings = args.warnings();
    let because = "nothing is measured. To measure, name a directory";
    warnings.extend(args::without_effect(&args.measuring_options(), because));
    let mut judged = Judged::new(record, demands, warnings);
    if let Some(named) = check_target::named_directory(&args.target, &judged.record)? {
        judged.check.hold_to(&judged.record, named);
    }
    Ok(judged)
}
