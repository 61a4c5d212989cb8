//! `read`: read blocks of a file, from the page cache or from the drive.

use std::fs::File;
use std::io::{self, Read as _, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::{Quota, Requirements, Subject, Timed, timing};
use crate::durable::aligned::Aligned;
use crate::durable::commit::write_all_at;
use crate::measure::fault::{self, Blame, Fault, watched};
use crate::measure::files::{self, CHUNK};
use crate::measure::work_dir::WorkDir;
use crate::model::record::Host;
use crate::model::workloads::read::{self, Cache, Order, ReadCall, Values};
use crate::support::units::MIB;
use crate::sys::{self, Advice};

const HOT_LENGTH: u64 = 4 * MIB;
/// Room for read-ahead to get up to speed.
const COLD_LENGTH: u64 = 16 * MIB;
/// A file is longer than those if it must be to hold a block for each reader, and this many.
const LEAST_BLOCKS: u64 = 16;
/// How many blocks ahead `willneed` asks for.
const PREFETCH: usize = 16;
/// The share of a file that may stay cached in a cold cell.
const COLD_ENOUGH: f64 = 0.02;

pub(super) struct Read {
    call: ReadCall,
    random: bool,
    cold: bool,
    advice: Option<Advice>,
    size: usize,
    /// Whether the page cache is the only cache, and can be looked into.
    verifiable: bool,
    /// Whether the OS makes the readers wait for each other, although they hold no lock.
    takes_turns: bool,
    path: PathBuf,
    file: Option<File>,
    readers: Vec<Reader>,
    reader_count: u64,
}

struct Reader {
    buffer: Aligned,
    offsets: Vec<u64>,
    /// The first and last byte of each block read, to be checked off the clock.
    ends: Vec<[u8; 2]>,
}

/// The file's contents: any byte can be worked out again from its offset, and none compresses.
fn word_at(index: u64) -> [u8; 8] {
    fastrand::Rng::with_seed(index).u64(..).to_le_bytes()
}

fn byte_at(offset: u64) -> u8 {
    word_at(offset / 8)[(offset % 8) as usize]
}

fn build(work_dir: &mut WorkDir<'_>, path: &Path, length: u64) -> Result<(), Fault> {
    let file = files::create(path)?;
    let mut chunk = vec![[0; 8]; CHUNK / 8];
    files::in_chunks(length, work_dir.ask_to_write, |offset, size| {
        for (index, word) in (offset / 8..).zip(&mut chunk) {
            *word = word_at(index);
        }
        write_all_at(&file, &chunk.as_flattened()[..size], offset)
    })?;
    work_dir.settle_file(&file)
}

pub(super) fn subject(values: Values, host: &Host) -> Result<Read, Fault> {
    let Values {
        call,
        order,
        cache,
        advice,
        size,
        readers,
    } = values;
    let system = host.system().facts();
    if cache == Cache::Cold && !system.can_drop_cached_file {
        return Err(Fault::unsupported(
            "this OS cannot be asked to drop a file from its cache",
        ));
    }
    Ok(Read {
        takes_turns: system.reads_one_at_a_time && readers > 1 && call == ReadCall::Pread,
        call,
        random: match order {
            Order::Sequential => false,
            Order::Random => true,
        },
        cold: match cache {
            Cache::Hot => false,
            Cache::Cold => true,
        },
        advice: match advice {
            read::Advice::None => None,
            read::Advice::Sequential => Some(Advice::Sequential),
            read::Advice::Random => Some(Advice::Random),
            read::Advice::WillNeed => Some(Advice::WillNeed),
        },
        size: size as usize,
        verifiable: host.storing_filesystem() != "zfs",
        path: PathBuf::new(),
        file: None,
        readers: Vec::new(),
        reader_count: readers,
    })
}

impl Read {
    /// Cells that only read can share a file, so that its place on the drive affects them all
    /// alike.
    fn shared_file(&self) -> (String, u64) {
        let (name, usual) = match self.cold {
            true => ("read-cold", COLD_LENGTH),
            false => ("read-hot", HOT_LENGTH),
        };
        let blocks = self.reader_count.max(LEAST_BLOCKS);
        let length = usual.max((blocks * self.size as u64).next_power_of_two());
        (format!("{name}-{}", length / MIB), length)
    }

    fn call_name(&self) -> &'static str {
        match self.call {
            ReadCall::Pread => "pread",
            ReadCall::LseekRead => "lseek + read",
            ReadCall::Read if self.random || self.reader_count > 1 => "lseek + read",
            ReadCall::Read => "read",
        }
    }

    fn make_cold(&mut self) -> Result<(), Fault> {
        let mut share = 1.0;
        // Pages that an earlier read-ahead is still filling cannot be dropped yet.
        for pause_ms in [0, 1, 4, 16, 64] {
            std::thread::sleep(Duration::from_millis(pause_ms));
            watched(fault::EVICT, || sys::evict(&self.path))?;
            match self.cached_share()? {
                Some(left) if left > COLD_ENOUGH => share = left,
                _ => return Ok(()),
            }
        }
        Err(Fault::unsupported(format!(
            "the file cannot be made cold: {:.0}% of it stayed in memory after the advice to drop it",
            share * 100.0
        )))
    }

    fn cached_share(&mut self) -> Result<Option<f64>, Fault> {
        let file = sys::open(&self.path, sys::Open::default()).blame("open")?;
        let share = sys::cached_share(&file, self.shared_file().1).ok();
        self.verifiable &= share.is_some();
        Ok(share.filter(|_| self.verifiable))
    }

    fn make_hot(&mut self) -> Result<(), Fault> {
        if self
            .cached_share()?
            .is_some_and(|share| share > 1.0 - COLD_ENOUGH)
        {
            return Ok(());
        }
        watched("read", || {
            io::copy(&mut File::open(&self.path)?, &mut io::sink())
        })
        .map(drop)
    }

    /// No block twice, so that a cold read stays cold.
    fn choose_offsets(&self, count: u64, blocks: u64, random: &mut fastrand::Rng) -> Vec<u64> {
        let stride = if self.random { blocks / count } else { 1 };
        let first = random.u64(..=blocks - count * stride);
        let block = |step: u64| first + step * stride + random.u64(..stride);
        let mut offsets: Vec<u64> = (0..count)
            .map(block)
            .map(|block| block * self.size as u64)
            .collect();
        if self.random {
            random.shuffle(&mut offsets);
        }
        offsets
    }

    /// `position` is where the shared descriptor stands; its lock keeps a seek and its read together.
    fn run(
        &self,
        mut file: &File,
        position: &Mutex<u64>,
        reader: &mut Reader,
        quota: Quota,
    ) -> Result<Timed, Fault> {
        let Reader {
            buffer,
            offsets,
            ends,
        } = reader;
        let (buffer, size) = (&mut buffer[..], self.size as u64);
        let lock = || position.lock().unwrap_or_else(PoisonError::into_inner);
        let mut alone = (self.reader_count == 1).then(lock);
        timing::repeat(quota, |_| {
            let done = ends.len();
            if self.advice == Some(Advice::WillNeed) && done.is_multiple_of(PREFETCH) {
                for &ahead in offsets[done..].iter().take(PREFETCH) {
                    sys::advise(file, ahead..ahead + size, Advice::WillNeed)
                        .blame(sys::ADVISE_CALL)?;
                }
            }
            let offset = offsets[done];
            match self.call {
                ReadCall::Pread => files::pread_all(file, buffer, offset).blame("pread")?,
                ReadCall::LseekRead | ReadCall::Read => {
                    let position = match &mut alone {
                        Some(position) => position,
                        None => &mut lock(),
                    };
                    if self.call == ReadCall::LseekRead || **position != offset {
                        file.seek(SeekFrom::Start(offset)).blame("lseek")?;
                    }
                    file.read_exact(buffer).blame("read")?;
                    **position = offset + size;
                }
            }
            ends.push([buffer[0], buffer[buffer.len() - 1]]);
            Ok(())
        })
    }
}

