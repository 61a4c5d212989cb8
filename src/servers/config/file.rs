//! The config file itself. It is looked at only to tell whose it is; the engine does the reading.

use std::io;
use std::path::{Path, PathBuf};

use crate::model::config::{ConfigSyntax, Server};
use crate::servers::program::Program;
use crate::support::failure::{Failure, Result};
use crate::support::file_kind::FileKind;
use crate::support::input;
use crate::support::units::MIB;

const MOST_BYTES: u64 = 16 * MIB;

pub(crate) struct ConfigFile {
    /// Absolute.
    pub(super) path: PathBuf,
    bytes: Vec<u8>,
    /// Why there are no bytes, if it is there and we may not read it.
    pub(super) unread: Option<io::Error>,
}

/// `None` for what is not there, which is an answer. Any other error is none.
pub(super) fn unless_absent<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl ConfigFile {
    /// A directory stands for the `postgresql.conf` in it.
    pub fn open(typed: &Path) -> Result<Self> {
        let refuse =
            |why: &str| Failure::input(format!("cannot audit {}", typed.display())).why(why);
        let mut path = std::path::absolute(typed).map_err(|error| refuse(&error.to_string()))?;
        if path.is_dir() && path.join("postgresql.conf").try_exists().unwrap_or(true) {
            path.push("postgresql.conf");
        }
        if typed == Path::new("-") || path.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(
                refuse("it is not a file, and the engine's program must open it by name")
                    .remedy("give the path of postgresql.conf or my.cnf"),
            );
        }
        let unread = std::fs::File::open(&path).err();
        if unread
            .as_ref()
            .is_some_and(|it| it.kind() == io::ErrorKind::PermissionDenied)
        {
            let bytes = Vec::new();
            return Ok(ConfigFile {
                path,
                bytes,
                unread,
            });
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
        Ok(ConfigFile {
            path,
            bytes,
            unread: None,
        })
    }

    /// One that is only named in messages.
    pub(super) fn named(path: PathBuf) -> Self {
        ConfigFile {
            path,
            bytes: Vec::new(),
            unread: None,
        }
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

    /// In lower case.
    pub(super) fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().to_lowercase()
    }

    /// `starts` are in lower case.
    pub(super) fn has_line(&self, starts: &[&str]) -> bool {
        let text = String::from_utf8_lossy(&self.bytes).to_lowercase();
        let mut lines = text
            .lines()
            .map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
        lines.any(|line| starts.iter().any(|start| line.starts_with(start)))
    }

    /// MySQL and MariaDB share a syntax, so it may be either's.
    pub(super) fn likely_servers(&self, known: &[&'static Server]) -> Result<Vec<&'static Server>> {
        let those = |is_it: fn(&&Server) -> bool| Ok(known.iter().copied().filter(is_it).collect());
        let (name, has_line) = (self.name(), |starts| self.has_line(starts));
        let is_option_file = has_line(&["[mysqld", "[server]", "[client", "!include"]);
        if has_line(&["[mariadb", "[galera]"]) || name.contains("maria") {
            those(|it| it.is_mariadb())
        } else if is_option_file || name.contains(".cnf") || name == "my.ini" {
            those(|it| matches!(it.syntax, ConfigSyntax::OptionFile { .. }))
        } else if name.contains("postgres") || name.ends_with(".conf") {
            those(|it| it.syntax == ConfigSyntax::Postgres)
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
        let (server, file) = (program.server.title, self.path.display());
        Failure::input(format!(
            "{server} {} does not accept {file}",
            program.version
        ))
        .why(why)
        .remedy(remedy)
    }
}
