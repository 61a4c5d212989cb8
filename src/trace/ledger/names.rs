//! What a power cut could take of one directory's names.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::unsynced::Unsynced;
use crate::model::trace::{Change, Finding, Step};

#[derive(Default)]
pub(super) struct Names {
    pub unsynced: BTreeMap<Vec<u8>, Unsynced>,
    /// The names that the program has made, and that may yet turn out to be scratch files.
    new: BTreeMap<Vec<u8>, Stored>,
    /// Names that were given before the data was synced. That counts only if they are final.
    pub too_early: BTreeMap<Vec<u8>, Finding>,
}

/// How a new name has become durable, which shows whether the program relies on it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stored {
    Not,
    /// A sync of the directory took it along with other names.
    InPassing,
    /// It was all that a sync of the directory had to store, or all was synced.
    OnPurpose,
}

impl Names {
    pub fn add(&mut self, name: &[u8], replaces: bool, change: Change, step: &Rc<Step>) {
        let earlier = self.unsynced.remove(name);
        if earlier.is_none() && !replaces {
            self.new.insert(name.to_vec(), Stored::Not);
        }
        self.unsynced
            .insert(name.to_vec(), Unsynced::after(earlier, change, step));
    }

    /// Without a `step`, the name leaves nothing to sync.
    pub fn remove(&mut self, name: &[u8], step: Option<&Rc<Step>>) {
        self.new.remove(name);
        let earlier = self.unsynced.remove(name);
        if let Some(step) = step {
            self.unsynced.insert(
                name.to_vec(),
                Unsynced::after(earlier, Change::Removed, step),
            );
        }
    }

    /// `None` for a name that is no scratch file's, such as one that was there from the start.
    pub fn stored(&self, name: &[u8]) -> Option<Stored> {
        self.new.get(name).copied()
    }

    /// The name has taken the place of one that is no scratch file's.
    pub fn rule_out_scratch(&mut self, name: &[u8]) {
        self.new.remove(name);
    }

    pub fn sync(&mut self, sync: &Step, is_of_all_files: bool) {
        let how = match is_of_all_files || self.unsynced.len() == 1 {
            true => Stored::OnPurpose,
            false => Stored::InPassing,
        };
        for (name, unsynced) in std::mem::take(&mut self.unsynced) {
            match (unsynced.left_by(sync), self.new.get_mut(&name)) {
                (Some(left), _) => drop(self.unsynced.insert(name, left)),
                (None, Some(stored)) => *stored = how.max(*stored),
                (None, None) => {}
            }
        }
    }
}
