//! Who may open a file, and all else that must pass to the file that replaces it.

#[cfg_attr(
    any(target_vendor = "apple", target_os = "freebsd"),
    path = "bsd_acl.rs"
)]
#[cfg_attr(target_os = "illumos", path = "illumos_acl.rs")]
pub(super) mod acl;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use xattr::FileExt;

use crate::sys::CannotKeep;

/// The system writes these by itself, and they are true only of the file that they are on.
const NOT_CARRIED_OVER: [&str; 4] = [
    "security.evm",
    "security.ima",
    "com.apple.macl",
    "com.apple.provenance",
];

type Attributes = BTreeMap<OsString, Vec<u8>>;

/// Gives `new`, which only its owner can open, the owner, extended attributes, ACL and mode of
/// `old`. In that order no step lets in anyone whom `old` keeps out.
///
/// Call it after the last write, which would clear the set-user-ID bit.
pub(crate) fn take_over_access(new: &File, old: &Path) -> Result<(), CannotKeep> {
    let wanted = old.metadata().map_err(CannotKeep::of("owner"))?;
    copy_owner(new, &wanted).map_err(CannotKeep::of("owner and group"))?;
    let attributes = read_attributes(xattr::list(old), |name| xattr::get(old, name))
        .and_then(|attributes| set_attributes(new, &attributes).map(|()| attributes))
        .map_err(CannotKeep::of("ACL or extended attributes"))?;
    acl::copy(new, old).map_err(CannotKeep::of("ACL"))?;
    copy_mode(new, &wanted).map_err(CannotKeep::of("mode"))?;
    // Setting a mode can rewrite an ACL, and some filesystems accept what they do not store.
    attributes_of(new)
        .and_then(|found| took_effect(found == attributes && acl::is_same(new, old)?))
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

fn set_attributes(new: &File, wanted: &Attributes) -> io::Result<()> {
    let present = attributes_of(new)?;
    // Such as the ACL that it has inherited from its directory.
    for name in present.keys().filter(|name| !wanted.contains_key(*name)) {
        new.remove_xattr(name)?;
    }
    let mut differing: Vec<_> = (wanted.iter())
        .filter(|(name, value)| present.get(*name) != Some(value))
        .collect();
    // ACLs go last: one may take away our right to set the others.
    differing.sort_by_key(|(name, _)| name.as_encoded_bytes().starts_with(b"system."));
    (differing.iter()).try_for_each(|(name, value)| new.set_xattr(name, value))
}

fn attributes_of(file: &File) -> io::Result<Attributes> {
    read_attributes(file.list_xattr(), |name| file.get_xattr(name))
}

fn read_attributes(
    names: io::Result<xattr::XAttrs>,
    read: impl Fn(&OsStr) -> io::Result<Option<Vec<u8>>>,
) -> io::Result<Attributes> {
    let mut attributes = Attributes::new();
    let names = match names {
        Err(error) if has_no_such_thing(&error) => return Ok(attributes),
        names => names?,
    };
    for name in names.filter(|name| !NOT_CARRIED_OVER.iter().any(|it| name == it)) {
        if let Some(value) = read(&name)? {
            attributes.insert(name, value);
        }
    }
    Ok(attributes)
}

/// Whether the filesystem lacks the feature, as opposed to hiding what a file has.
fn has_no_such_thing(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported || error.raw_os_error() == Some(libc::ENOTSUP)
}
