//! The checksum that each of our files carries, to show that we wrote it and nobody has changed it.

use std::ops::Range;

use super::file_kind::FileKind;

const DIGITS: usize = 8;

/// Each kind of file that we save, and the words before its checksum.
const MARKS: [(FileKind, &str); 8] = [
    (FileKind::Record, "syncprobe-record-"),
    (FileKind::Report, "syncprobe-report-"),
    (FileKind::Settings, "syncprobe-settings-"),
    (FileKind::CheckResult, "syncprobe-check-"),
    (FileKind::AuditResult, "syncprobe-audit-"),
    (FileKind::TraceResult, "syncprobe-trace-"),
    (FileKind::Matrix, "syncprobe-matrix-"),
    (FileKind::Answers, "syncprobe-configure-"),
];

pub(crate) struct Found<'a> {
    pub kind: FileKind,
    /// Such as `syncprobe-report-0a1b2c3d`.
    pub checksum: &'a str,
    pub is_unchanged: bool,
}

/// `text`, which is our own output, with its checksum where a reader of that syntax ignores it.
pub(crate) fn added(kind: FileKind, text: &str) -> String {
    let (_, mark) = MARKS.iter().find(|it| it.0 == kind).expect("we save it");
    let (before, after) = around_checksum(kind, text.trim_end());
    let sum = sum_of(&format!("{before}{mark}"), &after);
    format!("{before}{mark}{sum}{after}")
}

/// The last checksum in `text`: a report also holds those of its records.
pub(crate) fn find(text: &str) -> Option<Found<'_>> {
    let digits_after = |(start, mark): (usize, &str)| {
        let digits: Range<usize> = start + mark.len()..start + mark.len() + DIGITS;
        let is_hex = text
            .get(digits.clone())?
            .bytes()
            .all(|it| it.is_ascii_hexdigit());
        is_hex.then_some((start, digits))
    };
    let last_of = |&(kind, mark)| Some((kind, text.rmatch_indices(mark).find_map(digits_after)?));
    let (kind, (start, digits)) = (MARKS.iter().filter_map(last_of)).max_by_key(|it| it.1.0)?;
    Some(Found {
        kind,
        checksum: &text[start..digits.end],
        is_unchanged: text[digits.clone()] == sum_of(&text[..digits.start], &text[digits.end..]),
    })
}

/// The CRC-32 of all but its own digits and the line ends, which editors and git change by themselves.
fn sum_of(before: &str, after: &str) -> String {
    let mut crc = crc32fast::Hasher::new();
    for line in [before, after]
        .iter()
        .flat_map(|text| text.split(['\r', '\n']))
    {
        crc.update(line.as_bytes());
    }
    format!("{:0DIGITS$x}", crc.finalize())
}

/// What comes before the checksum, and what after.
fn around_checksum(kind: FileKind, text: &str) -> (String, String) {
    let comment =
        |open: &str, close: &str| (format!("{text}\n\n{open} checksum: "), format!("{close}\n"));
    let starts_as = |start: &str| text.starts_with(start);
    if starts_as("{") {
        // Settings are keyed by target, where one more key would pass for a platform.
        let depth = if kind == FileKind::Settings { 2 } else { 1 };
        let members = (0..depth).fold(text, |rest, _| rest[..rest.len() - 1].trim_end());
        let (indent, closing) = ("  ".repeat(depth), &text[members.len()..]);
        (
            format!("{members},\n{indent}\"checksum\": \""),
            format!("\"{closing}\n"),
        )
    } else if starts_as("<") {
        let (body, closing_tag) = text.rsplit_once('\n').unwrap_or(("", text));
        (
            format!("{body}\n<!-- checksum: "),
            format!(" -->\n{closing_tag}\n"),
        )
    } else if starts_as("label,") {
        // CSV has no comments, so it gets one more column, which only the last row fills.
        let (titles, rows) = text.split_once('\n').unwrap_or((text, ""));
        (
            format!("{titles},checksum\n{},", rows.replace('\n', ",\n")),
            "\n".to_owned(),
        )
    } else if starts_as("# syncprobe: ") {
        // A link that nothing refers to: no renderer of Markdown shows it.
        comment("[//]: # (", " )")
    } else if starts_as("/*") {
        comment("/*", " */")
    } else if starts_as("--") {
        comment("--", "")
    } else {
        comment("#", "")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_keeps_its_meaning_and_any_edit_is_seen() {
        for (kind, text, expected) in [
            (
                FileKind::Record,
                "{\n  \"a\": {}\n}\n",
                "{\n  \"a\": {},\n  \"checksum\": \"SUM\"\n}\n",
            ),
            (
                FileKind::Settings,
                "{\n  \"t\": {\n    \"a\": 1\n  }\n}\n",
                "{\n  \"t\": {\n    \"a\": 1,\n    \"checksum\": \"SUM\"\n  }\n}\n",
            ),
            (
                FileKind::CheckResult,
                "<a>\n</a>\n",
                "<a>\n<!-- checksum: SUM -->\n</a>\n",
            ),
            (
                FileKind::Report,
                "label,b\n1,\n3,4\n",
                "label,b,checksum\n1,,\n3,4,SUM\n",
            ),
            (
                FileKind::Report,
                "# syncprobe: é\n",
                "# syncprobe: é\n\n[//]: # ( checksum: SUM )\n",
            ),
            (
                FileKind::Answers,
                "/* a */\n",
                "/* a */\n\n/* checksum: SUM */\n",
            ),
            (FileKind::Settings, "-- a\n", "-- a\n\n-- checksum: SUM\n"),
            (
                FileKind::Settings,
                "# syncprobe-record-00000000\n",
                "# syncprobe-record-00000000\n\n# checksum: SUM\n",
            ),
        ] {
            let saved = added(kind, text);
            let found = find(&saved).unwrap();
            assert_eq!(saved.replace(found.checksum, "SUM"), expected);
            assert!(found.kind == kind && found.is_unchanged);
            assert!(find(saved.trim_end()).unwrap().is_unchanged);
            for at in (0..=saved.len()).filter(|&at| saved.is_char_boundary(at)) {
                let edited = format!("{}x{}", &saved[..at], &saved[at..]);
                assert!(find(&edited).is_none_or(|it| !it.is_unchanged), "{edited}");
            }
        }
    }
}
