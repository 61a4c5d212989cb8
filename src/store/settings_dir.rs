//! The directory of `recommend --out`.

use std::fs;
use std::path::Path;

use super::{cannot_write, draft, earlier_release, out_dir, ownership};
use crate::support::checksum;
use crate::support::failure::{Failure, Result};
use crate::support::file_kind::FileKind;

/// Writes `files`, each with its path inside `out`. If any may not be replaced, none is.
pub(crate) fn write_settings(out: &Path, files: &[(String, String)]) -> Result<()> {
    let refuse = |why: String| {
        Failure::input(format!("cannot write the settings into {}", out.display()))
            .why(why)
            .remedy("move that away, or give --out another directory")
    };
    fs::create_dir_all(out).map_err(|error| cannot_write(out, &error))?;
    let _lock = out_dir::lock(out);
    for (name, text) in files {
        let path = out.join(name);
        let folder = path.parent().filter(|folder| *folder != out);
        if let Some(link) = folder.filter(|folder| folder.is_symlink()) {
            return Err(refuse(format!("{} is a link", link.display())));
        }
        // One that already holds the new text has nothing to lose.
        if path.is_symlink() || super::read(&path).as_ref() != Some(text) {
            ownership::may_replace(&path, FileKind::Settings).map_err(refuse)?;
        }
    }
    for (name, text) in files {
        let path = out.join(name);
        fs::create_dir_all(path.parent().unwrap_or(out))
            .and_then(|()| draft(&path, &checksum::added(FileKind::Settings, text)))
            .and_then(|mut draft| draft.put_in_place())
            .map_err(|error| cannot_write(&path, &error))?;
    }
    earlier_release::remove_spent_list(out);
    Ok(())
}
