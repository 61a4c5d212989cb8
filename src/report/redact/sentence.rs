//! Finding paths and addresses in free text.

use std::net::{IpAddr, SocketAddr};

pub(super) const MARK: &str = "[redacted]";

/// The same on every machine, and remedies name them.
const PUBLIC_PATHS: &[&str] = &["/etc/fstab", "/etc/system", "/proc", "/proc/mdstat", "/sys"];
const PUBLIC_TREES: &[&str] = &["/sys/block/", "/sys/module/"];

const QUOTES: [char; 3] = ['`', '\'', '"'];

/// `text` without the `known` names, and without any other path or network address.
pub(super) fn without(text: &str, known: &[String]) -> String {
    let text = (known.iter()).fold(text.to_owned(), |text, name| without_name(&text, name));
    let mut clean = String::new();
    let mut rest = text.as_str();
    while let Some(start) = rest.find(|letter| !is_edge(letter)) {
        clean.push_str(&rest[..start]);
        rest = &rest[start..];
        let word = first_word(rest);
        let length = match is_place(word) {
            true => {
                let length = place_length(rest, clean.chars().next_back());
                clean.push_str(MARK);
                length
            }
            false => {
                let length = rest.find(is_edge).unwrap_or(rest.len());
                clean.push_str(&rest[..length]);
                length
            }
        };
        rest = &rest[length..];
    }
    clean + rest
}

/// A flag such as `-Ivendor/include`, without its path.
pub(super) fn compiler_flag(flag: &str) -> String {
    match flag.get(..2) {
        Some(option @ ("-I" | "-L")) if flag.len() > 2 => format!("{option}{MARK}"),
        _ if flag.contains(['/', '\\']) => MARK.to_owned(),
        _ => flag.to_owned(),
    }
}

pub(super) fn is_absolute_path(text: &str) -> bool {
    (text.starts_with(['/', '\\']) && text.len() > 1)
        || matches!(text.get(1..3), Some(":\\" | ":/"))
}

fn is_edge(letter: char) -> bool {
    letter.is_whitespace() || QUOTES.contains(&letter) || "(),;=<>".contains(letter)
}

/// Without the full stop or the colon that may follow it.
fn first_word(text: &str) -> &str {
    let word = text.split(is_edge).next().unwrap_or_default();
    word.trim_end_matches(['.', ':'])
}

/// A path can hold spaces. It runs to its closing quote, or to the last word of its clause that
/// continues it.
fn place_length(text: &str, before: Option<char>) -> usize {
    let quote = before.filter(|letter| QUOTES.contains(letter));
    if let Some(end) = quote.and_then(|quote| text.find(quote)) {
        return end;
    }
    let (mut length, mut end) = (first_word(text).len(), first_word(text).len());
    while let Some(next) = text[end..].strip_prefix(' ').map(first_word) {
        if next.is_empty() || is_absolute_path(next) || next.starts_with(MARK) {
            break;
        }
        end += 1 + next.len();
        if is_relative_path(next) {
            length = end;
        }
    }
    length
}

/// `I/O`, `commits/s`, `3/4` and a system header such as `sys/mman.h` are not.
fn is_relative_path(word: &str) -> bool {
    let Some((first, last)) = word.rsplit_once(['/', '\\']) else {
        return false;
    };
    let is_header = last.ends_with(".h") && !first.contains(['/', '\\']);
    let is_fraction = [first, last].iter().all(|it| it.parse::<f64>().is_ok());
    !is_header && !is_fraction && !["", "s"].contains(&last) && word != "I/O"
}

fn is_place(word: &str) -> bool {
    let is_public =
        PUBLIC_PATHS.contains(&word) || PUBLIC_TREES.iter().any(|it| word.starts_with(it));
    let is_path = is_absolute_path(word)
        || is_relative_path(word)
        || ["./", "../", "~/"]
            .iter()
            .any(|start| word.starts_with(start))
        || word.contains(":/")
        || (word.contains(MARK) && word.contains(['/', '\\']));
    (is_path && !is_public) || word.parse::<IpAddr>().is_ok() || word.parse::<SocketAddr>().is_ok()
}

/// Replaces `name` wherever it is not just a part of a longer word.
fn without_name(text: &str, name: &str) -> String {
    let in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut clean = String::new();
    let mut done = 0;
    for (at, _) in text.match_indices(name) {
        let end = at + name.len();
        if !text[..at].ends_with(in_word) && !text[end..].starts_with(in_word) {
            clean.extend([&text[done..at], MARK]);
            done = end;
        }
    }
    clean + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_names_go_and_the_sentence_stays() {
        let known = ["/srv/my data".to_owned(), "db".to_owned()];
        for (text, expected) in [
            (
                "cannot open /srv/my data/wal/1: full.",
                "cannot open #: full.",
            ),
            (
                "db and db2 use direct I/O at 9 commits/s",
                "# and db2 use direct I/O at 9 commits/s",
            ),
            (
                r"see `C:\Users\x y`, nas:/vol (10.0.0.7:2049)",
                "see `#`, # (#)",
            ),
            (
                "/home/a b/c d/e gives 3/4 of 9 MB/s",
                "# gives 3/4 of 9 MB/s",
            ),
            ("from /a to /b, in tank/customer", "from # to #, in #"),
            (
                "with -I/opt/acme there is no sys/mman.h",
                "with # there is no sys/mman.h",
            ),
            (
                "edit /etc/fstab, not /proc/7/root/acme",
                "edit /etc/fstab, not #",
            ),
        ] {
            assert_eq!(without(text, &known).replace(MARK, "#"), expected);
        }
        let flags = ["-Ivendor", "/opt/libx.a", "-lrt"].map(compiler_flag);
        assert_eq!(flags, ["-I[redacted]", MARK, "-lrt"]);
    }
}
