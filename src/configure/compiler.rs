//! Finding the C compiler and its flags, the way that the `cc` crate and `make` would.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::Error;

/// Where a backslash separates directories, it cannot also escape.
const BACKSLASH_PATHS: bool = std::path::MAIN_SEPARATOR == '\\';

/// How to start the compiler.
#[derive(Clone, Debug)]
pub(crate) struct Compiler {
    /// The program, any words that belong with it, then the flags for compiling.
    pub(super) words: Vec<OsString>,
    pub(super) link_flags: Vec<String>,
    pub(super) cl_style: bool,
    environment: Vec<(OsString, OsString)>,
}

/// The variables that can set `name` for this build, the most specific first.
pub(crate) fn variables(name: &str, target: &str, host: &str) -> [String; 4] {
    let side = if target == host { "HOST" } else { "TARGET" };
    [
        format!("{name}_{target}"),
        format!("{name}_{}", target.replace(['-', '.'], "_")),
        format!("{side}_{name}"),
        name.to_owned(),
    ]
}

impl Compiler {
    /// The compiler that `command` names, or else `CC`, or else the usual one for the target.
    ///
    /// With no `target`, a named compiler is taken as it is and builds for whatever it likes.
    /// `#include "…"` also looks in `own_headers`.
    pub(crate) fn find(
        command: Option<&str>,
        target: Option<&str>,
        own_headers: Option<&Path>,
        host: &str,
        directory: &Path,
    ) -> Result<Self, Error> {
        let triple = target.unwrap_or(host);
        let settings = |name| {
            let names = variables(name, triple, host).into_iter();
            names
                .filter_map(|name| env::var(name).ok())
                .filter(|value| !value.trim().is_empty())
        };
        let flags = |name| -> Result<Vec<String>, Error> {
            let lists = settings(name).rev().map(|value| split(name, &value));
            Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
        };
        let named = match command.map(str::to_owned).or_else(|| settings("CC").next()) {
            Some(command) => split_command(&command)?,
            None => Vec::new(),
        };
        let mut compiler = Self {
            words: named.iter().map(OsString::from).collect(),
            link_flags: flags("LDFLAGS")?,
            cl_style: named.iter().any(|word| means_cl(word)),
            environment: Vec::new(),
        };
        let picks_its_target = named
            .iter()
            .any(|word| word == "-target" || word.starts_with("--target"));
        let mut extra = flags("CPPFLAGS")?;
        if named.is_empty() || (target.is_some() && !picks_its_target) {
            compiler.aim(&named, triple, host, directory)?;
        } else {
            extra.extend(flags("CFLAGS")?);
        }
        compiler.words.extend(extra.into_iter().map(OsString::from));
        if let Some(headers) = own_headers {
            let flag = if compiler.cl_style { "-I" } else { "-iquote" };
            compiler.words.extend([flag.into(), headers.into()]);
        }
        Ok(compiler)
    }

    /// Adds what the `cc` crate would use for `target`, `CFLAGS` among it.
    fn aim(
        &mut self,
        named: &[String],
        target: &str,
        host: &str,
        directory: &Path,
    ) -> Result<(), Error> {
        let mut build = cc::Build::new();
        build.target(target).host(host).out_dir(directory);
        build.opt_level(0).debug(false).warnings(false);
        build.cargo_metadata(false).cargo_warnings(false);
        build
            .inherit_rustflags(false)
            .shell_escaped_flags(!BACKSLASH_PATHS);
        // In `ccache clang -m32`, the flags depend on clang.
        let programs = named.iter().take_while(|word| !word.starts_with('-'));
        if let Some(driver) = programs.last() {
            build.compiler(driver);
        }
        let tool = build
            .try_get_compiler()
            .map_err(|error| Error::UnknownTarget {
                target: target.to_owned(),
                why: error.to_string(),
            })?;
        if named.is_empty() {
            self.words.push(tool.path().into());
        }
        self.words.extend_from_slice(tool.args());
        self.cl_style |= tool.is_like_msvc();
        let variables = tool.get_envs();
        self.environment = variables.map(|(k, v)| (k.into(), v.into())).collect();
        Ok(())
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command.envs(self.environment.iter().cloned());
        // A linker's refusal is recognised by its English words.
        command.env("LC_ALL", "C").env("VSLANG", "1033");
        command
    }
}

fn means_cl(word: &str) -> bool {
    let stem = Path::new(word).file_stem().unwrap_or_default();
    let stem = stem.to_string_lossy().to_lowercase();
    stem == "cl" || stem.starts_with("clang-cl") || word == "--driver-mode=cl"
}

/// Splits like a shell, except that an unquoted path to an existing file may hold spaces.
fn split_command(command: &str) -> Result<Vec<String>, Error> {
    let command = command.trim();
    let ends = command.match_indices(' ').map(|(end, _)| end);
    let mut ends = ends.chain([command.len()]).rev();
    let words = match ends.find(|&end| Path::new(&command[..end]).is_file()) {
        Some(end) => {
            let arguments = split("the compiler command", &command[end..])?;
            [vec![command[..end].to_owned()], arguments].concat()
        }
        None => split("the compiler command", command)?,
    };
    if words.is_empty() {
        return Err(Error::BadCommand {
            what: "the compiler command".to_owned(),
            why: "it is empty",
        });
    }
    Ok(words)
}

fn split(what: &str, text: &str) -> Result<Vec<String>, Error> {
    let words = if BACKSLASH_PATHS {
        shlex::split(&text.replace('\\', r"\\"))
    } else {
        shlex::split(text)
    };
    words.ok_or_else(|| Error::BadCommand {
        what: format!("{what} `{text}`"),
        why: "a quote is not closed",
    })
}
