//! The built-in catalogue, and reading a user's own.

use std::path::Path;

use crate::configure::catalogue::{Catalogue, Mistake, Probe, Version};
use crate::support::failure::{Failure, Result};
use crate::support::{input, names, units};

/// The name and text of each file in `probes/`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/probe_files.rs"));
const MAX_FILE_BYTES: u64 = 1 << 20;

pub(super) fn built_in() -> Vec<Probe> {
    let file = |name: &str| {
        let found = FILES.iter().find(|file| file.0 == name);
        found.map(|file| file.1.to_owned()).ok_or(String::new())
    };
    let probes = file("catalogue.toml").ok().map(|text| parse(&text, file));
    probes
        .and_then(Result::ok)
        .expect("build.rs has read the same files")
}

pub(super) fn read(path: &Path) -> Result<Vec<Probe>> {
    let text = input::read_text(path, "catalogue", MAX_FILE_BYTES)?;
    let source = |name: &str| {
        let source = path.with_file_name("").join(name);
        read_source(&source).map_err(|why| format!("cannot read {}: {why}", source.display()))
    };
    parse(&text, source).map_err(|mistake| {
        let line = input::line_of(&text, mistake.offset);
        Failure::input(format!(
            "cannot use the catalogue {}, line {line}",
            path.display()
        ))
        .why(mistake.why)
        .remedy(mistake.remedy)
    })
}

fn read_source(path: &Path) -> std::io::Result<String> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        let limit = units::size(MAX_FILE_BYTES);
        return Err(std::io::Error::other(format!(
            "it is not a file of at most {limit}"
        )));
    }
    input::decode_source(&std::fs::read(path)?).map_err(std::io::Error::other)
}

pub(crate) fn parse(
    text: &str,
    source: impl Fn(&str) -> Result<String, String>,
) -> Result<Vec<Probe>, Mistake> {
    // A newer format may have new keys, and its version explains them best.
    let format = toml::from_str::<Version>(text);
    format.map_err(|error| malformed(&error))?.check()?;
    let catalogue = toml::from_str::<Catalogue>(text).map_err(|error| malformed(&error))?;
    catalogue.probes(source)
}

fn malformed(error: &toml::de::Error) -> Mistake {
    // Serde says: unknown field `a`, expected one of `b`, `c`
    let message = error.message();
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let (why, remedy) = match quoted.split_first() {
        Some((typed, valid)) if message.starts_with("unknown field") => (
            format!("`{typed}` is not a key"),
            names::suggest(typed, valid),
        ),
        Some((typed, valid)) if message.starts_with("unknown variant") => (
            format!("`{typed}` is not a kind of probe"),
            names::suggest(typed, valid),
        ),
        _ => (
            message.to_owned(),
            "write each probe like this:\n[[probe]]\nname = \"fdatasync\"\n\
             kind = \"function\"\nheaders = [\"unistd.h\"]"
                .to_owned(),
        ),
    };
    Mistake {
        offset: error.span().map_or(0, |span| span.start),
        why,
        remedy,
    }
}
