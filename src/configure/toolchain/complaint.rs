//! One error or warning at a line, as gcc, clang, cl or an assembler prints it.

use super::{Severity, cl_codes};
use crate::configure::probe::words;

/// `#line` gives these names to the parts of a program, so that a complaint says which it is about.
pub(crate) const QUESTION_FILE: &str = "syncprobe-question-";
pub(crate) const OWN_CODE_FILE: &str = "syncprobe-own-code";

/// The GNU assembler writes these with a capital.
const SEVERITIES: &[(&str, Severity)] = &[
    (": error", Severity::Error),
    (": Error", Severity::Assembler),
    (": sorry", Severity::Error),
    (": fatal error", Severity::Fatal),
    (": warning", Severity::Warning),
    (": Warning", Severity::Warning),
    (": note", Severity::Note),
];
/// After one of these the compiler may misread, or skip, what follows.
const SYNTAX: &[&str] = &[
    "expected ",
    "syntax error",
    "missing terminating",
    "stray '",
    "unterminated",
    "extraneous ",
    "invalid preprocessing directive",
    "invalid suffix",
    "without #if",
    "#include expects",
    "function definition is not allowed",
    "invalid storage class for function",
];
/// These may go on to say "expected" too.
const NOT_SYNTAX: &[&str] = &[
    "arguments to",
    "argument to",
    "#error",
    "static assert",
    "static_assert failed",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Question {
        number: usize,
        line: usize,
    },
    OwnCode {
        line: usize,
    },
    /// In a header, or in what the assembler was given. `file` has no directory.
    Other {
        file: String,
        line: usize,
    },
}

/// An error or a warning at a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Complaint {
    pub(crate) place: Place,
    pub(super) severity: Severity,
    pub(crate) message: String,
    /// The warning that this is, or was before it was made an error: `int-conversion`, for one.
    pub(crate) warning: Option<String>,
    /// The number after the `C`, if it is from Microsoft's `cl`.
    pub(crate) code: Option<u16>,
}

impl Complaint {
    fn new(place: Place, severity: Severity, code: Option<u16>, message: &str) -> Self {
        // gcc ends with [-Werror=name], and clang with [-Werror,-Wname].
        let tagged = message
            .strip_suffix(']')
            .and_then(|rest| rest.rsplit_once(" [-W"));
        let (message, warning) = match tagged {
            Some((message, tag)) => {
                let name = tag
                    .trim_start_matches("error=")
                    .trim_start_matches("error,-W");
                (message, Some(name.to_owned()))
            }
            None => (message, code.and_then(cl_codes::warning)),
        };
        Complaint {
            place,
            severity,
            message: without_hints(message).to_owned(),
            warning,
            code,
        }
    }

    /// The same, as gcc would word it once it is known to be for want of the type `name`.
    pub(crate) fn as_unknown_type(&self, name: &str) -> Self {
        Complaint::new(
            self.place.clone(),
            self.severity,
            None,
            &format!("unknown type name '{name}'"),
        )
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity != Severity::Warning
    }

    pub(crate) fn says(&self, phrases: &[&str]) -> bool {
        says(&self.message, phrases) || says(self.meaning(), phrases)
    }

    fn meaning(&self) -> &'static str {
        self.code.map_or("", cl_codes::meaning)
    }

    pub(crate) fn names(&self, identifier: &str) -> bool {
        words(&self.message).contains(&identifier)
    }

    pub(crate) fn is_about_syntax(&self) -> bool {
        if !self.meaning().is_empty() {
            return self.meaning() == cl_codes::SYNTAX_ERROR;
        }
        self.says(SYNTAX)
            && !self.says(NOT_SYNTAX)
            && self.warning.is_none()
            && !self.is_from_the_assembler()
    }

    pub(crate) fn is_from_the_assembler(&self) -> bool {
        self.severity == Severity::Assembler
    }

    /// Whether it refuses an instruction, which no other arguments or optimiser would mend.
    pub(crate) fn needs_another_processor(&self) -> bool {
        self.is_from_the_assembler()
            || self.says(&["target specific option", "target feature", "isa option"])
    }

    pub(crate) fn misses_a_header(&self) -> bool {
        self.says(&["no such file", "file not found", "cannot open include"])
    }
}

pub(super) fn says(text: &str, phrases: &[&str]) -> bool {
    let lower = text.to_lowercase();
    phrases.iter().any(|phrase| lower.contains(phrase))
}

/// The place, severity and message of `x.c:3:1: error: message`.
fn parts(text: &str) -> Option<(&str, Severity, &str)> {
    let (mut end, mut severity) = (text.len(), None);
    for &(word, meaning) in SEVERITIES {
        if let Some(start) = text[..end].find(word) {
            (end, severity) = (start, Some(meaning));
        }
    }
    Some((
        &text[..end],
        severity?,
        text.get(end + 2..)?.split_once(": ")?.1,
    ))
}

/// The complaint or note in a line of output, if it is about a line of the program.
pub(super) fn located(text: &str) -> Option<Complaint> {
    let (place, severity, code, message) = match (cl_codes::parts(text), parts(text)) {
        // Whichever starts first, since a message may quote anything.
        (Some((place, severity, code, message)), other)
            if other.is_none_or(|other| other.0.len() > place.len()) =>
        {
            (place, severity, Some(code), message)
        }
        (_, other) => other.map(|(place, severity, message)| (place, severity, None, message))?,
    };
    let (file, line) = match place {
        // gcc puts a fault in a `-D` macro there, with no line. A warning there is about the flags.
        "<command-line>" | "<built-in>" if severity == Severity::Error => (place, 0),
        _ => before_a_number(place.trim_end_matches(')'))?,
    };
    // That may have been the column.
    let (file, line) = before_a_number(file).unwrap_or((file, line));
    let file = file
        .rsplit_once(&['/', '\\'][..])
        .map_or(file, |(_, name)| name);
    let place = match file.strip_prefix(QUESTION_FILE).map(str::parse) {
        Some(Ok(number)) => Place::Question { number, line },
        _ if file == OWN_CODE_FILE => Place::OwnCode { line },
        _ => Place::Other {
            file: file.to_owned(),
            line,
        },
    };
    Some(Complaint::new(place, severity, code, message.trim()))
}

fn before_a_number(text: &str) -> Option<(&str, usize)> {
    let (rest, number) = text.rsplit_once(&[':', '(', ','][..])?;
    Some((rest, number.parse().ok()?))
}

/// A guess at what was meant depends on what else is in the program, which no answer may.
pub(super) fn without_hints(mut message: &str) -> &str {
    for hint in ["; did you mean", " (first use in this function)"] {
        message = message
            .split_once(hint)
            .map_or(message, |(before, _)| before);
    }
    message
}
