//! Catalogues: TOML files that list probes.
//!
//! They are read without serde, whose macros would double the time that a build script takes to
//! build.

pub(crate) mod builtin;
pub(crate) mod files;
pub(crate) mod order;
pub(crate) mod rules;

use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::Error;
use super::probe::{Code, KINDS, Kind, Probe};
use super::typed::suggest;

/// The catalogue format that this version reads.
const FORMAT: &str = "1";
const MAX_PROBES: usize = 10_000;
const KEYS: &[&str] = &[
    "name",
    "kind",
    "headers",
    "source",
    "code",
    "flags",
    "libs",
    "search_libs",
    "needs",
    "unless",
    "compile_only",
    "link_only",
    "must_not_warn",
    "id",
    "macro",
    "about",
    "otherwise",
    "no_op_on",
];
const EXAMPLE: &str = "write each probe like this:\n[[probe]]\nname = \"fdatasync\"\n\
                       kind = \"function\"\nheaders = [\"unistd.h\"]";

type Value<'a> = Spanned<DeValue<'a>>;

/// The probes of the catalogue at `path`, whose `text` is read unless it is given. The C files that
/// they name are added to `sources`.
pub(super) fn load(
    path: &Path,
    text: Option<&str>,
    sources: &mut Vec<PathBuf>,
) -> Result<Vec<Probe>, Error> {
    let text = text.map_or_else(|| files::read(path), |text| Ok(text.to_owned()));
    let text = text.map_err(|why| {
        let fact = format!("cannot read the catalogue {}", path.display());
        let remedy = "check the path, which starts from the directory that holds Cargo.toml";
        Error::mistake(&fact, &why, remedy)
    })?;
    parse(&text, path, &mut |source| {
        sources.push(source.to_owned());
        files::read(source)
    })
}

/// The probes in `text`, each checked by itself. C files are fetched through `read`.
pub(crate) fn parse(
    text: &str,
    path: &Path,
    read: &mut dyn FnMut(&Path) -> Result<String, String>,
) -> Result<Vec<Probe>, Error> {
    let mut line_ends = Vec::new();
    for (end, _) in text.match_indices('\n') {
        line_ends.push(end);
    }
    let file = File {
        text,
        path,
        line_ends,
    };
    let document = DeTable::parse(text)
        .map_err(|error| file.mistake(error.span().unwrap_or(0..0), error.message(), EXAMPLE))?;
    let document = document.get_ref();
    // A newer format may have new keys, and its version explains them best.
    if let Some(format) = document.get("format") {
        file.check_format(format)?;
    }
    file.check_keys(document, &["format", "probe"])?;
    let entries: &[Value<'_>] = match document.get("probe") {
        Some(list) => (list.get_ref().as_array())
            .ok_or_else(|| file.mistake(list.span(), "`probe` is not a list", EXAMPLE))?,
        None => &[],
    };
    if !(1..=MAX_PROBES).contains(&entries.len()) {
        let why = format!("it holds {} probes", entries.len());
        let remedy = format!("give it from 1 to {MAX_PROBES} [[probe]] tables");
        return Err(file.mistake(0..0, &why, &remedy));
    }
    let mut probes = Vec::new();
    for entry in entries {
        probes.push(file.probe(entry, read)?);
    }
    Ok(probes)
}

struct File<'a> {
    text: &'a str,
    path: &'a Path,
    line_ends: Vec<usize>,
}

