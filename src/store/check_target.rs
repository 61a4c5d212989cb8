//! What the paths that `check` is given stand for.

use std::path::Path;

use super::out_dir::REPORT_FILE;
use crate::judge::check::NamedDirectory;
use crate::measure::host::{self, DataDirectory};
use crate::measure::runner::scratch;
use crate::model::record::{RECORD_FILE, Record};
use crate::support::failure::{Failure, Result};

/// A blank record that names the target as its real record will.
pub(crate) fn subject(target: &Path) -> Record {
    let mut record = Record::new(String::new(), host::machine());
    let full = target
        .canonicalize()
        .or_else(|_| std::path::absolute(target));
    record.run.dir = scratch::plain_name(full.as_deref().unwrap_or(target));
    record
}

/// A retry would otherwise be compared with the very run that failed.
pub(crate) fn keep_the_baseline(out: &Path, path: &Path, baseline: &Record) -> Result<()> {
    let replaced = out.join(RECORD_FILE);
    let file = if path.is_dir() {
        path.join(RECORD_FILE)
    } else {
        path.to_owned()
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
pub(crate) fn names_a_record(target: &Path, asks_to_measure: bool) -> Result<bool> {
    if target.is_file() || target == Path::new("-") {
        return Ok(true);
    }
    if !target.join(RECORD_FILE).is_file() || DataDirectory::at(target).is_some() {
        return Ok(false);
    }
    if !asks_to_measure {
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

/// `None` if `record` was named by its file.
pub(crate) fn named_directory(target: &Path, record: &Record) -> Result<Option<NamedDirectory>> {
    if target == Path::new("-") || target.is_file() {
        return Ok(None);
    }
    let dir = scratch::resolve(target)?;
    Ok(Some(NamedDirectory {
        as_typed: target.display().to_string(),
        volume: host::describe(&dir),
        may_hold_that_record: record.run.dir == scratch::plain_name(&dir)
            || dir.join(REPORT_FILE).is_file(),
    }))
}
