//! Files from the releases whose files had no checksum in them. Replacing one gives it a checksum.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::{REPORT_FILE, read};
use crate::model::record::RECORD_FILE;
use crate::support::file_kind::FileKind;

/// Where `recommend --out` listed the checksums of its files.
const LIST_FILE: &str = ".syncprobe-checksums";

/// The last section of a report in text or Markdown has one of these titles.
const LAST_SECTIONS: [&str; 4] = [
    "The machine",
    "The machines",
    "The storage",
    "What the platform has",
];

type Checksums = BTreeMap<String, u32>;

/// The kind of file that `text` is, and whether it is still as it was written.
pub(super) fn recognise(path: &Path, text: &str) -> Option<(FileKind, bool)> {
    match FileKind::of(text) {
        Some(FileKind::Report) if !is_report(text) => None,
        Some(FileKind::Record) => Some((FileKind::Record, true)),
        Some(kind @ (FileKind::Report | FileKind::CheckResult | FileKind::Answers)) => {
            Some((kind, ends_as_ours(text)))
        }
        kind => match listed_checksum(path) {
            Some(listed) => Some((FileKind::Settings, listed == checksum(text))),
            None => (kind == Some(FileKind::Settings)).then_some((FileKind::Settings, false)),
        },
    }
}

/// Removes the list of `recommend --out` once it vouches for no file.
pub(super) fn remove_spent_list(dir: &Path) {
    let vouches = |(name, sum): (String, u32)| {
        read(&dir.join(name)).is_some_and(|text| checksum(&text) == sum)
    };
    if list_in(dir).is_some_and(|list| !list.into_iter().any(vouches)) {
        let _ = fs::remove_file(dir.join(LIST_FILE));
    }
}

fn checksum(text: &str) -> u32 {
    crc32fast::hash(text.as_bytes())
}

fn list_in(dir: &Path) -> Option<Checksums> {
    serde_json::from_str(&read(&dir.join(LIST_FILE))?).ok()
}

/// The report has a copy of the record, which is often moved away to be a baseline.
fn list_of_run(dir: &Path) -> Option<Checksums> {
    [RECORD_FILE, REPORT_FILE].into_iter().find_map(|name| {
        let text = read(&dir.join(name))?;
        let (_, list) = text.split_once("\"settings_checksums\":")?;
        serde_json::Deserializer::from_str(list)
            .into_iter()
            .next()?
            .ok()
    })
}

/// What was noted beside a file of settings when it was written.
fn listed_checksum(path: &Path) -> Option<u32> {
    let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
    let from_above = || {
        let (dir, target) = (folder.parent()?, folder.file_name()?.to_str()?);
        let of_run = (target == "settings").then(|| list_of_run(dir)?.remove(name));
        (of_run.flatten()).or_else(|| list_in(dir)?.remove(&format!("{target}/{name}")))
    };
    (list_in(folder).and_then(|mut list| list.remove(name))).or_else(from_above)
}

/// Someone's own notes can begin as a report does.
fn is_report(text: &str) -> bool {
    let is_last_title = |line: &str| LAST_SECTIONS.contains(&line.trim_start_matches("## "));
    let is_html_or_csv = text.starts_with('<') || text.starts_with("label,");
    is_html_or_csv || text.lines().any(is_last_title)
}

/// Without a checksum, the only edit that shows is something added at the end.
fn ends_as_ours(text: &str) -> bool {
    let mut lines = text.trim_end().lines();
    let (first, last) = (lines.next().unwrap_or(""), lines.last().unwrap_or(""));
    let is_one_of = |starts: &[&str]| starts.iter().any(|start| last.starts_with(start));
    let commas = |line: &str| line.matches(',').count();
    match first.split([' ', ',']).collect::<Vec<_>>()[..] {
        // It has been parsed whole.
        [json, ..] if json.starts_with('{') => true,
        ["<!DOCTYPE", ..] => last == "</html>",
        ["<?xml", ..] => last == "</testsuites>",
        // With that column it is a later release's, less its last row.
        ["label", ..] => commas(last) >= commas(first) && !first.ends_with(",checksum"),
        ["#", "HELP", ..] => is_one_of(&["syncprobe_"]),
        ["result", ..] => is_one_of(&["Result: "]),
        ["/*", ..] => last == "#endif",
        ["#", "Written", ..] => is_one_of(&["set("]),
        ["target", "=", ..] => is_one_of(&[
            "answer =",
            "declared =",
            "links =",
            "reason =",
            "value =",
            "flags =",
            "libs =",
        ]),
        // The columns of its table.
        ["target:", ..] => last.contains("  "),
        ["#", ..] => last == "```" || is_one_of(&["</details>", "Declared: ", "- **Version:"]),
        _ => is_one_of(&[
            "  ",
            "applies only to",
            "Version: ",
            "Verdict: ",
            "Not usable: ",
        ]),
    }
}
