//! One log of a `commit` cell, and the timed loops that write to it.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use super::pattern::Pattern;
use crate::durable::commit::Committer;
use crate::measure::fault::{Blame, Fault, watched};
use crate::measure::files::{Payload, call_of};
use crate::measure::work_dir::WorkDir;
use crate::measure::workloads::timing::{self, Quota, Split, Timed};
use crate::model::workloads::commit::WriteCall;
use crate::support::watchdog;
use crate::{Error, OpenOptions, SharedFile, sys};

pub(super) struct LogFile {
    pattern: Pattern,
    path: PathBuf,
    handle: Handle,
    /// Since the start of the file.
    commits: u64,
}

enum Handle {
    Closed,
    Own(Box<Committer>),
    Shared(Box<SharedFile>),
}

impl LogFile {
    pub fn new(pattern: Pattern, work_dir: &mut WorkDir<'_>) -> Result<Self, Fault> {
        let owner = format!("{}-{}", pattern.method, pattern.state.name());
        let path = work_dir.new_file(&owner, pattern.state, pattern.length)?;
        if pattern.direct {
            // Otherwise the first direct write to each page would have to throw it out.
            let _ = sys::evict(&path);
        }
        Ok(LogFile {
            pattern,
            path,
            handle: Handle::Closed,
            commits: 0,
        })
    }

    pub fn remove(mut self, work_dir: &WorkDir<'_>) -> Result<(), Fault> {
        self.close();
        work_dir.remove(&self.path)
    }

    pub fn has_room_for(&self, commits: u64) -> bool {
        self.commits + commits <= self.pattern.capacity()
    }

    pub fn wrap_round(&mut self) {
        self.commits = 0;
    }

    /// Gets it ready for the next commit, whether or not it is open already.
    pub fn open(&mut self) -> Result<(), Fault> {
        let Pattern { method, direct, .. } = self.pattern;
        if matches!(self.handle, Handle::Closed) {
            self.handle = if self.pattern.is_shared {
                let options = OpenOptions::new(method).must_exist(true).direct(direct);
                let file = watchdog::during("open", || options.open(&self.path));
                Handle::Shared(Box::new(
                    file.map_err(|error| fault("open", &error))?.into(),
                ))
            } else {
                let how = sys::Open {
                    direct,
                    ..sys::Open::default()
                };
                let committer = watched("open", || Committer::open(&self.path, method, how))?;
                Handle::Own(Box::new(committer))
            };
        }
        if let Some(mut file) = self
            .file()
            .filter(|_| self.pattern.call == WriteCall::Write)
        {
            let next = SeekFrom::Start(self.pattern.offset(self.commits));
            file.seek(next).blame("lseek")?;
        }
        Ok(())
    }

    pub fn close(&mut self) {
        self.handle = Handle::Closed;
    }

    pub fn file(&self) -> Option<&File> {
        match &self.handle {
            Handle::Closed => None,
            Handle::Own(committer) => Some(committer.file()),
            Handle::Shared(shared) => Some(shared.file()),
        }
    }

    /// The loop of a writer that has this log to itself.
    pub fn commit_alone(
        &mut self,
        payload: &mut Payload,
        quota: Quota,
        writes: u64,
    ) -> Result<Timed, Fault> {
        let Handle::Own(committer) = &mut self.handle else {
            unreachable!("`ready` opens every log");
        };
        let pattern = self.pattern;
        let sync_call = call_of(pattern.method);
        let write_call = if pattern.method.waits_in_write() {
            sync_call
        } else {
            pattern.write_call()
        };
        // Its commits are timed one by one, so the watchdog need not time the whole loop.
        watchdog::beat();
        timing::repeat(quota, |split: &mut Split| {
            let start = pattern.offset(self.commits);
            for part in 0..writes {
                let data = payload.next(pattern.size as usize);
                let (offset, is_last) = (start + part * pattern.size, part + 1 == writes);
                write(committer, pattern.call, data, offset, is_last).blame(write_call)?;
            }
            self.commits += 1;
            if !pattern.has_sync_call() {
                return Ok(());
            }
            split.next_phase();
            if pattern.reopen {
                let other = sys::open(&self.path, sys::Open::default()).blame("open")?;
                return committer.sync_through(&other).blame(sync_call);
            }
            committer.sync().blame(sync_call)
        })
    }

    /// A thread for each payload, all committing through the library's [`SharedFile`].
    pub fn commit_together(
        &mut self,
        payloads: &mut [Payload],
        quota: Quota,
    ) -> Result<Timed, Fault> {
        let Handle::Shared(shared) = &self.handle else {
            unreachable!("`ready` opens every log");
        };
        let (pattern, commits) = (self.pattern, AtomicU64::new(self.commits));
        let timed = timing::side_by_side(payloads.iter_mut().collect(), quota, |payload, share| {
            timing::repeat(share, |_| {
                let offset = pattern.offset(commits.fetch_add(1, Ordering::Relaxed));
                watchdog::beat();
                (shared.commit(payload.next(pattern.size as usize), offset))
                    .map_err(|error| fault(call_of(pattern.method), &error))
            })
        });
        self.commits = commits.into_inner();
        timed
    }
}

/// A poisoned handle only stops its writer: another has the error that poisoned it.
fn fault(call: &str, error: &Error) -> Fault {
    (error.cause()).map_or(Fault::Stopped, |cause| Fault::of(call, cause))
}

#[inline]
fn write(
    committer: &mut Committer,
    call: WriteCall,
    data: &[u8],
    offset: u64,
    is_last: bool,
) -> io::Result<()> {
    match call {
        WriteCall::Pwrite if is_last => return committer.write_last(data, offset),
        WriteCall::Pwrite => return committer.write_at(data, offset),
        WriteCall::Write => {}
        WriteCall::LseekWrite => {
            committer.file().seek(SeekFrom::Start(offset))?;
        }
    }
    committer.wrote(offset..offset + data.len() as u64);
    committer.file().write_all(data)
}
