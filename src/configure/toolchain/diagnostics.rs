//! What the whole output of a compiler, an assembler or a linker says.

use super::Severity;
use super::cl_codes::TOO_MANY_ERRORS;
use super::complaint::{Complaint, Place, located, says, without_hints};
use crate::configure::probe::words;

/// What linkers put before the name of a symbol that they cannot find, in lower case.
const BEFORE_MISSING_SYMBOL: &[&str] = &[
    "undefined reference to",
    "undefined symbol:",
    "undefined hidden symbol:",
    "unresolved external symbol",
];
/// What else they say of a program that cannot be linked.
const UNLINKABLE: &[&str] = &[
    "undefined reference",
    "undefined symbol",
    "undefined hidden symbol",
    "symbol referencing errors",
    "unresolved",
    "unsatisfied",
    // Microsoft's linker, in any language: a symbol is missing, there is no `main`, or one is there twice.
    "lnk2019",
    "lnk2001",
    "lnk1561",
    "lnk2005",
    // The same `main`, as lld-link misses it.
    "subsystem must be defined",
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
    "lnk1104",
    "lnk1181",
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
    "killed signal",
    "[killed]",
    "command: killed",
];
/// The output of one run, sorted into complaints about a line and everything else.
#[derive(Default)]
pub(super) struct Diagnostics<'a> {
    pub(super) complaints: Vec<Complaint>,
    other_lines: Vec<&'a str>,
}

impl<'a> Diagnostics<'a> {
    pub(super) fn read(output: &'a str) -> Self {
        let mut read = Diagnostics::default();
        let mut lines: Vec<&str> = Vec::new();
        for line in output.lines() {
            // A line of the program, which may say anything, is shown above a caret.
            if line.contains('^') && line.chars().all(|c| " |~^".contains(c)) {
                lines.pop();
            } else {
                lines.push(line);
            }
        }
        for &line in &lines {
            match located(line) {
                Some(note) if note.severity == Severity::Note => {
                    read.follow_note(note.place, &note.message)
                }
                Some(fatal)
                    if fatal.severity == Severity::Fatal
                        && (fatal.says(EXHAUSTED) || fatal.code == Some(TOO_MANY_ERRORS)) =>
                {
                    read.other_lines.push(line);
                }
                // The gold linker words its errors as a compiler does.
                Some(complaint) if !complaint.says(BEFORE_MISSING_SYMBOL) => {
                    read.complaints.push(complaint)
                }
                _ => read.other_lines.push(line),
            }
        }
        read
    }

    fn follow_note(&mut self, place: Place, message: &str) {
        let Some(last) = self.complaints.last_mut() else {
            return;
        };
        // gcc puts a fault in a macro or an inline function at its definition. The use matters more.
        let names_the_use = says(message, &["in expansion of macro", "called from here"]);
        if names_the_use && !matches!(place, Place::Other { .. }) {
            last.place = place;
        }
        // Only this tells an error of clang's assembler from one of its own.
        if last.is_error() && says(message, &["instantiated into assembly"]) {
            last.severity = Severity::Assembler;
        }
    }

    fn first_saying(&self, phrases: &[&str]) -> Option<&'a str> {
        self.other_lines
            .iter()
            .find(|line| says(line, phrases))
            .copied()
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.first_saying(EXHAUSTED).is_some()
    }

    pub(super) fn gave_up(&self) -> bool {
        self.first_saying(GAVE_UP).is_some()
    }

    pub(super) fn is_unlinkable(&self) -> bool {
        self.first_saying(UNLINKABLE).is_some()
    }

    pub(super) fn has_a_general_error(&self) -> bool {
        self.first_saying(&["error: "]).is_some()
    }

    pub(super) fn refuses_an_option(&self) -> bool {
        self.first_saying(BAD_OPTION).is_some()
    }

    pub(super) fn misses_a_library(&self) -> bool {
        self.first_saying(NO_LIBRARY).is_some()
    }

    /// As the linker spells them, which may be with an underscore in front.
    pub(super) fn missing_symbols(&self) -> Vec<String> {
        let mut symbols = Vec::new();
        for line in &self.other_lines {
            let lower = line.to_ascii_lowercase();
            // Apple's linker says: "_name", referenced from:
            let mut start = lower.contains("\", referenced from").then_some(0);
            for lead in BEFORE_MISSING_SYMBOL {
                start = lower.find(lead).map(|at| at + lead.len()).or(start);
            }
            if let Some(symbol) = words(&line[start.unwrap_or(line.len())..]).first() {
                symbols.push((*symbol).to_owned());
            }
        }
        symbols
    }

    /// Warnings about no line: those of the linker, and those about the flags.
    pub(super) fn general_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for line in &self.other_lines {
            if let Some((_, rest)) = line.split_once("warning")
                && let Some((_code, message)) = rest.split_once(": ")
            {
                warnings.push(message.to_owned());
            }
        }
        warnings
    }

    /// The line that best says what went wrong, without the paths that differ from run to run.
    pub(super) fn summary(&self) -> String {
        let telling = self.first_saying(&["error: ", "unrecognized", "ld: "]);
        let line = telling.or(self.first_saying(&[""])).unwrap_or_default();
        let message = line.split_once("error: ").filter(|_| !says(line, GAVE_UP));
        let mut summary = String::new();
        for piece in message.map_or(line, |(_, message)| message).split(' ') {
            if !piece.contains('/') && !piece.contains('\\') {
                summary = summary + piece + " ";
            }
        }
        without_hints(summary.trim_end()).to_owned()
    }
}

/// A function that the linker says will always fail, other than the C library's own helpers.
pub(super) fn stub(output: &str) -> Option<&str> {
    let mut names = output.lines().filter_map(|line| {
        let (before, _) = line.split_once(" is not implemented and will always fail")?;
        words(before).pop()
    });
    names.find(|name| !name.starts_with('_'))
}

/// Text without the escape sequences that `-fdiagnostics-color=always` adds.
pub(super) fn uncoloured(bytes: &[u8]) -> String {
    let (mut text, mut in_escape) = (String::new(), false);
    for letter in String::from_utf8_lossy(bytes).chars() {
        match (in_escape, letter) {
            (true, _) => in_escape = !letter.is_ascii_alphabetic(),
            (false, '\x1b') => in_escape = true,
            (false, _) => text.push(letter),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::configure::toolchain::complaint::OWN_CODE_FILE;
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
    fn cl_is_read_by_its_codes_in_any_language() {
        let read = |rest: &str| only_complaint(&format!("C:\\Program Files (x86)\\a.h(3): {rest}"));
        assert!(read("error C2065: \"x\": nichtdeklarierter Bezeichner").says(&["undeclared"]));
        assert!(
            read("Schwerwiegender Fehler C1083: Datei kann nicht geöffnet werden")
                .misses_a_header()
        );
        assert!(!read("error C2057: expected constant expression").is_about_syntax());
        assert!(!read("warning C4996: 'x': was declared deprecated").is_error());
        assert!(read("error C4996: 'x': was declared deprecated").is_error());
        let stopped = "a.c(9): fatal error C1003: error count exceeds 100; stopping compilation";
        assert!(Diagnostics::read(stopped).complaints.is_empty());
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
            prop_assert!(!complaint.is_error());
            prop_assert_eq!(complaint.place, Place::OwnCode { line });
        }
    }
}
