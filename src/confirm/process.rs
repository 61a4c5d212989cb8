//! A child program whose output is collected, and which never outlives its handle.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::sys::child::{self, Stop};

/// How long a program that was asked to end may take.
const GRACE: Duration = Duration::from_millis(1500);

/// Keeps from `command` every environment variable that begins with one of these, in any case.
pub(super) fn remove_variables(command: &mut Command, prefixes: &[&str]) {
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy().to_uppercase();
        if prefixes.iter().any(|prefix| text.starts_with(prefix)) {
            command.env_remove(name);
        }
    }
}

pub(super) struct Process {
    child: Child,
    stop: Stop,
    /// Gets the output once the program, and all that it started, have closed it.
    output: Receiver<String>,
}

/// How a program ended.
pub(super) struct Ending {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    /// Standard output and standard error together.
    pub output: String,
}

impl Process {
    /// `input` must fit in a pipe's buffer.
    pub fn start(mut command: Command, stop: Stop, input: &str) -> io::Result<Self> {
        let (mut reader, writer) = io::pipe()?;
        command.stdin(Stdio::piped());
        command.stdout(writer.try_clone()?).stderr(writer);
        let (sender, output) = mpsc::channel();
        let child = command.spawn()?;
        // It holds our copies of the pipe's writing end.
        drop(command);
        let mut process = Process {
            child,
            stop,
            output,
        };
        std::thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            let _ = reader.read_to_end(&mut bytes);
            let _ = sender.send(String::from_utf8_lossy(&bytes).into_owned());
        })?;
        if let Some(mut stdin) = process.child.stdin.take() {
            // A program that has already failed explains itself better than a broken pipe does.
            let _ = stdin.write_all(input.as_bytes());
        }
        Ok(process)
    }

    /// `None` if it is still running after `patience`.
    pub fn wait(&mut self, patience: Duration) -> Option<Ending> {
        let output = match self.output.recv_timeout(patience) {
            Ok(output) => output,
            Err(RecvTimeoutError::Disconnected) => String::new(),
            Err(RecvTimeoutError::Timeout) => return None,
        };
        let status = self.child.wait().ok().and_then(|status| status.code());
        Some(Ending { status, output })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        child::ask_to_stop(&mut self.child, self.stop);
        // A server that lingers is waiting for a sync. Left alone it ends when that returns,
        // whereas killed it would leave its shared memory behind.
        if self.wait(GRACE).is_none() && matches!(self.stop, Stop::Terminate) {
            let _ = self.child.kill();
        }
    }
}
