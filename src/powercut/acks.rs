//! The writer's output. Format 1 is ASCII, and each line stands alone:
//!
//! ```text
//! syncprobe/1 RUN start METHOD BOOT-ID HOST:DIR CRC
//! syncprobe/1 RUN ack NUMBER CRC
//! syncprobe/1 RUN stopped CRC
//! syncprobe/1 RUN failed CRC
//! ```

use std::io::{BufRead, Read};
use std::path::Path;

use super::RunId;
use crate::support::failure::{Failure, Result};
use crate::support::units::{self, KIB, MIB};
use crate::{Method, sys};

const TAG: &str = "syncprobe/";
const FORMAT: u32 = 1;
/// Longer lines are read in pieces, so that memory stays bounded.
const LONGEST_LINE: u64 = 64 * KIB;
/// So much without a line of ours, and it is some other file.
const MOST_FOREIGN_BYTES: u64 = 16 * MIB;

/// Where and how the writer ran, each as one word of ASCII.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Start {
    pub method: String,
    pub boot: Option<String>,
    pub place: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Start(Start),
    Ack(u64),
    /// On purpose, so with the power still on.
    Stopped,
    /// On an error from the storage.
    Failed,
}

/// All that a verifier needs of the output, however long it is.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Acks {
    pub run: RunId,
    pub start: Option<Start>,
    /// The newest record acknowledged; zero if there is none.
    pub last: u64,
    pub stopped: bool,
    pub failed: bool,
    /// Lines of ours that were garbled, other than the last.
    pub garbled: u64,
}

/// Escapes as in a URL, so that no shell or code page on the way changes it.
fn word(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'!'..=b'~' if byte != b'%' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

pub(super) fn this_boot() -> Option<String> {
    sys::boot_id()
        .filter(|id| !id.is_empty())
        .map(|id| word(&id))
}

/// Names a directory of this machine.
pub(super) fn place(dir: &Path) -> String {
    let full = dir.canonicalize().or_else(|_| std::path::absolute(dir));
    let (host, _) = sys::host_and_kernel();
    word(&format!(
        "{host}:{}",
        full.as_deref().unwrap_or(dir).display()
    ))
}

impl Event {
    pub(super) fn start(method: Method, dir: &Path) -> Self {
        Event::Start(Start {
            method: method.to_string(),
            boot: this_boot(),
            place: place(dir),
        })
    }

    pub fn line(&self, run: RunId) -> String {
        let what = match self {
            Event::Start(Start {
                method,
                boot,
                place,
            }) => {
                format!("start {method} {} {place}", boot.as_deref().unwrap_or("-"))
            }
            Event::Ack(number) => format!("ack {number}"),
            Event::Stopped => "stopped".to_owned(),
            Event::Failed => "failed".to_owned(),
        };
        let body = format!("{TAG}{FORMAT} {run} {what}");
        format!("{body} {:08x}\n", crc32fast::hash(body.as_bytes()))
    }
}

enum Line {
    Event(RunId, Event),
    OtherFormat(u32),
    Garbled,
}

/// `text` starts with the tag.
fn parse_line(text: &str) -> Option<Line> {
    let mut words: Vec<&str> = text.split_ascii_whitespace().collect();
    let checksum = words.pop().filter(|word| word.len() == 8)?;
    if u32::from_str_radix(checksum, 16).ok()? != crc32fast::hash(words.join(" ").as_bytes()) {
        return None;
    }
    let format = words.first()?.strip_prefix(TAG)?.parse().ok()?;
    if format != FORMAT {
        return Some(Line::OtherFormat(format));
    }
    let event = match *words.get(2..)? {
        ["ack", number] => Event::Ack(number.parse().ok()?),
        ["stopped"] => Event::Stopped,
        ["failed"] => Event::Failed,
        ["start", method, boot, place] => Event::Start(Start {
            method: method.to_owned(),
            boot: (boot != "-").then(|| boot.to_owned()),
            place: place.to_owned(),
        }),
        _ => return None,
    };
    Some(Line::Event(RunId::parse(words[1])?, event))
}

/// The lines of ours in a piece of text: usually one, but a prompt may come before it and a bare
/// CR between two. Keeping only plain ASCII reads UTF-16 and every code page alike.
fn our_lines(bytes: &[u8]) -> Vec<Line> {
    let plain = bytes
        .iter()
        .filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    let text: String = plain.map(|&byte| char::from(byte)).collect();
    text.split('\r')
        .filter_map(|line| line.get(line.find(TAG)?..))
        .map(|line| {
            let after_a_fragment = || parse_line(&line[line.rfind(TAG)?..]);
            parse_line(line)
                .or_else(after_a_fragment)
                .unwrap_or(Line::Garbled)
        })
        .collect()
}

impl Acks {
    /// `-` is standard input.
    pub fn load(path: &Path) -> Result<Acks> {
        if path == Path::new("-") {
            return Acks::read(std::io::stdin().lock(), "standard input");
        }
        let origin = path.display().to_string();
        let file = std::fs::File::open(path).map_err(|error| unusable(&origin).why(error))?;
        Acks::read(std::io::BufReader::new(file), &origin)
    }

    pub fn read(mut source: impl BufRead, origin: &str) -> Result<Acks> {
        let refuse = |why: String| Err(unusable(origin).why(why));
        let mut found: Option<Acks> = None;
        let (mut bytes, mut line_number, mut foreign_bytes, mut garbled) = (Vec::new(), 1, 0, 0);
        loop {
            let mut piece = source.by_ref().take(LONGEST_LINE);
            match piece.read_until(b'\n', &mut bytes) {
                Ok(0) if bytes.is_empty() => break,
                Ok(length) => foreign_bytes += length as u64,
                Err(error) => return refuse(error.to_string()),
            }
            // A line that the piece's end cuts in two is kept for the next piece.
            let cut_short = piece.limit() == 0 && bytes.last() != Some(&b'\n');
            let last_break = bytes
                .iter()
                .rposition(|&byte| byte == b'\r')
                .filter(|_| cut_short);
            let rest = bytes.split_off(last_break.map_or(bytes.len(), |at| at + 1));
            for line in our_lines(&bytes) {
                match line {
                    Line::Garbled => garbled += 1,
                    Line::OtherFormat(format) => {
                        let why = format!(
                            "they have format {format}, and this syncprobe reads format {FORMAT}"
                        );
                        return Err(unusable(origin).why(why).remedy("upgrade syncprobe"));
                    }
                    Line::Event(run, event) => {
                        let acks = found.get_or_insert_with(|| Acks::of(run));
                        if acks.run != run {
                            return Err(unusable(origin)
                                .why(format!("a second run begins at line {line_number}"))
                                .remedy("keep the output of each run in a file of its own"));
                        }
                        acks.note(event);
                        (acks.garbled, foreign_bytes) = (garbled, 0);
                    }
                }
            }
            if foreign_bytes > MOST_FOREIGN_BYTES {
                let limit = units::size(MOST_FOREIGN_BYTES);
                return refuse(format!("other text runs on beyond the limit of {limit}"));
            }
            line_number += u64::from(!cut_short);
            bytes = rest;
        }
        match found {
            Some(acks) if acks.last > 0 || acks.stopped => Ok(acks),
            Some(_) => refuse("they end before the first record was acknowledged".to_owned()),
            None if foreign_bytes == 0 => refuse("it is empty".to_owned()),
            None => refuse("it holds no whole line from `syncprobe powercut write`".to_owned()),
        }
    }

    fn of(run: RunId) -> Self {
        Acks {
            run,
            start: None,
            last: 0,
            stopped: false,
            failed: false,
            garbled: 0,
        }
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Start(start) => self.start = Some(start),
            Event::Ack(number) => self.last = self.last.max(number),
            Event::Stopped => self.stopped = true,
            Event::Failed => self.failed = true,
        }
    }
}

