//! The calls that change a file's data or length.

use std::ops::Range;
use std::rc::Rc;

use super::acks::Item;
use super::contents::Contents;
use super::{Ledger, path_of, timeline};
use crate::Method;
use crate::model::trace::{Activity, Step};
use crate::sys::WriteSync;
use crate::sys::tracing::OpenFlags;
use crate::trace::tree::FileId;

pub(crate) struct Write {
    /// Those of its descriptor. `None` if that came from another process.
    pub flags: Option<OpenFlags>,
    pub offset: u64,
    /// False if reads may have moved it on.
    pub is_offset_exact: bool,
    pub length: u64,
    /// `RWF_APPEND`.
    pub appends: bool,
    /// `RWF_DSYNC` or `RWF_SYNC`.
    pub syncs: bool,
    pub took_us: u64,
}

impl Ledger {
    pub fn note_opening(&mut self, id: FileId, flags: OpenFlags) {
        if let Some(state) = self
            .files
            .state(id)
            .filter(|it| !it.openings.contains(&flags))
        {
            state.openings.push(flags);
        }
    }

    /// Gives the bytes of the file that were written.
    pub fn write(&mut self, id: FileId, write: Write, step: &Rc<Step>) -> Option<Range<u64>> {
        let state = self.files.state(id)?;
        // Where all of the program's openings agree, a descriptor that it passed on is like them.
        let agrees = |first: &OpenFlags| {
            state
                .openings
                .iter()
                .all(|it| it.each_write == first.each_write)
        };
        let known_flags = write
            .flags
            .or(state.openings.first().copied().filter(agrees));
        state.history.has_unknown_flags |= known_flags.is_none();
        let flags = known_flags.unwrap_or_default();
        let method = match flags.each_write {
            Some(WriteSync::Full) => Some(Method::OpenSync),
            Some(WriteSync::Data) => Some(Method::OpenDatasync),
            None => write.syncs.then_some(Method::RwfDsync),
        };

        let contents = &mut state.contents;
        let appends = write.appends || flags.append;
        let start = if appends { contents.size } else { write.offset };
        let range = start..start.saturating_add(write.length);
        contents.is_size_exact &=
            appends || write.is_offset_exact || start >= contents.size && write.flags.is_some();
        state
            .history
            .commits
            .write(step.thread, &range, contents.state_at(&range), flags.direct);
        // With unknown flags there is a doubt already, and a finding could be false.
        contents.write(
            range.clone(),
            method.is_some() || known_flags.is_none(),
            step,
        );

        self.note_change(id, step, method.is_none());
        if let Some(method) = method {
            let call = format!("{} with {}", step.call, method.facts().call);
            self.note_sync(id, method, call, step, write.took_us);
        }
        Some(range)
    }

    pub fn overwrite(&mut self, id: FileId, step: &Rc<Step>) {
        self.change(id, step, |contents| {
            contents.overwrite(step);
            true
        });
    }

    pub fn resize(&mut self, id: FileId, size: u64, step: &Rc<Step>) {
        self.change(id, step, |contents| contents.resize(size, step));
    }

    pub fn allocate(&mut self, id: FileId, end: u64, keeps_size: bool, step: &Rc<Step>) {
        self.change(id, step, |contents| {
            contents.allocate(end, keeps_size, step)
        });
    }

    pub fn map_writable(&mut self, id: FileId) {
        if let Some(state) = self.files.state(id) {
            (state.history.is_mapped_writable, state.is_touched) = (true, true);
        }
    }

    /// Its time of change is no sign of another writer. Nor is its size, if that `may_differ`.
    pub fn touch(&mut self, id: FileId, may_differ: bool) {
        if let Some(state) = self.files.state(id) {
            state.is_touched = true;
            state.contents.is_size_exact &= !may_differ;
        }
    }

    /// `apply` says whether it has changed anything.
    fn change(&mut self, id: FileId, step: &Step, apply: impl FnOnce(&mut Contents) -> bool) {
        self.touch(id, false);
        if self
            .files
            .state(id)
            .is_some_and(|state| apply(&mut state.contents))
        {
            self.note_change(id, step, true);
        }
    }

    fn note_change(&mut self, id: FileId, step: &Step, needs_sync: bool) {
        if let Some(state) = self.files.state(id) {
            (state.history.is_changed, state.is_touched) = (true, true);
        }
        let path = path_of(step);
        if self.files.tree.scope.judges(path) {
            self.last_write = step.order;
        }
        self.dirty.insert(id);
        self.mark(id, path, timeline::mark(Activity::Change, step.at_us, 0));
        self.note_work(path, step, needs_sync.then_some(Item::Data(id)));
    }
}
