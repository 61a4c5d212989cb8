//! Linux and NetBSD keep an ACL among a file's extended attributes, and OpenBSD has none.

use std::fs::File;
use std::io;
use std::path::Path;

pub(super) fn copy(_new: &File, _old: &Path) -> io::Result<()> {
    Ok(())
}

pub(super) fn is_same(_new: &File, _old: &Path) -> io::Result<bool> {
    Ok(true)
}
