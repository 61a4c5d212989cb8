//! From the descriptors and paths of a call to the files that it is about.

use std::rc::Rc;

use super::Follower;
use super::thread::{OpenFile, Thread};
use crate::model::trace::{Doubt, Step};
use crate::trace::ledger::Mismatch;
use crate::trace::scope::shown;
use crate::trace::strace::action::{Kind, NameAction, Opening, Place};
use crate::trace::strace::line::{Descriptor, unescaped};
use crate::trace::tree::{Entry, FileId, Origin, ROOT, Tree};

type Result<T> = std::result::Result<T, Mismatch>;

/// Whether the kernel's word for where a descriptor leads can be a file that holds data.
fn is_of_data(path: &[u8]) -> bool {
    path.starts_with(b"/") && !path.starts_with(b"/proc/")
}

/// By the kernel's word for where a descriptor leads.
pub(super) fn file_at(tree: &mut Tree, path: &[u8]) -> Option<FileId> {
    let id = is_of_data(path).then(|| tree.resolve(ROOT, ROOT, path, false))??;
    (!tree.is(id, &Kind::Special)).then_some(id)
}

impl Follower {
    /// One that was not seen being opened, as when it came through a socket, is known by its path.
    pub(super) fn open_file(
        &mut self,
        thread: &Thread,
        descriptor: Descriptor,
    ) -> Option<Rc<OpenFile>> {
        if let Some(open) = thread.open_file(descriptor.number) {
            return Some(open);
        }
        let path = (!descriptor.is_deleted).then(|| unescaped(descriptor.leads_to))?;
        let open = Rc::new(OpenFile {
            file: Some(file_at(self.ledger.tree(), &path)?),
            ..OpenFile::default()
        });
        thread.set(descriptor.number, Some(open.clone()), true);
        Some(open)
    }

