//! macOS and the BSDs, where one call describes the mount that holds a path.

use std::path::Path;

#[cfg(not(target_os = "netbsd"))]
use libc::statfs;
#[cfg(target_os = "netbsd")]
use libc::statvfs as statfs;

use crate::sys::Volume;
use crate::sys::unix::checked;
use crate::sys::unix::process::{c_path, c_text};

/// Every descendant of 4.4BSD gives these flags the same bits, though not the same type.
const MNT_LOCAL: u64 = 0x1000;
const OPTIONS: &[(u64, &str)] = &[
    (libc::MNT_RDONLY as u64, "ro"),
    (libc::MNT_SYNCHRONOUS as u64, "sync"),
    (libc::MNT_ASYNC as u64, "async"),
    #[cfg(target_vendor = "apple")]
    (libc::MNT_JOURNALED as u64, "journaled"),
    #[cfg(not(target_vendor = "apple"))]
    (libc::MNT_SOFTDEP as u32 as u64, "softdep"),
    #[cfg(target_os = "freebsd")]
    (libc::MNT_SUJ, "journaled"),
    #[cfg(target_os = "netbsd")]
    (libc::MNT_LOG as u64, "log"),
];

pub(super) fn describe_mount(dir: &Path, volume: &mut Volume) {
    let Ok(path) = c_path(dir) else { return };
    // SAFETY: zero is a valid `statfs`.
    let mut facts: statfs = unsafe { std::mem::zeroed() };
    // SAFETY: the path is a C string, and the call only fills in `facts`.
    if checked(|| unsafe { statfs(path.as_ptr(), &mut facts) }).is_err() {
        return;
    }
    #[cfg(not(target_os = "netbsd"))]
    let flags = i128::from(facts.f_flags) as u64;
    #[cfg(target_os = "netbsd")]
    let flags = i128::from(facts.f_flag) as u64;

    volume.filesystem = c_text(&facts.f_fstypename);
    volume.mount_point = c_text(&facts.f_mntonname);
    volume.mount_source = c_text(&facts.f_mntfromname);
    let set = OPTIONS.iter().filter(|(flag, _)| flags & flag != 0);
    volume.mount_options = set.map(|(_, name)| (*name).to_owned()).collect();
    volume.remote = flags & MNT_LOCAL == 0;
}
