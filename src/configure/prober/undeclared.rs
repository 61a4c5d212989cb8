//! Whether a library has a function that no header declares, for a probe with `link_only`.

use super::program::{Context, Question, Verdict};
use super::task::Task;
use super::{batches, controls, names};
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::toolchain::{Reply, Toolchain};

/// Settles each task, going on through its `search_libs` until it links.
pub(super) fn link(toolchain: &Toolchain, tasks: &[&Task<'_>]) -> Result<(), Error> {
    let is_checked = controls::flags_leave_links_checked(toolchain, tasks)?;
    let mut waiting: Vec<usize> = (0..tasks.len())
        .filter(|&index| is_checked[index])
        .collect();
    let mut tried = 0;
    while !waiting.is_empty() {
        let (mut attempts, mut questions) = (Vec::new(), Vec::new());
        for &index in &waiting {
            let attempt = tasks[index].with_library(tried);
            questions.push(question(&attempt));
            attempts.push(attempt);
        }
        batches::ask(toolchain, &questions)?;
        for (place, &index) in waiting.iter().enumerate() {
            tasks[index].settle(outcome(
                toolchain,
                &attempts[place],
                questions[place].verdict(),
            )?);
        }
        waiting.retain(|&index| {
            tasks[index].outcome().links == Some(false)
                && tried < tasks[index].probe.search_libs.len()
        });
        tried += 1;
    }
    Ok(())
}

fn question(task: &Task<'_>) -> Question {
    let name = &task.probe.name;
    let context = Context {
        // It declares no function, and has glibc say which are stubs.
        prelude: "#include <limits.h>\n".to_owned(),
        options: task.context.options.clone(),
    };
    let declaration = format!(
        "\n{}\nextern char {name}(void);",
        names::refusing_a_stub(name)
    );
    Question::of_an_address(&context, name, &declaration)
}

fn outcome(toolchain: &Toolchain, task: &Task<'_>, verdict: &Verdict) -> Result<Outcome, Error> {
    let (outcome, links) = match verdict {
        Verdict::Holds => (task.yes(), Some(true)),
        Verdict::Fails(Reply::Unlinked(_)) => (Outcome::no("no library has it"), Some(false)),
        Verdict::Fails(reply) => (names::failure(toolchain, task, reply)?, None),
    };
    Ok(outcome.with((!task.probe.is_bare()).then_some(false), links))
}
