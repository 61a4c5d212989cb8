//! The library's file handle.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::aligned::Aligned;
use super::capabilities::{DEFAULT_METHOD, WHOLE_FILE_SYNC};
use super::commit::{Committer, sync_range};
use super::draft::{follow_links, sync_name};
use super::error::Error;
use super::method::Method;
use crate::sys;

/// No drive takes a direct write that is not a multiple of this.
pub(crate) const SMALLEST_SECTOR: u64 = 512;

/// A file that is committed to with one [`Method`], which is never swapped for another.
///
/// After a write or a sync has failed, every later one fails with [`Error::Poisoned`]. The OS
/// may have dropped the data, and a second sync would then report a false success. Recover as
/// you would from a crash.
#[derive(Debug)]
pub struct SyncFile {
    committer: Committer,
    method: Method,
    path: PathBuf,
    /// Only for direct I/O, which cannot write from just anywhere in memory.
    direct_buffer: Option<Aligned>,
    poisoned: bool,
    has_written: bool,
    /// Whether the method's call has worked.
    has_synced: bool,
    /// Whether the call of [`SyncFile::sync`] has.
    has_synced_all: bool,
}

type Write = fn(&mut Committer, &[u8], u64) -> io::Result<()>;

impl SyncFile {
    /// Without this, a power cut could take a new file with all that was committed to it.
    ///
    /// Any empty file counts as new, since whoever created it may have crashed just then.
    pub(super) fn sync_name_if_new(&self) -> io::Result<()> {
        if !self.method.is_for_commits() || self.file().metadata()?.len() > 0 {
            return Ok(());
        }
        match follow_links(&self.path).and_then(|path| sync_name(self.file(), &path)) {
            // Some volumes have no such call, and it needs the right to list the directory.
            Err(error) if sys::is_refusal(&error) => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            outcome => outcome,
        }
    }

    pub(super) fn open_as(path: &Path, method: Method, how: sys::Open) -> Result<Self, Error> {
        let opened = if method.uses_mapping() {
            Err(io::Error::new(
                io::ErrorKind::Unsupported,
                "this handle does not map its file",
            ))
        } else {
            Committer::open(path, method, how)
        };
        let what = match how.direct && method.facts().is_built {
            true => "this method with direct I/O",
            false => method.name(),
        };
        Ok(SyncFile {
            committer: opened.map_err(|cause| Error::at_first_use(what, path, cause))?,
            method,
            path: path.to_owned(),
            direct_buffer: how.direct.then(Aligned::default),
            poisoned: false,
            has_written: false,
            has_synced: false,
            has_synced_all: false,
        })
    }

    pub(super) fn is_direct(&self) -> bool {
        self.direct_buffer.is_some()
    }

