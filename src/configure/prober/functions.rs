//! Whether a function that the headers declare can also be linked.

use super::batches::{self, MOST_QUESTIONS};
use super::calls::{self, Definitions};
use super::program::{Context, Question, Verdict};
use super::task::Task;
use super::{exports, names};
use crate::configure::error::Error;
use crate::configure::toolchain::{Reply, Toolchain};

/// A function, macro or builtin that is declared.
#[derive(Clone, Copy)]
pub(super) struct Function<'a> {
    pub(super) task: &'a Task<'a>,
    pub(super) has_address: bool,
    /// Whether the libraries have a symbol of this very name.
    pub(super) is_exported: bool,
    /// How many of its `search_libs` have been come to. The last of them is linked.
    pub(super) tried: usize,
}

impl Function<'_> {
    fn has_more_libraries(&self) -> bool {
        self.tried < self.task.probe.search_libs.len()
    }
}

fn address_question(task: &Task<'_>, context: &Context) -> Question {
    let name = &task.probe.name;
    Question::linking(context, name, format!("SYNCPROBE_KEEP({name});"))
}

/// Settles the task of each function.
pub(super) fn link(toolchain: &Toolchain, functions: &[Function<'_>]) -> Result<(), Error> {
    let (mut plain, mut others) = (Vec::new(), Vec::new());
    for &function in functions {
        let is_plain =
            function.has_address && function.is_exported && function.task.own_code().is_none();
        if is_plain { &mut plain } else { &mut others }.push(function);
    }
    toolchain.jobs.for_each(2, &|half| match half {
        0 => link_together(toolchain, &plain),
        _ => link_apart(toolchain, with_their_libraries(toolchain, &others)?),
    })
}

/// Each of these is declared by its own headers, and exported. All that can still go wrong is that
/// a header renames it, so one program with all their headers is enough to confirm them.
fn link_together(toolchain: &Toolchain, functions: &[Function<'_>]) -> Result<(), Error> {
    let mut questions = Vec::new();
    for group in functions.chunks(MOST_QUESTIONS) {
        let contexts = shared_contexts(group);
        for function in group {
            let options = &function.task.context.options;
            let shared = contexts.iter().find(|shared| shared.options == *options);
            let shared = shared.expect("each set of options has one");
            questions.push(address_question(function.task, shared));
        }
    }
    batches::ask(toolchain, &questions)?;
    let mut doubtful = Vec::new();
    for (function, question) in functions.iter().zip(&questions) {
        match question.verdict() {
            Verdict::Holds => function.task.settle(function.task.linked()),
            // The headers may only be at odds with each other.
            Verdict::Fails(_) => doubtful.push(*function),
        }
    }
    link_apart(toolchain, doubtful)
}

/// One context for each set of options, with the headers of all the functions that have those.
fn shared_contexts(functions: &[Function<'_>]) -> Vec<Context> {
    let mut contexts: Vec<Context> = Vec::new();
    for function in functions {
        let own = &function.task.context;
        match contexts
            .iter_mut()
            .find(|shared| shared.options == own.options)
        {
            Some(shared) if shared.prelude.contains(own.prelude.as_str()) => {}
            Some(shared) => shared.prelude += &own.prelude,
            None => contexts.push(own.clone()),
        }
    }
    contexts
}

/// Skips to the first of `search_libs` that exports each function, where that is needed.
fn with_their_libraries<'a>(
    toolchain: &Toolchain,
    functions: &[Function<'a>],
) -> Result<Vec<Function<'a>>, Error> {
    let (mut waiting, mut ready) = (functions.to_vec(), Vec::new());
    while !waiting.is_empty() {
        let (mut asked, mut questions) = (Vec::new(), Vec::new());
        for mut function in waiting {
            if function.is_exported {
                ready.push(function);
            } else if function.has_address && function.has_more_libraries() {
                function.tried += 1;
                questions.push(exports::question(
                    &function.task.with_library(function.tried),
                ));
                asked.push(function);
            } else {
                // A header may rename it, so each library is still to be tried.
                ready.push(Function {
                    tried: 0,
                    ..function
                });
            }
        }
        batches::ask(toolchain, &questions)?;
        for (index, function) in asked.iter_mut().enumerate() {
            function.is_exported = questions[index].holds();
        }
        waiting = asked;
    }
    Ok(ready)
}

/// Links each function with its own headers alone, going on through `search_libs` until it links.
fn link_apart(toolchain: &Toolchain, mut waiting: Vec<Function<'_>>) -> Result<(), Error> {
    while !waiting.is_empty() {
        let mut attempts = Vec::new();
        for function in &waiting {
            attempts.push(function.task.with_library(function.tried));
        }
        link_once(toolchain, &waiting, &attempts)?;
        let mut unlinked = Vec::new();
        for (index, function) in waiting.iter().enumerate() {
            let outcome = attempts[index].outcome();
            if outcome.links == Some(false) && function.has_more_libraries() {
                unlinked.push(Function {
                    tried: function.tried + 1,
                    ..*function
                });
            } else {
                function.task.settle(outcome);
            }
        }
        waiting = unlinked;
    }
    Ok(())
}

/// Settles `attempts`, of which there is one for each function.
fn link_once(
    toolchain: &Toolchain,
    functions: &[Function<'_>],
    attempts: &[Task<'_>],
) -> Result<(), Error> {
    let (mut asked, mut questions, mut to_call) = (Vec::new(), Vec::new(), Vec::new());
    for (index, task) in attempts.iter().enumerate() {
        // This stands unless its address or a call shows otherwise.
        task.settle(task.linked());
        if functions[index].has_address {
            asked.push(index);
            questions.push(address_question(task, &task.context));
        } else {
            to_call.push(task);
        }
    }
    batches::ask(toolchain, &questions)?;
    let mut unlinked = Vec::new();
    for (position, &index) in asked.iter().enumerate() {
        let task = &attempts[index];
        // Clang gives an address even to an intrinsic that this processor lacks.
        let may_be_an_intrinsic = !functions[index].is_exported && task.probe.name.starts_with('_');
        match questions[position].verdict() {
            Verdict::Holds if may_be_an_intrinsic => to_call.push(task),
            Verdict::Holds => {}
            Verdict::Fails(reply) => {
                task.settle(names::failure(toolchain, task, reply)?);
                if matches!(reply, Reply::Unlinked(_)) {
                    unlinked.push(task);
                }
            }
        }
    }
    // An inline function, or a macro in front of a declaration, works without a symbol.
    while let Some(first) = unlinked.first().copied() {
        let mut alike = unlinked.clone();
        alike.retain(|task| task.context == first.context);
        unlinked.retain(|task| task.context != first.context);
        let defined = Definitions::of(toolchain, &alike)?;
        for task in alike {
            if defined.has_function(&task.probe.name) {
                task.settle(task.linked());
                to_call.push(task);
            } else if defined.has_macro(&task.probe.name) {
                to_call.push(task);
            }
        }
    }
    calls::try_calling(toolchain, &to_call)
}
