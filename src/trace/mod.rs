//! A program's own calls, through `strace`: what it wrote, what it synced, and in which order.
//!
//! `strace/` gives each line's call and what that does. `follower/` finds the files that it is about,
//! in `tree`, and `ledger/` keeps what a power cut could still take of them.

mod follower;
mod ledger;
mod notices;
mod scope;
mod stopping;
mod strace;
mod tree;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

pub(crate) use scope::Scope;

use crate::model::trace::Trace;
use crate::support::failure::{Failure, Result};
use crate::support::process;
use crate::sys::tracing;
use follower::{Follower, Inheritance};
use ledger::Ledger;
use notices::Notices;
use scope::bytes_of;
use stopping::Stopping;
use strace::Strace;
use tree::Tree;

const TICK: Duration = Duration::from_millis(10);

/// Runs `command` to its end, and that of all that it starts.
pub(crate) fn run(mut scope: Scope, command: &[OsString], watches_acks: bool) -> Result<Trace> {
    let strace = strace_for(&command[0])?;
    // We and strace write to standard error too.
    scope.exclude_file(Path::new("/proc/self/fd/2"));
    if watches_acks {
        scope.exclude_file(Path::new("/proc/self/fd/1"));
    }
    let mut follower = Follower::new(
        Ledger::new(Tree::survey(scope)?, watches_acks),
        &inheritance(),
    );

    tracing::catch_ending_signals();
    let mut strace = Strace::start(&strace, command).map_err(|error| {
        Failure::broken(format!("cannot start {}", strace.display()))
            .why(error)
            .remedy("check that it runs, and that /proc is mounted")
    })?;
    let was_interrupted = follow(&mut strace, &mut follower);
    match (follower.has_begun(), was_interrupted) {
        (true, _) => Ok(follower.finish(was_interrupted)),
        (false, true) => Err(Failure::interrupted()),
        (false, false) => Err(strace::refusal()),
    }
}

fn strace_for(program: &OsString) -> Result<PathBuf> {
    if !tracing::CAN_TRACE {
        return Err(Failure::input("cannot trace a program on this system")
            .why("it takes strace, which only Linux has")
            .remedy("trace the program on Linux, as in a virtual machine"));
    }
    let strace = strace::find()?;
    process::find_typed(program, "program")?;
    Ok(strace)
}

fn inheritance() -> Inheritance {
    let descriptor = |found: std::fs::DirEntry| {
        let number = found.file_name().to_str()?.parse().ok()?;
        let flags = tracing::inherited_flags(number)?;
        Some((
            number,
            flags,
            bytes_of(&found.path().read_link().ok()?).to_vec(),
        ))
    };
    let open = Path::new("/proc/self/fd")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    Inheritance {
        working_dir: bytes_of(&std::env::current_dir().unwrap_or_default()).to_vec(),
        descriptors: open.filter_map(descriptor).collect(),
    }
}

/// Says whether a signal to us ended the program.
fn follow(strace: &mut Strace, follower: &mut Follower) -> bool {
    let (mut notices, mut stopping) = (Notices::default(), None::<Stopping>);
    // strace prints ASCII only.
    let (mut unfinished_line, mut last_tick) = (String::new(), Instant::now());
    loop {
        match strace.output.recv_timeout(TICK) {
            Ok(chunk) => unfinished_line += &String::from_utf8_lossy(&chunk),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        let end = unfinished_line.rfind('\n').map_or(0, |newline| newline + 1);
        unfinished_line
            .drain(..end)
            .as_str()
            .lines()
            .for_each(|line| follower.read(line));
        if follower.has_begun() || !matches!(strace.child.try_wait(), Ok(None)) {
            strace.pipe = None;
        }
        if last_tick.elapsed() < TICK {
            continue;
        }
        last_tick = Instant::now();
        let signal = tracing::take_signal();
        match &mut stopping {
            Some(stopping) => {
                if !stopping.go_on(follower, strace.child.id(), signal.is_some()) {
                    let _ = strace.child.kill();
                    break;
                }
            }
            None if signal.is_some() => stopping = signal.map(Stopping::begin),
            None => notices.give(follower, &unfinished_line),
        }
    }
    let _ = strace.child.wait();
    // A program can die of Ctrl-C before we have looked.
    stopping.is_some() || tracing::take_signal().is_some()
}

/// What these lines of `strace`'s come to, for a program that starts in an empty directory `@`.
#[cfg(any(test, fuzzing))]
pub(crate) fn replay(lines: &str, was_interrupted: bool) -> Result<Trace> {
    const DIR: &str = "/syncprobe-made-up";
    let (scope, lines) = (Scope::all_of(DIR.into()), lines.replace('@', DIR));
    let inheritance = Inheritance {
        working_dir: bytes_of(scope.dir()).to_vec(),
        descriptors: vec![(1, Default::default(), b"pipe:[1]".to_vec())],
    };
    let mut follower = Follower::new(Ledger::new(Tree::made_up(scope)?, true), &inheritance);
    lines.lines().for_each(|line| follower.read(line));
    let mut trace = follower.finish(was_interrupted);
    // No call was really made, so the directory is not as they would leave it.
    trace
        .doubts
        .retain(|doubt| !matches!(doubt, crate::model::trace::Doubt::ChangedUnseen(_)));
    Ok(trace)
}
