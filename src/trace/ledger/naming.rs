//! The calls that make, move and remove names, and what tells a scratch file from one that matters.

use std::rc::Rc;

use super::acks::Item;
use super::history::History;
use super::names::Stored;
use super::{Ledger, State, timeline};
use crate::model::trace::{Activity, Change, Code, Finding, Step};
use crate::trace::strace::action::Kind;
use crate::trace::tree::{Entry, FileId, Origin};

/// A call has succeeded that could not have, by what is known of this path. Nothing was recorded.
pub(crate) struct Mismatch(pub String);

type Result<T> = std::result::Result<T, Mismatch>;

impl Ledger {
    pub fn make(&mut self, entry: Entry, kind: Kind, step: Step) -> Result<FileId> {
        self.expect_free(&entry)?;
        let step = self.with_paths(step, &[&entry]);
        let id = self.files.tree.add(kind, Origin::Created, entry.dir);
        self.put(entry, id, Change::Created, &step);
        Ok(id)
    }

    /// `step` has the file's present path.
    pub fn link(&mut self, id: FileId, to: Entry, step: Step) -> Result<()> {
        self.expect_free(&to)?;
        if self.files.tree.is(id, &Kind::Directory) {
            return Err(self.mismatch(&to));
        }
        let step = self.with_paths(step, &[&to]);
        self.put(to, id, Change::Linked, &step);
        Ok(())
    }

    pub fn remove(&mut self, entry: Entry, step: Step) -> Result<()> {
        let id = self.expect_file(&entry)?;
        let step = self.with_paths(step, &[&entry]);
        let matters = self.removal_matters(&entry, id) || self.may_be_journal(id);
        self.take(&entry, id, matters, matters.then_some(&step));
        self.close_if_gone(id, &step.paths[0], matters);
        Ok(())
    }

    pub fn rename(&mut self, from: Entry, to: Entry, step: Step) -> Result<()> {
        let id = self.expect_movable(&from, &to)?;
        if self.files.tree.at(&to) == Some(id) {
            return Ok(());
        }
        let step = self.with_paths(step, &[&from, &to]);
        let matters = self.removal_matters(&from, id);
        // In one directory, the sync that stores the new name also removes the old.
        let is_in_place = from.dir == to.dir;
        self.take(
            &from,
            id,
            matters,
            (matters && !is_in_place).then_some(&step),
        );
        self.put(to.clone(), id, Change::Renamed, &step);
        if let Some(dir) = self.files.state(to.dir).filter(|_| matters && is_in_place) {
            dir.names.rule_out_scratch(&to.name);
        }
        self.close_if_gone(id, &step.paths[0], matters);
        Ok(())
    }

    pub fn exchange(&mut self, one: Entry, other: Entry, step: Step) -> Result<()> {
        let (first, second) = (
            self.expect_movable(&one, &other)?,
            self.expect_movable(&other, &one)?,
        );
        let step = self.with_paths(step, &[&one, &other]);
        self.files.tree.attach(one.clone(), second);
        self.files.tree.attach(other.clone(), first);
        self.note_name(one, second, true, Change::Renamed, &step);
        self.note_name(other, first, true, Change::Renamed, &step);
        self.close_if_gone(first, &step.paths[0], true);
        self.close_if_gone(second, &step.paths[1], true);
        Ok(())
    }

    /// For a file from `O_TMPFILE` that has been closed. It may have been given a name by then.
    pub fn forget_if_unnamed(&mut self, id: FileId) {
        if self
            .files
            .tree
            .node(id)
            .is_some_and(|node| node.names.is_empty())
        {
            self.close_if_gone(id, "", false);
        }
    }

    fn mismatch(&self, entry: &Entry) -> Mismatch {
        Mismatch(self.files.tree.path_at(entry))
    }

    fn expect_free(&self, entry: &Entry) -> Result<()> {
        match self.files.tree.at(entry).is_some() && self.files.tree.is_certain_of(entry) {
            true => Err(self.mismatch(entry)),
            false => Ok(()),
        }
    }

