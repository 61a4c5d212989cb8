//! Whether a file that is in our way is one that syncprobe wrote, and nobody has changed.

use std::io;
use std::path::Path;

use super::{earlier_release, read};
use crate::support::checksum;
use crate::support::file_kind::FileKind;

/// Whether a file of the `wanted` kind may take the place of what is at `path`. The error says why not.
pub(super) fn may_replace(path: &Path, wanted: FileKind) -> Result<(), String> {
    let refuse = |why: &str| Err(format!("{} {why}", path.display()));
    match path.symlink_metadata() {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            return Ok(());
        }
        Err(error) => return refuse(&format!("cannot be examined: {error}")),
        Ok(meta) if meta.is_symlink() => {
            return refuse("is a link, and syncprobe never writes through one");
        }
        Ok(meta) if meta.is_dir() => return refuse("is a directory"),
        Ok(meta) if !meta.is_file() => return refuse("is not a file"),
        // As `mktemp` leaves it, with nothing to lose.
        Ok(meta) if meta.len() == 0 => return Ok(()),
        Ok(_) => {}
    }
    if let Err(error) = std::fs::File::open(path) {
        return refuse(&format!("cannot be read to see who wrote it: {error}"));
    }
    let text = read(path).unwrap_or_default();
    let found = match checksum::find(&text) {
        Some(found) => Some((found.kind, found.is_unchanged)),
        None => earlier_release::recognise(path, &text),
    };
    match found {
        None => refuse("is already there, and syncprobe did not write it"),
        Some((kind, true)) if kind == wanted => Ok(()),
        Some((kind, false)) if kind == wanted => {
            refuse("has been changed since syncprobe wrote it")
        }
        Some((FileKind::Record, _)) => refuse("is a record, which would be lost"),
        Some((kind, _)) => refuse(&format!("is {}, which would be lost", kind.title())),
    }
}
