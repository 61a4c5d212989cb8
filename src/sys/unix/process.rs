//! This process and this machine.

use std::ffi::{CString, c_char};
use std::fs::{File, TryLockError};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::checked;

/// The user and system CPU time of the whole process so far.
pub(crate) fn cpu_time() -> (Duration, Duration) {
    // SAFETY: zero is a valid `rusage`, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    (duration(usage.ru_utime), duration(usage.ru_stime))
}

/// The bytes that an ordinary user may still write on the filesystem of `path`.
pub(crate) fn free_space(path: &Path) -> io::Result<u64> {
    free_and_total_space(path).map(|(free, _)| free)
}

/// The size of the filesystem of `path`.
pub(crate) fn total_space(path: &Path) -> io::Result<u64> {
    free_and_total_space(path).map(|(_, total)| total)
}

fn free_and_total_space(path: &Path) -> io::Result<(u64, u64)> {
    cfg_if::cfg_if! {
        if #[cfg(target_vendor = "apple")] {
            // Its `statvfs` counts blocks in 32 bits, which wrap round at 16 TiB.
            use libc::statfs as statvfs;
            let block_size = |facts: &statvfs| facts.f_bsize;
        } else {
            #[cfg(not(target_env = "gnu"))]
            use libc::statvfs;
            #[cfg(target_env = "gnu")]
            use libc::statvfs64 as statvfs;
            let block_size = |facts: &statvfs| facts.f_frsize;
        }
    }

    let path = c_path(path)?;
    // SAFETY: zero is a valid `statvfs`.
    let mut facts: statvfs = unsafe { std::mem::zeroed() };
    // SAFETY: the path is a C string, and the call only fills in `facts`.
    checked(|| unsafe { statvfs(path.as_ptr(), &mut facts) })?;
    // ramfs and some FUSE filesystems report no blocks at all, which is not the same as full.
    if facts.f_blocks == 0 {
        return Err(crate::sys::absent("count of free space here"));
    }
    // A count of 32 bits does not compile here.
    let blocks: [u64; 2] = [facts.f_bavail, facts.f_blocks];
    #[allow(clippy::unnecessary_cast, reason = "the widths differ between systems")]
    let [free, total] = blocks.map(|count| count.saturating_mul(block_size(&facts) as u64));
    Ok((free, total))
}

/// The host's name and the kernel's release.
pub(crate) fn host_and_kernel() -> (String, String) {
    // SAFETY: zero is a valid `utsname`, and the call only fills it in.
    let names = unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        names
    };
    (c_text(&names.nodename), c_text(&names.release))
}

/// Creates a directory that only its owner can enter.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().mode(0o700).create(path)
}

/// Makes a write past `ulimit -f` an error, rather than the end of the process.
pub(crate) fn survive_file_size_limit() {
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Raises the soft limit on open files, which starts at 256 on macOS and 128 on OpenBSD.
pub(crate) fn allow_many_open_files() {
    // macOS refuses more.
    const ENOUGH: libc::rlim_t = 10_240;
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: each call only reads or fills in `limit`. If one fails, the limit stays as it was.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur < ENOUGH {
            limit.rlim_cur = limit.rlim_max.min(ENOUGH);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

/// Lets the calling thread handle a signal that waits for a thread stuck in the kernel.
///
/// Linux hands a signal to the main thread even when that cannot wake. Any other thread takes it
/// over when its own mask changes.
pub(crate) fn take_over_pending_signals() {
    // SAFETY: zero is a valid `sigset_t`, and the second call restores the mask.
    unsafe {
        let (mut all, mut before): (libc::sigset_t, libc::sigset_t) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
    }
}

/// Runs `install`, which takes over the signals that end a process, but leaves `SIGHUP` ignored
/// if it is now, as under `nohup`.
pub(crate) fn keeping_hangups_ignored(install: impl FnOnce()) {
    // SAFETY: zero is a valid `sigaction`, and with no new action the call only fills it in.
    let was_ignored = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    };
    install();
    if was_ignored {
        // SAFETY: ignoring a signal runs no code of ours.
        unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    }
}

fn only_continue_signal() -> libc::sigset_t {
    // SAFETY: zero is a valid `sigset_t`, and the calls only fill it in.
    unsafe {
        let mut set: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGCONT);
        set
    }
}

/// Blocks `SIGCONT` in this thread and those it starts. It still continues the process, and then
/// stays pending for [`take_continue_signal`].
pub(crate) fn hold_continue_signal() {
    // SAFETY: the set outlives the call, and the old mask is not asked for.
    unsafe {
        libc::pthread_sigmask(
            libc::SIG_BLOCK,
            &only_continue_signal(),
            std::ptr::null_mut(),
        )
    };
}

/// Whether the process has been continued since the last call.
pub(crate) fn take_continue_signal() -> bool {
    // SAFETY: zero is a valid `sigset_t`. The signal is pending, so `sigwait` returns at once.
    unsafe {
        let mut pending: libc::sigset_t = std::mem::zeroed();
        libc::sigpending(&mut pending) == 0
            && libc::sigismember(&pending, libc::SIGCONT) == 1
            && libc::sigwait(&only_continue_signal(), &mut 0) == 0
    }
}

/// Since the machine started.
pub(crate) fn uptime() -> Option<Duration> {
    // SAFETY: zero is a valid `timespec`, and the call only fills it in.
    let (status, time) = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        (libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time), time)
    };
    (status == 0).then(|| Duration::from_secs(time.tv_sec as u64))
}

