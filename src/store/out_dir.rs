//! The directory that takes a record, its report and its settings.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{cannot_write, draft, ownership};
use crate::engines;
use crate::measure::host;
use crate::model::record::{RECORD_FILE, Record};
use crate::support::failure::{Failure, Result};
use crate::support::file_kind::FileKind;
use crate::support::output;
use crate::sys;

pub(crate) const REPORT_FILE: &str = "report.html";
const SETTINGS_DIR: &str = "settings";

/// Dropped while still empty, it is removed again.
pub(crate) struct OutDir {
    path: PathBuf,
    created: bool,
}

impl OutDir {
    /// Call this before measuring, so that a bad `--out` does not waste a run.
    pub fn create(chosen: Option<&Path>) -> Result<Self> {
        let path = match chosen {
            Some(path) => {
                host::keep_out_of_data_directories("results", path).map(|()| path.to_owned())?
            }
            None => new_dated_dir(&usual_parent(), |path| fs::create_dir(path)),
        };
        let out = OutDir {
            created: chosen.is_none() || !path.exists(),
            path,
        };
        let unwritable = |error| {
            let fact = format!("cannot keep results in {}", out.path.display());
            Failure::unwritable(fact, &error)
                .remedy("give --out a directory that you may write to, with room in it")
        };
        fs::create_dir_all(&out.path).map_err(unwritable)?;
        let _lock = lock(&out.path);
        refuse_what_is_not_ours(&out.path)?;
        // A full filesystem still takes an empty file.
        let sample = " ".repeat(16 << 10);
        for (path, kind) in files_in(&out.path) {
            if kind == FileKind::Record || path.exists() {
                draft(&path, &sample).map_err(unwritable)?;
            }
        }
        Ok(out)
    }

    /// For a page that is no one record's: that of a trace, or of several records, each in a folder.
    pub fn create_without_record(chosen: Option<&Path>) -> Result<Self> {
        let out = OutDir::create(chosen)?;
        if out.path.join(RECORD_FILE).exists() {
            return Err(cannot_keep_results(
                &out.path,
                format!("it holds another run's {RECORD_FILE}, whose report would be replaced"),
            ));
        }
        Ok(out)
    }

    /// Such a folder. The user did not name it, so a link in its place is not followed.
    pub fn create_inside(folder: &Path) -> Result<Self> {
        match folder.is_symlink() {
            true => Err(cannot_keep_results(folder, "it is a link".to_owned())),
            false => OutDir::create(Some(folder)),
        }
    }

    /// Fails unless `folder`, which an earlier command made, holds only that command's results.
    pub fn may_remove(folder: &Path) -> Result<()> {
        refuse_what_is_not_ours(folder)?;
        let settings = folder.join(SETTINGS_DIR);
        let is_ours =
            |path: &PathBuf| *path == settings || files_in(folder).any(|it| it.0 == *path);
        let entries = [folder, &settings]
            .into_iter()
            .flat_map(fs::read_dir)
            .flatten();
        match entries
            .flatten()
            .map(|it| it.path())
            .find(|path| !is_ours(path))
        {
            Some(other) => {
                let why = format!("syncprobe did not write {}", other.display());
                Err(cannot_keep_results(folder, why))
            }
            None => Ok(()),
        }
    }

