//! `syncprobe check`.

mod args;
mod measuring;
mod result_file;

use std::path::Path;
use std::time::Duration;

use super::publish;
use crate::cli::results::{self, OutDir, REPORT_FILE};
use crate::judge::check::{self, Check, Demands};
use crate::measure::host::{self, DataDirectory};
use crate::measure::matrix::Matrix;
use crate::measure::runner::{self, scratch};
use crate::model::gate::{Claim, Evidence};
use crate::model::record::{RECORD_FILE, Record};
use crate::report::{self, CheckFormat, verdict};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::file_kind::FileKind;
use crate::support::{output, pauses};
use result_file::ResultFile;

pub(super) use args::Args;

struct Judged {
    check: Check,
    record: Record,
    /// What went wrong after there was something to judge.
    failure: Option<Failure>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    // Before the thread that watches the file is started.
    pauses::watch();
    let claim = |path| ResultFile::claim(path, args.format(), subject(&args.target));
    let file = args.file().map(claim).transpose()?;
    let time = args.common.time.unwrap_or(Matrix::of(Vec::new()).time);
    let watch = file.as_ref().map(|file| file.begin(time)).transpose()?;
    let judged = judge(&args);
    drop(watch);

    let Some(file) = file else {
        let judged = judged?;
        let drawn = report::check(&judged.check, &judged.record, args.format())?;
        match args.format() {
            CheckFormat::Text => output::print(&drawn)?,
            _ => results::print(FileKind::CheckResult, &drawn)?,
        }
        return judged.exit();
    };
    let shown = judged.and_then(|judged| {
        let draw = |format| report::check(&judged.check, &judged.record, format);
        output::print(&draw(CheckFormat::Text)?)?;
        Ok((draw(args.format())?, judged))
    });
    let (drawn, judged) = shown.inspect_err(|failure| file.give_up(&failure.in_one_line()))?;
    file.write(&drawn)?;
    judged.exit()
}

impl Judged {
    fn exit(self) -> Result<Exit> {
        let exit = self.check.outcome.exit();
        self.failure
            .map_or(Ok(exit), |failure| Err(failure.exiting(exit)))
    }
}

/// A blank record that names the target as its real record will.
fn subject(target: &Path) -> Record {
    let mut record = Record::new(String::new(), host::machine());
    let full = target
        .canonicalize()
        .or_else(|_| std::path::absolute(target));
    record.run.dir = scratch::plain_name(full.as_deref().unwrap_or(target));
    record
}

fn judge(args: &Args) -> Result<Judged> {
    let demands = args.demands()?;
    match names_a_record(args)? {
        true => judge_record(args, &demands),
        false => judge_directory(args, &demands),
    }
}

fn judge_directory(args: &Args, demands: &Demands) -> Result<Judged> {
    let job = measuring::job(args, demands)?;
    keep_the_baseline(args, demands)?;
    let mut warnings = args.warnings();
    if args.target.join(RECORD_FILE).is_file() {
        warnings.push(format!(
            "{} is measured afresh. To judge the record in it, name its {RECORD_FILE}.",
            args.target.display()
        ));
    }
    let time: Duration = job.matrix.time;
    warnings.extend((args.pace).and_then(|pace| demands.too_few_commits(pace, time)));
    // Before the measuring, while the user can still stop it.
    for warning in &warnings {
        output::wrapped_note("warning: ", warning);
    }
    let out = OutDir::create(args.common.out.as_deref())?;
    let mut record = measuring::measure(job, demands, out.path())?;
    let unsaved = publish::save(&mut record, out.path()).err();

    let mut check = check::check(&record, demands);
    check.notes.splice(..0, warnings);
    match &unsaved {
        None => output::note(&format!("Record and report: {}", out.path().display())),
        Some(failure) => {
            let evidence = Evidence::Lacking(failure.in_one_line());
            check.add(Claim::new("record", "is saved", evidence));
        }
    }
    let endings = record.volumes().map(|(_, volume)| ending(volume, demands));
    let ended = unsaved.map_or(Ok(()), Err).and_then(|()| {
        let exits: Vec<Exit> = endings.collect::<Result<_>>()?;
        Ok(exits[0])
    });
    let stopped_with = ended
        .as_ref()
        .map_or_else(|failure| failure.exit, |&exit| exit);
    check.outcome = check.outcome.stopped_with(stopped_with);
    Ok(Judged {
        check,
        failure: ended.err(),
        record,
    })
}

/// Storage that failed has been judged. Any other trouble left the question open.
fn ending(record: &Record, demands: &Demands) -> Result<Exit> {
    runner::exit_status(record).map_err(|failure| {
        match record.run.storage_failed && !demands.only_capabilities {
            true => failure.exiting(Exit::Failed),
            false => failure,
        }
    })
}

/// A retry would otherwise be compared with the very run that failed.
fn keep_the_baseline(args: &Args, demands: &Demands) -> Result<()> {
    let (Some(out), Some(path), Some((baseline, _))) =
        (&args.common.out, &args.baseline, &demands.baseline)
    else {
        return Ok(());
    };
    let replaced = out.join(RECORD_FILE);
    let file = if path.is_dir() {
        path.join(RECORD_FILE)
    } else {
        path.clone()
    };
    let is_the_baseline = match file.canonicalize().ok().filter(|it| it.is_file()) {
        Some(file) => replaced
            .canonicalize()
            .is_ok_and(|replaced| replaced == file),
        // It came through a pipe.
        None => Record::load(&replaced).is_ok_and(|it| it.to_json() == baseline.to_json()),
    };
    match is_the_baseline {
        false => Ok(()),
        true => Err(
            Failure::input(format!("cannot keep results in {}", out.display()))
                .why("they would replace the baseline, and a slow run would pass the next time")
                .remedy(
                    "give --out another directory, and copy it over the baseline only after a pass",
                ),
        ),
    }
}

/// A directory that holds a record stands for it, unless it is plainly meant to be measured.
fn names_a_record(args: &Args) -> Result<bool> {
    let target = &args.target;
    if target.is_file() || target == Path::new("-") {
        return Ok(true);
    }
    if !target.join(RECORD_FILE).is_file() || DataDirectory::at(target).is_some() {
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

fn judge_record(args: &Args, demands: &Demands) -> Result<Judged> {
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
    let mut check = check::check(&record, demands);
    check.notes.splice(..0, warnings);
    if let Some(why) =
        why_it_is_not_of(&args.target, &record)?.filter(|_| !demands.only_capabilities)
    {
        let (dir, file) = (args.target.display(), args.target.join(RECORD_FILE));
        let remedy = format!(
            "name {} to judge the record, or give --time to measure {dir}",
            file.display()
        );
        let evidence = Evidence::Lacking(format!("{why}; {remedy}"));
        check.add(Claim::new("record", "of this volume", evidence));
    }
    Ok(Judged {
        check,
        record,
        failure: None,
    })
}

/// Whoever names a directory may mean its storage, so a pass must be true of that as well.
fn why_it_is_not_of(target: &Path, record: &Record) -> Result<Option<&'static str>> {
    if target == Path::new("-") || target.is_file() {
        return Ok(None);
    }
    let dir = scratch::resolve(target)?;
    let is_its_own = record.run.dir == scratch::plain_name(&dir);
    Ok(if !host::describe(&dir).is_same_volume(&record.host) {
        Some("it was made on another volume, or with other mount options")
    } else if !is_its_own && !dir.join(REPORT_FILE).is_file() {
        Some("it is of another directory")
    } else {
        None
    })
}
