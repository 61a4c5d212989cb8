//! Reading just enough of C: its tokens, and where each declaration starts and ends.
//!
//! This only chooses what to ask next. It is the compiler that says whether something builds.

use crate::configure::probe::{is_identifier, is_identifier_char};

/// Each is followed by brackets that are no list of parameters.
const TAKES_BRACKETS: &[&str] = &[
    "__attribute__",
    "__attribute",
    "__declspec",
    "_Alignas",
    "_Atomic",
    "__typeof__",
    "__typeof",
    "typeof",
    "__asm__",
    "__asm",
    "asm",
];

/// The words, literals and signs of `text`, without comments. A `#` line is one token.
pub(super) fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map(|end| end + 4),
            '/' if rest.starts_with("//") => rest.find('\n'),
            '#' => length_through(rest, '\n'),
            '"' | '\'' => length_through(rest, first),
            _ if is_identifier_char(first) => rest.find(|c| !is_identifier_char(c)),
            _ => Some(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        if first != '/' || token.len() == 1 {
            tokens.push(token);
        }
        rest = after.trim_start();
    }
    tokens
}

/// As far as the next `end` or line break that no backslash escapes.
fn length_through(text: &str, end: char) -> Option<usize> {
    let mut is_escaped = true;
    for (place, letter) in text.char_indices() {
        if !is_escaped && (letter == end || letter == '\n') {
            return Some(place + 1);
        }
        is_escaped = !is_escaped && letter == '\\';
    }
    None
}

pub(super) fn tokens_without_directives(text: &str) -> Vec<&str> {
    let mut tokens = tokens(text);
    tokens.retain(|token| !token.starts_with('#'));
    tokens
}

/// The place after the bracket that closes the one at `open`.
pub(super) fn after_brackets(tokens: &[&str], open: usize) -> usize {
    let mut depth = 0;
    for (place, token) in tokens.iter().enumerate().skip(open) {
        match token.as_bytes() {
            [b'(' | b'[' | b'{'] => depth += 1,
            [b')' | b']' | b'}'] => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return place + 1;
        }
    }
    tokens.len()
}

/// The place of the name that a declaration or a parameter declares.
fn place_of_name(tokens: &[&str]) -> Option<usize> {
    let (mut place, mut name) = (0, None);
    loop {
        place = match tokens[place..] {
            [word, "(", ..] if TAKES_BRACKETS.contains(&word) => after_brackets(tokens, place + 1),
            ["{", ..] => after_brackets(tokens, place),
            ["(", "*", ..] | ["(", _, ")", "(", ..] => place + 1,
            [] | ["(" | ")" | "[" | "=" | "," | ";", ..] => return name,
            [word, ..] => {
                name = if is_identifier(word) {
                    Some(place)
                } else {
                    name
                };
                place + 1
            }
        };
    }
}

/// Whether `word` is used as the type of a declaration, before anything has declared it.
pub(super) fn first_appears_as_a_type(tokens: &[&str], word: &str) -> bool {
    const BEFORE_A_TYPE: &str = "; { } ( , const extern inline register static typedef volatile";
    const KEYWORDS: &str = "auto case char do double else enum float goto int long return short signed \
                            sizeof struct union unsigned void";
    let is_among = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let Some(place) = tokens.iter().position(|token| *token == word) else {
        return false;
    };
    is_identifier(word)
        && !is_among(KEYWORDS, word)
        && !is_among(BEFORE_A_TYPE, word)
        && tokens[..place]
            .last()
            .is_none_or(|before| is_among(BEFORE_A_TYPE, before))
        && tokens
            .get(place + 1)
            .is_some_and(|next| *next == "*" || is_identifier(next))
}

/// A declaration or a definition outside any function.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    /// Empty if it has none.
    pub(super) name: &'a str,
    /// All but a function's body.
    pub(super) head: &'a [&'a str],
    /// With its braces. Empty unless it defines a function.
    pub(super) body: &'a [&'a str],
}

