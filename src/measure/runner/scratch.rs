//! The private directory that all measuring happens in.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::measure::host::{self, DataDirectory};
use crate::support::failure::{Failure, Result};
use crate::support::{output, watchdog};
use crate::sys;

const PREFIX: &str = ".syncprobe-scratch-";
/// PostgreSQL's backup tools pass over any name that starts so.
const PREFIX_IN_POSTGRES: &str = "pgsql_tmp.syncprobe-scratch-";
/// Locked for as long as its run lives, so that a later run can tell whether that run has ended.
const MARKER: &str = "owner";
const MARK: &[u8] = b"syncprobe scratch directory: safe to remove when no syncprobe is running\n";
const WORK: &str = "work";

/// Removed when dropped.
pub(crate) struct Scratch {
    root: PathBuf,
    marker: Option<File>,
}

/// The canonical path of `dir`, which must be a directory.
pub(crate) fn resolve(dir: &Path) -> Result<PathBuf> {
    let refuse = |why: &dyn std::fmt::Display| {
        Failure::input(format!("cannot measure in {}", dir.display()))
            .why(why)
            .remedy("name a directory on the filesystem that will hold the database")
    };
    match dir.metadata() {
        Ok(meta) if !meta.is_dir() => Err(refuse(&"it is a file, not a directory")),
        // Some Windows volumes have no canonical name.
        Ok(_) => dir
            .canonicalize()
            .or_else(|_| std::path::absolute(dir))
            .map_err(|error| refuse(&error)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(refuse(&"it does not exist")),
        Err(error) => Err(refuse(&error)),
    }
}

/// A resolved path as people write it, without the `\\?\` that Windows puts before a drive.
pub(crate) fn plain_name(dir: &Path) -> String {
    let name = dir.display().to_string();
    match name.strip_prefix(r"\\?\") {
        Some(rest) if rest.get(1..2) == Some(":") => rest.to_owned(),
        _ => name,
    }
}

/// Where a scratch directory for `dir` can lie without harm to an engine, the best place first.
/// Each has the start of its name.
fn places(dir: &Path) -> Vec<(PathBuf, &'static str)> {
    let Some((engine, data_dir)) = DataDirectory::owning(dir) else {
        return vec![(dir.to_owned(), PREFIX)];
    };
    // One device can be mounted twice, and only one of the two be read-only.
    let volume_of = |dir: &Path| (sys::device_of(dir).ok(), host::describe(dir).mount_point);
    let volume = volume_of(dir);
    let is_on_this_volume = |other: &PathBuf| volume_of(other) == volume;
    let is_known = volume.0.is_some() && !volume.1.is_empty();
    let inside = match engine {
        DataDirectory::Postgres => (dir.to_owned(), PREFIX_IN_POSTGRES),
        // A directory at the top would be a database, but one inside a database is nothing.
        DataDirectory::Mysql if dir == data_dir => {
            let system = Some(dir.join("mysql")).filter(|it| it.is_dir() && is_on_this_volume(it));
            (system.unwrap_or(dir.to_owned()), PREFIX)
        }
        _ => (dir.to_owned(), PREFIX),
    };
    let beside = (data_dir.parent().map(Path::to_owned))
        .filter(|parent| is_known && is_on_this_volume(parent));
    Vec::from_iter(beside.map(|it| (it, PREFIX)).into_iter().chain([inside]))
}

impl Scratch {
    /// For measuring the volume of `dir`. What killed runs left there is removed first.
    pub fn create(dir: &Path) -> Result<Self> {
        let places = places(dir);
        places.iter().for_each(|(place, _)| remove_abandoned(place));
        let unwritable = |error: io::Error| {
            let failure =
                Failure::unwritable(format!("cannot measure in {}", dir.display()), &error);
            match error.kind() {
                io::ErrorKind::ReadOnlyFilesystem => failure
                    .why("its filesystem is mounted read-only")
                    .remedy("name a directory that can be written to"),
                io::ErrorKind::PermissionDenied => failure
                    .why(format!("you may not write there: {error}"))
                    .remedy("run as the user who owns it, or name another directory on the same filesystem"),
                _ => failure,
            }
        };
        let name = format!("{}-{:08x}", std::process::id(), fastrand::u32(..));
        let mut made = Err(io::ErrorKind::NotFound.into());
        for (place, prefix) in places {
            let root = place.join(format!("{prefix}{name}"));
            made = made.or_else(|_| sys::create_private_dir(&root).map(|()| root));
        }
        let root = made.map_err(unwritable)?;
        let mut scratch = Scratch { root, marker: None };
        let mut marker = File::create_new(scratch.root.join(MARKER)).map_err(unwritable)?;
        // Where locks do not work the marker stays empty, and no other run will touch this one.
        if sys::try_lock(&marker).is_ok() {
            marker.write_all(MARK).map_err(unwritable)?;
        }
        scratch.marker = Some(marker);
        Ok(scratch)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// An empty directory to work in. The one handed out before is removed.
    pub fn fresh_work_dir(&self) -> io::Result<PathBuf> {
        let work = self.root.join(WORK);
        remove_tree(&work)?;
        fs::create_dir(&work)?;
        Ok(work)
    }

    /// The same for ext4, in a part of the filesystem that has seen no recent work. Without a
    /// journal, creating a file gets up to ten times slower where many have just been removed.
    pub fn fresh_work_dir_apart(&self) -> io::Result<PathBuf> {
        let parent = self.fresh_work_dir()?;
        // Only a hint.
        let _ = sys::placement::spread_subdirectories(&parent);
        // The name decides which part.
        let work = parent.join(format!("{:08x}", fastrand::u32(..)));
        fs::create_dir(&work)?;
        Ok(work)
    }

    /// If DIR has been renamed, finds the scratch directory again or says that it is left.
    fn follow_any_move(&mut self) {
        let Some(marker) = self.marker.as_ref().filter(|_| !self.root.exists()) else {
            return;
        };
        let name = self.root.file_name().unwrap_or_default();
        match sys::path_of(marker) {
            Some(moved) if moved.ends_with(Path::new(name).join(MARKER)) => {
                self.root = moved.parent().unwrap_or(&self.root).to_owned();
            }
            // It has been removed.
            Some(_) => {}
            None => {
                let warning = format!(
                    "the scratch directory {} is gone. If it was moved, remove it from its new place.",
                    name.display()
                );
                output::wrapped_note("warning: ", &warning);
            }
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.follow_any_move();
        // The marker goes last, so that a kill in between leaves something recognisable.
        let _ = remove_tree(&self.root.join(WORK));
        self.marker = None;
        remove(&self.root);
    }
}

fn remove_tree(path: &Path) -> io::Result<()> {
    match watchdog::during("removing the scratch files", || fs::remove_dir_all(path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Removes a scratch directory, or tells the user that it is left.
pub(super) fn remove(root: &Path) {
    if let Err(error) = remove_tree(root).or_else(|_| remove_tree(root)) {
        let warning = format!(
            "cannot remove {}: {error}. The next run there will, or remove it by hand.",
            root.display()
        );
        output::wrapped_note("warning: ", &warning);
    }
}

/// Removes what killed runs left in `dir`.
fn remove_abandoned(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let ours = name.starts_with(PREFIX) || name.starts_with(PREFIX_IN_POSTGRES);
        if ours && entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_abandoned(&entry.path())
        {
            output::note(&format!(
                "Removing {}, left by a run that was killed.",
                entry.file_name().display()
            ));
            remove(&entry.path());
        }
    }
}

fn is_abandoned(root: &Path) -> bool {
    let path = root.join(MARKER);
    // By its size first: to lock a marker that is still empty would race with its owner.
    let is_marked = path
        .symlink_metadata()
        .is_ok_and(|meta| meta.is_file() && meta.len() == MARK.len() as u64);
    let mut mark = Vec::new();
    is_marked
        && sys::open(&path, sys::Open::default()).is_ok_and(|mut marker| {
            sys::try_lock(&marker).is_ok() && marker.read_to_end(&mut mark).is_ok()
        })
        && mark == MARK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_scratch_of_our_own_is_removed() {
        let dir = tempfile::tempdir().unwrap();
        let living = Scratch::create(dir.path()).unwrap();
        let [dead, foreign] = [("dead", MARK), ("foreign", b"mine")].map(|(name, mark)| {
            let root = dir.path().join(format!("{PREFIX}{name}"));
            fs::create_dir(&root).unwrap();
            fs::write(root.join(MARKER), mark).unwrap();
            root
        });
        remove_abandoned(dir.path());
        assert!(living.root().exists() && foreign.exists() && !dead.exists());
        let root = living.root().to_owned();
        drop(living);
        assert!(!root.exists());
    }
}
