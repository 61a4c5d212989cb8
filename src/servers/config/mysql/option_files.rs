//! The lines of an option file and of those that it includes.
//!
//! The program skips a file that it cannot open in silence, and tells neither where an option came
//! from nor what other groups there are. What each line means is still left to the program.

use std::io;
use std::path::{Path, PathBuf};

use crate::model::config::{Origin, Unseen};
use crate::servers::config::messages;
use crate::support::units::MIB;
use crate::sys;

/// As in the server.
const DEEPEST_INCLUDE: usize = 10;
const MOST_FILES: usize = 10_000;
const MOST_BYTES: u64 = 16 * MIB;

/// An option, from any source.
#[derive(Clone, Debug)]
pub(super) struct Given {
    /// As it was typed, without dashes before it.
    pub key: String,
    pub value: Option<String>,
    pub origin: Origin,
}

impl Given {
    /// With `_` between words, and without what can be put before a name.
    pub fn name(&self) -> String {
        let name = self.key.to_lowercase().replace('-', "_");
        let prefixes = ["loose_", "skip_", "disable_", "enable_"];
        let bare = prefixes
            .iter()
            .fold(name.as_str(), |name, it| name.trim_start_matches(it));
        bare.to_owned()
    }

    /// MariaDB takes any start of a name that is the start of no other.
    pub fn may_set(&self, name: &str) -> bool {
        let own = self.name();
        !own.is_empty() && name.starts_with(&own) && self.key.chars().all(is_in_a_name)
    }

    pub fn as_argument(&self) -> String {
        match &self.value {
            Some(value) => format!("--{}={value}", self.key),
            None => format!("--{}", self.key),
        }
    }
}

fn is_in_a_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_-".contains(letter)
}

pub(super) struct Line {
    /// In lower case.
    pub group: String,
    pub file: PathBuf,
    pub option: Given,
}

#[derive(Default)]
pub(super) struct OptionFiles {
    /// Those that the server starts from.
    pub roots: Vec<PathBuf>,
    /// Every file, with links followed.
    pub files: Vec<PathBuf>,
    pub groups: Vec<String>,
    pub lines: Vec<Line>,
    pub unseen: Vec<Unseen>,
}

impl OptionFiles {
    pub fn starting_from(roots: Vec<PathBuf>) -> Self {
        let mut all = OptionFiles::default();
        roots.iter().for_each(|root| all.include(root, 0));
        OptionFiles { roots, ..all }
    }

    fn include(&mut self, path: &Path, depth: usize) {
        if depth > DEEPEST_INCLUDE {
            return;
        }
        let read = || match path.metadata()? {
            _ if self.files.len() >= MOST_FILES => {
                Err(io::Error::other("there are too many files"))
            }
            file if file.len() > MOST_BYTES => Err(io::Error::other("it is over 16 MiB")),
            // Such as a link to /dev/null, with which a file is switched off.
            file if !file.is_file() => Ok(Vec::new()),
            _ => std::fs::read(path),
        };
        match read() {
            Ok(bytes) => {
                self.files
                    .push(path.canonicalize().unwrap_or(path.to_owned()));
                self.parse(&String::from_utf8_lossy(&bytes), path, depth);
            }
            Err(error) => self.has_not_read("The included file", path, &error),
        }
    }

    fn include_dir(&mut self, dir: &Path, depth: usize) {
        let paths = (dir.read_dir()).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
        let mut paths: Vec<PathBuf> = paths.unwrap_or_else(|error| {
            self.has_not_read("The included directory", dir, &error);
            Vec::new()
        });
        paths.retain(|path| {
            path.extension()
                .is_some_and(|it| sys::OPTION_FILE_ENDINGS.iter().any(|ending| it == *ending))
        });
        paths.sort();
        paths.iter().for_each(|path| self.include(path, depth));
    }

    /// What is not there is the program's to refuse or to pass over.
    fn has_not_read(&mut self, what: &str, path: &Path, error: &io::Error) {
        let unseen = messages::unread(what, path, error);
        if error.kind() != io::ErrorKind::NotFound && !self.unseen.contains(&unseen) {
            self.unseen.push(unseen);
        }
    }

    fn parse(&mut self, text: &str, file: &Path, depth: usize) {
        let mut group = String::new();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            let directive = line.strip_prefix('!').map(str::trim_start);
            if let Some(dir) = directive.and_then(|it| it.strip_prefix("includedir")) {
                self.include_dir(Path::new(dir.trim()), depth + 1);
            } else if let Some(other) = directive.and_then(|it| it.strip_prefix("include")) {
                self.include(Path::new(other.trim()), depth + 1);
            } else if let Some((name, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']'))
            {
                group = name.trim_end().to_lowercase();
                self.groups
                    .extend(Some(group.clone()).filter(|it| !self.groups.contains(it)));
            } else if !line.is_empty() && !line.starts_with(['#', ';', '!']) {
                let line = without_comment(line);
                let (key, value) = line
                    .split_once('=')
                    .map_or((line, None), |(key, value)| (key, Some(value)));
                self.lines.push(Line {
                    group: group.clone(),
                    file: file.to_owned(),
                    option: Given {
                        key: key.trim().to_owned(),
                        value: value.map(unquoted),
                        origin: Origin::Line(format!("{} line {number}", file.display())),
                    },
                });
            }
        }
    }
}

fn without_comment(line: &str) -> &str {
    let (mut quote, mut is_escaped) = (None, false);
    for (at, letter) in line.char_indices() {
        match (letter, quote) {
            ('#', None) => return &line[..at],
            ('"' | '\'', None) => quote = Some(letter),
            (_, Some(open)) if letter == open && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = letter == '\\' && !is_escaped;
    }
    line
}

fn unquoted(value: &str) -> String {
    let value = value.trim();
    let inside = ['"', '\'']
        .iter()
        .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
    let unescaped = |part: &str| {
        let escapes = [
            (r"\n", "\n"),
            (r"\r", "\r"),
            (r"\t", "\t"),
            (r"\s", " "),
            (r"\'", "'"),
            ("\\\"", "\""),
        ];
        escapes
            .iter()
            .fold(part.to_owned(), |part, (from, to)| part.replace(from, to))
    };
    Vec::from_iter(inside.unwrap_or(value).split(r"\\").map(unescaped)).join(r"\")
}
