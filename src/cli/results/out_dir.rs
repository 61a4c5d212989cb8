//! The directory that takes a record, its report and its settings.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::ownership::{self, Content};
use super::{Draft, cannot_write};
use crate::judge::advice;
use crate::measure::host;
use crate::model::record::RECORD_FILE;
use crate::support::failure::{Failure, Result};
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
            None => new_dated_dir(&usual_parent()),
        };
        let out = OutDir {
            created: chosen.is_none() || !path.exists(),
            path,
        };
        // A full filesystem still takes an empty file.
        let sample = " ".repeat(16 << 10);
        fs::create_dir_all(&out.path)
            .and_then(|()| Draft::new(&out.path.join(RECORD_FILE), &sample))
            .map_err(|error| {
                let fact = format!("cannot keep results in {}", out.path.display());
                Failure::unwritable(fact, &error)
                    .remedy("give --out a directory that you may write to, with room in it")
            })?;
        let _lock = lock(&out.path);
        refuse_what_is_not_ours(&out.path)?;
        Ok(out)
    }

    /// For a page about several records, each of which has a folder of its own in here.
    pub fn create_for_several(chosen: Option<&Path>) -> Result<Self> {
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

fn new_dated_dir(parent: &Path) -> PathBuf {
    let stem = jiff::Timestamp::now()
        .strftime("syncprobe-%Y%m%d-%H%M%S")
        .to_string();
    let mut path = parent.join(&stem);
    // Creating it claims the name against a run that starts in the same second.
    for copy in 2.. {
        match fs::create_dir(&path) {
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

fn cannot_keep_results(out: &Path, why: String) -> Failure {
    Failure::input(format!("cannot keep results in {}", out.display()))
        .why(why)
        .remedy("move that away, or give --out another directory")
}

fn refuse_what_is_not_ours(out: &Path) -> Result<()> {
    let refuse = |why: String| cannot_keep_results(out, why);
    let (record, settings) = (out.join(RECORD_FILE), out.join(SETTINGS_DIR));
    ownership::may_replace(&record, Content::Record).map_err(refuse)?;
    ownership::may_replace(&out.join(REPORT_FILE), Content::Report).map_err(refuse)?;
    if settings.symlink_metadata().is_ok_and(|meta| !meta.is_dir()) {
        return Err(refuse(format!(
            "{} is a link or a file, where a directory belongs",
            settings.display()
        )));
    }
    let checksums = ownership::settings_checksums(&record);
    advice::file_names().try_for_each(|name| {
        ownership::may_replace(
            &settings.join(name),
            Content::Settings(checksums.get(name).copied()),
        )
        .map_err(refuse)
    })
}

/// The contents of the files of one run.
pub(crate) struct Results<'a> {
    pub record: &'a str,
    pub report: Option<&'a str>,
    /// Each with its name in `settings/`.
    pub settings: &'a [(&'a str, &'a str)],
}

impl Results<'_> {
    /// Saves them in `out`. If that fails they go elsewhere, and the error says where.
    pub fn save_somewhere(&self, out: &Path) -> Result<()> {
        let Err(failure) = self.save(out) else {
            return Ok(());
        };
        for parent in [usual_parent(), std::env::temp_dir()] {
            let spare = new_dated_dir(&parent);
            if self.save(&spare).is_ok() {
                return Err(
                    failure.remedy(format!("the results are in {} instead", spare.display()))
                );
            }
            let _ = fs::remove_dir(spare);
        }
        output::note(self.record);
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
        let settings = advice::file_names().map(|name| {
            let text = self.settings.iter().find(|(known, _)| *known == name);
            (settings_dir.join(name), text.map(|(_, text)| *text))
        });
        let files: Vec<(PathBuf, Option<&str>)> = [
            (out.join(RECORD_FILE), Some(self.record)),
            (out.join(REPORT_FILE), self.report),
        ]
        .into_iter()
        .chain(settings)
        .collect();
        let mut drafts = Vec::new();
        for (path, text) in &files {
            let draft = text.map(|text| Draft::new(path, text)).transpose();
            drafts.extend(draft.map_err(|error| cannot_write(path, &error))?);
        }
        // The old record is replaced only once nothing else of its run is left, so that wherever
        // this stops, the files that are there belong together.
        for (path, _) in &files[1..] {
            match fs::remove_file(path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(cannot_write(path, &error));
                }
                _ => {}
            }
        }
        drafts.into_iter().try_for_each(|draft| {
            draft
                .put_in_place()
                .map_err(|error| cannot_write(out, &error))
        })
    }
}
