//! The files as one process sees them. In a container or a service's sandbox, a path can lead to
//! another volume than it does for us.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use super::linux::{self, mounts, mounts::Mount};
use crate::model::live::Files;
use crate::model::record::Host;
use crate::support::{input, units};
use crate::sys;

/// As in Linux.
const MOST_LINKS: usize = 40;
const LONGEST_FILE: u64 = 16 * units::MIB;

/// The default is our own. Paths that it takes and gives are that process's, unless it says otherwise.
#[derive(Default)]
pub(crate) struct FileView(Option<OtherMounts>);

struct OtherMounts {
    process: String,
    theirs: Vec<Mount>,
    ours: Vec<Mount>,
}

/// The filesystem that a canonical path is on, and the path within it.
fn place_in<'a>(table: &'a [Mount], path: &Path) -> Option<(&'a str, PathBuf)> {
    let mount = mounts::holding(table, path)?;
    let within = Path::new(&mount.root).join(path.strip_prefix(&mount.point).ok()?);
    Some((&mount.device, within))
}

impl OtherMounts {
    fn our_path(&self, path: &Path) -> Option<PathBuf> {
        let place = place_in(&self.theirs, path)?;
        let (device, within) = &place;
        let of_that_device = self.ours.iter().filter(|mount| mount.device == *device);
        let elsewhere = of_that_device.filter_map(|mount| {
            Some(Path::new(&mount.point).join(within.strip_prefix(&mount.root).ok()?))
        });
        // Another mount can lie over any of these.
        let mut candidates = [path.to_owned()].into_iter().chain(elsewhere);
        candidates.find(|candidate| place_in(&self.ours, candidate).as_ref() == Some(&place))
    }
}

impl FileView {
    pub(super) fn of_process(id: u32) -> Self {
        let process = id.to_string();
        let [theirs, ours] = [&process, "self"].map(|it| linux::mount_table(Path::new("/"), it));
        FileView((theirs != ours).then_some(OtherMounts {
            process,
            theirs,
            ours,
        }))
    }

    pub(super) fn has_the_mounts_of(&self, other: &FileView) -> bool {
        self.0.as_ref().map(|it| &it.theirs) == other.0.as_ref().map(|it| &it.theirs)
    }

    /// Whether its root directory is another than ours.
    pub fn is_of_a_container(&self) -> bool {
        let root = Path::new("/");
        self.our_path(root).is_none_or(|ours| ours != root)
    }

    /// Our own name for a canonical path, if its filesystem is mounted for us too.
    pub fn our_path(&self, path: &Path) -> Option<PathBuf> {
        (self.0.as_ref()).map_or(Some(path.to_owned()), |other| other.our_path(path))
    }

    /// By what path we can open a canonical one.
    pub fn reach(&self, path: &Path) -> PathBuf {
        let through_proc = |other: &OtherMounts| {
            let root = Path::new("/proc").join(&other.process).join("root");
            root.join(path.strip_prefix("/").unwrap_or(path))
        };
        let reached = self.our_path(path).or(self.0.as_ref().map(through_proc));
        reached.unwrap_or_default()
    }

    /// The canonical form of an absolute path.
    pub fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        if self.0.is_none() {
            return path.canonicalize();
        }
        let (mut done, mut rest, mut links) = (PathBuf::new(), path.to_owned(), 0);
        while let Some(first) = rest.components().next() {
            let mut after: PathBuf = rest.components().skip(1).collect();
            match first {
                Component::ParentDir => drop(done.pop()),
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => done.push(first),
                Component::Normal(name) => {
                    let ours = self.reach(&done.join(name));
                    if ours.symlink_metadata()?.is_symlink() {
                        (after, links) = (ours.read_link()?.join(after), links + 1);
                    } else {
                        done.push(name);
                    }
                }
            }
            if links > MOST_LINKS {
                return Err(io::Error::other("its links go round in a circle"));
            }
            rest = after;
        }
        Ok(done)
    }

    /// What the OS shows of the volume of a canonical directory.
    pub fn describe(&self, dir: &Path) -> Host {
        match (self.our_path(dir), &self.0) {
            (None, Some(other)) => super::describe_as_seen_by(&other.process, dir),
            (ours, _) => super::describe(ours.as_deref().unwrap_or(dir)),
        }
    }

    /// By what path we can open any absolute one.
    pub fn locate(&self, path: &Path) -> io::Result<PathBuf> {
        self.resolve(path).map(|path| self.reach(&path))
    }

    pub(super) fn text_of(&self, file: &Path) -> io::Result<String> {
        let file = self.locate(file)?;
        // Opening a pipe would wait for ever.
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let bytes = input::read_at_most(&file, LONGEST_FILE)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Files for FileView {
    fn read(&self, file: &Path) -> Result<String, String> {
        self.text_of(file).map_err(|error| error.to_string())
    }

    fn names_in(&self, dir: &Path) -> Result<Vec<String>, String> {
        let name =
            |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
        let names = self
            .locate(dir)
            .and_then(|dir| fs::read_dir(dir)?.map(name).collect());
        names.or_else(|error: io::Error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(Vec::new()),
            _ => Err(error.to_string()),
        })
    }

    fn last_change(&self, path: &Path) -> Result<f64, String> {
        let time = self.locate(path).and_then(|path| sys::last_change(&path));
        time.map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_containers_path_leads_to_the_same_files_or_to_none() {
        let other = OtherMounts {
            process: "7".to_owned(),
            theirs: mounts::parse(
                "20 19 0:50 / / rw - overlay overlay rw\n\
                 21 20 8:1 /volumes/db /data rw - ext4 /dev/sda1 rw\n\
                 22 20 0:51 / /srv rw - tmpfs tmpfs rw\n\
                 23 20 8:1 /hidden/wal /wal rw - ext4 /dev/sda1 rw",
            ),
            ours: mounts::parse(
                "1 0 8:0 / / rw - ext4 /dev/sda rw\n\
                 2 1 8:1 / /disk rw - ext4 /dev/sda1 rw\n\
                 3 2 0:9 / /disk/hidden rw - tmpfs tmpfs rw",
            ),
        };
        let ours = |path: &str| other.our_path(Path::new(path));
        assert_eq!(ours("/data/base"), Some("/disk/volumes/db/base".into()));
        assert_eq!(ours("/srv"), None);
        assert_eq!(ours("/wal"), None);
        assert!(FileView(Some(other)).is_of_a_container());
    }
}
