//! A probe that is ready to be asked, and what a failure means for it whatever its kind.

use super::program::Context;
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::probe::{Code, Kind, Probe};
use crate::configure::toolchain::compiler::{self, Options};
use crate::configure::toolchain::diagnostics::{Complaint, OWN_CODE_FILE, Place};
use crate::configure::toolchain::{Run, Toolchain};

/// For a type or a value that names no header. Autoconf's list, and `limits.h`.
const USUAL_HEADERS: &[&str] = &[
    "stddef.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "inttypes.h",
    "stdint.h",
    "limits.h",
    "strings.h",
    "sys/types.h",
    "sys/stat.h",
    "unistd.h",
];
pub(super) const NO_HEADER: &str = "its header is not available";

pub(super) struct Task<'a> {
    pub(super) probe: &'a Probe,
    pub(super) context: Context,
}

/// The headers that `probe` cannot do without.
pub(super) fn required_headers(probe: &Probe) -> Vec<&str> {
    let named = probe
        .headers
        .iter()
        .chain((probe.kind == Kind::Header).then_some(&probe.name));
    let code = probe.code.iter().filter(|_| probe.is_builtin);
    let first_lines = code.flat_map(|code| {
        code.text
            .lines()
            .take_while(|line| !line.starts_with("#if"))
    });
    let included =
        first_lines.filter_map(|line| line.strip_prefix("#include <")?.strip_suffix('>'));
    named.map(String::as_str).chain(included).collect()
}

impl<'a> Task<'a> {
    /// `needed` are the probes that this one needs, all of which are yes.
    pub(super) fn new(probe: &'a Probe, needed: &[(&Probe, &Outcome)]) -> Result<Self, Error> {
        let mut options = Options {
            must_not_warn: probe.must_not_warn || probe.kind == Kind::Flag,
            ..Options::default()
        };
        let mut macros = String::new();
        for (other, outcome) in needed {
            // Two of them may both have had their flags from a third.
            add_unless_there(&mut options.flags, &outcome.flags);
            add_unless_there(&mut options.libs, &outcome.libs);
            let (name, value) = (other.c_macro(), outcome.value.unwrap_or(1));
            macros += &format!("#define {name} {value}\n#ifdef {name}\n#endif\n");
        }
        for flags in probe
            .flags
            .iter()
            .chain((probe.kind == Kind::Flag).then_some(&probe.name))
        {
            options.flags.extend(compiler::split("the flags", flags)?);
        }
        // A library must come before those that it uses.
        options.libs.splice(..0, probe.libs.iter().cloned());
        let include = |header: &&str| format!("#include <{header}>\n");
        let includes: String = required_headers(probe).iter().map(include).collect();
        let prelude = match &probe.code {
            Some(code) if probe.is_builtin => lines_of(code, true),
            Some(code) => {
                options.own_headers = Some(probe.directory());
                format!(
                    "{macros}{includes}#line 1 \"{OWN_CODE_FILE}\"\n{}",
                    code.text
                )
            }
            None if includes.is_empty() && probe.kind != Kind::Function => usual_includes(),
            None => includes,
        };
        let context = Context { prelude, options };
        Ok(Task { probe, context })
    }

    /// The same, linked with the last of the first `tried` of its `search_libs`.
    pub(super) fn with_library(&self, tried: usize) -> Self {
        let (probe, mut context) = (self.probe, self.context.clone());
        let library = probe.search_libs[..tried].last().cloned();
        context.options.libs.splice(..0, library);
        Task { probe, context }
    }

    /// The user's own C, which is part of the context.
    pub(super) fn own_code(&self) -> Option<&Code> {
        self.probe.code.as_ref().filter(|_| !self.probe.is_builtin)
    }

    /// A built-in probe's C, apart from what is in the context.
    pub(super) fn builtin_function(&self) -> String {
        let code = self.probe.code.as_ref().filter(|_| self.probe.is_builtin);
        code.map(|code| lines_of(code, false)).unwrap_or_default()
    }

    pub(super) fn yes(&self) -> Outcome {
        let mut outcome = Outcome::yes();
        outcome.flags = self.context.options.flags.clone();
        outcome.libs = self.context.options.libs.clone();
        outcome
    }

    /// The complaint, after the place where the user can look it up.
    pub(super) fn quote(&self, complaint: &Complaint) -> String {
        let place = match (&complaint.place, self.own_code()) {
            (Place::OwnCode { line }, Some(code)) => format!("{}: ", code.place(*line)),
            (Place::Other { file, line }, _) if file.ends_with(".h") => format!("{file}:{line}: "),
            _ => String::new(),
        };
        place + &complaint.message
    }

    /// The line of the user's own C that the complaint is about.
    pub(super) fn own_line(&self, complaint: &Complaint) -> Option<&str> {
        match (&complaint.place, self.own_code()) {
            (Place::OwnCode { line }, Some(code)) => {
                Some(code.text.lines().nth(line.saturating_sub(1)).unwrap_or(""))
            }
            _ => None,
        }
    }

    pub(super) fn mistaken(&self, complaint: &Complaint) -> Outcome {
        Outcome::unknown(&format!(
            "the probe does not compile: {}",
            self.quote(complaint)
        ))
    }

    /// Any C or flag at all may crash a compiler, and must not cost the other answers. If our own
    /// plain C does, no answer can be trusted.
    pub(super) fn gave_up(&self, toolchain: &Toolchain, run: &Run) -> Result<Outcome, Error> {
        if self.own_code().is_none() && self.context.options.flags.is_empty() {
            return Err(toolchain.failed(run));
        }
        Ok(Outcome::unknown(&format!(
            "the compiler gave up: {}",
            run.summary()
        )))
    }
}

fn add_unless_there(list: &mut Vec<String>, more: &[String]) {
    if !more.is_empty() && !list.windows(more.len()).any(|part| part == more) {
        list.extend_from_slice(more);
    }
}

/// The preprocessor's lines, or else all the others.
fn lines_of(code: &Code, directives: bool) -> String {
    let lines = code
        .text
        .lines()
        .filter(|line| line.starts_with('#') == directives);
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn usual_includes() -> String {
    let include =
        |header| format!("#if SYNCPROBE_HAS_HEADER(<{header}>)\n#include <{header}>\n#endif\n");
    USUAL_HEADERS.iter().map(include).collect()
}
