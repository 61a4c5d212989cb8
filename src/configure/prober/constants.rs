//! Whether a constant that is no plain integer can be linked, as an `extern` variable may not.

use super::program::{Question, Verdict};
use super::task::Task;
use super::{batches, names};
use crate::configure::error::Error;
use crate::configure::toolchain::{Reply, Toolchain};

/// Settles each task, whose name is known to be declared.
pub(super) fn link(toolchain: &Toolchain, tasks: &[&Task<'_>]) -> Result<(), Error> {
    let mut questions = Vec::new();
    for task in tasks {
        let name = &task.probe.name;
        // An array has no value to copy, and the result of a call has no address.
        for statement in [
            format!("SYNCPROBE_USE({name});"),
            format!("syncprobe_address = (const volatile void *)&({name});"),
        ] {
            questions.push(Question::linking(&task.context, name, statement));
        }
    }
    batches::ask(toolchain, &questions)?;
    for (task, uses) in tasks.iter().zip(questions.chunks(2)) {
        task.settle(task.yes().with(Some(true), None));
        for question in uses {
            if let Verdict::Fails(reply @ Reply::Unlinked(_)) = question.verdict() {
                task.settle(names::failure(toolchain, task, reply)?);
            }
        }
    }
    Ok(())
}
