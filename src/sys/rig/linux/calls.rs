//! The system calls that only the rig makes.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use libc::{c_int, c_ulong};

fn checked(result: c_int) -> io::Result<c_int> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

pub(super) fn is_root() -> bool {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

/// Moves the calling thread, and what it starts from now on, into a mount namespace that shares
/// no change with any other.
pub(super) fn enter_private_namespace() -> io::Result<()> {
    // SAFETY: no pointers.
    checked(unsafe { libc::unshare(libc::CLONE_NEWNS) })?;
    let (none, root) = (Path::new("none"), Path::new("/"));
    mount(none, root, "", libc::MS_REC | libc::MS_PRIVATE, "")
}

pub(super) fn mount(
    source: &Path,
    target: &Path,
    filesystem: &str,
    flags: c_ulong,
    data: &str,
) -> io::Result<()> {
    let (source, target) = (c_path(source)?, c_path(target)?);
    let (filesystem, data) = (CString::new(filesystem)?, CString::new(data)?);
    // SAFETY: the four strings end in NUL and outlive the call.
    let result = unsafe {
        libc::mount(
            source.as_ptr(),
            target.as_ptr(),
            filesystem.as_ptr(),
            flags,
            data.as_ptr().cast(),
        )
    };
    checked(result).map(drop)
}

pub(super) fn unmount(target: &Path, flags: c_int) -> io::Result<()> {
    let target = c_path(target)?;
    // SAFETY: the string ends in NUL and outlives the call.
    checked(unsafe { libc::umount2(target.as_ptr(), flags) }).map(drop)
}

pub(super) fn make_block_node(path: &Path, major: u32, minor: u32) -> io::Result<()> {
    let (path, device) = (c_path(path)?, libc::makedev(major, minor));
    // SAFETY: the string ends in NUL and outlives the call.
    checked(unsafe { libc::mknod(path.as_ptr(), libc::S_IFBLK | 0o600, device) }).map(drop)
}

/// The number of a loop device that was unused a moment ago.
pub(super) fn free_loop_number(control: &File) -> io::Result<c_int> {
    const LOOP_CTL_GET_FREE: libc::Ioctl = 0x4c82;
    // SAFETY: the request takes no argument.
    checked(unsafe { libc::ioctl(control.as_raw_fd(), LOOP_CTL_GET_FREE) })
}

/// Puts `backing` behind an unused loop device, which detaches itself when its last user goes.
pub(super) fn attach_loop(device: &File, backing: &File, sector_size: u32) -> io::Result<()> {
    const LOOP_CONFIGURE: libc::Ioctl = 0x4c0a;
    const LO_FLAGS_AUTOCLEAR: u32 = 4;
    /// `struct loop_config` of `linux/loop.h`, with the fields that stay zero run together.
    #[repr(C)]
    struct LoopConfig {
        fd: c_int,
        block_size: u32,
        before_flags: [u8; 52],
        flags: u32,
        after_flags: [u8; 240],
    }
    let config = LoopConfig {
        fd: backing.as_raw_fd(),
        block_size: sector_size,
        before_flags: [0; 52],
        flags: LO_FLAGS_AUTOCLEAR,
        after_flags: [0; 240],
    };
    // SAFETY: the kernel reads the 304 bytes of `config`, which outlives the call.
    checked(unsafe { libc::ioctl(device.as_raw_fd(), LOOP_CONFIGURE, &raw const config) }).map(drop)
}

/// Writes out and forgets the pages that the kernel has cached of a block device.
pub(super) fn drop_buffers(device: &File) -> io::Result<()> {
    const BLKFLSBUF: libc::Ioctl = libc::_IO(0x12, 97);
    // SAFETY: the request takes no argument.
    checked(unsafe { libc::ioctl(device.as_raw_fd(), BLKFLSBUF, 0) }).map(drop)
}

/// Asks for exact sleeps, and that our allocations never wait for the I/O that we serve.
/// A kernel that refuses either only makes the drive less steady.
pub(super) fn become_a_drive() {
    const PR_SET_IO_FLUSHER: c_int = 57;
    let (one, zero): (c_ulong, c_ulong) = (1, 0);
    for option in [libc::PR_SET_TIMERSLACK, PR_SET_IO_FLUSHER] {
        // SAFETY: both options take plain numbers.
        unsafe { libc::prctl(option, one, zero, zero, zero) };
    }
}

/// The child will be killed when the thread that starts it ends.
pub(super) fn tie_to_this_thread(command: &mut Command) -> &mut Command {
    let tie = || {
        // SAFETY: the option takes a plain number.
        checked(unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as c_ulong) }).map(drop)
    };
    // SAFETY: between fork and exec, `tie` makes one system call and allocates nothing.
    unsafe { command.pre_exec(tie) }
}

/// A process that has gone already is no error.
pub(super) fn signal(process: u32, signal: c_int) {
    // SAFETY: no pointers.
    unsafe { libc::kill(process as libc::pid_t, signal) };
}
