//! A database engine's data directory: knowing one, and finding what it keeps on other volumes.

use std::fs::{self, DirEntry};
use std::io::{
    self,
    ErrorKind::{NotADirectory, NotFound},
};
use std::path::{Path, PathBuf};

use super::FileView;
use crate::model::record::{Host, Link};
use crate::sys;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DataDirectory {
    Postgres,
    Mysql,
    Rocksdb,
    Etcd,
    Mongodb,
}

/// An engine, and names that together mark its directory.
const MARKS: &[(DataDirectory, &[&str])] = &[
    (DataDirectory::Postgres, &["PG_VERSION"]),
    (DataDirectory::Mysql, &["ibdata1"]),
    (DataDirectory::Mysql, &["mysql.ibd"]),
    (DataDirectory::Mysql, &["aria_log_control"]),
    (DataDirectory::Rocksdb, &["CURRENT", "IDENTITY", "LOCK"]),
    (DataDirectory::Etcd, &["member/wal"]),
    (DataDirectory::Etcd, &["member/snap"]),
    (DataDirectory::Mongodb, &["WiredTiger"]),
];

/// PostgreSQL rebuilds the others, such as `pg_stat_tmp`, which is often kept in memory.
const POSTGRES_DATA: &[&str] = &[
    "base",
    "global",
    "pg_clog",
    "pg_commit_ts",
    "pg_logical",
    "pg_multixact",
    "pg_replslot",
    "pg_tblspc",
    "pg_twophase",
    "pg_wal",
    "pg_xact",
    "pg_xlog",
];
/// How the names of files end that no commit depends on.
const NOT_DATA: &[&str] = &[
    "#innodb_temp",
    ".cnf",
    ".err",
    ".lock",
    ".pem",
    ".pid",
    ".sock",
    "diagnostic.data",
    "ibtmp1",
    "lost+found",
    "pgsql_tmp",
];

impl DataDirectory {
    pub fn at(dir: &Path) -> Option<DataDirectory> {
        DataDirectory::look_for_marks(dir).ok()?
    }

    fn look_for_marks(dir: &Path) -> io::Result<Option<DataDirectory>> {
        let is_there = |name: &&str| match dir.join(name).symlink_metadata() {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(false),
            outcome => outcome.map(|_| true),
        };
        for (engine, names) in MARKS {
            if names.iter().try_fold(true, |so_far, name| {
                Ok::<_, io::Error>(so_far && is_there(name)?)
            })? {
                return Ok(Some(*engine));
            }
        }
        Ok(None)
    }

    /// The data directory that is `dir` or holds it.
    pub fn owning(dir: &Path) -> Option<(DataDirectory, &Path)> {
        // Each of PostgreSQL's databases has a `PG_VERSION` too, so the outermost one counts.
        let marked = dir
            .ancestors()
            .filter_map(|it| Some((DataDirectory::at(it)?, it)));
        marked.last()
    }

    pub fn title(self) -> &'static str {
        match self {
            DataDirectory::Postgres => "PostgreSQL",
            DataDirectory::Mysql => "MySQL or MariaDB",
            DataDirectory::Rocksdb => "RocksDB",
            DataDirectory::Etcd => "etcd",
            DataDirectory::Mongodb => "MongoDB",
        }
    }

    /// What a directory of ours would do among this engine's files, if it would do anything.
    pub fn harm_from_a_new_directory(self) -> Option<&'static str> {
        match self {
            DataDirectory::Postgres => Some("backups would copy it, or fail on it"),
            DataDirectory::Mysql => Some("the server would take it for a database"),
            DataDirectory::Rocksdb | DataDirectory::Etcd | DataDirectory::Mongodb => None,
        }
    }

    fn keeps_commits_in(self, name: &str, is_at_the_top: bool) -> bool {
        match self {
            _ if NOT_DATA.iter().any(|ending| name.ends_with(ending)) => false,
            DataDirectory::Postgres => !is_at_the_top || POSTGRES_DATA.contains(&name),
            DataDirectory::Mysql => {
                !name.ends_with(".log") && !name.starts_with('.') && name != "tmp"
            }
            DataDirectory::Etcd => !is_at_the_top || name == "member",
            DataDirectory::Rocksdb | DataDirectory::Mongodb => !name.starts_with(['.', '_']),
        }
    }

    /// The name of the log, if the server has been told to keep it somewhere else than `dir`.
    fn absent_log(self, dir: &Path) -> Option<&'static str> {
        let has = |name: &str| dir.join(name).symlink_metadata().is_ok();
        let has_been_set_up = || !is_gone(&dir.join("mysql"));
        match self {
            DataDirectory::Mysql
                if has_been_set_up() && !has("ib_logfile0") && !has("#innodb_redo") =>
            {
                Some("the redo log (innodb_log_group_home_dir)")
            }
            DataDirectory::Etcd if !has("member/wal") => Some("the log (--wal-dir)"),
            _ => None,
        }
    }
}

