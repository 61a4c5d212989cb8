//! What preprocessed headers declare and define.

use super::c_text::{self, Item};
use crate::configure::probe::{is_identifier, words};

/// What a macro is given, so that we see where its arguments go.
pub(super) const ARGUMENT: &str = "syncprobe_argument";
const WEAK: &[&str] = &["weak", "weak_import", "weakref"];
/// With one of these attributes a compiler may refuse a call, and yet give an address.
pub(super) const REFUSING: &[&str] = &["error", "warning", "diagnose_if"];
const MOST_TYPES: usize = 8;
/// How far we follow one inline function into another.
const MOST_NESTED_CALLS: usize = 3;
const DOES_NOTHING: &str = "its definition is empty or ignores its arguments, so it may be only a \
                            placeholder: if that will do, ask a condition whose code calls it";
const USES_A_WEAK_NAME: &str = "it uses a function that is declared weak, and so links even with \
                                nothing behind it: ask for that function instead";

pub(super) struct Headers<'a> {
    items: Vec<Item<'a>>,
    /// Those that have a body, a label or an attribute that we look for, so that no name is sought in all.
    pub(super) unusual: Vec<Item<'a>>,
    /// By `#pragma weak`.
    made_weak: Vec<&'a str>,
}

impl<'a> Headers<'a> {
    pub(super) fn read(tokens: &'a [&'a str], directives: &[&'a str]) -> Self {
        let mut made_weak = Vec::new();
        for directive in directives.iter().filter(|line| line.contains("weak")) {
            if let ["pragma", "weak", name] = words(directive)[..] {
                made_weak.push(name);
            }
        }
        let items = c_text::items(tokens);
        let mut unusual = items.clone();
        unusual.retain(|item| {
            !item.body.is_empty()
                || item.has_an_asm_label()
                || item.has_attribute(WEAK)
                || item.has_attribute(REFUSING)
        });
        Headers {
            items,
            unusual,
            made_weak,
        }
    }

    /// The types that `expansion` names, or whose members it names.
    pub(super) fn types_in(&self, expansion: &[&str]) -> Vec<String> {
        let mut members = Vec::new();
        for pair in expansion.windows(2) {
            if matches!(pair[0], "." | ">") && is_identifier(pair[1]) {
                members.push(pair[1]);
            }
        }
        let mut types = Vec::new();
        for item in &self.items {
            let inside = item.head.iter().skip_while(|token| **token != "{");
            let has_a_member = inside.into_iter().any(|token| members.contains(token));
            if item.head.contains(&"typedef") {
                if has_a_member || expansion.contains(&item.name) {
                    types.push(item.name.to_owned());
                }
            } else if let [kind @ ("struct" | "union"), tag, "{", ..] = item.head
                && (has_a_member || expansion.contains(tag))
            {
                types.push(format!("{kind} {tag}"));
            }
        }
        // The header that has the macro comes after those that it includes.
        types.reverse();
        types.truncate(MOST_TYPES);
        types
    }

    /// Why `code`, though it links, may have nothing behind it.
    pub(super) fn doubt(&self, code: &[&str], parameters: &[&str]) -> Option<&'static str> {
        if self.does_nothing(code, parameters, MOST_NESTED_CALLS) {
            return Some(DOES_NOTHING);
        }
        self.uses_a_weak_name(code, MOST_NESTED_CALLS)
            .then_some(USES_A_WEAK_NAME)
    }

    fn definition_of(&self, name: &str) -> Option<&Item<'a>> {
        self.unusual.iter().find(|item| item.defines_function(name))
    }

    pub(super) fn is_weak(&self, name: &str) -> bool {
        let declares_it_weak = |item: &Item<'_>| item.name == name && item.has_attribute(WEAK);
        self.made_weak.contains(&name) || self.unusual.iter().any(declares_it_weak)
    }

    fn uses_a_weak_name(&self, code: &[&str], depth: usize) -> bool {
        code.iter()
            .filter(|word| is_identifier(word))
            .any(|word| match self.definition_of(word) {
                Some(callee) => depth > 0 && self.uses_a_weak_name(callee.body, depth - 1),
                None => self.is_weak(word),
            })
    }

    /// Whether `code` does nothing, once its calls of functions that do nothing are left out.
    fn does_nothing(&self, code: &[&str], parameters: &[&str], depth: usize) -> bool {
        let (mut rest, mut place) = (Vec::new(), 0);
        while place < code.len() {
            let is_a_call = depth > 0 && code.get(place + 1) == Some(&"(");
            let callee = is_a_call.then(|| self.definition_of(code[place])).flatten();
            if callee.is_some_and(|it| self.does_nothing(it.body, &it.parameters().1, depth - 1)) {
                place = c_text::after_brackets(code, place + 1);
            } else {
                rest.push(code[place]);
                place += 1;
            }
        }
        is_empty_or_ignores(&rest, parameters)
    }
}

/// Whether `code` is empty, or has `parameters` and uses none of them.
fn is_empty_or_ignores(code: &[&str], parameters: &[&str]) -> bool {
    let is_filler =
        |token: &&str| words(token).is_empty() || ["void", "do", "while", "0"].contains(token);
    let is_used = |place: usize| {
        let token = code[place];
        // Ours may have been pasted to another token, or made a string.
        let is_one = |&name: &&str| token == name || (name == ARGUMENT && token.contains(name));
        let mut before = code[..place]
            .iter()
            .rev()
            .skip_while(|token| **token == "(");
        parameters.iter().any(is_one)
            && !(before.next() == Some(&")") && before.next() == Some(&"void"))
    };
    code.iter().all(is_filler) || (!parameters.is_empty() && !(0..code.len()).any(is_used))
}
