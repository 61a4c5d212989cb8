//! Which paths a trace judges: those under its directory that are not excluded.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::support::failure::{Failure, Result};

#[derive(Clone)]
pub(crate) struct Scope {
    /// With no symbolic link in it.
    dir: PathBuf,
    /// As [`shown`] gives it, with no `/` at its end.
    prefix: String,
    /// Each with whether it starts at the directory. If not, it is for a name at any depth.
    excluded: Vec<(Pattern, bool)>,
}

/// A path as text.
pub(super) fn shown(path: &[u8]) -> String {
    let mut text = String::with_capacity(path.len());
    for chunk in path.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    text
}

pub(super) fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

impl Scope {
    pub fn new(typed: &Path, excluded: &[String]) -> Result<Self> {
        let dir = (typed.read_dir().and_then(|_| typed.canonicalize())).map_err(|error| {
            Failure::input(format!("cannot watch {}", typed.display()))
                .why(error)
                .remedy("name the directory that the program keeps its data in; create it if it is missing")
        })?;
        let mut scope = Scope::all_of(dir);
        for text in excluded {
            scope.exclude(text, typed)?;
        }
        Ok(scope)
    }

    pub(super) fn all_of(dir: PathBuf) -> Self {
        Scope {
            prefix: shown(bytes_of(&dir)).trim_end_matches('/').to_owned(),
            dir,
            excluded: Vec::new(),
        }
    }

    fn exclude(&mut self, text: &str, typed_dir: &Path) -> Result<()> {
        let refuse = |why: &str| {
            Failure::input(format!("cannot exclude `{text}`"))
                .why(why)
                .remedy("give a name such as LOCK, a pattern such as '*.log', or a path under DIR")
        };
        // Completion in a shell gives the path with DIR before it.
        let starts = [&self.dir, typed_dir, Path::new(".")];
        let within = starts.map(|start| Path::new(text).strip_prefix(start).ok());
        let whole = Some(Path::new(text)).filter(|path| !path.has_root());
        let readings = Vec::from_iter(within.into_iter().flatten().chain(whole));
        if readings.is_empty() {
            return Err(refuse("it is not under the directory"));
        }
        for reading in readings {
            let pattern = reading.to_string_lossy();
            let pattern =
                Pattern::new(pattern.trim_end_matches('/')).map_err(|it| refuse(it.msg))?;
            self.excluded
                .push((pattern, text.trim_end_matches('/').contains('/')));
        }
        Ok(())
    }

    /// Leaves out a file that is ours and not the program's.
    pub fn exclude_file(&mut self, file: &Path) {
        let path = shown(bytes_of(&file.canonicalize().unwrap_or_default()));
        let pattern = self
            .relative(&path)
            .and_then(|it| Pattern::new(&Pattern::escape(it)).ok());
        self.excluded.extend(pattern.map(|pattern| (pattern, true)));
    }

    pub(super) fn dir(&self) -> &Path {
        &self.dir
    }

    fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        match path.strip_prefix(&self.prefix)? {
            "" => Some(""),
            rest => rest.strip_prefix('/'),
        }
    }

    /// Whether it is the directory or under it, excluded or not.
    pub(super) fn contains(&self, path: &str) -> bool {
        self.relative(path).is_some()
    }

    pub(super) fn judges(&self, path: &str) -> bool {
        self.relative(path).is_some_and(|path| !self.excludes(path))
    }

    /// Excluding a directory excludes all that is in it.
    fn excludes(&self, relative: &str) -> bool {
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let ends = relative
            .match_indices('/')
            .map(|(end, _)| end)
            .chain([relative.len()]);
        ends.map(|end| &relative[..end])
            .filter(|path| !path.is_empty())
            .any(|path| {
                let name = path.rsplit('/').next().unwrap_or(path);
                self.excluded.iter().any(|(pattern, is_anchored)| {
                    let text = if *is_anchored { path } else { name };
                    pattern.as_str() == text || pattern.matches_with(text, options)
                })
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_excluded_at_any_depth_and_a_path_only_where_it_leads() {
        let dir = "/watched";
        let excluding = |pattern: &str| {
            let mut scope = Scope::all_of(dir.into());
            scope.exclude(pattern, Path::new("typed")).map(|()| scope)
        };
        for (pattern, excluded, judged) in [
            ("*.log", "a/b.log", "a/b.log.1"),
            ("logs/", "a/logs/x", "a/logs2/x"),
            ("./LOCK", "LOCK", "a/LOCK"),
            ("a/*", "a/b/c", "b/a/c"),
            ("a[1]", "a[1]", "a2"),
            ("/watched/a", "a/b", "b/a"),
            ("typed/a", "a/b", "b/a"),
        ] {
            let scope = excluding(pattern).unwrap();
            assert!(!scope.judges(&format!("{dir}/{excluded}")), "{pattern}");
            assert!(scope.judges(&format!("{dir}/{judged}")), "{pattern}");
            assert!(scope.judges(dir) && !scope.judges(&format!("{dir}2/x")));
        }
        for wrong in ["/elsewhere", "a["] {
            assert!(excluding(wrong).is_err());
        }
    }
}
