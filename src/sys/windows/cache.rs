//! The file cache, which Windows neither shows nor takes advice about once a file is open.

use std::convert::Infallible;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null;

use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, FILE_MAP_READ, MapViewOfFile, PAGE_READONLY, UnmapViewOfFile,
};

use super::{lacking, open};
use crate::sys::{Advice, Open, absent};

/// The call behind [`advise`].
pub(crate) const ADVISE_CALL: &str = "posix_fadvise";

lacking! {
    fn advise(&File, Range<u64>, Advice) -> () = "posix_fadvise";
    fn cached_share(&File, u64) -> f64 = "mincore";
    fn dirty_pages(&File) -> u64 = "cachestat";
}

/// Asks the OS to drop a clean file from its cache, by opening it unbuffered. It may not.
pub(crate) fn evict(path: &Path) -> io::Result<()> {
    let unbuffered = Open {
        direct: true,
        ..Open::default()
    };
    open(path, unbuffered).map(drop)
}

/// Makes a shared mapping that is only for reading, and drops it again.
pub(crate) fn map_for_reading(file: &File, length: u64) -> io::Result<()> {
    // SAFETY: the handle is open, and the pointers may be null.
    let section =
        unsafe { CreateFileMappingW(file.as_raw_handle(), null(), PAGE_READONLY, 0, 0, null()) };
    if section.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is new, and nothing else owns it.
    let section = unsafe { OwnedHandle::from_raw_handle(section) };
    // SAFETY: the system picks the address, so nothing of ours is replaced.
    let view = unsafe {
        MapViewOfFile(
            section.as_raw_handle(),
            FILE_MAP_READ,
            0,
            0,
            length as usize,
        )
    };
    if view.Value.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: no reference into the view exists.
    super::checked(unsafe { UnmapViewOfFile(view) })
}

/// There is no `msync`: `FlushViewOfFile` does not wait for the drive, so it is another method.
#[derive(Debug)]
pub(crate) struct Mapping(Infallible);

impl Mapping {
    pub fn new(_: &File, _: u64) -> io::Result<Self> {
        Err(absent("msync"))
    }

    pub fn store(&mut self, _: &[u8], _: u64) -> io::Result<()> {
        match self.0 {}
    }

    pub fn sync(&self, _: Range<u64>) -> io::Result<()> {
        match self.0 {}
    }
}
