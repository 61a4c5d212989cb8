//! Which file each name stands for at this point of the trace.
//!
//! The watched directory is listed before the program starts, so all of it is known. Anything
//! else is looked up when a call first names it, since a file can be moved or linked in from there.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::SystemTime;

use super::scope::{Scope, bytes_of, shown};
use super::strace::action::Kind;
use crate::support::failure::{Failure, Result};
use crate::support::units;
use crate::sys::tracing::{self, Inode};

const MOST_FILES: usize = 1_000_000;
/// As in Linux.
const MOST_SYMLINKS: u32 = 40;

/// A file's identity, whatever its names. None is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct FileId(u64);

pub(super) const ROOT: FileId = FileId(0);

/// A name in a directory, whether or not a file has it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    pub dir: FileId,
    pub name: Vec<u8>,
}

pub(super) struct Node {
    pub kind: Kind,
    pub origin: Origin,
    pub device: u64,
    pub names: Vec<Entry>,
    pub children: BTreeMap<Vec<u8>, FileId>,
    /// Whether `children` is all that the directory holds.
    pub is_listed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// It was in the watched directory at the start.
    Listed {
        size: u64,
        allocated_bytes: u64,
        modified: Option<SystemTime>,
    },
    Created,
    /// It was seen only after the program had used it.
    Elsewhere,
}

pub(super) struct Tree {
    pub scope: Scope,
    nodes: HashMap<FileId, Node>,
    last_id: u64,
    /// The files that have several names, by device and inode number.
    linked: HashMap<(u64, u64), FileId>,
}

impl Node {
    fn new(kind: Kind, origin: Origin, device: u64) -> Self {
        Node {
            kind,
            origin,
            device,
            names: Vec::new(),
            children: BTreeMap::new(),
            is_listed: origin == Origin::Created,
        }
    }
}

pub(super) fn kind_of(path: &Path, facts: &Metadata) -> Kind {
    match facts.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Directory,
        kind if kind.is_symlink() => {
            Kind::Symlink(bytes_of(&path.read_link().unwrap_or_default()).to_vec())
        }
        _ => Kind::Special,
    }
}

impl Tree {
    /// Lists all that is under the directory now.
    pub fn survey(scope: Scope) -> Result<Self> {
        let dir = scope.dir().to_owned();
        let device = fs::metadata("/").map_or(0, |root| tracing::inode(&root).device);
        let mut tree = Tree {
            scope,
            nodes: HashMap::from([(ROOT, Node::new(Kind::Directory, Origin::Elsewhere, device))]),
            last_id: 0,
            linked: HashMap::new(),
        };
        let mut unlisted = Vec::from_iter(tree.watched().map(|id| (id, dir.clone())));
        while let Some((id, path)) = unlisted.pop() {
            let Ok(listing) = path.read_dir() else {
                continue;
            };
            for found in listing.flatten() {
                let Ok(facts) = found.metadata() else {
                    continue;
                };
                let name = bytes_of(Path::new(&found.file_name())).to_vec();
                let origin = Origin::Listed {
                    size: facts.len(),
                    allocated_bytes: tracing::inode(&facts).allocated_bytes,
                    modified: facts.modified().ok(),
                };
                let child = tree.add_found(Entry { dir: id, name }, &found.path(), &facts, origin);
                unlisted.extend(facts.is_dir().then(|| (child, found.path())));
                if tree.nodes.len() > MOST_FILES {
                    return Err(Failure::input(format!("cannot watch {}", dir.display()))
                        .why(format!(
                            "it holds more than the limit of {} files",
                            units::count(MOST_FILES as u64)
                        ))
                        .remedy("name only the directory that the program keeps its data in"));
                }
            }
            tree.nodes.entry(id).and_modify(|dir| dir.is_listed = true);
        }
        Ok(tree)
    }

    /// For calls that are only made up: as if the watched directory were there, and empty.
    #[cfg(any(test, fuzzing))]
    pub fn made_up(scope: Scope) -> Result<Self> {
        let mut tree = Tree::survey(scope)?;
        if let Some(dir) = tree.watched().and_then(|id| tree.nodes.get_mut(&id)) {
            (dir.kind, dir.is_listed) = (Kind::Directory, true);
        }
        Ok(tree)
    }