    /// For a path such as `/proc/self/fd/3/rest`: the descriptor that it starts with, and the rest.
    fn through_descriptor<'p>(
        &self,
        thread: &Thread,
        path: &'p [u8],
    ) -> Option<(Rc<OpenFile>, &'p [u8])> {
        if !path.starts_with(b"/dev/") && !path.starts_with(b"/proc/") {
            return None;
        }
        let names = Vec::from_iter(
            path.split(|&byte| byte == b'/')
                .map(|it| str::from_utf8(it).unwrap_or("")),
        );
        let (owner, number, names_used) = match names[1..] {
            ["dev", "stdin"] => (thread, "0", 3),
            ["dev", "stdout"] => (thread, "1", 3),
            ["dev", "stderr"] => (thread, "2", 3),
            ["dev", "fd", number, ..] => (thread, number, 4),
            ["proc", "self" | "thread-self", "fd", number, ..] => (thread, number, 5),
            ["proc", id, "fd", number, ..] => (self.threads.get(&id.parse().ok()?)?, number, 5),
            _ => return None,
        };
        let rest = path
            .splitn(names_used + 1, |&byte| byte == b'/')
            .nth(names_used);
        Some((
            owner.open_file(number.parse().ok()?)?,
            rest.unwrap_or_default(),
        ))
    }

    /// Where a path starts, and what is left of it.
    fn start_of<'p>(&mut self, thread: &Thread, place: &'p Place) -> Option<(FileId, &'p [u8])> {
        if let Some((open, rest)) = self.through_descriptor(thread, &place.path) {
            return Some((open.file?, rest));
        }
        let start = match place.from.filter(|_| !place.path.starts_with(b"/")) {
            Some(descriptor) => self.open_file(thread, descriptor)?.file?,
            None => thread.directories.get().working,
        };
        Some((start, &place.path))
    }

    pub(super) fn file(&mut self, thread: &Thread, place: &Place, follows: bool) -> Result<FileId> {
        let root = thread.directories.get().root;
        let found = self
            .start_of(thread, place)
            .and_then(|(start, path)| self.ledger.tree().resolve(root, start, path, follows));
        found
            .filter(|&id| self.ledger.tree().node(id).is_some())
            .ok_or_else(|| Mismatch(shown(&place.path)))
    }

    pub(super) fn entry(&mut self, thread: &Thread, place: &Place) -> Result<Entry> {
        let root = thread.directories.get().root;
        let found = self
            .start_of(thread, place)
            .and_then(|(start, path)| self.ledger.tree().resolve_entry(root, start, path));
        found.ok_or_else(|| Mismatch(shown(&place.path)))
    }

    pub(super) fn change_names(
        &mut self,
        thread: &Thread,
        action: &NameAction,
        mut step: Step,
    ) -> Result<()> {
        match action {
            NameAction::Make(place, kind) => {
                let entry = self.entry(thread, place)?;
                self.ledger.make(entry, kind.clone(), step).map(drop)
            }
            NameAction::Remove(place) => {
                let entry = self.entry(thread, place)?;
                self.ledger.remove(entry, step)
            }
            NameAction::Rename(from, to) => {
                let (from, to) = (self.entry(thread, from)?, self.entry(thread, to)?);
                self.ledger.rename(from, to, step)
            }
            NameAction::Exchange(one, other) => {
                let (one, other) = (self.entry(thread, one)?, self.entry(thread, other)?);
                self.ledger.exchange(one, other, step)
            }
            NameAction::Link { from, to, follows } => {
                let (id, to) = (self.file(thread, from, *follows)?, self.entry(thread, to)?);
                step.paths.extend(self.ledger.tree().watched_path(id));
                self.ledger.link(id, to, step)
            }
        }
    }

    /// `leads_to` is where the kernel says that the new descriptor leads, past any symbolic link.
    pub(super) fn open(
        &mut self,
        thread: &Thread,
        place: &Place,
        how: Opening,
        leads_to: &[u8],
        step: &Step,
    ) -> Result<Option<Rc<OpenFile>>> {
        let reopened = self
            .through_descriptor(thread, &place.path)
            .filter(|(_, rest)| rest.is_empty());
        let file = match &reopened {
            Some((open, _)) => open.file,
            None if how.is_unnamed => {
                let dir = self.file(thread, place, true)?;
                Some(self.ledger.tree().add(Kind::File, Origin::Created, dir))
            }
            // As when its path is longer than the kernel will tell.
            None if leads_to.is_empty() && !how.is_read_only => {
                return Err(Mismatch(shown(&place.path)));
            }
            None if is_of_data(leads_to) => self.open_by_name(how, leads_to, step)?,
            None => None,
        };
        let open = Rc::new(OpenFile {
            file,
            is_output: reopened.is_some_and(|(open, _)| open.is_output),
            flags: Some(how.flags).into(),
            is_write_only: how.is_write_only,
            ..OpenFile::default()
        });
        let Some(id) = file else {
            return Ok(open.is_output.then_some(open));
        };
        if how.is_unnamed {
            for (closed, _) in self
                .unnamed
                .extract_if(.., |(_, open)| open.strong_count() == 0)
            {
                self.ledger.forget_if_unnamed(closed);
            }
            self.unnamed.push((id, Rc::downgrade(&open)));
        }
        if !how.is_read_only {
            self.ledger.note_opening(id, how.flags);
        }
        if how.truncates {
            let step = Step {
                call: format!("{} with O_TRUNC", step.call),
                paths: vec![shown(leads_to)],
                ..step.clone()
            };
            self.ledger.resize(id, 0, &Rc::new(step));
        }
        Ok(Some(open))
    }

    fn open_by_name(&mut self, how: Opening, path: &[u8], step: &Step) -> Result<Option<FileId>> {
        let tree = self.ledger.tree();
        if how.creates {
            let entry = tree
                .resolve_entry(ROOT, ROOT, path)
                .ok_or_else(|| Mismatch(shown(path)))?;
            let is_unknown = tree.at(&entry).is_none();
            if how.must_be_new
                || is_unknown && tree.node(entry.dir).is_some_and(|dir| dir.is_listed)
            {
                return self.ledger.make(entry, Kind::File, step.clone()).map(Some);
            }
            if is_unknown && tree.scope.judges(&shown(path)) {
                // Its directory could not be listed, so it may or may not be new.
                self.ledger.doubt(Doubt::LostTrack(shown(path)));
            }
        }
        match self.ledger.tree().resolve(ROOT, ROOT, path, false) {
            None if how.truncates || !how.is_read_only => Err(Mismatch(shown(path))),
            _ => Ok(file_at(self.ledger.tree(), path)),
        }
    }
}
