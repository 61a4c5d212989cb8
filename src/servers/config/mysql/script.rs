//! What the SQL of `init_file` or `init_connect` does to the settings.

use super::option_files::Given;
use crate::model::config::Origin;

/// How the statements start that change no setting, and no table's engine.
const HARMLESS: &[&[&str]] = &[
    &["alter", "user"],
    &["commit"],
    &["create", "database"],
    &["create", "or", "replace", "user"],
    &["create", "role"],
    &["create", "schema"],
    &["create", "user"],
    &["delete"],
    &["drop"],
    &["flush"],
    &["grant"],
    &["insert"],
    &["replace"],
    &["revoke"],
    &["truncate"],
    &["update"],
    &["use"],
];

/// Its assignments to the settings of these `names`. The error is the number of the first
/// statement whose effect cannot be told.
pub(super) fn assignments(
    sql: &str,
    names: &[&str],
    origin: &Origin,
) -> (Vec<Given>, Option<usize>) {
    let (mut found, mut first_unknown) = (Vec::new(), None);
    let tokens = tokens(&sql.to_lowercase());
    let statements = tokens
        .split(|token| token == ";")
        .filter(|it| !it.is_empty());
    for (number, statement) in (1..).zip(statements) {
        let words: Vec<&str> = statement.iter().map(String::as_str).collect();
        let mut is_known =
            words[0] == "set" || HARMLESS.iter().any(|start| words.starts_with(start));
        for (place, name) in words
            .iter()
            .enumerate()
            .filter(|(_, word)| names.contains(word))
        {
            match words[place + 1..] {
                ["=", value] | ["=", value, ",", ..]
                    if words[0] == "set" && is_literal(name, value) =>
                {
                    found.push(Given {
                        key: format!("loose-{name}"),
                        value: Some(value.to_owned()),
                        origin: origin.clone(),
                    });
                }
                _ => is_known = false,
            }
        }
        first_unknown = first_unknown.or((!is_known).then_some(number));
    }
    (found, first_unknown)
}

fn is_literal(name: &str, value: &str) -> bool {
    let is_more_sql = name.starts_with("init_");
    !is_more_sql && value != "default" && value.chars().all(is_in_a_word)
}

fn is_in_a_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Words, what stands in quotes, and single marks. Comments are left out, but for those that the
/// server runs: `/*!…*/` and `/*M!…*/`.
fn tokens(sql: &str) -> Vec<String> {
    let (mut tokens, mut rest) = (Vec::new(), sql.trim_start_matches('\u{feff}'));
    let after = |text: &'_ str, end: &str| text.find(end).map_or(text.len(), |at| at + end.len());
    while let Some(first) = rest.chars().next() {
        let code_comment = ["/*!", "/*m!"].iter().find_map(|it| rest.strip_prefix(it));
        let is_line_comment = first == '#'
            || (rest.strip_prefix("--"))
                .is_some_and(|it| it.is_empty() || it.starts_with(char::is_whitespace));
        let length = if let Some(code) = code_comment {
            rest.len()
                - code
                    .trim_start_matches(|it: char| it.is_ascii_digit())
                    .len()
        } else if is_line_comment {
            after(rest, "\n")
        } else if rest.starts_with("/*") || rest.starts_with("*/") {
            after(rest, "*/")
        } else if "'\"`".contains(first) {
            let length = quoted_length(rest, first);
            tokens.push(rest[..length].trim_matches(first).replace(';', " ;"));
            length
        } else if is_in_a_word(first) {
            let length = rest.find(|it| !is_in_a_word(it)).unwrap_or(rest.len());
            tokens.push(rest[..length].to_owned());
            length
        } else {
            // `:=` is the same as `=`.
            tokens.extend((!first.is_whitespace() && first != ':').then(|| first.to_string()));
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    tokens
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    for (at, letter) in text.char_indices().skip(1) {
        if letter == quote && !is_escaped {
            return at + 1;
        }
        is_escaped = letter == '\\' && !is_escaped;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assignment_is_found_however_it_is_written_and_all_else_is_known_or_unknown() {
        for (sql, value, unknown) in [
            ("SET GLOBAL sync_binlog = 0;", Some("0"), None),
            ("set @@global.`SYNC_BINLOG`:='7', x = 1", Some("7"), None),
            (
                "/*!50000 SET GLOBAL x=1,\n GLOBAL sync_binlog=2 */;",
                Some("2"),
                None,
            ),
            (
                "-- SET GLOBAL sync_binlog=0;\n# x\n/* ; */ SET NAMES utf8;",
                None,
                None,
            ),
            (
                "CREATE USER a IDENTIFIED BY 'x\\'; call y';\r\nFLUSH PRIVILEGES;",
                None,
                None,
            ),
            ("USE a; CALL tune();", None, Some(2)),
            ("SET GLOBAL sync_binlog = 1 - 1;", None, Some(1)),
            ("SET GLOBAL sync_binlog = @n;", None, Some(1)),
            ("SET GLOBAL sync_binlog = DEFAULT;", None, Some(1)),
            ("ALTER INSTANCE DISABLE INNODB REDO_LOG;", None, Some(1)),
        ] {
            let (found, first_unknown) = assignments(sql, &["sync_binlog"], &Origin::Sql);
            let found = found.last().and_then(|it| it.value.as_deref());
            assert_eq!((found, first_unknown), (value, unknown), "{sql}");
        }
    }
}