    /// What is at the watched directory's path now. The program may have replaced it.
    pub fn watched(&mut self) -> Option<FileId> {
        let dir = bytes_of(self.scope.dir()).to_vec();
        self.resolve(ROOT, ROOT, &dir, true)
    }

    pub fn node(&self, id: FileId) -> Option<&Node> {
        self.nodes.get(&id)
    }

    pub fn is(&self, id: FileId, kind: &Kind) -> bool {
        self.node(id).is_some_and(|node| node.kind == *kind)
    }

    /// A file that has no name yet, on the device of `dir`.
    pub fn add(&mut self, kind: Kind, origin: Origin, dir: FileId) -> FileId {
        let device = self.node(dir).map_or(0, |dir| dir.device);
        self.last_id += 1;
        self.nodes
            .insert(FileId(self.last_id), Node::new(kind, origin, device));
        FileId(self.last_id)
    }

    fn add_found(&mut self, entry: Entry, path: &Path, facts: &Metadata, origin: Origin) -> FileId {
        let Inode {
            device,
            number,
            links,
            ..
        } = tracing::inode(facts);
        let known = self.linked.get(&(device, number)).copied();
        let id = (known.filter(|id| self.nodes.contains_key(id)))
            .unwrap_or_else(|| self.add(kind_of(path, facts), origin, entry.dir));
        if facts.is_dir() {
            // On an overlay, only directories tell which filesystem they are on.
            self.nodes.entry(id).and_modify(|dir| dir.device = device);
        } else if links > 1 {
            self.linked.insert((device, number), id);
        }
        self.attach(entry, id);
        id
    }

    /// Gives the file that had the name before.
    pub fn attach(&mut self, entry: Entry, id: FileId) -> Option<FileId> {
        let replaced = self.detach(&entry);
        self.nodes
            .get_mut(&entry.dir)?
            .children
            .insert(entry.name.clone(), id);
        self.nodes.get_mut(&id)?.names.push(entry);
        replaced
    }

    pub fn detach(&mut self, entry: &Entry) -> Option<FileId> {
        let id = self
            .nodes
            .get_mut(&entry.dir)?
            .children
            .remove(&entry.name)?;
        self.nodes.get_mut(&id)?.names.retain(|name| name != entry);
        Some(id)
    }

    /// Drops a file that has no name left, and says whether it has.
    pub fn drop_if_unnamed(&mut self, id: FileId) -> bool {
        self.node(id).is_some_and(|node| node.names.is_empty()) && self.nodes.remove(&id).is_some()
    }

    /// The file that is known to have this name.
    pub fn at(&self, entry: &Entry) -> Option<FileId> {
        self.node(entry.dir)?.children.get(&entry.name).copied()
    }

    /// Whether [`Tree::at`] is the whole truth. Others may change what we do not watch.
    pub fn is_certain_of(&self, entry: &Entry) -> bool {
        self.node(entry.dir).is_some_and(|dir| dir.is_listed)
            && self.scope.judges(&self.path_at(entry))
    }

    /// The file that a call has found under this name. `None` if there cannot have been one.
    pub fn find(&mut self, entry: &Entry) -> Option<FileId> {
        if self.at(entry).is_some() || self.is_certain_of(entry) {
            return self.at(entry);
        }
        let path = tracing::path_from_bytes(&self.bytes_at(entry)?);
        Some(match path.symlink_metadata() {
            Ok(facts) => self.add_found(entry.clone(), &path, &facts, Origin::Elsewhere),
            // It has gone since.
            Err(_) => {
                let id = self.add(Kind::File, Origin::Elsewhere, entry.dir);
                self.attach(entry.clone(), id);
                id
            }
        })
    }

