//! What makes one probe well formed.
//!
//! Names are pasted into programs that many probes share, so none may hold what could reach beyond
//! its own line.

use std::path::Path;

use crate::configure::error::Error;
use crate::configure::probe::{Kind, Probe, is_identifier, is_identifier_char};
use crate::configure::toolchain::{compiler, platform};

const MAX_NAME_BYTES: usize = 200;

pub(super) fn mistake_at(catalogue: &Path, line: usize, why: &str, remedy: &str) -> Error {
    let catalogue = catalogue.display();
    let fact = format!("cannot use the catalogue {catalogue}, line {line}");
    Error::mistake(&fact, why, remedy)
}

pub(super) fn mistake_in(probe: &Probe, why: &str, remedy: &str) -> Error {
    match &probe.origin {
        Some((catalogue, line)) => mistake_at(catalogue, *line, why, remedy),
        None => Error::mistake(
            &format!("cannot use the probe {:?}", probe.name),
            why,
            remedy,
        ),
    }
}

pub(crate) fn check(probe: &Probe) -> Result<(), Error> {
    let fault = name_fault(probe)
        .or_else(|| macro_fault(probe))
        .or_else(|| keys_fault(probe))
        .or_else(|| lists_fault(probe));
    match fault {
        Some((why, remedy)) => Err(mistake_in(probe, &why, &remedy)),
        None => Ok(()),
    }
}

/// Why a probe is refused, and the remedy.
type Fault = Option<(String, String)>;

fn fault(why: String, remedy: &str) -> Fault {
    Some((why, remedy.to_owned()))
}

fn name_fault(probe: &Probe) -> Fault {
    let name = probe.name.as_str();
    let length = |name: &Option<String>| name.as_ref().map_or(0, String::len);
    if name
        .len()
        .max(length(&probe.id))
        .max(length(&probe.macro_name))
        > MAX_NAME_BYTES
    {
        let why = format!("a name, id or macro is longer than the limit of {MAX_NAME_BYTES} bytes");
        return fault(why, "shorten it");
    }
    if name.trim().is_empty() {
        return fault("a probe's name is empty".to_owned(), "give it one");
    }
    let (is_valid, wanted, example) = match probe.kind {
        Kind::Condition => return None,
        Kind::Function | Kind::Constant => (is_identifier(name), "a C identifier", "fdatasync"),
        Kind::Header => (is_file_name(name), "the name of a header", "sys/uio.h"),
        Kind::Type | Kind::Sizeof | Kind::Alignof => (is_type(name), "a C type", "struct stat"),
        Kind::Member => (
            is_member(name),
            "a type, a dot and a member",
            "struct stat.st_mtim",
        ),
        Kind::Value => (is_expression(name), "a C constant or expression", "O_DSYNC"),
        Kind::Flag => (is_flag(name), "a compiler flag", "-msse4.2"),
    };
    let remedy = format!("give the bare name, such as \"{example}\"");
    (!is_valid).then(|| (format!("{name:?} is not {wanted}"), remedy))
}

fn macro_fault(probe: &Probe) -> Fault {
    let (name, part, key) = match (&probe.macro_name, &probe.id) {
        (Some(name), _) => (name, "be", "macro"),
        (None, Some(id)) => (id, "end", "id"),
        (None, None) if probe.kind == Kind::Condition => (&probe.name, "end", "id"),
        (None, None) => return None,
    };
    let remedy = format!("set `{key}` to letters, digits and underscores");
    (!is_identifier(name)).then(|| (format!("{name:?} cannot {part} a macro's name"), remedy))
}

fn keys_fault(probe: &Probe) -> Fault {
    let (name, has_code) = (&probe.name, probe.code.is_some());
    let is_bare = probe.is_bare();
    match probe.kind {
        Kind::Condition if !has_code => fault(
            format!("the condition {name:?} has no `source` or `code`"),
            "give it C that compiles only where it holds",
        ),
        kind if probe.link_only && (kind != Kind::Function || probe.compile_only) => fault(
            format!("`{name}` has `link_only`, which is for a function that is linked"),
            "remove `link_only`",
        ),
        Kind::Function | Kind::Constant
            if is_bare && !probe.link_only && !probe.names_a_builtin() =>
        {
            fault(
                format!("`{name}` has neither `headers` nor `source`"),
                "say where it is declared: headers = [\"unistd.h\"]",
            )
        }
        Kind::Flag if !is_bare => fault(
            format!("the flag `{name}` has `headers`, `source` or `code`"),
            "to try a flag on your own code, use a condition with `flags`",
        ),
        _ if probe.search_libs.is_empty() => None,
        Kind::Function if !probe.compile_only => None,
        _ => fault(
            format!("`{name}` has `search_libs`, which is for a function that is linked"),
            "name the libraries in `libs` instead",
        ),
    }
}

fn lists_fault(probe: &Probe) -> Fault {
    let mut files = [&probe.libs[..], &probe.search_libs].concat();
    for header in &probe.headers {
        files.push(header.strip_suffix('?').unwrap_or(header).to_owned());
    }
    if let Some(file) = files.iter().find(|file| !is_file_name(file)) {
        let why = format!("{file:?} is not the name of a header or library");
        return fault(why, "write headers = [\"sys/uio.h\"] and libs = [\"rt\"]");
    }
    if let Some(flag) = probe.flags.iter().find(|flag| split_flags(flag).is_none()) {
        let why = format!("{flag:?} in `flags` has a line break, or a quote that is not closed");
        return fault(why, "write flags = [\"-pthread\", \"-DNAME=1\"]");
    }
    let systems = platform::systems();
    let mut named = probe.no_op_on.iter();
    let os = named.find(|os| !systems.contains(&os.as_str()))?;
    let why = format!("{os:?} in `no_op_on` is not a system that the probes tell apart");
    fault(why, &format!("use one of {}", systems.join(", ")))
}

fn split_flags(text: &str) -> Option<Vec<String>> {
    let words = compiler::split("the flags", text).ok();
    words.filter(|_| !text.contains(char::is_control))
}

fn holds_only(text: &str, punctuation: &str) -> bool {
    let is_allowed = |c| is_identifier_char(c) || punctuation.contains(c);
    text.chars().all(is_allowed)
}

fn is_file_name(text: &str) -> bool {
    text.starts_with(|c| c != '-') && holds_only(text, "./-+")
}

fn is_flag(text: &str) -> bool {
    text.starts_with(['-', '/']) && text.len() > 1 && split_flags(text).is_some()
}

fn is_type(text: &str) -> bool {
    text.starts_with(is_identifier_char) && holds_only(text, " *()[],") && is_balanced(text)
}

fn is_member(text: &str) -> bool {
    let parts = text.split_once('.');
    parts.is_some_and(|(owner, path)| is_type(owner) && path.split('.').all(is_identifier))
}

fn is_expression(text: &str) -> bool {
    let opens_a_comment = text.contains("/*") || text.contains("//");
    holds_only(text, " *()[],.+-/%<>=!&|^~?:") && is_balanced(text) && !opens_a_comment
}

fn is_balanced(text: &str) -> bool {
    let mut open = Vec::new();
    let is_nested = text.chars().all(|c| match c {
        '(' | '[' => {
            open.push(c);
            true
        }
        ')' => open.pop() == Some('('),
        ']' => open.pop() == Some('['),
        _ => true,
    });
    is_nested && open.is_empty()
}
