//! What `trace` needs of Linux. Elsewhere it refuses to start, so the rest only has to compile.

pub(crate) use os::*;

pub(crate) const CAN_TRACE: bool = cfg!(target_os = "linux");

/// What `stat` says beyond the portable facts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inode {
    pub device: u64,
    pub number: u64,
    pub links: u64,
    pub allocated_bytes: u64,
}

/// The flags of an open file that bear on its writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct OpenFlags {
    pub each_write: Option<super::WriteSync>,
    pub append: bool,
    pub direct: bool,
}

/// These have the same numbers on every processor.
pub(crate) const SIGKILL: i32 = 9;
pub(crate) const SIGTERM: i32 = 15;

#[cfg(target_os = "linux")]
mod os {
    use std::ffi::OsStr;
    use std::fs::Metadata;
    use std::io::PipeWriter;
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;
    use std::path::PathBuf;
    use std::process::Command;
    use std::sync::atomic::{AtomicI32, Ordering};

    use super::{Inode, OpenFlags};
    use crate::sys::WriteSync;

    static SIGNAL: AtomicI32 = AtomicI32::new(0);

    pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
        OsStr::from_bytes(bytes).into()
    }

    pub(crate) fn inode(file: &Metadata) -> Inode {
        Inode {
            device: file.dev(),
            number: file.ino(),
            links: file.nlink(),
            allocated_bytes: file.blocks().saturating_mul(512),
        }
    }

    pub(crate) fn descriptor_number(pipe: &PipeWriter) -> i32 {
        pipe.as_raw_fd()
    }

    /// `None` unless a program that we start inherits this descriptor.
    pub(crate) fn inherited_flags(descriptor: i32) -> Option<OpenFlags> {
        // SAFETY: takes no pointers, and only reads the flags of a descriptor, if it is open.
        let (own, shared) = unsafe {
            (
                libc::fcntl(descriptor, libc::F_GETFD),
                libc::fcntl(descriptor, libc::F_GETFL),
            )
        };
        let has = |flag: libc::c_int| shared & flag == flag;
        (own == 0).then(|| OpenFlags {
            each_write: (has(libc::O_SYNC).then_some(WriteSync::Full))
                .or(has(libc::O_DSYNC).then_some(WriteSync::Data)),
            append: has(libc::O_APPEND),
            direct: has(libc::O_DIRECT),
        })
    }

    /// The program is killed when the thread that spawns it ends.
    pub(crate) fn kill_with_us(command: &mut Command) {
        let prepare = || {
            // SAFETY: takes no pointers, and fails only for a signal that does not exist.
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
            Ok(())
        };
        // SAFETY: `prepare` makes one async-signal-safe call, and does not allocate.
        unsafe { command.pre_exec(prepare) };
    }

    /// From now on `SIGINT`, `SIGTERM` and `SIGHUP` are only noted, for [`take_signal`].
    pub(crate) fn catch_ending_signals() {
        extern "C" fn note(signal: libc::c_int) {
            SIGNAL.store(signal, Ordering::Relaxed);
        }
        crate::sys::keeping_hangups_ignored(|| {
            for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
                // SAFETY: the handler only stores to an atomic.
                unsafe { libc::signal(signal, note as *const () as libc::sighandler_t) };
            }
        });
    }

    /// The signal that has come since the last call.
    pub(crate) fn take_signal() -> Option<i32> {
        Some(SIGNAL.swap(0, Ordering::Relaxed)).filter(|&signal| signal != 0)
    }

    pub(crate) fn send_signal(process: u32, signal: i32) {
        if let Ok(process @ 1..) = libc::pid_t::try_from(process) {
            // SAFETY: takes no pointers, and a positive id stands for one process.
            unsafe { libc::kill(process, signal) };
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod os {
    use super::{Inode, OpenFlags};

    pub(crate) fn path_from_bytes(bytes: &[u8]) -> std::path::PathBuf {
        String::from_utf8_lossy(bytes).into_owned().into()
    }

    pub(crate) fn inode(_: &std::fs::Metadata) -> Inode {
        Inode::default()
    }

    pub(crate) fn descriptor_number(_: &std::io::PipeWriter) -> i32 {
        -1
    }

    pub(crate) fn inherited_flags(_: i32) -> Option<OpenFlags> {
        None
    }

    pub(crate) fn kill_with_us(_: &mut std::process::Command) {}

    pub(crate) fn catch_ending_signals() {}

    pub(crate) fn take_signal() -> Option<i32> {
        None
    }

    pub(crate) fn send_signal(_: u32, _: i32) {}
}