/// The items of `tokens`, which hold no directives.
pub(super) fn items<'a>(tokens: &'a [&'a str]) -> Vec<Item<'a>> {
    let (mut items, mut start, mut place) = (Vec::new(), 0, 0);
    while place < tokens.len() {
        let (head, end) = (&tokens[start..place], after_brackets(tokens, place));
        let is_a_body =
            tokens[place] == "{" && head.last() == Some(&")") && !head.contains(&"typedef");
        if is_a_body || tokens[place] == ";" {
            items.push(Item {
                name: place_of_name(head).map_or("", |place| head[place]),
                head,
                body: if is_a_body { &tokens[place..end] } else { &[] },
            });
            start = end;
        }
        place = end;
    }
    items
}

impl<'a> Item<'a> {
    pub(super) fn defines_function(&self, name: &str) -> bool {
        self.name == name && !self.body.is_empty()
    }

    /// A function's list of parameters as it is written, and their names.
    pub(super) fn parameters(&self) -> (String, Vec<&'a str>) {
        let after_name = &self.head[place_of_name(self.head).unwrap_or(0)..];
        let open = after_name
            .iter()
            .position(|token| *token == "(")
            .unwrap_or(0);
        let end = after_brackets(after_name, open).saturating_sub(1);
        let list = after_name.get(open + 1..end).unwrap_or_default();
        let (mut names, mut start, mut place) = (Vec::new(), 0, 0);
        while start < list.len() {
            if list.get(place).is_none_or(|token| *token == ",") {
                let parameter = &list[start..place];
                names.extend(place_of_name(parameter).map(|place| parameter[place]));
                start = place + 1;
            }
            place = after_brackets(list, place);
        }
        names.retain(|name| *name != "void");
        (list.join(" ").replace(". . .", "..."), names)
    }

    pub(super) fn has_an_asm_label(&self) -> bool {
        self.head
            .iter()
            .any(|word| matches!(*word, "__asm__" | "__asm" | "asm"))
    }

    /// Whether it has one of these GNU attributes, in either spelling.
    pub(super) fn has_attribute(&self, names: &[&str]) -> bool {
        let Some(first) = self
            .head
            .iter()
            .position(|token| token.starts_with("__attribute"))
        else {
            return false;
        };
        let is_named = |pair: &[&str]| {
            matches!(pair[0], "(" | ",") && names.contains(&pair[1].trim_matches('_'))
        };
        self.head[first..].windows(2).any(is_named)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_body_tells_a_definition_from_a_declaration_or_a_call() {
        let code = "int declared(void) __attribute__((__weak__)); /* int no(void) { */\n\
                    inline int one(int (*f)(int a, int b), char *const c[2], ...)\n# 3 \"a.h\"\n\
                    { if (called('}', \"\\\"}\")) { return 0; } }\n#define M \\\n {\n\
                    typedef struct { int a; } pair; int (two)(void) {} // {\nint (*last)(void) = two;";
        let tokens = tokens_without_directives(code);
        let items = items(&tokens);
        let shown: Vec<_> = items
            .iter()
            .map(|item| (item.name, !item.body.is_empty()))
            .collect();
        let expected = [
            ("declared", false),
            ("one", true),
            ("pair", false),
            ("two", true),
            ("last", false),
        ];
        assert_eq!(shown, expected);
        assert!(items[0].has_attribute(&["weak"]) && !items[1].has_attribute(&["weak"]));
        assert_eq!(items[1].parameters().1, ["f", "c"]);
        assert_eq!(items[3].parameters(), ("void".to_owned(), Vec::new()));
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn any_text_has_parameters_among_its_own_words(text in r#"([(){}\[\];,*#'"\\/é \n]|f|asm){0,30}"#) {
            let tokens = tokens_without_directives(&text);
            for item in items(&tokens) {
                prop_assert!(item.parameters().1.iter().all(|name| item.head.contains(name)));
            }
        }
    }
}
