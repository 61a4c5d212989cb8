//! Whether a real call of a macro, a builtin or an inline function builds and links.
//!
//! An inline function shows what it takes. For the others we try likely arguments.

use super::batches;
use super::definitions::{self, Expansion, Inline};
use super::names::UNLINKED;
use super::program::{Question, Verdict};
use super::task::Task;
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::toolchain::compiler::Step;
use crate::configure::toolchain::complaint::Complaint;
use crate::configure::toolchain::{Reply, Toolchain};

pub(super) const NO_CALL: &str =
    "it is declared, but we found no call of it that compiles: ask a condition whose code calls it";
const MOST_ARGUMENTS: usize = 8;
/// How many arguments in a row, at either end, are tried with another type than `int`.
const MOST_OF_ANOTHER_TYPE: usize = 3;
/// How many of the calls that compile are linked, for each way of filling the other arguments.
const MOST_LINKED: usize = 4;
/// Most other complaints about a call show only that our arguments were wrong.
const WHATEVER_THE_ARGUMENTS: &[&str] = &[
    "only available on",
    "is unavailable",
    "is deprecated",
    "declared with attribute",
    "declared with 'error' attribute",
    "declared with 'warning' attribute",
];
/// Calls that no guess would find, by name without any `__builtin_`. `@` stands for the whole name.
const KNOWN_CALLS: &[(&str, &str)] = &[
    ("va_start", "SYNCPROBE_VA_LIST list; @(list, last);"),
    (
        "va_arg",
        "SYNCPROBE_VA_LIST list; syncprobe_int = @(list, int);",
    ),
    ("va_copy", "SYNCPROBE_VA_LIST list, copy; @(copy, list);"),
    ("va_end", "SYNCPROBE_VA_LIST list; @(list);"),
    (
        "offsetof",
        "struct pair { int a, b; }; syncprobe_int = @(struct pair, b);",
    ),
    ("types_compatible_p", "syncprobe_int = @(int, long);"),
    ("cpu_supports", "syncprobe_int = @(\"sse2\");"),
    (
        "pthread_cleanup_push",
        "@(0, 0); pthread_cleanup_pop(last);",
    ),
    (
        "pthread_cleanup_pop",
        "pthread_cleanup_push(0, 0); @(last);",
    ),
];

/// What is to be called. Its task has the outcome that stands if we find no call that compiles.
#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    pub(super) task: &'a Task<'a>,
    pub(super) inline: Option<&'a Inline>,
}

/// The calls to link for one task.
struct Trial<'a> {
    task: &'a Task<'a>,
    /// Why a call that links may still have nothing behind it.
    doubt: Option<&'static str>,
    calls: Vec<Question>,
}