    fn expect_file(&mut self, entry: &Entry) -> Result<FileId> {
        self.files
            .tree
            .find(entry)
            .ok_or_else(|| self.mismatch(entry))
    }

    fn expect_movable(&mut self, from: &Entry, to: &Entry) -> Result<FileId> {
        let id = self.expect_file(from)?;
        match self.files.tree.is_within(to.dir, id) {
            true => Err(self.mismatch(from)),
            false => Ok(id),
        }
    }

    fn with_paths(&self, mut step: Step, entries: &[&Entry]) -> Rc<Step> {
        step.paths
            .extend(entries.iter().map(|entry| self.files.tree.path_at(entry)));
        Rc::new(step)
    }

    /// Whether the program could be harmed if this name came back. A scratch file's cannot do that.
    fn removal_matters(&self, entry: &Entry, id: FileId) -> bool {
        let Some(node) = self
            .files
            .tree
            .node(id)
            .filter(|node| node.kind != Kind::Special)
        else {
            return false;
        };
        let Some(stored) = self
            .files
            .states
            .get(&entry.dir)
            .and_then(|dir| dir.names.stored(&entry.name))
        else {
            return true;
        };
        let state = self.files.states.get(&id);
        let was_synced = state.is_some_and(|state| state.last_sync.is_some());
        let is_dirty = state.is_some_and(|state| !state.contents.is_synced());
        let has_final_name = node
            .names
            .iter()
            .any(|it| it.dir == entry.dir && it != entry);
        match stored {
            _ if has_final_name => false,
            Stored::Not => false,
            Stored::InPassing => was_synced,
            Stored::OnPurpose => was_synced || !is_dirty,
        }
    }

    /// It was synced before another file was written. Some filesystems then store its name unasked,
    /// and a journal that comes back undoes a commit.
    fn may_be_journal(&self, id: FileId) -> bool {
        let is_last_name = (self.files.tree.node(id))
            .is_some_and(|it| it.names.len() == 1 && it.kind == Kind::File);
        let clean = (self.files.states.get(&id)).filter(|state| state.contents.is_synced());
        is_last_name
            && clean
                .and_then(|state| state.last_sync)
                .is_some_and(|sync| sync < self.last_write)
    }

    /// Takes a name away. With a `removal`, that has to be synced.
    fn take(&mut self, entry: &Entry, id: FileId, matters: bool, removal: Option<&Rc<Step>>) {
        let path = self.files.tree.path_at(entry);
        let too_early = self.take_too_early(entry, id);
        self.files.tree.detach(entry);
        if let Some(dir) = self.files.state(entry.dir) {
            dir.names.remove(&entry.name, removal);
        }
        if let Some(finding) = too_early.filter(|_| matters) {
            self.closed
                .entry(path.clone() + &finding.path)
                .or_default()
                .add_finding(finding);
        }
        match (removal, &mut self.acks) {
            (Some(step), _) => {
                self.closed.entry(path).or_default().is_changed = true;
                self.note_change_of(entry.clone(), step);
            }
            (None, Some(acks)) if !matters => acks.forget(&Item::Name(entry.clone())),
            (None, _) => {}
        }
    }

    /// A link is a file's final name only if it is left as its only one.
    pub(super) fn take_too_early(&mut self, entry: &Entry, id: FileId) -> Option<Finding> {
        let finding = self
            .files
            .states
            .get_mut(&entry.dir)?
            .names
            .too_early
            .remove(&entry.name)?;
        let is_of_link = finding
            .calls
            .last()
            .is_some_and(|step| step.call.starts_with("link"));
        let judged = self
            .files
            .tree
            .watched_paths(id)
            .into_iter()
            .filter(|it| self.files.tree.scope.judges(it));
        (!is_of_link || judged.count() < 2).then_some(finding)
    }

