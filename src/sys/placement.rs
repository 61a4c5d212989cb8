//! Where and when the kernel does a run's work: on which processor, in which part of a filesystem,
//! and by which clock tick. Only Linux is asked.

use std::path::Path;
use std::time::Duration;

/// The commonest on Linux.
const USUAL_TICK: Duration = Duration::from_millis(4);

cfg_if::cfg_if! {
    if #[cfg(target_os = "linux")] {
        use rustix::fs::{IFlags, ioctl_getflags, ioctl_setflags};
        use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

        /// Those that the calling thread may run on. Empty if that is not known.
        pub(crate) fn allowed_processors() -> Vec<usize> {
            let allowed = sched_getaffinity(None).unwrap_or_default();
            Vec::from_iter((0..CpuSet::MAX_CPU).filter(|&number| allowed.is_set(number)))
        }

        /// Confines the calling thread to these. If that is refused, it runs where it did.
        pub(crate) fn run_on(processors: &[usize]) {
            let mut set = CpuSet::new();
            processors.iter().for_each(|&number| set.set(number));
            let _ = sched_setaffinity(None, &set);
        }

        /// Has ext4 put each new directory of `dir` in a part of its own, as `chattr +T` does.
        pub(crate) fn spread_subdirectories(dir: &Path) -> std::io::Result<()> {
            let dir = std::fs::File::open(dir)?;
            Ok(ioctl_setflags(&dir, ioctl_getflags(&dir)? | IFlags::TOPDIR)?)
        }

        /// How often the timestamp of a file that is being written changes.
        pub(crate) fn timestamp_tick() -> Duration {
            // SAFETY: zero is a valid `timespec`, and the call only fills it in.
            let tick = unsafe {
                let mut tick: libc::timespec = std::mem::zeroed();
                libc::clock_getres(libc::CLOCK_REALTIME_COARSE, &mut tick);
                tick
            };
            match tick.tv_nsec {
                ..=0 => USUAL_TICK,
                ns => Duration::from_nanos(ns as u64),
            }
        }
    } else {
        pub(crate) fn allowed_processors() -> Vec<usize> {
            Vec::new()
        }

        pub(crate) fn run_on(_processors: &[usize]) {}

        pub(crate) fn spread_subdirectories(_dir: &Path) -> std::io::Result<()> {
            Err(super::absent("ext4"))
        }

        pub(crate) fn timestamp_tick() -> Duration {
            USUAL_TICK
        }
    }
}
