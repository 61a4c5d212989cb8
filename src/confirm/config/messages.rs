//! An engine's complaints about a config file, without the file's values: one may be a password.

/// What follows one of these in quotes is the name of a file or of a setting.
const BEFORE_A_NAME: [&str; 8] = [
    "file",
    "file:",
    "directory",
    "of",
    "parameter",
    "variable",
    "option",
    "to",
];
const MOST_LINES: usize = 3;

/// The first few of `lines`, fit to be shown.
pub(super) fn shown<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let lines: Vec<String> = lines
        .into_iter()
        .take(MOST_LINES)
        .map(without_values)
        .collect();
    lines.join("\n")
}

/// A value can hold quotes itself, so nothing after its start is kept.
fn without_values(line: &str) -> String {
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
        let follows_a_naming_word = (before.split_whitespace().next_back())
            .is_some_and(|word| BEFORE_A_NAME.contains(&word));
        let Some((name, tail)) = after.split_once(quote).filter(|_| follows_a_naming_word) else {
            return kept + "(not shown)" + &setting_named_last(after);
        };
        if let Some((name, _value)) = name.split_once('=') {
            return format!("{kept}{quote}{name}{quote}");
        }
        kept += &format!("{quote}{name}{quote}");
        rest = tail;
    }
    kept + rest
}

/// MySQL names the setting after the value: `… value 'x' to 'name'.`
fn setting_named_last(text: &str) -> String {
    let name = text.rsplit_once("' to '").map(|(_, name)| name);
    name.map_or(String::new(), |name| format!(" to '{name}"))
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

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn files_and_settings_are_named() {
        for (said, shown) in [
            (
                r#"2026-01-01 [7] LOG:  syntax error in file "/a b/p.conf" line 3, near token "x""#,
                r#"syntax error in file "/a b/p.conf" line 3, near token (not shown)"#,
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
                "0 [ERROR] unknown variable 'pasword=x'",
                "unknown variable 'pasword'",
            ),
        ] {
            assert_eq!(without_values(said), shown);
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn no_part_of_a_value_is_shown(value in "(Z|'|\"|=| | to |file |\\[ERROR\\]|é){1,10}") {
            for said in [
                format!(r#"LOG:  invalid value for parameter "conninfo": "{value}""#),
                format!(r#"LOG:  syntax error in file "p.conf" line 3, near token "{value}""#),
                format!("[ERROR] unknown variable 'key={value}'"),
                format!("[ERROR] Error while setting value '{value}' to 'key'"),
                format!("[ERROR] Unknown suffix 'Z' used for variable 'key' (value '{value}')"),
            ] {
                prop_assert!(!without_values(&said).contains('Z'), "{}", without_values(&said));
            }
        }
    }
}
