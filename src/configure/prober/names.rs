//! The question that asks whether a name is declared, for each kind, and what its verdict means.

use super::program::{Question, Verdict, shown_number};
use super::task::{NO_HEADER, Task};
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::probe::{Kind, is_identifier};
use crate::configure::toolchain::compiler::Step;
use crate::configure::toolchain::complaint::{Complaint, Place};
use crate::configure::toolchain::{Reply, Toolchain};

const UNDECLARED: &str = "not in the headers";
pub(super) const UNLINKED: &str = "declared, but does not link";
/// A question skips to this line if the name is a macro, so that a complaint shows that it is one.
const MACRO_LINE: usize = 1000;
/// A complaint from this line on shows only that a constant is no plain integer.
const INTEGER_LINE: usize = 2000;
const NOT_SHOWN: &str = "the compiler does not show the number";
const STUB: &str = "syncprobe_stub";
/// What compilers say of a `*` before something that is no pointer.
const NOT_A_FUNCTION: &[&str] = &["argument of unary '*'", "indirection"];
/// Our words for what compilers say in many ways. The first that fits is used.
const REASONS: &[(&[&str], &str)] = &[
    (
        &["undeclared", "unknown type", "implicit declaration"],
        UNDECLARED,
    ),
    (
        &["incomplete", "undefined type"],
        "not in the headers, or only as an incomplete type",
    ),
    (
        &["no member", "not a member"],
        "the type has no such member",
    ),
    (
        &["constant", "invalid operands"],
        "not an integer that is known when compiling",
    ),
];

/// What the headers say of a name.
pub(super) enum Declaration {
    /// A function whose address can be taken.
    Function,
    /// A macro or a builtin that stands for a function.
    OnlyCallable,
    /// A constant that may stand for a variable or a call, and so may not link.
    Symbol,
    /// No more need be asked.
    Settled(Outcome),
}

pub(super) fn question(task: &Task<'_>) -> Question {
    let (probe, name) = (task.probe, &task.probe.name);
    let if_macro = format!("defined {name}\n#line {MACRO_LINE}\n");
    let show = |number: &str| format!("SYNCPROBE_SHOW({number});");
    let statements = match probe.kind {
        Kind::Function if probe.names_a_builtin() => format!(
            "#if {if_macro}#elif SYNCPROBE_IS_BUILTIN({name})\n#line {MACRO_LINE}\n\
             #error a builtin\n#endif\nSYNCPROBE_KEEP({name});"
        ),
        Kind::Function => format!(
            "{}\n#if {if_macro}#endif\nSYNCPROBE_IS_A_FUNCTION({name});",
            refusing_a_stub(name)
        ),
        Kind::Constant => format!(
            "#if {if_macro}#endif\n(void)({name});\n\
             #line {INTEGER_LINE}\n{{ enum {{ syncprobe_is_set = (({name}) | 0) != 0 }}; }}"
        ),
        // A variable has a size too, but nothing can be declared with it.
        Kind::Type if is_identifier(name) => {
            format!("{name} *syncprobe_pointer = 0; (void)sizeof *syncprobe_pointer;")
        }
        Kind::Type => format!("(void)sizeof({name});"),
        // Not `sizeof`, which a bit-field or a flexible array lacks.
        Kind::Member => {
            let (owner, member) = name.split_once('.').unwrap_or_default();
            format!("{owner} *syncprobe_pointer = 0; (void)syncprobe_pointer->{member};")
        }
        Kind::Sizeof => show(&format!("sizeof({name})")),
        Kind::Alignof => {
            let member = match name.contains('(') || name.contains('[') {
                true => format!("__typeof__({name}) last"),
                false => format!("{name} last"),
            };
            let offset = show("SYNCPROBE_OFFSET(struct syncprobe_pair, last)");
            format!("struct syncprobe_pair {{ char first; {member}; }}; {offset}")
        }
        Kind::Value => show(&format!("({name})")),
        Kind::Header | Kind::Condition | Kind::Flag => String::new(),
    };
    // A function is linked later. Anything else has only what the probe adds to link.
    let adds_to_link = task.own_code().is_some() || !task.context.options.libs.is_empty();
    let links = adds_to_link
        && !probe.compile_only
        && probe.kind != Kind::Function
        && !probe.kind.has_number();
    let step = if links { Step::Link } else { Step::Compile };
    Question {
        definition: task.builtin_function(),
        honoured: match probe.kind {
            Kind::Type => &["pedantic", "long-long"],
            _ => &[],
        },
        ..Question::new(&task.context, step, statements)
    }
}

pub(super) fn refusing_a_stub(name: &str) -> String {
    format!("#if defined __stub_{name} || defined __stub___{name}\n#error {STUB}\n#endif")
}

