//! A filesystem on a model drive, for one test. `syncprobe powercut rig --help` lists its flags
//! and the orders that it takes.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::common::{self, SYNCPROBE, time_limit};

pub struct Drive {
    rig: Child,
    /// The mount point, as commands from [`Drive::command`] see it.
    pub mnt: PathBuf,
    /// The loop device.
    pub dev: PathBuf,
    ctl: PathBuf,
}

/// Rigs take turns, since each slows the other's drive and shares the kernel's loop devices.
static ONLY_RIG: Mutex<()> = Mutex::new(());

thread_local! {
    static TURN: OnceCell<MutexGuard<'static, ()>> = const { OnceCell::new() };
}

/// Whether a model drive with this filesystem can be had. Says so when it cannot. If it can, no
/// other test has one until this test ends.
pub fn rig_available(filesystem: &str) -> bool {
    let has_device = |path: &str| common::available(path, Path::new(path).exists());
    let is_available = common::is_root()
        && has_device("/dev/fuse")
        && has_device("/dev/loop-control")
        && common::has_tool("nsenter")
        && common::has_tool(&format!("mkfs.{filesystem}"));
    if is_available {
        let wait = || ONLY_RIG.lock().unwrap_or_else(PoisonError::into_inner);
        TURN.with(|turn| _ = turn.get_or_init(|| time_limit::starting_after(wait)));
    }
    is_available
}

impl Drive {
    /// Starts a drive with flags such as `--lie --fs xfs`. `None` skips the test.
    pub fn start(flags: &str) -> Option<Drive> {
        let flags: Vec<&str> = flags.split_whitespace().collect();
        let filesystem = flags.iter().skip_while(|flag| **flag != "--fs").nth(1);
        if !rig_available(filesystem.unwrap_or(&"ext4")) {
            return None;
        }
        // The rig lasts as long as its standard input, so it ends with us however we end.
        let holder = r#"printf '%s\n' "$MNT" "$DEV" "$CTL"; exec cat"#;
        let mut rig = Command::new(SYNCPROBE)
            .args(["powercut", "rig"])
            .args(flags)
            .args(["--", "sh", "-c", holder])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(rig.stdout.take().unwrap()).lines();
        let mut path = || PathBuf::from(lines.next().expect("the rig did not start").unwrap());
        let (mnt, dev, ctl) = (path(), path(), path());
        Some(Drive { rig, mnt, dev, ctl })
    }

    /// A command that sees the drive at `mnt`. It starts in `/`, and its id is the program's own.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        let namespace = format!("--mount=/proc/{}/ns/mnt", self.rig.id());
        command.args([&namespace, "--"]).arg(program);
        command
            .env("MNT", &self.mnt)
            .env("DEV", &self.dev)
            .env("CTL", &self.ctl);
        command
    }

    pub fn syncprobe(&self) -> Command {
        self.command(SYNCPROBE)
    }

    /// Runs a script with `$MNT`, `$DEV`, `$CTL` and `$SYNCPROBE`.
    pub fn shell(&self, script: &str) -> Output {
        let mut shell = self.command("sh");
        shell.args(["-c", script]).env("SYNCPROBE", SYNCPROBE);
        shell.output().unwrap()
    }

    /// The mount point as the test itself can reach it.
    pub fn seen_from_outside(&self) -> PathBuf {
        format!("/proc/{}/root{}", self.rig.id(), self.mnt.display()).into()
    }

    /// What is on the filesystem beyond what `mkfs` put there.
    pub fn names(&self) -> Vec<String> {
        let mut names = common::names_in(&self.seen_from_outside());
        names.retain(|name| name != "lost+found");
        names
    }

    /// Gives an order such as `fail-after 20`, `hang` or `cut`.
    #[track_caller]
    pub fn order(&self, order: &str) -> String {
        let output = self
            .command(&self.ctl)
            .args(order.split(' '))
            .output()
            .unwrap();
        common::assert_exit(&output, 0);
        common::stdout(&output)
    }

    pub fn counter(&self, name: &str) -> u64 {
        self.order(&format!("stats {name}")).trim().parse().unwrap()
    }

    #[track_caller]
    pub fn wait_for(&self, counter: &str, at_least: u64) {
        wait_until(counter, || self.counter(counter) >= at_least);
    }
}

impl Drop for Drive {
    fn drop(&mut self) {
        // Waiting closes its standard input first.
        let _ = self.rig.wait();
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !happened() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
