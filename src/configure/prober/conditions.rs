//! Whether a condition's own C builds.

use super::task::Task;
use super::unused_code::{self, KeepingFlags};
use super::{c_text, definitions, names, program};
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::probe::{starts_with_any, words};
use crate::configure::toolchain::compiler::{self, Step};
use crate::configure::toolchain::complaint::Complaint;
use crate::configure::toolchain::{EMPTY_PROGRAM, Reply, Toolchain};

const CANNOT_KEEP: &str = "it links, but so does a call of a function that does not exist: take out \
                           the flag that allows that, such as -shared, or set compile_only = true";

pub(super) fn outcome(
    toolchain: &Toolchain,
    keeping: &KeepingFlags,
    task: &Task<'_>,
) -> Result<Outcome, Error> {
    let (code, options) = (&task.context.prelude, &task.context.options);
    let step = if task.probe.compile_only {
        Step::Compile
    } else {
        Step::Link
    };
    let with_our_main =
        program::with_prologue(&format!("{}\n{EMPTY_PROGRAM}", program::without_main(code)));
    let mut source = program::with_prologue(code);
    if step == Step::Link && !defines_function(code, "main") {
        source.clone_from(&with_our_main);
    }
    let mut reply = toolchain.ask(step, options, &source)?;
    // Its `main` may have been behind an `#if`. Microsoft's linker then names no symbol.
    let is_main =
        |symbol: &String| symbol.trim_start_matches('_') == "main" || symbol.contains("WinMain");
    if source != with_our_main
        && matches!(&reply, Reply::Unlinked(missing) if missing.is_empty() || missing.iter().any(is_main))
    {
        source = with_our_main;
        reply = toolchain.ask(step, options, &source)?;
    }
    match reply {
        Reply::Built(_) => with_nothing_dropped(toolchain, keeping, task, step, &source),
        reply => failure(toolchain, task, reply),
    }
}

fn defines_function(code: &str, name: &str) -> bool {
    let tokens = c_text::tokens_without_directives(code);
    c_text::items(&tokens)
        .iter()
        .any(|item| item.defines_function(name))
}

/// Builds `source` again, if the first time a missing function or a bad instruction may have been
/// dropped unseen.
fn with_nothing_dropped(
    toolchain: &Toolchain,
    keeping: &KeepingFlags,
    task: &Task<'_>,
    step: Step,
    source: &str,
) -> Result<Outcome, Error> {
    let yes = task.yes().with(Some(true), None);
    let Some(added) = keeping.given(toolchain, &task.context.options, step)? else {
        return Ok(Outcome::unknown(CANNOT_KEEP));
    };
    let exposed = unused_code::exposed(source);
    if added.is_empty() && exposed == source {
        return Ok(yes);
    }
    let build = |added: &str| {
        let mut options = task.context.options.clone();
        options
            .flags
            .append(&mut compiler::split("our flags", &format!("-w {added}"))?);
        options.must_not_warn = false;
        toolchain.ask(step, &options, &exposed)
    };
    let if_it_builds_optimised = match build(added)? {
        Reply::Rejected(complaints) if complaints[0].needs_another_processor() => {
            return Ok(rejected(task, &complaints[0]));
        }
        Reply::Rejected(complaints) if needs_the_optimiser(task, &complaints[0]) => yes,
        Reply::Rejected(complaints) => Outcome::unknown(&format!(
            "it builds only when optimised, which may just drop the fault ({}): store the result in \
             a volatile variable, or give it flags = \"-O0\"",
            task.quote(&complaints[0])
        )),
        Reply::Unlinked(missing) => match first_not_inline(toolchain, task, &missing)? {
            None if !missing.is_empty() => yes,
            symbol => return Ok(unlinked(task, symbol)),
        },
        Reply::Built(_) => return Ok(yes),
        reply => return failure(toolchain, task, reply),
    };
    match build(&unused_code::still_optimising(added))? {
        Reply::Built(_) => Ok(if_it_builds_optimised),
        reply => failure(toolchain, task, reply),
    }
}

