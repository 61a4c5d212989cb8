//! The syntax of what `strace -f -y -ttt -T` prints.

use crate::model::trace::Ending;

#[derive(Debug, PartialEq)]
pub(crate) struct Line<'a> {
    pub thread: u32,
    /// In Unix time.
    pub time_us: u64,
    pub event: Event<'a>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Event<'a> {
    /// A call, with its outcome.
    Whole(&'a str),
    /// The first part of a call. Another thread's line comes before the rest.
    Started(&'a str),
    /// That rest.
    Resumed(&'a str),
    /// It has got this signal, such as `SIGINT`.
    Signalled(&'a str),
    Ended(Ending),
    /// That other thread of its process has started a program, and goes on under this id.
    ReplacedBy(u32),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Call<'a> {
    pub name: &'a str,
    pub arguments: Vec<&'a str>,
    pub outcome: Outcome<'a>,
    pub took_us: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome<'a> {
    /// With the path of what it opened, as for a [`Descriptor`].
    Returned(u64, &'a str),
    /// With the error's name.
    Failed(&'a str),
    /// It has yet to return, or its thread was killed first.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Descriptor<'a> {
    pub number: i32,
    /// Where the kernel says that it leads, still escaped. Empty if it does not say.
    pub leads_to: &'a str,
    pub is_deleted: bool,
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (thread, rest) = text.split_once(' ')?;
        let (time, rest) = rest.trim_start().split_once(' ')?;
        Some(Line {
            thread: thread.parse().ok()?,
            time_us: microseconds(time)?,
            event: Event::parse(rest)?,
        })
    }
}

impl<'a> Event<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        if let Some(rest) = text.strip_prefix("<... ") {
            return Some(Event::Resumed(rest.split_once(" resumed>")?.1));
        }
        if let Some(rest) = text.strip_prefix("--- ") {
            return rest.split(' ').next().map(Event::Signalled);
        }
        if let Some(rest) = text.strip_prefix("+++ ") {
            return match rest.split(' ').collect::<Vec<_>>()[..] {
                ["exited", "with", status, ..] => {
                    Some(Event::Ended(Ending::Exited(status.parse().ok()?)))
                }
                ["killed", "by", signal, ..] => {
                    Some(Event::Ended(Ending::Killed(signal.to_owned())))
                }
                ["superseded", .., other, "+++"] => Some(Event::ReplacedBy(other.parse().ok()?)),
                _ => None,
            };
        }
        // Such as `<unfinished ...>` and `<pid changed to 7 ...>`.
        match text.ends_with(" ...>") {
            true => Some(Event::Started(text.rsplit_once(" <")?.0)),
            false => Some(Event::Whole(text)),
        }
    }
}

impl<'a> Call<'a> {
    /// Takes a whole call, or its first part.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (name, rest) = text.split_once('(')?;
        let (arguments, after) = items(rest)?;
        let mut call = Call {
            name,
            arguments,
            outcome: Outcome::Unknown,
            took_us: 0,
        };
        let Some(after) = after else {
            return Some(call);
        };
        let mut result = after.trim_start().strip_prefix("= ")?;
        if let Some((before, time)) = result.strip_suffix('>').and_then(|it| it.rsplit_once(" <")) {
            (result, call.took_us) = (before, microseconds(time).unwrap_or(0));
        }
        let (value, detail) = result.split_at(result.find([' ', '<']).unwrap_or(result.len()));
        let error = detail.split_whitespace().next();
        call.outcome = match (value, error) {
            // A call that a signal has interrupted is made again, on a line of its own.
            ("-1" | "?", Some(error)) => Outcome::Failed(error),
            ("?", None) => Outcome::Unknown,
            _ => Outcome::Returned(number(value)?, in_angle_brackets(detail).0),
        };
        Some(call)
    }
}

impl<'a> Descriptor<'a> {
    /// `None` for `AT_FDCWD`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (number, rest) = text.split_at(text.find(['<', ' ']).unwrap_or(text.len()));
        let (leads_to, after) = in_angle_brackets(rest);
        Some(Descriptor {
            number: number.parse().ok()?,
            leads_to,
            is_deleted: after.starts_with("(deleted)"),
        })
    }
}

