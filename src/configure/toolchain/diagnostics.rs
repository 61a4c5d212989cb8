//! Reading what compilers, assemblers and linkers print.

use crate::configure::probe::words;

/// `#line` gives these names to the parts of a program, so that a complaint says which it is about.
pub(crate) const QUESTION_FILE: &str = "syncprobe-question-";
pub(crate) const OWN_CODE_FILE: &str = "syncprobe-own-code";

/// What linkers put before the name of a symbol that they cannot find, in lower case.
const BEFORE_MISSING_SYMBOL: &[&str] = &[
    "undefined reference to",
    "undefined symbol:",
    "undefined hidden symbol:",
    "unresolved external symbol",
];
/// What else they say of a program that cannot be linked.
const UNLINKABLE: &[&str] = &[
    "undefined",
    "unresolved",
    "unsatisfied",
    "lnk2019",
    "lnk2001",
    "multiple definition",
    "duplicate symbol",
    "relocation truncated",
    // With `-flto` the linker runs the assembler.
    "<inline asm>",
];
/// The same, of a library.
const NO_LIBRARY: &[&str] = &[
    "cannot find",
    "not found",
    "unable to find",
    "could not open",
    "cannot open",
];
/// What gcc and clang say of an option that they do not take.
const BAD_OPTION: &[&str] = &[
    "error: unrecognized command-line option",
    "error: bad value",
    "error: unknown argument",
    "error: unsupported option",
];
/// A compiler or linker that says one of these did run, and gave up on the program.
const GAVE_UP: &[&str] = &[
    "internal compiler error",
    "frontend command failed",
    "please submit a bug report",
    "error in backend",
    "ld returned",
    "linker command failed",
];
/// Troubles of the machine, which compilers report as if at a line of the program.
const EXHAUSTED: &[&str] = &[
    "no space left",
    "quota exceeded",
    "out of memory",
    "cannot allocate",
    "too many open files",
    "input/output error",
    "permission denied",
    "killed",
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
    pub(crate) is_error: bool,
    pub(crate) message: String,
    /// The warning that this is, or was before it was made an error: `int-conversion`, for one.
    pub(crate) warning: Option<String>,
}

impl Complaint {
    pub(crate) fn says(&self, phrases: &[&str]) -> bool {
        says(&self.message, phrases)
    }

    pub(crate) fn names(&self, identifier: &str) -> bool {
        words(&self.message).any(|word| word == identifier)
    }

    pub(crate) fn is_about_syntax(&self) -> bool {
        let is_about_a_call = self.says(&["arguments to", "argument to"]);
        self.says(SYNTAX) && !is_about_a_call && self.warning.is_none()
    }

    pub(crate) fn misses_a_header(&self) -> bool {
        self.says(&["no such file", "file not found", "cannot open include"])
    }
}

fn says(text: &str, phrases: &[&str]) -> bool {
    let lower = text.to_lowercase();
    phrases.iter().any(|phrase| lower.contains(phrase))
}

/// The output of one run, sorted into complaints about a line and everything else.
#[derive(Default)]
pub(super) struct Diagnostics<'a> {
    pub(super) complaints: Vec<Complaint>,
    other_lines: Vec<&'a str>,
}

impl<'a> Diagnostics<'a> {
    pub(super) fn read(output: &'a str) -> Self {
        let mut read = Diagnostics::default();
        let mut lines = output.lines().peekable();
        while let Some(line) = lines.next() {
            // A line of the program, which may say anything, is shown above a caret.
            if lines
                .next_if(|next| {
                    next.contains('^') && next.trim_matches([' ', '|', '~', '^']).is_empty()
                })
                .is_some()
            {
                continue;
            }
            match located(line) {
                Some((place, "note", message)) => read.follow_note(place, message),
                Some((_, "fatal error", message)) if says(message, EXHAUSTED) => {
                    read.other_lines.push(line);
                }
                // The gold linker words its errors as a compiler does.
                Some((place, severity, message)) if !says(message, BEFORE_MISSING_SYMBOL) => {
                    read.complaints.push(complaint(place, severity, message));
                }
                _ => read.other_lines.push(line),
            }
        }
        read
    }

    /// gcc puts a fault in a macro or an inline function at its definition. The use matters more.
    fn follow_note(&mut self, place: Place, message: &str) {
        let names_the_use = says(message, &["in expansion of macro", "called from here"]);
        if let Some(last) = self.complaints.last_mut()
            && names_the_use
            && !matches!(place, Place::Other { .. })
        {
            last.place = place;
        }
    }

