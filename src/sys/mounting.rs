//! The Linux calls that put a filesystem on a model drive: namespaces, mounts and loop devices.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::num::NonZeroU64;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use linux_raw_sys::ioctl::BLKFLSBUF;
use linux_raw_sys::loop_device::{
    LO_FLAGS_AUTOCLEAR, LOOP_CONFIGURE, LOOP_CTL_GET_FREE, loop_config,
};
use rustix::fs::{CWD, FileType, Mode};
use rustix::ioctl::{NoArg, Opcode, Setter, ioctl};
use rustix::mount::MountPropagationFlags;
pub(crate) use rustix::mount::{MountFlags, UnmountFlags};
pub(crate) use rustix::process::Signal;
use rustix::process::{Pid, WaitOptions};
use rustix::thread::UnshareFlags;

/// The mount option `iversion`, which rustix has no name for.
pub(crate) const I_VERSION: MountFlags =
    MountFlags::from_bits_retain(linux_raw_sys::general::MS_I_VERSION);

pub(crate) fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Moves the calling thread, and what it starts from now on, into a mount namespace that shares
/// no change with any other.
pub(crate) fn enter_private_namespace() -> io::Result<()> {
    // SAFETY: only unsharing the table of descriptors is unsafe, and this keeps it shared.
    unsafe { rustix::thread::unshare_unsafe(UnshareFlags::NEWNS) }?;
    let private = MountPropagationFlags::REC | MountPropagationFlags::PRIVATE;
    Ok(rustix::mount::mount_change("/", private)?)
}

pub(crate) fn mount(
    source: &Path,
    target: &Path,
    filesystem: &str,
    flags: MountFlags,
    data: &str,
) -> io::Result<()> {
    let data = CString::new(data)?;
    Ok(rustix::mount::mount(
        source,
        target,
        filesystem,
        flags,
        data.as_c_str(),
    )?)
}

pub(crate) fn unmount(target: &Path, flags: UnmountFlags) -> io::Result<()> {
    Ok(rustix::mount::unmount(target, flags)?)
}

pub(crate) fn make_block_node(path: &Path, major: u32, minor: u32) -> io::Result<()> {
    let (mode, device) = (Mode::RUSR | Mode::WUSR, rustix::fs::makedev(major, minor));
    Ok(rustix::fs::mknodat(
        CWD,
        path,
        FileType::BlockDevice,
        mode,
        device,
    )?)
}

/// The number of a loop device that was unused a moment ago.
pub(crate) fn free_loop_number(control: &File) -> io::Result<i32> {
    // Through libc, since rustix's ready-made requests drop the call's return value.
    // SAFETY: the request takes no argument.
    super::unix::checked(|| unsafe {
        libc::ioctl(control.as_raw_fd(), LOOP_CTL_GET_FREE as libc::Ioctl)
    })
}

/// Puts `backing` behind an unused loop device, which detaches itself when its last user goes.
pub(crate) fn attach_loop(device: &File, backing: &File, sector_size: u32) -> io::Result<()> {
    // SAFETY: it holds only integers, for which zero is valid.
    let mut config: loop_config = unsafe { std::mem::zeroed() };
    config.fd = backing.as_raw_fd().cast_unsigned();
    config.block_size = sector_size;
    config.info.lo_flags = LO_FLAGS_AUTOCLEAR as u32;
    // SAFETY: the request reads a `loop_config`.
    Ok(unsafe {
        ioctl(
            device,
            Setter::<{ LOOP_CONFIGURE as Opcode }, _>::new(config),
        )
    }?)
}

/// Writes out and forgets the pages that the kernel has cached of a block device.
pub(crate) fn drop_buffers(device: &File) -> io::Result<()> {
    // SAFETY: the request takes no argument.
    Ok(unsafe { ioctl(device, NoArg::<{ BLKFLSBUF as Opcode }>::new()) }?)
}

/// Asks for exact sleeps, and that our allocations never wait for the I/O that we serve.
/// A kernel that refuses either only makes the drive less steady.
pub(crate) fn prepare_to_serve_io() {
    let _ = rustix::thread::set_current_timer_slack(Some(NonZeroU64::MIN));
    let _ = rustix::process::configure_io_flusher_behavior(true);
}

/// The child will be killed when the thread that starts it ends.
pub(crate) fn tie_to_this_thread(command: &mut Command) -> &mut Command {
    let tie = || {
        Ok(rustix::process::set_parent_process_death_signal(Some(
            Signal::KILL,
        ))?)
    };
    // SAFETY: between fork and exec, `tie` makes one system call and allocates nothing.
    unsafe { command.pre_exec(tie) }
}

/// The child's System V shared memory goes with its last process, as it would in a power cut.
/// A kernel without such namespaces leaves it shared.
pub(crate) fn give_own_shared_memory(command: &mut Command) {
    let separate = || {
        // SAFETY: only unsharing the table of descriptors is unsafe, and this keeps it as it is.
        let _ = unsafe { rustix::thread::unshare_unsafe(UnshareFlags::NEWIPC) };
        Ok(())
    };
    // SAFETY: between fork and exec, `separate` makes one system call and allocates nothing.
    unsafe { command.pre_exec(separate) };
}

/// Descendants whose parents end become our children, rather than those of process 1.
pub(crate) fn adopt_orphans() -> io::Result<()> {
    let us = rustix::process::getpid();
    Ok(rustix::process::set_child_subreaper(Some(us))?)
}

/// Removes our children that have ended, until it meets one that its own `Child` must wait for.
pub(crate) fn reap_children_except(spared: &[u32]) {
    let look_only = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    loop {
        // SAFETY: all zeros is a valid `siginfo_t`, and its process stays 0 if no child has ended.
        let ended = unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_ALL, 0, &mut info, look_only);
            info.si_pid()
        };
        let orphan = Pid::from_raw(ended).filter(|_| !spared.contains(&ended.cast_unsigned()));
        if orphan.is_none() || rustix::process::waitpid(orphan, WaitOptions::NOHANG).is_err() {
            return;
        }
    }
}

/// A process that has gone already is no error.
pub(crate) fn signal(process: u32, signal: Signal) {
    if let Some(process) = i32::try_from(process).ok().and_then(Pid::from_raw) {
        let _ = rustix::process::kill_process(process, signal);
    }
}
