//! Whether a file that is in our way is one that syncprobe wrote.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::configure::config::WRITTEN_BY;
use crate::model::record::Build;
use crate::model::record::MAX_RECORD_BYTES;
use crate::support::input;

/// A report embeds its records, and can merge many.
const LONGEST_FILE: u64 = 4 * MAX_RECORD_BYTES;

/// What is about to be written.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Record,
    Report,
    /// The answers of `configure`.
    Config,
    /// With the checksum that the record beside it gives for the present file, if it gives one.
    Settings(Option<u32>),
}

/// What a record of any format has.
#[derive(Deserialize)]
struct AnyRecord {
    #[serde(rename = "format")]
    _format: u64,
    #[serde(rename = "cells")]
    _cells: IgnoredAny,
    #[serde(rename = "verdict")]
    _verdict: IgnoredAny,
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

fn read(path: &Path) -> Option<String> {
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
    let is_record = serde_json::from_str::<AnyRecord>(&text).is_ok();
    match content {
        Content::Record if is_record => Ok(()),
        _ if is_record => Err(format!("{name} is a record, which would be lost")),
        Content::Report if is_report(&text) => Ok(()),
        Content::Config if is_config(&text) => Ok(()),
        Content::Settings(Some(expected)) if checksum(&text) == expected => Ok(()),
        Content::Settings(None) if starts_as_settings(&text) => Ok(()),
        Content::Settings(_) if starts_as_settings(&text) => {
            Err(format!("{name} has been changed since syncprobe wrote it"))
        }
        _ => Err(format!(
            "{name} is already there, and syncprobe did not write it"
        )),
    }
}

fn is_config(text: &str) -> bool {
    let mut lines = text.lines();
    let first = lines.next().unwrap_or_default();
    first.contains(WRITTEN_BY)
        || (first.starts_with("target: ")
            && lines
                .next()
                .is_some_and(|line| line.starts_with("default method: ")))
        || serde_json::from_str::<Build>(text).is_ok()
        || toml::from_str::<Build>(text).is_ok()
}

/// By how each format starts.
fn is_report(text: &str) -> bool {
    let mut head = text.lines().take(16);
    let starts_as = |start: &str| text.trim_start().starts_with(start);
    (starts_as("<!DOCTYPE html>") && head.any(|line| line.starts_with("<title>syncprobe: ")))
        || (starts_as("syncprobe:") && head.any(|line| line.starts_with("==========")))
        || starts_as("# syncprobe: ")
        || starts_as("label,started,target,os,")
}

/// Ours say where they are from in their first paragraph, and a config that has had them
/// appended does not.
fn starts_as_settings(text: &str) -> bool {
    let is_comment = |line: &&str| line.starts_with('#') || line.starts_with("--");
    let opening = text
        .lines()
        .take_while(is_comment)
        .flat_map(|line| line.split_whitespace().skip(1));
    opening
        .collect::<Vec<_>>()
        .join(" ")
        .contains(", from syncprobe.")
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
                    assert!(
                        is_report(&report::draw(records, format).unwrap()),
                        "{format:?}"
                    );
                }
            }
            for settings in records
                .iter()
                .flat_map(|record| advice::for_every_engine(record).unwrap())
            {
                assert!(starts_as_settings(&settings.text), "{}", settings.text);
                assert!(!starts_as_settings(&format!(
                    "# Mine\nport = 1\n{}",
                    settings.text
                )));
            }
        }
    }
}