fn unusable(origin: &str) -> Failure {
    Failure::input(format!("cannot use the acknowledgements in {origin}"))
        .remedy("give the file that holds the standard output of `syncprobe powercut write`")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const RUN: RunId = RunId(0xabc);

    fn output(acks: u64) -> String {
        let start = Event::Start(Start {
            method: "fsync".to_owned(),
            boot: None,
            place: word("db:/données/syncprobe/1 100%\n"),
        });
        let events = [start].into_iter().chain((1..=acks).map(Event::Ack));
        events.map(|event| event.line(RUN)).collect()
    }

    fn read(bytes: impl AsRef<[u8]>) -> Result<Acks, String> {
        Acks::read(bytes.as_ref(), "acks").map_err(|failure| failure.to_string())
    }

    #[test]
    fn banners_prompts_and_every_encoding_change_nothing() {
        let clean = output(2000);
        assert_eq!(read(&clean).unwrap().last, 2000);
        let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let saved: [Vec<u8>; 6] = [
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            [
                b"Bienvenue \xe0 db\nack 9999\n$ ",
                clean.as_bytes(),
                b"Connection closed\n",
            ]
            .concat(),
            [clean.as_bytes(), &[0; 4096]].concat(),
        ];
        for bytes in saved {
            assert_eq!(read(bytes), read(&clean));
        }
    }

    #[test]
    fn what_is_not_one_runs_output_is_refused_with_the_cause() {
        let newer = format!("syncprobe/2 x {:08x}\n", crc32fast::hash(b"syncprobe/2 x"));
        let cases = [
            (String::new(), "empty"),
            ("Welcome\n".to_owned(), "no whole line"),
            (output(0), "before the first"),
            (output(2) + &Event::Ack(1).line(RunId(1)), "line 4"),
            (newer, "format 2"),
        ];
        for (text, cause) in cases {
            let message = read(text).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn a_half_written_last_line_is_left_out(kept in 0..Event::Ack(12).line(RUN).len() - 1) {
            prop_assert_eq!(read(output(11) + &Event::Ack(12).line(RUN)[..kept]), read(output(11)));
        }

        #[test]
        fn a_changed_byte_never_invents_an_acknowledgement(at in any::<prop::sample::Index>(), byte: u8) {
            let mut bytes = output(12).into_bytes();
            let at = at.index(bytes.len());
            bytes[at] = byte;
            let acks = read(bytes).unwrap();
            prop_assert!(acks.run == RUN && (10..=12).contains(&acks.last));
        }
    }
}
