//! Whether a file that is in our way is one that syncprobe wrote.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::Deserialize;

use crate::model::record::MAX_RECORD_BYTES;
use crate::support::file_kind::FileKind;
use crate::support::input;

/// A report embeds its records, and can merge many.
const LONGEST_FILE: u64 = 4 * MAX_RECORD_BYTES;

/// What is about to be written.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Record,
    Report,
    CheckResult,
    /// The answers of `configure`.
    Config,
    /// With the checksum that the record beside it gives for the present file, if it gives one.
    Settings(Option<u32>),
    /// A file of `recommend --out`, with its checksum if the list beside it has one.
    Listed(Option<u32>),
}

/// A record of any format.
#[derive(Deserialize)]
struct AnyRecord {
    #[serde(default)]
    run: Run,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Run {
    settings_checksums: BTreeMap<String, u32>,
}

pub(crate) fn checksum(text: &str) -> u32 {
    crc32fast::hash(text.as_bytes())
}

/// Empty if there is no record at `path`, or it lists none.
pub(super) fn settings_checksums(path: &Path) -> BTreeMap<String, u32> {
    let text = path.is_file().then(|| read(path)).flatten();
    let record = text.and_then(|text| serde_json::from_str::<AnyRecord>(&text).ok());
    record
        .map(|record| record.run.settings_checksums)
        .unwrap_or_default()
}

pub(super) fn read(path: &Path) -> Option<String> {
    input::read_text(path, "file", LONGEST_FILE).ok()
}

/// The error says why not.
pub(super) fn may_replace(path: &Path, content: Content) -> Result<(), String> {
    let name = path.display();
    match path.symlink_metadata() {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            return Ok(());
        }
        Err(error) => return Err(format!("{name}: {error}")),
        Ok(meta) if meta.is_symlink() => {
            return Err(format!(
                "{name} is a link, and syncprobe never writes through one"
            ));
        }
        Ok(meta) if meta.is_dir() => return Err(format!("{name} is a directory")),
        Ok(meta) if !meta.is_file() => return Err(format!("{name} is not a file")),
        // As `mktemp` leaves it, with nothing to lose.
        Ok(meta) if meta.len() == 0 => return Ok(()),
        Ok(_) => {}
    }
    let text = read(path).unwrap_or_default();
    match (content, FileKind::of(&text)) {
        (Content::Record, Some(FileKind::Record))
        | (Content::Report, Some(FileKind::Report))
        | (Content::CheckResult, Some(FileKind::CheckResult))
        | (Content::Config, Some(FileKind::Answers))
        | (Content::Settings(None), Some(FileKind::Settings)) => Ok(()),
        (_, Some(FileKind::Record)) => Err(format!("{name} is a record, which would be lost")),
        (Content::Settings(Some(expected)) | Content::Listed(Some(expected)), _)
            if checksum(&text) == expected =>
        {
            Ok(())
        }
        (Content::Settings(_), Some(FileKind::Settings)) | (Content::Listed(Some(_)), _) => {
            Err(format!("{name} has been changed since syncprobe wrote it"))
        }
        (_, Some(kind @ (FileKind::Report | FileKind::Answers | FileKind::CheckResult))) => {
            Err(format!("{name} is {}, which would be lost", kind.title()))
        }
        _ => Err(format!(
            "{name} is already there, and syncprobe did not write it"
        )),
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;
    use crate::judge::advice;
    use crate::model::record::synthetic::Synthetic;
    use crate::{Method, report};

    #[test]
    fn all_that_we_write_is_recognised_whatever_the_label_and_verdict() {
        for (label, filesystem) in [
            ("db".to_owned(), "ext4"),
            ("x".repeat(200), "tmpfs"),
            ("a b ".repeat(50), "nfs4"),
        ] {
            let mut machine = Synthetic::new("linux").commits(&[(Method::Fdatasync, 100.0)]);
            (machine.record.label, machine.record.host.filesystem) = (label, filesystem.to_owned());
            let records = [machine.judged(), Synthetic::new("macos").judged()];
            for &format in report::Format::value_variants() {
                for records in [&records[..1], &records[..]] {
                    let kind = FileKind::of(&report::draw(records, format).unwrap());
                    assert_eq!(kind, Some(FileKind::Report), "{format:?}");
                }
            }
            for settings in records
                .iter()
                .flat_map(|record| advice::for_every_engine(record).unwrap())
            {
                let text = settings.text;
                assert_eq!(FileKind::of(&text), Some(FileKind::Settings), "{text}");
                let appended = format!("# Mine\nport = 1\n{text}");
                assert_eq!(FileKind::of(&appended), Some(FileKind::Config));
            }
        }
    }
}
