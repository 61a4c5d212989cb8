//! `syncprobe powercut`, and the model drive that other tests stand on.

mod anywhere;
#[cfg(target_os = "linux")]
mod bad_storage;
#[cfg(target_os = "linux")]
mod failing_calls;
#[cfg(target_os = "linux")]
mod possessions;
#[cfg(target_os = "linux")]
mod program;
#[cfg(target_os = "linux")]
mod simulate;

use crate::common;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Output, Stdio};

/// A running `powercut write`, and its output so far.
struct Writer {
    process: Child,
    output: BufReader<ChildStdout>,
    acks: String,
}

impl Writer {
    fn start(mut syncprobe: Command, dir: &Path, flags: &[&str]) -> Writer {
        syncprobe.args(["powercut", "write"]).arg(dir).args(flags);
        let piped = syncprobe.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = piped.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        Writer {
            process,
            output,
            acks: String::new(),
        }
    }

    #[track_caller]
    fn after(mut self, lines: usize) -> Writer {
        for _ in 0..lines {
            assert!(
                self.output.read_line(&mut self.acks).unwrap() > 0,
                "the writer ended"
            );
        }
        self
    }

    /// Waits for it to end. The output's `stdout` is all of the acknowledgements.
    fn finish(mut self) -> Output {
        self.output.read_to_string(&mut self.acks).unwrap();
        let output = self.process.wait_with_output().unwrap();
        Output {
            stdout: self.acks.into_bytes(),
            ..output
        }
    }

    /// Ends it as abruptly as a cut does, and returns the acknowledgements.
    fn kill(mut self) -> Vec<u8> {
        self.process.kill().unwrap();
        self.finish().stdout
    }
}

fn verify(mut syncprobe: Command, dir: &Path, acks: &[u8], flags: &[&str]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, acks).unwrap();
    syncprobe
        .args(["powercut", "verify"])
        .arg(dir)
        .arg("-")
        .args(flags);
    syncprobe.stdin(file.reopen().unwrap()).output().unwrap()
}

fn json(output: &Output) -> serde_json::Value {
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn assert_refused(output: &Output, code: i32, cause: &str) {
    common::assert_exit(output, code);
    let message = common::message(output);
    assert!(message.contains(cause), "{message}");
}
