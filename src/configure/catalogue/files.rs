//! Reading catalogues and C files, however they were saved.

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) const MAX_FILE_BYTES: u64 = 1 << 20;

/// The error says why not.
pub(crate) fn read(path: &Path) -> Result<String, String> {
    let metadata = fs::metadata(path).map_err(|error| error.to_string())?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err("it is not a file, or is over the limit of 1 MiB".to_owned());
    }
    decode(&fs::read(path).map_err(|error| error.to_string())?)
}

/// The text of `bytes` in UTF-8, or in UTF-16 with a byte-order mark. The error says why not.
///
/// Bytes of another encoding are replaced, since they can only be in a comment or a string.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, String> {
    // Not encoding_rs, which would add a fifth to the time that a user's build script takes to build.
    let utf_16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf_16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf_16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    };
    if text.contains('\0') {
        let why = "it has a zero byte, so it is damaged, or is UTF-16 without a byte-order mark";
        return Err(why.to_owned());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Adds to `found` each file that `code` reaches through `#include "…"`, starting in `directory`.
pub(crate) fn add_included(code: &str, directory: &Path, found: &mut Vec<PathBuf>) {
    let names = code.lines().filter_map(|line| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        directive.strip_prefix("include")?.split('"').nth(1)
    });
    for path in names.filter_map(|name| directory.join(name).canonicalize().ok()) {
        if !found.contains(&path) {
            found.push(path.clone());
            let text = read(&path).unwrap_or_default();
            add_included(&text, &path.with_file_name(""), found);
        }
    }
}
