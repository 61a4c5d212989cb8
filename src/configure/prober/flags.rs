//! Whether the compiler takes a flag.

use super::names;
use super::task::Task;
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::toolchain::compiler::Step;
use crate::configure::toolchain::{EMPTY_PROGRAM, Reply, Toolchain};

pub(super) fn outcome(toolchain: &Toolchain, task: &Task<'_>) -> Result<Outcome, Error> {
    let (flag, options) = (&task.probe.name, &task.context.options);
    // The compiler proper checks its warning options first of all, and no other tool sees them.
    // `-Werror` is left out, since clang warns of the linker's flags when it does not link.
    let is_a_warning = flag.starts_with("-W")
        && !flag.starts_with("-Werror")
        && !(flag.contains(',') || flag.contains(' '));
    let step = match (is_a_warning, task.probe.compile_only) {
        (true, _) => Step::Preprocess,
        (false, true) => Step::Compile,
        (false, false) => Step::Link,
    };
    // gcc admits to an unknown `-Wno-name` only when it has something else to say.
    if flag.starts_with("-Wno-") && toolchain.platform.family == "gcc" {
        let run = toolchain.run(Step::Compile, options, "#error\n")?;
        if run.output.contains(&format!("option '{flag}'")) {
            return Ok(Outcome::no("the compiler does not know it"));
        }
    }
    Ok(match toolchain.ask(step, options, EMPTY_PROGRAM)? {
        Reply::Built(_) => task.yes(),
        Reply::Rejected(complaints) => Outcome::no(&format!(
            "no program compiles with it: {}",
            complaints[0].message
        )),
        Reply::Unlinked(_) => Outcome::no("no program links with it"),
        reply => names::failure(toolchain, task, &reply)?,
    })
}
