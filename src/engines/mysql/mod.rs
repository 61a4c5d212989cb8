//! MySQL.

mod advice;

use super::common::{Engine, innodb};
use crate::model::config::{ConfigSyntax, Server};

const SERVER: Server = Server {
    title: "MySQL",
    programs: &["mysqld"],
    package: "mysql-server",
    syntax: ConfigSyntax::OptionFile { is_mariadb: false },
};

pub(super) const ENGINE: Engine = Engine {
    name: innodb::MYSQL,
    aliases: &[],
    title: SERVER.title,
    matrix: Some(include_str!("matrix.toml")),
    adviser: Some(advice::ADVISER),
    audit: Some(innodb::audit::rules(SERVER)),
    profile: None,
};
