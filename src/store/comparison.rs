//! The results of `compare`: one page, and a folder for each directory.

use std::path::{Path, PathBuf};

use super::out_dir::{OutDir, REPORT_FILE};
use super::run;
use crate::model::record::{Kind, Record};
use crate::report;
use crate::support::failure::Result;
use crate::support::file_kind::FileKind;

/// Makes a folder in `out` for each directory. Fails if an earlier comparison's could not be removed.
pub(crate) fn claim_folders<'a>(
    out: &Path,
    dirs: impl Iterator<Item = &'a Path>,
) -> Result<Vec<OutDir>> {
    let folders = Vec::from_iter(
        (1..)
            .zip(dirs)
            .map(|(at, dir)| out.join(folder_name(at, dir))),
    );
    let claimed: Vec<OutDir> = folders
        .iter()
        .map(|it| OutDir::create_inside(it))
        .collect::<Result<_>>()?;
    (earlier_folders(out, &folders).iter()).try_for_each(|it| OutDir::may_remove(it))?;
    Ok(claimed)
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
pub(crate) fn save(records: &mut [Record], folders: &[PathBuf], out: &Path) -> Result<()> {
    let mut outcomes: Vec<Result<()>> = (records.iter_mut().zip(folders))
        .map(|(record, folder)| run::save(record, folder))
        .collect();
    let page = report::html(records);
    outcomes
        .push(page.and_then(|page| super::write(&out.join(REPORT_FILE), FileKind::Report, &page)));
    outcomes.extend(
        earlier_folders(out, folders)
            .iter()
            .map(|folder| OutDir::remove(folder)),
    );
    outcomes.into_iter().collect()
}