/// One link for each other volume that the engine in `dir` commits to, and one for each place
/// that could not be followed. `dir` must be canonical, and `host` its description.
pub(crate) fn links(dir: &Path, host: &Host) -> Vec<Link> {
    let log = DataDirectory::at(dir).and_then(|engine| engine.absent_log(dir));
    let log = log.map(|log| Link::unfollowed(log, "it is not in the data directory"));
    log.into_iter()
        .chain(links_within(&FileView::default(), dir, host))
        .collect()
}

/// As [`links`], for a caller that knows where the config puts the log.
pub(crate) fn links_within(files: &FileView, dir: &Path, host: &Host) -> Vec<Link> {
    let engine = match DataDirectory::look_for_marks(&files.reach(dir)) {
        Ok(Some(engine)) => engine,
        Ok(None) => return Vec::new(),
        Err(error) => return vec![Link::unfollowed("any volume that it links to", error)],
    };
    let mut search = Search {
        engine,
        files,
        devices: Vec::from_iter(sys::device_of(&files.reach(dir)).ok()),
        volumes: vec![host.clone()],
        links: Vec::new(),
    };
    search.look_in(dir, "");
    search.links
}

struct Search<'a> {
    engine: DataDirectory,
    files: &'a FileView,
    /// Those met so far. A volume can have several, and comparing them is far cheaper.
    devices: Vec<u64>,
    volumes: Vec<Host>,
    links: Vec<Link>,
}

impl Search<'_> {
    /// `name` is that of `dir` within the data directory. Engines have links at two levels.
    fn look_in(&mut self, dir: &Path, name: &str) {
        let listed = fs::read_dir(self.files.reach(dir)).and_then(|entries| entries.collect());
        let mut entries: Vec<DirEntry> = listed.unwrap_or_else(|error| {
            let name = if name.is_empty() { "." } else { name };
            self.links.push(Link::unfollowed(name, error));
            Vec::new()
        });
        let is_at_the_top = name.is_empty();
        let own_name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
        entries.retain(|it| self.engine.keeps_commits_in(&own_name(it), is_at_the_top));
        entries.sort_by_cached_key(DirEntry::file_name);
        for entry in entries {
            let name = Path::new(name)
                .join(entry.file_name())
                .display()
                .to_string();
            match self.follow(dir, &entry, &name) {
                Ok(Some(inner)) if is_at_the_top => self.look_in(&inner, &name),
                Ok(_) => {}
                // A running server removes files as we look.
                Err(_) if is_gone(&entry.path()) => {}
                Err(error) => self.links.push(Link::unfollowed(&name, error)),
            }
        }
    }

    /// Notes the volume that `entry` leads to, and gives its full path if it is a directory.
    fn follow(&mut self, dir: &Path, entry: &DirEntry, name: &str) -> io::Result<Option<PathBuf>> {
        let target = match entry.file_type()?.is_file() {
            // MariaDB's link to a table that was made with DATA DIRECTORY.
            true if name.ends_with(".isl") => fs::read_to_string(entry.path())?.trim().into(),
            true => return Ok(None),
            false => dir.join(entry.file_name()),
        };
        let target = self.files.resolve(&target)?;
        let kind = self.files.reach(&target).metadata()?;
        let holder = match target.parent() {
            _ if kind.is_dir() => &target,
            Some(parent) if kind.is_file() => parent,
            _ => return Ok(None),
        };
        let device = sys::device_of(&self.files.reach(holder)).ok();
        if !device.is_some_and(|device| self.devices.contains(&device)) {
            self.devices.extend(device);
            let volume = self.files.describe(holder);
            if !self.volumes.iter().any(|it| it.is_same_volume(&volume)) {
                self.volumes.push(volume);
                self.links.push(Link::to(name, holder));
            }
        }
        Ok(kind.is_dir().then_some(target))
    }
}

fn is_gone(path: &Path) -> bool {
    (path.symlink_metadata()).is_err_and(|error| error.kind() == NotFound)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directory_deep_inside_a_cluster_is_recognised() {
        let cluster = tempfile::tempdir().unwrap();
        let inside = cluster.path().join("base/1");
        assert_eq!(DataDirectory::owning(&inside), None);
        fs::create_dir_all(&inside).unwrap();
        for dir in [cluster.path(), &inside] {
            fs::write(dir.join("PG_VERSION"), "15").unwrap();
        }
        let expected = (DataDirectory::Postgres, cluster.path());
        assert_eq!(DataDirectory::owning(&inside), Some(expected));
    }
}
