//! What a call does when it starts, and when it returns.

use std::rc::Rc;

use super::thread::{Directories, OpenFile, Thread};
use super::{Follower, Started};
use crate::model::trace::{Doubt, Step};
use crate::sys::tracing::OpenFlags;
use crate::trace::ledger::{Mismatch, Write};
use crate::trace::scope::shown;
use crate::trace::strace::action::{
    Action, DescriptorAction, FileAction, Kind, Opening, Shared, ThreadAction,
};
use crate::trace::strace::decode::action_of;
use crate::trace::strace::line::{Call, Outcome, string, unescaped};
use crate::trace::tree::FileId;

impl Follower {
    pub(super) fn start(&mut self, id: u32, call: &Call, action: Option<&Action>) -> Started {
        let step = Step {
            call: call.name.to_owned(),
            thread: id,
            at_us: self.now_us,
            order: self.order,
            ..Step::default()
        };
        let mut started = Started {
            text: String::new(),
            step,
            open: None,
            spawns: None,
            is_applied: false,
        };
        let Some(thread) = self.threads.get_mut(&id) else {
            return started;
        };
        match action {
            // Another thread can be given the same number before this call returns.
            Some(Action::OnDescriptors(DescriptorAction::Close { numbers, unshares })) => {
                let is_refused =
                    numbers.start() != numbers.end() && matches!(call.outcome, Outcome::Failed(_));
                if !is_refused {
                    thread.unshare(Shared {
                        descriptors: *unshares,
                        ..Shared::default()
                    });
                    thread.close(numbers);
                }
            }
            Some(Action::OnThread(ThreadAction::Spawn(shared))) => started.spawns = Some(*shared),
            Some(Action::OnFile(descriptor, action)) => {
                let thread = thread.clone();
                started.open = self.open_file(&thread, *descriptor);
                // A reader can have it before the call returns.
                let is_written =
                    !matches!(call.outcome, Outcome::Failed(_) | Outcome::Returned(0, _));
                let is_to_output = started.open.as_ref().is_some_and(|open| open.is_output);
                if is_written && is_to_output && matches!(action, FileAction::Write { .. }) {
                    self.ledger.acknowledge(&started.step);
                }
            }
            _ => {}
        }
        started
    }

    pub(super) fn apply(&mut self, started: Started, call: &Call, action: Action) {
        let id = started.step.thread;
        let Some(thread) = self.threads.get(&id).cloned() else {
            return;
        };
        if let Action::OnFile(descriptor, action) = action {
            if let (FileAction::Map { length, .. }, Outcome::Returned(start, _)) =
                (&action, call.outcome)
            {
                thread.map(start, *length, None);
            }
            if let Some((file, open)) = started.open.and_then(|open| Some((open.file?, open))) {
                let step = Step {
                    paths: vec![shown(&unescaped(descriptor.leads_to))],
                    ..started.step
                };
                self.apply_to_file(&thread, (file, &open), action, call, step);
            }
            return;
        }
        let Outcome::Returned(value, leads_to) = call.outcome else {
            if started.is_applied {
                self.ledger.doubt(Doubt::LostTrack(started.step.call));
            }
            return;
        };
        // A change counts from the end of its call, and a sync from its start.
        let step = Step {
            order: self.order,
            ..started.step.clone()
        };
        match action {
            Action::OnNames(_) if started.is_applied => {}
            Action::OnNames(action) => {
                self.in_some_order(|it| it.change_names(&thread, &action, step.clone()))
            }
            Action::Open(place, how) => {
                let how = Opening {
                    creates: how.creates && !started.is_applied,
                    ..how
                };
                let leads_to = unescaped(leads_to);
                thread.set(value as i32, None, false);
                self.in_some_order(|it| {
                    let open = it.open(&thread, &place, how, &leads_to, &step)?;
                    thread.set(value as i32, open, how.closes_on_exec);
                    Ok(())
                });
            }
            Action::Truncate(place, size) => self.in_some_order(|it| {
                let file = it.file(&thread, &place, true)?;
                let paths = Vec::from_iter(it.ledger.tree().watched_path(file));
                it.ledger.resize(
                    file,
                    size,
                    &Rc::new(Step {
                        paths,
                        ..step.clone()
                    }),
                );
                Ok(())
            }),
            Action::Touch(place) => {
                if let Ok(file) = self.file(&thread, &place, true) {
                    self.ledger.touch(file, false);
                }
            }
            Action::OnDescriptors(action) => {
                self.apply_to_descriptors(&thread, action, value as i32)
            }
            Action::OnThread(ThreadAction::Spawn(_)) => {
                let child = value as u32;
                if let Some(shared) = started.spawns {
                    self.silent.insert(child, thread.spawn(shared));
                    if !self.threads.contains_key(&child) {
                        self.ledger.begin_thread(child, id);
                    }
                }
            }
            Action::OnThread(action) => self.apply_to_thread(id, thread, action, value),
            Action::SyncEverything => {
                self.ledger
                    .sync_filesystem(None, &started.step, call.took_us)
            }
            Action::SyncMapping(addresses) => {
                for mapping in thread.mappings_within(&addresses) {
                    let step = Step {
                        paths: self.ledger.tree().watched_paths(mapping.file),
                        ..started.step.clone()
                    };
                    self.ledger.sync_mapped(
                        mapping.file,
                        &mapping.bytes_of_file(),
                        &step,
                        call.took_us,
                    );
                }
            }
            Action::Unprotect(addresses) => {
                for mapping in thread.mappings_within(&addresses) {
                    self.ledger.map_writable(mapping.file);
                }
            }
            Action::SetUpRing => self.ledger.doubt(Doubt::RingSetUp),
            Action::Submit => self.ledger.doubt(Doubt::Asynchronous(step.call)),
            Action::Unknown => self.ledger.doubt(Doubt::UnknownCall(step.call)),
            Action::OnFile(..) | Action::Nothing => {}
        }
    }