fn failure(toolchain: &Toolchain, task: &Task<'_>, reply: Reply) -> Result<Outcome, Error> {
    match reply {
        Reply::Rejected(complaints) => {
            Ok(match undeclared_type(toolchain, task, &complaints[0])? {
                Some(name) => rejected(task, &complaints[0].as_unknown_type(name)),
                None => rejected(task, &complaints[0]),
            })
        }
        Reply::Unlinked(missing) => Ok(unlinked(task, missing.first())),
        reply => names::failure(toolchain, task, &reply),
    }
}

/// To cl, a declaration with a type that nothing has declared is a syntax error. This gives the type.
fn undeclared_type<'a>(
    toolchain: &Toolchain,
    task: &'a Task<'_>,
    complaint: &Complaint,
) -> Result<Option<&'a str>, Error> {
    let Some(line) = task
        .line_with_a_syntax_error(complaint)
        .filter(|_| complaint.code.is_some())
    else {
        return Ok(None);
    };
    let text = definitions::preprocessed(toolchain, &task.context, "")?.unwrap_or_default();
    let program = c_text::tokens_without_directives(&text);
    Ok(words(line)
        .into_iter()
        .find(|word| c_text::first_appears_as_a_type(&program, word)))
}

/// Whether the code asks for something that only an optimiser provides.
fn needs_the_optimiser(task: &Task<'_>, complaint: &Complaint) -> bool {
    let tokens = c_text::tokens(&task.context.prelude);
    let wants_a_constant = tokens.contains(&"\"i\"") || tokens.contains(&"\"n\"");
    let own_words = words(&task.context.prelude);
    (wants_a_constant && complaint.says(&["constraint"]))
        || complaint.says(&[
            "immediate",
            "must be a constant",
            "must be an integer constant",
        ])
        || own_words.contains(&"__OPTIMIZE__")
        || own_words.contains(&"__builtin_constant_p")
}

/// An inline function needs no symbol where it is inlined, so it is missed only with no optimiser.
fn first_not_inline<'a>(
    toolchain: &Toolchain,
    task: &Task<'_>,
    missing: &'a [String],
) -> Result<Option<&'a String>, Error> {
    let text = definitions::preprocessed(toolchain, &task.context, "")?.unwrap_or_default();
    Ok(missing.iter().find(|symbol| {
        let bare = symbol.strip_prefix('_').unwrap_or(symbol);
        !defines_function(&text, symbol) && !defines_function(&text, bare)
    }))
}

fn unlinked(task: &Task<'_>, missing: Option<&String>) -> Outcome {
    let why = match (&task.probe.otherwise, missing) {
        (Some(otherwise), _) => otherwise.clone(),
        (None, Some(symbol)) => format!("it does not link: `{symbol}` is missing"),
        (None, None) => "it does not link".to_owned(),
    };
    Outcome::no(&why).with(Some(true), Some(false))
}

fn rejected(task: &Task<'_>, first: &Complaint) -> Outcome {
    let syntax_error = task.line_with_a_syntax_error(first);
    let why = match (syntax_error, &task.probe.otherwise) {
        // A compiler also refuses a keyword that it does not know as a syntax error.
        (Some(line), _) if !words(line).iter().any(|word| may_be_a_keyword(word)) => {
            return task.mistaken(first);
        }
        (Some(_), Some(otherwise)) => format!("{otherwise} ({})", task.quote(first)),
        (None, Some(otherwise)) => otherwise.clone(),
        (_, None) if first.misses_a_header() => return names::without_header(task),
        (_, None) => format!("its source does not compile: {}", task.quote(first)),
    };
    Outcome::no(&why).with(Some(false), None)
}

/// Whether only some compilers, or some versions of C, may know this as a keyword.
fn may_be_a_keyword(word: &str) -> bool {
    const IN_SOME: &[&str] = &[
        "asm",
        "typeof",
        "inline",
        "restrict",
        "thread_local",
        "static_assert",
        "constexpr",
    ];
    const NOT_AT_FAULT: &[&str] = &["__builtin_", "__atomic_", "__ATOMIC_", "__sync_"];
    let second = word.strip_prefix('_').and_then(|rest| rest.chars().next());
    let is_reserved = second.is_some_and(|c| c == '_' || c.is_ascii_uppercase());
    IN_SOME.contains(&word) || (is_reserved && !starts_with_any(word, NOT_AT_FAULT))
}
