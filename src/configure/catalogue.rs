//! The catalogue: which probes there are, and the C that each one compiles.

use std::collections::HashSet;

use serde::Deserialize;
use toml::Spanned;

use super::platform;

/// The catalogue format that this version reads.
const FORMAT: u32 = 1;
const MAX_PROBES: usize = 1000;
const MAX_NAME_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// Must be declared, and must link.
    Function,
    /// A macro, enumerator or variable that must be declared.
    Constant,
    /// Holds when the probe's source compiles.
    Condition,
}

/// One question for the compiler.
#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pub(crate) name: String,
    /// Lower case and fit for an identifier: the end of `have_…` and `HAVE_…`.
    pub(crate) id: String,
    pub(crate) kind: Kind,
    pub(crate) about: String,
    pub(crate) code: String,
    pub(crate) libs: Vec<String>,
    pub(crate) no_op_on: Vec<String>,
    pub(crate) otherwise: Option<String>,
}

/// A catalogue file as written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalogue {
    format: Option<Spanned<u32>>,
    #[serde(default)]
    probe: Vec<Spanned<Entry>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    kind: Kind,
    id: Option<String>,
    #[serde(default)]
    about: String,
    source: Option<String>,
    #[serde(default)]
    headers: Vec<String>,
    #[serde(default)]
    libs: Vec<String>,
    #[serde(default)]
    no_op_on: Vec<String>,
    otherwise: Option<String>,
}

/// A mistake in a catalogue, at a byte offset of its text.
#[derive(Debug, thiserror::Error)]
#[error("{why} (at byte {offset}); {remedy}")]
pub(crate) struct Mistake {
    pub(crate) offset: usize,
    pub(crate) why: String,
    pub(crate) remedy: String,
}

/// The one key that every format will have. Left out, it means 1.
#[derive(Deserialize)]
pub(crate) struct Version {
    format: Option<Spanned<u32>>,
}

impl Version {
    pub(crate) fn check(self) -> Result<(), Mistake> {
        match self.format {
            Some(format) if *format.get_ref() != FORMAT => Err(Mistake {
                offset: format.span().start,
                why: format!("it is in format {format}, and this version reads format {FORMAT}"),
                remedy: "use a newer syncprobe".to_owned(),
            }),
            _ => Ok(()),
        }
    }
}

impl Catalogue {
    /// Checks the entries and fetches each one's C file through `read`.
    pub(crate) fn probes(
        self,
        read: impl Fn(&str) -> Result<String, String>,
    ) -> Result<Vec<Probe>, Mistake> {
        Version {
            format: self.format,
        }
        .check()?;
        if !(1..=MAX_PROBES).contains(&self.probe.len()) {
            return Err(Mistake {
                offset: 0,
                why: format!("it holds {} probes", self.probe.len()),
                remedy: format!("give it from 1 to {MAX_PROBES} [[probe]] tables"),
            });
        }
        let (mut names, mut ids) = (HashSet::new(), HashSet::new());
        let mut probes = Vec::new();
        for entry in self.probe {
            let offset = entry.span().start;
            let mistake = |(why, remedy)| Mistake {
                offset,
                why,
                remedy,
            };
            let probe = entry.into_inner().into_probe(&read).map_err(mistake)?;
            if !names.insert(probe.name.clone()) || !ids.insert(probe.id.clone()) {
                return Err(mistake((
                    format!("an earlier probe has the name or id of `{}`", probe.name),
                    "remove one, or give each its own `name` and `id`".to_owned(),
                )));
            }
            probes.push(probe);
        }
        Ok(probes)
    }
}

type WhyAndRemedy = (String, String);

impl Entry {
    fn into_probe(
        self,
        read: impl Fn(&str) -> Result<String, String>,
    ) -> Result<Probe, WhyAndRemedy> {
        let id = self.id.as_ref().unwrap_or(&self.name).to_lowercase();
        self.check(&id)?;
        let includes = self.headers.iter().map(|h| format!("#include <{h}>\n"));
        let mut code: String = includes.collect();
        if let Some(source) = &self.source {
            code += &read(source).map_err(|why| {
                let remedy = "`source` names a C file, starting from the catalogue's directory";
                (why, remedy.to_owned())
            })?;
        }
        Ok(Probe {
            name: self.name,
            id,
            kind: self.kind,
            about: self.about,
            code,
            libs: self.libs,
            no_op_on: self.no_op_on,
            otherwise: self.otherwise,
        })
    }

    fn check(&self, id: &str) -> Result<(), WhyAndRemedy> {
        let name = &self.name;
        let refuse = |why: String, remedy: &str| Err((why, remedy.to_owned()));
        if name.len().max(id.len()) > MAX_NAME_BYTES {
            let why = format!("a name or id is longer than the limit of {MAX_NAME_BYTES} bytes");
            return refuse(why, "shorten it");
        }
        if name.trim().is_empty() {
            return refuse("a probe's name is empty".to_owned(), "give it one");
        }
        if self.kind != Kind::Condition && !is_identifier(name) {
            let why = format!("{name:?} is not a C identifier");
            return refuse(why, "give the bare name, such as \"fdatasync\"");
        }
        if !is_identifier(id) {
            let why = format!("{id:?} cannot end a macro's name");
            return refuse(why, "set `id` to letters, digits and underscores");
        }
        if self.source.is_none() && self.kind == Kind::Condition {
            let why = format!("the condition {name:?} has no `source`");
            return refuse(why, "name a C file that compiles only where it holds");
        }
        if self.source.is_none() && self.headers.is_empty() {
            let why = format!("`{name}` has neither `headers` nor `source`");
            return refuse(why, "say where it is declared: headers = [\"unistd.h\"]");
        }
        let mut files = self.headers.iter().chain(&self.libs);
        if let Some(file) = files.find(|file| !is_bare_name(file)) {
            let why = format!("{file:?} is not the name of a header or library");
            return refuse(why, "write headers = [\"sys/uio.h\"] and libs = [\"rt\"]");
        }
        let systems: Vec<_> = platform::systems().collect();
        let mut named = self.no_op_on.iter();
        if let Some(os) = named.find(|os| !systems.contains(&os.as_str())) {
            let why = format!("{os:?} in `no_op_on` is not a system that the probes tell apart");
            return refuse(why, &format!("use one of {}", systems.join(", ")));
        }
        Ok(())
    }
}

pub(super) fn is_identifier_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_identifier_char)
}

fn is_bare_name(text: &str) -> bool {
    text.starts_with(|c| c != '-')
        && text
            .chars()
            .all(|c| is_identifier_char(c) || "./-+".contains(c))
}
