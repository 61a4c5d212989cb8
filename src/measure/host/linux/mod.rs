//! What Linux tells in `/proc` and `/sys`. Only files are read, so tests can bring their own.

mod attachment;
mod block;
mod journal;
mod loopback;
mod members;
pub(crate) mod mounts;
pub(crate) mod processors;
#[cfg(test)]
mod tests;
mod volumes;
mod walk;
mod write_limit;

use std::io::{self, Read};
use std::path::Path;

pub(crate) use block::{parse_statistics, statistics_path};

use super::RunTool;
use crate::model::record::Host;
use walk::Walk;

/// Room for some 100,000 mounts.
const LONGEST_TABLE: u64 = 32 << 20;

pub(super) fn describe(
    root: &Path,
    process: &str,
    run_tool: RunTool<'_>,
    dir: &Path,
    host: &mut Host,
) {
    let processor = read(&root.join("proc/cpuinfo"));
    let flags = processor.lines().find(|line| line.starts_with("flags"));
    host.virtual_machine = flags.map(|flags| flags.contains(" hypervisor"));

    let table = mount_table(root, process);
    let Some(mount) = mounts::holding(&table, dir) else {
        return;
    };
    let mut walk = Walk::new(root, &table, run_tool);
    let stack = walk.filesystem(mount);
    host.unread = walk.devices.unread();
    host.filesystem = mount.filesystem.clone();
    host.mount_point = mount.point.clone();
    host.mount_source = mount.source.clone();
    host.mount_options = stack.options.clone();
    host.write_limit = write_limit::of(root, &table, &stack);
    host.set_stack(stack);
}

/// `process` is a name in `/proc`.
pub(super) fn mount_table(root: &Path, process: &str) -> Vec<mounts::Mount> {
    mounts::parse(&read(&root.join("proc").join(process).join("mountinfo")))
}

/// Empty if the file cannot be read: such a fact is then unknown.
fn read(path: &Path) -> String {
    try_read(path).unwrap_or_default()
}

fn try_read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path)?;
    file.take(LONGEST_TABLE).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}
