//! A probe that is ready to be asked, and what a failure means for it whatever its kind.

use std::sync::{Mutex, PoisonError};

use std::collections::HashSet;

use super::program::Context;
use crate::configure::catalogue::files;
use crate::configure::error::Error;
use crate::configure::features::{self, Features, STANDARDS};
use crate::configure::outcome::Outcome;
use crate::configure::probe::{Code, Kind, Probe, words};
use crate::configure::toolchain::compiler::{self, Options};
use crate::configure::toolchain::complaint::{Complaint, OWN_CODE_FILE, Place};
use crate::configure::toolchain::platform::Platform;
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
pub(super) const NOT_ASKED: &str = "it was not asked";

pub(super) struct Task<'a> {
    pub(super) probe: &'a Probe,
    pub(super) context: Context,
    outcome: Mutex<Outcome>,
}

/// The headers that `probe` cannot do without.
pub(super) fn required_headers(probe: &Probe) -> Vec<String> {
    let mut headers = headers(probe);
    headers.retain(|header| !header.ends_with('?'));
    headers
}

/// All that `probe` includes, in order. One that ends in `?` is left out if it does not exist.
pub(super) fn headers(probe: &Probe) -> Vec<String> {
    if probe.is_bare() && !matches!(probe.kind, Kind::Function | Kind::Header | Kind::Flag) {
        return USUAL_HEADERS
            .iter()
            .map(|header| format!("{header}?"))
            .collect();
    }
    let mut headers = probe.headers.clone();
    if probe.kind == Kind::Header {
        headers.push(probe.name.clone());
    }
    if let (true, Some(code)) = (probe.is_builtin, &probe.code) {
        let unconditional = code.text.split("#if").next().unwrap_or_default();
        for line in unconditional.lines() {
            if let Some(rest) = line.strip_prefix("#include <") {
                headers.push(rest.trim_end_matches('>').to_owned());
            }
        }
    }
    headers
}

impl<'a> Task<'a> {
    /// `needs` are the places in `probes` and `outcomes` of those that it needs, which are all yes.
    pub(super) fn new(
        probe: &'a Probe,
        survey: &Survey,
        needs: &[usize],
        probes: &[Probe],
        outcomes: &[Outcome],
    ) -> Result<Self, Error> {
        let mut options = Options {
            // A library must come before those that it uses.
            libs: probe.libs.clone(),
            must_not_warn: probe.must_not_warn || probe.kind == Kind::Flag,
            tries_a_flag: probe.kind == Kind::Flag,
            ..Options::default()
        };
        let mut macros = String::new();
        for &other in needs {
            // Two of them may both have had their flags from a third.
            add_unless_there(&mut options.flags, &outcomes[other].flags);
            add_unless_there(&mut options.libs, &outcomes[other].libs);
            let (name, value) = (probes[other].c_macro(), outcomes[other].value.unwrap_or(1));
            macros += &format!("#define {name} {value}\n#ifdef {name}\n#endif\n");
        }
        for flags in &probe.flags {
            options
                .flags
                .append(&mut compiler::split("the flags", flags)?);
        }
        if probe.kind == Kind::Flag {
            options
                .flags
                .append(&mut compiler::split("the flag", &probe.name)?);
        }
        options.features = features_for(probe, &options.flags, survey);
        // With nothing to take back, it can share its programs with the other probes.
        options.ignores_standards = probe.ignores_standards && survey.features != Features::all();
        let mut includes = String::new();
        for header in &headers(probe) {
            includes += &match header.strip_suffix('?') {
                None => format!("#include <{header}>\n"),
                Some(name) if survey.missing_headers.contains(name) && options.flags.is_empty() => {
                    continue;
                }
                Some(name) => {
                    format!("#if SYNCPROBE_HAS_HEADER(<{name}>)\n#include <{name}>\n#endif\n")
                }
            };
        }
        let prelude = match &probe.code {
            Some(code) if probe.is_builtin => lines_of(code, true),
            Some(code) => {
                options.own_headers = Some(probe.directory());
                format!(
                    "{macros}{}#line 1 \"{OWN_CODE_FILE}\"\n{}",
                    with_its_feature_macros(&includes, code),
                    code.text
                )
            }
            None => includes,
        };
        Ok(Self::unsettled(probe, Context { prelude, options }))
    }