/// Those that `!includedir` takes.
pub(crate) const OPTION_FILE_ENDINGS: &[&str] = &["cnf"];

/// Whether the permissions of `file` keep out the user who owns `dir`, as far as they tell.
pub(crate) fn is_closed_to_owner_of(file: &Path, dir: &Path) -> bool {
    let (Ok(file), Ok(dir)) = (file.metadata(), dir.metadata()) else {
        return false;
    };
    let is_open = [0, file.uid()].contains(&dir.uid())
        || (file.gid() == dir.gid() && file.mode() & 0o040 != 0)
        || file.mode() & 0o004 != 0;
    !is_open
}

/// In Unix time. Unlike the time of its last write, no copy or move of a file can set it back.
pub(crate) fn last_change(path: &Path) -> io::Result<f64> {
    let file = path.metadata()?;
    Ok(file.ctime() as f64 + file.ctime_nsec() as f64 / 1e9)
}

/// Two paths with the same number are on one filesystem.
pub(crate) fn device_of(path: &Path) -> io::Result<u64> {
    Ok(path.metadata()?.dev())
}

/// As `File::try_lock`, which Rust 1.89 lacks on OpenBSD and illumos.
pub(crate) fn try_lock(file: &File) -> Result<(), TryLockError> {
    flock(file, libc::LOCK_EX)
}

pub(crate) fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
    flock(file, libc::LOCK_SH)
}

fn flock(file: &File, operation: libc::c_int) -> Result<(), TryLockError> {
    // SAFETY: the borrow keeps the descriptor open, and the call takes no pointers.
    match checked(|| unsafe { libc::flock(file.as_raw_fd(), operation | libc::LOCK_NB) }) {
        Ok(_) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(TryLockError::WouldBlock),
        Err(error) => Err(TryLockError::Error(error)),
    }
}

/// `flock`, held until the file is closed. `WouldBlock` if another has it.
pub(crate) fn lock_out_writers(file: &File) -> io::Result<()> {
    Ok(try_lock(file)?)
}

/// Locks a whole file in each way that etcd does. Linux has a second kind, of the open file.
pub(crate) fn lock_in_every_way(file: &File) -> io::Result<()> {
    try_lock(file)?;
    flock(file, libc::LOCK_UN)?;
    #[cfg(target_os = "linux")]
    {
        let request = |file: &File, command: libc::c_int| {
            // SAFETY: zero is a valid `flock`, and stands for the whole file.
            let mut lock: libc::flock = unsafe { std::mem::zeroed() };
            lock.l_type = libc::F_WRLCK as _;
            // SAFETY: `lock` outlives the call.
            checked(|| unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) })
        };
        // This is how etcd asks whether the kernel has that kind. If not, it does without.
        let asked = File::open("/dev/null").and_then(|null| request(&null, libc::F_OFD_GETLK));
        if asked.is_ok() {
            request(file, libc::F_OFD_SETLKW)?;
        }
    }
    Ok(())
}

/// Tries to become the only process that holds `dir`, until the file is dropped.
pub(crate) fn try_lock_dir(dir: &Path) -> Result<File, TryLockError> {
    let file = File::open(dir).map_err(TryLockError::Error)?;
    try_lock(&file).map(|()| file)
}

/// Whether it is a descriptor that the shell has opened for us, a pipe, or such as `/dev/null`.
pub(crate) fn is_stream(path: &Path) -> bool {
    const DESCRIPTORS: &[&str] = &["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    let kind = path.metadata().map(|file| file.file_type());
    DESCRIPTORS.iter().any(|name| path.starts_with(name))
        || kind.is_ok_and(|kind| kind.is_fifo() || kind.is_char_device())
}

/// Where an open file is now, after any renaming. Only Linux tells.
pub(crate) fn path_of(file: &File) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()
}

pub(super) fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

pub(super) fn c_text(field: &[c_char]) -> String {
    let bytes = field.iter().map(|letter| letter.to_ne_bytes()[0]);
    String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<u8>>()).into_owned()
}
