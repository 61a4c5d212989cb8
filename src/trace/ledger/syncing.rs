//! The calls that sync, or look as if they did. A step's order is here that of the call's start.

use std::ops::Range;
use std::rc::Rc;

use super::{Ledger, path_of, timeline};
use crate::Method;
use crate::model::trace::{Activity, Step, SyncTime};
use crate::trace::tree::FileId;

impl Ledger {
    /// `fsync` or `fdatasync`, of a file or a directory.
    pub fn sync(&mut self, id: FileId, step: &Step, took_us: u64) {
        self.store(id, step, took_us, false);
        let method = step.call.parse().unwrap_or(Method::Fsync);
        self.note_sync(id, method, step.call.clone(), step, took_us);
    }

    pub fn sync_mapped(&mut self, id: FileId, range: &Range<u64>, step: &Step, took_us: u64) {
        if let Some(state) = self.files.state(id) {
            state.contents.sync_range(range);
        }
        self.note_sync(id, Method::Msync, step.call.clone(), step, took_us);
    }

    /// Of the filesystem that holds `beside`, or else of all.
    pub fn sync_filesystem(&mut self, beside: Option<FileId>, step: &Step, took_us: u64) {
        let watched = self.files.tree.watched();
        let device = |id| self.files.tree.node(id).map(|node| node.device);
        let is_reached = |id: &FileId| beside.is_none_or(|beside| device(beside) == device(*id));
        let (reached, shown_at) = (
            Vec::from_iter(self.dirty.iter().copied().filter(is_reached)),
            watched.filter(is_reached),
        );
        for id in reached {
            self.store(id, step, took_us, true);
            if let Some(state) = self.files.state(id) {
                state.history.commits.sync(Method::Fsync, step);
            }
        }
        if let Some(id) = shown_at.or(beside) {
            let step = Step {
                paths: self.files.tree.watched_paths(id),
                ..step.clone()
            };
            self.note_time(id, step.call.clone(), true, &step, took_us);
        }
    }

    /// `sync_file_range`, or a sync that failed.
    pub fn fail_to_sync(&mut self, id: FileId, step: &Rc<Step>, took_us: u64) {
        if let Some(state) = self.files.state(id) {
            state.contents.fail_to_sync(step);
        }
        let call = match &step.error {
            Some(error) => format!("{} that failed with {error}", step.call),
            None => step.call.clone(),
        };
        self.note_time(id, call, false, step, took_us);
    }

    fn store(&mut self, id: FileId, sync: &Step, took_us: u64, is_of_all_files: bool) {
        let Some(state) = self.files.states.get_mut(&id) else {
            return;
        };
        let waiting = state
            .contents
            .unsynced()
            .chain(state.names.unsynced.values());
        let judged = waiting.filter(|it| {
            it.first
                .paths
                .iter()
                .any(|path| self.files.tree.scope.judges(path))
        });
        if let Some(oldest_us) = judged.map(|it| it.first.at_us).min() {
            let wait_us = sync.at_us.saturating_add(took_us).saturating_sub(oldest_us);
            self.longest_wait_us = self.longest_wait_us.max(wait_us);
        }
        state.contents.sync(sync);
        state.names.sync(sync, is_of_all_files);
        if state.contents.is_synced() && state.names.unsynced.is_empty() {
            self.dirty.remove(&id);
        }
    }

    pub(super) fn note_sync(
        &mut self,
        id: FileId,
        method: Method,
        call: String,
        step: &Step,
        took_us: u64,
    ) {
        if let Some(state) = self.files.state(id) {
            state.last_sync = Some(step.order);
            state.history.commits.sync(method, step);
        }
        self.note_time(id, call, true, step, took_us);
    }

    fn note_time(&mut self, id: FileId, call: String, durable: bool, step: &Step, took_us: u64) {
        let Some(state) = self.files.state(id) else {
            return;
        };
        state.history.add_sync_time(SyncTime {
            path: String::new(),
            call,
            durable,
            count: 1,
            total_us: took_us,
            longest_us: took_us,
        });
        if durable {
            self.mark(
                id,
                path_of(step),
                timeline::mark(Activity::Sync, step.at_us, took_us),
            );
        }
    }
}
