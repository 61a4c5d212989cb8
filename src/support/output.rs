//! Writing to the terminal.

use std::io::{self, Write};

use crate::support::failure::{Failure, Result};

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
