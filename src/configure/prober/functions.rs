//! Whether a function that the headers declare can also be linked.

use std::collections::HashMap;

use super::batches::{self, MOST_QUESTIONS, Verdict};
use super::calls::{self, Definitions};
use super::program::{Context, Question};
use super::task::Task;
use super::{exports, names};
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::toolchain::{Reply, Toolchain};

/// A function, macro or builtin that is declared.
#[derive(Clone)]
pub(super) struct Function<'a> {
    /// Its probe's place in the list.
    pub(super) number: usize,
    pub(super) task: &'a Task<'a>,
    pub(super) has_address: bool,
    /// Whether the libraries have a symbol of this very name.
    pub(super) is_exported: bool,
    /// How many of its `search_libs` have been come to. The last of them is linked.
    pub(super) tried: usize,
}

impl<'a> Function<'a> {
    fn attempt(&self) -> Task<'a> {
        self.task.with_library(self.tried)
    }

    fn address_question(&self, context: &Context) -> Question {
        let name = &self.task.probe.name;
        Question::linking(context, name, format!("SYNCPROBE_KEEP({name});"))
    }

    fn linked(&self) -> Outcome {
        self.attempt().yes().with(Some(true), Some(true))
    }
}

type Outcomes = Vec<(usize, Outcome)>;

pub(super) fn link(toolchain: &Toolchain, functions: &[Function<'_>]) -> Result<Outcomes, Error> {
    let is_plain = |function: &Function<'_>| {
        function.has_address && function.is_exported && function.task.own_code().is_none()
    };
    let (plain, others): (Vec<_>, Vec<_>) = functions.iter().cloned().partition(is_plain);
    let (plain, others) = toolchain
        .jobs
        .both(&|| link_together(toolchain, &plain), &|| {
            link_apart(toolchain, with_their_libraries(toolchain, &others)?)
        })?;
    Ok([plain, others].concat())
}

/// Each of these is declared by its own headers, and exported. All that can still go wrong is that
/// a header renames it, so one program with all their headers is enough to confirm them.
fn link_together(toolchain: &Toolchain, functions: &[Function<'_>]) -> Result<Outcomes, Error> {
    let mut questions = Vec::new();
    for group in functions.chunks(MOST_QUESTIONS) {
        let mut contexts: Vec<&Context> = Vec::new();
        for function in group {
            if !contexts.contains(&&function.task.context) {
                contexts.push(&function.task.context);
            }
        }
        for function in group {
            let options = function.task.context.options.clone();
            let alike = contexts.iter().filter(|other| other.options == options);
            let prelude = alike.map(|other| other.prelude.as_str()).collect();
            questions.push(function.address_question(&Context { prelude, options }));
        }
    }
    let (mut outcomes, mut doubtful) = (Vec::new(), Vec::new());
    for (function, verdict) in functions.iter().zip(batches::ask(toolchain, &questions)?) {
        match verdict {
            Verdict::Holds => outcomes.push((function.number, function.linked())),
            // The headers may only be at odds with each other.
            Verdict::Fails(_) => doubtful.push(function.clone()),
        }
    }
    outcomes.extend(link_apart(toolchain, doubtful)?);
    Ok(outcomes)
}

/// Skips to the first of `search_libs` that exports each function, where that is needed.
fn with_their_libraries<'a>(
    toolchain: &Toolchain,
    functions: &[Function<'a>],
) -> Result<Vec<Function<'a>>, Error> {
    let is_sought = |function: &Function<'_>| function.has_address && !function.is_exported;
    let (mut sought, others): (Vec<_>, Vec<_>) = functions.iter().cloned().partition(is_sought);
    let tasks: Vec<&Task<'_>> = sought.iter().map(|function| function.task).collect();
    for (function, tried) in sought.iter_mut().zip(exports::search(toolchain, &tasks)?) {
        (function.tried, function.is_exported) = (tried.unwrap_or(0), tried.is_some());
    }
    Ok([sought, others].concat())
}

/// Links each function with its own headers alone, going on through `search_libs` until it links.
fn link_apart(toolchain: &Toolchain, mut waiting: Vec<Function<'_>>) -> Result<Outcomes, Error> {
    let mut outcomes = Vec::new();
    while !waiting.is_empty() {
        let found = link_once(toolchain, &waiting)?;
        for (mut function, outcome) in std::mem::take(&mut waiting).into_iter().zip(found) {
            if outcome.links == Some(false)
                && function.tried < function.task.probe.search_libs.len()
            {
                function.tried += 1;
                waiting.push(function);
            } else {
                outcomes.push((function.number, outcome));
            }
        }
    }
    Ok(outcomes)
}

fn link_once(toolchain: &Toolchain, functions: &[Function<'_>]) -> Result<Vec<Outcome>, Error> {
    let tasks: Vec<Task<'_>> = functions.iter().map(Function::attempt).collect();
    let with_address: Vec<usize> = (0..functions.len())
        .filter(|&n| functions[n].has_address)
        .collect();
    let question = |&n: &usize| functions[n].address_question(&tasks[n].context);
    let questions: Vec<Question> = with_address.iter().map(question).collect();

    // These stand unless a call shows otherwise.
    let mut outcomes: Vec<Outcome> = functions.iter().map(Function::linked).collect();
    let mut to_call: Vec<usize> = (0..functions.len())
        .filter(|&n| !functions[n].has_address)
        .collect();
    let mut unlinked: HashMap<&Context, Vec<usize>> = HashMap::new();
    for (n, verdict) in with_address
        .into_iter()
        .zip(batches::ask(toolchain, &questions)?)
    {
        match verdict {
            Verdict::Holds if functions[n].is_exported => {}
            // It may be an inline function for a processor other than ours.
            Verdict::Holds => to_call.push(n),
            Verdict::Fails(reply) => {
                if matches!(reply, Reply::Unlinked(_)) {
                    unlinked.entry(&tasks[n].context).or_default().push(n);
                }
                outcomes[n] = names::failure(toolchain, &tasks[n], reply)?;
            }
        }
    }
    // An inline function, or a macro in front of a declaration, works without a symbol.
    for (context, members) in unlinked {
        let names: Vec<&str> = members
            .iter()
            .map(|&n| tasks[n].probe.name.as_str())
            .collect();
        let defined = Definitions::of(toolchain, context, &names)?;
        for (n, name) in members.into_iter().zip(names) {
            if defined.has_function(name) {
                outcomes[n] = functions[n].linked();
            }
            to_call.extend((defined.has_function(name) || defined.has_macro(name)).then_some(n));
        }
    }
    let called: Vec<&Task<'_>> = to_call.iter().map(|&n| &tasks[n]).collect();
    for (n, outcome) in to_call
        .into_iter()
        .zip(calls::outcomes(toolchain, &called)?)
    {
        if let Some(outcome) = outcome {
            outcomes[n] = outcome;
        }
    }
    Ok(outcomes)
}
