//! Finding the C compiler and its flags as the `cc` crate and `make` would, and its command lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::platform::Platform;
use super::variables::Variables;
use crate::configure::error::{Error, Problem};
use crate::configure::features::{self, Features};

/// Where a backslash separates directories, it cannot also escape.
const BACKSLASH_PATHS: bool = std::path::MAIN_SEPARATOR == '\\';

/// The `cc` crate puts this between its own flags and the environment's, which we read ourselves.
const END_OF_ITS_OWN: &str = "-DSYNCPROBE_END_OF_ITS_OWN";

const HIDING_WARNINGS: &[&str] = &[
    "-w",
    "-Wno-everything",
    "-Wno-unknown-warning-option",
    "-Wno-unknown-argument",
    "-Wno-ignored-optimization-argument",
    "-Wno-unused-command-line-argument",
    "-Qunused-arguments",
];

/// How far a program is taken.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    Preprocess,
    Compile,
    Link,
}

impl Step {
    pub(super) fn extension(self) -> &'static str {
        match self {
            Step::Preprocess => "i",
            Step::Compile => "obj",
            Step::Link => "exe",
        }
    }
}

/// What one probe adds to the command line.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Options {
    pub(crate) flags: Vec<String>,
    pub(crate) libs: Vec<String>,
    pub(crate) features: Features,
    /// Takes back every feature macro of the user's flags.
    pub(crate) ignores_standards: bool,
    /// Where `#include "…"` also looks.
    pub(crate) own_headers: Option<PathBuf>,
    pub(crate) must_not_warn: bool,
    /// A function that the linker warns will always fail counts as linked.
    pub(crate) allows_stubs: bool,
    /// Leaves out the user's flags that would hide a warning about another flag.
    pub(crate) tries_a_flag: bool,
    /// Stops clang from declaring `strlcpy` and its kin itself, and calls from being folded away.
    pub(crate) no_library_builtins: bool,
}

/// How to start the compiler.
pub(crate) struct Compiler {
    /// The program, any words that belong with it, then the flags for compiling.
    words: Vec<OsString>,
    link_flags: Vec<String>,
    /// The words of `LIBS`.
    pub(crate) libraries: Vec<String>,
    pub(super) cl_style: bool,
    environment: Vec<(OsString, OsString)>,
}

impl Compiler {
    /// The compiler that `command` names, or else `CC`, or else the usual one for the target.
    ///
    /// Without `is_aimed` at the variables' target, it is taken as it is and builds for whatever it
    /// likes. `own_flags` come after those of the variables.
    pub(crate) fn find(
        command: Option<&str>,
        variables: Variables<'_>,
        is_aimed: bool,
        own_flags: &[String],
        directory: &Path,
    ) -> Result<Self, Error> {
        let flags = |name| split(name, &variables.values(name)?.join(" "));
        let named = match command.map(str::to_owned).or(variables.values("CC")?.pop()) {
            Some(command) => split_command(&command)?,
            None => Vec::new(),
        };
        let mut compiler = Self {
            words: Vec::new(),
            link_flags: flags("LDFLAGS")?,
            libraries: flags("LIBS")?,
            cl_style: named.iter().any(|word| means_cl(word)),
            environment: Vec::new(),
        };
        compiler.add(&named);
        let picks_its_target = named
            .iter()
            .any(|word| word == "-target" || word.starts_with("--target"));
        if named.is_empty() || (is_aimed && !picks_its_target) {
            let tool = usual_tool(&named, variables, directory)?;
            if named.is_empty() {
                compiler.words.push(tool.path().into());
            }
            if is_aimed {
                compiler.words.append(&mut target_flags(&tool));
            }
            compiler.cl_style |= tool.is_like_msvc();
            for (name, value) in tool.get_envs() {
                compiler.environment.push((name.into(), value.into()));
            }
        }
        compiler.add(&flags("CPPFLAGS")?);
        compiler.add(&flags("CFLAGS")?);
        compiler.add(own_flags);
        Ok(compiler)
    }

    fn add(&mut self, words: &[String]) {
        for word in words {
            self.words.push(word.into());
        }
    }

