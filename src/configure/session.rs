//! Running the compiler, logging every run, and telling a refusal from a breakdown.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use super::Error;
use super::compiler::Compiler;

/// What linkers say, in lower case, of a symbol that they cannot find.
const NO_SYMBOL: &[&str] = &[
    "undefined",
    "unresolved",
    "unsatisfied",
    "lnk2019",
    "lnk2001",
];
/// The same, of a library.
const NO_LIBRARY: &[&str] = &[
    "cannot find",
    "not found",
    "unable to find",
    "could not open",
    "cannot open",
];
/// Troubles of the machine, which compilers report as if at a line of the program.
const EXHAUSTED: &[&str] = &[
    "no space left",
    "quota exceeded",
    "out of memory",
    "cannot allocate",
    "too many open files",
    "input/output error",
    "permission denied",
];
const SHOWN_LINES: usize = 20;

pub(super) struct Session {
    compiler: Compiler,
    directory: PathBuf,
    log: Mutex<File>,
    log_path: PathBuf,
    programs: AtomicUsize,
}

#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Preprocess,
    /// Compile, then link with these libraries.
    Link(&'a [String]),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Reply {
    /// With the preprocessor's output, if that was asked for.
    Built(String),
    /// The compiler found fault with a line of the program; its first complaint.
    Rejected(String),
    /// The linker missed a symbol or a library.
    Unlinked,
}

/// One finished run of the compiler.
pub(super) struct Run {
    /// None when the run failed in a way that says nothing about the program.
    pub(super) reply: Option<Reply>,
    command: String,
    output: String,
}

impl Session {
    pub(super) fn start(compiler: Compiler, directory: &Path, log: &Path) -> Result<Self, Error> {
        fs::create_dir_all(directory).map_err(cannot_write(directory))?;
        Ok(Self {
            compiler,
            directory: directory.to_owned(),
            log: Mutex::new(File::create(log).map_err(cannot_write(log))?),
            log_path: log.to_owned(),
            programs: AtomicUsize::new(0),
        })
    }

    pub(super) fn compiler_name(&self) -> String {
        self.compiler.words[0].to_string_lossy().into_owned()
    }

    /// The compiler's own name for its target, if it has one.
    pub(super) fn machine(&self) -> Result<Option<String>, Error> {
        if self.compiler.cl_style {
            return Ok(None);
        }
        let (output, _) = self.execute(self.compiler.command().arg("-dumpmachine"), "")?;
        let machine = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        let is_triple = machine.contains('-') && !machine.contains(char::is_whitespace);
        Ok((output.status.success() && is_triple).then_some(machine))
    }

    /// The compiler's reply, or an error if it failed for a reason of its own.
    pub(super) fn ask(&self, step: Step<'_>, source: &str) -> Result<Reply, Error> {
        let mut run = self.run(step, source)?;
        let reply = run.reply.take();
        reply.ok_or_else(|| self.broken("failed for a reason of its own", run))
    }

    pub(super) fn run(&self, step: Step<'_>, source: &str) -> Result<Run, Error> {
        // Numbered, so that a wrapper that echoes its arguments never seems to name a symbol.
        let name = format!("probe{}.c", self.programs.fetch_add(1, Ordering::Relaxed));
        let path = self.directory.join(&name);
        fs::write(&path, source).map_err(cannot_write(&path))?;
        let product = path.with_extension(match step {
            Step::Preprocess => "i",
            Step::Link(_) => "exe",
        });
        let (finished, mut run) = self.execute(&mut self.command(step, &path, &product), source)?;
        run.reply = match (finished.status.code(), step) {
            (Some(0), Step::Preprocess) => {
                let text = fs::read(&product).ok();
                text.map(|text| Reply::Built(String::from_utf8_lossy(&text).into_owned()))
            }
            (Some(0), Step::Link(_)) => product.exists().then(|| Reply::Built(String::new())),
            // A shell reports a command that is missing or was killed as 126 and up.
            (None | Some(126..=255), _) => None,
            (Some(_), _) => refusal(&run.output, &name, step),
        };
        // A product left from this run must not pass for a later run's.
        let _ = fs::remove_file(&product);
        Ok(run)
    }

    pub(super) fn broken(&self, problem: &'static str, run: Run) -> Error {
        let lines: Vec<_> = run.output.lines().take(SHOWN_LINES).collect();
        Error::Broken {
            problem,
            command: run.command,
            output: lines.join("\n"),
            log: self.log_path.clone(),
        }
    }

