//! Who may open a file, and all else that must pass to the file that replaces it.

#[cfg_attr(
    any(target_vendor = "apple", target_os = "freebsd"),
    path = "bsd_acl.rs"
)]
#[cfg_attr(target_os = "illumos", path = "illumos_acl.rs")]
pub(super) mod acl;
#[cfg_attr(any(target_os = "openbsd", target_os = "illumos"), allow(dead_code))]
mod attributes;

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use super::c_path;
use crate::sys::CannotKeep;
use attributes::Source;

/// Gives `new`, which only its owner can open, the owner, extended attributes, ACL and mode of
/// `old`. In that order no step lets in anyone whom `old` keeps out.
///
/// Call it after the last write, which would clear the set-user-ID bit.
pub(crate) fn take_over_access(new: &File, old: &Path) -> Result<(), CannotKeep> {
    let wanted = old.metadata().map_err(CannotKeep::of("owner"))?;
    copy_owner(new, &wanted).map_err(CannotKeep::of("owner and group"))?;
    let kept = c_path(old)
        .and_then(|old| attributes::read(Source::Path(&old)))
        .and_then(|kept| attributes::write(new, &kept).map(|()| kept))
        .map_err(CannotKeep::of("ACL or extended attributes"))?;
    acl::copy(new, old).map_err(CannotKeep::of("ACL"))?;
    copy_mode(new, &wanted).map_err(CannotKeep::of("mode"))?;
    // Setting a mode can rewrite an ACL, and some filesystems accept what they do not store.
    attributes::read(Source::Open(new.as_raw_fd()))
        .and_then(|found| took_effect(found == kept && acl::is_same(new, old)?))
        .map_err(CannotKeep::of("ACL or extended attributes"))
}

fn took_effect(is_as_wanted: bool) -> io::Result<()> {
    let ignored = || io::Error::new(io::ErrorKind::PermissionDenied, "the change had no effect");
    is_as_wanted.then_some(()).ok_or_else(ignored)
}

// These change only what differs: some filesystems give all files the same, and refuse any change.

fn copy_owner(new: &File, old: &Metadata) -> io::Result<()> {
    let is_same = || (new.metadata()).map(|it| (it.uid(), it.gid()) == (old.uid(), old.gid()));
    if is_same()? {
        return Ok(());
    }
    fchown(new, Some(old.uid()), Some(old.gid()))?;
    took_effect(is_same()?)
}

fn copy_mode(new: &File, old: &Metadata) -> io::Result<()> {
    let mode = old.mode() & 0o7777;
    let is_same = || new.metadata().map(|it| it.mode() & 0o7777 == mode);
    if is_same()? {
        return Ok(());
    }
    new.set_permissions(Permissions::from_mode(mode))?;
    took_effect(is_same()?)
}

/// Whether the filesystem lacks the feature, as opposed to hiding what a file has.
fn has_no_such_thing(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported || error.raw_os_error() == Some(libc::ENOTSUP)
}