    fn apply_to_file(
        &mut self,
        thread: &Thread,
        (file, open): (FileId, &OpenFile),
        action: FileAction,
        call: &Call,
        start: Step,
    ) {
        let (ledger, took_us) = (&mut self.ledger, call.took_us);
        let value = match (call.outcome, &action) {
            (Outcome::Returned(value, _), _) => value,
            (Outcome::Failed(error), FileAction::Sync | FileAction::StartWriteback) => {
                let step = Step {
                    error: Some(error.to_owned()),
                    ..start
                };
                return ledger.fail_to_sync(file, &Rc::new(step), took_us);
            }
            // It never returned, or not with success, so the program cannot have relied on it.
            (_, FileAction::Write { .. } | FileAction::Resize(_) | FileAction::Allocate { .. }) => {
                return ledger.touch(file, true);
            }
            _ => return,
        };
        let end = |start: Step| {
            Rc::new(Step {
                order: self.order,
                ..start
            })
        };
        match action {
            FileAction::Write { .. } if value == 0 => {}
            FileAction::Write {
                offset,
                appends,
                syncs,
            } => {
                let write = Write {
                    flags: open.flags.get(),
                    offset: offset.unwrap_or(open.position.get()),
                    is_offset_exact: offset.is_some() || open.is_write_only,
                    length: value,
                    appends,
                    syncs,
                    took_us,
                };
                if let (Some(written), None) = (ledger.write(file, write, &end(start)), offset) {
                    open.position.set(written.end);
                }
            }
            FileAction::Overwrite => ledger.overwrite(file, &end(start)),
            FileAction::Resize(size) => ledger.resize(file, size, &end(start)),
            FileAction::Allocate {
                end: to,
                keeps_size,
            } => ledger.allocate(file, to, keeps_size, &end(start)),
            FileAction::Sync => ledger.sync(file, &start, took_us),
            FileAction::StartWriteback => ledger.fail_to_sync(file, &Rc::new(start), took_us),
            FileAction::SyncFilesystem => ledger.sync_filesystem(Some(file), &start, took_us),
            FileAction::Map {
                length,
                offset,
                is_writable,
            } => {
                thread.map(value, length, Some((file, offset)));
                if is_writable {
                    ledger.map_writable(file);
                }
            }
            FileAction::UnknownControl if ledger.tree().scope.judges(&start.paths[0]) => {
                ledger.doubt(Doubt::UnknownCall(format!("ioctl {}", call.arguments[1])));
            }
            FileAction::UnknownControl => {}
        }
    }

