//! Recognising a database engine's data directory.

use std::path::Path;

/// An engine, and names that together mark its directory.
const MARKS: &[(&str, &[&str])] = &[
    ("PostgreSQL", &["PG_VERSION"]),
    ("MySQL or MariaDB", &["ibdata1"]),
    ("RocksDB", &["CURRENT", "IDENTITY", "LOCK"]),
    ("etcd", &["member/wal"]),
    ("MongoDB", &["WiredTiger"]),
];

/// The engine whose data directory is `dir` or holds it.
pub(super) fn owning(dir: &Path) -> Option<&'static str> {
    dir.ancestors().find_map(engine_at)
}

pub(crate) fn is_data_directory(dir: &Path) -> bool {
    engine_at(dir).is_some()
}

fn engine_at(dir: &Path) -> Option<&'static str> {
    let marked = |names: &[&str]| names.iter().all(|name| dir.join(name).exists());
    MARKS
        .iter()
        .find(|(_, names)| marked(names))
        .map(|(engine, _)| *engine)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_directory_deep_inside_a_cluster_is_recognised() {
        let cluster = tempfile::tempdir().unwrap();
        let inside = cluster.path().join("pg_wal/x");
        assert_eq!(super::owning(&inside), None);
        std::fs::write(cluster.path().join("PG_VERSION"), "15").unwrap();
        assert_eq!(super::owning(&inside), Some("PostgreSQL"));
    }
}
