//! The ACLs of macOS and FreeBSD, which the C library handles. See `acl(3)`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr::null_mut;

use super::super::{c_path, checked};
use super::has_no_such_thing;

/// `ACL_TYPE_EXTENDED`; or `ACL_TYPE_NFS4` and `ACL_TYPE_ACCESS`, of which a volume has at most one.
const TYPES: &[c_int] = match cfg!(target_vendor = "apple") {
    true => &[0x100],
    false => &[4, 2],
};

unsafe extern "C" {
    fn acl_get_file(path: *const c_char, kind: c_int) -> *mut c_void;
    fn acl_get_fd_np(fd: c_int, kind: c_int) -> *mut c_void;
    fn acl_set_fd_np(fd: c_int, acl: *mut c_void, kind: c_int) -> c_int;
    fn acl_to_text(acl: *mut c_void, length: *mut isize) -> *mut c_char;
    fn acl_free(object: *mut c_void) -> c_int;
}

struct Acl(*mut c_void);

impl Acl {
    /// From what a call has just returned. `None` if the file has no ACL of that type.
    fn returned(acl: *mut c_void) -> io::Result<Option<Self>> {
        if !acl.is_null() {
            return Ok(Some(Acl(acl)));
        }
        let error = io::Error::last_os_error();
        let has_none = matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EINVAL));
        match has_none || has_no_such_thing(&error) {
            true => Ok(None),
            false => Err(error),
        }
    }

    fn of_path(path: &Path, kind: c_int) -> io::Result<Option<Self>> {
        let path = c_path(path)?;
        // SAFETY: the path is a C string.
        Acl::returned(unsafe { acl_get_file(path.as_ptr(), kind) })
    }

    /// One line for each entry.
    fn entries(acl: Option<Self>) -> io::Result<Vec<String>> {
        let Some(acl) = acl else {
            return Ok(Vec::new());
        };
        // SAFETY: the ACL is live, and the text is copied before it is freed.
        let text: CString = unsafe {
            let text = acl_to_text(acl.0, null_mut());
            if text.is_null() {
                return Err(io::Error::last_os_error());
            }
            let copy = CStr::from_ptr(text).to_owned();
            acl_free(text.cast());
            copy
        };
        let text = text.to_string_lossy();
        let entries = text.lines().filter(|line| !line.starts_with("!#acl"));
        Ok(entries.map(str::to_owned).collect())
    }
}

impl Drop for Acl {
    fn drop(&mut self) {
        // SAFETY: it came from the library, and is freed once.
        unsafe { acl_free(self.0) };
    }
}

pub(super) fn copy(new: &File, old: &Path) -> io::Result<()> {
    for &kind in TYPES {
        if let Some(acl) = Acl::of_path(old, kind)? {
            // SAFETY: the borrow keeps the descriptor open, and the ACL is live.
            checked(|| unsafe { acl_set_fd_np(new.as_raw_fd(), acl.0, kind) })?;
        }
    }
    Ok(())
}

pub(super) fn is_same(new: &File, old: &Path) -> io::Result<bool> {
    for &kind in TYPES {
        // SAFETY: the borrow keeps the descriptor open.
        let found = Acl::returned(unsafe { acl_get_fd_np(new.as_raw_fd(), kind) })?;
        if Acl::entries(found)? != Acl::entries(Acl::of_path(old, kind)?)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Creates a file that only its owner can open, in a directory that has an ACL.
///
/// On macOS the entries that a file inherits hold whatever its mode says. So it is created with an
/// empty ACL that is marked to inherit nothing. Source: xnu, `kauth_acl_inherit`.
#[cfg(target_vendor = "apple")]
pub(crate) fn create_without_inheriting(dir: &Path, path: &Path) -> io::Result<Option<File>> {
    use std::os::fd::FromRawFd;

    const ACL_FLAG_NO_INHERIT: c_int = 1 << 17;
    const FILESEC_MODE: c_int = 4;
    const FILESEC_ACL: c_int = 5;
    unsafe extern "C" {
        fn acl_init(room: c_int) -> *mut c_void;
        fn acl_get_flagset_np(acl: *mut c_void, flags: *mut *mut c_void) -> c_int;
        fn acl_add_flag_np(flags: *mut c_void, flag: c_int) -> c_int;
        fn filesec_init() -> *mut c_void;
        fn filesec_set_property(security: *mut c_void, key: c_int, value: *const c_void) -> c_int;
        fn filesec_free(security: *mut c_void);
        fn openx_np(path: *const c_char, flags: c_int, security: *mut c_void) -> c_int;
    }

    if Acl::of_path(dir, TYPES[0])?.is_none() {
        return Ok(None);
    }
    let path = c_path(path)?;
    let how = libc::O_RDWR | libc::O_CREAT | libc::O_EXCL | libc::O_CLOEXEC;
    let (mode, mut flags): (libc::mode_t, _) = (0o600, null_mut());
    // SAFETY: each pointer is checked before its use and outlives it, and `security` is freed once.
    unsafe {
        let acl = Acl::returned(acl_init(0))?.ok_or(io::ErrorKind::OutOfMemory)?;
        checked(|| acl_get_flagset_np(acl.0, &mut flags))?;
        checked(|| acl_add_flag_np(flags, ACL_FLAG_NO_INHERIT))?;
        let security = filesec_init();
        if security.is_null() {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let set = |key, value| checked(|| filesec_set_property(security, key, value));
        let opened = set(FILESEC_MODE, (&raw const mode).cast())
            .and_then(|_| set(FILESEC_ACL, (&raw const acl.0).cast()))
            .and_then(|_| checked(|| openx_np(path.as_ptr(), how, security)));
        filesec_free(security);
        Ok(Some(File::from_raw_fd(opened?)))
    }
}
