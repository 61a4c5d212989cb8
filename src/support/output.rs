//! Writing to the terminal.

use std::io::{self, Write};

use super::failure::{Failure, Result};
use super::text;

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

/// As [`note`], wrapped after `lead`, such as `warning: `.
pub(crate) fn wrapped_note(lead: &str, message: &str) {
    note(&text::hang(lead, message, text::WIDTH));
}
