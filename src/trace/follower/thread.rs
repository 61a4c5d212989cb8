//! What the kernel keeps for a thread: its descriptors, directories and shared mappings.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use crate::sys::tracing::OpenFlags;
use crate::trace::strace::action::Shared;
use crate::trace::tree::{FileId, ROOT};

/// One opening of a file, which several descriptors and processes can share.
#[derive(Default)]
pub(super) struct OpenFile {
    /// `None` for a pipe, a terminal and the like.
    pub file: Option<FileId>,
    /// It leads to the standard output that the command was given.
    pub is_output: bool,
    /// `None` if the opening was not seen.
    pub flags: Cell<Option<OpenFlags>>,
    pub position: Cell<u64>,
    pub is_write_only: bool,
}

#[derive(Clone)]
struct Slot {
    open: Rc<OpenFile>,
    closes_on_exec: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Directories {
    pub working: FileId,
    pub root: FileId,
}

/// A shared view of a file in memory.
#[derive(Clone)]
pub(super) struct Mapping {
    pub addresses: Range<u64>,
    pub file: FileId,
    /// In the file, of the first address.
    pub offset: u64,
}

#[derive(Clone)]
pub(super) struct Thread {
    descriptors: Rc<RefCell<BTreeMap<i32, Slot>>>,
    pub directories: Rc<Cell<Directories>>,
    /// `munmap` is not traced, so one stays until its addresses are used again.
    mappings: Rc<RefCell<Vec<Mapping>>>,
}

impl Thread {
    pub fn new(working: FileId) -> Self {
        Thread {
            descriptors: Rc::default(),
            directories: Rc::new(Cell::new(Directories {
                working,
                root: ROOT,
            })),
            mappings: Rc::default(),
        }
    }

    /// A thread with this one's state where that is `shared`, and a copy of the rest.
    pub fn spawn(&self, shared: Shared) -> Thread {
        fn part<T: Clone>(own: &Rc<T>, is_shared: bool) -> Rc<T> {
            if is_shared {
                own.clone()
            } else {
                Rc::new(T::clone(own))
            }
        }
        Thread {
            descriptors: part(&self.descriptors, shared.descriptors),
            directories: part(&self.directories, shared.directories),
            mappings: part(&self.mappings, shared.memory),
        }
    }

    pub fn unshare(&mut self, parts: Shared) {
        *self = self.spawn(Shared {
            descriptors: !parts.descriptors,
            directories: !parts.directories,
            memory: true,
        });
    }

    pub fn exec(&mut self) {
        self.unshare(Shared {
            descriptors: true,
            ..Shared::default()
        });
        self.descriptors
            .borrow_mut()
            .retain(|_, slot| !slot.closes_on_exec);
        self.mappings = Rc::default();
    }

    pub fn open_file(&self, number: i32) -> Option<Rc<OpenFile>> {
        Some(self.descriptors.borrow().get(&number)?.open.clone())
    }

    /// With `None`, the descriptor stands for nothing that we follow.
    pub fn set(&self, number: i32, open: Option<Rc<OpenFile>>, closes_on_exec: bool) {
        let mut descriptors = self.descriptors.borrow_mut();
        match open {
            Some(open) => descriptors.insert(
                number,
                Slot {
                    open,
                    closes_on_exec,
                },
            ),
            None => descriptors.remove(&number),
        };
    }

    pub fn close(&self, numbers: &RangeInclusive<i32>) {
        match numbers.start() == numbers.end() {
            true => self.set(*numbers.start(), None, false),
            false => self
                .descriptors
                .borrow_mut()
                .retain(|number, _| !numbers.contains(number)),
        }
    }

    pub fn set_close_on_exec(&self, numbers: RangeInclusive<i32>, closes: bool) {
        if !numbers.is_empty() {
            let mut descriptors = self.descriptors.borrow_mut();
            descriptors
                .range_mut(numbers)
                .for_each(|(_, slot)| slot.closes_on_exec = closes);
        }
    }

    /// `view` is a file and an offset in it, or `None` for private memory.
    pub fn map(&self, start: u64, length: u64, view: Option<(FileId, u64)>) {
        let addresses = start..start.saturating_add(length);
        let mut mappings = self.mappings.borrow_mut();
        let covered = Vec::from_iter(mappings.extract_if(.., |it| it.within(&addresses).is_some()));
        for old in covered {
            let around = [0..addresses.start, addresses.end..u64::MAX];
            mappings.extend(around.iter().filter_map(|side| old.within(side)));
        }
        mappings.extend(view.map(|(file, offset)| Mapping {
            addresses,
            file,
            offset,
        }));
    }

    pub fn mappings_within(&self, addresses: &Range<u64>) -> Vec<Mapping> {
        self.mappings
            .borrow()
            .iter()
            .filter_map(|it| it.within(addresses))
            .collect()
    }
}

impl Mapping {
    fn within(&self, addresses: &Range<u64>) -> Option<Mapping> {
        let part = self.addresses.start.max(addresses.start)..self.addresses.end.min(addresses.end);
        (!part.is_empty()).then(|| Mapping {
            offset: self
                .offset
                .saturating_add(part.start - self.addresses.start),
            addresses: part,
            file: self.file,
        })
    }

    pub fn bytes_of_file(&self) -> Range<u64> {
        self.offset
            ..self
                .offset
                .saturating_add(self.addresses.end - self.addresses.start)
    }
}
