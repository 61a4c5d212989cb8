//! The files that a command leaves behind. Only what syncprobe wrote is ever replaced.

pub(crate) mod check_target;
pub(crate) mod comparison;
mod earlier_release;
mod out_dir;
mod ownership;
pub(crate) mod result_file;
mod run;
mod settings_dir;
pub(crate) mod trace_dir;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

pub(crate) use out_dir::{OutDir, REPORT_FILE};
pub(crate) use run::save;
pub(crate) use settings_dir::write_settings;

use crate::durable::draft::{Draft, USUAL_MODE};
use crate::model::record::MAX_RECORD_BYTES;
use crate::support::failure::{Failure, Result};
use crate::support::file_kind::FileKind;
use crate::support::{checksum, input, output};
use crate::sys;

/// Prints what [`write`] would save, since standard output is often sent to a file.
pub(crate) fn print(kind: FileKind, text: &str) -> Result<()> {
    output::print_document(&checksum::added(kind, text))
}

/// For `-o`: writes into a new file, over an earlier one of this kind, or to a pipe or a terminal.
pub(crate) fn write(path: &Path, kind: FileKind, text: &str) -> Result<()> {
    may_write(path, kind)?;
    let text = checksum::added(kind, text);
    let written = match sys::is_stream(path) {
        true => (File::options().append(true).open(path))
            .and_then(|mut stream| stream.write_all(text.as_bytes())),
        false => draft(path, &text).and_then(|mut draft| draft.put_in_place()),
    };
    written.map_err(|error| cannot_write(path, &error))
}

/// Fails unless `path` is free for a file of this kind, or holds an earlier one.
pub(crate) fn may_write(path: &Path, kind: FileKind) -> Result<()> {
    if sys::is_stream(path) {
        return Ok(());
    }
    let what = match kind {
        FileKind::Answers => "answers",
        FileKind::Report => "report",
        _ => "result",
    };
    ownership::may_replace(path, kind).map_err(|why| {
        Failure::input(format!("cannot write the {what} to {}", path.display()))
            .why(why)
            .remedy("give -o another name, or remove that file")
    })
}

/// As [`write`], for the answers of `configure`. An unchanged file keeps its timestamp, so that
/// `make` rebuilds nothing for it.
pub(crate) fn write_config(path: &Path, text: &str) -> Result<()> {
    let present = (!sys::is_stream(path)).then(|| read(path));
    if present.flatten() == Some(checksum::added(FileKind::Answers, text)) {
        return Ok(());
    }
    write(path, FileKind::Answers, text)
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::unwritable(format!("cannot write {}", path.display()), error)
}

/// The next contents of `path`, open to whoever may open it now.
///
/// They are not synced: results may lie on the very storage that has just failed or hung.
fn draft(path: &Path, text: &str) -> io::Result<Draft> {
    let draft = Draft::create(path, USUAL_MODE)?;
    draft.file().write_all(text.as_bytes())?;
    draft.seal().map_err(|lost| {
        let why = format!(
            "the {} of {} cannot be kept: {}",
            lost.what,
            path.display(),
            lost.cause
        );
        io::Error::new(lost.cause.kind(), why)
    })?;
    Ok(draft)
}

/// A report embeds its records, and can merge many.
const LONGEST_FILE: u64 = 4 * MAX_RECORD_BYTES;

/// `None` for anything but a file of text.
fn read(path: &Path) -> Option<String> {
    let text = || input::read_text(path, "file", LONGEST_FILE).ok();
    path.is_file().then(text).flatten()
}
