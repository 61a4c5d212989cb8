//! Extended attributes. The crate `xattr` would add `rustix` to every build that uses the library.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;

use super::super::checked;
use super::has_no_such_thing;

pub(super) type Attributes = BTreeMap<CString, Vec<u8>>;

/// A file that we may not read can still show its attributes by its path.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Path(&'a CStr),
    Open(c_int),
}

/// The system writes these by itself, and they are true only of the file that they are on.
const NOT_CARRIED_OVER: [&CStr; 4] = [
    c"security.evm",
    c"security.ima",
    c"com.apple.macl",
    c"com.apple.provenance",
];

pub(super) fn read(source: Source) -> io::Result<Attributes> {
    let names = match os::names(source) {
        Err(error) if has_no_such_thing(&error) => Vec::new(),
        names => names?,
    };
    let is_carried_over = |name: &CString| !NOT_CARRIED_OVER.contains(&name.as_c_str());
    let with_value = |name: CString| os::value(source, &name).map(|value| (name, value));
    names
        .into_iter()
        .filter(is_carried_over)
        .map(with_value)
        .collect()
}

/// Leaves `file` with the `wanted` attributes and no others.
pub(super) fn write(file: &File, wanted: &Attributes) -> io::Result<()> {
    let fd = file.as_raw_fd();
    let present = read(Source::Open(fd))?;
    // Such as the ACL that it has inherited from its directory.
    for name in present.keys().filter(|name| !wanted.contains_key(*name)) {
        os::remove(fd, name)?;
    }
    let mut differing: Vec<_> = (wanted.iter())
        .filter(|(name, value)| present.get(*name) != Some(value))
        .collect();
    // ACLs go last: one may take away our right to set the others.
    differing.sort_by_key(|(name, _)| name.to_bytes().starts_with(b"system."));
    (differing.iter()).try_for_each(|(name, value)| os::set(fd, name, value))
}

/// What `call` puts into a buffer. Given none, it says how much room it needs.
fn fetched(call: impl Fn(*mut c_void, usize) -> isize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; checked(|| call(null_mut(), 0))?.unsigned_abs()];
    if !bytes.is_empty() {
        let length = checked(|| call(bytes.as_mut_ptr().cast(), bytes.len()))?;
        bytes.truncate(length.unsigned_abs());
    }
    Ok(bytes)
}

#[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
mod os {
    use super::*;

    /// Apple's calls take further arguments, which are all zero here.
    macro_rules! call {
        ($name:ident($($argument:expr),*), on_apple($($more:expr),*)) => {{
            #[cfg(target_vendor = "apple")]
            // SAFETY: the names are C strings, and each size is that of its buffer.
            let result = unsafe { libc::$name($($argument,)* $($more),*) };
            #[cfg(not(target_vendor = "apple"))]
            // SAFETY: the same.
            let result = unsafe { libc::$name($($argument),*) };
            result
        }};
    }

    pub fn names(source: Source) -> io::Result<Vec<CString>> {
        let list = fetched(|place, size| match source {
            Source::Path(path) => call!(listxattr(path.as_ptr(), place.cast(), size), on_apple(0)),
            Source::Open(fd) => call!(flistxattr(fd, place.cast(), size), on_apple(0)),
        })?;
        let names = list
            .split(|&byte| byte == 0)
            .filter(|name| !name.is_empty());
        names.map(|name| Ok(CString::new(name)?)).collect()
    }

    pub fn value(source: Source, name: &CStr) -> io::Result<Vec<u8>> {
        let name = name.as_ptr();
        fetched(|place, size| match source {
            Source::Path(path) => call!(getxattr(path.as_ptr(), name, place, size), on_apple(0, 0)),
            Source::Open(fd) => call!(fgetxattr(fd, name, place, size), on_apple(0, 0)),
        })
    }

    pub fn set(fd: c_int, name: &CStr, value: &[u8]) -> io::Result<()> {
        let (name, place, size) = (name.as_ptr(), value.as_ptr().cast(), value.len());
        checked(|| call!(fsetxattr(fd, name, place, size, 0), on_apple(0))).map(drop)
    }

