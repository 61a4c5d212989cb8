//! The command lines of the servers that are running on this machine.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::option_files::Given;
use crate::model::config::Origin;
use crate::support::process;

/// With one of these the program only answers a question, as it does for us.
const NOT_SERVING: [&str; 4] = ["help", "validate_config", "version", "print_defaults"];

pub(super) struct Running {
    /// As it was typed.
    pub program: PathBuf,
    pub options: Vec<Given>,
    /// A server's working directory, if we may see it.
    pub data_dir: Option<PathBuf>,
}

impl Running {
    fn of(arguments: &[&str], data_dir: Option<PathBuf>) -> Option<Running> {
        let program = Path::new(arguments.first()?).file_stem()?.to_str()?;
        let mut options: Vec<Given> = Vec::new();
        for argument in &arguments[1..] {
            match (argument.strip_prefix("--"), options.last_mut()) {
                (Some(option), _) => options.push(Given {
                    key: option.split('=').next()?.to_owned(),
                    value: option.split_once('=').map(|(_, value)| value.to_owned()),
                    origin: Origin::CommandLine,
                }),
                // `--name value`.
                (None, Some(last)) if !argument.starts_with('-') && !argument.is_empty() => {
                    last.value.get_or_insert((*argument).to_owned());
                }
                (None, _) => {}
            }
        }
        let is_serving = !options
            .iter()
            .any(|it| NOT_SERVING.contains(&it.name().as_str()));
        let is_server = ["mysqld", "mariadbd", "mysqld-debug"].contains(&program);
        (is_server && is_serving).then_some(Running {
            program: arguments[0].into(),
            options,
            data_dir,
        })
    }

    pub fn option(&self, name: &str) -> Option<&Given> {
        self.options.iter().rfind(|option| option.name() == name)
    }
}

pub(super) fn servers() -> io::Result<Vec<Running>> {
    if !Path::new("/proc/self/status").try_exists()?
        || !Path::new("/proc/self/cmdline").try_exists()?
    {
        let mut ps = Command::new("ps");
        ps.args(["-A", "-ww", "-o", "args="]);
        let text = process::run(ps)?.stdout;
        let server = |line: &str| Running::of(&Vec::from_iter(line.split_whitespace()), None);
        return Ok(text.lines().filter_map(server).collect());
    }
    let mut servers = Vec::new();
    for entry in fs::read_dir("/proc")? {
        let process = entry?.path();
        let is_numbered = process
            .file_name()
            .and_then(|it| it.to_str()?.parse::<u32>().ok())
            .is_some();
        match is_numbered.then(|| server_at(&process)) {
            Some(Ok(server)) => servers.extend(server),
            // It may have ended meanwhile.
            Some(Err(error)) if process.exists() => return Err(error),
            _ => {}
        }
    }
    Ok(servers)
}

/// `process` is a directory in `/proc`.
pub(super) fn command_line_of(process: &Path) -> io::Result<Option<Running>> {
    let line = String::from_utf8_lossy(&fs::read(process.join("cmdline"))?).into_owned();
    let arguments: Vec<&str> = line.split('\0').collect();
    Ok(Running::of(
        &arguments,
        process.join("cwd").read_link().ok(),
    ))
}

fn server_at(process: &Path) -> io::Result<Option<Running>> {
    let Some(server) = command_line_of(process)? else {
        return Ok(None);
    };
    // One in a container has another number there, and its paths are not ours.
    let status = fs::read_to_string(process.join("status"))?;
    let mut numbers = status
        .lines()
        .filter_map(|line| line.strip_prefix("NSpid:"));
    let is_in_a_container = numbers.any(|it| it.split_whitespace().count() > 1);
    Ok((!is_in_a_container).then_some(server))
}
