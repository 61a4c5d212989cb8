//! `segment`: the life of a log segment, from its creation to its removal.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{Quota, Requirements, Subject, Timed, timing};
use crate::durable::capabilities::WHOLE_FILE_SYNC;
use crate::durable::commit::write_all_at;
use crate::measure::fault::{self, Fault, watched};
use crate::measure::files::{self, AskToWrite, CHUNK, call_of};
use crate::measure::work_dir::WorkDir;
use crate::model::record::{Feature, Host};
use crate::model::workloads::commit::FileState;
use crate::model::workloads::segment::{self, Preparation, Values};
use crate::sys;

pub(super) struct Segment {
    preparation: Preparation,
    size: u64,
    rewrites: u64,
    notes: Vec<String>,
    /// The old segment that `Recycle` renames.
    spare: Option<PathBuf>,
}

pub(super) fn subject(values: Values, host: &Host) -> Result<Segment, Fault> {
    let Values {
        prepare,
        size,
        rewrites,
    } = values;
    let trial = host
        .trial_of(Feature::PosixFallocate)
        .filter(|_| prepare == Preparation::PosixFallocate);
    Ok(Segment {
        preparation: prepare,
        size,
        rewrites,
        notes: trial.and_then(|trial| trial.caveat()).into_iter().collect(),
        spare: None,
    })
}

impl Segment {
    fn create(&self, path: &Path, ask_to_write: AskToWrite<'_>) -> Result<File, Fault> {
        if let Some(spare) = &self.spare {
            watched("rename", || fs::rename(spare, path))?;
            return watched("open", || sys::open(path, sys::Open::default()));
        }
        let file = files::create(path)?;
        match self.preparation {
            Preparation::PosixFallocate => watched(fault::POSIX_FALLOCATE, || {
                sys::posix_fallocate(&file, self.size)
            }),
            Preparation::Fallocate => watched(sys::ALLOCATE_CALL, || {
                sys::allocate(&file, self.size, false)
            }),
            Preparation::Sparse => FileState::Sparse.apply(&file, self.size, ask_to_write),
            Preparation::ZeroFill | Preparation::Recycle => {
                FileState::ZeroFilled.apply(&file, self.size, ask_to_write)
            }
        }?;
        files::sync(&file, WHOLE_FILE_SYNC)?;
        Ok(file)
    }
}

impl Subject for Segment {
    fn requirements(&self) -> Requirements {
        let recycles = self.preparation == Preparation::Recycle;
        let creation = match self.preparation {
            Preparation::ZeroFill => "write zeros",
            Preparation::PosixFallocate => "posix_fallocate",
            Preparation::Fallocate => sys::ALLOCATE_CALL,
            Preparation::Sparse => "ftruncate",
            Preparation::Recycle => "rename",
        };
        let mut phases = vec![segment::CREATE_PHASE, segment::FIRST_WRITE_PHASE];
        phases.extend((self.rewrites > 0).then_some(segment::REWRITE_PHASE));
        phases.extend((!recycles).then_some(segment::UNLINK_PHASE));
        let passes = 1 + self.rewrites + u64::from(self.preparation == Preparation::ZeroFill);
        let sync = call_of(WHOLE_FILE_SYNC);
        Requirements {
            calls: format!(
                "{creation} + {sync}, then {} × (write through + {sync})",
                1 + self.rewrites
            ),
            waits_in: sync,
            phases,
            notes: self.notes.clone(),
            space: self.size,
            bytes_to_prepare: if recycles { self.size } else { 0 },
            bytes_per_op: passes * self.size,
            least_ops: 1,
            takes_each_processor: true,
            ..Requirements::default()
        }
    }

    fn prepare(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        work_dir.payloads(1, CHUNK);
        if self.preparation == Preparation::Recycle {
            self.spare = Some(work_dir.new_file("segment", FileState::ZeroFilled, self.size)?);
        }
        Ok(())
    }

    fn slice(&mut self, work_dir: &mut WorkDir<'_>, quota: Quota) -> Result<Timed, Fault> {
        let (path, dir, ask_to_write) = (
            work_dir.new_path("segment"),
            work_dir.path.clone(),
            work_dir.ask_to_write,
        );
        let payload = &mut work_dir.payloads(1, CHUNK)[0];
        let timed = timing::repeat(quota.once(), |split| {
            let file = self.create(&path, ask_to_write)?;
            files::sync_dir(&dir)?;
            for pass in 0..=self.rewrites {
                if pass < 2 {
                    split.next_phase();
                }
                files::in_chunks(self.size, ask_to_write, |offset, size| {
                    write_all_at(&file, payload.next(size), offset)
                })?;
                files::sync(&file, WHOLE_FILE_SYNC)?;
            }
            drop(file);
            if self.spare.is_none() {
                split.next_phase();
                watched("unlink", || fs::remove_file(&path))?;
            }
            Ok(())
        })?;
        if let Some(spare) = &mut self.spare {
            *spare = path;
        }
        Ok(timed)
    }

    fn settle(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        work_dir.settle_dir()
    }
}
