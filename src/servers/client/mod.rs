//! Asking a running server through the user's own client, which is given no option of ours.

mod complaints;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::model::live::{Client, Reply};
use crate::support::failure::{Failure, Result};
use crate::support::process::{self, Ending, Process};
use crate::support::{interrupt, units};
use crate::sys::child::{self, Stop};

const TICK: Duration = Duration::from_millis(100);

pub(crate) struct ClientCommand {
    /// Of its first word, which is all of it that is ever shown.
    pub name: String,
    program: PathBuf,
    arguments: Vec<OsString>,
    /// For each run.
    patience: Duration,
}

/// The words of a command that could name a program, without their directories. Such a word can lie
/// within an argument, as in `ssh db1 "sudo -u postgres psql"`.
pub(crate) fn program_names(command: &[OsString]) -> Vec<String> {
    let name = |word: &str| Some(Path::new(word).file_stem()?.to_str()?.to_lowercase());
    let texts = Vec::from_iter(command.iter().map(|it| it.to_string_lossy()));
    let Some((program, arguments)) = texts.split_first() else {
        return Vec::new();
    };
    let words = arguments.iter().flat_map(|it| it.split_whitespace());
    let words = words.filter(|word| !word.contains(['=', ':']));
    let first = name(program).unwrap_or_default();
    [first].into_iter().chain(words.filter_map(name)).collect()
}

impl ClientCommand {
    pub fn find(command: &[OsString], patience: Duration) -> Result<Self> {
        let program = process::find_typed(&command[0], "client")?;
        Ok(ClientCommand {
            name: (program.file_name().unwrap_or_default().to_string_lossy()).into_owned(),
            program,
            arguments: command[1..].to_vec(),
            patience,
        })
    }

    fn wait_for(&self, mut process: Process) -> Result<Ending> {
        let began = Instant::now();
        while began.elapsed() < self.patience {
            let ending = process.wait(TICK);
            if interrupt::requested() {
                return Err(Failure::interrupted());
            }
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
        let patience = units::three_figures(self.patience.as_secs_f64());
        Err(Failure::broken(format!("{} gave no answer within {patience} s", self.name))
            .why("the server may be out of reach or busy, or the client may be waiting for a password")
            .remedy("see that the command gives you a prompt without a question, or raise --timeout"))
    }
}

impl Client for ClientCommand {
    fn run(&mut self, script: &str) -> Result<Reply> {
        let mut command = child::detached(&self.program);
        command.args(&self.arguments);
        // Without a terminal a client reads its password from here, and must not try our first line.
        let input = format!("\n{script}\n");
        let process = Process::start(command, Stop::TerminateSession, &input).map_err(|error| {
            (Failure::broken(format!("cannot run {}", self.name)).why(error))
                .remedy("check that it is a program for this machine")
        })?;
        let ending = self.wait_for(process)?;
        Ok(Reply {
            failure: complaints::explain(&self.name, &self.arguments, &ending),
            output: ending.stdout,
            errors: ending.stderr,
        })
    }

    fn pause(&mut self) {
        std::thread::sleep(TICK);
    }
}
