//! Opening a file to commit to, and giving it its space beforehand.

use std::fs::File;
use std::io;
use std::path::Path;

use super::capabilities::WHOLE_FILE_SYNC;
use super::commit::{sync_range, write_all_at};
use super::error::Error;
use super::method::Method;
use super::sync_file::{SyncFile, check_write};
use crate::sys;

/// How much PostgreSQL zeroes with one call.
pub(crate) static ZEROS: [u8; 256 << 10] = [0; 256 << 10];

/// How to open a [`SyncFile`]. No option ever shortens the file or changes what it holds.
///
/// ```
/// use syncprobe::{DEFAULT_METHOD, OpenOptions};
///
/// # let dir = tempfile::tempdir()?;
/// # let dir = dir.path();
/// let mut log = OpenOptions::new(DEFAULT_METHOD).zero_fill(1 << 20).open(dir.join("log"))?;
/// log.commit(b"first record", 0)?;
/// # Ok::<(), syncprobe::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct OpenOptions {
    method: Method,
    must_exist: bool,
    create_new: bool,
    lock: bool,
    direct: bool,
    /// How to make the file long enough, and that length.
    space: Option<(Filling, u64)>,
}

#[derive(Clone, Copy, Debug)]
enum Filling {
    Preallocated,
    Zeros,
}

impl OpenOptions {
    /// To commit with `method` through the page cache, and to create the file if it is missing.
    pub fn new(method: Method) -> Self {
        OpenOptions {
            method,
            must_exist: false,
            create_new: false,
            lock: false,
            direct: false,
            space: None,
        }
    }

    /// Makes a missing file an error, as it should be in recovery.
    pub fn must_exist(self, must_exist: bool) -> Self {
        OpenOptions { must_exist, ..self }
    }

    /// Makes a file that is already there an error, of the kind
    /// [`AlreadyExists`](io::ErrorKind::AlreadyExists). So is a symbolic link.
    ///
    /// Of two processes that race to create it, one wins. If a later step of opening fails, the new
    /// file is removed again.
    pub fn create_new(self, create_new: bool) -> Self {
        OpenOptions { create_new, ..self }
    }

    /// Locks out every other handle that asks for this, in any process, until this one is dropped.
    ///
    /// They get an error of the kind [`WouldBlock`](io::ErrorKind::WouldBlock), before they have
    /// changed anything. Readers are not held up, and a crash leaves no lock behind.
    pub fn lock(self, lock: bool) -> Self {
        OpenOptions { lock, ..self }
    }

    /// Bypasses the page cache. That alone makes nothing durable: the method still does.
    ///
    /// Offsets and lengths must then be multiples of 512, and on some drives of 4,096. The data
    /// may lie anywhere in memory.
    pub fn direct(self, direct: bool) -> Self {
        OpenOptions { direct, ..self }
    }

    /// Extends a shorter file to `length` with blocks that are reserved but not written.
    ///
    /// A filesystem that cannot do so gives [`Error::Unsupported`]. This replaces an earlier
    /// [`OpenOptions::zero_fill`].
    pub fn preallocate(self, length: u64) -> Self {
        let space = Some((Filling::Preallocated, length));
        OpenOptions { space, ..self }
    }

    /// Extends a shorter file to `length` by writing zeros, so that commits only overwrite.
    ///
    /// This replaces an earlier [`OpenOptions::preallocate`].
    pub fn zero_fill(self, length: u64) -> Self {
        let space = Some((Filling::Zeros, length));
        OpenOptions { space, ..self }
    }

    /// Opens `path` for reading and writing. A new file's name, and any space that is added, are
    /// synced before it returns.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<SyncFile, Error> {
        let path = path.as_ref();
        if self.must_exist && self.create_new {
            let reason = "`must_exist` and `create_new` exclude each other";
            let cause = io::Error::new(io::ErrorKind::InvalidInput, reason);
            return Err(Error::Io(cause).naming("open", path));
        }
        let how = sys::Open {
            create: !self.must_exist,
            create_new: self.create_new,
            direct: self.direct,
            ..sys::Open::default()
        };
        let file = SyncFile::open_as(path, self.method, how);
        let file = file.map_err(|error| error.naming("open", path))?;
        if self.lock {
            lock(&file).map_err(|error| error.naming("lock", path))?;
        }
        let prepared = self.prepare(&file, path);
        if prepared.is_err() && self.create_new {
            // Otherwise the next attempt would be refused.
            let _ = std::fs::remove_file(path);
        }
        prepared.map(|()| file)
    }

    fn prepare(&self, file: &SyncFile, path: &Path) -> Result<(), Error> {
        (file.sync_name_if_new())
            .map_err(|cause| Error::Io(cause).naming("sync the directory of", path))?;
        if let Some((filling, length)) = self.space {
            let what = match filling {
                Filling::Preallocated => "preallocating",
                Filling::Zeros => "zero-filling",
            };
            extend(path, filling, length)
                .map_err(|cause| Error::at_first_use(what, path, cause).naming("extend", path))?;
        }
        Ok(())
    }
}

impl SyncFile {
    /// Opens `path` for reading and writing, and creates it if it is missing.
    ///
    /// A new file's name is made durable too. [`Method::Msync`] is unsupported, since it needs a
    /// program that writes through a mapping. A method that the kernel or the volume refuses may
    /// not show until the first commit.
    ///
    /// [`OpenOptions`] has other ways of opening it.
    pub fn open(path: impl AsRef<Path>, method: Method) -> Result<Self, Error> {
        OpenOptions::new(method).open(path)
    }
}