    fn first_saying(&self, phrases: &[&str]) -> Option<&'a str> {
        let mut lines = self.other_lines.iter().copied();
        lines.find(|line| says(line, phrases))
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.first_saying(EXHAUSTED).is_some()
    }

    pub(super) fn gave_up(&self) -> bool {
        self.first_saying(GAVE_UP).is_some()
    }

    pub(super) fn is_unlinkable(&self) -> bool {
        // A wrapper may echo `-fsanitize=undefined` when it fails.
        let lines = self
            .other_lines
            .iter()
            .map(|line| line.replace("=undefined", ""));
        lines.into_iter().any(|line| says(&line, UNLINKABLE))
    }

    pub(super) fn refuses_an_option(&self) -> bool {
        self.first_saying(BAD_OPTION).is_some()
    }

    pub(super) fn misses_a_library(&self) -> bool {
        self.first_saying(NO_LIBRARY).is_some()
    }

    /// As the linker spells them, which may be with an underscore in front.
    pub(super) fn missing_symbols(&self) -> Vec<String> {
        let symbol = |line: &&'a str| {
            let lower = line.to_ascii_lowercase();
            let mut leads = BEFORE_MISSING_SYMBOL.iter();
            let start = leads.find_map(|lead| Some(lower.find(lead)? + lead.len()));
            // Apple's linker says: "_name", referenced from:
            let start = start.or(lower.contains("\", referenced from").then_some(0))?;
            words(&line[start..]).next().map(str::to_owned)
        };
        self.other_lines.iter().filter_map(symbol).collect()
    }

    /// Warnings about no line: those of the linker, and those about the flags.
    pub(super) fn general_warnings(&self) -> Vec<String> {
        let message = |line: &&str| {
            let (_, message) = line.split_once("warning")?;
            Some(message.split_once(": ")?.1.to_owned())
        };
        self.other_lines.iter().filter_map(message).collect()
    }

    /// The line that best says what went wrong, without the paths that differ from run to run.
    pub(super) fn summary(&self) -> String {
        let telling = ["error: ", "unrecognized", "ld: "];
        let line = self
            .first_saying(&telling)
            .or(self.other_lines.first().copied());
        let line = line.unwrap_or_default();
        let message = line.split_once("error: ").filter(|_| !says(line, GAVE_UP));
        let pieces = message.map_or(line, |(_, message)| message).split(' ');
        let pieces: Vec<&str> = pieces
            .filter(|piece| !piece.contains(['/', '\\']))
            .collect();
        without_hints(&pieces.join(" ")).to_owned()
    }
}

/// The parts of `x.c:3:1: error: message` or `x.c(3): fatal error C1083: message`.
fn located(line: &str) -> Option<(Place, &'static str, &str)> {
    // The GNU assembler writes `Error`.
    let severities = [
        "error",
        "fatal error",
        "Error",
        "warning",
        "Warning",
        "note",
    ];
    let found = severities.map(|severity| Some((line.find(&format!(": {severity}"))?, severity)));
    let (end, severity) = found.into_iter().flatten().min()?;
    let (_code, message) = line[end + 2..].split_once(": ")?;
    let place = line[..end].trim_end_matches(')');
    let (rest, last) = place.rsplit_once([':', '(', ','])?;
    let last: usize = last.parse().ok()?;
    let with_column = rest.rsplit_once([':', '(']);
    let with_column = with_column.and_then(|(file, line)| Some((file, line.parse().ok()?)));
    let (file, line) = with_column.unwrap_or((rest, last));
    let file = file.rsplit(['/', '\\']).next()?;
    let place = match file.strip_prefix(QUESTION_FILE).map(str::parse) {
        Some(Ok(number)) => Place::Question { number, line },
        _ if file == OWN_CODE_FILE => Place::OwnCode { line },
        _ => Place::Other {
            file: file.to_owned(),
            line,
        },
    };
    Some((place, severity, message.trim()))
}

fn complaint(place: Place, severity: &str, message: &str) -> Complaint {
    // gcc ends with [-Werror=name], and clang with [-Werror,-Wname].
    let tagged = message
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once(" [-W"));
    let warning = tagged.map(|(_, tag)| {
        let name = tag.trim_start_matches("error=");
        name.trim_start_matches("error,-W").to_owned()
    });
    Complaint {
        place,
        is_error: !severity.eq_ignore_ascii_case("warning"),
        message: without_hints(tagged.map_or(message, |(message, _)| message)).to_owned(),
        warning,
    }
}

