//! JSON laid out for people: indented at the top, with each deep value on one line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

/// Deeper values stay on one line, or a cell's samples would fill thousands.
const INDENTED_LEVELS: usize = 3;

#[derive(Default)]
struct Layout {
    depth: usize,
    has_members: bool,
}

impl Layout {
    fn open<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        self.has_members = false;
        out.write_all(bracket)
    }

    fn close<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth -= 1;
        if self.has_members && self.depth < INDENTED_LEVELS {
            write!(out, "\n{:1$}", "", 2 * self.depth)?;
        }
        self.has_members = true;
        out.write_all(bracket)
    }

    fn member<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.has_members = true;
        out.write_all(if first { b"" } else { b"," })?;
        if self.depth <= INDENTED_LEVELS {
            write!(out, "\n{:1$}", "", 2 * self.depth)?;
        }
        Ok(())
    }
}

impl Formatter for Layout {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.member(out, first)
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.member(out, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(if self.depth <= INDENTED_LEVELS {
            b": "
        } else {
            b":"
        })
    }
}

/// Ends with a newline.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, Layout::default());
    value
        .serialize(&mut serializer)
        .expect("our maps have string keys, and a Vec takes every write");
    // In a CI log `##[…]` would be a command. To a JSON reader this is the same text.
    String::from_utf8_lossy(&bytes).replace("##", r"#\u0023") + "\n"
}
