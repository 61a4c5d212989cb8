//! Who may open a file, and all else that must pass to the file that replaces it.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GROUP_SECURITY_INFORMATION, GetKernelObjectSecurity,
    LABEL_SECURITY_INFORMATION, OWNER_SECURITY_INFORMATION, SE_DACL_AUTO_INHERIT_REQ,
    SE_DACL_AUTO_INHERITED, SetKernelObjectSecurity,
};
use windows_sys::Win32::Storage::FileSystem::{
    BACKUP_ALTERNATE_DATA, BACKUP_EA_DATA, BackupRead, BackupSeek, BackupWrite,
    FILE_ATTRIBUTE_ENCRYPTED, FILE_ATTRIBUTE_HIDDEN, FILE_ATTRIBUTE_NOT_CONTENT_INDEXED,
    FILE_ATTRIBUTE_SYSTEM, FILE_BASIC_INFO, FileBasicInfo, SetFileInformationByHandle,
};

use super::{checked, is_refusal};
use crate::sys::{CannotKeep, absent};

/// The ACL goes last, so that nobody is let in before the rest is right.
const PARTS: [(u32, &str); 4] = [
    (OWNER_SECURITY_INFORMATION, "owner"),
    (GROUP_SECURITY_INFORMATION, "group"),
    (LABEL_SECURITY_INFORMATION, "integrity label"),
    (DACL_SECURITY_INFORMATION, "ACL"),
];

/// Gives `new`, which only its owner can open, the streams, attributes, owner and ACL of `old`.
pub(crate) fn take_over_access(new: &File, old: &Path) -> Result<(), CannotKeep> {
    let old = File::open(old).map_err(CannotKeep::of("ACL"))?;
    copy_attributes(new, &old).map_err(CannotKeep::of("attributes"))?;
    copy_streams(new, &old).map_err(CannotKeep::of("streams or extended attributes"))?;
    (PARTS.into_iter())
        .try_for_each(|(part, name)| copy_security(new, &old, part).map_err(CannotKeep::of(name)))
}

fn copy_attributes(new: &File, old: &File) -> io::Result<()> {
    let (present, wanted) = (
        new.metadata()?.file_attributes(),
        old.metadata()?.file_attributes(),
    );
    if wanted & !present & FILE_ATTRIBUTE_ENCRYPTED != 0 {
        return Err(absent("way to encrypt a new file with an old one's keys"));
    }
    let missing = wanted
        & !present
        & (FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED);
    if missing == 0 {
        return Ok(());
    }
    // A time of zero is left as it is.
    let request = FILE_BASIC_INFO {
        FileAttributes: present | missing,
        ..Default::default()
    };
    let (place, size) = ((&raw const request).cast(), size_of_val(&request) as u32);
    // SAFETY: the borrow keeps the handle open, and `size` is that of the request.
    checked(unsafe { SetFileInformationByHandle(new.as_raw_handle(), FileBasicInfo, place, size) })
}

/// A security descriptor that has only `part`. Empty on a volume that keeps none.
fn security_of(file: &File, part: u32) -> io::Result<Vec<u32>> {
    // An ACL is at most 64 KiB. Words, since the descriptor must be aligned to them.
    let mut descriptor = vec![0u32; 17 << 10];
    let (room, mut size) = (size_of_val(&descriptor[..]) as u32, 0);
    let place = descriptor.as_mut_ptr().cast();
    // SAFETY: the borrow keeps the handle open, and `room` is the size of the buffer.
    let read =
        unsafe { GetKernelObjectSecurity(file.as_raw_handle(), part, place, room, &mut size) };
    match checked(read) {
        Err(error) if is_refusal(&error) => Ok(Vec::new()),
        read => read.map(|()| descriptor),
    }
}

fn copy_security(new: &File, old: &File, part: u32) -> io::Result<()> {
    let (present, mut wanted) = (security_of(new, part)?, security_of(old, part)?);
    // The first word has flags, which matter only for the ACL. Setting an owner can take a
    // privilege even when it changes nothing.
    if wanted.is_empty()
        || (part != DACL_SECURITY_INFORMATION && present.get(1..) == wanted.get(1..))
    {
        return Ok(());
    }
    // Unless this is asked for, the ACL would stop following changes to its directory's.
    if (wanted[0] >> 16) as u16 & SE_DACL_AUTO_INHERITED != 0 {
        wanted[0] |= u32::from(SE_DACL_AUTO_INHERIT_REQ) << 16;
    }
    // SAFETY: the borrow keeps the handle open, and the descriptor is one that the system made.
    checked(unsafe {
        SetKernelObjectSecurity(new.as_raw_handle(), part, wanted.as_mut_ptr().cast())
    })
}

