//! Whether a macro, a builtin or an inline function can be called, since it may have no address.

use std::collections::HashSet;

use super::batches;
use super::names::UNLINKED;
use super::program::{self, Question, Verdict};
use super::task::Task;
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::toolchain::compiler::Step;
use crate::configure::toolchain::complaint::Complaint;
use crate::configure::toolchain::{Reply, Toolchain};

const MOST_ARGUMENTS: usize = 8;
const MACRO_MARK: &str = "syncprobe_macro_";
/// Most other complaints about a call show only that our arguments were wrong.
const WHATEVER_THE_ARGUMENTS: &[&str] = &[
    "inlining failed",
    "target feature",
    "isa option",
    "only available on",
    "is unavailable",
    "is deprecated",
];

/// What a context defines, as opposed to declares.
pub(super) struct Definitions(HashSet<String>);

impl Definitions {
    /// For `tasks` that share a context. Of its macros, only their names are sought.
    pub(super) fn of(toolchain: &Toolchain, tasks: &[&Task<'_>]) -> Result<Self, Error> {
        let context = &tasks[0].context;
        let mut source = program::with_prologue(&context.prelude);
        for task in tasks {
            let name = &task.probe.name;
            if task.is_a_function() {
                source += &format!("\n#ifdef {name}\n{MACRO_MARK}{name}() {{}}\n#endif\n");
            }
        }
        Ok(Self(
            match toolchain.ask(Step::Preprocess, &context.options, &source)? {
                Reply::Built(text) => program::defined_functions(&text),
                _ => HashSet::new(),
            },
        ))
    }

    pub(super) fn has_function(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub(super) fn has_macro(&self, name: &str) -> bool {
        self.has_function(&format!("{MACRO_MARK}{name}"))
    }
}

/// Settles each task anew, unless we find no call of it that compiles.
///
/// We know neither how many arguments it takes nor their types, so we try the likely ones.
pub(super) fn try_calling(toolchain: &Toolchain, tasks: &[&Task<'_>]) -> Result<(), Error> {
    let mut trials = Vec::new();
    for task in tasks {
        for count in 1..=MOST_ARGUMENTS {
            trials.push(Question::new(
                &task.context,
                Step::Compile,
                call(task, "0", count) + ";",
            ));
        }
    }
    batches::ask(toolchain, &trials)?;
    let (mut questions, mut ends) = (Vec::new(), vec![0]);
    for (index, task) in tasks.iter().enumerate() {
        for count in argument_counts(task, &trials[index * MOST_ARGUMENTS..][..MOST_ARGUMENTS]) {
            let mut add = |statement| {
                questions.push(Question::linking(
                    &task.context,
                    &task.probe.name,
                    statement,
                ))
            };
            // An optimiser may drop the first of these. The others need a result to store.
            add(call(task, "0", count) + ";");
            add(format!(
                "syncprobe_int = !({});",
                call(task, "syncprobe_int", count)
            ));
            add(format!(
                "syncprobe_int = !({});",
                call(task, "syncprobe_double", count)
            ));
        }
        ends.push(questions.len());
    }
    batches::ask(toolchain, &questions)?;
    for (index, task) in tasks.iter().enumerate() {
        settle(task, &questions[ends[index]..ends[index + 1]]);
    }
    Ok(())
}

/// How many arguments it may take, given calls with one, two and so on.
fn argument_counts(task: &Task<'_>, trials: &[Question]) -> Vec<usize> {
    let mut counts = Vec::new();
    for (index, trial) in trials.iter().enumerate() {
        match trial.first_complaint().filter(|c| c.says(&["arguments"])) {
            // A macro that takes arguments hides any declaration, so no symbol of its name is needed.
            Some(complaint) if complaint.says(&["macro"]) => task.settle(task.linked()),
            Some(_) => {}
            None => counts.push(index + 1),
        }
    }
    // Not tried with the others, since a macro would take it for one empty argument.
    if counts.is_empty() {
        counts.push(0);
    }
    counts
}

fn call(task: &Task<'_>, argument: &str, count: usize) -> String {
    let arguments = format!("{argument},").repeat(count);
    format!("{}({})", task.probe.name, arguments.trim_end_matches(','))
}

fn settle(task: &Task<'_>, calls: &[Question]) {
    let some_call_links = calls.iter().any(Question::holds);
    if some_call_links {
        task.settle(task.linked());
    }
    for call in calls {
        if matches!(call.verdict(), Verdict::Fails(Reply::Unlinked(_))) {
            return task.settle(Outcome::no(UNLINKED).with(Some(true), Some(false)));
        }
        if let Some(complaint) = call.first_complaint()
            && (complaint.says(WHATEVER_THE_ARGUMENTS)
                || (!some_call_links && lacks_a_name(task, complaint)))
        {
            let why = format!("a call does not compile: {}", complaint.message);
            return task.settle(Outcome::no(&why).with(Some(true), None));
        }
    }
}

/// Whether a macro uses a name that is not declared, other than one made from our arguments.
fn lacks_a_name(task: &Task<'_>, complaint: &Complaint) -> bool {
    let is_our_doing = complaint.says(&["syncprobe_"]) || complaint.names(&task.probe.name);
    complaint.says(&["implicit declaration", "undeclared"]) && !is_our_doing
}
