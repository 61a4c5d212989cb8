//! What a power cut could still take, call by call, by what Linux promises on every filesystem:
//! a file's sync stores its data and length, and only its directory's sync stores its name.

mod acks;
mod closing;
mod commits;
mod contents;
mod history;
mod names;
mod naming;
mod syncing;
mod timeline;
mod unseen;
mod unsynced;
mod writing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem::discriminant;

pub(super) use naming::Mismatch;
pub(super) use writing::Write;

use super::tree::{FileId, Origin, Tree};
use crate::model::trace::{Activity, Doubt, Finding, Mark, Step};
use crate::sys::tracing::OpenFlags;
use acks::{Acks, Item};
use contents::Contents;
use history::History;
use names::Names;
use timeline::{CloseUp, Slots};

/// Beyond this, only a doubt of a new kind is kept.
const MOST_DOUBTS: usize = 1000;

pub(super) struct Ledger {
    files: Files,
    /// All that may have something unsynced.
    dirty: BTreeSet<FileId>,
    /// By path, the histories of files that have gone.
    closed: BTreeMap<String, History>,
    doubts: BTreeSet<Doubt>,
    /// `None` unless acknowledgements are watched.
    acks: Option<Acks>,
    ack_count: u64,
    ack_slots: Slots,
    close_up: CloseUp,
    /// The order of the last write to a judged file.
    last_write: u64,
    /// The longest that a change has waited for its sync.
    longest_wait_us: u64,
}

struct Files {
    tree: Tree,
    /// Only those that the program has changed or synced.
    states: HashMap<FileId, Box<State>>,
}

#[derive(Default)]
struct State {
    contents: Contents,
    names: Names,
    history: History,
    /// The order of the last sync that the program made of this very file.
    last_sync: Option<u64>,
    /// Its time of change is accounted for.
    is_touched: bool,
    /// Each way in which it was opened for writing.
    openings: Vec<OpenFlags>,
}

impl Files {
    /// `None` if it has lost its last name, so that nobody could miss it.
    fn state(&mut self, id: FileId) -> Option<&mut State> {
        let origin: Origin = self.tree.node(id)?.origin;
        let new = || {
            Box::new(State {
                contents: Contents::of(origin),
                ..State::default()
            })
        };
        Some(self.states.entry(id).or_insert_with(new))
    }

    /// What is unsynced of `item`, if that reaches back to the change of this order.
    fn unsynced(&self, item: &Item, order: u64) -> Option<Finding> {
        let (finding, path) = match item {
            Item::Data(id) => (
                self.states.get(id)?.contents.finding(order)?,
                self.tree.watched_path(*id),
            ),
            Item::Name(entry) => {
                let unsynced = self
                    .states
                    .get(&entry.dir)?
                    .names
                    .unsynced
                    .get(&entry.name)?;
                let finding = unsynced
                    .reaches_back_to(order)
                    .then(|| unsynced.finding())?;
                (finding, Some(self.tree.path_at(entry)))
            }
        };
        Some(Finding {
            path: path.unwrap_or_default(),
            ..finding
        })
    }
}

impl Ledger {
    pub fn new(tree: Tree, watches_acks: bool) -> Self {
        Ledger {
            files: Files {
                tree,
                states: HashMap::new(),
            },
            dirty: BTreeSet::new(),
            closed: BTreeMap::new(),
            doubts: BTreeSet::new(),
            acks: watches_acks.then(Acks::default),
            ack_count: 0,
            ack_slots: Slots::default(),
            close_up: CloseUp::default(),
            last_write: 0,
            longest_wait_us: 0,
        }
    }

    pub fn tree(&mut self) -> &mut Tree {
        &mut self.files.tree
    }

    pub fn doubt(&mut self, doubt: Doubt) {
        let is_first_of_kind = || {
            !self
                .doubts
                .iter()
                .any(|it| discriminant(it) == discriminant(&doubt))
        };
        if self.doubts.len() < MOST_DOUBTS || is_first_of_kind() {
            self.doubts.insert(doubt);
        }
    }

    pub fn acknowledge(&mut self, ack: &Step) {
        let Some(acks) = &mut self.acks else { return };
        let early = acks.acknowledge(ack, &|item, order| self.files.unsynced(item, order));
        let mark = timeline::mark(Activity::Ack, ack.at_us, 0);
        self.ack_count += 1;
        self.ack_slots.mark(mark);
        self.close_up.mark(None, mark);
        self.record_early_acks(early);
    }

    pub fn begin_thread(&mut self, thread: u32, parent: u32) {
        if let Some(acks) = &mut self.acks {
            acks.begin_thread(thread, parent);
        }
    }

    pub fn end_thread(&mut self, thread: u32) {
        let Some(acks) = &mut self.acks else { return };
        let early = acks.end_thread(thread, &|item, order| self.files.unsynced(item, order));
        self.record_early_acks(early);
    }

    fn record_early_acks(&mut self, early: BTreeMap<Item, Finding>) {
        for (item, finding) in early {
            let file = match &item {
                Item::Data(id) => Some(*id),
                Item::Name(entry) => self.files.tree.at(entry),
            };
            let history = match file.and_then(|id| self.files.state(id)) {
                Some(state) => &mut state.history,
                None => self.closed.entry(finding.path.clone()).or_default(),
            };
            let at_us = finding.calls.last().map_or(0, |ack| ack.at_us);
            history
                .slots
                .mark(timeline::mark(Activity::EarlyAck, at_us, 0));
            history.add_finding(finding);
        }
    }

    /// Notes that `step` changed `item`, which is at `path`.
    fn note_work(&mut self, path: &str, step: &Step, item: Option<Item>) {
        if let Some(acks) = self
            .acks
            .as_mut()
            .filter(|_| self.files.tree.scope.contains(path))
        {
            acks.note_work(step, item, &|item, order| self.files.unsynced(item, order));
        }
    }

    fn mark(&mut self, id: FileId, path: &str, mark: Mark) {
        if let Some(state) = self.files.state(id) {
            state.history.slots.mark(mark);
        }
        if self.files.tree.scope.judges(path) {
            self.close_up.mark(Some(path), mark);
        }
    }
}

/// The path that a call on a descriptor was about.
fn path_of(step: &Step) -> &str {
    step.paths.first().map_or("", String::as_str)
}
