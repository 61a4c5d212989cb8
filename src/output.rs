//! Writing to the terminal and to result files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};

pub(crate) const WIDTH: usize = 80;

/// Writes results to standard output. A reader that has gone (`| head`) is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::broken("cannot write to standard output").why(error))
        }
        _ => Ok(()),
    }
}

/// Writes a line of progress or diagnosis. With standard error gone there is nobody to tell.
pub(crate) fn note(text: &str) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Wraps `text` after `lead`, with later lines indented to match. Paths and names stay whole.
pub(crate) fn hang(lead: &str, text: &str, width: usize) -> String {
    let indent = " ".repeat(textwrap::core::display_width(lead));
    let options = textwrap::Options::new(width)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines: Vec<String> = text.lines().map(one_line).collect();
    textwrap::fill(&lines.join("\n"), options)
}

/// User text made safe for one line of a terminal or of a comment.
pub(crate) fn one_line(text: &str) -> String {
    let breaks = |letter: char| letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}');
    text.replace(breaks, " ")
}

/// Replaces `path` so that a reader sees the old contents or the new, never a part.
pub(crate) fn write_file(path: &Path, contents: &[u8]) -> Result<()> {
    replace(path, contents)
        .map_err(|error| unwritable(format!("cannot write {}", path.display()), &error))
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Renaming over a device, a pipe or a link would destroy it.
    if path.symlink_metadata().is_ok_and(|meta| !meta.is_file()) {
        return std::fs::write(path, contents);
    }
    let parent = path.parent().unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new()
        .prefix(".syncprobe-draft-")
        .make_in(parent, |path| std::fs::File::create_new(path))?;
    // No sync: the results may lie on the very storage that has just failed or hung.
    draft.write_all(contents)?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}

/// A failure to write: the user's mistake if the place is wrong, otherwise the storage's fault.
pub(crate) fn unwritable(fact: String, error: &io::Error) -> Failure {
    use io::ErrorKind::*;
    match error.kind() {
        NotFound | PermissionDenied | ReadOnlyFilesystem | NotADirectory | IsADirectory
        | AlreadyExists | InvalidFilename => Failure::input(fact)
            .why(error)
            .remedy("name a place that exists and that you may write to"),
        _ => Failure::broken(fact)
            .why(error)
            .remedy("check the free space and the system log, or write elsewhere"),
    }
}

/// The directory that takes a command's results. Dropped while still empty, it is removed again.
pub(crate) struct OutDir {
    path: PathBuf,
    created: bool,
}

impl OutDir {
    /// Call this before measuring, so that a bad `--out` does not waste a run.
    pub fn create(chosen: Option<&Path>) -> Result<Self> {
        let path = chosen.map_or_else(unused_dated_name, Path::to_owned);
        let out = OutDir {
            created: chosen.is_none() || !path.exists(),
            path,
        };
        std::fs::create_dir_all(&out.path)
            .and_then(|()| tempfile::tempfile_in(&out.path))
            .map_err(|error| {
                let fact = format!("cannot keep results in {}", out.path.display());
                unwritable(fact, &error).remedy("give --out a directory that you may write to")
            })?;
        Ok(out)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for OutDir {
    fn drop(&mut self) {
        if self.created {
            let _ = std::fs::remove_dir(&self.path);
        }
    }
}

fn unused_dated_name() -> PathBuf {
    let stem = jiff::Timestamp::now()
        .strftime("syncprobe-%Y%m%d-%H%M%S")
        .to_string();
    let mut path = PathBuf::from(&stem);
    // Creating it claims the name against a run that starts in the same second.
    for copy in 2.. {
        match std::fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                path = format!("{stem}-{copy}").into();
            }
            _ => break,
        }
    }
    path
}