/// Settles each task anew, unless we find no call of it that compiles.
pub(super) fn try_calling(toolchain: &Toolchain, callees: &[Callee<'_>]) -> Result<(), Error> {
    let mut trials = Vec::new();
    for &Callee { task, inline } in callees {
        let mut trial = Trial::new(task, inline.and_then(|inline| inline.doubt));
        let name = &task.probe.name;
        let bare = name.trim_start_matches('_').trim_start_matches("builtin_");
        if let Some(inline) = inline {
            trial.add(&inline.parameters, &format!("{name}({})", inline.arguments));
        } else if let Some((_, call)) = KNOWN_CALLS.iter().find(|row| row.0 == bare) {
            trial.add_statement("int last, ...", call.replace('@', name));
        }
        trials.push(trial);
    }
    let unsettled = link(toolchain, trials)?;
    guess(
        toolchain,
        &Vec::from_iter(unsettled.iter().map(|&index| callees[index])),
    )
}

/// Tries numbers for the arguments, and failing that the types that a macro's text suggests.
fn guess(toolchain: &Toolchain, callees: &[Callee<'_>]) -> Result<(), Error> {
    let tasks = &Vec::from_iter(callees.iter().map(|callee| callee.task));
    let counts = argument_counts(toolchain, tasks)?;
    let fewest: Vec<usize> = counts.iter().map(|counts| counts[0]).collect();
    let mut expansions = definitions::expansions(toolchain, tasks, &fewest)?;
    let mut trials = Vec::new();
    for (index, task) in tasks.iter().enumerate() {
        if let Some(inline) = callees[index].inline {
            expansions[index].doubt = inline.doubt;
        }
        let mut trial = Trial::new(task, expansions[index].doubt);
        for &count in &counts[index] {
            // Some take only constants. With one, though, a compiler may drop a part of the call.
            trial.add_statement("void", call(task, &vec!["0"; count]) + ";");
            trial.add("void", &call(task, &vec!["syncprobe_int"; count]));
            let with_doubles = call(task, &vec!["syncprobe_double"; count]);
            trial.add_statement("void", format!("SYNCPROBE_USE({with_doubles});"));
        }
        trials.push(trial);
    }
    let mut typed = Vec::new();
    for index in link(toolchain, trials)? {
        typed.push(with_other_types(
            toolchain,
            tasks[index],
            &counts[index],
            &expansions[index],
        )?);
    }
    link(toolchain, typed).map(drop)
}

/// For each task, the numbers of arguments that the compiler does not rule out.
fn argument_counts(toolchain: &Toolchain, tasks: &[&Task<'_>]) -> Result<Vec<Vec<usize>>, Error> {
    let mut questions = Vec::new();
    for task in tasks {
        for count in 1..=MOST_ARGUMENTS {
            let statement = call(task, &vec!["0"; count]) + ";";
            questions.push(Question::new(&task.context, Step::Compile, statement));
        }
    }
    batches::ask(toolchain, &questions)?;
    let rules_out = |complaint: &Complaint| {
        complaint.is_about_syntax()
            || (complaint.says(&["arguments"]) && !complaint.says(&["floating"]))
    };
    let mut all = Vec::new();
    for of_one_task in questions.chunks(MOST_ARGUMENTS) {
        let mut counts = Vec::new();
        for (index, question) in of_one_task.iter().enumerate() {
            if !question.first_complaint().is_some_and(rules_out) {
                counts.push(index + 1);
            }
        }
        // Not tried with the others, since a macro would take it for one empty argument.
        all.push(if counts.is_empty() { vec![0] } else { counts });
    }
    Ok(all)
}

/// Calls that compile, and have some arguments of the first type that allows any, or pointers to it.
fn with_other_types<'a>(
    toolchain: &Toolchain,
    task: &'a Task<'a>,
    counts: &[usize],
    expansion: &Expansion,
) -> Result<Trial<'a>, Error> {
    let mut types = expansion.types.clone();
    types.push("int".to_owned());
    if task.probe.name.contains("atomic") {
        types.push("_Atomic int".to_owned());
    }
    let mut trial = Trial::new(task, expansion.doubt);
    for kind in &types {
        let parameter = format!("{kind} *syncprobe_pointer");
        // Some arguments must be constants, and a few of those must not be zero.
        let calls = ["syncprobe_int", "1"].map(|filler| mixed_calls(task, counts, filler));
        let mut questions = Vec::new();
        for call in calls.iter().flatten() {
            questions.push(Question {
                parameters: parameter.clone(),
                ..Question::new(&task.context, Step::Compile, format!("{call};"))
            });
        }
        batches::ask(toolchain, &questions)?;
        let mut compiles = questions.iter().map(Question::holds);
        for mut calls in calls {
            calls.retain(|_| compiles.next() == Some(true));
            for call in calls.iter().take(MOST_LINKED) {
                trial.add(&parameter, call);
            }
        }
        if !trial.calls.is_empty() {
            break;
        }
    }
    Ok(trial)
}

/// Calls whose first or last arguments are `syncprobe_pointer`, or what that points to.
fn mixed_calls(task: &Task<'_>, counts: &[usize], filler: &str) -> Vec<String> {
    let mut calls = Vec::new();
    for &count in counts {
        for argument in ["syncprobe_pointer", "*syncprobe_pointer"] {
            for length in 1..=count.min(MOST_OF_ANOTHER_TYPE) {
                let mut arguments = vec![filler; count];
                arguments[..length].fill(argument);
                calls.push(call(task, &arguments));
                arguments.reverse();
                calls.push(call(task, &arguments));
            }
        }
    }
    calls.dedup();
    calls
}

fn call(task: &Task<'_>, arguments: &[&str]) -> String {
    format!("{}({})", task.probe.name, arguments.join(", "))
}

impl<'a> Trial<'a> {
    fn new(task: &'a Task<'a>, doubt: Option<&'static str>) -> Self {
        Trial {
            task,
            doubt,
            calls: Vec::new(),
        }
    }

    /// Twice, since a compiler may drop a call whose result is not used, and there may be no result.
    fn add(&mut self, parameters: &str, call: &str) {
        self.add_statement(parameters, format!("{call};"));
        self.add_statement(parameters, format!("SYNCPROBE_USE({call});"));
    }

    fn add_statement(&mut self, parameters: &str, statement: String) {
        self.calls.push(Question {
            parameters: parameters.to_owned(),
            ..Question::linking(&self.task.context, &self.task.probe.name, statement)
        });
    }
}

/// Settles what the calls can, and gives the places in `trials` of those that they cannot.
fn link(toolchain: &Toolchain, mut trials: Vec<Trial<'_>>) -> Result<Vec<usize>, Error> {
    let (mut questions, mut ends) = (Vec::new(), vec![0]);
    for trial in &mut trials {
        questions.append(&mut trial.calls);
        ends.push(questions.len());
    }
    batches::ask(toolchain, &questions)?;
    let mut unsettled = Vec::new();
    for (index, trial) in trials.iter().enumerate() {
        match outcome(trial, &questions[ends[index]..ends[index + 1]]) {
            Some(outcome) => trial.task.settle(outcome),
            None => unsettled.push(index),
        }
    }
    Ok(unsettled)
}

fn outcome(trial: &Trial<'_>, calls: &[Question]) -> Option<Outcome> {
    let some_call_links = calls.iter().any(Question::holds);
    for call in calls {
        match call.verdict() {
            Verdict::Fails(Reply::Unlinked(_)) => {
                return Some(Outcome::no(UNLINKED).with(Some(true), Some(false)));
            }
            Verdict::Fails(Reply::Refused(why)) => {
                return Some(Outcome::no(why).with(Some(true), None));
            }
            _ => {}
        }
        if let Some(complaint) = call.first_complaint()
            && (complaint.says(WHATEVER_THE_ARGUMENTS)
                || complaint.needs_another_processor()
                || (!some_call_links && lacks_a_name(trial.task, complaint)))
        {
            let why = format!("a call does not compile: {}", complaint.message);
            return Some(Outcome::no(&why).with(Some(true), None));
        }
    }
    some_call_links.then(|| {
        trial
            .doubt
            .map_or_else(|| trial.task.linked(), Outcome::unknown)
    })
}

/// Whether a macro uses a name that is not declared, other than one made from our arguments.
fn lacks_a_name(task: &Task<'_>, complaint: &Complaint) -> bool {
    let is_our_doing = complaint.says(&["syncprobe_"]) || complaint.names(&task.probe.name);
    complaint.says(&["implicit declaration", "undeclared"]) && !is_our_doing
}
