//! The files that a command leaves behind. Only what syncprobe wrote is ever replaced.

mod out_dir;
mod ownership;
mod settings_dir;

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) use out_dir::{OutDir, REPORT_FILE, Results};
pub(crate) use ownership::checksum;
pub(crate) use settings_dir::write_settings;

use crate::support::failure::{Failure, Result};
use crate::sys;
use ownership::Content;

/// Writes a report for `-o`: into a new file, over an earlier report, or to a pipe or a terminal.
pub(crate) fn write_report(path: &Path, text: &str) -> Result<()> {
    write_output(path, text, "report", Content::Report)
}

/// The same for the result of `check`.
pub(crate) fn write_check(path: &Path, text: &str) -> Result<()> {
    write_output(path, text, "result", Content::CheckResult)
}

/// Fails unless `path` is free for the result of `check`, or holds an earlier one.
pub(crate) fn may_replace_check(path: &Path) -> Result<()> {
    match sys::is_stream(path) {
        true => Ok(()),
        false => may_replace(path, "result", Content::CheckResult),
    }
}

/// As [`write_report`], for the answers of `configure`. An unchanged file keeps its timestamp, so that `make`
/// rebuilds nothing for it.
pub(crate) fn write_config(path: &Path, text: &str) -> Result<()> {
    let is_as_long = |file: Metadata| file.is_file() && file.len() == text.len() as u64;
    let is_unchanged = !sys::is_stream(path)
        && path.metadata().is_ok_and(is_as_long)
        && std::fs::read(path).is_ok_and(|present| present == text.as_bytes());
    if is_unchanged {
        return Ok(());
    }
    write_output(path, text, "answers", Content::Config)
}

fn write_output(path: &Path, text: &str, what: &str, content: Content) -> Result<()> {
    let written = if sys::is_stream(path) {
        File::options()
            .append(true)
            .open(path)
            .and_then(|mut stream| stream.write_all(text.as_bytes()))
    } else {
        may_replace(path, what, content)?;
        Draft::new(path, text).and_then(Draft::put_in_place)
    };
    written.map_err(|error| cannot_write(path, &error))
}

fn may_replace(path: &Path, what: &str, content: Content) -> Result<()> {
    ownership::may_replace(path, content).map_err(|why| {
        Failure::input(format!("cannot write the {what} to {}", path.display()))
            .why(why)
            .remedy("give -o another name, or remove that file")
    })
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::unwritable(format!("cannot write {}", path.display()), error)
}

/// A file's new contents, waiting beside it, so that a reader never sees a part of them.
struct Draft {
    file: tempfile::TempPath,
    destination: PathBuf,
}

impl Draft {
    fn new(destination: &Path, text: &str) -> io::Result<Self> {
        let parent = destination.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new()
            .prefix(".syncprobe-draft-")
            .make_in(parent, |path| File::create_new(path))?;
        // No sync: the results may lie on the very storage that has just failed or hung.
        file.write_all(text.as_bytes())?;
        Ok(Draft {
            file: file.into_temp_path(),
            destination: destination.to_owned(),
        })
    }

    fn put_in_place(self) -> io::Result<()> {
        self.file
            .persist(self.destination)
            .map_err(|error| error.error)
    }
}
