//! `copy`: copy a directory durably, as creating a database from a template does.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::{Quota, Requirements, Subject, Timed, timing};
use crate::durable::capabilities::WHOLE_FILE_SYNC;
use crate::durable::commit::{sync_range, write_all_at};
use crate::measure::fault::{self, Blame, Fault, WRITEBACK_HINT, watched};
use crate::measure::files::{self, CHUNK, call_of};
use crate::measure::work_dir::WorkDir;
use crate::model::record::Host;
use crate::model::workloads::copy::{self, Strategy, Values, Via};
use crate::support::watchdog;
use crate::sys;

const PAGE: u64 = 8192;
/// File sizes in pages, repeated: mostly small or empty, and 300 files come to 8 MiB.
const SHAPE: [u64; 30] = [
    1, 2, 0, 1, 5, 1, 2, 0, 1, 3, 1, 2, 0, 1, 55, 1, 2, 0, 1, 3, 1, 2, 0, 1, 8, 1, 2, 0, 1, 2,
];

pub(super) struct CopyTree {
    strategy: Strategy,
    via: Via,
    sizes: Vec<u64>,
    destination: PathBuf,
    /// Each file and its copy.
    paths: Vec<(PathBuf, PathBuf)>,
    buffer: Vec<u8>,
}

pub(super) fn subject(values: Values, _: &Host) -> Result<CopyTree, Fault> {
    let Values {
        strategy,
        via,
        files,
    } = values;
    let sizes = SHAPE.iter().cycle().take(files as usize);
    Ok(CopyTree {
        strategy,
        via,
        sizes: sizes.map(|pages| pages * PAGE).collect(),
        destination: PathBuf::new(),
        paths: Vec::new(),
        buffer: Vec::new(),
    })
}

impl CopyTree {
    fn shared_name(&self) -> String {
        format!("template-{}", self.sizes.len())
    }

    fn build_template(&self, work_dir: &mut WorkDir<'_>, template: &Path) -> Result<(), Fault> {
        watched("mkdir", || fs::create_dir(template))?;
        let ask_to_write = work_dir.ask_to_write;
        let path = |number: usize| template.join(number.to_string());
        for (number, &size) in self.sizes.iter().enumerate() {
            let file = files::create(&path(number))?;
            let payload = &mut work_dir.payloads(1, CHUNK)[0];
            files::in_chunks(size, ask_to_write, |offset, size| {
                write_all_at(&file, payload.next(size), offset)
            })?;
            // Only a hint: it saves a slow drive one flush for each file in the loop below.
            let _ = sys::sync_file_range(&file, 0..0, false);
        }
        (0..self.sizes.len()).try_for_each(|number| {
            ask_to_write(0)?;
            work_dir.settle_file(&sys::open(&path(number), sys::Open::default()).blame("open")?)
        })
    }

    /// The part after each file is copied.
    fn hint_or_sync(&self, copy: &File) -> Result<(), Fault> {
        match self.strategy {
            Strategy::FsyncEach => {
                sync_range(copy, WHOLE_FILE_SYNC, 0..0).blame(call_of(WHOLE_FILE_SYNC))
            }
            Strategy::DeferredFadvise => {
                sys::advise(copy, 0..0, sys::Advice::DontNeed).blame(sys::ADVISE_CALL)
            }
            Strategy::DeferredSyncRange => {
                sys::sync_file_range(copy, 0..0, false).blame(WRITEBACK_HINT)
            }
            Strategy::Deferred | Strategy::Syncfs | Strategy::NoSync => Ok(()),
        }
    }

    /// The part after all of them are.
    fn finish(&self, work_dir: &WorkDir<'_>) -> Result<(), Fault> {
        let reopen = |copy: &Path| sys::open(copy, sys::Open::default()).blame("open");
        match self.strategy {
            Strategy::NoSync => return Ok(()),
            Strategy::FsyncEach => {}
            Strategy::Syncfs => sys::syncfs(&reopen(&self.paths[0].1)?).blame("syncfs")?,
            Strategy::Deferred | Strategy::DeferredFadvise | Strategy::DeferredSyncRange => {
                for (_, copy) in &self.paths {
                    work_dir.check_for_stop()?;
                    watchdog::beat();
                    sync_range(&reopen(copy)?, WHOLE_FILE_SYNC, 0..0)
                        .blame(call_of(WHOLE_FILE_SYNC))?;
                }
            }
        }
        // The files' names, and then the new directory's own.
        files::sync_dir(&self.destination)?;
        files::sync_dir(&work_dir.path)
    }
}

