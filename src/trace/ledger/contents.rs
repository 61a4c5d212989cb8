//! What a power cut could take of one file's data and length.

use std::ops::Range;
use std::rc::Rc;

use super::unsynced::Unsynced;
use crate::model::trace::{Change, Finding, Step};
use crate::model::workloads::commit::FileState;
use crate::trace::tree::Origin;

/// After these, Linux may mark the data clean without having stored it, so a second sync succeeds.
const ERRORS_THAT_DROP_DATA: &[&str] = &["EIO", "ENOSPC", "EDQUOT"];

#[derive(Default)]
pub(super) struct Contents {
    pub size: u64,
    /// Reads are not traced, and they move the position that a write goes to.
    pub is_size_exact: bool,
    /// Up to where blocks have been written.
    written_to: u64,
    allocated_to: u64,
    /// With a range that holds them all.
    writes: Option<(Unsynced, Range<u64>)>,
    resizes: Option<Unsynced>,
    /// Writes that a failed sync may have lost. Only writing them again mends that.
    dropped: Option<(Unsynced, Range<u64>)>,
    /// The last call that looked like a sync, and was none.
    false_sync: Option<Rc<Step>>,
}

impl Contents {
    pub fn of(origin: Origin) -> Self {
        match origin {
            Origin::Listed {
                size,
                allocated_bytes,
                ..
            } => Contents {
                size,
                is_size_exact: true,
                written_to: size.min(allocated_bytes),
                ..Contents::default()
            },
            Origin::Created => Contents {
                is_size_exact: true,
                ..Contents::default()
            },
            Origin::Elsewhere => Contents::default(),
        }
    }

    /// What a write to `range` would meet.
    pub fn state_at(&self, range: &Range<u64>) -> FileState {
        match (range.end > self.size, range.end <= self.allocated_to) {
            (true, true) => FileState::KeepSize,
            (true, false) => FileState::Append,
            _ if range.end <= self.written_to => FileState::ZeroFilled,
            (false, true) => FileState::Fallocated,
            (false, false) => FileState::Sparse,
        }
    }

    pub fn write(&mut self, range: Range<u64>, is_synced: bool, step: &Rc<Step>) {
        self.size = self.size.max(range.end);
        self.written_to = self.written_to.max(range.end);
        match is_synced {
            true => self.sync_range(&range),
            false => self.leave_unsynced(range.clone(), step),
        }
        cover(&mut self.dropped, &range);
    }

    /// A change to any part of the file, and perhaps to its length.
    pub fn overwrite(&mut self, step: &Rc<Step>) {
        self.is_size_exact = false;
        self.leave_unsynced(0..u64::MAX, step);
    }

    fn leave_unsynced(&mut self, range: Range<u64>, step: &Rc<Step>) {
        let (earlier, before) = self.writes.take().unzip();
        let range = before.map_or(range.clone(), |it| {
            it.start.min(range.start)..it.end.max(range.end)
        });
        self.writes = Some((Unsynced::after(earlier, Change::Written, step), range));
    }

    /// Says whether that changed anything.
    pub fn resize(&mut self, size: u64, step: &Rc<Step>) -> bool {
        if self.is_size_exact && self.size == size {
            return false;
        }
        (self.size, self.is_size_exact) = (size, true);
        self.written_to = self.written_to.min(size);
        self.allocated_to = self.allocated_to.min(size);
        cover(&mut self.writes, &(size..u64::MAX));
        cover(&mut self.dropped, &(size..u64::MAX));
        self.resizes = Some(Unsynced::after(self.resizes.take(), Change::Resized, step));
        true
    }

    /// Says whether the file grew. Reserved space alone is nothing that a reader could miss.
    pub fn allocate(&mut self, end: u64, keeps_size: bool, step: &Rc<Step>) -> bool {
        let is_exact = self.is_size_exact;
        let has_grown = !keeps_size && end > self.size && self.resize(end, step);
        self.is_size_exact = is_exact;
        self.allocated_to = self.allocated_to.max(end);
        has_grown
    }

    /// `O_DSYNC` and `msync` store these bytes and the file's length, and leave other writes alone.
    pub fn sync_range(&mut self, range: &Range<u64>) {
        cover(&mut self.writes, range);
        self.resizes = None;
    }

    pub fn sync(&mut self, sync: &Step) {
        self.writes =
            (self.writes.take()).and_then(|(writes, range)| Some((writes.left_by(sync)?, range)));
        self.resizes = self
            .resizes
            .take()
            .and_then(|resizes| resizes.left_by(sync));
        if self.dropped.is_none() {
            self.false_sync = None;
        }
    }

    /// For `sync_file_range`, and for a sync that failed.
    pub fn fail_to_sync(&mut self, step: &Rc<Step>) {
        let Some((mut writes, range)) = self.writes.clone().filter(|_| self.dropped.is_none())
        else {
            return;
        };
        self.false_sync = Some(step.clone());
        if step
            .error
            .as_deref()
            .is_some_and(|error| ERRORS_THAT_DROP_DATA.contains(&error))
        {
            writes.change = Change::Dropped;
            self.dropped = Some((writes, range));
        }
    }

    /// The gravest first.
    pub fn unsynced(&self) -> impl Iterator<Item = &Unsynced> {
        let writes = self
            .dropped
            .iter()
            .chain(&self.writes)
            .map(|(writes, _)| writes);
        writes.chain(&self.resizes)
    }

    pub fn is_synced(&self) -> bool {
        self.unsynced().next().is_none()
    }

    /// What is unsynced, if that reaches back to the call of this order.
    pub fn finding(&self, order: u64) -> Option<Finding> {
        let mut finding = self
            .unsynced()
            .find(|it| it.reaches_back_to(order))?
            .finding();
        finding.calls.extend(self.false_sync.as_deref().cloned());
        finding.calls.sort_by_key(|step| step.order);
        Some(finding)
    }
}

/// Takes `done` off either end of the range that is still open.
fn cover(open: &mut Option<(Unsynced, Range<u64>)>, done: &Range<u64>) {
    let Some((_, range)) = open else { return };
    if done.start <= range.start {
        range.start = range.start.max(done.end);
    } else if done.end >= range.end {
        range.end = range.end.min(done.start);
    }
    open.take_if(|(_, range)| range.is_empty());
}
