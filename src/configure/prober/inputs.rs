//! The files that the answers rest on, so that a build can ask again when one of them changes.

use std::collections::BTreeSet;
use std::path::{self, Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::program;
use super::task::Task;
use crate::configure::error::Error;
use crate::configure::toolchain::Toolchain;

#[derive(Default)]
pub(super) struct Inputs(Mutex<BTreeSet<PathBuf>>);

impl Inputs {
    /// Adds each header that the tasks read, and each file that their commands name.
    pub(super) fn add(&self, toolchain: &Toolchain, tasks: &[Task<'_>]) -> Result<(), Error> {
        let mut contexts = Vec::new();
        for task in tasks {
            if !contexts.contains(&&task.context) {
                contexts.push(&task.context);
            }
        }
        let ours = path::absolute(&toolchain.directory).unwrap_or_default();
        toolchain.jobs.for_each(contexts.len(), &|index| {
            let context = contexts[index];
            let text = toolchain.preprocess_as_far_as_it_can(
                &context.options,
                &program::with_prologue(&context.prelude),
            )?;
            let mut names = toolchain.flags(&context.options);
            names.extend(text.lines().filter_map(marked_file));
            let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            for name in BTreeSet::from_iter(names) {
                let file = whole_path(Path::new(&name));
                if file.is_file() && !file.starts_with(&ours) {
                    files.insert(file);
                }
            }
            Ok(())
        })
    }

    pub(super) fn into_files(self) -> Vec<PathBuf> {
        Vec::from_iter(self.0.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A build tool takes out each `..` by itself, which is wrong after a symbolic link.
fn whole_path(file: &Path) -> PathBuf {
    match file.components().any(|part| part == Component::ParentDir) {
        true => file.canonicalize().unwrap_or_default(),
        false => path::absolute(file).unwrap_or_default(),
    }
}

/// The file in `# 1 "a.h" 3` or `#line 1 "a.h"`, which is escaped as a string in C is.
fn marked_file(line: &str) -> Option<String> {
    let marker = line
        .trim_start()
        .strip_prefix('#')?
        .trim_start_matches("line")
        .trim_start();
    let (_, quoted) = marker
        .strip_prefix(|c: char| c.is_ascii_digit())?
        .split_once('"')?;
    let (mut rest, mut name) = (quoted.rsplit_once('"')?.0.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), 4)
            }
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8(name).ok(),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}
