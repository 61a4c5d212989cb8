//! The answers, and the forms in which a build takes them.

pub(crate) mod c;
mod rust;

use std::fs;
use std::path::{Path, PathBuf};

use super::answer::Answer;
use super::error::Error;
use super::features::Features;
use super::outcome::Outcome;
use super::probe::Probe;
use super::typed::one_line;

/// What the probes found for the target.
///
/// A probe is looked up by its name, such as `fdatasync` or `sys/epoll.h`, or by its macro. For
/// the kinds that give a number the name is written `sizeof(long)`, `alignof(long)` or
/// `value(O_DSYNC)`.
///
/// ```no_run
/// use syncprobe::configure::{Build, Kind, Probe};
///
/// let config = Build::new().builtin().probe(Probe::new(Kind::Sizeof, "off_t")).run()?;
/// assert_eq!(config.value("sizeof(off_t)"), Some(8));
/// if !config.has("fallocate") {
///     let reason = config.get("fallocate").and_then(|found| found.reason.as_deref());
///     println!("cargo::warning=space will not be reserved: {}", reason.unwrap_or_default());
/// }
/// # Ok::<(), syncprobe::configure::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    pub(super) target: String,
    pub(super) default_method: &'static str,
    pub(crate) probed: Vec<(Probe, Outcome)>,
    /// The words of `LIBS`, with which every probe was linked.
    pub(super) libraries: Vec<String>,
    pub(super) features: Features,
    /// The files that the compiler read, if they were wanted.
    pub(crate) inputs: Vec<PathBuf>,
    pub(super) prefix: String,
    pub(super) out_dir: PathBuf,
}

impl Config {
    /// The triple that the answers are for.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The name of the sync method that is safe on the target, such as `fdatasync`.
    ///
    /// It parses as a [`Method`](crate::Method).
    pub fn default_method(&self) -> &'static str {
        self.default_method
    }

    /// What a probe found, or `None` if there is no such probe.
    pub fn get(&self, name: &str) -> Option<&Outcome> {
        let find =
            |spelt: fn(&Probe) -> String| self.probed.iter().find(|row| spelt(&row.0) == name);
        find(Probe::key)
            .or_else(|| find(Probe::c_macro))
            .map(|(_, outcome)| outcome)
    }

    /// Whether a probe's answer is yes.
    ///
    /// # Panics
    ///
    /// If there is no such probe, so that a misspelt name never passes for a no.
    #[track_caller]
    pub fn has(&self, name: &str) -> bool {
        self.asked(name).is_yes()
    }

    /// The number that a `sizeof`, `alignof` or `value` probe found, if its answer is yes.
    ///
    /// # Panics
    ///
    /// If there is no such probe.
    #[track_caller]
    pub fn value(&self, name: &str) -> Option<i128> {
        self.asked(name).value
    }

    #[track_caller]
    fn asked(&self, name: &str) -> &Outcome {
        match self.get(name) {
            Some(outcome) => outcome,
            None => {
                panic!("no probe has the name or macro `{name}`; a number's is like `sizeof(long)`")
            }
        }
    }

    /// Each probe's name and what it found, in the order given.
    pub fn outcomes(&self) -> impl Iterator<Item = (String, &Outcome)> {
        self.probed
            .iter()
            .map(|(probe, outcome)| (probe.key(), outcome))
    }

    /// Sets a `cfg` for each yes, and declares them all, so that a misspelt one draws a warning.
    ///
    /// Each is its probe's macro in lower case: `have_fdatasync`, `have_sys_epoll_h`. Those of
    /// numbers have a value: `sizeof_long = "8"`.
    pub fn emit_cfgs(&self) {
        for (probe, outcome) in &self.probed {
            let name = probe.c_macro().to_lowercase();
            let values = if probe.kind.has_number() {
                ", values(any())"
            } else {
                ""
            };
            println!("cargo::rustc-check-cfg=cfg({name}{values})");
            match outcome.value {
                Some(value) => println!("cargo::rustc-cfg={name}=\"{value}\""),
                None if outcome.is_yes() => println!("cargo::rustc-cfg={name}"),
                None => {}
            }
        }
    }

    /// Has Cargo link each library that a yes depends on, such as one that `search_libs` found,
    /// and those in `LIBS`.
    pub fn emit_libs(&self) {
        let mut emitted = Vec::new();
        for (_, outcome) in &self.probed {
            for library in &outcome.libs {
                if !emitted.contains(library) {
                    println!("cargo::rustc-link-lib={library}");
                    emitted.push(library.clone());
                }
            }
        }
        for word in &self.libraries {
            match word.split_at_checked(2) {
                Some(("-l", name)) if name.starts_with(|first| first != ':') => {
                    println!("cargo::rustc-link-lib={name}")
                }
                _ => println!("cargo::rustc-link-arg={word}"),
            }
        }
    }

    /// Writes the answers as Rust constants, for `include!`, and gives the file's path.
    ///
    /// A relative `path` starts from `OUT_DIR`. A constant has the same type on every target:
    ///
    /// ```
    /// pub const TARGET: &str = "x86_64-unknown-linux-gnu";
    /// pub const DEFAULT_SYNC_METHOD: &str = "fdatasync";
    /// pub const HAVE_FDATASYNC: bool = true;
    /// pub const SIZEOF_LONG: Option<usize> = Some(8);
    /// pub const VALUE_F_FULLFSYNC: Option<i128> = None;
    /// pub const REASONS: &[(&str, &str)] = &[("value(F_FULLFSYNC)", "not in the headers")];
    /// ```
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn write_rust(&self, path: impl AsRef<Path>) -> Result<PathBuf, Error> {
        self.write(
            path.as_ref(),
            &rust::constants(&self.target, self.default_method, &self.probed),
        )
    }

    /// Writes the answers as a C header like autoconf's `config.h`, and gives the file's path.
    ///
    /// A relative `path` starts from `OUT_DIR`. Include the header before any other, since it sets
    /// the feature macros that the probes were asked with, such as `_GNU_SOURCE`. It leaves yours alone.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn write_header(&self, path: impl AsRef<Path>) -> Result<PathBuf, Error> {
        self.write(path.as_ref(), &self.header())
    }

    /// An unchanged file keeps its timestamp, so that nothing is rebuilt for it.
    pub(crate) fn write(&self, path: &Path, text: &str) -> Result<PathBuf, Error> {
        let path = self.out_dir.join(path);
        if !fs::read(&path).is_ok_and(|present| present == text.as_bytes()) {
            let directory = path.parent().unwrap_or(&self.out_dir);
            let written = fs::create_dir_all(directory).and_then(|()| fs::write(&path, text));
            written.map_err(Error::cannot_write(&path))?;
        }
        Ok(path)
    }

    /// A line for each probe that could not be answered.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (probe, outcome) in &self.probed {
            if let (Answer::Unknown, Some(reason)) = (outcome.answer, &outcome.reason) {
                warnings.push(one_line(&format!(
                    "no answer for `{}`: {reason}",
                    probe.key()
                )));
            }
        }
        warnings
    }
}
