//! Where cells keep their files, and what they share.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::fault::{Fault, watched};
use super::files::{self, AskToWrite, Payload};
use crate::Method;
use crate::model::workloads::commit::FileState;

pub(crate) struct WorkDir<'a> {
    /// Private, and removed with all that it holds.
    pub path: PathBuf,
    /// Asked before every write outside a slice.
    pub ask_to_write: AskToWrite<'a>,
    pub random: fastrand::Rng,
    /// A whole-file sync that works here, for use outside the clock.
    pub settling_sync: Method,
    payloads: Vec<Payload>,
    shared_payloads: Vec<Payload>,
    shared: BTreeMap<String, PathBuf>,
    names_given: u64,
}

impl<'a> WorkDir<'a> {
    pub fn new(
        path: PathBuf,
        ask_to_write: AskToWrite<'a>,
        settling_sync: Method,
        seed: u64,
    ) -> Self {
        WorkDir {
            path,
            ask_to_write,
            random: fastrand::Rng::with_seed(seed),
            settling_sync,
            payloads: Vec::new(),
            shared_payloads: Vec::new(),
            shared: BTreeMap::new(),
            names_given: 0,
        }
    }

    /// A path that has not been used, named so that a trace shows whose it is.
    pub fn new_path(&mut self, owner: &str) -> PathBuf {
        self.names_given += 1;
        self.path.join(format!("{owner}.{}", self.names_given))
    }

    /// A new file in `state`, synced.
    pub fn new_file(
        &mut self,
        owner: &str,
        state: FileState,
        length: u64,
    ) -> Result<PathBuf, Fault> {
        let path = self.new_path(owner);
        let file = files::create(&path)?;
        state.apply(&file, length, self.ask_to_write)?;
        self.settle_file(&file)?;
        drop(file);
        if state == FileState::KeepSize {
            files::check_space_is_reserved(&path, length)?;
        }
        Ok(path)
    }

    /// The path called `name`, which the first cell to ask builds.
    pub fn shared(
        &mut self,
        name: &str,
        build: impl FnOnce(&mut Self, &Path) -> Result<(), Fault>,
    ) -> Result<PathBuf, Fault> {
        if let Some(path) = self.shared.get(name) {
            return Ok(path.clone());
        }
        let path = self.new_path(name);
        build(self, &path)?;
        self.shared.insert(name.to_owned(), path.clone());
        Ok(path)
    }

    pub fn has_shared(&self, name: &str) -> bool {
        self.shared.contains_key(name)
    }

    /// One payload for each of `writers`, each good for writes of `size` bytes.
    pub fn payloads(&mut self, writers: usize, size: usize) -> &mut [Payload] {
        at_least(&mut self.payloads, writers, size, || {
            Payload::new(size, 1, &mut self.random)
        })
    }

    /// The same for writers that share one file, which takes less memory.
    pub fn shared_payloads(&mut self, writers: usize, size: usize) -> &mut [Payload] {
        at_least(&mut self.shared_payloads, writers, size, || {
            Payload::new(size, writers, &mut self.random)
        })
    }

    /// Fails if the run has been interrupted, or its time is up.
    pub fn check_for_stop(&self) -> Result<(), Fault> {
        (self.ask_to_write)(0)
    }

    pub fn settle_file(&self, file: &File) -> Result<(), Fault> {
        files::sync(file, self.settling_sync)
    }

    /// Makes new and removed names durable, where a directory can be synced.
    pub fn settle_dir(&self) -> Result<(), Fault> {
        files::sync_dir_if_possible(&self.path)
    }

    pub fn remove(&self, path: &Path) -> Result<(), Fault> {
        watched("unlink", || std::fs::remove_file(path))
    }
}

/// The first `count` of `payloads`, after adding to them and replacing any that is shorter than `size`.
fn at_least(
    payloads: &mut Vec<Payload>,
    count: usize,
    size: usize,
    mut new: impl FnMut() -> Payload,
) -> &mut [Payload] {
    payloads.resize_with(payloads.len().max(count), &mut new);
    for payload in payloads[..count]
        .iter_mut()
        .filter(|it| it.longest() < size)
    {
        *payload = new();
    }
    &mut payloads[..count]
}
