//! Starting other programs on the rig, and ending all that they started in turn.

use std::fs;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{Rig, failed};
use crate::support::failure::{Failure, Result};
use crate::sys::mounting::{self, Signal};

const POLL: Duration = Duration::from_millis(5);
const LONGEST_KILLING: Duration = Duration::from_secs(5);

/// Whatever runs in the rig's mount namespace, daemons included. None outlives this, or us.
pub(crate) struct Processes {
    namespace: PathBuf,
    /// Kills the rest when its standard input closes, as it does if we are killed.
    guard: Child,
    drive: u32,
}

impl Processes {
    pub fn on(rig: &Rig) -> Result<Self> {
        let start_guard = || -> io::Result<Child> {
            let mut guard = Command::new(std::env::current_exe()?)
                .args(["powercut", "rig", "--guard"])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .process_group(0)
                .spawn()?;
            if let Some(input) = &mut guard.stdin {
                write!(input, "{}", rig.namespace.display())?;
            }
            Ok(guard)
        };
        mounting::adopt_orphans().map_err(failed("take charge of daemons"))?;
        Ok(Processes {
            drive: rig.server.process.id(),
            namespace: rig.namespace.clone(),
            guard: start_guard().map_err(failed("start the process that cleans up"))?,
        })
    }

    /// Runs `script` apart from the terminal's signals, and from earlier scripts' shared memory.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]).process_group(0);
        mounting::give_own_shared_memory(&mut command);
        command
    }

    /// Process 1 may be slow to do it, and a server takes the zombie that its lock file names for
    /// a rival. `running` is a child that is still to be waited for.
    pub fn reap_orphans(&self, running: Option<u32>) {
        let ours = [self.guard.id(), self.drive].into_iter().chain(running);
        mounting::reap_children_except(&Vec::from_iter(ours));
    }

    pub fn kill_all(&self) {
        let killed = kill_all_in(&self.namespace, &[std::process::id(), self.guard.id()]);
        let deadline = Instant::now() + LONGEST_KILLING;
        let is_listed = |id: &u32| Path::new(&format!("/proc/{id}")).exists();
        loop {
            self.reap_orphans(None);
            if !killed.iter().any(is_listed) || Instant::now() > deadline {
                return;
            }
            std::thread::sleep(POLL);
        }
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.kill_all();
        let _ = self.guard.kill();
        let _ = self.guard.wait();
    }
}

/// What the guard does. Its owner names the namespace, so that nothing is killed by accident.
pub(crate) fn guard_rig() -> Result<()> {
    let named = PathBuf::from(io::read_to_string(io::stdin()).unwrap_or_default());
    if !is_in(&named, std::process::id()) || is_in(&named, 1) {
        return Err(Failure::input("this is not a rig's namespace"));
    }
    kill_all_in(&named, &[std::process::id()]);
    Ok(())
}

fn is_in(namespace: &Path, process: u32) -> bool {
    fs::read_link(format!("/proc/{process}/ns/mnt")).is_ok_and(|its| its == namespace)
}

/// Gives the processes that it killed.
pub(super) fn kill_all_in(namespace: &Path, spared: &[u32]) -> Vec<u32> {
    let (mut killed, deadline) = (Vec::new(), Instant::now() + LONGEST_KILLING);
    loop {
        let living: Vec<u32> = (fs::read_dir("/proc").into_iter().flatten().flatten())
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .filter(|&id| !spared.contains(&id) && is_in(namespace, id))
            .collect();
        if living.is_empty() || Instant::now() > deadline {
            return killed;
        }
        for &id in &living {
            mounting::signal(id, Signal::KILL);
        }
        killed.extend(living);
        std::thread::sleep(POLL);
    }
}