fn copy_file(
    via: Via,
    from: &Path,
    to: &Path,
    size: u64,
    buffer: &mut [u8],
) -> Result<File, Fault> {
    let mut source = File::open(from).blame("open")?;
    let is_in_the_kernel = match via {
        Via::Clone => return sys::clone_file(&source, to).blame(fault::CLONE),
        Via::CopyFileRange => true,
        Via::ReadWrite => false,
    };
    let mut copy = File::create_new(to).blame("open")?;
    let mut left = size as usize;
    while left > 0 {
        left -= if is_in_the_kernel {
            let some = |copied| {
                if copied > 0 {
                    Ok(copied)
                } else {
                    Err(io::ErrorKind::UnexpectedEof.into())
                }
            };
            sys::copy_range(&source, &copy, left)
                .and_then(some)
                .blame(fault::COPY_RANGE)?
        } else {
            // Not io::copy, which would pick copy_file_range by itself.
            let chunk = &mut buffer[..left.min(CHUNK)];
            source.read_exact(chunk).blame("read")?;
            copy.write_all(chunk).blame("write")?;
            chunk.len()
        };
    }
    Ok(copy)
}

impl Subject for CopyTree {
    fn requirements(&self) -> Requirements {
        let bytes: u64 = self.sizes.iter().sum();
        let sync = call_of(WHOLE_FILE_SYNC);
        let via = match self.via {
            Via::ReadWrite => "read + write",
            Via::CopyFileRange => "copy_file_range",
            Via::Clone => "clone",
        };
        let deferred = format!("then {sync} of each");
        let calls = match self.strategy {
            Strategy::FsyncEach => format!("{via} + {sync} for each file"),
            Strategy::Deferred => format!("{via}, {deferred}"),
            Strategy::DeferredFadvise => format!("{via} + posix_fadvise(DONTNEED), {deferred}"),
            Strategy::DeferredSyncRange => format!("{via} + sync_file_range(WRITE), {deferred}"),
            Strategy::Syncfs => format!("{via}, then syncfs"),
            Strategy::NoSync => via.to_owned(),
        };
        Requirements {
            calls,
            waits_in: if self.strategy == Strategy::Syncfs {
                "syncfs"
            } else {
                sync
            },
            phases: if self.strategy == Strategy::NoSync {
                Vec::new()
            } else {
                copy::DESCRIPTOR.phases.to_vec()
            },
            space: bytes,
            shared_space: Some((self.shared_name(), bytes)),
            bytes_per_op: bytes,
            least_ops: 1,
            takes_each_processor: true,
            ..Requirements::default()
        }
    }

    fn prepare(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        let template = work_dir.shared(&self.shared_name(), |work_dir, path| {
            self.build_template(work_dir, path)
        })?;
        self.destination = work_dir.new_path("copy");
        let names = (0..self.sizes.len()).map(|number| number.to_string());
        self.paths = names
            .map(|name| (template.join(&name), self.destination.join(&name)))
            .collect();
        self.buffer = vec![1; CHUNK];
        Ok(())
    }

    fn slice(&mut self, work_dir: &mut WorkDir<'_>, quota: Quota) -> Result<Timed, Fault> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let timed = timing::repeat(quota.once(), |split| {
            fs::create_dir(&self.destination).blame("mkdir")?;
            for ((from, to), &size) in self.paths.iter().zip(&self.sizes) {
                (work_dir.ask_to_write)(size)?;
                watchdog::beat();
                self.hint_or_sync(&copy_file(self.via, from, to, size, &mut buffer)?)?;
            }
            split.next_phase();
            self.finish(work_dir)
        });
        self.buffer = buffer;
        timed
    }

    fn settle(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        for ((_, copy), &size) in self.paths.iter().zip(&self.sizes) {
            let length = fs::metadata(copy).blame("stat")?.len();
            if length != size {
                return Err(Fault::Io(format!("a copy of {size} bytes has {length}")));
            }
        }
        watched("unlink", || fs::remove_dir_all(&self.destination))?;
        work_dir.settle_dir()
    }
}