pub(super) fn declaration(
    toolchain: &Toolchain,
    task: &Task<'_>,
    verdict: &Verdict,
) -> Result<Declaration, Error> {
    let kind = task.probe.kind;
    Ok(Declaration::Settled(match verdict {
        Verdict::Holds if kind == Kind::Function => return Ok(Declaration::Function),
        Verdict::Holds if kind.has_number() => Outcome::unknown(NOT_SHOWN),
        Verdict::Holds => declared(task, task.yes(), true),
        Verdict::Fails(Reply::Rejected(complaints)) if kind.has_number() => {
            number(task, complaints)
        }
        Verdict::Fails(Reply::Rejected(complaints))
            if matches!(
                complaints[0].place,
                Place::Question {
                    line: INTEGER_LINE..,
                    ..
                }
            ) =>
        {
            return Ok(Declaration::Symbol);
        }
        Verdict::Fails(Reply::Rejected(complaints)) if is_usable_macro(task, complaints) => {
            match kind {
                Kind::Function => return Ok(Declaration::OnlyCallable),
                _ => declared(task, task.yes(), true),
            }
        }
        Verdict::Fails(reply) => failure(toolchain, task, reply)?,
    }))
}

/// The question for a number always fails. If all else is well, its only complaint shows the number.
fn number(task: &Task<'_>, complaints: &[Complaint]) -> Outcome {
    match shown_number(&complaints[0].message) {
        Some((_, 9..)) => Outcome::unknown("it has more than 64 bits"),
        Some((number, _)) => Outcome {
            value: Some(number),
            ..task.yes()
        },
        None if complaints[0].message.contains("char (*)[") => Outcome::unknown(NOT_SHOWN),
        None => rejected(task, complaints),
    }
}

/// Whether the name is a macro or a builtin, and failed only because it is not an expression.
fn is_usable_macro(task: &Task<'_>, complaints: &[Complaint]) -> bool {
    let first = &complaints[0];
    let is_macro = matches!(first.place, Place::Question { line, .. } if line >= MACRO_LINE);
    // A macro that takes arguments is undeclared without them. A function's name may also stand for
    // such a macro, and a call will tell.
    let takes_arguments =
        first.says(&["undeclared"]) && (first.names(&task.probe.name) || task.is_a_function());
    let is_builtin = first.says(&["a builtin", "must be directly called"]);
    is_builtin || (is_macro && (takes_arguments || first.is_about_syntax()))
}

/// The outcome when a program that uses the name does not build.
pub(super) fn failure(
    toolchain: &Toolchain,
    task: &Task<'_>,
    reply: &Reply,
) -> Result<Outcome, Error> {
    Ok(match reply {
        Reply::Rejected(complaints) => rejected(task, complaints),
        Reply::Refused(why) => Outcome::no(why),
        Reply::GaveUp(run) => task.gave_up(toolchain, run)?,
        Reply::Unlinked(_) | Reply::Built(_) => Outcome::no(UNLINKED).with(Some(true), Some(false)),
    })
}

fn rejected(task: &Task<'_>, complaints: &[Complaint]) -> Outcome {
    let (first, probe) = (&complaints[0], task.probe);
    let own_line = task.own_line(first);
    let is_undeclared = |c: &Complaint| c.says(&["declar"]) && c.names(&probe.name);
    let no = |why: &str, is_declared| declared(task, Outcome::no(why), is_declared);
    match first.place {
        _ if first.misses_a_header() => without_header(task),
        _ if first.names(STUB) => no("the C library has only a stub that always fails", true),
        _ if probe.kind == Kind::Condition => {
            no(probe.otherwise.as_deref().unwrap_or(UNDECLARED), false)
        }
        Place::Other { .. } => no(
            &format!("a header does not compile: {}", task.quote(first)),
            false,
        ),
        _ if task.line_with_a_syntax_error(first).is_some() => task.mistaken(first),
        _ if first.says(&["deprecated", "available"]) && first.names(&probe.name) => {
            no(&first.message, true)
        }
        _ if complaints.iter().any(is_undeclared) => no(UNDECLARED, false),
        Place::Question { .. } if task.is_a_function() && first.says(NOT_A_FUNCTION) => no(
            "declared, but not a function: ask for it as a constant",
            true,
        ),
        // The user's C may fail on purpose, with an `#error`, or because of the build's flags.
        _ if own_line
            .is_some_and(|line| line.trim_start().starts_with('#') || first.warning.is_some()) =>
        {
            no(&task.quote(first), false)
        }
        _ if own_line.is_some() || probe.is_builtin => task.mistaken(first),
        Place::Question { line, .. } if line >= MACRO_LINE => no(
            &format!("a macro that does not compile: {}", first.message),
            true,
        ),
        _ => {
            let known = REASONS.iter().find(|(phrases, _)| first.says(phrases));
            no(known.map_or(&first.message, |(_, why)| why), false)
        }
    }
}

pub(super) fn without_header(task: &Task<'_>) -> Outcome {
    let otherwise = task.probe.otherwise.as_deref();
    let otherwise = otherwise.filter(|_| task.probe.kind == Kind::Condition);
    declared(task, Outcome::no(otherwise.unwrap_or(NO_HEADER)), false)
}

/// Adds whether the name is declared, for the kinds that report it.
fn declared(task: &Task<'_>, outcome: Outcome, is_declared: bool) -> Outcome {
    let reports = matches!(
        task.probe.kind,
        Kind::Function | Kind::Constant | Kind::Condition
    );
    outcome.with(reports.then_some(is_declared), None)
}
