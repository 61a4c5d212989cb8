//! The machine under a directory: its filesystem, its drives, and what works there.

mod counter;
mod data_directory;
mod file_view;
pub(crate) mod idle;
pub(crate) mod linux;
pub(crate) mod other_systems;
pub(crate) mod server_process;
pub(crate) mod trial;
mod zfs;

use std::env::consts::{ARCH, OS};
use std::path::Path;
use std::process::Command;

pub(crate) use counter::Counter;
pub(crate) use data_directory::{DataDirectory, links, links_within};
pub(crate) use file_view::FileView;

use crate::model::record::Host;
use crate::support::failure::{Failure, Result};
use crate::support::process;
use crate::sys;

/// How many layers deep a stack is followed, and how many layers in all. The rest is unseen.
const DEEPEST: usize = 24;
const MOST_LAYERS: usize = 4096;

/// Runs a system tool with these arguments, and gives its output if it succeeds.
type RunTool<'a> = &'a dyn Fn(&str, &[&str]) -> Option<String>;

/// The machine alone.
pub(crate) fn machine() -> Host {
    let (hostname, kernel) = sys::host_and_kernel();
    Host {
        os: OS.to_owned(),
        arch: ARCH.to_owned(),
        kernel,
        hostname,
        emulator: sys::emulator(),
        cpus: std::thread::available_parallelism().map_or(0, |cpus| cpus.get() as u32),
        ..Host::default()
    }
}

/// All that can be learnt without privilege and without writing. `dir` must be canonical.
pub(crate) fn describe(dir: &Path) -> Host {
    let mut host = describe_as_seen_by("self", dir);
    host.inside_engine = DataDirectory::owning(dir).map(|(engine, _)| engine.title().to_owned());
    host
}

/// `process` is a name in Linux's `/proc`.
fn describe_as_seen_by(process: &str, dir: &Path) -> Host {
    let mut host = machine();
    if host.system().facts().has_linux_kernel {
        linux::describe(Path::new("/"), process, &run_tool, dir, &mut host);
    } else {
        host.virtual_machine = sys::is_virtual_machine();
        other_systems::describe(&sys::describe_volume, &run_tool, dir, &mut host);
    }
    host.remove_secrets();
    host
}

/// Refuses to put `what` among the files of an engine that it would harm.
pub(crate) fn keep_out_of_data_directories(what: &str, place: &Path) -> Result<()> {
    let absolute = std::path::absolute(place).unwrap_or_else(|_| place.to_owned());
    let existing = absolute.ancestors().find_map(|it| it.canonicalize().ok());
    let owner = existing.as_deref().and_then(DataDirectory::owning);
    match owner.and_then(|(engine, dir)| Some((engine, dir, engine.harm_from_a_new_directory()?))) {
        None => Ok(()),
        Some((engine, dir, harm)) => Err(Failure::input(format!(
            "cannot keep {what} in {}",
            place.display()
        ))
        .why(format!(
            "{} is a data directory of {}, and {harm}",
            dir.display(),
            engine.title()
        ))
        .remedy("name a directory outside it")),
    }
}

fn run_tool(name: &str, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(process::find_system_tool(name)?);
    command.args(arguments);
    let ending = process::run(command).ok()?;
    (ending.status == Some(0)).then(|| ending.stdout.trim().to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_machine_and_the_volume_have_names() {
        let host = super::describe(&std::env::temp_dir().canonicalize().unwrap());
        assert!(![host.filesystem, host.mount_point, host.kernel].contains(&String::new()));
    }
}
