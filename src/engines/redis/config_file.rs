//! What the config file gives at the next start. The server has no way to say that.

use std::path::{Path, PathBuf};

use super::live::{CONFIG_FILE, CONFIG_SET};
use crate::model::config::{Origin, View};
use crate::model::live::{Files, Gap, Part, Snapshot};

const DEFAULTS: &[(&str, &str)] = &[
    ("appendonly", "no"),
    ("appendfsync", "everysec"),
    ("no-appendfsync-on-rewrite", "no"),
];
const STEP_OF_START_S: f64 = 0.01;
const MOST_FILES: usize = 1000;

struct Reader<'a> {
    files: &'a dyn Files,
    view: View,
    /// A `dir` line changes where a later relative path leads.
    working_dir: Option<PathBuf>,
    files_read: usize,
    last_change: f64,
}

/// Without a file nothing is seen, since the server overwrites its own command line.
pub(super) fn read(files: &dyn Files, started: f64, snapshot: &mut Snapshot) {
    let file = PathBuf::from(snapshot.in_force.value(CONFIG_FILE));
    if file.as_os_str().is_empty() {
        return;
    }
    let mut reader = Reader {
        files,
        view: View::default(),
        working_dir: None,
        files_read: 0,
        last_change: 0.0,
    };
    for (name, value) in DEFAULTS {
        reader.view.set(name, value, None);
    }
    if let Err(error) = reader.read(&file) {
        let what = format!(
            "{} and what it includes were not judged: {error}.",
            file.display()
        );
        let remedy = "Mend that, or audit again as the server's user or as root.";
        return snapshot.gaps.push(Gap::new(Part::NextStart, what, remedy));
    }
    let (now, mut next) = (&mut snapshot.in_force, reader.view);
    let was_configured = now.origins_of(CONFIG_FILE).any(|it| *it == CONFIG_SET);
    let was_edited = reader.last_change > started + STEP_OF_START_S;
    for (name, _) in DEFAULTS {
        let value = now.value(name).to_owned();
        if value.is_empty() || value == next.value(name) {
            continue;
        }
        if was_configured {
            now.set(name, value, Some(CONFIG_SET));
        } else if !was_edited {
            // Nothing else is left that could have overridden the file.
            now.set(name, &value, Some(Origin::CommandLine));
            next.set(name, value, Some(Origin::CommandLine));
        }
    }
    snapshot.next_start = Some(next);
}

impl Reader<'_> {
    fn read(&mut self, file: &Path) -> Result<(), String> {
        self.files_read += 1;
        if self.files_read > MOST_FILES {
            return Err(format!("that is over {MOST_FILES} files"));
        }
        let text = self.files.read(file)?;
        if text.starts_with('\u{feff}') || text.contains('\0') {
            return Err("the server refuses a file with a byte-order mark or in UTF-16".to_owned());
        }
        self.last_change = self.last_change.max(self.files.last_change(file)?);
        for (number, line) in (1..).zip(text.lines()) {
            let (name, rest) = line.trim().split_once([' ', '\t']).unwrap_or_default();
            let name = name.trim_matches(['"', '\'']).to_lowercase();
            // Anything after the value, even a comment, keeps the server from starting.
            let value = || match shlex::split(&rest.replace(" #", " x")).as_deref() {
                Some([value]) => Ok(value.clone()),
                _ => Err(format!(
                    "the server refuses {} line {number}",
                    file.display()
                )),
            };
            match name.as_str() {
                "include" => self.include(Path::new(&value()?))?,
                "dir" => {
                    self.working_dir = value().ok().and_then(|it| self.in_full(Path::new(&it)))
                }
                _ if self.view.values.contains_key(&name) => {
                    let origin = Origin::Line(format!("{} line {number}", file.display()));
                    self.view.set(&name, value()?.to_lowercase(), Some(origin));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn in_full(&self, path: &Path) -> Option<PathBuf> {
        match path.has_root() {
            true => Some(path.to_owned()),
            false => Some(self.working_dir.as_ref()?.join(path)),
        }
    }

    fn include(&mut self, path: &Path) -> Result<(), String> {
        let unclear = "an include lacks its full path";
        let path = self.in_full(path).ok_or(unclear)?;
        self.matching(&path)?
            .iter()
            .try_for_each(|file| self.read(file))
    }

    /// In the order of their names. Any part of the path can be a pattern.
    fn matching(&mut self, path: &Path) -> Result<Vec<PathBuf>, String> {
        let has_pattern = path.to_string_lossy().contains(['*', '?', '[']);
        let Some((parent, name)) = path.parent().zip(path.file_name()).filter(|_| has_pattern)
        else {
            return Ok(vec![path.to_owned()]);
        };
        let pattern =
            glob::Pattern::new(&name.to_string_lossy()).map_err(|error| error.to_string())?;
        let as_in_c = glob::MatchOptions {
            require_literal_leading_dot: true,
            ..glob::MatchOptions::new()
        };
        let mut found = Vec::new();
        for dir in self.matching(parent)? {
            let names = self.files.names_in(&dir)?;
            if names.is_empty() {
                continue;
            }
            // A file may have been moved into it.
            self.last_change = self.last_change.max(self.files.last_change(&dir)?);
            let names = names.iter().filter(|it| pattern.matches_with(it, as_in_c));
            found.extend(names.map(|name| dir.join(name)));
        }
        found.sort();
        Ok(found)
    }
}
