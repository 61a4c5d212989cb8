//! MySQL and MariaDB: finding every server that can come of an option file.

mod data_dir;
mod help;
mod instance;
mod next_start;
mod option_files;
mod running;
mod script;
mod unknown_options;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::file::ConfigFile;
use super::messages;
use crate::model::config::{Config, Unseen};
use crate::servers::program::Program;
use crate::support::failure::Result;
use help::{Asker, Help};
use instance::{Instance, Reader};
pub(crate) use next_start::read_next_start;
use option_files::{Given, OptionFiles};
use running::Running;

/// How the groups of other programs start, where that is also how a server's do.
const OTHER_PROGRAMS: &[&str] = &[
    "mariadb-admin",
    "mariadb-backup",
    "mariadb-binlog",
    "mariadb-check",
    "mariadb-client",
    "mariadb-dump",
    "mariadb-import",
    "mariadb-show",
    "mariadb-slap",
    "mariadb-upgrade",
    "mysqld_multi",
    "mysqldump",
];

pub(super) fn read(file: &ConfigFile, program: &Program, names: &[&str]) -> Result<Config> {
    let asker = Asker::new(program)?;
    let built_in = asker.help(&["--no-defaults".into()], &[])?;
    let mut config = Config::default();
    let (files, is_the_usual) = whole_config(file, &built_in, &mut config);
    let only_these = asker.only(&files.roots)?;
    let mut reader = Reader {
        file,
        asker: &asker,
        names,
        built_in: &built_in,
        files: &files,
        config,
    };
    let in_groups = |is_wanted: &dyn Fn(&String) -> bool| -> Vec<Given> {
        let lines = files.lines.iter().filter(|line| is_wanted(&line.group));
        lines.map(|line| line.option.clone()).collect()
    };
    let common = in_groups(&|group| built_in.groups.contains(group));
    let mut instances = vec![Instance {
        group: None,
        files: vec![only_these.clone()],
        options: common.clone(),
    }];
    for (group, suffix) in files
        .groups
        .iter()
        .filter_map(|it| Some((it, suffix_of(it, &built_in)?)))
    {
        // mysqld_multi and mysqld_safe read their groups themselves, and have options of their own.
        let is_read_by_the_server = suffix.starts_with(['.', '@']);
        let by_suffix = is_read_by_the_server
            .then(|| OsString::from(format!("--defaults-group-suffix={suffix}")));
        let has_this_suffix = |other: &String| suffix_of(other, &built_in) == Some(suffix);
        if files.groups.iter().find(|other| has_this_suffix(other)) == Some(group) {
            instances.push(Instance {
                group: Some(messages::first_word(group)),
                files: [only_these.clone()].into_iter().chain(by_suffix).collect(),
                options: [common.clone(), in_groups(&has_this_suffix)].concat(),
            });
        }
    }
    let has_a_servers_group =
        instances.len() > 1 || files.groups.iter().any(|it| built_in.groups.contains(it));
    if !has_a_servers_group && !files.groups.is_empty() && !is_the_usual {
        reader.config.unseen.push(Unseen::new(
            format!(
                "The file has no group that {} reads, such as [mysqld].",
                program.server.title
            ),
            "Audit the file that has the server's options, or give --for its engine.",
        ));
    }

    let running = running::servers();
    for instance in &instances {
        let Some(data_dir) = reader.read(instance)? else {
            break;
        };
        let has_pid_file = || instance.pid_file(&data_dir).try_exists().unwrap_or(true);
        let is_this_one =
            |server: &&Running| runs(server, instance, &data_dir, &files.roots, is_the_usual);
        match &running {
            Ok(servers) => {
                for server in servers.iter().filter(is_this_one) {
                    reader.read(&instance.with(&server.options))?;
                }
            }
            Err(error) if has_pid_file() => reader.config.unseen.push(Unseen::new(
                format!("The running server's command line could not be read: {error}."),
                "Audit as root, or while the server is stopped.",
            )),
            Err(_) => {}
        }
    }
    let mut config = reader.config;
    config.notes.push(
        "No config shows what SET GLOBAL has changed, a table's own ENGINE, or the command line of \
         a server that is not running."
            .to_owned(),
    );
    Ok(config)
}

/// All the files that the server reads with this one, and whether they are those that it finds by
/// itself.
fn whole_config(file: &ConfigFile, built_in: &Help, config: &mut Config) -> (OptionFiles, bool) {
    let own = file.path.canonicalize().unwrap_or(file.path.clone());
    let mut usual = built_in.usual_files.clone();
    usual.retain(|path| path.try_exists().unwrap_or(true));
    let nearby = file
        .dir()
        .ancestors()
        .take(2)
        .map(|dir| vec![dir.join("my.cnf")]);
    let candidates = [usual.clone()]
        .into_iter()
        .chain(nearby)
        .map(OptionFiles::starting_from);
    let files = { candidates }.find(|whole| whole.files.contains(&own));
    let files = files.unwrap_or_else(|| OptionFiles::starting_from(vec![file.path.clone()]));
    if files.roots != [file.path.clone()] {
        let roots = Vec::from_iter(files.roots.iter().map(|it| it.display().to_string()));
        (config.notes).push(format!(
            "It is judged as a part of {}.",
            roots.join(" and ")
        ));
    }
    config.last_file = files.roots[files.roots.len() - 1].display().to_string();
    config.unseen.clone_from(&files.unseen);
    let is_the_usual = files.roots == usual;
    (files, is_the_usual)
}

/// What sets the group of a further instance apart from one that every server reads.
fn suffix_of<'a>(group: &'a str, built_in: &Help) -> Option<&'a str> {
    let is_for_another = built_in.groups.iter().any(|it| it == group)
        || OTHER_PROGRAMS.iter().any(|start| group.starts_with(start));
    let suffixes = built_in
        .groups
        .iter()
        .filter_map(|start| group.strip_prefix(start));
    let suffix = suffixes.min_by_key(|suffix| suffix.len())?;
    let is_a_version = (suffix.strip_prefix('-'))
        .is_some_and(|it| it.contains('.') && it.starts_with(|it: char| it.is_ascii_digit()));
    (!is_for_another && !is_a_version).then_some(suffix)
}

fn runs(
    server: &Running,
    instance: &Instance,
    data_dir: &Path,
    roots: &[PathBuf],
    is_the_usual: bool,
) -> bool {
    let value = |name| server.option(name).and_then(|it| it.value.as_deref());
    let is_same = |one: &Path, other: &Path| {
        one.canonicalize()
            .is_ok_and(|it| other.canonicalize().ok() == Some(it))
    };
    let reads_our_file = match value("defaults_file").or(value("defaults_extra_file")) {
        Some(named) => roots.iter().any(|root| is_same(root, Path::new(named))),
        None => is_the_usual && server.option("no_defaults").is_none(),
    };
    let has_our_group = match (value("defaults_group_suffix"), &instance.group) {
        (Some(suffix), Some(group)) => group.ends_with(&suffix.to_lowercase()),
        (suffix, group) => suffix.is_none() && group.is_none(),
    };
    let works_in = server
        .data_dir
        .as_deref()
        .or(value("datadir").map(Path::new));
    has_our_group && reads_our_file || works_in.is_some_and(|dir| is_same(dir, data_dir))
}
