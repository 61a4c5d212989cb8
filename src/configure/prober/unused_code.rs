//! Finding the flags that stop a compiler and a linker from dropping unused code.
//!
//! Code that is dropped links even if it calls a function that exists nowhere.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::batches::{self, Verdict};
use super::exports;
use super::program::Question;
use crate::configure::error::Error;
use crate::configure::toolchain::compiler::Options;
use crate::configure::toolchain::{Reply, Toolchain};

/// To be tried in turn.
const KEEPING: &[&str] = &[
    "",
    "-w -O0 -fno-lto",
    "-w -O0 -fno-lto -Wl,--no-gc-sections",
    "-w -O0 -fno-lto -fno-whole-program -Wl,--no-gc-sections",
    "-w -O0 -fno-lto -fvisibility=default -Wl,-export_dynamic",
];
const KEEPING_FOR_CL: &[&str] = &["", "-w -Od -GL-", "-w -Od -Gy- -fno-lto"];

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
        ..exports::without_headers(&options, "syncprobe_dropped", String::new())
    }
}

fn keeps_it(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Fails(Reply::Unlinked(_)))
}

/// For each set of a probe's flags, those to add so that unused code is kept, if any will do that.
#[derive(Default)]
pub(super) struct KeepingFlags(Mutex<HashMap<Vec<String>, Option<Vec<String>>>>);

impl KeepingFlags {
    /// Takes the verdict on the [`question`] with no flags, which was asked among others.
    pub(super) fn learn(&self, verdict: &Verdict) {
        if keeps_it(verdict) {
            let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            known.insert(Vec::new(), Some(Vec::new()));
        }
    }

    pub(super) fn given(
        &self,
        toolchain: &Toolchain,
        own: &[String],
    ) -> Result<Option<Vec<String>>, Error> {
        // Held throughout, so that the next condition waits for this answer rather than seek it too.
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(flags) = known.get(own) {
            return Ok(flags.clone());
        }
        let mut found = None;
        for candidate in if toolchain.is_cl_style() {
            KEEPING_FOR_CL
        } else {
            KEEPING
        } {
            let added: Vec<String> = candidate.split_whitespace().map(str::to_owned).collect();
            if keeps_it(&batches::ask(toolchain, &[question([own, &added].concat())])?[0]) {
                found = Some(added);
                break;
            }
        }
        known.insert(own.to_vec(), found.clone());
        Ok(found)
    }
}