    pub(super) fn share_file(&self) -> Arc<File> {
        self.committer.share_file()
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// The method that the file was opened with.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The file, to read it. Do not write or sync through it.
    pub fn file(&self) -> &File {
        self.committer.file()
    }

    /// Writes all of `data` at `offset`, for the next [`SyncFile::commit`] or [`SyncFile::sync`].
    pub fn write_at(&mut self, data: &[u8], offset: u64) -> Result<(), Error> {
        self.write(Committer::write_at, data, offset)
    }

    /// Writes all of `data` at `offset`, and commits it along with this handle's earlier writes.
    ///
    /// It makes the method's calls and no others, so it is as durable as the method is on this OS.
    pub fn commit(&mut self, data: &[u8], offset: u64) -> Result<(), Error> {
        self.write(Committer::write_last, data, offset)?;
        let first_use = (!self.has_synced).then_some(self.method.name());
        self.guarded("sync", first_use, |file| file.committer.sync())?;
        self.has_synced = true;
        Ok(())
    }

    /// Makes all that the file holds durable, with its length, whoever wrote it.
    ///
    /// That is so under every method: this always issues a call that is durable on this OS. Call it
    /// after recovery, before relying on what an earlier process wrote.
    pub fn sync(&mut self) -> Result<(), Error> {
        let is_of_data = matches!(
            self.method,
            Method::Fdatasync | Method::OpenDatasync | Method::RwfDsync | Method::IoUring
        );
        let call = match DEFAULT_METHOD {
            Method::Fdatasync if is_of_data => Method::Fdatasync,
            _ => WHOLE_FILE_SYNC,
        };
        let has_worked = self.has_synced_all || (self.has_synced && call == self.method);
        let first_use = (!has_worked).then_some(call.name());
        self.guarded("sync", first_use, |file| {
            sync_range(file.file(), call, 0..0)
        })?;
        self.has_synced_all = true;
        self.has_synced |= call == self.method;
        Ok(())
    }

    /// Cuts the file to `length`, or extends it with zeros, and then does as [`SyncFile::sync`].
    pub fn set_len(&mut self, length: u64) -> Result<(), Error> {
        self.resize(length)?;
        self.sync()
    }

    pub(super) fn resize(&mut self, length: u64) -> Result<(), Error> {
        check_write(0, length, false)
            .map_err(|cause| Error::Io(cause).naming("resize", &self.path))?;
        self.guarded("resize", None, |file| file.file().set_len(length))
    }

    fn write(&mut self, write: Write, data: &[u8], offset: u64) -> Result<(), Error> {
        check_write(data.len() as u64, offset, self.is_direct())
            .map_err(|cause| Error::Io(cause).naming("write to", &self.path))?;
        let first_use = (!self.has_written).then_some(match self.is_direct() {
            true => "a direct write of this length and at this offset",
            false => self.method.name(),
        });
        self.guarded("write to", first_use, |file| {
            let buffer = file.direct_buffer.as_mut();
            let data = buffer.map_or(data, |buffer| buffer.copy_of(data));
            write(&mut file.committer, data, offset)
        })?;
        self.has_written |= !data.is_empty();
        Ok(())
    }

    /// `first_use` names what has yet to work on this handle, and so may turn out to be refused.
    fn guarded(
        &mut self,
        action: &'static str,
        first_use: Option<&'static str>,
        step: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> Result<(), Error> {
        if self.poisoned {
            return Err(Error::Poisoned);
        }
        step(self).map_err(|cause| {
            self.poisoned = true;
            let error = match first_use {
                Some(what) => Error::at_first_use(what, &self.path, cause),
                // Its drive may have gone, and another method would report a false success.
                None => Error::Io(cause),
            };
            error.naming(action, &self.path)
        })
    }
}

/// Refuses a write that cannot succeed. It never reaches the OS, so it poisons nothing.
pub(crate) fn check_write(length: u64, offset: u64, is_direct: bool) -> io::Result<()> {
    if offset.saturating_add(length) > i64::MAX as u64 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let fits_sectors = |bytes: u64| bytes.is_multiple_of(SMALLEST_SECTOR);
    if is_direct && !(fits_sectors(offset) && fits_sectors(length)) {
        let reason = format!(
            "direct I/O needs multiples of {SMALLEST_SECTOR}, and this is {length} bytes at {offset}"
        );
        return Err(io::Error::new(io::ErrorKind::InvalidInput, reason));
    }
    Ok(())
}

/// Makes the names in a directory durable: do this after renaming or removing a file, or creating
/// one in another way than [`SyncFile`].
///
/// On NetBSD this stops at the drive's cache, which the next commit with
/// [`Method::FsyncRange`] empties. Windows cannot do it for a subdirectory on FAT.
pub fn sync_dir(path: impl AsRef<Path>) -> Result<(), Error> {
    let path = path.as_ref();
    sys::sync_dir(path).map_err(|cause| {
        Error::at_first_use("syncing a directory", path, cause).naming("sync", path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_method_commits_or_says_that_it_is_unsupported() {
        let dir = tempfile::tempdir().unwrap();
        let mut worked = Vec::new();
        for &method in Method::ALL {
            let path = dir.path().join(method.name());
            match SyncFile::open(&path, method).and_then(|mut file| file.commit(b"data", 2)) {
                Ok(()) => {
                    assert_eq!(std::fs::read(&path).unwrap(), b"\0\0data");
                    worked.push(method);
                }
                Err(error) => assert!(matches!(error, Error::Unsupported(_)), "{method}: {error}"),
            }
        }
        assert!(worked.contains(&crate::DEFAULT_METHOD));
        assert!(
            worked.len() < Method::ALL.len() - 1,
            "no OS has both F_FULLFSYNC and FDISKSYNC"
        );
        sync_dir(dir.path()).unwrap();
    }

    #[test]
    fn a_handle_stays_failed_after_a_failed_sync() {
        let dir = tempfile::tempdir().unwrap();
        let mut file = SyncFile::open(dir.path().join("log"), Method::Fsync).unwrap();
        let failed = file.guarded("sync", None, |_| Err(io::Error::other("EIO")));
        assert!(matches!(failed, Err(Error::Io(_))));
        assert!(matches!(file.sync(), Err(Error::Poisoned)));
        assert!(matches!(file.commit(b"x", 0), Err(Error::Poisoned)));
    }

    #[test]
    fn a_call_that_has_worked_and_is_then_refused_has_failed() {
        let dir = tempfile::tempdir().unwrap();
        let refused_after = |commits: u64| {
            let mut file = SyncFile::open(dir.path().join("log"), Method::Fsync).unwrap();
            (0..commits).for_each(|offset| file.commit(b"x", offset).unwrap());
            assert_eq!(file.has_written, file.has_synced);
            let first_use = (!file.has_synced).then_some("fsync");
            file.guarded("sync", first_use, |_| Err(sys::absent("fsync")))
        };
        assert!(matches!(refused_after(0), Err(Error::Unsupported(_))));
        assert!(matches!(refused_after(1), Err(Error::Io(_))));
    }

    #[test]
    fn a_plain_open_gives_an_error_with_its_path_and_a_handle_that_can_cross_threads() {
        let error = SyncFile::open("no/such/log", Method::Fsync).unwrap_err();
        assert!(error.raw_os_error().is_some());
        assert!(error.to_string().contains("no/such/log"), "{error}");

        fn keeps<T: Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
        keeps::<SyncFile>();
    }

    #[test]
    fn offsets_past_4_gib_work() {
        // The system's own temporary directory can be a tmpfs that charges for a hole.
        let dir = tempfile::tempdir_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
        let far = (5 << 30) + 1;
        for method in [
            crate::DEFAULT_METHOD,
            Method::RwfDsync,
            Method::SyncFileRange,
        ] {
            if !method.facts().is_built {
                continue;
            }
            let mut file = SyncFile::open(dir.path().join(method.name()), method).unwrap();
            sys::make_sparse(file.file(), 0).unwrap();
            match file.commit(b"x", far) {
                Ok(()) => assert_eq!(file.file().metadata().unwrap().len(), far + 1),
                Err(error) => assert_ne!(method, crate::DEFAULT_METHOD, "{error}"),
            }
        }
    }
}
