//! Follows the program through `strace`'s lines: which thread each is from, and where each call
//! starts and ends among the others.

mod effects;
mod new_threads;
mod paths;
#[cfg(test)]
mod tests;
mod thread;

use std::collections::{BTreeMap, VecDeque};
use std::rc::{Rc, Weak};

use super::ledger::Ledger;
use super::scope::shown;
use super::strace::action::{Action, Shared};
use super::strace::decode::action_of;
use super::strace::line::{Call, Event, Line, Outcome};
use super::tree::{FileId, ROOT};
use crate::model::trace::{Doubt, Ending, Step, Trace};
use crate::sys::tracing::OpenFlags;
use thread::{OpenFile, Thread};

/// How many lines may wait to learn which thread has made a new one.
const MOST_HELD_LINES: usize = 1000;
/// Signals within this time of the first come from one Ctrl-C.
const ONE_INTERRUPT_US: u64 = 1_000_000;

/// What the command starts with.
#[derive(Default)]
pub(super) struct Inheritance {
    pub working_dir: Vec<u8>,
    /// Each with its flags, and where it leads.
    pub descriptors: Vec<(i32, OpenFlags, Vec<u8>)>,
}

pub(super) struct Follower {
    ledger: Ledger,
    /// The command's first thread, before it has begun.
    template: Thread,
    threads: BTreeMap<u32, Thread>,
    /// Threads that have been made, and have had no line yet.
    silent: BTreeMap<u32, Thread>,
    under_way: BTreeMap<u32, Started>,
    held: VecDeque<String>,
    /// Files from `O_TMPFILE`, which go when they are closed.
    unnamed: Vec<(FileId, Weak<OpenFile>)>,
    order: u64,
    /// The first thread, and the Unix time of its first line.
    first: Option<(u32, u64)>,
    now_us: u64,
    ending: Option<Ending>,
    ended_at_us: u64,
    /// The threads that the latest request to end has reached, and when it came.
    signalled: (Vec<u32>, u64),
}

/// A call that has begun.
struct Started {
    /// Empty if its whole line is at hand.
    text: String,
    step: Step,
    /// What its descriptor stood for. Another thread can close that before the call returns.
    open: Option<Rc<OpenFile>>,
    /// It makes a thread, which has not been seen yet.
    spawns: Option<Shared>,
    /// Another call has shown that this one had its effect, which is recorded already.
    is_applied: bool,
}

impl Follower {
    pub fn new(mut ledger: Ledger, inheritance: &Inheritance) -> Self {
        let working = ledger
            .tree()
            .resolve(ROOT, ROOT, &inheritance.working_dir, true);
        let template = Thread::new(working.unwrap_or(ROOT));
        for (number, flags, path) in &inheritance.descriptors {
            let open = OpenFile {
                file: paths::file_at(ledger.tree(), path),
                is_output: *number == 1,
                flags: Some(*flags).into(),
                ..OpenFile::default()
            };
            template.set(*number, Some(Rc::new(open)), false);
        }
        Follower {
            ledger,
            template,
            threads: BTreeMap::new(),
            silent: BTreeMap::new(),
            under_way: BTreeMap::new(),
            held: VecDeque::new(),
            unnamed: Vec::new(),
            order: 0,
            first: None,
            now_us: 0,
            ending: None,
            ended_at_us: 0,
            signalled: (Vec::new(), 0),
        }
    }

    pub fn read(&mut self, line: &str) {
        self.held.push_back(line.to_owned());
        self.read_held(self.held.len() < MOST_HELD_LINES);
    }

    /// Where tracing is forbidden, `strace` may still say that its child has ended.
    pub fn has_begun(&self) -> bool {
        self.order > u64::from(self.has_ended())
    }

    /// Whether the command itself has. What it started may go on.
    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    pub fn thread_ids(&self) -> impl Iterator<Item = u32> {
        self.threads.keys().chain(self.silent.keys()).copied()
    }

    /// The threads that a signal has reached since this Unix time.
    pub fn signalled_since(&self, time_us: u64) -> &[u32] {
        let (threads, at_us) = &self.signalled;
        if self.unix_time(*at_us) >= time_us {
            threads
        } else {
            &[]
        }
    }

