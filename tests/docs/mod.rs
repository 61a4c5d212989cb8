//! The README and the manual: their examples run, and their links lead somewhere.

mod examples;
mod links;

use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Every Markdown file, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(ROOT);
    let mut pages = Vec::new();
    for dir in [root.to_owned(), root.join("docs")] {
        for name in crate::common::names_in(&dir) {
            if name.ends_with(".md") {
                let path = dir.join(name);
                let text = fs::read_to_string(&path).unwrap();
                pages.push((path, text));
            }
        }
    }
    pages
}