impl Reader {
    /// The ends of every block, and the whole of the last.
    fn first_wrong_offset(&self) -> Option<u64> {
        let last = self.buffer.len() as u64 - 1;
        let mut reads = self.offsets.iter().copied().zip(&self.ends);
        let wrong =
            reads.find(|&(offset, ends)| *ends != [byte_at(offset), byte_at(offset + last)]);
        wrong.map(|(offset, _)| offset).or_else(|| {
            let start = self.offsets[self.ends.len().checked_sub(1)?];
            (start..)
                .zip(self.buffer.iter())
                .find(|&(offset, &byte)| byte != byte_at(offset))
                .map(|_| start)
        })
    }
}

impl Subject for Read {
    fn requirements(&self) -> Requirements {
        let (name, length) = self.shared_file();
        let mut calls = self.call_name().to_owned();
        if self.call != ReadCall::Pread && self.reader_count > 1 {
            calls += " under a lock";
        }
        if self.advice.is_some() {
            calls = format!("{}, then {calls}", sys::ADVISE_CALL);
        }
        let unverified = "the OS was asked to drop the file from its cache, but whether it did cannot be seen here";
        let takes_turns = "this OS runs the calls on one descriptor one at a time, so the readers wait for each other";
        let notes = [
            (self.cold && !self.verifiable).then_some(unverified),
            self.takes_turns.then_some(takes_turns),
        ];
        Requirements {
            calls,
            waits_in: self.call_name(),
            notes: notes.into_iter().flatten().map(str::to_owned).collect(),
            shared_space: Some((name, length)),
            takes_each_processor: self.reader_count == 1,
            least_ops: self.reader_count
                * if self.advice == Some(Advice::WillNeed) {
                    PREFETCH as u64
                } else {
                    1
                },
            ..Requirements::default()
        }
    }