    /// As the kernel would, for a process whose root directory is `root`.
    pub fn resolve(
        &mut self,
        root: FileId,
        start: FileId,
        path: &[u8],
        follows: bool,
    ) -> Option<FileId> {
        let (mut at, mut symlinks) = (start, 0);
        let mut ahead = components(path);
        while let Some(name) = ahead.pop() {
            at = match &name[..] {
                b"/" => root,
                b"." => at,
                b".." if at == root || at == ROOT => at,
                b".." => self.node(at)?.names.first()?.dir,
                _ => {
                    let dir = self.as_directory(at)?;
                    let next = self.find(&Entry { dir, name })?;
                    match &self.node(next)?.kind {
                        Kind::Symlink(target) if follows || !ahead.is_empty() => {
                            symlinks = Some(symlinks + 1).filter(|&it| it <= MOST_SYMLINKS)?;
                            ahead.extend(components(target));
                            at
                        }
                        _ => next,
                    }
                }
            };
        }
        Some(at)
    }

    /// The last name of `path`, in the directory that the rest leads to.
    pub fn resolve_entry(&mut self, root: FileId, start: FileId, path: &[u8]) -> Option<Entry> {
        let path = &path[..=path.iter().rposition(|&byte| byte != b'/')?];
        let name_start = path
            .iter()
            .rposition(|&byte| byte == b'/')
            .map_or(0, |slash| slash + 1);
        let (dir, name) = path.split_at(name_start);
        let dir = self.resolve(root, start, dir, true)?;
        Some(Entry {
            dir: self.as_directory(dir)?,
            name: name.to_vec(),
        })
    }

    /// What had gone before it could be looked at is taken for a file, until a path leads through it.
    fn as_directory(&mut self, id: FileId) -> Option<FileId> {
        let node = self.nodes.get_mut(&id)?;
        if node.origin == Origin::Elsewhere && node.kind == Kind::File && node.names.len() == 1 {
            node.kind = Kind::Directory;
        }
        (node.kind == Kind::Directory).then_some(id)
    }

    fn bytes_at(&self, entry: &Entry) -> Option<Vec<u8>> {
        let mut names = vec![&entry.name[..]];
        let mut dir = entry.dir;
        while dir != ROOT {
            let above = self.node(dir)?.names.first()?;
            names.push(&above.name);
            dir = above.dir;
        }
        names.push(b"");
        names.reverse();
        Some(names.join(&b'/'))
    }

    /// Empty if its directory has gone.
    pub fn path_at(&self, entry: &Entry) -> String {
        shown(&self.bytes_at(entry).unwrap_or_default())
    }

    /// The file's paths under the watched directory, those that are judged first.
    pub fn watched_paths(&self, id: FileId) -> Vec<String> {
        let names = self.node(id).into_iter().flat_map(|node| &node.names);
        let paths = names.map(|entry| self.path_at(entry));
        let mut paths = Vec::from_iter(paths.filter(|path| self.scope.contains(path)));
        paths.sort_by_key(|path| !self.scope.judges(path));
        paths
    }

    /// The one of those that the file is reported under.
    pub fn watched_path(&self, id: FileId) -> Option<String> {
        self.watched_paths(id).into_iter().next()
    }

    /// A file and all that is known to be under it, each with its path from there, such as `/a/b`.
    pub fn with_descendants(&self, id: FileId) -> Vec<(FileId, String)> {
        let mut all = vec![(id, String::new())];
        let mut next = 0;
        while let Some((id, path)) = all.get(next).cloned() {
            let children = self.node(id).into_iter().flat_map(|node| &node.children);
            all.extend(children.map(|(name, &child)| (child, format!("{path}/{}", shown(name)))));
            next += 1;
        }
        all
    }

    /// Whether `dir` is `id`, or under it.
    pub fn is_within(&self, dir: FileId, id: FileId) -> bool {
        let above = |dir: &FileId| Some(self.node(*dir)?.names.first()?.dir);
        std::iter::successors(Some(dir), above).any(|dir| dir == id)
    }
}

/// The last first. An absolute path starts with one named `/`.
fn components(path: &[u8]) -> Vec<Vec<u8>> {
    let names = path
        .rsplit(|&byte| byte == b'/')
        .filter(|name| !name.is_empty());
    names
        .chain(path.starts_with(b"/").then_some(&b"/"[..]))
        .map(<[u8]>::to_vec)
        .collect()
}
