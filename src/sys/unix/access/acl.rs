//! Linux and NetBSD keep an ACL among a file's extended attributes, and OpenBSD has none.

use std::fs::File;
use std::io;
use std::path::Path;

pub(super) fn copy(_new: &File, _old: &Path) -> io::Result<()> {
    // NetBSD shows those attributes only to root, so anyone else would drop an ACL unawares.
    #[cfg(target_os = "netbsd")]
    {
        const PC_ACL_EXTENDED: i32 = 14;
        const PC_ACL_NFS4: i32 = 17;
        let path = super::c_path(_old)?;
        // SAFETY: the path is a C string.
        let volume_has = |kind| unsafe { libc::pathconf(path.as_ptr(), kind) } > 0;
        // SAFETY: takes no arguments, and cannot fail.
        let is_root = unsafe { libc::geteuid() } == 0;
        if !is_root && (volume_has(PC_ACL_EXTENDED) || volume_has(PC_ACL_NFS4)) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
    }
    Ok(())
}

pub(super) fn is_same(_new: &File, _old: &Path) -> io::Result<bool> {
    Ok(true)
}
