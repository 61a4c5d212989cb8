//! The ACLs of illumos. See `acl(2)`.

use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr::null_mut;

use super::super::{c_path, checked};
use super::has_no_such_thing;

/// An `ace_t` or an `aclent_t`, which are of one size.
type Entry = [u32; 3];

struct Commands {
    get: c_int,
    set: c_int,
    count: c_int,
}

/// Those for ZFS's kind of ACL, and those for UFS's. A filesystem refuses the other kind.
#[rustfmt::skip]
const KINDS: [Commands; 2] = [
    Commands { get: 4, set: 5, count: 6 },
    Commands { get: 1, set: 2, count: 3 },
];

unsafe extern "C" {
    fn acl(path: *const c_char, command: c_int, count: c_int, entries: *mut c_void) -> c_int;
    fn facl(fd: c_int, command: c_int, count: c_int, entries: *mut c_void) -> c_int;
}

fn read(
    kind: &Commands,
    call: impl Fn(c_int, c_int, *mut c_void) -> c_int,
) -> io::Result<Vec<Entry>> {
    let count = match checked(|| call(kind.count, 0, null_mut())) {
        Err(error) if has_no_such_thing(&error) => return Ok(Vec::new()),
        count => count?,
    };
    let mut entries = vec![Entry::default(); count as usize];
    checked(|| call(kind.get, count, entries.as_mut_ptr().cast()))?;
    Ok(entries)
}

fn of_path(kind: &Commands, path: &Path) -> io::Result<Vec<Entry>> {
    let path = c_path(path)?;
    // SAFETY: the path is a C string, and `read` gives room for `count` entries.
    read(kind, |command, count, entries| unsafe {
        acl(path.as_ptr(), command, count, entries)
    })
}

pub(super) fn copy(new: &File, old: &Path) -> io::Result<()> {
    let path = c_path(old)?;
    // SAFETY: the path is a C string.
    if unsafe { libc::pathconf(path.as_ptr(), libc::_PC_XATTR_EXISTS) } > 0 {
        return Err(crate::sys::absent("call that copies extended attributes"));
    }
    for kind in &KINDS {
        let mut entries = of_path(kind, old)?;
        if !entries.is_empty() {
            let (count, entries) = (entries.len() as c_int, entries.as_mut_ptr().cast());
            // SAFETY: the borrow keeps the descriptor open, and there are `count` entries.
            checked(|| unsafe { facl(new.as_raw_fd(), kind.set, count, entries) })?;
        }
    }
    Ok(())
}

pub(super) fn is_same(new: &File, old: &Path) -> io::Result<bool> {
    // SAFETY: the borrow keeps the descriptor open, and `read` gives room for `count` entries.
    let of_new =
        |command, count, entries| unsafe { facl(new.as_raw_fd(), command, count, entries) };
    for kind in &KINDS {
        if read(kind, of_new)? != of_path(kind, old)? {
            return Ok(false);
        }
    }
    Ok(true)
}
