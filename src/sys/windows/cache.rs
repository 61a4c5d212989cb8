//! The file cache, which Windows neither shows nor takes advice about once a file is open.

use std::convert::Infallible;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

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
