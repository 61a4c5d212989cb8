//! Running the compiler, logging every run, and telling a refusal from a breakdown.

mod cl_codes;
pub(super) mod compiler;
pub(super) mod complaint;
mod diagnostics;
pub(super) mod jobs;
pub(crate) mod platform;
pub(crate) mod variables;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::UNIX_EPOCH;

use super::error::{Error, Problem};
use compiler::{Compiler, Options, Step};
use complaint::Complaint;
use diagnostics::{Diagnostics, uncoloured};
use jobs::Jobs;
use platform::Platform;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Severity {
    Note,
    Warning,
    Error,
    Fatal,
    Assembler,
}

/// Asks nothing of the headers or the libraries.
pub(super) const EMPTY_PROGRAM: &str = "int main(void) { return 0; }\n";
const SHOWN_LINES: usize = 20;

pub(super) struct Toolchain {
    compiler: Compiler,
    pub(super) platform: Platform,
    pub(super) jobs: Jobs,
    pub(super) directory: PathBuf,
    log: Mutex<File>,
    log_path: PathBuf,
    programs: AtomicUsize,
}

/// What the compiler made of a program.
#[derive(Clone)]
pub(super) enum Reply {
    /// With the preprocessor's output, if that was asked for.
    Built(String),
    /// It found fault with these lines, of which there is at least one.
    Rejected(Vec<Complaint>),
    /// The linker refused it; with the symbols that it missed, if it named any.
    Unlinked(Vec<String>),
    /// It refused the probe's flags, warned of a stub, or gave a general warning where none is allowed.
    Refused(String),
    /// It crashed, or failed in a way that we cannot read.
    GaveUp(Box<Run>),
}

/// One finished run of the compiler.
#[derive(Clone)]
pub(super) struct Run {
    command: String,
    pub(super) output: String,
    /// None if it was killed, or a shell could not start it.
    status: Option<i32>,
    /// None if it failed. Otherwise the preprocessor's output, if that was asked for.
    pub(super) product: Option<String>,
}

impl Run {
    pub(super) fn summary(&self) -> String {
        Diagnostics::read(&self.output).summary()
    }
}

impl Toolchain {
    /// Programs are written into `directory`, and every command and its output to `log`.
    pub(super) fn new(
        compiler: Compiler,
        jobs: Jobs,
        directory: &Path,
        log: &Path,
    ) -> Result<Self, Error> {
        fs::create_dir_all(directory).map_err(Error::cannot_write(directory))?;
        // Zig does not repeat the warnings for a file that it has seen, so no name is used again.
        let clock = UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        Ok(Self {
            compiler,
            platform: Platform::read(""),
            jobs,
            directory: directory.to_owned(),
            log: Mutex::new(File::create(log).map_err(Error::cannot_write(log))?),
            log_path: log.to_owned(),
            programs: AtomicUsize::new(clock as usize),
        })
    }

    /// The target's name: `wanted`, if the compiler builds for that, or else the compiler's own.
    pub(super) fn target(&self, wanted: Option<&str>) -> Result<String, Error> {
        match wanted {
            Some(target) if self.platform.fits(target) => Ok(target.to_owned()),
            Some(target) => Err(Problem::WrongTarget {
                compiler: self.compiler.name(),
                found: self.platform.to_string(),
                target: target.to_owned(),
            })?,
            None => Ok(self.platform.triple(&self.machine()?.unwrap_or_default())),
        }
    }

    fn machine(&self) -> Result<Option<String>, Error> {
        if self.compiler.cl_style {
            return Ok(None);
        }
        let (output, _) = self.execute(self.compiler.command().arg("-dumpmachine"), "")?;
        let machine = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        let is_triple = machine.contains('-') && !machine.contains(char::is_whitespace);
        Ok((output.status.success() && is_triple).then_some(machine))
    }

    /// The words of `CC`, `CFLAGS` and their kin, and then a probe's own flags.
    pub(super) fn flags(&self, options: &Options) -> Vec<String> {
        [&self.compiler.flags()[..], &options.flags].concat()
    }

    pub(super) fn is_cl_style(&self) -> bool {
        self.compiler.cl_style
    }

    /// The compiler's reply, or an error if it failed for a reason of its own.
    pub(super) fn ask(&self, step: Step, options: &Options, source: &str) -> Result<Reply, Error> {
        let run = self.run(step, options, source)?;
        let read = Diagnostics::read(&run.output);
        let mut complaints = read.complaints.clone();
        complaints.retain(|complaint| complaint.is_error() || options.must_not_warn);
        let stub = diagnostics::stub(&run.output).filter(|_| !options.allows_stubs);
        let has_flags = !options.flags.is_empty();
        let may_miss_a_library = step == Step::Link && (has_flags || !options.libs.is_empty());
        let refused = || Reply::Refused(format!("the compiler refuses a flag: {}", read.summary()));
        Ok(match &run.product {
            None if read.is_exhausted() || (run.status.is_none() && !read.gave_up()) => {
                return Err(self.failed(&run));
            }
            // A compiler may go on to read the program after it has refused a flag.
            None if !complaints.is_empty()
                && has_flags
                && read.has_a_general_error()
                && self.refuses_flags(step, options)? =>
            {
                refused()
            }
            Some(_) if stub.is_some() => Reply::Refused(format!(
                "the C library's `{}` is only a stub that always fails",
                stub.unwrap_or_default()
            )),
            _ if !complaints.is_empty() => Reply::Rejected(complaints),
            Some(product) => match self.new_warning(step, options, &read)? {
                Some(warning) => Reply::Refused(format!("it gives a warning: {warning}")),
                None => Reply::Built(product.clone()),
            },
            None if step == Step::Link && read.is_unlinkable() => {
                Reply::Unlinked(read.missing_symbols())
            }
            None if may_miss_a_library && read.misses_a_library() => Reply::Unlinked(Vec::new()),
            None if has_flags
                && (read.refuses_an_option() || self.refuses_flags(step, options)?) =>
            {
                refused()
            }
            None if read.gave_up() => Reply::GaveUp(Box::new(run.clone())),
            None => return Err(self.failed(&run)),
        })
    }