/// A guess at what was meant depends on what else is in the program, which no answer may.
fn without_hints(message: &str) -> &str {
    let hints = ["; did you mean", " (first use in this function)"];
    let starts = hints.iter().filter_map(|hint| message.find(hint));
    &message[..starts.min().unwrap_or(message.len())]
}

/// Text without the escape sequences that `-fdiagnostics-color=always` adds.
pub(super) fn uncoloured(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let rest = pieces.filter_map(|piece| piece.split_once(char::is_alphabetic));
    first
        .into_iter()
        .chain(rest.map(|(_, text)| text))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn only_complaint(output: &str) -> Complaint {
        let [complaint] = Diagnostics::read(output).complaints.try_into().unwrap();
        complaint
    }

    #[test]
    fn each_compilers_complaint_is_put_down_to_its_question() {
        for output in [
            "syncprobe-question-7:3:9: error: 'x' undeclared (first use in this function); did you mean 'y'?",
            "syncprobe-question-7:3: fatal error: 'x' undeclared",
            "probe7.c\nC:\\t\\syncprobe-question-7(3): error C2065: 'x' undeclared",
            "syncprobe-question-7(3,9): error: 'x' undeclared",
            "/i/a.h:2:1: error: 'x' undeclared\n/i/b.h:1:1: note: in expansion of macro 'B'\n\
             syncprobe-question-7:3:1: note: in expansion of macro 'A'\n\
             syncprobe-question-2:1:1: note: previous declaration is here",
        ] {
            let complaint = only_complaint(output);
            assert_eq!(complaint.place, Place::Question { number: 7, line: 3 });
            assert_eq!(complaint.message, "'x' undeclared");
        }
    }

    #[test]
    fn a_quoted_line_of_the_program_is_not_read() {
        let output = "a.h:1:2: error: no\n  1 | /* x.c:1: error: out of memory */\n    |  ^~";
        assert_eq!(only_complaint(output).message, "no");
        assert!(!Diagnostics::read(output).is_exhausted());
    }

    #[test]
    fn a_warning_is_known_by_its_name() {
        for tag in ["[-Werror=vla]", "[-Werror,-Wvla]", "[-Wvla]"] {
            let complaint = only_complaint(&format!("a.h:1:2: error: an array {tag}"));
            assert_eq!(complaint.warning.as_deref(), Some("vla"));
            assert_eq!(complaint.message, "an array");
        }
    }

    #[test]
    fn each_linkers_missing_symbol_is_found() {
        for (output, symbol) in [
            ("/t/link/probe7.c:4: undefined reference to `x'", "x"),
            ("probe7.c:4: error: undefined reference to 'x'", "x"),
            (
                "ld.lld-14: error: undefined symbol: x\n>>> referenced by probe7.c:4",
                "x",
            ),
            (
                "p.obj : error LNK2019: unresolved external symbol x referenced in function y",
                "x",
            ),
            (
                "Undefined symbols for architecture arm64:\n  \"_x\", referenced from:",
                "_x",
            ),
        ] {
            let read = Diagnostics::read(output);
            assert!(
                read.is_unlinkable() && read.complaints.is_empty(),
                "{output}"
            );
            assert_eq!(read.missing_symbols(), [symbol]);
        }
    }

    #[test]
    fn a_failure_of_the_tools_is_no_complaint() {
        for output in [
            "",
            "ccache: error: No space left on device",
            "gcc: fatal error: Killed signal terminated program cc1",
            "/t/probe7.c:9:1: internal compiler error: Segmentation fault",
            "/t/probe7.c:9:1: fatal error: error writing to /t/cc.s: No space left on device",
            "wrapper: gcc -fsanitize=undefined /t/probe7.c failed",
        ] {
            let read = Diagnostics::read(output);
            assert!(
                read.complaints.is_empty() && !read.is_unlinkable(),
                "{output}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn no_message_moves_a_complaint(message in "[a-zé:(),0-9 /]{0,30}(: error: x)?", line in 1..9999usize) {
            let output = format!("{OWN_CODE_FILE}:{line}:2: warning: {message}.");
            let complaint = only_complaint(&output);
            prop_assert_eq!(complaint.place, Place::OwnCode { line });
            prop_assert!(!complaint.is_error);
        }
    }
}