/// What stands between the `<` that `text` starts with and the next `>`, and what follows.
fn in_angle_brackets(text: &str) -> (&str, &str) {
    (text.strip_prefix('<').and_then(|rest| rest.split_once('>'))).unwrap_or_default()
}

/// Splits a list at its own commas. Also gives what follows its closing bracket, if that has come.
fn items(text: &str) -> Option<(Vec<&str>, Option<&str>)> {
    let bytes = text.as_bytes();
    let (mut items, mut start, mut depth, mut at) = (Vec::new(), 0, 0, 0);
    let mut after = None;
    while at < bytes.len() {
        match bytes[at] {
            b'"' => at = end_of_string(bytes, at)?,
            // A shift, as in `21<<MAP_HUGE_SHIFT`.
            b'<' if bytes.get(at + 1) == Some(&b'<') => at += 1,
            b'<' => at += text[at..].find('>')?,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 0 => {
                after = Some(&text[at + 1..]);
                break;
            }
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 0 => {
                items.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    items.extend(Some(text[start..at].trim()).filter(|last| !last.is_empty()));
    Some((items, after))
}

fn end_of_string(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// The value of `name` in a structure such as `{flags=O_RDWR, mode=0600}`.
pub(crate) fn field<'a>(structure: &'a str, name: &str) -> Option<&'a str> {
    let (fields, _) = items(structure.strip_prefix('{')?)?;
    (fields.into_iter()).find_map(|field| field.strip_prefix(name)?.strip_prefix('='))
}

/// Whether `flag` is among flags such as `O_RDWR|O_CREAT`.
pub(crate) fn has_flag(flags: &str, flag: &str) -> bool {
    flags.split(['|', ' ', '=']).any(|each| each == flag)
}

/// Reads `12`, `0x1f`, `NULL`, and `[12]`, which is what a pointer leads to.
pub(crate) fn number(text: &str) -> Option<u64> {
    let text = text.trim_start_matches('[');
    let text = &text[..text.find([']', ' ']).unwrap_or(text.len())];
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None if text == "NULL" => Some(0),
        None => text.parse().ok(),
    }
}

/// Reads seconds with six decimals.
fn microseconds(text: &str) -> Option<u64> {
    let (seconds, fraction) = text.split_once('.').filter(|(_, it)| it.len() == 6)?;
    let seconds: u64 = seconds.parse().ok()?;
    seconds
        .checked_mul(1_000_000)?
        .checked_add(fraction.parse().ok()?)
}

/// The bytes of a string in quotes. `None` if it is cut short, or only its address is given.
pub(crate) fn string(text: &str) -> Option<Vec<u8>> {
    Some(unescaped(text.strip_prefix('"')?.strip_suffix('"')?))
}

/// Undoes C's escapes.
pub(crate) fn unescaped(text: &str) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    let mut bytes = text.bytes().peekable();
    while let Some(byte) = bytes.next() {
        plain.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            None => byte,
            Some(b'f') => 0x0c,
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b't') => b'\t',
            Some(b'v') => 0x0b,
            Some(first @ b'0'..=b'7') => {
                let more = std::iter::from_fn(|| bytes.next_if(|it| matches!(it, b'0'..=b'7')));
                more.take(2)
                    .fold(first - b'0', |value, digit| value << 3 | (digit - b'0'))
            }
            Some(other) => other,
        });
    }
    plain
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    /// As `strace` prints a name.
    pub fn escaped(name: &[u8]) -> String {
        let one = |(at, &byte): (usize, &u8)| match byte {
            b'"' | b'\\' => format!("\\{}", byte as char),
            b'\n' => r"\n".to_owned(),
            b'\t' => r"\t".to_owned(),
            b' '..=b'~' if !b"<>".contains(&byte) => (byte as char).to_string(),
            _ if matches!(name.get(at + 1), Some(b'0'..=b'7')) => format!("\\{byte:03o}"),
            _ => format!("\\{byte:o}"),
        };
        name.iter().enumerate().map(one).collect()
    }

    fn names() -> impl Strategy<Value = Vec<u8>> {
        let awkward = [
            ") = 0 <0.000001>",
            " <unfinished ...>",
            "(deleted)",
            "\", ",
            "\\",
            "\n7 1.000000 sync(",
            "<<",
            "{[",
        ];
        let piece = prop_oneof![
            prop::sample::select(awkward.to_vec()).prop_map(|it| it.as_bytes().to_vec()),
            prop::collection::vec(1..=255u8, 1..4),
        ];
        prop::collection::vec(piece, 1..6).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_name_comes_back_whatever_its_bytes(name in names(), is_split: bool, is_deleted: bool) {
            let quoted = escaped(&name).replace(r"\074", "<").replace(r"\076", ">");
            let path = format!("/{}", escaped(&name));
            let deleted = if is_deleted { "(deleted)" } else { "" };
            let head = format!(r#"openat(3<{path}>{deleted}, "{quoted}", O_RDWR|O_CREAT"#);
            let tail = format!(")   = 4<{path}>{deleted} <0.000021>");
            let lines = match is_split {
                true => vec![format!("{head} <unfinished ...>"), format!("<... openat resumed>{tail}")],
                false => vec![head + &tail],
            };
            let mut text = String::new();
            for line in lines {
                let line = format!("71    1798764484.000012 {line}");
                let line = Line::parse(&line).unwrap();
                prop_assert_eq!((line.thread, line.time_us), (71, 1798764484000012));
                let (Event::Whole(part) | Event::Started(part) | Event::Resumed(part)) = line.event else {
                    panic!("{line:?}");
                };
                text += part;
            }
            let call = Call::parse(&text).unwrap();
            prop_assert_eq!(call.arguments.len(), 3);
            prop_assert_eq!(string(call.arguments[1]), Some(name.clone()));
            prop_assert_eq!((call.outcome, call.took_us), (Outcome::Returned(4, &path), 21));
            let dir = Descriptor::parse(call.arguments[0]).unwrap();
            prop_assert_eq!((dir.number, dir.is_deleted), (3, is_deleted));
            prop_assert_eq!(&unescaped(dir.leads_to)[1..], &name[..]);
        }

        #[test]
        fn a_call_that_is_cut_short_never_has_an_outcome(name in names(), cut in 0..200usize) {
            let head = format!(r#"rename("{0}", "{0}""#, escaped(&name));
            let outcome = Call::parse(&head[..cut.min(head.len())]).map(|call| call.outcome);
            prop_assert!(matches!(outcome, None | Some(Outcome::Unknown)));
        }

        #[test]
        fn no_text_makes_it_panic(text in r#"[-a-c0-9é"\\<>()\[\]{}=?,. +]{0,40}"#) {
            Line::parse(&format!("1 1.000000 {text}"));
            Call::parse(&format!("a({text}"));
            Descriptor::parse(&text);
            field(&format!("{{{text}"), "a");
            prop_assert!(unescaped(&text).len() <= text.len());
        }
    }

    #[test]
    fn each_kind_of_outcome_is_told_apart() {
        for (text, outcome) in [
            ("fsync(3</a>) = 0 <0.000100>", Outcome::Returned(0, "")),
            (
                "fsync(3</a>) = -1 EIO (Input/output error) (INJECTED) <0.000100>",
                Outcome::Failed("EIO"),
            ),
            ("fsync(3</a>) = ?", Outcome::Unknown),
            ("fsync(3</a> <unfinished ...>) = ?", Outcome::Unknown),
            ("fsync(3</a>) = ? <unavailable>", Outcome::Unknown),
            (
                "fork() = ? ERESTARTNOINTR (To be restarted) <0.000100>",
                Outcome::Failed("ERESTARTNOINTR"),
            ),
            (
                "fcntl(3</a>, F_GETFL) = 0x8002 (flags O_RDWR) <0.000100>",
                Outcome::Returned(0x8002, ""),
            ),
            (
                "mmap(NULL, 1, 21<<MAP_HUGE_SHIFT, -1, 0) = 0x7f00 <0.000100>",
                Outcome::Returned(0x7f00, ""),
            ),
        ] {
            assert_eq!(
                Call::parse(text).map(|call| call.outcome),
                Some(outcome),
                "{text}"
            );
        }
    }
}
