//! Preparing files, and the data to write to them.

use std::fs::File;
use std::io;
use std::path::Path;

use super::fault::{Blame, Fault, SYNC_DIR, watched};
use crate::durable::aligned::Aligned;
use crate::durable::capabilities::WHOLE_FILE_SYNC;
use crate::durable::commit::{sync_range, write_all_at};
use crate::durable::open_options::{ZEROS, preallocate};
use crate::model::promise;
use crate::model::systems::System;
use crate::model::workloads::commit::FileState;
use crate::support::watchdog;
use crate::{Method, sys};

/// How much is written with one call, where a whole file is.
pub(crate) const CHUNK: usize = ZEROS.len();

/// Data that neither compresses nor deduplicates, at next to no cost for each write.
pub(crate) struct Payload {
    pool: Aligned,
    position: usize,
    stamp: u64,
}

impl Payload {
    /// So many that share a file need only one pool's worth between them.
    pub const WRITERS_TO_SHARE: usize = 8;

    /// For writes of up to `longest` bytes, by one of `writers` that take turns in a file.
    pub fn new(longest: usize, writers: usize, random: &mut fastrand::Rng) -> Self {
        // Together longer than a compression window of btrfs or ZFS, so that none sees a repeat.
        let mut pool = Aligned::new(longest.max(CHUNK / writers.min(Self::WRITERS_TO_SHARE)));
        random.fill(&mut pool);
        Payload {
            pool,
            position: 0,
            stamp: random.u64(..),
        }
    }

    pub fn longest(&self) -> usize {
        self.pool.len()
    }

    /// The next stretch of the pool, page-aligned, with a new number in each of its pages.
    pub fn next(&mut self, length: usize) -> &[u8] {
        const PAGE: usize = 4096;
        if self.position + length > self.pool.len() {
            self.position = 0;
        }
        let data = &mut self.pool[self.position..self.position + length];
        self.position += length.next_multiple_of(PAGE);
        for page in data.chunks_mut(PAGE) {
            self.stamp = self.stamp.wrapping_add(1);
            match page.first_chunk_mut() {
                Some(head) => *head = self.stamp.to_le_bytes(),
                None => page[0] = page[0].wrapping_add(1),
            }
        }
        data
    }
}

impl FileState {
    /// Brings an empty file into this state, unsynced. `ask_to_write` is asked between long writes.
    pub fn apply(
        self,
        file: &File,
        length: u64,
        ask_to_write: AskToWrite<'_>,
    ) -> Result<(), Fault> {
        match self {
            FileState::Append => Ok(()),
            FileState::ZeroFilled => in_chunks(length, ask_to_write, |offset, size| {
                write_all_at(file, &ZEROS[..size], offset)
            }),
            FileState::Sparse => watched("ftruncate", || sys::make_sparse(file, length)),
            FileState::KeepSize => {
                watched(sys::ALLOCATE_CALL, || sys::allocate(file, length, true))
            }
            FileState::Fallocated => watched(sys::ALLOCATE_CALL, || preallocate(file, length)),
        }
    }
}

/// NTFS takes back the space past a file's end when it is closed, and so may macOS. ZFS reserves
/// none. Writing to such a file is a plain append.
pub(crate) fn check_space_is_reserved(path: &Path, length: u64) -> Result<(), Fault> {
    let file = watched("open", || File::open(path))?;
    match sys::allocated_bytes(&file) {
        Some(bytes) if bytes < length => Err(Fault::unsupported(
            "this filesystem keeps no space reserved past the end of a closed file",
        )),
        _ => Ok(()),
    }
}

/// Called with the number of bytes that are about to be written. An error means that the work
/// must stop: the run was interrupted, or is out of time or over `--max-write`.
pub(crate) type AskToWrite<'a> = &'a dyn Fn(u64) -> Result<(), Fault>;

/// Calls `write` with the offset and size of each chunk of `length` bytes.
pub(crate) fn in_chunks(
    length: u64,
    ask_to_write: AskToWrite<'_>,
    mut write: impl FnMut(u64, usize) -> std::io::Result<()>,
) -> Result<(), Fault> {
    watchdog::during("pwrite", || {
        (0..length).step_by(CHUNK).try_for_each(|offset| {
            let size = (length - offset).min(CHUNK as u64);
            ask_to_write(size)?;
            watchdog::beat();
            write(offset, size as usize).blame("pwrite")
        })
    })
}

/// Creates a file that must not exist yet.
pub(crate) fn create(path: &Path) -> Result<File, Fault> {
    watched("open", || File::create_new(path))
}

pub(crate) fn call_of(method: Method) -> &'static str {
    promise::call_name(System::current(), method)
}

/// Syncs a whole file with `method`'s own call.
pub(crate) fn sync(file: &File, method: Method) -> Result<(), Fault> {
    watched(call_of(method), || sync_range(file, method, 0..0))
}

/// Syncs a whole file in the strongest way that works here, and says which that is. An error
/// comes with the method that failed.
pub(crate) fn first_working_sync(file: &File) -> Result<Method, (Method, Fault)> {
    for method in [WHOLE_FILE_SYNC, Method::Fsync, Method::Fdatasync] {
        match sync(file, method) {
            Ok(()) => return Ok(method),
            Err(Fault::Unsupported(_)) => {}
            Err(fault) => return Err((method, fault)),
        }
    }
    Ok(Method::None)
}

/// For when a directory's sync is not what is being measured.
pub(crate) fn sync_dir_if_possible(path: &Path) -> Result<(), Fault> {
    match sync_dir(path) {
        Err(Fault::Unsupported(_)) => Ok(()),
        outcome => outcome,
    }
}

pub(crate) fn sync_dir(path: &Path) -> Result<(), Fault> {
    watched(SYNC_DIR, || sys::sync_dir(path))
}

#[inline]
pub(crate) fn pread_all(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        match sys::pread(file, buffer, offset) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(read) => (buffer, offset) = (&mut buffer[read..], offset + read as u64),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_page_of_the_payload_ever_repeats() {
        let mut payload = Payload::new(8192, 1, &mut fastrand::Rng::with_seed(1));
        let mut pages = std::collections::HashSet::new();
        for _ in 0..200 {
            let data = payload.next(8192);
            assert_eq!(data.as_ptr().addr() % 4096, 0);
            for page in data.chunks(4096) {
                assert!(pages.insert(page.to_vec()));
                let values: std::collections::HashSet<&u8> = page.iter().collect();
                assert!(values.len() > 250, "it would compress");
            }
        }
    }

    #[test]
    fn a_file_that_lost_its_reserved_space_is_not_measured_as_if_it_had_it() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("log");
        create(&path).unwrap();
        let checked = check_space_is_reserved(&path, 1 << 20);
        assert!(matches!(checked, Err(Fault::Unsupported(_))));
    }

    #[test]
    fn each_state_leaves_the_file_at_its_length() {
        let dir = tempfile::tempdir().unwrap();
        for &state in FileState::ALL {
            let file = create(&dir.path().join(state.name())).unwrap();
            match state.apply(&file, 300_000, &|_| Ok(())) {
                Ok(()) => {
                    let expected = if state.grows() { 0 } else { 300_000 };
                    assert_eq!(file.metadata().unwrap().len(), expected, "{state:?}");
                }
                Err(fault) => assert!(matches!(fault, Fault::Unsupported(_)), "{fault}"),
            }
        }
    }
}
