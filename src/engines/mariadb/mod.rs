//! MariaDB.

mod advice;

use super::common::{Engine, innodb};
use crate::model::config::{ConfigSyntax, Server};

const SERVER: Server = Server {
    title: "MariaDB",
    programs: &["mariadbd", "mysqld"],
    package: "mariadb-server",
    syntax: ConfigSyntax::OptionFile { is_mariadb: true },
};

pub(super) const ENGINE: Engine = Engine {
    name: innodb::MARIADB,
    aliases: &["maria"],
    title: SERVER.title,
    matrix: Some(include_str!("matrix.toml")),
    adviser: Some(advice::ADVISER),
    audit: Some(innodb::audit::rules(SERVER)),
    profile: None,
};
