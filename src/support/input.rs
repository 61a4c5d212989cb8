//! Reading the text files that people bring, however their editor or shell saved them.

use std::io::{self, Read};
use std::path::Path;

use crate::support::failure::{Failure, Result};
use crate::support::units;

/// Reads a file of at most `limit` bytes; `-` is standard input. `kind` names it in errors.
pub(crate) fn read_text(path: &Path, kind: &str, limit: u64) -> Result<String> {
    let fact = format!("cannot read the {kind} {}", path.display());
    let bytes = read_at_most(path, limit).map_err(|error| {
        let failure = Failure::input(&fact).why(&error);
        match error.kind() {
            io::ErrorKind::FileTooLarge => failure
                .why(format!("it is over the limit of {}", units::size(limit)))
                .remedy(format!("check that this file is a {kind}")),
            _ => failure.remedy("check the path, and that you may read the file"),
        }
    })?;
    decode(bytes).map_err(|why| Failure::input(fact).why(why).remedy("save it as UTF-8"))
}

fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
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

/// UTF-8 or UTF-16, with or without a byte-order mark, to text with `\n` line ends.
///
/// A last character that is cut short is dropped, so that the format's own parser can say so.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let text = match bytes.as_slice() {
        [0xff, 0xfe, ..] | [1..=127, 0, ..] => decode_utf16(&bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=127, ..] => decode_utf16(&bytes, u16::from_be_bytes)?,
        _ => decode_utf8(bytes)?,
    };
    if !text.starts_with('\u{feff}') && !text.contains('\r') {
        return Ok(text);
    }
    Ok(text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

fn decode_utf8(bytes: Vec<u8>) -> Result<String, String> {
    String::from_utf8(bytes).or_else(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        match error.utf8_error().error_len() {
            None => Ok(valid.into_owned()),
            Some(_) => Err(format!(
                "line {} is neither UTF-8 nor UTF-16 text",
                line_of(&valid, valid.len())
            )),
        }
    })
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit))
        .collect::<Result<String, _>>()
        .map_err(|_| "it starts as UTF-16 but does not go on so".to_owned())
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
            let saved: [Vec<u8>; 4] = [
                marked.clone().into_bytes(),
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            ];
            for bytes in saved {
                prop_assert_eq!(decode(bytes), Ok(text.clone()));
            }
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert!(
            decode(b"a\nb\xe9 c\n".to_vec())
                .unwrap_err()
                .contains("line 2")
        );
    }
}