fn lock(file: &SyncFile) -> Result<(), Error> {
    sys::lock_out_writers(file.file()).map_err(|cause| match cause.kind() {
        kind @ io::ErrorKind::WouldBlock => {
            Error::Io(io::Error::new(kind, "another writer has it open"))
        }
        _ => Error::at_first_use("locking", file.path(), cause),
    })
}

fn extend(path: &Path, filling: Filling, length: u64) -> io::Result<()> {
    check_write(length, 0, false)?;
    // The handle's own descriptor may be direct, or wait for the drive on every write.
    let file = sys::open(path, sys::Open::default())?;
    let present = file.metadata()?.len();
    if present >= length {
        return Ok(());
    }
    match filling {
        Filling::Preallocated => preallocate(&file, length)?,
        Filling::Zeros => {
            for offset in (present..length).step_by(ZEROS.len()) {
                let size = (length - offset).min(ZEROS.len() as u64);
                write_all_at(&file, &ZEROS[..size as usize], offset)?;
            }
        }
    }
    sync_range(&file, WHOLE_FILE_SYNC, 0..0)
}

/// Gives a shorter file `length` bytes of blocks, and never does so by writing them.
pub(crate) fn preallocate(file: &File, length: u64) -> io::Result<()> {
    match sys::allocate(file, length, false) {
        // On the BSDs and illumos the POSIX call is the OS's own.
        Err(error) if sys::is_refusal(&error) && !sys::EMULATES_POSIX_FALLOCATE => {
            sys::posix_fallocate(file, length)
        }
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DEFAULT_METHOD;

    #[test]
    fn a_file_that_must_exist_is_not_created_and_the_error_names_it() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("missing.log");
        let options = OpenOptions::new(DEFAULT_METHOD).must_exist(true);
        let error = options.open(&path).unwrap_err();
        assert!(error.to_string().contains("missing.log"), "{error}");
        assert!(matches!(&error, Error::Io(cause) if cause.kind() == io::ErrorKind::NotFound));
        assert!(error.raw_os_error().is_some() && !path.exists());
    }

    fn kind_of(opened: Result<SyncFile, Error>) -> io::ErrorKind {
        match opened {
            Err(Error::Io(cause)) => cause.kind(),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn create_new_refuses_a_file_that_is_there_and_leaves_none_if_it_fails() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("log");
        let new = OpenOptions::new(DEFAULT_METHOD).create_new(true);
        assert_eq!(
            kind_of(new.zero_fill(u64::MAX).open(&path)),
            io::ErrorKind::FileTooLarge
        );
        assert_eq!(
            kind_of(new.must_exist(true).open(&path)),
            io::ErrorKind::InvalidInput
        );
        new.open(&path).unwrap().commit(b"kept", 0).unwrap();
        assert_eq!(
            kind_of(new.zero_fill(9).open(&path)),
            io::ErrorKind::AlreadyExists
        );
        assert_eq!(std::fs::read(&path).unwrap(), b"kept");
    }

    #[test]
    fn a_lock_keeps_out_a_second_writer_and_no_reader_until_it_is_dropped() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("log");
        let locking = OpenOptions::new(DEFAULT_METHOD).lock(true);
        let first = crate::SharedFile::from(locking.zero_fill(4).open(&path).unwrap());
        first.commit(b"kept", 0).unwrap();
        assert_eq!(
            kind_of(locking.zero_fill(9).open(&path)),
            io::ErrorKind::WouldBlock
        );
        assert_eq!(std::fs::read(&path).unwrap(), b"kept");
        drop(first);
        // A child that another test is starting holds a copy of the descriptor for a moment.
        let reopened = (0..1000).find_map(|_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            locking.open(&path).ok()
        });
        assert!(reopened.is_some());
    }

    #[test]
    fn space_is_added_after_what_the_file_holds_and_never_taken_away() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("log");
        for with_space in [OpenOptions::zero_fill, OpenOptions::preallocate] {
            std::fs::write(&path, b"kept").unwrap();
            for length in [300_001, 2] {
                match with_space(OpenOptions::new(DEFAULT_METHOD), length).open(&path) {
                    Err(Error::Unsupported(refusal))
                        if refusal.to_string().contains("prealloc") =>
                    {
                        break;
                    }
                    opened => drop(opened.unwrap()),
                }
                let contents = std::fs::read(&path).unwrap();
                assert_eq!((&contents[..4], contents.len()), (&b"kept"[..], 300_001));
                assert!(contents[4..].iter().all(|&byte| byte == 0));
            }
        }
    }

    #[test]
    fn a_direct_file_takes_data_from_any_address_and_survives_an_odd_length() {
        // The system's own temporary directory can be a tmpfs, which may have no direct I/O.
        let dir = tempfile::tempdir_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
        let path = dir.path().join("log");
        let mut file = match OpenOptions::new(DEFAULT_METHOD).direct(true).open(&path) {
            Err(Error::Unsupported(refusal)) => {
                return assert!(refusal.to_string().contains("direct I/O"), "{refusal}");
            }
            opened => opened.unwrap(),
        };
        let error = file.commit(b"odd", 0).unwrap_err().to_string();
        assert!(error.contains("512") && error.contains("log"), "{error}");
        let data = [7; 4097];
        file.commit(&data[1..], 0).unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), data[1..]);
    }
}
