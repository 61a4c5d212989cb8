//! Making each system call of a run fail in turn, with `strace`.
//!
//! A loop's calls are tried at their first and last turn. `SYNCPROBE_EVERY_CALL=1` tries all.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Output};

use crate::common::{SYNCPROBE, assert_exit, has_tool, may_use, stderr, stdout};

/// The runtime's own business: memory, signals and waiting. Closing a directory cannot fail,
/// and Rust's library panics if it does.
const NEVER_FAIL: &[&str] = &[
    "brk",
    "munmap",
    "mremap",
    "mprotect",
    "madvise",
    "futex",
    "rt_sigaction",
    "rt_sigprocmask",
    "sigaltstack",
    "getrandom",
    "getpid",
    "geteuid",
    "clock_nanosleep",
    "sched_yield",
    "exit_group",
    "close",
    "fcntl",
];

/// Completes `strace` with `options`, the file to write to, and the program.
pub fn traced(mut strace: Command, trace: &Path, options: &str) -> Command {
    strace.args(["-y", "-o"]).arg(trace);
    strace.args(options.split_whitespace()).arg(SYNCPROBE);
    strace
}

/// A sweep runs the program once for each call.
pub fn can_sweep() -> bool {
    may_use("time to make each call fail") && has_tool("strace")
}

pub fn wants_every_call() -> bool {
    std::env::var_os("SYNCPROBE_EVERY_CALL").is_some()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call<'a> {
    pub name: &'a str,
    /// Which call of that name it is, from 1.
    pub number: usize,
}

impl Call<'_> {
    /// The options that make it fail with `error`.
    pub fn failing_with(self, error: &str) -> String {
        let Call { name, number } = self;
        format!("-e trace={name} -e inject={name}:error={error}:when={number}")
    }
}

/// The calls to fail among those of one thread, from the first that mentions `start`.
pub fn calls_to_fail<'a>(lines: impl Iterator<Item = &'a str>, start: &str) -> Vec<Call<'a>> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    let mut kinds: BTreeMap<(&str, String), Vec<Call>> = BTreeMap::new();
    let mut started = false;
    for line in lines {
        let Some((name, arguments)) = line.split_once('(').filter(|(name, _)| !name.contains(' '))
        else {
            continue;
        };
        let count = counts.entry(name).or_default();
        *count += 1;
        started |= name != "execve" && line.contains(start);
        // strace cannot inject into a call that is newer than itself.
        let can_fail = !name.starts_with("syscall_")
            && !NEVER_FAIL.contains(&name)
            && (name != "mmap" || line.contains("MAP_SHARED"));
        if started && can_fail {
            let number = *count;
            let kind = kinds.entry((name, kind_of_file(arguments))).or_default();
            kind.push(Call { name, number });
        }
    }
    let chosen = |calls: Vec<Call<'a>>| match wants_every_call() {
        true => calls,
        false => vec![calls[0], calls[calls.len() - 1]],
    };
    let mut calls: Vec<Call> = kinds.into_values().flat_map(chosen).collect();
    calls.sort();
    calls.dedup();
    calls
}

/// The name of the file that a call is about, less whatever tells it from others of its kind.
fn kind_of_file(arguments: &str) -> String {
    let path = arguments
        .split(['<', '"'])
        .find(|part| part.starts_with('/') && !part.contains(">,"))
        .or(arguments.split('<').nth(1))
        .unwrap_or_default();
    let name = path.split('>').next().unwrap().rsplit('/').next().unwrap();
    let stem = name.split(['.', '-']).next().unwrap();
    stem.replace(|letter: char| letter.is_ascii_digit(), "")
}

/// `run` is given options for `strace`, writes `trace`, and fails with status 1 when all is read.
/// From the first call that names `start`, each read then fails in turn.
#[track_caller]
pub fn assert_no_lost_read_passes(trace: &Path, start: &Path, run: impl Fn(&str) -> Output) {
    assert_exit(&run(""), 1);
    let survey = std::fs::read_to_string(trace).unwrap();
    let mut calls = calls_to_fail(survey.lines(), start.to_str().unwrap());
    let reads = [
        "open", "read", "stat", "getdents", "access", "ioctl", "getxattr",
    ];
    calls.retain(|call| reads.iter().any(|part| call.name.contains(part)));
    let mut struck = 0;
    for call in calls {
        let output = run(&call.failing_with("EIO"));
        let trace = std::fs::read_to_string(trace).unwrap();
        let injected = trace.lines().find(|line| line.contains("INJECTED"));
        struck += usize::from(injected.is_some());
        // Rust's library panics if the pipe from a child fails, which it cannot.
        let is_of_a_pipe = injected.is_some_and(|line| line.contains("<pipe:"));
        let exit = output.status.code();
        assert!(
            matches!(exit, Some(1..=4)) || (is_of_a_pipe && exit == Some(101)),
            "{injected:?}\n{}\n{}{}",
            output.status,
            stdout(&output),
            stderr(&output)
        );
    }
    println!("{struck} reads were made to fail");
    assert!(struck >= 5);
}
