//! Takes out of a record whatever names a machine, a path or a person, and nothing else.

mod sentence;

use std::collections::BTreeSet;

use crate::Method;
use crate::model::record::{Argument, CommandLine, Kind, Layer, Record};
use crate::support::failure::Result;
use crate::support::names;
use sentence::{MARK, is_absolute_path};

/// Their values are our own vocabulary. Text under any other key, present or future, is searched.
#[rustfmt::skip]
const VOCABULARY: &[&str] = &[
    "answer", "arch", "calls", "code", "default_method", "durability", "ended", "filesystem", "kind",
    "method", "moment", "os", "outcome", "params", "safety", "severity", "source", "standing", "started",
    "status", "target", "tied", "unsettled", "version", "workload", "write_cache", "zfs_sync",
];

/// Mount options whose values name nothing. Nor does a number, `on` or `off`.
#[rustfmt::skip]
const HARMLESS_OPTIONS: &[&str] = &[
    "barrier", "cache", "compress", "compress-force", "data", "data_err", "dax", "discard", "errors",
    "fsync", "fsync_mode", "iocharset", "local_lock", "lookupcache", "mode", "mountproto", "proto", "sec",
    "space_cache", "sync", "vers", "write", "xino",
];

/// The flags whose value is a path or a name, and what stands for it. Other values stay.
const NAMING_FLAGS: &[(&str, &str)] = &[
    ("--baseline", "FILE"),
    ("--bindir", "DIR"),
    ("--label", "NAME"),
    ("--matrix", "FILE"),
    ("--out", "DIR"),
    ("--output", "FILE"),
];

/// What has been taken out of its own field, and sentences may repeat.
#[derive(Default)]
struct Taken {
    /// These go wherever they stand.
    places: Vec<String>,
    /// Of machines, users and runs. Such a name can be one of our own words too.
    names: Vec<String>,
}

/// The names of `built_in_matrices` stay, since they are the same everywhere.
pub(crate) fn redact(record: &mut Record, built_in_matrices: &[&str]) -> Result<()> {
    let mut taken = Taken::default();
    // A field that is a whole path shows where that path ends, even if it has spaces.
    record.edit_texts(|keys, text| {
        let is_whole = keys.contains(&"settings") || keys.last() == Some(&"arguments");
        taken
            .places
            .extend((is_whole && is_absolute_path(text)).then(|| text.to_owned()));
        None
    })?;
    taken.empty_fields(record, built_in_matrices);

    let mut kept: BTreeSet<String> = Method::ALL.iter().map(Method::to_string).collect();
    kept.extend(record.host.drives.iter().map(|drive| drive.name.clone()));
    record.edit_texts(|keys, text| {
        kept.extend(is_vocabulary(keys).then(|| text.to_owned()));
        None
    })?;
    taken.names.retain(|name| !kept.contains(name));

    // Our own sentences never use a bare name, so there an ordinary word such as `data` is ours.
    let is_ordinary = |name: &str| name.chars().all(|letter| letter.is_ascii_lowercase());
    let in_errors = longest_first(taken.places.iter().chain(&taken.names));
    taken.names.retain(|name| !is_ordinary(name));
    let elsewhere = longest_first(taken.places.iter().chain(&taken.names));
    record.edit_texts(|keys, text| match keys.last() {
        _ if is_vocabulary(keys) => None,
        Some(&"flags" | &"libs") => Some(sentence::compiler_flag(text)),
        Some(&"trouble") => Some(sentence::without(text, &in_errors)),
        _ => Some(sentence::without(text, &elsewhere)),
    })
}

/// A layer's settings have keys of the OS's choosing.
fn is_vocabulary(keys: &[&str]) -> bool {
    let is_ours = keys.last().is_some_and(|key| VOCABULARY.contains(key));
    keys.contains(&"params") || (is_ours && !keys.contains(&"settings"))
}

fn longest_first<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    let has_letters = |text: &&String| text.contains(char::is_alphanumeric);
    let mut texts: Vec<String> = texts.filter(has_letters).cloned().collect();
    texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
    texts
}