    /// Every word of its command lines that is not ours or a probe's.
    pub(super) fn flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for word in &self.words {
            flags.push(word.to_string_lossy().into_owned());
        }
        [&flags[..], &self.link_flags, &self.libraries].concat()
    }

    pub(super) fn name(&self) -> String {
        self.words[0].to_string_lossy().into_owned()
    }

    pub(super) fn command(&self) -> Command {
        self.command_without(&[])
    }

    fn command_without(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(
            self.words[1..]
                .iter()
                .filter(|word| !flags.iter().any(|flag| word == flag)),
        );
        for (name, value) in &self.environment {
            command.env(name, value);
        }
        // A refusal is recognised by its English words, with no links among them.
        command
            .env("LC_ALL", "C")
            .env("VSLANG", "1033")
            .env("GCC_URLS", "no");
        command
    }

    /// The command, as far as the name of the `source`.
    pub(super) fn reading(&self, options: &Options, platform: &Platform, source: &Path) -> Command {
        let mut command = self.command_without(match platform.os {
            _ if options.tries_a_flag => HIDING_WARNINGS,
            // It would hide the warning that a function is newer than the deployment target.
            "macos" => &["-w"],
            _ => &[],
        });
        for group in self.diagnostic_flags(options, platform) {
            command.args(group.split(' '));
        }
        command.args(&options.flags);
        if options.ignores_standards {
            command.args(
                features::every_name()
                    .iter()
                    .map(|name| format!("-U{name}")),
            );
        }
        command.args(options.features.options());
        if options.no_library_builtins && (self.cl_style || platform.is_gcc_or_clang()) {
            command.arg(if self.cl_style {
                "-Oi-"
            } else {
                "-fno-builtin"
            });
        }
        if let Some(directory) = &options.own_headers {
            command
                .arg(if self.cl_style { "-I" } else { "-iquote" })
                .arg(directory);
        }
        command.args(self.cl_style.then_some("-Tc")).arg(source);
        command
    }

    /// The command that takes `source` through `step`, and writes the result beside it.
    pub(super) fn build(
        &self,
        step: Step,
        options: &Options,
        platform: &Platform,
        source: &Path,
    ) -> Command {
        let joined = |flag: &str, step: Step| {
            let mut word = OsString::from(flag);
            word.push(source.with_extension(step.extension()));
            word
        };
        let mut command = self.reading(options, platform, source);
        let libs = options.libs.iter();
        if self.cl_style {
            match step {
                Step::Preprocess => command.arg("-P").arg(joined("-Fi", step)),
                Step::Compile => command.arg("-c").arg(joined("-Fo", step)),
                Step::Link => command
                    .args([joined("-Fo", Step::Compile), joined("-Fe", step)])
                    .arg("-link")
                    .args(&self.link_flags)
                    .args(libs.map(|lib| format!("{lib}.lib")))
                    .args(&self.libraries),
            };
        } else {
            command.arg("-o").arg(joined("", step));
            match step {
                // It is quicker with no record of where each token came from.
                Step::Preprocess if platform.family == "gcc" => {
                    command.args(["-E", "-P", "-ftrack-macro-expansion=0"])
                }
                Step::Preprocess => command.arg("-E"),
                Step::Compile => command.arg("-c"),
                Step::Link => command
                    .args(&self.link_flags)
                    .args(libs.map(|lib| format!("-l{lib}")))
                    .args(&self.libraries),
            };
        }
        command
    }

    /// These follow the user's flags. They undo a blanket `-Werror` but no `-Werror=name`, and ask
    /// for every error, each on one line.
    fn diagnostic_flags(&self, options: &Options, platform: &Platform) -> &'static [&'static str] {
        const GCC_AND_CLANG: &str =
            "-Wno-error -Wno-fatal-errors -fmessage-length=0 -fdiagnostics-show-option";
        const CLANG: &str = "-ferror-limit=0 -fno-caret-diagnostics -fno-spell-checking";
        const GCC: &str = "-fmax-errors=0 -fno-diagnostics-show-caret";
        // Such a program links, and then fails to start on the older system.
        const NEWER_THAN_THE_TARGET: &str =
            "-Werror=unguarded-availability -Werror=unguarded-availability-new";
        match (self.cl_style, platform.family) {
            (true, "clang") => &["-nologo -WX- -Wno-error"],
            // A deprecated or undeclared function draws a warning only from level 3, and the default is 1.
            (true, _) if options.must_not_warn => &["-nologo -WX- -w14996 -w14013"],
            (true, _) => &["-nologo -WX-"],
            (false, "clang") if platform.os == "macos" => {
                &[GCC_AND_CLANG, CLANG, NEWER_THAN_THE_TARGET]
            }
            (false, "clang") => &[GCC_AND_CLANG, CLANG],
            (false, "gcc") => &[GCC_AND_CLANG, GCC],
            (false, _) if options.must_not_warn => &[],
            (false, _) => &["-w"],
        }
    }
}

/// What the `cc` crate would use for the target, given the words of any compiler that is `named`.
fn usual_tool(
    named: &[String],
    Variables { target, host, .. }: Variables<'_>,
    directory: &Path,
) -> Result<cc::Tool, Error> {
    let mut build = cc::Build::new();
    build.target(target).host(host).out_dir(directory);
    build.flag(END_OF_ITS_OWN);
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
    build.try_get_compiler().map_err(|error| {
        let (target, why) = (target.to_owned(), error.to_string());
        Problem::UnknownTarget { target, why }.into()
    })
}

/// The flags that the `cc` crate adds of its own accord.
fn target_flags(tool: &cc::Tool) -> Vec<OsString> {
    let own = tool
        .args()
        .iter()
        .take_while(|flag| *flag != END_OF_ITS_OWN);
    // For `warnings(false)` it hides them all, and `-Werror=name` with them.
    own.filter(|flag| *flag != "-w" && *flag != "-W0")
        .cloned()
        .collect()
}

fn means_cl(word: &str) -> bool {
    let stem = Path::new(word).file_stem().unwrap_or_default();
    let stem = stem.to_string_lossy().to_lowercase();
    stem == "cl" || stem.starts_with("clang-cl") || word == "--driver-mode=cl"
}

/// Splits like a shell, except that an unquoted path to an existing file may hold spaces.
fn split_command(command: &str) -> Result<Vec<String>, Error> {
    let command = command.trim();
    let mut path = command;
    while !path.is_empty() && !Path::new(path).is_file() {
        path = path.rsplit_once(' ').map_or("", |(before, _)| before);
    }
    let mut words = split("the compiler command", &command[path.len()..])?;
    if !path.is_empty() {
        words.insert(0, path.to_owned());
    }
    if words.is_empty() {
        return Err(Error::from(Problem::BadCommand {
            what: "the compiler command".to_owned(),
            why: "it is empty",
        }));
    }
    Ok(words)
}

pub(crate) fn split(what: &str, text: &str) -> Result<Vec<String>, Error> {
    let words = if BACKSLASH_PATHS {
        shlex::split(&text.replace('\\', r"\\"))
    } else {
        shlex::split(text)
    };
    words.ok_or_else(|| {
        Error::from(Problem::BadCommand {
            what: format!("{what} `{text}`"),
            why: "a quote is not closed",
        })
    })
}
