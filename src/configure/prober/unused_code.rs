//! Stopping a compiler and a linker from dropping unused code.
//!
//! Code that is dropped links even if it calls a function that exists nowhere.

use std::sync::{Mutex, PoisonError};

use super::program::{Question, Verdict};
use super::{batches, c_text, exports};
use crate::configure::error::Error;
use crate::configure::toolchain::compiler::{self, Options, Step};
use crate::configure::toolchain::{Reply, Toolchain};

/// To be tried in turn.
const KEEPING: &[&str] = &[
    "",
    "-O0 -fno-lto",
    "-O0 -fno-lto -Wl,--no-gc-sections",
    "-O0 -fno-lto -fno-whole-program -Wl,--no-gc-sections",
    "-O0 -fno-lto -fvisibility=default -Wl,-export_dynamic",
];
const KEEPING_FOR_CL: &[&str] = &["", "-Od -GL-", "-Od -Gy- -fno-lto"];

fn candidates(toolchain: &Toolchain) -> &'static [&'static str] {
    if toolchain.is_cl_style() {
        KEEPING_FOR_CL
    } else {
        KEEPING
    }
}

/// One of those, without the flag that turns the optimiser off.
pub(super) fn still_optimising(flags: &str) -> String {
    flags.replace("-O0", "").replace("-Od", "")
}

/// `source`, with external linkage for whatever it defines and never uses. Any compiler drops an
/// unused `static inline` function unseen, and clang and cl drop any that is `static`.
pub(super) fn exposed(source: &str) -> String {
    const LOCAL: &[&str] = &[
        "static",
        "inline",
        "__inline",
        "__inline__",
        "__forceinline",
    ];
    let tokens = c_text::tokens_without_directives(source);
    let items = c_text::items(&tokens);
    let mut searched = Vec::new();
    for item in &items {
        let is_used = items.iter().any(|other| {
            other.name != item.name
                && (other.body.contains(&item.name) || other.head.contains(&item.name))
        });
        if !is_used && !item.has_attribute(&["weakref"]) {
            searched.extend_from_slice(item.head);
        }
    }
    // As in `#define LOCAL static`.
    for directive in c_text::tokens(source) {
        if let ["define", _, replacement @ ..] =
            &c_text::tokens(directive.strip_prefix('#').unwrap_or_default())[..]
            && replacement.iter().all(|word| LOCAL.contains(word))
        {
            searched.extend_from_slice(replacement);
        }
    }
    let mut exposed = source.to_owned();
    for word in searched.iter().filter(|word| LOCAL.contains(word)) {
        let start = word.as_ptr().addr() - source.as_ptr().addr();
        exposed.replace_range(start..start + word.len(), &" ".repeat(word.len()));
    }
    exposed
}

/// Links only if an optimiser drops a call that is never made, or a linker drops its function.
pub(super) fn question(flags: Vec<String>) -> Question {
    let options = Options {
        flags,
        ..Options::default()
    };
    let definition = "int syncprobe_dropped(void);\n\
                      int probe(void) { int never = 0; return never ? syncprobe_dropped() : 0; }";
    Question {
        definition: definition.to_owned(),
        holds_unless_named: true,
        ..Question::linking(
            &exports::without_headers(&options),
            "syncprobe_dropped",
            String::new(),
        )
    }
}

fn keeps_it(asked: &Question) -> bool {
    matches!(asked.verdict(), Verdict::Fails(Reply::Unlinked(_)))
}

/// For each set of a probe's flags, those to add so that unused code is kept, if any will do that.
#[derive(Default)]
pub(super) struct KeepingFlags(Mutex<Vec<(Vec<String>, Option<&'static str>)>>);

impl KeepingFlags {
    /// Takes the [`question`] with no flags, which was asked among others.
    pub(super) fn learn(&self, asked: &Question) {
        if keeps_it(asked) {
            let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            known.push((Vec::new(), Some("")));
        }
    }

    pub(super) fn given(
        &self,
        toolchain: &Toolchain,
        options: &Options,
        step: Step,
    ) -> Result<Option<&'static str>, Error> {
        let found = self.for_linking(toolchain, &options.flags)?;
        if step == Step::Link {
            return Ok(found);
        }
        // With `-flto` the code is not generated until the link, which is not going to happen.
        let has_lto = toolchain
            .flags(options)
            .iter()
            .any(|flag| flag.starts_with("-flto"));
        Ok(found
            .filter(|added| !added.is_empty() || !has_lto)
            .or(Some(candidates(toolchain)[1])))
    }

    fn for_linking(
        &self,
        toolchain: &Toolchain,
        own: &[String],
    ) -> Result<Option<&'static str>, Error> {
        // Held throughout, so that the next condition waits for this answer rather than seek it too.
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (flags, added) in known.iter() {
            if flags == own {
                return Ok(*added);
            }
        }
        let mut found = None;
        for &candidate in candidates(toolchain) {
            let mut flags = own.to_vec();
            flags.append(&mut compiler::split(
                "our flags",
                &format!("-w {candidate}"),
            )?);
            let asked = [question(flags)];
            batches::ask(toolchain, &asked)?;
            if keeps_it(&asked[0]) {
                found = Some(candidate);
                break;
            }
        }
        known.push((own.to_vec(), found));
        Ok(found)
    }
}
