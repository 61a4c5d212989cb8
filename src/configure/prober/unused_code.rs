//! Finding the flags that stop a compiler and a linker from dropping unused code.
//!
//! Code that is dropped links even if it calls a function that exists nowhere.

use std::sync::{Mutex, PoisonError};

use super::batches;
use super::exports;
use super::program::{Question, Verdict};
use crate::configure::error::Error;
use crate::configure::toolchain::compiler::{self, Options};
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
        own: &[String],
    ) -> Result<Option<&'static str>, Error> {
        // Held throughout, so that the next condition waits for this answer rather than seek it too.
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (flags, added) in known.iter() {
            if flags == own {
                return Ok(*added);
            }
        }
        let candidates = if toolchain.is_cl_style() {
            KEEPING_FOR_CL
        } else {
            KEEPING
        };
        let mut found = None;
        for &candidate in candidates {
            let mut flags = own.to_vec();
            flags.append(&mut compiler::split("our flags", candidate)?);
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
