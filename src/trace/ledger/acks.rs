//! Which changes an acknowledgement answers for.
//!
//! It answers for all that came before it, with one exception. A thread that acknowledges its own
//! changes answers for them itself, so two clients that commit side by side are no finding. But if
//! the thread that acknowledges has changed nothing, the calls do not show whose change it means.

use std::collections::BTreeMap;

use crate::model::trace::{Code, Finding, Step};
use crate::trace::tree::{Entry, FileId};

/// What can be unsynced.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item {
    Data(FileId),
    Name(Entry),
}

/// Gives what is unsynced of an item, if the change of this order is still part of it.
pub(super) trait Lookup: Fn(&Item, u64) -> Option<Finding> {}
impl<T: Fn(&Item, u64) -> Option<Finding>> Lookup for T {}

#[derive(Default)]
pub(super) struct Acks {
    /// Whether the calls left it open which change some acknowledgement meant.
    pub is_ambiguous: bool,
    writers: BTreeMap<u32, Writer>,
    /// What threads that have ended left unchecked.
    ended: Changes,
}

#[derive(Default)]
struct Writer {
    unchecked: Changes,
    /// The order of its last change that needed a sync.
    last_change: Option<u64>,
    has_worked_since_ack: bool,
    acknowledges_own_work: bool,
    /// Changes that another thread acknowledged too early, unless this one turns out to answer for them.
    overtaken: BTreeMap<Item, (u64, Finding)>,
    was_overtaken_by_idle_thread: bool,
    /// The nearest ancestor that had changed something, and the order of its last change then.
    started_after: Option<(u32, u64)>,
}

/// The order of the last change to each item.
#[derive(Default)]
struct Changes {
    orders: BTreeMap<Item, u64>,
    length_when_pruned: usize,
}

impl Changes {
    fn insert(&mut self, item: Item, order: u64, unsynced: &impl Lookup) {
        let last = self.orders.entry(item).or_default();
        *last = order.max(*last);
        // Between two acknowledgements any number of files can come and go.
        if self.orders.len() > 2 * self.length_when_pruned + 64 {
            self.prune(unsynced);
        }
    }

    /// Drops those that have been synced.
    fn prune(&mut self, unsynced: &impl Lookup) {
        self.orders
            .retain(|item, order| unsynced(item, *order).is_some());
        self.length_when_pruned = self.orders.len();
    }

    /// Those that `ack` comes too early for. Each change is held against one acknowledgement only.
    fn check(&mut self, ack: &Step, unsynced: &impl Lookup) -> Vec<(Item, (u64, Finding))> {
        let too_early = |(item, order)| {
            let mut finding = unsynced(&item, order)?;
            (finding.code, finding.count) = (Code::AcknowledgedBeforeSync, 1);
            finding.calls.push(ack.clone());
            Some((item, (order, finding)))
        };
        std::mem::take(self)
            .orders
            .into_iter()
            .filter_map(too_early)
            .collect()
    }
}

impl Acks {
    pub fn begin_thread(&mut self, thread: u32, parent: u32) {
        let started_after = self.writers.get(&parent).and_then(|it| {
            let own_change = it.last_change.map(|order| (parent, order));
            own_change.or(it.started_after)
        });
        self.writers.insert(
            thread,
            Writer {
                started_after,
                ..Writer::default()
            },
        );
    }

    /// `change` is `None` for a write that was synced at once.
    pub fn note_work(&mut self, step: &Step, change: Option<Item>, unsynced: &impl Lookup) {
        let writer = self.writers.entry(step.thread).or_default();
        writer.has_worked_since_ack = true;
        if let Some(item) = change {
            writer.last_change = Some(step.order);
            writer.unchecked.insert(item, step.order, unsynced);
        }
    }

    /// Gives what it comes too early for.
    pub fn acknowledge(&mut self, ack: &Step, unsynced: &impl Lookup) -> BTreeMap<Item, Finding> {
        let mut own = self.writers.remove(&ack.thread).unwrap_or_default();
        let is_idle = !std::mem::take(&mut own.has_worked_since_ack);
        if !is_idle {
            own.acknowledges_own_work = true;
            self.is_ambiguous |= own.was_overtaken_by_idle_thread;
            for (item, (order, _)) in std::mem::take(&mut own.overtaken) {
                own.unchecked.insert(item, order, unsynced);
            }
        }
        // A shell that writes, and then runs a program to say so.
        if let Some((ancestor, last)) = own.started_after.take().filter(|_| is_idle)
            && let Some(ancestor) = self.writers.get_mut(&ancestor)
        {
            let changes = std::mem::take(&mut ancestor.unchecked.orders).into_iter();
            (own.unchecked.orders, ancestor.unchecked.orders) =
                changes.partition(|(_, order)| *order <= last);
        }
        for other in self.writers.values_mut() {
            if other.acknowledges_own_work {
                if is_idle && !self.is_ambiguous {
                    other.unchecked.prune(unsynced);
                    self.is_ambiguous = !other.unchecked.orders.is_empty();
                }
                continue;
            }
            for (item, (order, finding)) in other.unchecked.check(ack, unsynced) {
                other.was_overtaken_by_idle_thread |= is_idle;
                let first = other.overtaken.entry(item).or_insert((
                    order,
                    Finding {
                        count: 0,
                        ..finding
                    },
                ));
                (first.0, first.1.count) = (order, first.1.count + 1);
            }
        }
        let early = [
            self.ended.check(ack, unsynced),
            own.unchecked.check(ack, unsynced),
        ];
        self.writers.insert(ack.thread, own);
        early
            .into_iter()
            .flatten()
            .map(|(item, (_, finding))| (item, finding))
            .collect()
    }

    /// Gives the changes that others acknowledged too early, now that it will never answer for them.
    pub fn end_thread(&mut self, thread: u32, unsynced: &impl Lookup) -> BTreeMap<Item, Finding> {
        let writer = self.writers.remove(&thread).unwrap_or_default();
        for (item, order) in writer.unchecked.orders {
            self.ended.insert(item, order, unsynced);
        }
        writer
            .overtaken
            .into_iter()
            .map(|(item, (_, finding))| (item, finding))
            .collect()
    }

    /// It has turned out to be part of a scratch file.
    pub fn forget(&mut self, item: &Item) {
        for writer in self.writers.values_mut() {
            writer.overtaken.remove(item);
        }
    }
}