/// Copies all that a backup of `old` would hold under a name, and its extended attributes.
fn copy_streams(new: &File, old: &File) -> io::Result<()> {
    let backup = match Backup::new(old).side_streams() {
        Err(error) if is_refusal(&error) => return Ok(()),
        backup => backup?,
    };
    if backup.is_empty() {
        return Ok(());
    }
    let length = u32::try_from(backup.len()).map_err(|_| io::ErrorKind::FileTooLarge)?;
    let (handle, mut context, mut written) = (new.as_raw_handle(), null_mut(), 0);
    // SAFETY: the handle is open, `length` is the buffer's, and the second call frees the context.
    unsafe {
        let data = backup.as_ptr();
        let restored = checked(BackupWrite(
            handle,
            data,
            length,
            &mut written,
            0,
            0,
            &mut context,
        ));
        BackupWrite(handle, data, 0, &mut 0, 1, 0, &mut context);
        restored?;
    }
    match written == length {
        true => Ok(()),
        false => Err(io::ErrorKind::WriteZero.into()),
    }
}

/// A file as `BackupRead` gives it: a header for each stream, then its name and its contents.
struct Backup<'a> {
    file: &'a File,
    context: *mut c_void,
}

impl<'a> Backup<'a> {
    fn new(file: &'a File) -> Self {
        let context = null_mut();
        Backup { file, context }
    }

    fn side_streams(&mut self) -> io::Result<Vec<u8>> {
        let mut kept = Vec::new();
        loop {
            let header = self.read(20)?;
            let (words, _) = header.as_chunks::<4>();
            let words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
            let &[kind, _, size_low, size_high, name_size] = &words[..] else {
                return Ok(kept);
            };
            let name = self.read(name_size)?;
            if ![BACKUP_ALTERNATE_DATA, BACKUP_EA_DATA].contains(&kind) {
                self.skip(size_low, size_high);
            } else if size_high == 0 {
                kept.extend([header, name, self.read(size_low)?].concat());
            } else {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
        }
    }

    fn read(&mut self, length: u32) -> io::Result<Vec<u8>> {
        let (mut bytes, mut filled) = (vec![0; length as usize], 0);
        if length > 0 {
            let (handle, place) = (self.file.as_raw_handle(), bytes.as_mut_ptr());
            // SAFETY: the borrow keeps the handle open, and `length` is the buffer's.
            checked(unsafe {
                BackupRead(handle, place, length, &mut filled, 0, 0, &mut self.context)
            })?;
        }
        bytes.truncate(filled as usize);
        Ok(bytes)
    }

    /// The call reports an error on reaching the stream's end, which is where it is meant to stop.
    fn skip(&mut self, low: u32, high: u32) {
        if (low, high) != (0, 0) {
            // SAFETY: the borrow keeps the handle open, and the context is from `BackupRead`.
            unsafe {
                BackupSeek(
                    self.file.as_raw_handle(),
                    low,
                    high,
                    &mut 0,
                    &mut 0,
                    &mut self.context,
                )
            };
        }
    }
}

impl Drop for Backup<'_> {
    fn drop(&mut self) {
        // SAFETY: a call that aborts only frees the context.
        unsafe {
            BackupRead(
                self.file.as_raw_handle(),
                null_mut(),
                0,
                &mut 0,
                1,
                0,
                &mut self.context,
            )
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replaced_file_has_the_old_ones_acl_private_or_not() {
        let dir = tempfile::tempdir().unwrap();
        let acl_of = |path: &Path| {
            let mut words = security_of(&File::open(path).unwrap(), DACL_SECURITY_INFORMATION);
            words.as_mut().unwrap().split_off(1)
        };
        let acls = [0o600, 0o666].map(|mode| {
            let path = dir.path().join(mode.to_string());
            let first = crate::ReplaceOptions::new().mode(mode).open(&path);
            first.unwrap().commit().unwrap();
            let before = acl_of(&path);
            crate::replace(&path, "new").unwrap();
            assert!(acl_of(&path) == before, "{mode:o}");
            before
        });
        assert!(acls[0] != acls[1]);
    }
}