    fn prepare(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        let (name, length) = self.shared_file();
        self.path = work_dir.shared(&name, |work_dir, path| build(work_dir, path, length))?;
        Ok(())
    }

    fn ready(&mut self, work_dir: &mut WorkDir<'_>, quota: &mut Quota) -> Result<(), Fault> {
        let blocks = self.shared_file().1 / self.size as u64;
        if self.cold {
            self.make_cold()
        } else {
            self.make_hot()
        }?;
        // A new descriptor, with no memory of earlier read-ahead.
        let file = File::open(&self.path).blame("open")?;
        if let Some(advice @ (Advice::Sequential | Advice::Random)) = self.advice {
            sys::advise(&file, 0..0, advice).blame(sys::ADVISE_CALL)?;
        }
        self.file = Some(file);
        let each = (quota.ops.min(blocks) / self.reader_count).max(1);
        quota.ops = each * self.reader_count;
        if self.cold {
            // A batch would average away the reads that wait for the drive.
            quota.batch = 1;
        }
        let offsets = self.choose_offsets(quota.ops, blocks, &mut work_dir.random);
        let reader = |offsets: &[u64]| {
            let mut buffer = Aligned::new(self.size);
            buffer.fill(1);
            Reader {
                buffer,
                offsets: offsets.to_vec(),
                ends: Vec::with_capacity(offsets.len()),
            }
        };
        self.readers = offsets.chunks(each as usize).map(reader).collect();
        Ok(())
    }

    fn slice(&mut self, _: &mut WorkDir<'_>, quota: Quota) -> Result<Timed, Fault> {
        let mut readers = std::mem::take(&mut self.readers);
        let file = self.file.as_ref().expect("`ready` opens the file");
        let position = Mutex::new(0);
        let timed = timing::side_by_side(readers.iter_mut().collect(), quota, |reader, share| {
            self.run(file, &position, reader, share)
        });
        self.readers = readers;
        timed
    }

    fn settle(&mut self, _: &mut WorkDir<'_>) -> Result<(), Fault> {
        self.file = None;
        match std::mem::take(&mut self.readers)
            .iter()
            .find_map(Reader::first_wrong_offset)
        {
            Some(offset) => Err(Fault::Io(format!(
                "{} gave the wrong data at offset {offset}",
                self.call_name()
            ))),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reader_that_read(offset: u64) -> Reader {
        let mut buffer = Aligned::new(100);
        (offset..)
            .zip(buffer.iter_mut())
            .for_each(|(offset, byte)| *byte = byte_at(offset));
        Reader {
            ends: vec![[buffer[0], buffer[99]]],
            buffer,
            offsets: vec![300, 400],
        }
    }

    #[test]
    fn a_block_from_the_wrong_place_or_with_a_wrong_byte_is_caught() {
        assert_eq!(reader_that_read(300).first_wrong_offset(), None);
        assert_eq!(reader_that_read(400).first_wrong_offset(), Some(300));
        let mut damaged = reader_that_read(300);
        damaged.buffer[50] ^= 1;
        assert_eq!(damaged.first_wrong_offset(), Some(300));
    }

    fn on(os: &str, params: crate::model::params::Params) -> Result<Vec<String>, Fault> {
        let host = Host {
            os: os.to_owned(),
            ..Host::default()
        };
        subject(Values::of(&params).unwrap(), &host).map(|read| read.requirements().notes)
    }

    #[test]
    fn openbsd_has_no_cold_reads() {
        let cold = || read::DESCRIPTOR.usual().with(read::CACHE, Cache::Cold);
        assert!(matches!(on("openbsd", cold()), Err(Fault::Unsupported(_))));
        assert!(on("netbsd", cold()).is_ok());
    }

    #[test]
    fn readers_that_share_a_handle_on_windows_are_said_to_take_turns() {
        let shared = || read::DESCRIPTOR.usual().with(read::READERS, 2);
        assert!(on("windows", shared()).unwrap()[0].contains("one at a time"));
        assert!(on("linux", shared()).unwrap().is_empty());
    }

    #[test]
    fn random_offsets_never_repeat_and_stay_in_the_file() {
        let params = read::DESCRIPTOR.usual().with(read::ORDER, Order::Random);
        let read = subject(Values::of(&params).unwrap(), &Host::default()).unwrap();
        for count in [1, 7, 1000, 2048] {
            let offsets = read.choose_offsets(count, 2048, &mut fastrand::Rng::with_seed(count));
            let distinct: std::collections::BTreeSet<u64> = offsets.into_iter().collect();
            assert_eq!(distinct.len() as u64, count);
            assert!(*distinct.last().unwrap() < 2048 * 8192);
        }
    }
}
