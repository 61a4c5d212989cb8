//! The rig on systems that cannot have one.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use super::{Behaviour, Filesystem, Order, Setup, Status};
use crate::support::failure::{Failure, Result};

fn needs_linux<T>() -> Result<T> {
    Err(Failure::input("cannot simulate a power cut here")
        .why("the model drive needs Linux, with FUSE and loop devices")
        .remedy("cut the real power with `syncprobe powercut write` and `verify`"))
}

pub(crate) struct MountOptions;

impl MountOptions {
    pub fn for_cuts(_: Filesystem, _: &str) -> Result<Self> {
        needs_linux()
    }

    pub fn ignored(&self) -> &[String] {
        &[]
    }
}

pub(crate) enum Rig {}

impl Rig {
    pub fn check(_: Filesystem) -> Result<()> {
        needs_linux()
    }

    pub fn start(_: Setup) -> Result<Rig> {
        needs_linux()
    }

    pub fn path(&self) -> &Path {
        match *self {}
    }

    pub fn make_open_dir(&self, _: &Path) -> Result<()> {
        match *self {}
    }

    pub fn order(&self, _: Order) -> Result<Status> {
        match *self {}
    }

    pub fn mount(&self, _: &MountOptions) -> io::Result<()> {
        match *self {}
    }

    pub fn first_mount(&self, _: &MountOptions) -> Result<()> {
        match *self {}
    }

    pub fn unmount(&self) -> Result<()> {
        match *self {}
    }
}

pub(crate) enum Processes {}

impl Processes {
    pub fn on(_: &Rig) -> Result<Self> {
        needs_linux()
    }

    pub fn shell(&self, _: &str) -> Command {
        match *self {}
    }

    pub fn reap_orphans(&self, _: Option<u32>) {
        match *self {}
    }

    pub fn kill_all(&self) {
        match *self {}
    }
}

pub(crate) fn guard_rig() -> Result<()> {
    needs_linux()
}

pub(crate) fn serve_drive(_: u64) -> Result<()> {
    needs_linux()
}

pub(crate) fn run_on_rig(_: Setup, _: Behaviour, _: &str, _: &[OsString]) -> Result<i32> {
    needs_linux()
}

pub(crate) fn control_rig(_: &Path, _: &[OsString]) -> Result<String> {
    needs_linux()
}