    pub fn remove(folder: &Path) -> Result<()> {
        OutDir::may_remove(folder)?;
        // The record goes last, since it tells whose folder this is.
        files_in(folder)
            .rev()
            .try_for_each(|(path, _)| remove_if_there(&path))?;
        let _ = fs::remove_dir(folder.join(SETTINGS_DIR));
        fs::remove_dir(folder).map_err(|error| cannot_write(folder, &error))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for OutDir {
    fn drop(&mut self) {
        if self.created {
            let _ = fs::remove_dir(&self.path);
        }
    }
}

/// The working directory, unless results would do harm there.
fn usual_parent() -> PathBuf {
    host::keep_out_of_data_directories("results", Path::new("."))
        .map_or_else(|_| std::env::temp_dir(), |()| PathBuf::new())
}

fn new_dated_dir(parent: &Path, create: fn(&Path) -> io::Result<()>) -> PathBuf {
    let now = Record::timestamp().replace(['-', ':', 'Z'], "");
    let stem = format!("syncprobe-{}", now.replace('T', "-"));
    let mut path = parent.join(&stem);
    // Creating it claims the name against a run that starts in the same second.
    for copy in 2.. {
        match create(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                path = parent.join(format!("{stem}-{copy}"))
            }
            _ => break,
        }
    }
    path
}

/// Keeps other runs out while the files are replaced, which takes moments. A longer hold is not
/// another run's, but such as that of `flock DIR syncprobe …`.
pub(super) fn lock(dir: &Path) -> Option<File> {
    for _ in 0..500 {
        match sys::try_lock_dir(dir) {
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            outcome => return outcome.ok(),
        }
    }
    None
}

pub(super) fn cannot_keep_results(out: &Path, why: String) -> Failure {
    Failure::input(format!("cannot keep results in {}", out.display()))
        .why(why)
        .remedy("move that away, or give --out another directory")
}

/// Every file that a run may write into `out`, the record first.
fn files_in(out: &Path) -> impl DoubleEndedIterator<Item = (PathBuf, FileKind)> {
    let mut files = vec![
        (out.join(RECORD_FILE), FileKind::Record),
        (out.join(REPORT_FILE), FileKind::Report),
    ];
    let settings = out.join(SETTINGS_DIR);
    files.extend(
        engines::advised().map(|it| (settings.join(it.adviser.file_name), FileKind::Settings)),
    );
    files.into_iter()
}

fn refuse_what_is_not_ours(out: &Path) -> Result<()> {
    let refuse = |why: String| cannot_keep_results(out, why);
    let settings = out.join(SETTINGS_DIR);
    if settings.symlink_metadata().is_ok_and(|meta| !meta.is_dir()) {
        return Err(refuse(format!(
            "{} is a link or a file, where a directory belongs",
            settings.display()
        )));
    }
    files_in(out).try_for_each(|(path, kind)| ownership::may_replace(&path, kind).map_err(refuse))
}

pub(super) fn remove_if_there(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(cannot_write(path, &error)),
        _ => Ok(()),
    }
}

/// The files of one run: each one's name, and its contents with their checksum.
pub(crate) struct Results(pub Vec<(&'static str, String)>);

impl Results {
    fn text_of(&self, path: &Path) -> Option<&str> {
        let found = self.0.iter().find(|(name, _)| path.ends_with(name));
        found.map(|(_, text)| text.as_str())
    }

    /// Saves them in `out`. If that fails they go elsewhere, and the error says where.
    pub fn save_somewhere(&self, out: &Path) -> Result<()> {
        let Err(failure) = self.save(out) else {
            return Ok(());
        };
        for parent in [usual_parent(), std::env::temp_dir()] {
            // The place that the user chose may have been private.
            let spare = new_dated_dir(&parent, sys::create_private_dir);
            if self.save(&spare).is_ok() {
                return Err(
                    failure.remedy(format!("the results are in {} instead", spare.display()))
                );
            }
            let _ = fs::remove_dir(spare);
        }
        output::note(self.text_of(Path::new(RECORD_FILE)).unwrap_or_default());
        Err(failure.remedy("no other place could be written either, so copy the record from above"))
    }

    /// Replaces all of an earlier run's files, or none.
    fn save(&self, out: &Path) -> Result<()> {
        fs::create_dir_all(out).map_err(|error| cannot_write(out, &error))?;
        let _lock = lock(out);
        refuse_what_is_not_ours(out)?;
        let settings_dir = out.join(SETTINGS_DIR);
        let saved = self.replace_files(out, &settings_dir);
        // It goes only if it is empty.
        let _ = fs::remove_dir(settings_dir);
        saved
    }

    fn replace_files(&self, out: &Path, settings_dir: &Path) -> Result<()> {
        fs::create_dir_all(settings_dir).map_err(|error| cannot_write(settings_dir, &error))?;
        let mut drafts = Vec::new();
        for (path, _) in files_in(out) {
            let next = self.text_of(&path).map(|text| draft(&path, text));
            drafts.extend(
                next.transpose()
                    .map_err(|error| cannot_write(&path, &error))?,
            );
        }
        // The old record is replaced only once nothing else of its run is left, so that wherever
        // this stops, the files that are there belong together.
        files_in(out)
            .skip(1)
            .try_for_each(|(path, _)| remove_if_there(&path))?;
        (drafts.iter_mut().try_for_each(|draft| draft.put_in_place()))
            .map_err(|error| cannot_write(out, &error))
    }
}
