//! One question for the compiler, and the names that its answer goes by.

use std::path::PathBuf;

/// What a probe asks about. In a catalogue it is written in lower case.
///
/// Macros are spelt as autoconf spells them. A probe's `cfg` is its macro in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A call of it builds and links, whether it is a symbol, a macro, a builtin or inline.
    /// `fdatasync` gives `HAVE_FDATASYNC`.
    Function,
    /// It is a macro, an enumerator, or a variable that links. `O_DSYNC` gives `HAVE_O_DSYNC`.
    Constant,
    /// The probe's [code](Probe::code) compiles and links. `my_test` gives `HAVE_MY_TEST`.
    Condition,
    /// The header exists and compiles. `sys/epoll.h` gives `HAVE_SYS_EPOLL_H`.
    Header,
    /// The type is complete. `struct statx` gives `HAVE_STRUCT_STATX`.
    Type,
    /// The struct or union has the member. `struct stat.st_mtim` gives `HAVE_STRUCT_STAT_ST_MTIM`.
    Member,
    /// A type's size in bytes. `void *` gives `SIZEOF_VOID_P`.
    Sizeof,
    /// A type's alignment as a member of a struct. `void *` gives `ALIGNOF_VOID_P`.
    Alignof,
    /// The value of an integer constant. `O_DSYNC` gives `VALUE_O_DSYNC`.
    Value,
    /// The compiler takes the flag without complaint. `-msse4.2` gives `HAVE_FLAG_MSSE4_2`.
    Flag,
}

/// Each kind, its name in a catalogue, and how its macro starts.
pub(super) const KINDS: &[(Kind, &str, &str)] = &[
    (Kind::Function, "function", "HAVE_"),
    (Kind::Constant, "constant", "HAVE_"),
    (Kind::Condition, "condition", "HAVE_"),
    (Kind::Header, "header", "HAVE_"),
    (Kind::Type, "type", "HAVE_"),
    (Kind::Member, "member", "HAVE_"),
    (Kind::Sizeof, "sizeof", "SIZEOF_"),
    (Kind::Alignof, "alignof", "ALIGNOF_"),
    (Kind::Value, "value", "VALUE_"),
    (Kind::Flag, "flag", "HAVE_FLAG_"),
];

impl Kind {
    pub(super) fn name(self) -> &'static str {
        KINDS[self as usize].1
    }

    pub(super) fn has_number(self) -> bool {
        matches!(self, Kind::Sizeof | Kind::Alignof | Kind::Value)
    }
}

/// A probe given in code. Each method has the name of a key in a catalogue.
///
/// ```
/// use syncprobe::configure::{Build, Kind, Probe};
///
/// let build = Build::new()
///     .probe(Probe::new(Kind::Sizeof, "off_t"))
///     .probe(Probe::new(Kind::Function, "shm_open").headers(["sys/mman.h"]).search_libs(["rt"]))
///     .probe(Probe::new(Kind::Flag, "-msse4.2"))
///     .probe(
///         Probe::new(Kind::Condition, "crc32_instruction")
///             .needs(["-msse4.2"])
///             .headers(["nmmintrin.h"])
///             .code("unsigned step(unsigned sum) { return _mm_crc32_u8(sum, 1); }"),
///     );
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Probe {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) id: Option<String>,
    pub(super) macro_name: Option<String>,
    pub(crate) about: String,
    pub(super) headers: Vec<String>,
    pub(super) code: Option<Code>,
    pub(super) flags: Vec<String>,
    pub(super) libs: Vec<String>,
    pub(super) search_libs: Vec<String>,
    pub(super) needs: Vec<String>,
    pub(super) unless: Vec<String>,
    pub(super) compile_only: bool,
    pub(super) link_only: bool,
    pub(super) must_not_warn: bool,
    pub(super) no_op_on: Vec<String>,
    pub(super) otherwise: Option<String>,
    /// The catalogue and the line in it.
    pub(super) origin: Option<(PathBuf, usize)>,
    /// Its code is only preprocessor lines and a function named `probe`, so it can share a program.
    pub(super) is_builtin: bool,
    /// It asks what the platform has, whatever standard the user's flags hold their own C to.
    pub(crate) ignores_standards: bool,
}

/// A probe's own C, and where its author will look for a line of it.
#[derive(Clone, Debug)]
pub(super) struct Code {
    pub(super) text: String,
    pub(super) file: String,
    pub(super) first_line: usize,
    /// A string with `\n` in it has more lines than it takes up in its file.
    pub(super) last_line: usize,
}

impl Code {
    pub(super) fn whole_file(text: String, file: &str) -> Self {
        Code {
            text,
            file: file.to_owned(),
            first_line: 1,
            last_line: usize::MAX,
        }
    }

    /// `file:line` for a line of the text, counted from one.
    pub(super) fn place(&self, line: usize) -> String {
        let line = self.first_line.saturating_add(line.saturating_sub(1));
        format!("{}:{}", self.file, line.min(self.last_line))
    }
}

