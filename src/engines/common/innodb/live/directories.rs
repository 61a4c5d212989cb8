//! The directories that commits depend on.

use std::path::{Path, PathBuf};

use super::script::{self, Row, answer, is_mysql_8_before};
use crate::model::config::View;
use crate::model::live::{Client, Gap, Part, Snapshot};
use crate::support::failure::Result;

const LOG_DIR: &str = "innodb_log_group_home_dir";
const DATA_HOME: &str = "innodb_data_home_dir";
const SYSTEM_FILES: &str = "innodb_data_file_path";
const BINARY_LOG: &str = "log_bin_basename";
const FOR_TABLES: &str = "innodb_directories";
pub(super) const VARIABLES: &[&str] = &["datadir", LOG_DIR, BINARY_LOG, SYSTEM_FILES, FOR_TABLES];
/// Each names a directory, or is empty or relative for one in `datadir`.
pub(super) const PLAIN: &[&str] = &[
    DATA_HOME,
    "innodb_undo_directory",
    "innodb_doublewrite_dir",
    "aria_log_dir_path",
    "binlog_directory",
];

/// `datadir` comes first. MariaDB's tables lie elsewhere only through links in that.
pub(super) fn enter(
    client: &mut dyn Client,
    told: &View,
    account: &str,
    snapshot: &mut Snapshot,
) -> Result<()> {
    let data = Path::new(told.value("datadir"));
    let holder = |file: PathBuf| file.parent().map(Path::to_owned).unwrap_or_default();
    snapshot.add_directory("datadir", data.to_owned(), false);
    snapshot.add_directory(LOG_DIR, data.join(told.value(LOG_DIR)), true);
    if told.value("log_bin") == "ON" {
        snapshot.add_directory(BINARY_LOG, holder(data.join(told.value(BINARY_LOG))), false);
    }
    for name in PLAIN {
        add_if_new(snapshot, name, data.join(told.value(name)));
    }
    let home = data.join(told.value(DATA_HOME));
    for file in told
        .value(SYSTEM_FILES)
        .split(';')
        .filter(|it| !it.is_empty())
    {
        add_if_new(snapshot, SYSTEM_FILES, holder(home.join(file)));
    }
    // From 8.0.21, a table can lie elsewhere only under one of those.
    if told.value(FOR_TABLES).is_empty() && !is_mysql_8_before(21, &snapshot.version) {
        return Ok(());
    }
    let Ok(rows) = answer(client, &script::of_tablespaces())? else {
        let grant = format!("GRANT PROCESS ON *.* TO {account};");
        snapshot.gaps.push(Gap::needing(
            Part::Storage,
            "where its tablespaces lie",
            [grant],
        ));
        return Ok(());
    };
    for row in rows {
        if let Row::Directory((path,)) = row {
            add_if_new(snapshot, "tablespace", data.join(path));
        }
    }
    Ok(())
}

fn add_if_new(snapshot: &mut Snapshot, name: &str, path: PathBuf) {
    if snapshot.directories.iter().all(|known| known.path != path) {
        let same_name = snapshot
            .directories
            .iter()
            .filter(|it| it.name.starts_with(name));
        let name = match same_name.count() {
            0 => name.to_owned(),
            earlier => format!("{name}:{}", earlier + 1),
        };
        snapshot.add_directory(name, path, false);
    }
}
