//! What the preprocessor's output shows to be behind a function's name.
//!
//! An address that links proves a plain declaration. It proves nothing of a macro, an inline
//! function or a weak symbol, so those are told apart here.

use std::sync::OnceLock;

use super::c_text;
use super::headers::{ARGUMENT, Headers, REFUSING};
use super::program::{self, Context};
use super::task::Task;
use crate::configure::error::Error;
use crate::configure::probe::is_identifier;
use crate::configure::toolchain::compiler::Step;
use crate::configure::toolchain::{Reply, Toolchain};

const SEPARATOR: &str = "syncprobe_separator";
const MACRO_MARK: &str = "syncprobe_macro";

#[derive(Clone, Default)]
pub(super) struct Definition {
    is_macro: bool,
    /// The macro stands for another name.
    is_alias: bool,
    /// An `asm` label gives its symbol another name.
    has_a_label: bool,
    /// If a call reaches a body that the headers have.
    pub(super) inline: Option<Inline>,
    /// It links even if no library has it.
    pub(super) is_weak: bool,
    /// It has an attribute that lets the compiler refuse a call, and yet give an address.
    may_refuse_a_call: bool,
}

#[derive(Clone)]
pub(super) struct Inline {
    pub(super) parameters: String,
    /// The parameters' names, with commas between them.
    pub(super) arguments: String,
    /// Why a call that links may still have nothing behind it.
    pub(super) doubt: Option<&'static str>,
}

/// What a call of a macro comes to.
#[derive(Clone, Default)]
pub(super) struct Expansion {
    /// Why a call that links may still have nothing behind it.
    pub(super) doubt: Option<&'static str>,
    /// The types that it names, or whose members it names. An argument may be of one of them.
    pub(super) types: Vec<String>,
}

impl Definition {
    pub(super) fn needs_a_call(&self) -> bool {
        self.is_macro || self.inline.is_some() || self.may_refuse_a_call
    }

    pub(super) fn is_renamed(&self) -> bool {
        self.is_alias || self.has_a_label
    }

    /// A macro that is no alias may take arguments, and do anything with them.
    pub(super) fn is_called_at_its_address(&self) -> bool {
        (!self.is_macro || self.is_alias) && self.inline.is_none() && !self.may_refuse_a_call
    }
}

/// One for each task, unless its headers cannot be preprocessed.
pub(super) fn of(
    toolchain: &Toolchain,
    tasks: &[&Task<'_>],
) -> Result<Vec<Option<Definition>>, Error> {
    let snippet = |index: usize| {
        let name = &tasks[index].probe.name;
        format!("#ifdef {name}\n{MACRO_MARK} {name}\n#endif")
    };
    read_each(toolchain, tasks, &snippet, &|index, headers, shown| {
        let name = tasks[index].probe.name.as_str();
        let shown = c_text::tokens_without_directives(shown);
        let mut others = shown
            .iter()
            .filter(|&&word| is_identifier(word) && word != MACRO_MARK);
        let meant = match (others.next(), others.next()) {
            (Some(other), None) => other,
            _ => name,
        };
        let mut found = Definition {
            is_macro: !shown.is_empty(),
            is_alias: meant != name,
            is_weak: headers.is_weak(meant),
            ..Definition::default()
        };
        for item in headers.unusual.iter().filter(|item| item.name == meant) {
            // A macro with arguments is expanded before any function of its name is seen.
            if !item.body.is_empty() && (!found.is_macro || found.is_alias) {
                let (parameters, names) = item.parameters();
                found.inline = Some(Inline {
                    parameters,
                    arguments: names.join(", "),
                    doubt: headers.doubt(item.body, &names),
                });
            }
            found.has_a_label |= item.has_an_asm_label();
            found.may_refuse_a_call |= item.has_attribute(REFUSING);
        }
        found
    })
}

/// Of each task's macro, when it is given as many arguments as `counts` says.
pub(super) fn expansions(
    toolchain: &Toolchain,
    tasks: &[&Task<'_>],
    counts: &[usize],
) -> Result<Vec<Expansion>, Error> {
    let snippet = |index: usize| {
        let (name, arguments) = (
            &tasks[index].probe.name,
            vec![ARGUMENT; counts[index]].join(","),
        );
        format!("{name} {MACRO_MARK} {name}({arguments})")
    };
    let found = read_each(toolchain, tasks, &snippet, &|index, headers, shown| {
        let (bare, called) = shown.split_once(MACRO_MARK).unwrap_or_default();
        let [bare, called] = [bare, called].map(c_text::tokens_without_directives);
        let arguments = &[ARGUMENT][..counts[index].min(1)];
        Expansion {
            doubt: headers
                .doubt(&bare, &[])
                .or(headers.doubt(&called, arguments)),
            types: headers.types_in(&called),
        }
    })?;
    let mut expansions = Vec::new();
    for (index, expansion) in found.into_iter().enumerate() {
        expansions.push(match expansion {
            Some(expansion) => expansion,
            // A macro that pastes our argument into nonsense fails the run for all of them.
            None if tasks.len() > 1 => {
                self::expansions(toolchain, &[tasks[index]], &[counts[index]])?.remove(0)
            }
            None => Expansion::default(),
        });
    }
    Ok(expansions)
}

/// What a context comes to, and then `after`. None if the preprocessor refuses it.
pub(super) fn preprocessed(
    toolchain: &Toolchain,
    context: &Context,
    after: &str,
) -> Result<Option<String>, Error> {
    let source = program::with_prologue(&format!("{}\n\n{after}", context.prelude));
    let mut options = context.options.clone();
    options.must_not_warn = false;
    Ok(match toolchain.ask(Step::Preprocess, &options, &source)? {
        Reply::Built(text) => Some(text),
        _ => None,
    })
}

/// Preprocesses each task's `snippet` after its headers, in one run for each context, and has
/// `read` look at what came of it. Both take the task's index.
fn read_each<T: Send + Sync>(
    toolchain: &Toolchain,
    tasks: &[&Task<'_>],
    snippet: &(dyn Fn(usize) -> String + Sync),
    read: &(dyn Fn(usize, &Headers<'_>, &str) -> T + Sync),
) -> Result<Vec<Option<T>>, Error> {
    let (mut groups, mut results) = (Vec::<Vec<usize>>::new(), Vec::new());
    for (index, task) in tasks.iter().enumerate() {
        match groups
            .iter_mut()
            .find(|group| tasks[group[0]].context == task.context)
        {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
        results.push(OnceLock::new());
    }
    toolchain.jobs.for_each(groups.len(), &|number| {
        let (group, mut snippets) = (&groups[number], String::new());
        for &index in group {
            snippets += &format!("{SEPARATOR}\n{}\n", snippet(index));
        }
        let Some(text) = preprocessed(toolchain, &tasks[group[0]].context, &snippets)? else {
            return Ok(());
        };
        let mut pieces = text.split(SEPARATOR);
        let (directives, tokens): (Vec<_>, Vec<_>) =
            (c_text::tokens(pieces.next().unwrap_or_default()).into_iter())
                .partition(|token| token.starts_with('#'));
        let headers = Headers::read(&tokens, &directives);
        for (&index, shown) in group.iter().zip(pieces) {
            results[index].get_or_init(|| read(index, &headers, shown));
        }
        Ok(())
    })?;
    Ok(results.into_iter().map(OnceLock::into_inner).collect())
}
