//! Takes out of a record whatever names a machine, a path or a person.

use serde_json::Value;

use crate::model::record::{Layer, Record};
use crate::support::failure::{Failure, Result};
use crate::support::names;

const MARK: &str = "[redacted]";

/// Their values are our own vocabulary. Text under any other key, present or future, is scrubbed.
#[rustfmt::skip]
const VOCABULARY: &[&str] = &[
    "answer", "arch", "code", "default_method", "durability", "ended", "filesystem", "kind", "method",
    "moment", "os", "outcome", "params", "safety", "severity", "standing", "started", "status", "target",
    "tied", "unsettled", "version", "workload", "write_cache", "zfs_sync",
];

/// Mount options whose values bear on syncing and name nothing. All other values are taken out.
#[rustfmt::skip]
const HARMLESS_OPTIONS: &[&str] = &[
    "allocsize", "barrier", "cache", "commit", "compress", "compress-force", "data", "dax", "discard",
    "errors", "fsync", "fsync_mode", "logbsize", "logbufs", "mode", "proto", "rsize", "size",
    "space_cache", "stripe", "sunit", "swidth", "sync", "vers", "wsize",
];

const HARMLESS_FLAGS: &[&str] = &[
    "--cache",
    "--fs",
    "--max-stall",
    "--max-write",
    "--min-rate",
    "--p99",
    "--pace",
    "--profile",
    "--seed",
    "--time",
];

/// The same on every machine, and remedies name them.
const PUBLIC_PATHS: &[&str] = &["/etc/fstab", "/proc/", "/sys/"];

/// The names of `built_in_matrices` stay, since they are the same everywhere.
pub(crate) fn redact(mut record: Record, built_in_matrices: &[&str]) -> Result<Record> {
    let mut secrets = take_names(&mut record, built_in_matrices);
    secrets.retain(|secret| secret.contains(char::is_alphanumeric));
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));

    // Samples hold no text, and are most of a record.
    let samples: Vec<_> = record
        .cells
        .iter_mut()
        .map(|cell| std::mem::take(&mut cell.samples))
        .collect();
    let failure = |error| Failure::broken("cannot redact the record").why(error);
    let mut tree = serde_json::to_value(&record).map_err(failure)?;
    scrub_tree(&mut tree, &secrets);
    let mut clean: Record = serde_json::from_value(tree).map_err(failure)?;
    for (cell, samples) in clean.cells.iter_mut().zip(samples) {
        cell.samples = samples;
    }
    Ok(clean)
}

/// Empties the fields that hold names, and returns the names, which free text may repeat.
fn take_names(record: &mut Record, built_in_matrices: &[&str]) -> Vec<String> {
    let (host, run) = (&mut record.host, &mut record.run);
    let mut secrets = Vec::new();
    secrets.extend(host.hostname.split('.').next().map(str::to_owned));
    // The source of tmpfs or an overlay is only its type, or `none`.
    if [host.filesystem.as_str(), "none"].contains(&host.mount_source.as_str()) {
        host.mount_source.clear();
    }
    let share = host.mount_source.trim_start_matches(['/', '\\']);
    if host.remote || share.contains(':') || host.mount_source.starts_with("//") {
        let server = share.split([':', '/', '\\']).next().unwrap_or_default();
        secrets.extend(
            server
                .split('@')
                .filter(|name| name.len() > 1)
                .map(str::to_owned),
        );
    }
    let fields = [
        &mut record.label,
        &mut host.hostname,
        &mut host.mount_point,
        &mut host.mount_source,
        &mut run.dir,
    ];
    secrets.extend(fields.map(std::mem::take));
    let is_built_in = built_in_matrices
        .iter()
        .any(|name| names::fold(name) == names::fold(&run.matrix));
    if !run.matrix.is_empty() && !is_built_in {
        secrets.push(std::mem::replace(&mut run.matrix, MARK.to_owned()));
    }
    let layers = host
        .beneath
        .iter_mut()
        .flat_map(|layer| &mut layer.mount_options);
    let stack = host.stack.iter_mut().flat_map(options_in);
    for option in host.mount_options.iter_mut().chain(layers).chain(stack) {
        if let Some((key, value)) = option.split_once('=')
            && !HARMLESS_OPTIONS.contains(&key)
        {
            // Short values such as `0` and `on` are ordinary words elsewhere.
            secrets.extend((value.len() > 4).then(|| value.to_owned()));
            let hidden = format!("{key}={MARK}");
            secrets.push(std::mem::replace(option, hidden));
        }
    }
    run.arguments = arguments(&run.arguments, &run.matrix);
    for link in &mut record.links {
        // Its name can be a database's.
        secrets.extend(
            [&mut link.name, &mut link.dir].map(|it| std::mem::replace(it, MARK.to_owned())),
        );
        if let Some(linked) = &mut link.record {
            secrets.extend(take_names(linked, built_in_matrices));
        }
    }
    secrets
}

