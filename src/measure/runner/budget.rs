//! What a run may use: time, bytes written, and free space down to a reserve.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use crate::measure::fault::Fault;
use crate::model::record::Ending;
use crate::support::interrupt;
use crate::support::pauses::Stopwatch;
use crate::support::units::{self, GIB, MIB};
use crate::sys;

/// What the runner reads from the world, so that tests can make it up.
pub(super) trait World {
    /// Since the start of the run, less any time that the process was paused.
    fn now(&self) -> Duration;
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
#[derive(Clone, Copy, Debug)]
pub(super) struct Usage {
    pub time: Duration,
    pub bytes: u64,
}

pub(super) struct Budget<'a> {
    world: &'a dyn World,
    limit: Usage,
    /// What removing the present files is expected to take.
    clean_up: Cell<Duration>,
    /// What a whole-file sync is expected to take. No work is begun with less time left.
    sync_time: Cell<Duration>,
    reserve: u64,
    written: Cell<u64>,
    ending: Cell<Ending>,
}

impl<'a> Budget<'a> {
    pub fn new(world: &'a dyn World, limit: Usage) -> Self {
        Budget {
            world,
            limit,
            reserve: world.free_space().map_or(0, reserve),
            clean_up: Cell::default(),
            sync_time: Cell::default(),
            written: Cell::new(0),
            ending: Cell::default(),
        }
    }

    pub fn used(&self) -> Usage {
        Usage {
            time: self.world.now(),
            bytes: self.written.get(),
        }
    }

    pub fn limit(&self) -> Usage {
        Usage {
            time: self.limit.time.saturating_sub(self.clean_up.get()),
            ..self.limit
        }
    }

    /// Sets time aside for removing a new file with so much in it. A `discard` mount takes this long.
    pub fn expect_to_remove(&self, bytes: u64) {
        let micros = 300 + 600 * bytes / MIB;
        self.clean_up
            .set(self.clean_up.get() + Duration::from_micros(micros));
    }

    pub fn expect_syncs_of(&self, time: Duration) {
        self.sync_time.set(time);
    }

    pub fn sync_time(&self) -> Duration {
        self.sync_time.get()
    }

    pub fn has_cleaned_up(&self) {
        self.clean_up.take();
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
        self.ending.get()
    }

    pub fn cut_short(&self, ending: Ending) {
        self.ending.set(self.ending.get().max(ending));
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
        let cost = Usage {
            time: cost.time.max(self.sync_time()),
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
        self.written.set(self.written.get() + bytes);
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
