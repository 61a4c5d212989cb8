//! One cut: the writer runs on a fresh filesystem, the power goes, and the verifier looks.

use std::process::Command;
use std::time::Duration;

use super::plan::{Moment, Program};
use super::script::{self, Script};
use crate::model::cuts::Verification;
use crate::powercut::rig::{Behaviour, MountOptions, Order, Processes, Rig, Setup};
use crate::support::failure::{Failure, Result};
use crate::support::units::GIB;
use crate::support::watchdog;

/// The drive is in memory, and takes only what is written to it.
const DRIVE_SIZE: u64 = 2 * GIB;
/// A program that acknowledges before it syncs needs a moment to print that.
const TIME_TO_PRINT: Duration = Duration::from_millis(20);
const LINES_FOR_THE_CONTROL: usize = 20;
const LONGEST_CONTROL: Duration = Duration::from_secs(2);

pub(super) struct Cutter<'a> {
    program: &'a Program,
    options: MountOptions,
    // Dropped first, since the mounts cannot go while anything uses them.
    processes: Processes,
    rig: Rig,
}

impl<'a> Cutter<'a> {
    /// Makes the filesystem that every cut starts from.
    pub fn new(program: &'a Program) -> Result<Self> {
        let options = MountOptions::for_cuts(program.filesystem, "")?;
        let setup = Setup {
            filesystem: program.filesystem,
            size: DRIVE_SIZE,
            sector_size: 512,
            rotational: None,
        };
        let rig = watchdog::during("setting up the model drive", || Rig::start(setup))?;
        let cutter = Cutter {
            program,
            options,
            processes: Processes::on(&rig)?,
            rig,
        };
        cutter.prepare()?;
        Ok(cutter)
    }

    fn prepare(&self) -> Result<()> {
        self.rig.first_mount(&self.options)?;
        self.rig.make_open_dir(&self.dir())?;
        if let Some(text) = &self.program.setup {
            let mut setup =
                Script::reading(&self.processes, "--setup", self.shell(text), Vec::new())?;
            let status = setup.wait(self.program.timeout)?;
            if !status.success() {
                let failure = setup.failure(format!("--setup failed, with {status}"));
                return Err(failure.remedy("try it by hand, with DIR set to an empty directory"));
            }
        }
        self.unmount()?;
        self.rig.order(Order::Persist)?;
        self.rig.order(Order::Save).map(drop)
    }

    /// Below the mount point, whose `lost+found` would keep a server from starting.
    fn dir(&self) -> std::path::PathBuf {
        self.rig.path().join("data")
    }

    fn shell(&self, text: &str) -> Command {
        let mut command = self.processes.shell(text);
        command.env("DIR", self.dir());
        command
    }

    pub fn cut(&self, moment: Moment) -> Result<Verification> {
        let mut writer = self.start_writer(false)?;
        // While the drive holds a flush it stores nothing, so all that is printed until the cut
        // counts as acknowledged before it.
        let after = moment.flushes;
        self.rig.order(Order::Hang { after })?;
        let is_held = |_: &Script| Ok(self.rig.order(Order::Report)?.hung_flushes > 0);
        let outcome = writer.run_until(moment.latest, is_held).and_then(|_| {
            writer.run_until(TIME_TO_PRINT, |_| Ok(false))?;
            self.cut_now(&writer, moment.cache_seed)
        });
        self.rig.order(Order::Release)?;
        self.verify(writer, outcome?)
    }

    /// A cut on a drive that ignores flushes. If it can, it lets the first acknowledgement
    /// through, so that the verifier must do more than find a file.
    pub fn cut_a_lying_drive(&self) -> Result<Verification> {
        let mut writer = self.start_writer(false)?;
        self.set_lying(true)?;
        let before = writer.lines_acknowledged();
        let has_enough =
            |it: &Script| Ok(it.lines_acknowledged() >= before + LINES_FOR_THE_CONTROL);
        writer.run_until(LONGEST_CONTROL, has_enough)?;
        // One commit may have been under way when the lying began.
        if writer.lines_acknowledged() <= before + 1 {
            drop(writer);
            self.unmount()?;
            writer = self.start_writer(true)?;
        }
        let acknowledged = self.cut_now(&writer, None)?;
        self.verify(writer, acknowledged)
    }

    /// The writer is killed, but the filesystem and the drive keep all that they were given.
    pub fn kill_without_a_cut(&self) -> Result<Verification> {
        let writer = self.start_writer(false)?;
        let acknowledged = writer.acknowledged();
        self.verify(writer, acknowledged)
    }

    /// Returns once it has printed a line.
    fn start_writer(&self, drive_lies: bool) -> Result<Script<'_>> {
        self.rig.order(Order::Restore)?;
        watchdog::during("mount", || self.rig.first_mount(&self.options))?;
        self.set_lying(drive_lies)?;
        let mut writer = Script::writer(&self.processes, self.shell(&self.program.write))?;
        let timeout = self.program.timeout;
        if writer.run_until(timeout, |it| Ok(it.lines_acknowledged() > 0))? {
            return Ok(writer);
        }
        let timeout = humantime::format_duration(timeout);
        Err(writer
            .failure(format!("--write has printed no line in {timeout}"))
            .remedy("print a line after each commit and flush standard output, or raise --timeout"))
    }

    fn set_lying(&self, lie: bool) -> Result<()> {
        let behaviour = Behaviour {
            lie,
            ..Behaviour::default()
        };
        self.rig.order(Order::Behave(behaviour)).map(drop)
    }

    /// Gives what was acknowledged, which is read first so that none of it came after the cut.
    fn cut_now(&self, writer: &Script, seed: Option<u64>) -> Result<Vec<u8>> {
        let acknowledged = writer.acknowledged();
        self.rig.order(Order::QuietCut { after: 0, seed })?;
        Ok(acknowledged)
    }

    fn verify(&self, writer: Script, acknowledged: Vec<u8>) -> Result<Verification> {
        drop(writer);
        self.unmount()?;
        self.set_lying(false)?;
        self.rig.order(Order::PowerOn)?;
        watchdog::during("mount", || self.rig.mount(&self.options)).map_err(|error| {
            Failure::broken("the filesystem does not mount after the cut")
                .why(error)
                .remedy("`dmesg | tail` says why; your program is not the cause")
        })?;
        let lines = script::count_lines(&acknowledged);
        let command = self.shell(&self.program.verify);
        let mut verifier = Script::reading(&self.processes, "--verify", command, acknowledged)?;
        let status = verifier.wait(self.program.timeout)?;
        self.unmount()?;
        // Had the drive's process died, that would have looked like loss.
        self.rig.order(Order::Report)?;
        Ok(Verification {
            acknowledged: lines,
            passed: status.success(),
            status: status.code(),
            output: verifier.messages(),
        })
    }

    fn unmount(&self) -> Result<()> {
        self.processes.kill_all();
        watchdog::during("umount", || self.rig.unmount())
    }
}
