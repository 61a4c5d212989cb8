//! What a run may use: time, bytes written, and free space down to a reserve.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use crate::measure::fault::Fault;
use crate::model::record::Ending;
use crate::support::interrupt;
use crate::support::pauses::Stopwatch;
use crate::support::units::{self, GIB, MIB};
use crate::sys;

/// For the file, for its directory, and for one operation.
pub(super) const SYNCS_TO_PREPARE: u32 = 3;

/// An interrupt is noticed between sleeps.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

/// What the runner reads from the world, so that tests can make it up.
pub(super) trait World {
    /// Since the start of the run, less any time that the process was paused.
    fn now(&self) -> Duration;
    fn sleep(&self, time: Duration);
    fn interrupted(&self) -> bool;
    fn free_space(&self) -> Option<u64>;
}

pub(super) struct RealWorld {
    pub start: Stopwatch,
    pub dir: PathBuf,
}

impl World for RealWorld {
    fn now(&self) -> Duration {
        self.start.elapsed()
    }

    fn sleep(&self, time: Duration) {
        std::thread::sleep(time);
    }

    fn interrupted(&self) -> bool {
        interrupt::requested()
    }

    fn free_space(&self) -> Option<u64> {
        sys::free_space(&self.dir).ok()
    }
}

/// The space that is left for a database on the same filesystem, out of what was free at the start.
pub(super) fn reserve(free: u64) -> u64 {
    (free / 20).clamp(8 * MIB, GIB)
}

/// An amount of time and of writing: what has been used, what work costs, or a limit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub time: Duration,
    pub bytes: u64,
}

impl Usage {
    /// The later of two limits, in time and in writing.
    pub fn or_later(self, other: Usage) -> Usage {
        Usage {
            time: self.time.max(other.time),
            bytes: self.bytes.max(other.bytes),
        }
    }
}

/// One directory's view of what the run may use.
pub(super) struct Budget<'a> {
    world: &'a dyn World,
    run: Rc<WholeRun>,
    /// What a whole-file sync is expected to take. No work is begun with less time left.
    sync_time: Cell<Duration>,
    /// In bytes a second, if a cgroup sets one.
    write_limit: Option<u64>,
    /// The bytes of the large files that have been prepared, and what they took beyond their syncs.
    bulk_writes: Cell<Usage>,
    reserve: u64,
    written_here: Cell<u64>,
}

/// What all the directories of a run draw on.
#[derive(Default)]
struct WholeRun {
    limit: Usage,
    /// What removing the present files is expected to take.
    clean_up: Cell<Duration>,
    written: Cell<u64>,
    ending: Cell<Ending>,
}

impl<'a> Budget<'a> {
    pub fn new(world: &'a dyn World, limit: Usage) -> Self {
        let run = WholeRun {
            limit,
            ..WholeRun::default()
        };
        Budget::drawing_on(Rc::new(run), world, None)
    }

    /// A budget that shares this one's time and writing.
    pub fn for_directory(&self, world: &'a dyn World, write_limit: Option<u64>) -> Self {
        Budget::drawing_on(self.run.clone(), world, write_limit)
    }

    fn drawing_on(run: Rc<WholeRun>, world: &'a dyn World, write_limit: Option<u64>) -> Self {
        Budget {
            world,
            run,
            sync_time: Cell::default(),
            write_limit,
            bulk_writes: Cell::default(),
            reserve: world.free_space().map_or(0, reserve),
            written_here: Cell::new(0),
        }
    }

    pub fn used(&self) -> Usage {
        Usage {
            time: self.world.now(),
            bytes: self.run.written.get(),
        }
    }

    /// Sleeps until `time` into the run, or until an interrupt.
    pub fn wait_until(&self, time: Duration) {
        while self.world.now() < time && !self.world.interrupted() {
            let left = time.saturating_sub(self.world.now());
            self.world.sleep(left.min(LONGEST_SLEEP));
        }
    }

    pub fn written_here(&self) -> u64 {
        self.written_here.get()
    }

    pub fn limit(&self) -> Usage {
        Usage {
            time: self.run.limit.time.saturating_sub(self.run.clean_up.get()),
            ..self.run.limit
        }
    }

