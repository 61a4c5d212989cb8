//! Ending the program when we are asked to end, as Ctrl-C at its own terminal would.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant, SystemTime};

use super::follower::Follower;
use crate::support::output;
use crate::sys::tracing::{self, SIGKILL, SIGTERM};

/// In this time `strace` shows whether the program got the signal too. A second one would make many
/// servers skip their shutdown.
const TIME_TO_HEAR: Duration = Duration::from_millis(200);
/// On a busy machine, we may see our own signal this much later than the program gets it.
const TIME_TO_NOTICE: Duration = Duration::from_secs(1);
const TIME_TO_WARN: Duration = Duration::from_secs(2);
const TIME_TO_KILL: Duration = Duration::from_secs(10);
/// A process that is killed lingers only while it is stuck in the kernel.
const TIME_TO_DIE: Duration = Duration::from_secs(2);

pub(super) struct Stopping {
    signal: i32,
    began: Instant,
    /// A signal that the program got after this Unix time is the one that we got.
    heard_since_us: u64,
    /// The processes that have had it. `None` before the first round.
    reached: Option<BTreeSet<u32>>,
    has_warned: bool,
    killed: Option<Instant>,
}

struct Process {
    id: u32,
    parent: u32,
    group: u32,
    tracer: u32,
    ignored_signals: u64,
}

impl Process {
    /// `thread` is an id, or `self`.
    fn of(thread: impl std::fmt::Display) -> Option<Self> {
        let status = std::fs::read(format!("/proc/{thread}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let field = |name: &str| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(name)?.split_whitespace().next())
        };
        let id = |name| field(name)?.parse().ok();
        Some(Process {
            id: id("Tgid:")?,
            parent: id("PPid:")?,
            group: id("NSpgid:").unwrap_or(0),
            tracer: id("TracerPid:")?,
            ignored_signals: u64::from_str_radix(field("SigIgn:")?, 16).ok()?,
        })
    }

    fn ignores(&self, signal: i32) -> bool {
        self.ignored_signals >> (signal - 1) & 1 == 1
    }
}

impl Stopping {
    pub fn begin(signal: i32) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Stopping {
            signal,
            began: Instant::now(),
            heard_since_us: now.saturating_sub(TIME_TO_NOTICE).as_micros() as u64,
            reached: None,
            has_warned: false,
            killed: None,
        }
    }

    /// Does what is due. False once there is no point in waiting for the program.
    pub fn go_on(&mut self, follower: &Follower, strace: u32, is_asked_again: bool) -> bool {
        let waited = self.began.elapsed();
        if waited < TIME_TO_HEAR {
            return true;
        }
        // The tracer's id shows that an id has not passed to another process.
        let traced = follower
            .thread_ids()
            .filter_map(Process::of)
            .filter(|it| it.tracer == strace);
        let processes = BTreeMap::from_iter(traced.map(|process| (process.id, process)));
        if is_asked_again || waited > TIME_TO_KILL || self.killed.is_some() {
            processes
                .keys()
                .for_each(|&id| tracing::send_signal(id, SIGKILL));
            return self.killed.get_or_insert_with(Instant::now).elapsed() < TIME_TO_DIE;
        }
        self.pass_signal_on(&processes, follower.signalled_since(self.heard_since_us));
        if waited > TIME_TO_WARN && !std::mem::replace(&mut self.has_warned, true) {
            let left = (TIME_TO_KILL - TIME_TO_WARN).as_secs();
            output::wrapped_note(
                "syncprobe: ",
                &format!(
                    "waiting for the program to end. It is killed in {left} s, or at another Ctrl-C."
                ),
            );
        }
        true
    }

    /// A terminal signals its process group. Beyond that, only processes without a parent among the
    /// others are signalled, since a server ends its own workers.
    fn pass_signal_on(&mut self, processes: &BTreeMap<u32, Process>, signalled_threads: &[u32]) {
        let is_first_round = self.reached.is_none();
        let group = Process::of("self")
            .map(|own| own.group)
            .filter(|_| is_first_round && signalled_threads.is_empty());
        let reached = self.reached.get_or_insert_default();
        let heard = signalled_threads.iter().filter_map(Process::of);
        reached.extend(heard.filter(|it| !it.ignores(self.signal)).map(|it| it.id));
        for process in processes.values() {
            let is_due = !processes.contains_key(&process.parent) || group == Some(process.group);
            if is_due && reached.insert(process.id) {
                // A shell starts its background jobs deaf to Ctrl-C.
                tracing::send_signal(
                    process.id,
                    if process.ignores(self.signal) {
                        SIGTERM
                    } else {
                        self.signal
                    },
                );
            }
        }
    }
}
