//! Reading the text files that people bring, however their editor or shell saved them.

use std::io::{self, Read};
use std::path::Path;

use crate::support::failure::{Failure, Result};
use crate::support::units;

/// Reads a file of at most `limit` bytes; `-` is standard input. `kind` names it in errors.
pub(crate) fn read_text(path: &Path, kind: &str, limit: u64) -> Result<String> {
    decode(&read_bytes(path, kind, limit)?)
        .map_err(|why| cannot_read(path, kind).why(why).remedy("save it as UTF-8"))
}

/// As [`read_text`], for a file that another program is to decode.
pub(crate) fn read_bytes(path: &Path, kind: &str, limit: u64) -> Result<Vec<u8>> {
    read_at_most(path, limit).map_err(|error| {
        let failure = cannot_read(path, kind).why(&error);
        match error.kind() {
            io::ErrorKind::FileTooLarge => failure
                .why(format!("it is over the limit of {}", units::size(limit)))
                .remedy(format!("check that this file is a {kind}")),
            _ => failure.remedy("check the path, and that you may read the file"),
        }
    })
}

fn cannot_read(path: &Path, kind: &str) -> Failure {
    Failure::input(format!("cannot read the {kind} {}", path.display()))
}

pub(crate) fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        let file = std::fs::File::open(path)?;
        if file.metadata()?.len() > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Box::new(file)
    };
    let mut bytes = Vec::new();
    source.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a byte-order mark, to text with `\n` line ends.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    let is_bad = |letter| letter == '\0' || (has_errors && letter == char::REPLACEMENT_CHARACTER);
    match text.find(is_bad) {
        None => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        Some(offset) => Err(format!(
            "line {} is not text: the file is damaged or cut short, is in another encoding than \
             UTF-8, or is UTF-16 without a byte-order mark",
            line_of(&text, offset)
        )),
    }
}

/// The line, counted from one, that holds the byte at `offset`.
pub(crate) fn line_of(text: &str, offset: usize) -> usize {
    1 + text
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn every_encoding_gives_the_same_text(text in "[a-z]([^\r\0\u{feff}]|\n){0,40}") {
            let windows = text.replace('\n', "\r\n");
            let marked = format!("\u{feff}{windows}");
            let saved: [Vec<u8>; 3] = [
                marked.clone().into_bytes(),
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),

            ];
            for bytes in saved {
                prop_assert_eq!(decode(&bytes), Ok(text.clone()));
            }
        }
    }

    #[test]
    fn utf_16_without_a_byte_order_mark_is_refused_by_name() {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = "time = '1s' # é"
                .encode_utf16()
                .flat_map(to_bytes)
                .collect();
            let why = decode(&bytes).unwrap_err();
            assert!(why.contains("UTF-16 without a byte-order mark"));
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert!(decode(b"a\nb\xe9 c\n").unwrap_err().contains("line 2"));
    }
}
