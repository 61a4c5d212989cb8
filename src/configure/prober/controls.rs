//! Learning what a compiler builds for, and checking that it can say both yes and no.

use std::collections::HashSet;

use super::task::{self, Survey, Task};
use super::{batches, exports};
use crate::configure::error::Error;
use crate::configure::features::Features;
use crate::configure::outcome::Outcome;
use crate::configure::probe::{Kind, Probe};
use crate::configure::toolchain::compiler::{Options, Step};
use crate::configure::toolchain::platform::Platform;
use crate::configure::toolchain::{Reply, Toolchain};

pub(super) const MISSING: &str = "syncprobe_no_such_function";
const LINKS_ANYTHING: &str = "with its flags even a function that does not exist links: take out \
                              the flag that allows that, such as -shared";
const MUST_BUILD: &str = "#include <stdio.h>\nint main(void) { return puts(\"\"); }\n";
const MUST_NOT_LINK: &str = "int syncprobe_no_such_function(void);\n\
                             int main(void) { return syncprobe_no_such_function(); }\n";

pub(super) fn survey(toolchain: &Toolchain, probes: &[Probe]) -> Result<Survey, Error> {
    let (mut headers, mut optional, mut asked) = (Vec::new(), Vec::new(), HashSet::new());
    let mut source = Features::question() + &Platform::question() + "#ifdef __has_include\n";
    for probe in probes {
        for header in &task::headers(probe) {
            if !asked.insert(header.clone()) {
                continue;
            }
            if let Some(name) = header.strip_suffix('?') {
                optional.push(name.to_owned());
            } else {
                source += &format!(
                    "#if !__has_include(<{header}>)\nsyncprobe_lacks_{}_\n#endif\n",
                    headers.len()
                );
                headers.push(header.clone());
            }
        }
    }
    let run = toolchain.run(
        Step::Preprocess,
        &Options::default(),
        &(source + "#else\nsyncprobe_cannot_look\n#endif\n"),
    )?;
    let Some(text) = &run.product else {
        check_with_programs(toolchain)?;
        return Err(toolchain.broken("cannot preprocess a file", &run));
    };
    let mut missing = HashSet::new();
    for (number, header) in headers.iter().enumerate() {
        if text.contains(&format!("syncprobe_lacks_{number}_")) {
            missing.insert(header.clone());
        }
    }
    // Without `__has_include`, the only way to look for a header is to include it.
    if text.contains("syncprobe_cannot_look") {
        for header in optional {
            let source = format!("#include <{header}>\n");
            let reply = toolchain.ask(Step::Preprocess, &Options::default(), &source)?;
            if matches!(reply, Reply::Rejected(complaints) if complaints[0].misses_a_header()) {
                missing.insert(header);
            }
        }
    }
    let mut features = Features::read(text);
    features.yield_to_flags(&toolchain.flags(&Options::default()));
    Ok(Survey {
        platform: Platform::read(text),
        features,
        missing_headers: missing,
    })
}

/// Two probes whose answers are known. Asked among the others, they cost next to nothing.
pub(super) fn probes() -> [Probe; 2] {
    let probe = |name| Probe {
        headers: vec!["stdio.h".to_owned()],
        ..Probe::new(Kind::Function, name)
    };
    [probe("puts"), probe(MISSING)]
}

/// Fails unless the `outcomes` of [`probes`] are right.
pub(super) fn check(toolchain: &Toolchain, outcomes: &[Outcome]) -> Result<(), Error> {
    if outcomes[0].is_yes() && outcomes[1].links == Some(false) {
        return Ok(());
    }
    check_with_programs(toolchain)?;
    let run = toolchain.run(Step::Link, &Options::default(), MUST_NOT_LINK)?;
    Err(toolchain.broken("gives wrong answers about functions that we know", &run))
}

/// For each task, whether a missing function still fails to link under its own flags, as it does
/// not under `-shared`. A task for which it does not is settled as unknown.
pub(super) fn flags_leave_links_checked(
    toolchain: &Toolchain,
    tasks: &[&Task<'_>],
) -> Result<Vec<bool>, Error> {
    let (mut questions, mut asked) = (Vec::new(), Vec::new());
    for task in tasks {
        let flags = &task.context.options.flags;
        if !flags.is_empty() && !asked.contains(&flags) {
            asked.push(flags);
            questions.push(exports::question(&task.context.options, MISSING));
        }
    }
    batches::ask(toolchain, &questions)?;
    let mut is_checked = Vec::new();
    for task in tasks {
        let place = asked
            .iter()
            .position(|flags| **flags == task.context.options.flags);
        let links_anything = place.is_some_and(|place| questions[place].holds());
        if links_anything {
            task.settle(Outcome::unknown(LINKS_ANYTHING));
        }
        is_checked.push(!links_anything);
    }
    Ok(is_checked)
}

/// The same check as programs of their own, which show best what is wrong with a compiler.
pub(super) fn check_with_programs(toolchain: &Toolchain) -> Result<(), Error> {
    let present = toolchain.run(Step::Link, &Options::default(), MUST_BUILD)?;
    if present.product.is_none() {
        return Err(toolchain.broken("cannot build the simplest program", &present));
    }
    let absent = toolchain.run(Step::Link, &Options::default(), MUST_NOT_LINK)?;
    match absent.product {
        Some(_) => Err(toolchain.broken("does not report a function that is missing", &absent)),
        None => Ok(()),
    }
}
