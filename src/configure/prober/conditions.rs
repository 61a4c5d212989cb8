//! Whether a condition's own C builds.

use super::calls::Definitions;
use super::names;
use super::program;
use super::task::Task;
use super::unused_code::KeepingFlags;
use crate::configure::error::Error;
use crate::configure::outcome::Outcome;
use crate::configure::probe::{starts_with_any, words};
use crate::configure::toolchain::compiler::{self, Step};
use crate::configure::toolchain::complaint::Complaint;
use crate::configure::toolchain::{EMPTY_PROGRAM, Reply, Toolchain};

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
    if step == Step::Link && !program::defined_functions(code).contains("main") {
        source.clone_from(&with_our_main);
    }
    let mut reply = toolchain.ask(step, options, &source)?;
    // Its `main` may have been in a comment, or behind an `#if`.
    let is_main =
        |symbol: &String| symbol.trim_start_matches('_') == "main" || symbol.contains("WinMain");
    if matches!(&reply, Reply::Unlinked(missing) if missing.iter().any(is_main)) {
        source = with_our_main;
        reply = toolchain.ask(step, options, &source)?;
    }
    match reply {
        Reply::Built(_) => with_nothing_dropped(toolchain, keeping, task, step, &source),
        Reply::Rejected(complaints) => Ok(rejected(task, &complaints[0])),
        Reply::Unlinked(missing) => Ok(unlinked(task, missing.first())),
        reply => names::failure(toolchain, task, &reply),
    }
}

/// Builds `source` once more, if the first time a missing function or a bad instruction may have
/// been dropped unseen.
fn with_nothing_dropped(
    toolchain: &Toolchain,
    keeping: &KeepingFlags,
    task: &Task<'_>,
    step: Step,
    source: &str,
) -> Result<Outcome, Error> {
    let yes = task.yes().with(Some(true), None);
    let mut options = task.context.options.clone();
    let mut added = match keeping.given(toolchain, &options.flags)? {
        Some(added) => compiler::split("our flags", added)?,
        None if step == Step::Compile => return Ok(yes),
        None => {
            let why = "it links, but this linker cannot be made to keep unused code";
            return Ok(Outcome::unknown(why));
        }
    };
    let own_words = words(&task.context.prelude);
    // Clang drops an unused static function even with no optimiser. This keeps the headers' too.
    let keeps_all = toolchain.platform.family == "clang" && own_words.contains(&"static");
    if keeps_all {
        added.extend(["-Xclang", "-femit-all-decls"].map(String::from));
    }
    if added.is_empty() {
        return Ok(yes);
    }
    options.flags.append(&mut added);
    options.must_not_warn = false;
    match toolchain.ask(step, &options, source)? {
        // Any other complaint may be only for want of the optimiser.
        Reply::Rejected(complaints) => {
            for complaint in &complaints {
                let is_own = task.own_line(complaint).is_some();
                if complaint.is_from_the_assembler() && (is_own || !keeps_all) {
                    return Ok(rejected(task, complaint));
                }
            }
        }
        Reply::Unlinked(missing) if missing.is_empty() => return Ok(unlinked(task, None)),
        Reply::Unlinked(missing) => {
            let defined = Definitions::of(toolchain, &[task])?;
            for symbol in &missing {
                let bare = symbol.strip_prefix('_').unwrap_or(symbol);
                // An inline function needs no symbol where it is inlined.
                let is_inline = defined.has_function(symbol) || defined.has_function(bare);
                let is_own = own_words.contains(&symbol.as_str()) || own_words.contains(&bare);
                if !is_inline && (is_own || !keeps_all) {
                    return Ok(unlinked(task, Some(symbol)));
                }
            }
        }
        _ => {}
    }
    Ok(yes)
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
