//! The machine under a directory: its filesystem, its drives, and what works there.

mod counter;
mod engine;
pub(crate) mod linux;
pub(crate) mod trial;

use std::env::consts::{ARCH, OS};
use std::path::Path;
use std::process::{Command, Stdio};

pub(crate) use counter::{Counter, Counts};

use crate::record::Host;
use crate::sys;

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
    let mut host = machine();
    if matches!(OS, "linux" | "android") {
        linux::describe(Path::new("/"), dir, &mut host);
    }
    sys::describe_volume(dir, &mut host);
    if host.filesystem == "zfs" {
        host.zfs_sync = zfs_sync_property(dir);
    }
    host.inside_engine = engine::owning(dir).map(str::to_owned);
    host
}

fn zfs_sync_property(dir: &Path) -> Option<String> {
    // An ordinary user's PATH often lacks the sbin directories.
    let zfs = which::which("zfs").or_else(|_| which::which_in("zfs", Some("/usr/sbin:/sbin"), "/"));
    let output = Command::new(zfs.ok()?)
        .args(["get", "-H", "-o", "value", "sync"])
        .arg(dir)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let value = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    (output.status.success() && !value.is_empty()).then_some(value)
}