fn options_in(layer: &mut Layer) -> Vec<&mut String> {
    let below = layer.below.iter_mut().flat_map(options_in);
    layer.options.iter_mut().chain(below).collect()
}

/// The command with a placeholder for each value that could be a name.
fn arguments(words: &[String], matrix: &str) -> Vec<String> {
    let shown = |flag: &str, value: &str| match flag {
        _ if HARMLESS_FLAGS.contains(&flag) => value.to_owned(),
        "--matrix" if value == matrix => value.to_owned(),
        "--matrix" | "--baseline" => "FILE".to_owned(),
        "--label" => "NAME".to_owned(),
        "--mount-options" => "LIST".to_owned(),
        _ => "DIR".to_owned(),
    };
    let mut previous = "";
    let mut clean = Vec::new();
    for (place, word) in words.iter().enumerate() {
        let is_flag = word.starts_with("--") && !["--", "--label"].contains(&previous);
        clean.push(match word.split_once('=') {
            _ if place == 0 || (place == 1 && previous == "powercut") => word.clone(),
            Some((flag, value)) if is_flag => format!("{flag}={}", shown(flag, value)),
            None if is_flag => word.clone(),
            _ => shown(previous, word),
        });
        previous = word;
    }
    clean
}

fn scrub_tree(tree: &mut Value, secrets: &[String]) {
    match tree {
        Value::String(text) => *text = scrub(text, secrets),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub_tree(item, secrets)),
        Value::Object(fields) => fields
            .iter_mut()
            .filter(|(key, _)| !VOCABULARY.contains(&key.as_str()))
            .for_each(|(_, value)| scrub_tree(value, secrets)),
        _ => {}
    }
}

fn scrub(text: &str, secrets: &[String]) -> String {
    let known = secrets
        .iter()
        .fold(text.to_owned(), |text, secret| without(&text, secret));
    let is_edge = |letter: char| letter.is_whitespace() || "`'\"(),;=".contains(letter);
    let piece = |piece: &str| {
        let word = piece.trim_end_matches(is_edge).trim_end_matches(['.', ':']);
        if is_place(word) {
            MARK.to_owned() + &piece[word.len()..]
        } else {
            piece.to_owned()
        }
    };
    known.split_inclusive(is_edge).map(piece).collect()
}

/// Replaces `secret` wherever it is not just a part of a longer word.
fn without(text: &str, secret: &str) -> String {
    let in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut clean = String::new();
    let mut done = 0;
    for (at, _) in text.match_indices(secret) {
        let end = at + secret.len();
        if !text[..at].ends_with(in_word) && !text[end..].starts_with(in_word) {
            clean.extend([&text[done..at], MARK]);
            done = end;
        }
    }
    clean + &text[done..]
}

/// Whether a word is a path or a network address. `I/O` and `commits/s` are not.
fn is_place(word: &str) -> bool {
    let starts = ["/", "./", "../", "~/"]
        .iter()
        .any(|start| word.starts_with(start));
    let follows_a_secret = word.contains(MARK) && word.contains('/');
    let is_path = (starts && word.len() > 1)
        || follows_a_secret
        || word.contains(":/")
        || word.contains('\\');
    let is_public = PUBLIC_PATHS.iter().any(|public| word.starts_with(public));
    (is_path && !is_public) || word.parse::<std::net::IpAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_names_go_and_the_sentence_stays() {
        let secrets = ["/srv/my data".to_owned(), "db".to_owned()];
        for (text, expected) in [
            (
                "cannot open /srv/my data/wal/1: full.",
                "cannot open [redacted]: full.",
            ),
            (
                "db and db2 use direct I/O at 9 commits/s",
                "[redacted] and db2 use direct I/O at 9 commits/s",
            ),
            (
                r"see `C:\Users\x`, nas:/vol (10.0.0.7)",
                "see `[redacted]`, [redacted] ([redacted])",
            ),
            ("edit /etc/fstab", "edit /etc/fstab"),
        ] {
            assert_eq!(scrub(text, &secrets), expected);
        }
    }

    #[test]
    fn the_command_keeps_its_shape() {
        let words = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
        assert_eq!(
            arguments(
                &words("run data --label=db --matrix quick --time 4s --out x"),
                "quick"
            ),
            words("run DIR --label=NAME --matrix quick --time 4s --out DIR")
        );
    }
}
