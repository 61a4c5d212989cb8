//! Starting `strace`, and reading what it prints.

pub(super) mod action;
pub(super) mod decode;
mod filter;
pub(super) mod line;

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

use crate::support::failure::{Failure, Result};
use crate::support::process;
use crate::sys::tracing;

/// Threads and children; the path behind each descriptor; no data; when each call starts and how
/// long it takes. `--seccomp-bpf` would be faster, but it can hide a call that is newer than
/// `strace`, and it makes the program's calls fail if `strace` is killed.
const OPTIONS: &str = "-f -y -s0 -ttt -T -q";
/// What a pipe holds.
const CHUNK_BYTES: usize = 64 << 10;
/// Waking us for each line would slow `strace` down. It cannot fill the pipe in this time.
const PAUSE: Duration = Duration::from_millis(2);

pub(super) struct Strace {
    pub child: Child,
    /// Its output, piece by piece. It ends once `strace` has, and `pipe` has been dropped.
    pub output: Receiver<Vec<u8>>,
    /// `strace` opens this by its name under `/proc`, so that the program does not inherit it.
    pub pipe: Option<io::PipeWriter>,
}

pub(super) fn find() -> Result<PathBuf> {
    process::find("strace").ok_or_else(|| {
        Failure::broken("cannot trace without strace")
            .why("no program of that name is on the path")
            .remedy(
                "install the package strace, as with `apt install strace` or `dnf install strace`",
            )
    })
}

/// For when it has ended without a line. It has said why on standard error.
pub(super) fn refusal() -> Failure {
    Failure::broken("strace could not trace the program")
        .why("tracing is forbidden here, or syncprobe is itself being traced")
        .remedy(
            "in a container, allow ptrace (docker run --cap-add SYS_PTRACE). Elsewhere, root can run \
             `sysctl kernel.yama.ptrace_scope=1`, or under SELinux `setsebool deny_ptrace 0`",
        )
}

impl Strace {
    pub fn start(strace: &Path, command: &[OsString]) -> io::Result<Self> {
        let (reader, pipe) = io::pipe()?;
        let own_descriptors = Path::new("/proc/self/fd").canonicalize()?;
        let mut tracer = Command::new(strace);
        tracer
            .args(OPTIONS.split(' '))
            .args(["-e", &filter::expression(), "-o"]);
        tracer.arg(own_descriptors.join(tracing::descriptor_number(&pipe).to_string()));
        tracing::kill_with_us(tracer.arg("--").args(command));
        let (sender, output) = mpsc::sync_channel(4);
        thread::Builder::new().spawn(move || pass_on(reader, &sender))?;
        Ok(Strace {
            child: tracer.spawn()?,
            output,
            pipe: Some(pipe),
        })
    }
}

fn pass_on(mut pipe: PipeReader, sender: &SyncSender<Vec<u8>>) {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        match pipe.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(length @ 1..) if sender.send(buffer[..length].to_vec()).is_ok() => {
                if length < CHUNK_BYTES / 2 {
                    thread::sleep(PAUSE);
                }
            }
            _ => return,
        }
    }
}
