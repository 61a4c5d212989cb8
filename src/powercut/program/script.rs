//! One of the user's commands while it runs, and what it has printed.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::powercut::rig::Processes;
use crate::support::failure::{Exit, Failure, Result};
use crate::support::interrupt;
use crate::support::units::{KIB, MIB};

/// The writer is kept waiting once it has printed this much.
const MOST_ACKNOWLEDGEMENTS: u64 = 16 * MIB;
/// Of anything else that a command prints, only the end is kept.
const MOST_MESSAGES: u64 = 8 * KIB;
const LINES_IN_AN_ERROR: usize = 6;
const POLL: Duration = Duration::from_millis(1);
/// How long the last of a command's output may take to arrive.
const LONGEST_DRAINING: Duration = Duration::from_millis(200);

/// What has come through a pipe so far.
struct Collected {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: thread::JoinHandle<()>,
}

impl Collected {
    /// Keeps the last `most` bytes.
    fn from(mut pipe: impl Read + Send + 'static, most: u64) -> io::Result<Self> {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = bytes.clone();
        let reader = thread::Builder::new().spawn(move || {
            let mut piece = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut piece) {
                let mut bytes = shared.lock().unwrap_or_else(PoisonError::into_inner);
                bytes.extend(&piece[..length]);
                let excess = bytes.len().saturating_sub(most as usize);
                bytes.drain(..excess);
            }
        })?;
        Ok(Collected { bytes, reader })
    }

    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Script<'a> {
    processes: &'a Processes,
    /// Such as `--write`.
    option: &'static str,
    child: Child,
    /// The writer's standard output.
    acknowledgements: Option<Collected>,
    messages: Collected,
    /// Closing it would end a writer that has printed too much.
    _output: Option<io::PipeReader>,
}

impl<'a> Script<'a> {
    /// The writer, whose standard output is kept apart.
    pub fn writer(processes: &'a Processes, mut command: Command) -> Result<Self> {
        let mut start = || -> io::Result<Self> {
            let ((output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
            let first_part = output.try_clone()?.take(MOST_ACKNOWLEDGEMENTS);
            Ok(Script {
                processes,
                option: "--write",
                acknowledgements: Some(Collected::from(first_part, MOST_ACKNOWLEDGEMENTS)?),
                messages: Collected::from(errors, MOST_MESSAGES)?,
                _output: Some(output),
                child: (command.stdin(Stdio::null()).stdout(stdout).stderr(stderr)).spawn()?,
            })
        };
        start().map_err(|error| Failure::broken("cannot start --write").why(error))
    }

    /// A command that reads `input`, and is expected to end.
    pub fn reading(
        processes: &'a Processes,
        option: &'static str,
        mut command: Command,
        input: Vec<u8>,
    ) -> Result<Self> {
        let start = || -> io::Result<Self> {
            let ((stdin, mut feed), (output, stdout)) = (io::pipe()?, io::pipe()?);
            // A command need not read it all.
            thread::Builder::new().spawn(move || drop(feed.write_all(&input)))?;
            command.stdin(stdin).stderr(stdout.try_clone()?);
            Ok(Script {
                processes,
                option,
                acknowledgements: None,
                messages: Collected::from(output, MOST_MESSAGES)?,
                _output: None,
                child: command.stdout(stdout).spawn()?,
            })
        };
        start().map_err(|error| Failure::broken(format!("cannot start {option}")).why(error))
    }

    /// The whole lines that the writer has printed. Half of `12` would pass for `1`.
    pub fn acknowledged(&self) -> Vec<u8> {
        let mut bytes =
            (self.acknowledgements.as_ref()).map_or(Vec::new(), |it| it.bytes().clone());
        let last_end = bytes.iter().rposition(|&byte| byte == b'\n');
        bytes.truncate(last_end.map_or(0, |at| at + 1));
        bytes
    }

    pub fn lines_acknowledged(&self) -> usize {
        (self.acknowledgements.as_ref()).map_or(0, |it| count_lines(&it.bytes()))
    }

    /// The end of what else it has printed.
    pub fn messages(&self) -> String {
        let deadline = Instant::now() + LONGEST_DRAINING;
        while !self.messages.reader.is_finished() && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        String::from_utf8_lossy(&self.messages.bytes()).into_owned()
    }

    /// `None` while it runs. That the shell could not run it is an error.
    fn status(&mut self) -> Result<Option<ExitStatus>> {
        const NOT_EXECUTABLE: i32 = 126;
        const NOT_FOUND: i32 = 127;
        self.processes.reap_orphans(Some(self.child.id()));
        let option = self.option;
        let status = (self.child.try_wait())
            .map_err(|error| Failure::broken(format!("cannot wait for {option}")).why(error))?;
        match status.and_then(|status| status.code()) {
            Some(NOT_EXECUTABLE | NOT_FOUND) => Err(self
                .failure(format!("the shell cannot run {option}"))
                .exiting(Exit::BadInput)
                .remedy("check the command's spelling, and that root may run it from here")),
            _ => Ok(status),
        }
    }

    /// Lets the writer run until `is_enough`. False if that has not come within `patience`.
    pub fn run_until(
        &mut self,
        patience: Duration,
        mut is_enough: impl FnMut(&Script) -> Result<bool>,
    ) -> Result<bool> {
        let outcome = poll(patience, || match self.status()? {
            None => Ok(is_enough(self)?.then_some(())),
            Some(status) => Err(self
                .failure(format!("--write ended before the cut, with {status}"))
                .remedy("make it go on writing, in the foreground, until it is killed")),
        });
        Ok(outcome?.is_some())
    }

    pub fn wait(&mut self, timeout: Duration) -> Result<ExitStatus> {
        poll(timeout, || self.status())?.ok_or_else(|| {
            let (option, timeout) = (self.option, humantime::format_duration(timeout));
            self.failure(format!("{option} has not ended after {timeout}"))
                .remedy("make it exit when it is done, or raise --timeout")
        })
    }

    /// `fact`, with the command's own last words as the cause.
    pub fn failure(&self, fact: String) -> Failure {
        let messages = self.messages();
        let lines: Vec<&str> = messages.trim().lines().collect();
        Failure::broken(fact).why(
            match &lines[lines.len().saturating_sub(LINES_IN_AN_ERROR)..] {
                [] => "it printed no message".to_owned(),
                last => format!("it said: {}", last.join("\n")),
            },
        )
    }
}

impl Drop for Script<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub(super) fn count_lines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

/// `None` if `look` has found nothing within `patience`.
fn poll<T>(patience: Duration, mut look: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    let deadline = Instant::now() + patience;
    loop {
        if interrupt::requested() {
            return Err(Failure::interrupted());
        }
        match look()? {
            None if Instant::now() < deadline => thread::sleep(POLL),
            found => return Ok(found),
        }
    }
}
