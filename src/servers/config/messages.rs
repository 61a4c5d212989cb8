//! An engine's complaints about a config file, without the file's text: any of it may be a password.

use std::io;
use std::path::Path;

use crate::model::config::Unseen;

/// What follows one of these in quotes is a path.
const BEFORE_A_PATH: [&str; 4] = ["file", "file:", "directory", "of"];
/// The programs' own words, which they put in quotes.
const DIRECTIVES: [&str; 2] = ["include", "includedir"];
const MOST_LINES: usize = 3;

/// The first few of `lines`, fit to be shown. Only a name among `settings` is, since a line that
/// lacks its `=` is all name.
pub(super) fn shown<'a>(lines: impl IntoIterator<Item = &'a str>, settings: &[String]) -> String {
    let lines = lines.into_iter().take(MOST_LINES);
    Vec::from_iter(lines.map(|line| without_values(line, settings))).join("\n")
}

/// Unless there is such a file, only up to where another line may have run into it.
pub(super) fn path(path: &Path) -> String {
    let text = path.display().to_string();
    match path.exists() {
        true => text,
        false => first_word(&text),
    }
}

pub(super) fn first_word(text: &str) -> String {
    let is_break = |letter: char| letter.is_whitespace() || "='\"".contains(letter);
    let (root, rest) = text.split_at_checked(2).unwrap_or((text, ""));
    match rest.split_once(|letter| is_break(letter) || letter == ':') {
        Some((word, _)) => format!("{root}{word}…"),
        None => text.to_owned(),
    }
}

/// `what` is to be followed by the path.
pub(crate) fn unread(what: &str, file: &Path, error: &io::Error) -> Unseen {
    let remedy = match error.kind() {
        io::ErrorKind::PermissionDenied => {
            "You lack the permission: audit again as the server's user or as root."
        }
        io::ErrorKind::NotFound => "Audit on the server's own machine, or mend that path.",
        _ => "Remove that cause, and audit again.",
    };
    Unseen::new(
        format!("{what} {} could not be read: {error}.", path(file)),
        remedy,
    )
}

/// A value can hold quotes itself, so after its start only our own finds are kept.
fn without_values(line: &str, settings: &[String]) -> String {
    let is_setting = |text: &str| {
        let name = text
            .trim_start_matches('-')
            .replace('-', "_")
            .to_lowercase();
        settings.contains(&name) || DIRECTIVES.contains(&text)
    };
    let (mut kept, mut rest) = (String::new(), without_time_and_level(line));
    while let Some(start) = rest.find(['"', '\'']) {
        let (before, quote, after) = (&rest[..start], &rest[start..=start], &rest[start + 1..]);
        kept += before;
        if before.ends_with(char::is_alphanumeric) {
            // An apostrophe.
            kept += quote;
            rest = after;
            continue;
        }
        let word = before.split_whitespace().next_back().unwrap_or_default();
        let is_path = |text: &str| BEFORE_A_PATH.contains(&word) && path(Path::new(text)) == text;
        let is_a_value =
            before.ends_with(": ") && word != "file:" || word.ends_with("value") || word == "token";
        match after.split_once(quote) {
            Some((text, tail)) if !is_a_value && (is_setting(text) || is_path(text)) => {
                kept += &format!("{quote}{text}{quote}");
                rest = tail;
            }
            _ => return kept + "(not shown)" + &ending(after, &is_setting).unwrap_or_default(),
        }
    }
    kept + rest
}

/// MySQL names the setting after the value, and PostgreSQL the line after the name.
fn ending(text: &str, is_setting: &dyn Fn(&str) -> bool) -> Option<String> {
    if let Some((_, name)) = text.rsplit_once("' to '") {
        let name = name.trim_end_matches(['\'', '.']);
        return is_setting(name).then(|| format!(" to '{name}'."));
    }
    let (file, line) = text
        .rsplit_once("\" in file \"")?
        .1
        .rsplit_once("\" line ")?;
    let line: u32 = line.parse().ok()?;
    (Path::new(file).exists()).then(|| format!(" in file \"{file}\" line {line}"))
}

fn without_time_and_level(line: &str) -> &str {
    let marks = [
        "LOG:",
        "FATAL:",
        "[ERROR]",
        "[Warning]",
        "[Server]",
        "[InnoDB]",
    ];
    let lead = &line[..line.find(['"', '\'']).unwrap_or(line.len())];
    let ends = marks
        .iter()
        .filter_map(|mark| Some(lead.find(mark)? + mark.len()));
    line[ends.max().unwrap_or(0)..].trim()
}

/// For a file that we may read, and that the server skips in silence if its own user may not.
pub(super) fn closed_to_the_server(file: &Path) -> Unseen {
    Unseen::new(
        format!(
            "The server's user may not read {}, so the server may be running without it.",
            path(file)
        ),
        "Give that user or its group the permission, and restart the server.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn clean(line: &str) -> String {
        without_values(line, &["a_b", "key"].map(str::to_owned))
    }

    #[test]
    fn files_and_settings_are_named() {
        for (said, shown) in [
            (
                r#"2026-01-01 [7] LOG:  syntax error in file "/a/p.conf" line 3, near token "key""#,
                r#"syntax error in file "/a/p.conf" line 3, near token (not shown)"#,
            ),
            (
                r#"LOG:  unrecognized configuration parameter "x" in file "." line 3"#,
                r#"unrecognized configuration parameter (not shown) in file "." line 3"#,
            ),
            (
                "0 [ERROR] [MY-000077] [Server] mysqld: Error while setting value 'x' to 'a-b'.",
                "mysqld: Error while setting value (not shown) to 'a-b'.",
            ),
            (
                "mysqld: Can't read dir of '/etc/x' (OS errno 2)",
                "mysqld: Can't read dir of '/etc/x' (OS errno 2)",
            ),
            (
                "Stopped processing the 'includedir' directive",
                "Stopped processing the 'includedir' directive",
            ),
        ] {
            assert_eq!(clean(said), shown);
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn no_part_of_a_value_is_shown(value in "(Z|'|\"|=| | to |file |\\[ERROR\\]|é){1,10}") {
            for said in [
                format!(r#"LOG:  invalid value for parameter "key": "{value}""#),
                format!(r#"LOG:  syntax error in file "p.conf" line 3, near token "{value}""#),
                format!(r#"LOG:  unrecognized configuration parameter "key{value}Z""#).replace("key\"", "ke\""),
                format!("[ERROR] unknown variable 'key={value}'"),
                format!("[ERROR] unknown option '--key {value}'"),
                format!("[ERROR] Error while setting value '{value}' to 'key'"),
                format!("[ERROR] Unknown suffix 'Z' used for variable 'key' (value '{value}')"),
            ] {
                prop_assert!(!clean(&said).contains('Z'), "{}", clean(&said));
            }
        }
    }
}
