//! Changes that the calls do not show: those of other processes, and those behind a link.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use super::Files;
use crate::model::trace::Doubt;
use crate::sys::tracing::path_from_bytes;
use crate::trace::scope::{bytes_of, shown};
use crate::trace::strace::action::Kind;
use crate::trace::tree::{FileId, Node, Origin, ROOT, kind_of};

impl Files {
    /// Holds the watched directory, as it is now, against what the calls would leave.
    pub(super) fn unseen_changes(&mut self) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        let mut unchecked: Vec<(Option<FileId>, PathBuf)> =
            vec![(self.tree.watched(), self.tree.scope.dir().to_owned())];
        while let Some((id, path)) = unchecked.pop() {
            let name = shown(bytes_of(&path));
            if !self.tree.scope.judges(&name) {
                continue;
            }
            let facts = path.symlink_metadata().ok();
            if !self.is_as_expected(id, &path, facts.as_ref()) {
                doubts.push(Doubt::ChangedUnseen(name));
            } else if facts.is_some_and(|facts| facts.is_dir()) {
                match id
                    .and_then(|id| self.tree.node(id))
                    .map(|dir| children(dir, &path))
                {
                    Some(Ok(children)) => unchecked.extend(children),
                    _ => doubts.push(Doubt::ChangedUnseen(name)),
                }
            } else if id.is_some_and(|id| self.links_to_change_outside(id)) {
                doubts.push(Doubt::LinksOut(name));
            }
        }
        doubts
    }

    fn is_as_expected(&self, id: Option<FileId>, path: &Path, facts: Option<&Metadata>) -> bool {
        let node = id.and_then(|id| self.tree.node(id));
        let kind = facts.map(|facts| kind_of(path, facts));
        let (Some(id), Some(node), Some(facts)) = (id, node, facts) else {
            // Sockets and pipes hold no data, and of other places we know too little.
            let is_unknown = |node: &Node| {
                node.kind == Kind::Special || node.origin == Origin::Elsewhere && !node.is_listed
            };
            return node.is_none_or(is_unknown) && kind.is_none_or(|kind| kind == Kind::Special);
        };
        let touched = self.states.get(&id).filter(|state| state.is_touched);
        match (node.origin, touched) {
            (Origin::Elsewhere, _) => true,
            _ if kind.as_ref() != Some(&node.kind) => false,
            _ if node.kind != Kind::File => true,
            (_, Some(state)) => !state.contents.is_size_exact || state.contents.size == facts.len(),
            (Origin::Created, None) => facts.len() == 0,
            (Origin::Listed { size, modified, .. }, None) => {
                (size, modified) == (facts.len(), facts.modified().ok())
            }
        }
    }

    fn links_to_change_outside(&mut self, id: FileId) -> bool {
        let link = self
            .tree
            .node(id)
            .filter(|node| matches!(node.kind, Kind::Symlink(_)));
        let Some(entry) = link.and_then(|link| link.names.first().cloned()) else {
            return false;
        };
        let Some(target) = self.tree.resolve(ROOT, entry.dir, &entry.name, true) else {
            return false;
        };
        self.tree
            .with_descendants(target)
            .into_iter()
            .any(|(id, _)| {
                let is_changed = self
                    .states
                    .get(&id)
                    .is_some_and(|it| it.history.is_changed || it.history.is_mapped_writable);
                is_changed && self.tree.watched_paths(id).is_empty()
            })
    }
}

/// All that is expected in a directory, and all that is there.
fn children(dir: &Node, path: &Path) -> io::Result<Vec<(Option<FileId>, PathBuf)>> {
    let mut names = BTreeSet::from_iter(dir.children.keys().cloned());
    if dir.is_listed {
        for found in path.read_dir()? {
            names.insert(bytes_of(Path::new(&found?.file_name())).to_vec());
        }
    }
    let child = |name: Vec<u8>| {
        (
            dir.children.get(&name).copied(),
            path.join(path_from_bytes(&name)),
        )
    };
    Ok(names.into_iter().map(child).collect())
}
