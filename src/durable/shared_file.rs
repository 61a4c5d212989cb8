//! A file that many threads commit to.

use std::fmt;
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::error::Error;
use super::group_commit::{Failure, GroupCommit, Log};
use super::method::Method;
use super::sync_file::{SyncFile, check_write};

/// A [`SyncFile`] for many threads, with group commit: those that commit together share one sync.
///
/// One sync is in flight at a time. Commits that arrive meanwhile wait for the next, and nobody
/// waits for company, so a lone thread is as fast as with a `SyncFile`.
///
/// If a write or a sync fails, so does every commit that was waiting, with that error. Every later
/// one fails with [`Error::Poisoned`].
///
/// ```
/// use std::sync::atomic::{AtomicU64, Ordering};
/// use syncprobe::{DEFAULT_METHOD, SharedFile, SyncFile};
///
/// # let dir = tempfile::tempdir()?;
/// # let dir = dir.path();
/// let log = SharedFile::from(SyncFile::open(dir.join("log"), DEFAULT_METHOD)?);
/// let end = AtomicU64::new(0);
/// std::thread::scope(|scope| {
///     for record in [b"one\n", b"two\n"] {
///         scope.spawn(|| log.commit(record, end.fetch_add(4, Ordering::Relaxed)).unwrap());
///     }
/// });
/// # assert_eq!(log.file().metadata()?.len(), 8);
/// # Ok::<(), syncprobe::Error>(())
/// ```
pub struct SharedFile {
    group: GroupCommit<SyncFile>,
    file: Arc<File>,
    path: PathBuf,
    method: Method,
    is_direct: bool,
}

impl From<SyncFile> for SharedFile {
    /// What it has written and not yet synced is committed along with the first commit.
    fn from(file: SyncFile) -> Self {
        SharedFile {
            file: file.share_file(),
            path: file.path().to_owned(),
            method: file.method(),
            is_direct: file.is_direct(),
            group: GroupCommit::new(file),
        }
    }
}

impl SharedFile {
    /// Writes all of `data` at `offset`, and returns once it is as durable as the method makes it.
    ///
    /// That says nothing of a commit to an earlier offset that has yet to return, so after a crash
    /// a log can have a gap. Of commits that overlap while both are waiting, either may come last.
    pub fn commit(&self, data: &[u8], offset: u64) -> Result<(), Error> {
        // Before it joins a batch, so that one thread's mistake fails no other's commit.
        check_write(data.len() as u64, offset, self.is_direct)
            .map_err(|cause| Error::Io(cause).naming("write to", &self.path))?;
        self.join(|batch| batch.add(data, offset))
    }

    /// As [`SyncFile::sync`]. Commits that are waiting share its call.
    pub fn sync(&self) -> Result<(), Error> {
        self.join(|batch| batch.syncs_all = true)
    }

    /// As [`SyncFile::set_len`]. It takes effect before the commits that wait along with it.
    pub fn set_len(&self, length: u64) -> Result<(), Error> {
        check_write(0, length, false)
            .map_err(|cause| Error::Io(cause).naming("resize", &self.path))?;
        self.join(|batch| {
            batch.lengths.push(length);
            batch.syncs_all = true;
        })
    }

    fn join(&self, add_to: impl FnOnce(&mut Batch)) -> Result<(), Error> {
        match self.group.commit(add_to) {
            Ok(()) => Ok(()),
            Err(Failure::WhileWaiting(error)) => Err(error.duplicate()),
            Err(Failure::Earlier) => Err(Error::Poisoned),
        }
    }

    /// The method that the file was opened with.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The file, to read it. Do not write or sync through it.
    pub fn file(&self) -> &File {
        &self.file
    }
}

impl fmt::Debug for SharedFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("SharedFile"))
            .field("path", &self.path)
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}

/// Copies of the writes that wait for one sync.
#[derive(Default)]
pub(super) struct Batch {
    bytes: Vec<u8>,
    /// Each write's offset in the file, and its place in `bytes`.
    writes: Vec<(u64, Range<usize>)>,
    /// Where neighbouring writes are put together.
    joined: Vec<u8>,
    /// To give the file, in turn, before the writes.
    lengths: Vec<u64>,
    /// Whether it ends in [`SyncFile::sync`], in place of the method's own call.
    syncs_all: bool,
}

impl Batch {
    fn add(&mut self, data: &[u8], offset: u64) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(data);
        self.writes.push((offset, start..self.bytes.len()));
    }

    /// Gives `write` each unbroken stretch, its offset, and whether it is the last.
    ///
    /// A method such as `O_DSYNC` waits on every write, so only in this way is its wait shared.
    fn for_each_stretch<E>(
        &mut self,
        mut write: impl FnMut(&[u8], u64, bool) -> Result<(), E>,
    ) -> Result<(), E> {
        self.writes.sort_by_key(|(offset, _)| *offset);
        let mut stretches = (self.writes)
            .chunk_by(|(offset, place), (next, _)| offset + place.len() as u64 == *next)
            .peekable();
        while let Some(stretch) = stretches.next() {
            self.joined.clear();
            for (_, place) in stretch {
                self.joined.extend_from_slice(&self.bytes[place.clone()]);
            }
            write(&self.joined, stretch[0].0, stretches.peek().is_none())?;
        }
        Ok(())
    }
}

impl Log for SyncFile {
    type Batch = Batch;
    type Error = Arc<Error>;

    fn commit(&mut self, batch: &mut Batch) -> Result<(), Arc<Error>> {
        let syncs_all = std::mem::take(&mut batch.syncs_all);
        (batch.lengths.drain(..)).try_for_each(|length| self.resize(length))?;
        batch.for_each_stretch(|data, offset, is_last| match is_last && !syncs_all {
            true => SyncFile::commit(self, data, offset),
            false => self.write_at(data, offset),
        })?;
        batch.bytes.clear();
        batch.writes.clear();
        if syncs_all {
            self.sync()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_become_one_write_in_whatever_order_they_came() {
        let mut batch = Batch::default();
        for (data, offset) in [("cd", 2), ("x", 9), ("ab", 0), ("e", 4), ("y", 9)] {
            batch.add(data.as_bytes(), offset);
        }
        let mut seen = Vec::new();
        let note = |data: &[u8], offset, is_last| {
            seen.push(format!("{} {offset} {is_last}", data.escape_ascii()));
            Ok::<(), ()>(())
        };
        batch.for_each_stretch(note).unwrap();
        assert_eq!(seen, ["abcde 0 false", "x 9 false", "y 9 true"]);
    }

    #[test]
    fn every_threads_commits_are_in_the_file_and_one_bad_offset_harms_none() {
        let dir = tempfile::tempdir().unwrap();
        for method in [crate::DEFAULT_METHOD, Method::OpenDatasync, Method::IoUring] {
            let path = dir.path().join(method.name());
            let log = match SyncFile::open(&path, method) {
                Err(Error::Unsupported(_)) if method != crate::DEFAULT_METHOD => continue,
                opened => SharedFile::from(opened.unwrap()),
            };
            let error = log.commit(b"x", u64::MAX).unwrap_err().to_string();
            assert!(error.contains(&path.display().to_string()), "{error}");
            std::thread::scope(|scope| {
                for thread in 0..8 {
                    let log = &log;
                    let commit = move |byte: u8| log.commit(&[byte], byte.into()).unwrap();
                    scope.spawn(move || (thread..80).step_by(8).for_each(commit));
                }
            });
            assert_eq!(std::fs::read(path).unwrap(), Vec::from_iter(0..80));
        }
    }
}