impl Taken {
    fn empty_fields(&mut self, record: &mut Record, built_in_matrices: &[&str]) {
        let (host, run) = (&mut record.host, &mut record.run);
        record.checksum.clear();
        run.settings_checksums.clear();
        self.names
            .extend(host.hostname.split('.').next().map(str::to_owned));
        // The source of tmpfs or an overlay is only its type, or `none`.
        if [host.filesystem.as_str(), "none"].contains(&host.mount_source.as_str()) {
            host.mount_source.clear();
        }
        let share = host.mount_source.trim_start_matches(['/', '\\']);
        if host.remote || share.contains(':') || host.mount_source.starts_with("//") {
            let server = share.split([':', '/', '\\']).next().unwrap_or_default();
            self.names.extend(
                server
                    .split('@')
                    .filter(|name| name.len() > 1)
                    .map(str::to_owned),
            );
        }
        self.names
            .extend([&mut record.label, &mut host.hostname].map(std::mem::take));
        self.places.extend(
            [&mut host.mount_point, &mut host.mount_source, &mut run.dir].map(std::mem::take),
        );
        let is_built_in = |name: &&str| names::fold(name) == names::fold(&run.matrix);
        // Other commands name their own matrices.
        let is_given = record.kind == Kind::Run;
        if is_given && !run.matrix.is_empty() && !built_in_matrices.iter().any(is_built_in) {
            self.names
                .push(std::mem::replace(&mut run.matrix, MARK.to_owned()));
        }
        let lower = host
            .beneath
            .iter_mut()
            .flat_map(|layer| &mut layer.mount_options);
        let stack = host.stack.iter_mut().flat_map(options_in);
        for option in host.mount_options.iter_mut().chain(lower).chain(stack) {
            *option = self.mount_option(option);
        }
        if let Some(cuts) = &mut record.power_cuts {
            cuts.mount_options = self.mount_options(&cuts.mount_options);
        }
        self.command_line(&mut run.arguments, &run.matrix);
        for link in &mut record.links {
            // Its name can be a database's.
            self.places.extend(
                [&mut link.name, &mut link.dir].map(|it| std::mem::replace(it, MARK.to_owned())),
            );
            if let Some(linked) = &mut link.record {
                self.empty_fields(linked, built_in_matrices);
            }
        }
    }

    fn mount_options(&mut self, list: &str) -> String {
        let options: Vec<String> = list.split(',').map(|it| self.mount_option(it)).collect();
        options.join(",")
    }

    fn mount_option(&mut self, option: &str) -> String {
        let Some((key, value)) = option.split_once('=') else {
            return option.to_owned();
        };
        let is_number = value
            .trim_end_matches(['k', 'm', 'g', 'K', 'M', 'G'])
            .parse::<i64>()
            .is_ok();
        let names_nothing = is_number || ["on", "off"].contains(&value);
        if HARMLESS_OPTIONS.contains(&key)
            || (names_nothing && !["user", "username"].contains(&key))
        {
            return option.to_owned();
        }
        self.places.push(option.to_owned());
        self.names
            .extend((value.len() > 4).then(|| value.to_owned()));
        format!("{key}={MARK}")
    }

    /// Puts a placeholder for each directory and for the value of each naming flag.
    fn command_line(&mut self, line: &mut CommandLine, matrix: &str) {
        for argument in &mut line.arguments {
            match argument {
                Argument::Dir(dir) => "DIR".clone_into(dir),
                Argument::Switch(_) => {}
                Argument::Flag(name, value) | Argument::JoinedFlag(name, value) => {
                    *value = self.flag_value(name, value, matrix);
                }
            }
        }
    }

    fn flag_value(&mut self, flag: &str, value: &str, matrix: &str) -> String {
        match NAMING_FLAGS.iter().find(|(name, _)| *name == flag) {
            Some(("--matrix", _)) if value == matrix => value.to_owned(),
            Some((_, placeholder)) => {
                self.names.push(value.to_owned());
                (*placeholder).to_owned()
            }
            None if flag == "--mount-options" => self.mount_options(value),
            None => value.to_owned(),
        }
    }
}

fn options_in(layer: &mut Layer) -> Vec<&mut String> {
    let below = layer.below.iter_mut().flat_map(options_in);
    layer.options.iter_mut().chain(below).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::synthetic::Synthetic;

    #[test]
    fn the_command_loses_its_paths_and_names_and_keeps_the_rest() {
        let words = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
        for (given, shown) in [
            (
                "run --json data --label=db --matrix quick --time 4s --out x",
                "run --json DIR --label=NAME --matrix quick --time 4s --out DIR",
            ),
            (
                "confirm /d --bindir pg/bin --clients 4,32",
                "confirm DIR --bindir DIR --clients 4,32",
            ),
            (
                "powercut simulate --fs xfs --mount-options=nobarrier,logdev=/dev/x,commit=5",
                "powercut simulate --fs xfs --mount-options=nobarrier,logdev=[redacted],commit=5",
            ),
        ] {
            let mut line = CommandLine::from(words(given));
            Taken::default().command_line(&mut line, "quick");
            assert_eq!(Vec::from(line), words(shown));
        }
    }

    #[test]
    fn a_name_that_is_one_of_our_words_spoils_no_sentence() {
        for name in ["fdatasync", "ext4", "durable", "commit", "a"] {
            let mut machine = Synthetic::new("linux").commits(&[(Method::Fdatasync, 100.0)]);
            machine.record.label = name.to_owned();
            machine.record.host.hostname = name.to_owned();
            let mut record = machine.judged();
            let sentences = |record: &Record| serde_json::json!([record.verdict, record.cells]);
            let before = sentences(&record);
            redact(&mut record, &[]).unwrap();
            assert_eq!(sentences(&record), before, "{name}");
            assert!(record.label.is_empty() && record.host.hostname.is_empty());
        }
    }
}
