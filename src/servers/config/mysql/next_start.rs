//! What a running MySQL or MariaDB would be given at its next start. It cannot be asked that.

use std::path::{Path, PathBuf};

use super::help::{Asker, Help};
use super::instance::{Instance, Reader};
use super::option_files::OptionFiles;
use super::running::{self, Running};
use crate::measure::host::server_process::ServerProcess;
use crate::model::config::{Config, ConfigSyntax, Origin, REDO_LOG_ENABLED, Server, Unseen};
use crate::model::live::{Gap, Part, Snapshot};
use crate::servers::config::file::ConfigFile;
use crate::servers::config::messages;
use crate::servers::program::Program;
use crate::support::failure::{Failure, Result};
use crate::support::process;
use crate::sys::{self, child};

/// Takes it to be started by the same command. A container's program cannot be run from outside,
/// and PostgreSQL has told it already.
pub(crate) fn read_next_start(
    server: &'static Server,
    process: &ServerProcess,
    names: &[&str],
    snapshot: &mut Snapshot,
) {
    if server.syntax == ConfigSyntax::Postgres || process.files.is_of_a_container() {
        return;
    }
    let unseen = match read(server, process, names, snapshot) {
        Ok(mut config) if config.unseen.is_empty() => {
            snapshot.next_start = config.views.pop();
            return;
        }
        Ok(config) => config.unseen,
        Err(failure) => vec![Unseen::new(
            format!(
                "Its option files were not judged: {}.",
                failure.in_one_line()
            ),
            "Audit again as the server's user or as root. `syncprobe audit FILE` says more of a file.",
        )],
    };
    let gap = |it: Unseen| Gap::new(Part::NextStart, it.what, it.remedy);
    snapshot.gaps.extend(unseen.into_iter().map(gap));
}

fn read(
    server: &'static Server,
    process: &ServerProcess,
    names: &[&str],
    snapshot: &Snapshot,
) -> Result<Config> {
    let running = running::command_line_of(&process.dir).ok().flatten();
    let running = running.ok_or_else(|| Failure::broken("its command line cannot be read"))?;
    let program = program_of(server, process, &running, &snapshot.version)?;
    let asker = Asker::new(&program)?;
    let no_files = vec!["--no-defaults".into()];
    let built_in = asker.help(&no_files, &[])?;
    let files = option_files(&running, &built_in, snapshot)?;

    let suffix = running
        .option("defaults_group_suffix")
        .and_then(|it| it.value.as_deref());
    let suffix = suffix.unwrap_or_default().to_lowercase();
    let is_read = |group: &str| {
        let without_suffix = group.strip_suffix(&suffix).unwrap_or(group);
        (built_in.groups.iter()).any(|it| it == group || it == without_suffix)
    };
    let lines = files.lines.iter().filter(|line| is_read(&line.group));
    let in_files = lines.map(|line| line.option.clone());
    // The program gets only the options that matter, and so loads no plugin.
    let instance = Instance {
        group: None,
        files: no_files,
        options: in_files.chain(running.options).collect(),
    };
    // The server itself has told of the redo log.
    let names = Vec::from_iter(names.iter().copied().filter(|&it| it != REDO_LOG_ENABLED));
    let file = ConfigFile::named(files.roots.last().cloned().unwrap_or("its options".into()));
    let mut reader = Reader {
        file: &file,
        asker: &asker,
        names: &names,
        built_in: &built_in,
        files: &files,
        config: Config {
            unseen: files.unseen.clone(),
            ..Config::default()
        },
    };
    let data_dir = process.files.locate(&snapshot.directories[0].path);
    let data_dir =
        data_dir.map_err(|it| Failure::broken("cannot read its data directory").why(it))?;
    reader.add_views(&instance, reader.values(&instance)?, &data_dir)?;
    Ok(reader.config)
}

/// Whoever runs the server chose that program, so it is run as nobody else.
fn program_of(
    server: &'static Server,
    process: &ServerProcess,
    running: &Running,
    version: &str,
) -> Result<Program> {
    if !child::can_act_as_owner_of(&process.dir) {
        return Err(Failure::broken("the server runs as another user"));
    }
    // After an upgrade the link leads nowhere.
    let path = (process
        .dir
        .join("exe")
        .read_link()
        .ok()
        .and_then(process::find))
    .or_else(|| process::find_system_tool(running.program.to_str()?));
    let path = path.ok_or_else(|| Failure::broken("its program cannot be found"))?;
    // Root must have started one that the server's user cannot reach.
    let is_closed = path
        .ancestors()
        .any(|it| sys::is_closed_to_owner_of(it, &process.dir));
    let is_roots = is_closed && child::is_roots(&path);
    Ok(Program {
        server,
        version: version.to_owned(),
        path,
        run_as_owner_of: (!is_roots).then(|| process.dir.clone()),
    })
}

fn option_files(running: &Running, built_in: &Help, snapshot: &Snapshot) -> Result<OptionFiles> {
    let named = |option| running.option(option)?.value.as_deref().map(PathBuf::from);
    let (only, extra) = (named("defaults_file"), named("defaults_extra_file"));
    if let Some(lost) = only
        .iter()
        .chain(&extra)
        .find(|it| it.is_relative() || !it.exists())
    {
        let lost = messages::path(lost);
        return Err(Failure::broken(format!(
            "{lost} is relative, or out of reach"
        )));
    }
    let mut roots = match only {
        _ if running.option("no_defaults").is_some() => Vec::new(),
        Some(only) => vec![only],
        None => built_in.usual_files.iter().cloned().chain(extra).collect(),
    };
    roots.retain(|path| path.try_exists().unwrap_or(true));
    // Such as the one in the home directory of whoever started it.
    let usual = OptionFiles::starting_from(roots.clone());
    for (_, origin) in &snapshot.in_force.origins {
        if let Origin::Line(told) = origin
            && let Ok(file) = Path::new(told).canonicalize()
            && file.ends_with(".my.cnf")
            && !usual.files.contains(&file)
            && !roots.contains(&file)
        {
            roots.push(file);
        }
    }
    Ok(OptionFiles::starting_from(roots))
}
