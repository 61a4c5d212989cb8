//! Writing to the terminal.

use std::io::{self, Write};

use super::failure::{Failure, Result};
use super::text;

/// Writes results for people to standard output.
pub(crate) fn print(text: &str) -> Result<()> {
    print_document(&without_commands(text))
}

/// Writes what a program will read, byte for byte. A reader that has gone (`| head`) is no error.
pub(crate) fn print_document(text: &str) -> Result<()> {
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
    let _ = io::stderr().write_all((without_commands(text) + "\n").as_bytes());
}

/// As [`note`], wrapped after `lead`, such as `warning: `.
pub(crate) fn wrapped_note(lead: &str, message: &str) {
    note(&text::hang(lead, message, text::WIDTH));
}

/// A label or a path can hold what a terminal or a CI server would obey, and wrapping can move it to
/// the start of a line. GitHub takes `::name` there and `##[` anywhere, as do others with their marks.
pub(crate) fn without_commands(text: &str) -> String {
    let harmless = |line: &str| {
        let mut line = text::one_line(line);
        if line.trim_start().starts_with("::") {
            line = line.replacen("::", r"\::", 1);
        }
        let marks = ["##", "##vso", "##teamcity"].into_iter();
        marks.fold(line, |line, mark| {
            line.replace(&format!("{mark}["), &format!(r"{mark}\["))
        })
    };
    text.split('\n')
        .map(harmless)
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_becomes_a_command_and_other_text_is_unchanged() {
        assert_eq!(
            without_commands("a\n  ::error::b\r::c\n###[d] ##vso[e] \x1b[0K\n"),
            "a\n  \\::error::b ::c\n###\\[d] ##vso\\[e]  [0K\n"
        );
        let plain = "## Title\n\n  std::fs [1] at fe80::1\n";
        assert_eq!(without_commands(plain), plain);
    }
}
