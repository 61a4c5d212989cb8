//! The config file itself. It is looked at only to tell whose it is; the engine does the reading.

use std::path::{Path, PathBuf};

use super::program::Program;
use crate::model::config::Server;
use crate::support::failure::{Failure, Result};
use crate::support::file_kind::FileKind;
use crate::support::input;
use crate::support::units::MIB;

const MOST_BYTES: u64 = 16 * MIB;

pub(crate) struct ConfigFile {
    /// Absolute.
    pub(super) path: PathBuf,
    bytes: Vec<u8>,
}

impl ConfigFile {
    /// A directory stands for the `postgresql.conf` in it.
    pub fn open(typed: &Path) -> Result<Self> {
        let refuse =
            |why: &str| Failure::input(format!("cannot audit {}", typed.display())).why(why);
        let mut path = std::path::absolute(typed).map_err(|error| refuse(&error.to_string()))?;
        if path.join("postgresql.conf").exists() {
            path.push("postgresql.conf");
        }
        if typed == Path::new("-") || path.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(
                refuse("it is not a file, and the engine's program must open it by name")
                    .remedy("give the path of postgresql.conf or my.cnf"),
            );
        }
        let bytes = input::read_bytes(&path, "config file", MOST_BYTES)?;
        // MySQL would take such a file for an empty one.
        if bytes.contains(&0) {
            return Err(refuse(
                "it has zero bytes, so it is UTF-16 or is not text, and no server reads it",
            )
            .remedy("save it as UTF-8, without a byte-order mark"));
        }
        if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
            return Err(
                refuse("its lines end in CR alone, so a server takes it for one line")
                    .remedy("save it with LF or CRLF line ends"),
            );
        }
        let is_other = |kind: &FileKind| ![FileKind::Config, FileKind::Settings].contains(kind);
        if let Some(kind) = FileKind::of(&String::from_utf8_lossy(&bytes)).filter(is_other) {
            return Err(kind.in_place_of("a server's config", refuse("")));
        }
        Ok(ConfigFile { path, bytes })
    }

    pub(super) fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Of the PostgreSQL cluster that it lies in, or else that its path names, as on Debian.
    pub(super) fn cluster_version(&self) -> Option<String> {
        let stated = std::fs::read_to_string(self.dir().join("PG_VERSION")).ok();
        let in_path = || {
            let name = self.dir().parent()?.file_name()?.to_str()?;
            let is_debians = self.dir().ancestors().nth(2)?.ends_with("postgresql");
            (is_debians && name.parse::<u32>().is_ok()).then(|| name.to_owned())
        };
        stated.map(|text| text.trim().to_owned()).or_else(in_path)
    }

    /// MySQL and MariaDB share a syntax, so it may be either's.
    pub(super) fn likely_servers(&self) -> Result<Vec<Server>> {
        let text = String::from_utf8_lossy(&self.bytes).to_lowercase();
        let has_line = |starts: &[&str]| {
            let mut lines = text
                .lines()
                .map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
            lines.any(|line| starts.iter().any(|start| line.starts_with(start)))
        };
        let name = self.path.file_name().unwrap_or_default();
        let name = name.to_string_lossy().to_lowercase();
        let is_option_file = has_line(&["[mysqld", "[server]", "[client", "!include"]);
        if has_line(&["[mariadb", "[galera]"]) || name.contains("maria") {
            Ok(vec![Server::Mariadb])
        } else if is_option_file || name.contains(".cnf") || name == "my.ini" {
            Ok(vec![Server::Mysql, Server::Mariadb])
        } else if name.contains("postgres") || name.ends_with(".conf") {
            Ok(vec![Server::Postgres])
        } else {
            Err(Failure::input(format!(
                "cannot tell which engine reads {}",
                self.path.display()
            ))
            .why("its name does not end in .conf or .cnf, and it has no [mysqld] section")
            .remedy("give --for postgres, --for mysql or --for mariadb"))
        }
    }

    /// `why` must hold none of the file's values.
    pub(super) fn refused_by(&self, program: &Program, why: &str) -> Failure {
        let remedy = if self.bytes.starts_with("\u{feff}".as_bytes()) {
            "save it without its byte-order mark, which the server cannot read"
        } else {
            "mend that; or, if the file is for another version or engine, give --bindir or --for"
        };
        let (server, file) = (program.server.title(), self.path.display());
        Failure::input(format!(
            "{server} {} does not accept {file}",
            program.version
        ))
        .why(why)
        .remedy(remedy)
    }
}
