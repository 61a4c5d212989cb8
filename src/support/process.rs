//! Finding another program and running it. It never outlives its handle.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::failure::{Failure, Result};
use crate::sys::child::{self, Stop};

/// How long a program that was asked to end may take.
const GRACE: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_micros(200);

/// A program that prints more than this finds its pipe closed.
const MOST_OUTPUT: u64 = 128 * super::units::MIB;

/// Keeps from `command` every environment variable that begins with one of these, in any case.
pub(crate) fn remove_variables(command: &mut Command, prefixes: &[&str]) {
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy().to_uppercase();
        if prefixes.iter().any(|prefix| text.starts_with(prefix)) {
            command.env_remove(name);
        }
    }
}

/// A program that is given by its path, or else by a name on the path.
pub(crate) fn find(program: impl AsRef<Path>) -> Option<PathBuf> {
    which::which(program.as_ref()).ok()
}

/// As [`find`], for the first word after `--`. `role` is what the command line calls it.
pub(crate) fn find_typed(word: &OsStr, role: &str) -> Result<PathBuf> {
    let typed = word.to_string_lossy();
    match find(word) {
        Some(program) => Ok(program),
        // What is no plain name may be a whole command, or a variable, with a password in it.
        None if typed.contains([' ', '=', '@']) => {
            Err(Failure::broken(format!("cannot find the {role}"))
                .why("the first word after -- is not a program")
                .remedy("leave the command unquoted, and set any variable before `syncprobe`"))
        }
        None => Err(Failure::broken(format!("cannot find the {role} {typed}"))
            .why("no program of that name is on the path")
            .remedy("install it, or give its full path")),
    }
}

/// As [`find`], but also in the directories that an ordinary user's path often lacks.
pub(crate) fn find_system_tool(name: &str) -> Option<PathBuf> {
    (["", "/usr/sbin", "/sbin"].iter()).find_map(|dir| find(Path::new(dir).join(name)))
}

/// Runs a program to its end, with no input.
pub(crate) fn run(command: Command) -> io::Result<Ending> {
    let ending = Process::start(command, Stop::Terminate, "")?.wait(Duration::MAX);
    ending.ok_or_else(|| io::ErrorKind::TimedOut.into())
}

pub(crate) struct Process {
    child: Child,
    stop: Stop,
    /// Gets standard output and standard error once the program, and all that it started, have
    /// closed them.
    output: Receiver<Option<(String, String)>>,
    printed: Option<(String, String)>,
}

/// How a program ended.
pub(crate) struct Ending {
    /// `None` if a signal ended it, or its output could not be read.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    /// Its messages are in English.
    pub fn start(mut command: Command, stop: Stop, input: &str) -> io::Result<Self> {
        command.env("LC_ALL", "C").stdin(Stdio::piped());
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let (sender, output) = mpsc::channel();
        let mut process = Process {
            child,
            stop,
            output,
            printed: None,
        };
        let (stdout, stderr) = (process.child.stdout.take(), process.child.stderr.take());
        let stderr = thread::Builder::new().spawn(move || read_all(stderr))?;
        thread::Builder::new().spawn(move || {
            let _ = sender.send(read_all(stdout).zip(stderr.join().ok().flatten()));
        })?;
        if let Some(mut stdin) = process.child.stdin.take().filter(|_| !input.is_empty()) {
            let input = input.to_owned();
            // A program that has already failed explains itself better than a broken pipe does.
            thread::Builder::new().spawn(move || drop(stdin.write_all(input.as_bytes())))?;
        }
        Ok(process)
    }

    /// `None` if it is still running after `patience`.
    pub fn wait(&mut self, patience: Duration) -> Option<Ending> {
        let began = Instant::now();
        if self.printed.is_none() {
            self.printed = match self.output.recv_timeout(patience) {
                Err(RecvTimeoutError::Timeout) => return None,
                received => received.ok().flatten(),
            };
        }
        // It can close its output and go on.
        let status = loop {
            match self.child.try_wait() {
                Ok(None) if began.elapsed() >= patience => return None,
                Ok(None) => thread::sleep(POLL),
                ended => break ended.ok().flatten().and_then(|status| status.code()),
            }
        };
        let output = self.printed.take();
        let status = status.filter(|_| output.is_some());
        let (stdout, stderr) = output.unwrap_or_default();
        Some(Ending {
            status,
            stdout,
            stderr,
        })
    }
}

fn read_all(pipe: Option<impl Read>) -> Option<String> {
    let mut bytes = Vec::new();
    pipe?.take(MOST_OUTPUT).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

impl Drop for Process {
    fn drop(&mut self) {
        child::ask_to_stop(&mut self.child, self.stop);
        // A server that lingers is waiting for a sync. Left alone it ends when that returns,
        // whereas killed it would leave its shared memory behind.
        if self.wait(GRACE).is_none() && !matches!(self.stop, Stop::Quit) {
            let _ = self.child.kill();
        }
    }
}
