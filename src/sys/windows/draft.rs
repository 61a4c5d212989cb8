//! Private files and directories, and files that are given their real name once they are written.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{
    GENERIC_READ, GENERIC_WRITE, INVALID_HANDLE_VALUE, LocalFree,
};
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW as parse_descriptor, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::Storage::FileSystem::{
    CREATE_NEW, CreateDirectoryW, CreateFileW, DELETE, FILE_ATTRIBUTE_NORMAL,
    FILE_DISPOSITION_INFO, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
    FileDispositionInfo, SetFileInformationByHandle, WRITE_DAC, WRITE_OWNER,
};

use super::{checked, lacking, wide};
use crate::sys::{DraftAccess, PRIVATE_MODE};

/// Gives `create` rules that let in only the owner, the system and administrators.
fn privately<T>(create: impl FnOnce(*const SECURITY_ATTRIBUTES) -> io::Result<T>) -> io::Result<T> {
    let rules = wide("D:P(A;OICI;FA;;;OW)(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)");
    let mut attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: null_mut(),
        bInheritHandle: 0,
    };
    let descriptor = &mut attributes.lpSecurityDescriptor;
    // SAFETY: the text ends in a zero, and the descriptor's size is not asked for.
    checked(unsafe { parse_descriptor(rules.as_ptr(), SDDL_REVISION_1, descriptor, null_mut()) })?;
    let created = create(&attributes);
    // SAFETY: it is freed once, after its only use.
    unsafe { LocalFree(attributes.lpSecurityDescriptor) };
    created
}

/// Creates a directory that only its owner, the system and administrators can enter.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    // SAFETY: the path ends in a zero, and the rules outlive the call.
    privately(|rules| checked(unsafe { CreateDirectoryW(wide(path).as_ptr(), rules) }))
}

/// Creates a file, which must not exist yet. It goes with its process, until [`keep_draft`].
///
/// With a mode that lets in nobody but the owner it is private. With any other it inherits its
/// directory's rules, as new files do.
pub(crate) fn create_draft(path: &Path, access: DraftAccess) -> io::Result<File> {
    // In this form the path may be longer than 260 characters.
    let dir = path.parent().unwrap_or(path).canonicalize()?;
    let path = wide(dir.join(path.file_name().unwrap_or_default()));
    let create = |rights: u32, rules: *const SECURITY_ATTRIBUTES| {
        // SAFETY: the path ends in a zero, the rules outlive the call, and a new handle is ours.
        unsafe {
            let handle = CreateFileW(
                path.as_ptr(),
                GENERIC_READ | GENERIC_WRITE | DELETE | rights,
                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                rules,
                CREATE_NEW,
                FILE_ATTRIBUTE_NORMAL,
                null_mut(),
            );
            checked((handle != INVALID_HANDLE_VALUE).into())?;
            Ok(File::from_raw_handle(handle))
        }
    };
    let file = match access {
        DraftAccess::Mode(mode) if mode & !(PRIVATE_MODE | 0o100) != 0 => create(0, null()),
        _ => privately(|rules| create(WRITE_DAC | WRITE_OWNER, rules)),
    }?;
    // A volume that cannot do this only leaves the file behind after a crash.
    let _ = delete_on_close(&file, true);
    Ok(file)
}

/// Lets the file of [`create_draft`] outlast its handle.
pub(crate) fn keep_draft(file: &File) -> io::Result<()> {
    match delete_on_close(file, false) {
        Err(error) if super::is_refusal(&error) => Ok(()),
        outcome => outcome,
    }
}

fn delete_on_close(file: &File, delete: bool) -> io::Result<()> {
    let request = FILE_DISPOSITION_INFO {
        DeleteFile: delete.into(),
    };
    let (place, size) = ((&raw const request).cast(), size_of_val(&request) as u32);
    // SAFETY: the borrow keeps the handle open, and `size` is that of the request.
    checked(unsafe {
        SetFileInformationByHandle(file.as_raw_handle(), FileDispositionInfo, place, size)
    })
}

pub(crate) fn create_unnamed(_dir: &Path, _: DraftAccess) -> Option<File> {
    None
}

lacking! {
    fn link(&File, &Path) -> () = "O_TMPFILE";
}

pub(crate) fn keeps_sync_through_link(_: &File) -> bool {
    false
}