impl File<'_> {
    fn line(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }

    fn mistake(&self, span: Range<usize>, why: &str, remedy: &str) -> Error {
        rules::mistake_at(self.path, self.line(span.start), why, remedy)
    }

    fn check_format(&self, format: &Value<'_>) -> Result<(), Error> {
        let (why, remedy) = match format.get_ref().as_integer().map(|number| number.as_str()) {
            Some(FORMAT) => return Ok(()),
            Some(number) => (
                format!("it is in format {number}, and this version reads format {FORMAT}"),
                "use a newer syncprobe",
            ),
            None => ("`format` is not a number".to_owned(), "write format = 1"),
        };
        Err(self.mistake(format.span(), &why, remedy))
    }

    fn check_keys(&self, table: &DeTable<'_>, valid: &[&str]) -> Result<(), Error> {
        match table.keys().find(|key| !valid.contains(&&**key.get_ref())) {
            Some(key) => {
                let why = format!("`{}` is not a key", key.get_ref());
                Err(self.mistake(key.span(), &why, &suggest(key.get_ref(), valid)))
            }
            None => Ok(()),
        }
    }

    fn probe(
        &self,
        entry: &Value<'_>,
        read: &mut dyn FnMut(&Path) -> Result<String, String>,
    ) -> Result<Probe, Error> {
        let malformed = |why: &str| self.mistake(entry.span(), why, EXAMPLE);
        let table = entry.get_ref().as_table();
        let table = table.ok_or_else(|| malformed("a probe is not a table"))?;
        self.check_keys(table, KEYS)?;
        let required = |key: &str| {
            let value = table.get(key);
            value.ok_or_else(|| malformed(&format!("this probe has no `{key}`")))
        };
        let name = self.text("name", required("name")?)?;
        let mut probe = Probe::new(self.kind(required("kind")?)?, &name);
        probe.origin = Some((self.path.to_owned(), self.line(entry.span().start)));
        for (key, value) in table {
            match &**key.get_ref() {
                "source" | "code" if probe.code.is_some() => {
                    let why = "this probe has both `source` and `code`";
                    return Err(self.mistake(value.span(), why, "remove one of them"));
                }
                "source" => probe.code = Some(self.source(value, read)?),
                "code" => probe.code = Some(self.code(value)?),
                key @ "headers" => probe.headers = self.list(key, value)?,
                key @ "flags" => probe.flags = self.list(key, value)?,
                key @ "libs" => probe.libs = self.list(key, value)?,
                key @ "search_libs" => probe.search_libs = self.list(key, value)?,
                key @ "needs" => probe.needs = self.list(key, value)?,
                key @ "unless" => probe.unless = self.list(key, value)?,
                key @ "link_only" => probe.link_only = self.switch(key, value)?,
                key @ "no_op_on" => probe.no_op_on = self.list(key, value)?,
                key @ "compile_only" => probe.compile_only = self.switch(key, value)?,
                key @ "must_not_warn" => probe.must_not_warn = self.switch(key, value)?,
                key @ "id" => probe.id = Some(self.text(key, value)?),
                key @ "macro" => probe.macro_name = Some(self.text(key, value)?),
                key @ "about" => probe.about = self.text(key, value)?,
                key @ "otherwise" => probe.otherwise = Some(self.text(key, value)?),
                _ => {}
            }
        }
        rules::check(&probe)?;
        Ok(probe)
    }

    fn kind(&self, value: &Value<'_>) -> Result<Kind, Error> {
        let typed = self.text("kind", value)?;
        let mut valid = Vec::new();
        for &(kind, name, _) in KINDS {
            if name.eq_ignore_ascii_case(&typed) {
                return Ok(kind);
            }
            valid.push(name);
        }
        let why = format!("`{typed}` is not a kind of probe");
        Err(self.mistake(value.span(), &why, &suggest(&typed, &valid)))
    }

    fn source(
        &self,
        value: &Value<'_>,
        read: &mut dyn FnMut(&Path) -> Result<String, String>,
    ) -> Result<Code, Error> {
        let name = self.text("source", value)?;
        let path = self.path.with_file_name("").join(&name);
        let text = read(&path).map_err(|why| {
            let why = format!("cannot read {}: {why}", path.display());
            let remedy = "`source` names a C file, starting from the catalogue's directory";
            self.mistake(value.span(), &why, remedy)
        })?;
        Ok(Code::whole_file(text, &name))
    }

    fn code(&self, value: &Value<'_>) -> Result<Code, Error> {
        let span = value.span();
        // TOML drops the line break that follows three opening quotes.
        let opens_a_block = self.text[span.clone()].get(3..4) == Some("\n");
        let name = self.path.file_name().unwrap_or_default();
        Ok(Code {
            text: self.text("code", value)?,
            file: name.to_string_lossy().into_owned(),
            first_line: self.line(span.start) + usize::from(opens_a_block),
            last_line: self.line(span.end),
        })
    }

    fn text(&self, key: &str, value: &Value<'_>) -> Result<String, Error> {
        let text = value.get_ref().as_str().map(str::to_owned);
        text.ok_or_else(|| self.wrong_type(key, value, "text in quotes"))
    }

    /// One item needs no brackets.
    fn list(&self, key: &str, value: &Value<'_>) -> Result<Vec<String>, Error> {
        let array = value.get_ref().as_array();
        let mut list = Vec::new();
        for item in array.map_or(std::slice::from_ref(value), |items| items) {
            list.push(self.text(key, item)?);
        }
        Ok(list)
    }

    fn switch(&self, key: &str, value: &Value<'_>) -> Result<bool, Error> {
        let switch = value.get_ref().as_bool();
        switch.ok_or_else(|| self.wrong_type(key, value, "true or false, without quotes"))
    }

    fn wrong_type(&self, key: &str, value: &Value<'_>, wanted: &str) -> Error {
        let why = format!(
            "`{key}` has a value of the type {}",
            value.get_ref().type_str()
        );
        self.mistake(value.span(), &why, &format!("give it {wanted}"))
    }
}