    /// A general warning that is not allowed, other than one that every program gets.
    fn new_warning(
        &self,
        step: Step,
        options: &Options,
        read: &Diagnostics<'_>,
    ) -> Result<Option<String>, Error> {
        let warnings = read.general_warnings();
        if !options.must_not_warn || warnings.is_empty() {
            return Ok(None);
        }
        let without_its_own = Options {
            must_not_warn: true,
            tries_a_flag: options.tries_a_flag,
            ..Options::default()
        };
        let plain = self.run(step, &without_its_own, EMPTY_PROGRAM)?;
        let usual = Diagnostics::read(&plain.output).general_warnings();
        Ok(warnings
            .iter()
            .find(|warning| !usual.contains(warning))
            .cloned())
    }

    /// Whether it is the flags that make the compiler fail, for when its words do not tell us.
    fn refuses_flags(&self, step: Step, options: &Options) -> Result<bool, Error> {
        let with = self.run(step, options, EMPTY_PROGRAM)?;
        if with.product.is_some() || with.status.is_none() {
            return Ok(false);
        }
        let without = self.run(Step::Preprocess, &Options::default(), EMPTY_PROGRAM)?;
        Ok(without.product.is_some())
    }

    fn write_program(&self, source: &str) -> Result<PathBuf, Error> {
        // Numbered, so that a wrapper that echoes its arguments never seems to name a symbol.
        let name = format!("probe{}.c", self.programs.fetch_add(1, Ordering::Relaxed));
        let path = self.directory.join(name);
        fs::write(&path, source).map_err(Error::cannot_write(&path))?;
        Ok(path)
    }

    /// What the preprocessor prints, even if it fails. It decides no answer, so it is not logged.
    pub(super) fn preprocess_as_far_as_it_can(
        &self,
        options: &Options,
        source: &str,
    ) -> Result<String, Error> {
        let path = self.write_program(source)?;
        let finished = self.finish(
            self.compiler
                .reading(options, &self.platform, &path)
                .arg("-E"),
        )?;
        let _ = fs::remove_file(path);
        Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
    }

    pub(super) fn run(&self, step: Step, options: &Options, source: &str) -> Result<Run, Error> {
        let path = self.write_program(source)?;
        let product = path.with_extension(step.extension());
        let mut command = self.compiler.build(step, options, &self.platform, &path);
        let (finished, mut run) = self.execute(&mut command, source)?;
        run.product = match (finished.status.success(), step) {
            (true, Step::Preprocess) => fs::read(&product)
                .ok()
                .map(|text| String::from_utf8_lossy(&text).into_owned()),
            (true, _) if product.exists() => Some(String::new()),
            _ => None,
        };
        // The log has the program. These would only pile up in Cargo's directory.
        for extension in ["c", "obj", step.extension()] {
            let _ = fs::remove_file(path.with_extension(extension));
        }
        Ok(run)
    }

    pub(super) fn failed(&self, run: &Run) -> Error {
        self.broken("failed for a reason of its own", run)
    }

    pub(super) fn broken(&self, problem: &'static str, run: &Run) -> Error {
        let end = run.output.match_indices('\n').nth(SHOWN_LINES - 1);
        Error::from(Problem::Broken {
            problem,
            command: run.command.clone(),
            output: run.output[..end.map_or(run.output.len(), |(end, _)| end)].to_owned(),
            log: self.log_path.clone(),
        })
    }

    fn finish(&self, command: &mut Command) -> Result<Output, Error> {
        let finished = self.jobs.run(|| command.stdin(Stdio::null()).output())?;
        let program = self.compiler.name();
        finished.map_err(|source| Problem::NotStarted { program, source }.into())
    }

    fn execute(&self, command: &mut Command, source: &str) -> Result<(Output, Run), Error> {
        let finished = self.finish(command)?;
        let run = Run {
            command: shown(command),
            output: format!(
                "{}{}({})",
                uncoloured(&finished.stderr),
                uncoloured(&finished.stdout),
                finished.status
            ),
            // A shell reports a command that is missing or was killed as 126 and up.
            status: finished
                .status
                .code()
                .filter(|code| !(126..=255).contains(code)),
            product: None,
        };
        let listing = source.trim_end().replace('\n', "\n| ");
        let entry = format!("$ {}\n{}\n| {listing}\n\n", run.command, run.output);
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        log.write_all(entry.as_bytes())
            .map_err(Error::cannot_write(&self.log_path))?;
        Ok((finished, run))
    }
}

/// The command as one would type it. `Debug` would show the environment too.
fn shown(command: &Command) -> String {
    let mut line = command.get_program().to_string_lossy().into_owned();
    if line.contains(' ') {
        line = format!("'{line}'");
    }
    for word in command.get_args() {
        let word = word.to_string_lossy();
        let quote = if word.contains(' ') { "'" } else { "" };
        line += &format!(" {quote}{word}{quote}");
    }
    line
}