    /// Each call that has not returned: its thread, its start in Unix time, and its first part.
    pub fn calls_under_way(&self) -> impl Iterator<Item = (u32, u64, &str)> {
        let calls = self.under_way.values();
        calls.map(|call| {
            (
                call.step.thread,
                self.unix_time(call.step.at_us),
                call.text.as_str(),
            )
        })
    }

    fn unix_time(&self, at_us: u64) -> u64 {
        self.first.map_or(0, |(_, began)| began) + at_us
    }

    pub fn finish(mut self, was_interrupted: bool) -> Trace {
        self.read_held(false);
        for thread in std::mem::take(&mut self.threads).into_keys() {
            self.ledger.end_thread(thread);
            self.ledger.doubt(Doubt::Incomplete);
        }
        let was_cut_short = was_interrupted && self.ending != Some(Ending::Exited(0));
        let signalled_at = if self.signalled.0.is_empty() {
            self.now_us
        } else {
            self.signalled.1
        };
        Trace {
            elapsed_us: self.now_us,
            ending: self.ending,
            ended_before_signal: !self.signalled.0.is_empty() && self.ended_at_us < signalled_at,
            was_interrupted,
            ..self.ledger.close(was_cut_short.then_some(signalled_at))
        }
    }

    fn read_held(&mut self, may_wait: bool) {
        while let Some(text) = self.held.pop_front() {
            match Line::parse(&text) {
                Some(line)
                    if self.threads.contains_key(&line.thread)
                        || self.adopt(line.thread, may_wait) =>
                {
                    if self.follow(line).is_none() {
                        self.cannot_read(&text);
                    }
                }
                Some(_) => return self.held.push_front(text),
                None => self.cannot_read(&text),
            }
        }
    }

    fn cannot_read(&mut self, text: &str) {
        let after_time = text
            .split_whitespace()
            .skip(2)
            .collect::<Vec<_>>()
            .join(" ");
        let start: String = after_time.chars().take(100).collect();
        self.ledger
            .doubt(Doubt::Unreadable(shown(start.as_bytes())));
    }

    /// `None` if the line makes no sense.
    fn follow(&mut self, line: Line) -> Option<()> {
        let (first, began) = *self.first.get_or_insert((line.thread, line.time_us));
        self.now_us = self.now_us.max(line.time_us.saturating_sub(began));
        self.order += 1;
        let id = line.thread;
        match line.event {
            Event::Whole(text) => {
                let call = Call::parse(text)?;
                let action = action_of(&call);
                let started = self.start(id, &call, action.as_ref());
                return self.end(started, &call, action);
            }
            Event::Started(text) => {
                let call = Call::parse(text)?;
                let started = self.start(id, &call, action_of(&call).as_ref());
                self.under_way.insert(
                    id,
                    Started {
                        text: text.to_owned(),
                        ..started
                    },
                );
            }
            Event::Resumed(rest) => {
                let mut started = self.under_way.remove(&id)?;
                let text = std::mem::take(&mut started.text) + rest;
                let call = Call::parse(&text)?;
                return self.end(started, &call, action_of(&call));
            }
            Event::Signalled("SIGINT" | "SIGTERM" | "SIGHUP") => {
                if self.signalled.0.is_empty()
                    || self.now_us > self.signalled.1.saturating_add(ONE_INTERRUPT_US)
                {
                    self.signalled = (Vec::new(), self.now_us);
                }
                self.signalled.0.push(id);
            }
            Event::Signalled(_) => {}
            Event::Ended(ending) => {
                self.threads.remove(&id);
                self.under_way.remove(&id);
                self.ledger.end_thread(id);
                if id == first && self.ending.is_none() {
                    (self.ending, self.ended_at_us) = (Some(ending), self.now_us);
                }
            }
            Event::ReplacedBy(other) => {
                self.ledger.end_thread(other);
                let (thread, exec) = (self.threads.remove(&other)?, self.under_way.remove(&other)?);
                self.threads.insert(id, thread);
                self.under_way.insert(
                    id,
                    Started {
                        step: Step {
                            thread: id,
                            ..exec.step
                        },
                        ..exec
                    },
                );
            }
        }
        Some(())
    }

    fn end(&mut self, started: Started, call: &Call, action: Option<Action>) -> Option<()> {
        match (action, call.outcome) {
            (Some(action), _) => self.apply(started, call, action),
            (None, Outcome::Returned(..)) => return None,
            // A call that failed may have had any arguments.
            (None, _) => {}
        }
        Some(())
    }
}
