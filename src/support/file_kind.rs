//! What kind of file a text is: to name one that was given by mistake.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::failure::Failure;
use crate::configure::config::c::WRITTEN_BY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Record,
    /// What `configure` writes, in any format.
    Answers,
    Report,
    /// What `check` writes, in any format.
    CheckResult,
    /// What the audit of a running server writes, in any format.
    AuditResult,
    /// What `trace` writes, in any format.
    TraceResult,
    Settings,
    /// The JSON of `audit`, `compare` or `run --dry-run`.
    OtherOutput,
    Matrix,
    Catalogue,
    FioOutput,
    PgTestFsyncOutput,
    /// Lines of `name = value`, as a database server reads.
    Config,
}

/// The keys that a JSON object of each kind has. The first row that fits holds.
const JSON_KEYS: &[(FileKind, &[&str])] = &[
    (FileKind::Record, &["format", "cells", "verdict"]),
    (
        FileKind::Answers,
        &["target", "default_method", "capabilities"],
    ),
    (FileKind::CheckResult, &["result", "criteria", "notes"]),
    (FileKind::Settings, &["engine", "settings", "details"]),
    (FileKind::AuditResult, &["can_lose_data", "checksum"]),
    (FileKind::TraceResult, &["result", "syncs", "findings"]),
    (FileKind::OtherOutput, &["can_lose_data", "risks"]),
    (FileKind::OtherOutput, &["best", "directories"]),
    (FileKind::OtherOutput, &["cells", "most_bytes_written"]),
];

impl FileKind {
    pub fn of(text: &str) -> Option<Self> {
        let has_line = |start: &str| text.lines().any(|line| line.trim().starts_with(start));
        let keys: BTreeMap<String, IgnoredAny> = serde_json::from_str(text).unwrap_or_default();
        let has_keys = |wanted: &[&str]| wanted.iter().all(|key| keys.contains_key(*key));
        if let Some((kind, _)) = JSON_KEYS.iter().find(|(_, wanted)| has_keys(wanted)) {
            return Some(*kind);
        }
        Some(match () {
            () if is_report(text) => FileKind::Report,
            () if is_check_result(text) => FileKind::CheckResult,
            () if is_answers(text) => FileKind::Answers,
            () if starts_as_settings(text) || text.contains("\"changes_default\"") => {
                FileKind::Settings
            }
            // fio prints its warnings above the JSON.
            () if text.contains("\"fio version\"") || has_line("Run status group ") => {
                FileKind::FioOutput
            }
            () if has_line("Compare file sync methods") => FileKind::PgTestFsyncOutput,
            () if has_line("[[group]]") => FileKind::Matrix,
            () if has_line("[[probe]]") => FileKind::Catalogue,
            () if has_line("[mysqld]") || is_assignments(text) => FileKind::Config,
            () => return None,
        })
    }

    /// To follow "it is".
    pub fn title(self) -> &'static str {
        match self {
            FileKind::Record => "the record of a run",
            FileKind::Answers => "a capability config from `syncprobe configure`",
            FileKind::Report => "a report",
            FileKind::CheckResult => "the output of `syncprobe check`",
            FileKind::AuditResult => "the output of `syncprobe audit`",
            FileKind::TraceResult => "the output of `syncprobe trace`",
            FileKind::Settings => "a file of settings from syncprobe",
            FileKind::OtherOutput => "the JSON output of another syncprobe command",
            FileKind::Matrix => "a matrix file",
            FileKind::Catalogue => "a probe catalogue",
            FileKind::FioOutput => "the output of fio",
            FileKind::PgTestFsyncOutput => "the output of pg_test_fsync",
            FileKind::Config => "a config file",
        }
    }

    /// What a user who holds one probably wants.
    fn remedy(self) -> &'static str {
        match self {
            FileKind::Record => "give it to `syncprobe report`, `recommend` or `check`",
            FileKind::Answers => {
                "`report`, `recommend` and `check` read it as `syncprobe configure --format json` \
                 writes it"
            }
            FileKind::Report
            | FileKind::CheckResult
            | FileKind::Settings
            | FileKind::OtherOutput => "the record that it was made from is the run's result.json",
            FileKind::AuditResult => "nothing reads it back: audit the server again",
            FileKind::TraceResult => {
                "to measure its pattern, give `syncprobe run --matrix` the matrix.toml of `trace --out`"
            }
            FileKind::Matrix => "to measure it, use `syncprobe run DIR --matrix FILE`",
            FileKind::Catalogue => "to answer it, use `syncprobe configure --probes FILE`",
            FileKind::FioOutput | FileKind::PgTestFsyncOutput => {
                "syncprobe reads only its own measurements: make some with `syncprobe run DIR`"
            }
            FileKind::Config => {
                "to see whether a database's config can lose data, use `syncprobe audit FILE`"
            }
        }
    }

    /// `failure` to read `text` as a TOML file of this kind, with its real kind if it has another.
    pub fn expected(self, text: &str, failure: Failure) -> Failure {
        // One of ours with a mistake in it looks like any other config.
        let may_be_this_kind = |kind: FileKind| {
            kind == self || (kind == FileKind::Config && !has_server_settings(text))
        };
        match FileKind::of(text) {
            Some(kind) if !may_be_this_kind(kind) => kind.in_place_of(self.title(), failure),
            _ => failure,
        }
    }

    /// `failure`, explained as a file of this kind in the place of the `wanted` one.
    pub fn in_place_of(self, wanted: &str, failure: Failure) -> Failure {
        failure
            .why(format!("it is {}, not {wanted}", self.title()))
            .remedy(self.remedy())
    }
}

fn is_answers(text: &str) -> bool {
    let mut lines = text.lines();
    let (first, second) = (lines.next().unwrap_or(""), lines.next().unwrap_or(""));
    first.contains(WRITTEN_BY)
        || (first.starts_with("target: ") && second.starts_with("default method: "))
        || (first.starts_with("target = ") && second.starts_with("default_method = "))
}

fn is_check_result(text: &str) -> bool {
    let mut head = text.lines().take(2);
    text.starts_with("# HELP syncprobe_check_")
        || text.starts_with("result       criterion ")
        || head.any(|line| line.starts_with("<testsuites name=\"syncprobe check\""))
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

fn has_server_settings(text: &str) -> bool {
    let names = [
        "[mysqld]",
        "innodb_",
        "wal_",
        "shared_buffers",
        "max_connections",
    ];
    names.iter().any(|name| text.contains(name))
}

/// Whether the first line that is neither a comment nor a section's title sets something.
fn is_assignments(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(['#', ';', '[']));
    let name = first.and_then(|line| Some(line.split_once('=')?.0.trim()));
    name.is_some_and(|name| {
        name.chars()
            .all(|letter| letter.is_alphanumeric() || "_-.".contains(letter))
    })
}