    fn put(&mut self, entry: Entry, id: FileId, change: Change, step: &Rc<Step>) {
        let replaced = self.files.tree.attach(entry.clone(), id);
        if let Some(old) = replaced.filter(|&old| self.files.tree.watched_paths(old).is_empty()) {
            // To a reader of the report it is one file, rewritten.
            let mut history = self.take_history(old);
            if let Some(state) = self.files.state(id) {
                history.absorb(std::mem::take(&mut state.history));
                state.history = history;
            }
        }
        self.note_name(entry, id, replaced.is_some(), change, step);
    }

    fn note_name(
        &mut self,
        entry: Entry,
        id: FileId,
        replaces: bool,
        change: Change,
        step: &Rc<Step>,
    ) {
        if self.files.tree.is(id, &Kind::Special) {
            return;
        }
        if let Some(state) = self.files.state(id) {
            state.history.is_changed = true;
        }
        let too_early = self.unsynced_within(id, &self.files.tree.path_at(&entry));
        let Some(dir) = self.files.state(entry.dir) else {
            return;
        };
        dir.names.add(&entry.name, replaces, change, step);
        if let Some(mut finding) = too_early {
            (finding.code, finding.count) = (Code::RenamedBeforeSync, 0);
            finding.calls.push(Step::clone(step));
            dir.names
                .too_early
                .entry(entry.name.clone())
                .or_insert(finding)
                .count += 1;
        }
        self.note_change_of(entry, step);
    }

    /// The first thing that is unsynced in a file or a directory, with its path from there.
    fn unsynced_within(&self, id: FileId, own_path: &str) -> Option<Finding> {
        let mut all = self.files.tree.with_descendants(id);
        all.retain(|(_, path)| {
            path.is_empty() || self.files.tree.scope.judges(&format!("{own_path}{path}"))
        });
        let first = |find: fn(&State) -> Option<Finding>| {
            all.iter().find_map(|(id, path)| {
                Some(Finding {
                    path: path.clone(),
                    ..find(self.files.states.get(id)?)?
                })
            })
        };
        first(|state| state.contents.finding(u64::MAX)).or_else(|| {
            first(|state| {
                Some(Finding {
                    change: Change::Entries,
                    ..state.names.unsynced.values().next()?.finding()
                })
            })
        })
    }

    fn note_change_of(&mut self, entry: Entry, step: &Step) {
        let path = self.files.tree.path_at(&entry);
        let dir = path.rsplit_once('/').map_or("", |(dir, _)| dir);
        self.dirty.insert(entry.dir);
        self.mark(
            entry.dir,
            dir,
            timeline::mark(Activity::Change, step.at_us, 0),
        );
        self.note_work(&path, step, Some(Item::Name(entry)));
    }

    /// If a file has left the watched directory, files its history under the `path` that it had.
    fn close_if_gone(&mut self, id: FileId, path: &str, matters: bool) {
        let is_unnamed = self
            .files
            .tree
            .node(id)
            .is_some_and(|node| node.names.is_empty());
        let was_watched = self.files.tree.scope.contains(path);
        if !is_unnamed && (!was_watched || !self.files.tree.watched_paths(id).is_empty()) {
            return;
        }
        for (id, below) in self.files.tree.with_descendants(id) {
            let was_synced = self
                .files
                .states
                .get(&id)
                .is_some_and(|it| it.last_sync.is_some());
            let history = self.take_history(id);
            if was_watched && (matters || was_synced) {
                self.closed
                    .entry(format!("{path}{below}"))
                    .or_default()
                    .absorb(history);
            } else if let Some(acks) = &mut self.acks {
                acks.forget(&Item::Data(id));
            }
        }
    }

    /// Also drops all else that is kept of the file, if it has no name left.
    fn take_history(&mut self, id: FileId) -> History {
        let state = self.files.states.get_mut(&id);
        let history = state.map(|state| std::mem::take(&mut state.history));
        if self.files.tree.drop_if_unnamed(id) {
            self.files.states.remove(&id);
            self.dirty.remove(&id);
        }
        history.unwrap_or_default()
    }
}
