//! How a file is committed to: the size of a commit, what it meets, and how many threads take part.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Method;
use crate::model::trace::{LogPattern, Step};
use crate::model::workloads::commit::{Advance, FileState};

const MOST_SAMPLES: usize = 128;
const MOST_THREADS: usize = 256;

#[derive(Default)]
pub(super) struct Commits {
    count: u64,
    writes: u64,
    /// Spread evenly: one commit in every `1 << thinning`.
    samples: Vec<Commit>,
    thinning: u32,
    /// What each thread has written since the last sync.
    open: BTreeMap<u32, Commit>,
    writers: BTreeMap<u32, Writer>,
    last_offset: Option<u64>,
}

/// One thread's writes between two syncs.
#[derive(Clone, Copy)]
struct Commit {
    bytes: u64,
    writes: u64,
    method: Method,
    state: FileState,
    direct: bool,
    /// It starts where the write before it did.
    rewrites: bool,
}

struct Writer {
    commits: u64,
    /// The orders of its first and last commit.
    span: Range<u64>,
}

impl Commits {
    pub fn write(&mut self, thread: u32, range: &Range<u64>, state: FileState, direct: bool) {
        let rewrites = self.last_offset.replace(range.start) == Some(range.start);
        self.writes += 1;
        if self.open.len() >= MOST_THREADS {
            self.open.pop_first();
        }
        let empty = Commit {
            bytes: 0,
            writes: 0,
            method: Method::None,
            state,
            direct,
            rewrites,
        };
        let commit = self.open.entry(thread).or_insert(empty);
        commit.bytes = commit.bytes.saturating_add(range.end - range.start);
        commit.writes += 1;
    }

    pub fn sync(&mut self, method: Method, step: &Step) {
        let synced = match method.syncs_each_write() {
            true => BTreeMap::from_iter(self.open.remove_entry(&step.thread)),
            false => std::mem::take(&mut self.open),
        };
        for (thread, commit) in synced {
            self.add(Commit { method, ..commit });
            if self.writers.len() < MOST_THREADS || self.writers.contains_key(&thread) {
                let new = Writer {
                    commits: 0,
                    span: step.order..step.order,
                };
                let writer = self.writers.entry(thread).or_insert(new);
                writer.commits += 1;
                writer.span.end = step.order + 1;
            }
        }
    }

    fn add(&mut self, commit: Commit) {
        if self.count.is_multiple_of(1 << self.thinning) {
            self.samples.push(commit);
        }
        self.count += 1;
        if self.samples.len() >= MOST_SAMPLES {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            self.thinning += 1;
        }
    }

    /// Adds those of another file that had the same name.
    pub fn absorb(&mut self, mut other: Commits) {
        if other.traffic() > self.traffic() {
            std::mem::swap(self, &mut other);
        }
        let count = self.count + other.count;
        other
            .samples
            .into_iter()
            .for_each(|commit| self.add(commit));
        (self.count, self.writes) = (count, self.writes + other.writes);
    }

    /// The greatest is the busiest log's.
    pub fn traffic(&self) -> (u64, u64) {
        (self.count, self.writes)
    }

    /// `None` if nothing was written.
    pub fn pattern(&self, path: &str) -> Option<LogPattern> {
        let mut commits = self.samples.clone();
        if commits.is_empty() {
            // It was never synced, so each write stands for a commit.
            let each_write = |it: &Commit| Commit {
                bytes: it.bytes / it.writes,
                writes: 1,
                ..*it
            };
            commits.extend(self.open.values().map(each_write));
        }
        let with_state =
            |state: &&FileState| commits.iter().filter(|it| it.state == **state).count();
        let state = *FileState::ALL.iter().max_by_key(with_state)?;
        let rewrites = commits.iter().filter(|it| it.rewrites).count();
        let advance = match rewrites * 100 / commits.len().max(1) {
            95.. => Advance::Fixed,
            50.. => Advance::Tail,
            _ => Advance::Next,
        };
        commits.retain(|commit| commit.state == state);
        commits.sort_by_key(|commit| commit.bytes);
        let typical = commits.get(commits.len().checked_sub(1)? / 2)?;
        Some(LogPattern {
            path: path.to_owned(),
            commits: self.count,
            method: typical.method,
            state,
            size: typical.bytes.div_ceil(typical.writes),
            writes: typical.writes,
            writers: self.most_writers_at_once(),
            direct: typical.direct,
            advance,
        })
    }

    /// A thread that only prepares the file is no writer.
    fn most_writers_at_once(&self) -> u64 {
        let most = self
            .writers
            .values()
            .map(|writer| writer.commits)
            .max()
            .unwrap_or(0);
        let busy = Vec::from_iter(self.writers.values().filter(|it| it.commits * 10 >= most));
        let beside = |one: &&Writer| {
            busy.iter()
                .filter(|it| it.span.contains(&one.span.start))
                .count()
        };
        busy.iter().map(beside).max().unwrap_or(1) as u64
    }
}
