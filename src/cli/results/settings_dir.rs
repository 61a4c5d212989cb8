//! The directory of `recommend --out`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::ownership::{self, Content, checksum};
use super::{Draft, cannot_write, out_dir};
use crate::model::record::to_json;
use crate::support::failure::{Failure, Result};

/// The checksum of each file that we wrote, so that one that has been edited is never replaced.
const LIST_FILE: &str = ".syncprobe-checksums";

/// Writes `files`, each with its path inside `out`. If any may not be replaced, none is.
pub(crate) fn write_settings(out: &Path, files: &[(String, String)]) -> Result<()> {
    let refuse = |why: String| {
        Failure::input(format!("cannot write the settings into {}", out.display()))
            .why(why)
            .remedy("move that away, or give --out another directory")
    };
    fs::create_dir_all(out).map_err(|error| cannot_write(out, &error))?;
    let _lock = out_dir::lock(out);
    let list = out.join(LIST_FILE);
    let listed = list.is_file().then(|| ownership::read(&list)).flatten();
    let mut checksums: BTreeMap<String, u32> =
        serde_json::from_str(&listed.unwrap_or_default()).unwrap_or_default();
    for (name, text) in files {
        let path = out.join(name);
        let folder = path.parent().filter(|folder| *folder != out);
        if let Some(link) = folder.filter(|folder| folder.is_symlink()) {
            return Err(refuse(format!("{} is a link", link.display())));
        }
        // One that already holds the new text has nothing to lose, listed or not.
        ownership::may_replace(&path, Content::Listed(Some(checksum(text))))
            .or_else(|_| {
                ownership::may_replace(&path, Content::Listed(checksums.get(name).copied()))
            })
            .map_err(refuse)?;
        checksums.insert(name.clone(), checksum(text));
    }
    let list = (LIST_FILE.to_owned(), to_json(&checksums));
    let draft = |(name, text): &(String, String)| {
        let path = out.join(name);
        fs::create_dir_all(path.parent().unwrap_or(out))
            .and_then(|()| Draft::new(&path, text))
            .map_err(|error| cannot_write(&path, &error))
    };
    let drafts: Vec<Draft> = files
        .iter()
        .chain([&list])
        .map(draft)
        .collect::<Result<_>>()?;
    (drafts.into_iter().try_for_each(Draft::put_in_place))
        .map_err(|error| cannot_write(out, &error))
}
