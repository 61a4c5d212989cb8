//! Whether a function that the headers declare can also be linked.

use std::sync::OnceLock;

use super::batches::{self, MOST_QUESTIONS};
use super::calls::{self, Callee, NO_CALL};
use super::definitions::{self, Definition};
use super::program::{Context, Question, Verdict};
use super::task::Task;
use super::{controls, names};
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::probe::starts_with_any;
use crate::configure::toolchain::Toolchain;

const WEAK_AND_MISSING: &str = "declared weak, so it links, but no library has it";
const WEAK: &str = "declared weak, so it links even with nothing behind it: ask with \
                    `link_only = true` and no headers whether a library has the symbol";

/// A function, macro or builtin that is declared.
#[derive(Clone, Copy)]
pub(super) struct Function<'a> {
    pub(super) task: &'a Task<'a>,
    pub(super) has_address: bool,
    /// Whether the libraries have a symbol of this very name.
    pub(super) is_exported: bool,
}

/// Settles the task of each function.
pub(super) fn link(toolchain: &Toolchain, functions: &[Function<'_>]) -> Result<(), Error> {
    let (mut plain, mut others) = (Vec::new(), Vec::new());
    let tasks: Vec<_> = functions.iter().map(|function| function.task).collect();
    let is_checked = controls::flags_leave_links_checked(toolchain, &tasks)?;
    for (&function, _) in functions.iter().zip(is_checked).filter(|pair| pair.1) {
        let is_plain =
            function.has_address && function.is_exported && function.task.own_code().is_none();
        if is_plain { &mut plain } else { &mut others }.push(function);
    }
    toolchain.jobs.for_each(2, &|half| match half {
        0 => link_together(toolchain, &plain),
        _ => link_apart(toolchain, &others),
    })
}

/// Each of these is declared by its own headers, and exported. All that can still go wrong is that
/// a header renames it or stands in for it, and one program with all their headers shows that.
fn link_together(toolchain: &Toolchain, functions: &[Function<'_>]) -> Result<(), Error> {
    let (mut tasks, mut questions) = (Vec::new(), Vec::new());
    for group in functions.chunks(MOST_QUESTIONS) {
        let contexts = shared_contexts(group);
        for function in group {
            let options = &function.task.context.options;
            let shared = contexts.iter().find(|shared| shared.options == *options);
            let shared = shared.expect("each set of options has one");
            questions.push(Question::of_an_address(
                shared,
                &function.task.probe.name,
                "",
            ));
            tasks.push(Task::unsettled(function.task.probe, shared.clone()));
        }
    }
    let defined = OnceLock::new();
    toolchain.jobs.for_each(2, &|half| match half {
        0 => batches::ask(toolchain, &questions),
        _ => definitions::of(toolchain, &Vec::from_iter(&tasks))
            .map(|found| drop(defined.set(found))),
    })?;
    let mut doubtful = Vec::new();
    for (index, definition) in defined.wait().iter().enumerate() {
        let is_plain = definition
            .as_ref()
            .is_some_and(|it| !it.needs_a_call() && !it.is_weak);
        let function = functions[index];
        match is_plain && questions[index].holds() {
            true => function.task.settle(function.task.linked()),
            // The headers may only be at odds with each other.
            false => doubtful.push(function),
        }
    }
    link_apart(toolchain, &doubtful)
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

/// A function that is being linked with its own headers alone.
struct Search<'a> {
    function: Function<'a>,
    /// None for a function that has no address.
    definition: Option<Definition>,
    /// How many of its `search_libs` have been come to. The last of them is linked.
    tried: usize,
}

/// Links each function with its own headers alone, going on through `search_libs` until it links.
fn link_apart(toolchain: &Toolchain, functions: &[Function<'_>]) -> Result<(), Error> {
    let addressed = functions.iter().filter(|function| function.has_address);
    let tasks: Vec<_> = addressed.map(|function| function.task).collect();
    let (mut defined, mut waiting) = (definitions::of(toolchain, &tasks)?.into_iter(), Vec::new());
    for &function in functions {
        let definition = function
            .has_address
            .then(|| defined.next())
            .flatten()
            .flatten();
        if let Some(outcome) = definition
            .as_ref()
            .and_then(|it| if_weak(toolchain, &function, it))
        {
            function.task.settle(outcome);
            continue;
        }
        let needs_its_own_symbol = definition
            .as_ref()
            .is_some_and(|it| !it.needs_a_call() && !it.is_renamed());
        let needs_a_library = needs_its_own_symbol && !function.is_exported;
        let tried = function
            .task
            .probe
            .search_libs
            .len()
            .min(needs_a_library.into());
        waiting.push(Search {
            function,
            definition,
            tried,
        });
    }
    while !waiting.is_empty() {
        let mut attempts = Vec::new();
        for search in &waiting {
            attempts.push(search.function.task.with_library(search.tried));
        }
        link_once(toolchain, &waiting, &attempts)?;
        for (search, attempt) in waiting.iter_mut().zip(&attempts) {
            search.function.task.settle(attempt.outcome());
            search.tried += 1;
        }
        waiting.retain(|search| {
            let task = search.function.task;
            task.outcome().links == Some(false) && search.tried <= task.probe.search_libs.len()
        });
    }
    Ok(())
}

/// Settles `attempts`, of which there is one for each search.
fn link_once(
    toolchain: &Toolchain,
    searches: &[Search<'_>],
    attempts: &[Task<'_>],
) -> Result<(), Error> {
    let (mut asked, mut questions, mut to_call) = (Vec::new(), Vec::new(), Vec::new());
    for (search, task) in searches.iter().zip(attempts) {
        // This stands unless its address or a call shows otherwise.
        task.settle(Outcome::unknown(NO_CALL));
        let definition = search.definition.as_ref();
        // Clang gives an address even to an intrinsic that this processor lacks.
        let may_be_an_intrinsic = !search.function.is_exported && task.probe.name.starts_with('_');
        if may_be_an_intrinsic || definition.is_none_or(Definition::needs_a_call) {
            let inline = definition.and_then(|it| it.inline.as_ref());
            to_call.push(Callee { task, inline });
        }
        if definition.is_some_and(Definition::is_called_at_its_address) {
            asked.push(task);
            questions.push(Question::of_an_address(&task.context, &task.probe.name, ""));
        }
    }
    batches::ask(toolchain, &questions)?;
    for (task, question) in asked.iter().zip(&questions) {
        task.settle(match question.verdict() {
            Verdict::Holds => task.linked(),
            Verdict::Fails(reply) => names::failure(toolchain, task, reply)?,
        });
    }
    calls::try_calling(toolchain, &to_call)
}

/// The outcome for a function that is declared weak, unless something is sure to be behind it.
fn if_weak(
    toolchain: &Toolchain,
    function: &Function<'_>,
    definition: &Definition,
) -> Option<Outcome> {
    if !definition.is_weak || definition.inline.is_some() {
        return None;
    }
    // A weak reference pulls nothing out of an archive, and keeps no library under `--as-needed`.
    let adds_a_library = |flag: &String| {
        starts_with_any(flag, &["-l", "-static"]) || flag.ends_with(".a") || flag.contains(".so")
    };
    let options = &function.task.context.options;
    let has_other_libraries =
        !options.libs.is_empty() || toolchain.flags(options).iter().any(adds_a_library);
    match function.is_exported {
        _ if definition.is_renamed() => Some(Outcome::unknown(WEAK)),
        false if !function.task.probe.search_libs.is_empty() => Some(Outcome::unknown(WEAK)),
        false => Some(Outcome::no(WEAK_AND_MISSING).with(Some(true), Some(false))),
        true => has_other_libraries.then(|| Outcome::unknown(WEAK)),
    }
}