    pub fn remove(fd: c_int, name: &CStr) -> io::Result<()> {
        let name = name.as_ptr();
        checked(|| call!(fremovexattr(fd, name), on_apple(0))).map(drop)
    }
}

/// A name's namespace is a number here, so we put it before the name, as Linux does.
#[cfg(any(target_os = "freebsd", target_os = "netbsd"))]
mod os {
    use super::*;

    const NAMESPACES: [(&[u8], c_int); 2] = [
        (b"user.", libc::EXTATTR_NAMESPACE_USER),
        (b"system.", libc::EXTATTR_NAMESPACE_SYSTEM),
    ];

    fn parts(name: &CStr) -> (c_int, *const std::ffi::c_char) {
        let is_system = name.to_bytes().starts_with(NAMESPACES[1].0);
        let (prefix, space) = NAMESPACES[usize::from(is_system)];
        (space, name[prefix.len()..].as_ptr())
    }

    pub fn names(source: Source) -> io::Result<Vec<CString>> {
        let mut names = Vec::new();
        for (prefix, space) in NAMESPACES {
            // SAFETY: the path is a C string, and `size` is that of the buffer.
            let list = fetched(|place, size| unsafe {
                match source {
                    Source::Path(path) => {
                        libc::extattr_list_file(path.as_ptr(), space, place, size)
                    }
                    Source::Open(fd) => libc::extattr_list_fd(fd, space, place, size),
                }
            });
            let list = match list {
                // Only root may see the system's.
                Err(error) if error.raw_os_error() == Some(libc::EPERM) => continue,
                list => list?,
            };
            // Each name follows its length.
            let mut rest = &list[..];
            while let Some((&length, after)) = rest.split_first()
                && let Some((name, after)) = after.split_at_checked(length.into())
            {
                names.push(CString::new([prefix, name].concat())?);
                rest = after;
            }
        }
        Ok(names)
    }

    pub fn value(source: Source, name: &CStr) -> io::Result<Vec<u8>> {
        let (space, name) = parts(name);
        // SAFETY: the names are C strings, and `size` is that of the buffer.
        fetched(|place, size| unsafe {
            match source {
                Source::Path(path) => {
                    libc::extattr_get_file(path.as_ptr(), space, name, place, size)
                }
                Source::Open(fd) => libc::extattr_get_fd(fd, space, name, place, size),
            }
        })
    }

    pub fn set(fd: c_int, name: &CStr, value: &[u8]) -> io::Result<()> {
        let ((space, name), place) = (parts(name), value.as_ptr().cast());
        // SAFETY: the name is a C string, and the size is that of the value.
        checked(|| unsafe { libc::extattr_set_fd(fd, space, name, place, value.len()) }).map(drop)
    }

    pub fn remove(fd: c_int, name: &CStr) -> io::Result<()> {
        let (space, name) = parts(name);
        // SAFETY: the name is a C string.
        checked(|| unsafe { libc::extattr_delete_fd(fd, space, name) }).map(drop)
    }
}

/// OpenBSD has none, and a file that has those of illumos is refused along with its ACL.
#[cfg(not(any(
    target_os = "linux",
    target_os = "android",
    target_os = "netbsd",
    target_os = "freebsd",
    target_vendor = "apple"
)))]
mod os {
    use super::*;
    use crate::sys::absent;

    pub fn names(_: Source) -> io::Result<Vec<CString>> {
        Ok(Vec::new())
    }

    pub fn value(_: Source, _: &CStr) -> io::Result<Vec<u8>> {
        Err(absent("getxattr"))
    }

    pub fn set(_: c_int, _: &CStr, _: &[u8]) -> io::Result<()> {
        Err(absent("fsetxattr"))
    }

    pub fn remove(_: c_int, _: &CStr) -> io::Result<()> {
        Err(absent("fremovexattr"))
    }
}
