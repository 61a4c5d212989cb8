//! What a server keeps in its data directory that bears on its settings.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::option_files::Given;
use crate::model::config::Origin;
use crate::servers::config::file::unless_absent;

pub(super) const STORED_BY_SQL: &str = "mysqld-auto.cnf";

/// What `SET PERSIST` stored, which is JSON.
pub(super) fn stored_by_sql(file: &Path) -> io::Result<Vec<Given>> {
    let mut stored = Vec::new();
    if let Some(bytes) = unless_absent(fs::read(file))?.filter(|bytes| !bytes.is_empty()) {
        // Its errors can quote a value.
        let json =
            serde_json::from_slice(&bytes).map_err(|_| io::Error::other("it is not JSON"))?;
        gather(&json, &mut stored);
    }
    Ok(stored)
}

/// Versions nest them differently, but each is `"name": {"Value": "…"}`.
fn gather(json: &Value, stored: &mut Vec<Given>) {
    for (name, inner) in json.as_object().into_iter().flatten() {
        let value = &inner["Value"];
        if value.is_null() {
            gather(inner, stored);
            continue;
        }
        stored.push(Given {
            key: format!("loose-{name}"),
            value: Some(
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
            ),
            origin: Origin::Sql,
        });
    }
}

/// Whether MySQL writes its redo log, by the header of the newest file. `None` if there is none.
pub(super) fn is_redo_log_enabled(log_dir: &Path) -> io::Result<Option<bool>> {
    /// `LOG_HEADER_FLAGS` and `LOG_HEADER_FLAG_NO_LOGGING` in the server's source.
    const LAST_BYTE_OF_FLAGS: usize = 51;
    const NO_LOGGING: u8 = 1;
    let mut numbered: Vec<(u64, PathBuf)> = Vec::new();
    for entry in unless_absent(log_dir.join("#innodb_redo").read_dir())?
        .into_iter()
        .flatten()
    {
        let entry = entry?;
        let number =
            (entry.file_name().to_str()).and_then(|it| it.strip_prefix("#ib_redo")?.parse().ok());
        numbered.extend(number.map(|number| (number, entry.path())));
    }
    // Before 8.0.30 there was one header, in this file.
    let newest = (numbered.into_iter().max()).map_or(log_dir.join("ib_logfile0"), |(_, path)| path);
    let Some(mut file) = unless_absent(File::open(newest))? else {
        return Ok(None);
    };
    let mut header = [0; LAST_BYTE_OF_FLAGS + 1];
    file.read_exact(&mut header)?;
    Ok(Some(header[LAST_BYTE_OF_FLAGS] & NO_LOGGING == 0))
}

/// The tables in which `INSTALL PLUGIN` and `INSTALL COMPONENT` name what they load, as text.
pub(super) fn plugin_tables(dir: &Path) -> io::Result<String> {
    let mut tables = String::new();
    for name in ["mysql/plugin.MAD", "mysql/plugin.MYD", "mysql.ibd"] {
        let bytes = unless_absent(fs::read(dir.join(name)))?.unwrap_or_default();
        tables.extend(
            bytes
                .into_iter()
                .filter(u8::is_ascii_graphic)
                .map(char::from),
        );
    }
    Ok(tables)
}