fn owned(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

impl Probe {
    /// Asks about `name`, which is written as the examples in [`Kind`] are.
    pub fn new(kind: Kind, name: &str) -> Self {
        Probe {
            kind,
            name: name.to_owned(),
            id: None,
            macro_name: None,
            about: String::new(),
            headers: Vec::new(),
            code: None,
            flags: Vec::new(),
            libs: Vec::new(),
            search_libs: Vec::new(),
            needs: Vec::new(),
            unless: Vec::new(),
            compile_only: false,
            link_only: false,
            must_not_warn: false,
            no_op_on: Vec::new(),
            otherwise: None,
            origin: None,
            is_builtin: false,
            ignores_standards: false,
        }
    }

    /// The headers to include, in order, such as `["sys/types.h", "sys/uio.h"]`. One that ends in
    /// `?`, as `"sys/param.h?"` does, is included only if it exists.
    ///
    /// A type, member, size, alignment or value that has neither headers nor code gets the usual
    /// ones: `stdio.h`, `stdlib.h`, `stdint.h`, `sys/types.h`, `unistd.h` and a few more.
    pub fn headers(mut self, headers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.headers = owned(headers);
        self
    }

    /// C that follows the headers. It needs no `main`.
    pub fn code(mut self, code: &str) -> Self {
        self.code = Some(Code::whole_file(code.to_owned(), "code"));
        self
    }

    /// Compiler flags for this probe alone.
    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.flags = owned(flags);
        self
    }

    /// Libraries to link, without `-l` or `.lib`.
    pub fn libs(mut self, libs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.libs = owned(libs);
        self
    }

    /// Libraries to try in turn, if a function does not link without one.
    ///
    /// The first that has it is added to [`Outcome::libs`](super::Outcome::libs).
    pub fn search_libs(mut self, libs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.search_libs = owned(libs);
        self
    }

    /// Other probes, by name or by macro, that must be yes for this one to be asked.
    ///
    /// It is built with their flags and libraries, and its code sees their macros.
    pub fn needs(mut self, probes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.needs = owned(probes);
        self
    }

    /// Other probes, by name or by macro, that must be no for this one to be asked.
    pub fn unless(mut self, probes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.unless = owned(probes);
        self
    }

    /// Makes a function a yes if a library has it, even if no header declares it.
    pub fn link_only(mut self) -> Self {
        self.link_only = true;
        self
    }

    /// Does not link, so that a function need only be declared.
    pub fn compile_only(mut self) -> Self {
        self.compile_only = true;
        self
    }

    /// Makes a warning a no.
    pub fn must_not_warn(mut self) -> Self {
        self.must_not_warn = true;
        self
    }

    /// The whole name of the macro, and so of the `cfg`. In a catalogue the key is `macro`.
    pub fn macro_name(mut self, name: &str) -> Self {
        self.macro_name = Some(name.to_owned());
        self
    }

    /// A few words for the comment above the macro.
    pub fn about(mut self, about: &str) -> Self {
        self.about = about.to_owned();
        self
    }

    /// The name, or `sizeof(long)` and the like, since one name may be asked about in several ways.
    pub(crate) fn key(&self) -> String {
        if self.kind.has_number() {
            format!("{}({})", self.kind.name(), self.name)
        } else {
            self.name.clone()
        }
    }

    /// What follows `HAVE_` and `HAVE_DECL_`.
    pub(super) fn suffix(&self) -> String {
        let name = match self.kind {
            Kind::Flag => self.name.trim_start_matches(['-', '/']),
            _ => &self.name,
        };
        let mut suffix = String::new();
        for letter in self.id.as_deref().unwrap_or(name).chars() {
            suffix.push(match letter {
                '*' => 'P',
                _ if is_identifier_char(letter) => letter.to_ascii_uppercase(),
                _ => '_',
            });
        }
        suffix
    }

    pub(super) fn c_macro(&self) -> String {
        let usual = || format!("{}{}", KINDS[self.kind as usize].2, self.suffix());
        self.macro_name.clone().unwrap_or_else(usual)
    }

    /// Whether it gives neither headers nor C of its own.
    pub(super) fn is_bare(&self) -> bool {
        self.code.is_none() && self.headers.is_empty()
    }

    /// Where `#include "…"` looks.
    pub(super) fn directory(&self) -> PathBuf {
        match &self.origin {
            Some((catalogue, _)) => catalogue.with_file_name("."),
            None => PathBuf::from("."),
        }
    }

    /// Whether the name is that of a function which the compiler itself supplies.
    pub(super) fn names_a_builtin(&self) -> bool {
        starts_with_any(
            &self.name,
            &["__builtin_", "__atomic_", "__sync_", "__c11_atomic_"],
        )
    }
}

pub(super) fn is_identifier_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_identifier_char)
}

pub(super) fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

/// The identifiers and numbers in `text`.
pub(super) fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for word in text.split(|c| !is_identifier_char(c)) {
        if !word.is_empty() {
            words.push(word);
        }
    }
    words
}