    pub(super) fn unsettled(probe: &'a Probe, context: Context) -> Self {
        let outcome = Mutex::new(Outcome::unknown(NOT_ASKED));
        Task {
            probe,
            context,
            outcome,
        }
    }

    /// The same afresh, linked with the last of the first `tried` of its `search_libs`.
    pub(super) fn with_library(&self, tried: usize) -> Self {
        let mut context = self.context.clone();
        if let Some(library) = self.probe.search_libs[..tried].last() {
            context.options.libs.insert(0, library.clone());
        }
        Self::unsettled(self.probe, context)
    }

    pub(super) fn settle(&self, outcome: Outcome) {
        *self.outcome.lock().unwrap_or_else(PoisonError::into_inner) = outcome;
    }

    pub(super) fn outcome(&self) -> Outcome {
        self.outcome
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub(super) fn is_a_function(&self) -> bool {
        self.probe.kind == Kind::Function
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

    /// Yes, for a function that is declared and links.
    pub(super) fn linked(&self) -> Outcome {
        self.yes().with(Some(true), Some(true))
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

    /// The same, if the complaint is of a syntax error there.
    pub(super) fn line_with_a_syntax_error(&self, complaint: &Complaint) -> Option<&str> {
        let line = self
            .own_line(complaint)
            .filter(|_| complaint.is_about_syntax())?;
        // Clang gives the text of an `#error`, and what its assembler says of a string, as its own.
        let is_assembly = line.trim_start().starts_with('"')
            && words(&self.context.prelude)
                .iter()
                .any(|word| word.contains("asm"));
        let is_deliberate =
            line.trim_start().starts_with('#') && words(line).first() == Some(&"error");
        (!is_assembly && !is_deliberate).then_some(line)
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
    let mut lines = String::new();
    for line in code.text.lines() {
        if line.starts_with('#') == directives {
            lines = lines + line + "\n";
        }
    }
    lines
}

/// The feature macros that are left to us by the probe's `flags`, its C and what that includes.
fn features_for(probe: &Probe, flags: &[String], survey: &Survey) -> Features {
    if probe.ignores_standards {
        return Features::all();
    }
    let mut features = survey.features.clone();
    features.yield_to_flags(flags);
    if let (false, Some(code)) = (probe.is_builtin, &probe.code) {
        features.yield_to_code(&code.text);
        let mut included = Vec::new();
        files::add_included(&code.text, &probe.directory(), &mut included);
        for file in &included {
            features.yield_to_code(&files::read(file).unwrap_or_default());
        }
    }
    features
}

/// `includes`, under the feature macros that `code` starts with, which come too late for them.
fn with_its_feature_macros(includes: &str, code: &Code) -> String {
    let (mut before, mut after) = (String::new(), String::new());
    let unconditional = code.text.split("#if").next().unwrap_or_default();
    for (name, value) in features::defined_in(unconditional) {
        if !includes.is_empty() {
            before += &format!("#undef {name}\n#define {name} {value}\n");
            after += &format!("#undef {name}\n");
        }
    }
    // Its own `#define _GNU_SOURCE` would draw a warning after ours.
    for (name, _) in features::defined_in(&code.text) {
        if !STANDARDS.contains(&name) {
            after += &format!("#undef {name}\n");
        }
    }
    before + includes + &after
}

/// What one run of the preprocessor tells.
pub(super) struct Survey {
    pub(super) platform: Platform,
    /// The feature macros that the user's flags leave to us.
    pub(super) features: Features,
    /// Among those that the probes name.
    pub(super) missing_headers: HashSet<String>,
}