    /// Sets time aside for removing a new file with so much in it. A `discard` mount takes this long.
    pub fn expect_to_remove(&self, bytes: u64) {
        let micros = 300 + 600 * bytes / MIB;
        (self.run.clean_up).update(|time| time + Duration::from_micros(micros));
    }

    /// Learns how fast this storage takes data, from what preparing a cell's files took.
    pub fn has_prepared(&self, took: Usage) {
        if took.bytes >= MIB {
            self.bulk_writes.update(|total| Usage {
                time: total.time
                    + took
                        .time
                        .saturating_sub(SYNCS_TO_PREPARE * self.sync_time()),
                bytes: total.bytes + took.bytes,
            });
        }
    }

    /// The best that can be expected. A write returns at once, and its sync cannot be cut short,
    /// so what a write will cost must be known before it is made.
    pub fn bytes_per_s(&self) -> f64 {
        let Usage { time, bytes } = self.bulk_writes.get();
        let seen = (!time.is_zero()).then(|| bytes as f64 / time.as_secs_f64());
        let limit = self.write_limit.map(|limit| limit as f64);
        seen.into_iter().chain(limit).fold(f64::INFINITY, f64::min)
    }

    pub fn expect_syncs_of(&self, time: Duration) {
        self.sync_time.set(time);
    }

    pub fn sync_time(&self) -> Duration {
        self.sync_time.get()
    }

    pub fn has_cleaned_up(&self) {
        self.run.clean_up.take();
    }

    /// What is left before `limit`.
    pub fn until(&self, limit: Usage) -> Usage {
        let used = self.used();
        Usage {
            time: limit.time.saturating_sub(used.time),
            bytes: limit.bytes.saturating_sub(used.bytes),
        }
    }

    /// The point `share` of the way from here to `limit`.
    pub fn part_way(&self, limit: Usage, share: f64) -> Usage {
        let (used, left) = (self.used(), self.until(limit));
        Usage {
            time: used.time + left.time.mul_f64(share),
            bytes: used.bytes + (left.bytes as f64 * share) as u64,
        }
    }

    /// The most serious reason so far for stopping short.
    pub fn ending(&self) -> Ending {
        self.run.ending.get()
    }

    pub fn cut_short(&self, ending: Ending) {
        self.run.ending.update(|before| before.max(ending));
    }

    /// Why work that costs this much cannot be done before `limit`, if it cannot.
    pub fn obstacle(&self, cost: Usage, limit: Usage) -> Option<Ending> {
        let left = self.until(limit);
        let obstacle = if self.world.interrupted() {
            Ending::Interrupted
        } else if cost.time >= left.time {
            Ending::Time
        } else if cost.bytes > left.bytes {
            Ending::MaxWrite
        } else {
            return None;
        };
        Some(obstacle)
    }

    /// Stops work of this cost if the run cannot afford it.
    pub fn afford(&self, cost: Usage) -> Result<(), Fault> {
        let writing = Duration::from_secs_f64(cost.bytes as f64 / self.bytes_per_s());
        let cost = Usage {
            time: cost.time.max(self.sync_time() + writing),
            ..cost
        };
        self.obstacle(cost, self.limit()).map_or(Ok(()), |ending| {
            self.cut_short(ending);
            Err(Fault::Stopped)
        })
    }

    /// Asks to write `bytes`, and counts them.
    pub fn spend(&self, bytes: u64) -> Result<(), Fault> {
        self.afford(Usage {
            time: Duration::ZERO,
            bytes,
        })?;
        self.count(bytes);
        Ok(())
    }

    pub fn count(&self, bytes: u64) {
        self.run.written.update(|total| total + bytes);
        self.written_here.update(|total| total + bytes);
    }

    /// Fails unless `wanted` more bytes can be taken without touching the reserve.
    pub fn keep_reserve(&self, wanted: u64) -> Result<(), Fault> {
        match self.world.free_space() {
            Some(free) if free < self.reserve + wanted => Err(Fault::NoSpace(format!(
                "free space fell to {}, and {} is kept in reserve",
                units::size(free),
                units::size(self.reserve)
            ))),
            _ => Ok(()),
        }
    }
}
