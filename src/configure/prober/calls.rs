//! Whether a macro, a builtin or an inline function can be called, since it may have no address.

use std::collections::HashSet;

use super::batches::{self, Verdict};
use super::names::UNLINKED;
use super::program::{self, Context, Question};
use super::task::Task;
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::toolchain::compiler::Step;
use crate::configure::toolchain::diagnostics::Complaint;
use crate::configure::toolchain::{Reply, Toolchain};

const MOST_ARGUMENTS: usize = 8;
const MACRO_MARK: &str = "syncprobe_macro_";

/// What a context defines, as opposed to declares.
#[derive(Default)]
pub(super) struct Definitions(HashSet<String>);

impl Definitions {
    /// Only the macros among `names` are found.
    pub(super) fn of(
        toolchain: &Toolchain,
        context: &Context,
        names: &[&str],
    ) -> Result<Self, Error> {
        let mark = |name| format!("#ifdef {name}\n{MACRO_MARK}{name}() {{}}\n#endif\n");
        let marks: String = names.iter().map(mark).collect();
        let source = program::with_prologue(&format!("{}\n\n{marks}", context.prelude));
        Ok(
            match toolchain.ask(Step::Preprocess, &context.options, &source)? {
                Reply::Built(text) => {
                    Self(program::defined_functions(&String::from_utf8_lossy(&text)))
                }
                _ => Self::default(),
            },
        )
    }

    pub(super) fn has_function(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub(super) fn has_macro(&self, name: &str) -> bool {
        self.0.contains(&format!("{MACRO_MARK}{name}"))
    }
}

/// The outcome of calling each function, or `None` if we found no call that compiles.
pub(super) fn outcomes(
    toolchain: &Toolchain,
    tasks: &[&Task<'_>],
) -> Result<Vec<Option<Outcome>>, Error> {
    let questions: Vec<Question> = tasks.iter().flat_map(|task| questions(task)).collect();
    let verdicts = batches::ask(toolchain, &questions)?;
    let verdicts = verdicts.chunks(3 * (MOST_ARGUMENTS + 1));
    Ok(tasks
        .iter()
        .zip(verdicts)
        .map(|(task, verdicts)| outcome(task, verdicts))
        .collect())
}

/// We know neither how many arguments it takes nor their types, so we try the likely ones.
fn questions(task: &Task<'_>) -> impl Iterator<Item = Question> {
    let name = &task.probe.name;
    let statements = (0..=MOST_ARGUMENTS).flat_map(move |count| {
        let call = |argument| format!("{name}({})", vec![argument; count].join(", "));
        // An optimiser may drop the first of these. The others need a result to store.
        [
            format!("{};", call("0")),
            format!("syncprobe_int = !({});", call("syncprobe_int")),
            format!("syncprobe_int = !({});", call("syncprobe_double")),
        ]
    });
    statements.map(|statement| Question::linking(&task.context, name, statement))
}

fn outcome(task: &Task<'_>, verdicts: &[Verdict]) -> Option<Outcome> {
    let mut found = None;
    for verdict in verdicts {
        match verdict {
            Verdict::Holds => found = Some(task.yes().with(Some(true), Some(true))),
            Verdict::Fails(Reply::Unlinked(_)) => {
                return Some(Outcome::no(UNLINKED).with(Some(true), Some(false)));
            }
            Verdict::Fails(Reply::Rejected(complaints))
                if forbids_any_call(task, &complaints[0]) =>
            {
                let why = format!("a call does not compile: {}", complaints[0].message);
                return Some(Outcome::no(&why).with(Some(true), None));
            }
            Verdict::Fails(_) => {}
        }
    }
    found
}

/// Any other complaint shows only that our arguments were wrong.
fn forbids_any_call(task: &Task<'_>, complaint: &Complaint) -> bool {
    const WHATEVER_THE_ARGUMENTS: &[&str] = &[
        "inlining failed",
        "target feature",
        "isa option",
        "only available on",
        "is unavailable",
        "is deprecated",
    ];
    let is_our_doing =
        complaint.message.contains("syncprobe_") || complaint.names(&task.probe.name);
    complaint.says(WHATEVER_THE_ARGUMENTS)
        || (complaint.says(&["implicit declaration", "undeclared function"]) && !is_our_doing)
}
