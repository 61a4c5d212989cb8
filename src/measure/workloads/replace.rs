//! `replace`: putting a file in place by renaming, and the short cuts that people take.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::timing::{self, Split};
use super::{Quota, Requirements, Subject, Timed};
use crate::durable::capabilities::WHOLE_FILE_SYNC;
use crate::durable::commit::{sync_range, write_all_at};
use crate::durable::draft::sync_name;
use crate::measure::fault::{Blame, Fault, SYNC_DIR, watched};
use crate::measure::files::{self, call_of};
use crate::measure::work_dir::WorkDir;
use crate::model::record::Host;
use crate::model::workloads::replace::{self, Strategy, Values};
use crate::sys;

pub(super) struct Replace {
    strategy: Strategy,
    size: u64,
    /// In a directory of its own, so that syncing that does no other cell's work.
    path: PathBuf,
}

pub(super) fn subject(values: Values, _: &Host) -> Result<Replace, Fault> {
    let Values { strategy, size } = values;
    Ok(Replace {
        strategy,
        size,
        path: PathBuf::new(),
    })
}

impl Replace {
    fn directory(&self) -> &Path {
        self.path.parent().expect("`prepare` has named it")
    }

    fn by_renaming(&self, contents: &[u8], split: &mut Split) -> Result<(), Fault> {
        let draft_path = self.path.with_extension("new");
        let draft = File::create_new(&draft_path).blame("open")?;
        write_all_at(&draft, contents, 0).blame(sys::PWRITE_CALL)?;
        if self.strategy != Strategy::NoFileSync {
            split.next_phase();
            sync_range(&draft, WHOLE_FILE_SYNC, 0..0).blame(call_of(WHOLE_FILE_SYNC))?;
        }
        split.next_phase();
        fs::rename(draft_path, &self.path).blame("rename")?;
        if self.strategy != Strategy::NoDirectorySync {
            split.next_phase();
            sync_name(&draft, &self.path).blame(SYNC_DIR)?;
        }
        Ok(())
    }

    fn in_place(&self, contents: &[u8], split: &mut Split) -> Result<(), Fault> {
        let file = File::create(&self.path).blame("open")?;
        write_all_at(&file, contents, 0).blame(sys::PWRITE_CALL)?;
        split.next_phase();
        sync_range(&file, WHOLE_FILE_SYNC, 0..0).blame(call_of(WHOLE_FILE_SYNC))
    }
}

impl Subject for Replace {
    fn requirements(&self) -> Requirements {
        use replace::{RENAME_PHASE, SYNC_DIRECTORY_PHASE, SYNC_PHASE, WRITE_PHASE};
        let sync = call_of(WHOLE_FILE_SYNC);
        let (calls, phases) = match self.strategy {
            Strategy::Atomic => (
                format!("write + {sync} + rename + {SYNC_DIR}"),
                replace::DESCRIPTOR.phases.to_vec(),
            ),
            Strategy::NoDirectorySync => (
                format!("write + {sync} + rename"),
                vec![WRITE_PHASE, SYNC_PHASE, RENAME_PHASE],
            ),
            Strategy::NoFileSync => (
                format!("write + rename + {SYNC_DIR}"),
                vec![WRITE_PHASE, RENAME_PHASE, SYNC_DIRECTORY_PHASE],
            ),
            Strategy::InPlace => (
                format!("truncate + write + {sync}"),
                vec![WRITE_PHASE, SYNC_PHASE],
            ),
        };
        Requirements {
            calls,
            waits_in: sync,
            phases,
            space: 2 * self.size,
            bytes_to_prepare: self.size,
            bytes_per_op: self.size,
            least_ops: 1,
            takes_each_processor: true,
            ..Requirements::default()
        }
    }

    fn prepare(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        self.path = work_dir.new_path(self.strategy.name()).join("file");
        watched("mkdir", || fs::create_dir(self.directory()))?;
        (work_dir.ask_to_write)(self.size)?;
        let contents = work_dir.payloads(1, self.size as usize)[0].next(self.size as usize);
        let file = files::create(&self.path)?;
        watched(sys::PWRITE_CALL, || write_all_at(&file, contents, 0))?;
        self.settle(work_dir)?;
        work_dir.settle_dir()
    }

    fn slice(&mut self, work_dir: &mut WorkDir<'_>, quota: Quota) -> Result<Timed, Fault> {
        let payload = &mut work_dir.payloads(1, self.size as usize)[0];
        timing::repeat(quota, |split| {
            let contents = payload.next(self.size as usize);
            match self.strategy {
                Strategy::InPlace => self.in_place(contents, split),
                _ => self.by_renaming(contents, split),
            }
        })
    }

    fn settle(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        let file = watched("open", || sys::open(&self.path, sys::Open::default()))?;
        let length = file.metadata().blame("stat")?.len();
        if length != self.size {
            let size = self.size;
            return Err(Fault::Io(format!("a file of {size} bytes has {length}")));
        }
        work_dir.settle_file(&file)?;
        files::sync_dir_if_possible(self.directory())
    }
}
