//! Files that are written first, and given their real name afterwards.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::sys::{DraftAccess, PRIVATE_MODE};

fn options(access: DraftAccess) -> std::fs::OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).mode(match access {
        DraftAccess::Private => PRIVATE_MODE,
        DraftAccess::Mode(mode) => mode,
    });
    options
}

/// Creates a file, which must not exist yet.
pub(crate) fn create_draft(path: &Path, access: DraftAccess) -> io::Result<File> {
    #[cfg(target_vendor = "apple")]
    if let (DraftAccess::Private, Some(dir)) = (access, path.parent())
        && let Some(file) = super::access::acl::create_without_inheriting(dir, path)?
    {
        return Ok(file);
    }
    options(access).create_new(true).open(path)
}

/// Nothing removes a named file when its process ends, so there is nothing to call off.
pub(crate) fn keep_draft(_: &File) -> io::Result<()> {
    Ok(())
}

cfg_if::cfg_if! {
    if #[cfg(target_os = "linux")] {
        use std::os::fd::AsRawFd;
        use std::os::unix::fs::MetadataExt;
        use std::path::PathBuf;

        use super::{c_path, checked};

        fn in_proc(file: &File) -> PathBuf {
            format!("/proc/self/fd/{}", file.as_raw_fd()).into()
        }

        /// `O_TMPFILE`: a file in `dir` that goes with its process, unless [`link`] names it.
        pub(crate) fn create_unnamed(dir: &Path, access: DraftAccess) -> Option<File> {
            let file = options(access).custom_flags(libc::O_TMPFILE).open(dir).ok()?;
            in_proc(&file).exists().then_some(file)
        }

        /// Gives such a file a name that is not yet taken.
        pub(crate) fn link(file: &File, path: &Path) -> io::Result<()> {
            let (from, to) = (c_path(&in_proc(file))?, c_path(path)?);
            let (here, follow) = (libc::AT_FDCWD, libc::AT_SYMLINK_FOLLOW);
            // SAFETY: both paths are C strings.
            checked(|| unsafe { libc::linkat(here, from.as_ptr(), here, to.as_ptr(), follow) })
                .map(drop)
        }

        /// Whether a sync made before [`link`] still holds after it: on XFS, and on ext4 with a
        /// journal. Without one the link count stays in memory, and btrfs logs no unnamed file.
        pub(crate) fn keeps_sync_through_link(file: &File) -> bool {
            let is_journalled = || {
                let device = file.metadata().ok()?.dev();
                let (major, minor) = (libc::major(device), libc::minor(device));
                let place = std::fs::read_link(format!("/sys/dev/block/{major}:{minor}")).ok()?;
                let name = place.file_name()?;
                if Path::new("/sys/fs/xfs").join(name).exists() {
                    return Some(true);
                }
                let task = Path::new("/sys/fs/ext4").join(name).join("journal_task");
                Some(std::fs::read_to_string(task).ok()?.trim() != "<none>")
            };
            is_journalled().unwrap_or(false)
        }
    } else {
        pub(crate) fn create_unnamed(_dir: &Path, _: DraftAccess) -> Option<File> {
            None
        }

        pub(crate) fn link(_: &File, _: &Path) -> io::Result<()> {
            Err(crate::sys::absent("O_TMPFILE"))
        }

        pub(crate) fn keeps_sync_through_link(_: &File) -> bool {
            false
        }
    }
}