    /// Our flags come last, so that `-w` outranks a `-Werror` in `CFLAGS`.
    fn command(&self, step: Step<'_>, source: &Path, product: &Path) -> Command {
        let joined = |flag: &str, path: &Path| {
            let mut word = OsString::from(flag);
            word.push(path);
            word
        };
        let mut command = self.compiler.command();
        command.arg("-w");
        if self.compiler.cl_style {
            command.args(["-WX-", "-nologo"]).arg(joined("-Tc", source));
            match step {
                Step::Preprocess => command.arg("-P").arg(joined("-Fi", product)),
                Step::Link(libs) => command
                    .arg(joined("-Fo", &source.with_extension("obj")))
                    .arg(joined("-Fe", product))
                    .arg("-link")
                    .args(&self.compiler.link_flags)
                    .args(libs.iter().map(|lib| format!("{lib}.lib"))),
            };
        } else {
            command.arg(source).arg("-o").arg(product);
            match step {
                Step::Preprocess => command.arg("-E"),
                Step::Link(libs) => command
                    .args(&self.compiler.link_flags)
                    .args(libs.iter().map(|lib| format!("-l{lib}"))),
            };
        }
        command
    }

    fn execute(&self, command: &mut Command, source: &str) -> Result<(Output, Run), Error> {
        let finished = command.stdin(Stdio::null()).output();
        let finished = finished.map_err(|source| Error::NotStarted {
            program: self.compiler_name(),
            source,
        })?;
        let run = Run {
            reply: None,
            command: shown(command),
            output: format!(
                "{}{}({})",
                uncoloured(&finished.stderr),
                uncoloured(&finished.stdout),
                finished.status
            ),
        };
        let listing: String = source.lines().map(|line| format!("| {line}\n")).collect();
        let entry = format!("$ {}\n{}\n{listing}\n", run.command, run.output);
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        log.write_all(entry.as_bytes())
            .map_err(cannot_write(&self.log_path))?;
        Ok((finished, run))
    }
}

/// A failure is an answer only if it points into the program `file`, or misses a symbol.
fn refusal(output: &str, file: &str, step: Step<'_>) -> Option<Reply> {
    let lower = output.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let points_here = output.match_indices(file).any(|(start, _)| {
        let place = output[start + file.len()..].strip_prefix([':', '(']);
        place.is_some_and(|place| place.starts_with(|c: char| c.is_ascii_digit()))
    });
    let complaint = output.lines().find_map(compiler_complaint);
    match (complaint, step) {
        _ if says(EXHAUSTED) => None,
        (Some(complaint), _) if points_here => Some(Reply::Rejected(complaint.to_owned())),
        (_, Step::Link(libs)) if says(NO_SYMBOL) || (!libs.is_empty() && says(NO_LIBRARY)) => {
            Some(Reply::Unlinked)
        }
        _ => None,
    }
}

/// The message of `x.c:3:1: error: message` or `x.c(3): fatal error C1083: message`.
fn compiler_complaint(line: &str) -> Option<&str> {
    let (place, rest) = line
        .split_once(": error")
        .or_else(|| line.split_once(": fatal error"))?;
    let has_line_number = place
        .trim_end_matches(')')
        .ends_with(|c: char| c.is_ascii_digit());
    let (_code, message) = rest.split_once(": ")?;
    (has_line_number && place.contains([':', '('])).then_some(message.trim())
}

/// Text without the escape sequences that `-fdiagnostics-color=always` adds.
fn uncoloured(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let rest = pieces.filter_map(|piece| piece.split_once(char::is_alphabetic));
    first
        .into_iter()
        .chain(rest.map(|(_, text)| text))
        .collect()
}

/// The command as one would type it. `Debug` would show the environment too.
fn shown(command: &Command) -> String {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let words = words.map(|word| match word.to_string_lossy() {
        word if word.contains(' ') => format!("'{word}'"),
        word => word.into_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Io {
        path: path.to_owned(),
        source,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(output: &str) -> Option<Reply> {
        refusal(output, "probe7.c", Step::Link(&[]))
    }

    #[test]
    fn a_complaint_about_the_program_is_a_rejection() {
        for output in [
            "/t/probe7.c:3:9: error: 'x' undeclared",
            "In file included from /t/probe7.c:1:\n/i/a.h:2:1: fatal error: 'x' undeclared",
            "probe7.c\nC:\\t\\probe7.c(3): error C2065: 'x' undeclared",
            "/t/probe7.c(3,9): error: 'x' undeclared",
        ] {
            assert_eq!(read(output), Some(Reply::Rejected("'x' undeclared".into())));
        }
    }

    #[test]
    fn a_missing_symbol_is_a_failure_to_link() {
        for output in [
            "/t/probe7.c:4: undefined reference to `x'\ncollect2: error: ld returned 1 exit status",
            "ld.lld-14: error: undefined symbol: x\n>>> referenced by probe7.c:4",
            "probe7.obj : error LNK2019: Verweis auf nicht aufgelöstes externes Symbol",
        ] {
            assert_eq!(read(output), Some(Reply::Unlinked));
        }
    }

    #[test]
    fn any_other_failure_is_no_answer() {
        for output in [
            "",
            "ccache: error: No space left on device",
            "gcc: fatal error: Killed signal terminated program cc1",
            "/t/probe7.c:9:1: internal compiler error: Segmentation fault",
            "/t/probe7.c:9:1: fatal error: error writing to /t/cc.s: No space left on device",
            "wrapper: gcc /t/probe7.c failed",
        ] {
            assert_eq!(read(output), None, "{output}");
        }
    }
}