    fn apply_to_descriptors(&mut self, thread: &Thread, action: DescriptorAction, returned: i32) {
        match action {
            DescriptorAction::Close { .. } => {}
            DescriptorAction::SetCloseOnExec(numbers, closes) => {
                thread.set_close_on_exec(numbers, closes)
            }
            DescriptorAction::Duplicate { of, .. } if of.number == returned => {}
            DescriptorAction::Duplicate { of, closes_on_exec } => {
                thread.set(returned, self.open_file(thread, of), closes_on_exec);
            }
            DescriptorAction::SetFlags(number, new) => {
                // Linux ignores `O_SYNC` and `O_DSYNC` here.
                let changed = |old: OpenFlags| OpenFlags {
                    each_write: old.each_write,
                    ..new
                };
                if let Some(open) = thread.open_file(number) {
                    open.flags.update(|flags| flags.map(changed));
                }
            }
            DescriptorAction::Seek(number, position) => {
                if let Some((open, position)) = thread.open_file(number).zip(position) {
                    open.position.set(position);
                }
            }
        }
    }

    fn apply_to_thread(
        &mut self,
        id: u32,
        mut thread: Thread,
        action: ThreadAction,
        returned: u64,
    ) {
        match action {
            ThreadAction::Spawn(_) => {}
            ThreadAction::Unshare(parts) => thread.unshare(parts),
            ThreadAction::Exec => thread.exec(),
            ThreadAction::ChangeDirectory(place) => self.in_some_order(|it| {
                let working = it.file(&thread, &place, true)?;
                thread
                    .directories
                    .update(|old| Directories { working, ..old });
                Ok(())
            }),
            ThreadAction::ChangeRoot(place) => self.in_some_order(|it| {
                let root = it.file(&thread, &place, true)?;
                thread.directories.update(|old| Directories { root, ..old });
                Ok(())
            }),
            ThreadAction::MapPrivately(length) => thread.map(returned, length, None),
            ThreadAction::Remap { from, length } => {
                let old = thread
                    .mappings_within(&(from..from.saturating_add(1)))
                    .pop();
                thread.map(returned, length, old.map(|old| (old.file, old.offset)));
            }
        }
        self.threads.insert(id, thread);
    }

    /// Calls return in another order than they take effect. So if `apply` does not fit the names
    /// as they are, it is tried again after each call that is still under way.
    fn in_some_order(&mut self, apply: impl Fn(&mut Self) -> Result<(), Mismatch>) {
        let Err(Mismatch(path)) = apply(self) else {
            return;
        };
        for other in Vec::from_iter(self.under_way.keys().copied()) {
            if self.apply_ahead(other, &path).is_some() && apply(self).is_ok() {
                return;
            }
        }
        self.ledger.doubt(Doubt::LostTrack(path));
    }

    /// Records the change of names that a thread has begun, if it bears on `path` and can succeed.
    fn apply_ahead(&mut self, id: u32, path: &str) -> Option<()> {
        let started = self.under_way.get(&id).filter(|it| !it.is_applied)?;
        let (text, step) = (
            started.text.clone(),
            Step {
                order: self.order,
                ..started.step.clone()
            },
        );
        let thread = self.threads.get(&id)?.clone();
        let call = Call::parse(&text)?;
        let names = call
            .arguments
            .iter()
            .filter_map(|argument| string(argument));
        let mut last_names =
            names.map(|it| shown(it.rsplit(|&byte| byte == b'/').next().unwrap_or_default()));
        last_names
            .any(|name| path.split('/').any(|part| part == name))
            .then_some(())?;
        match action_of(&call)? {
            Action::OnNames(action) => self.change_names(&thread, &action, step).ok()?,
            Action::Open(place, how) if how.creates => {
                let entry = self.entry(&thread, &place).ok()?;
                self.ledger.make(entry, Kind::File, step).map(drop).ok()?;
            }
            _ => return None,
        }
        self.under_way.get_mut(&id)?.is_applied = true;
        Some(())
    }
}
