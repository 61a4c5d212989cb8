//! Work that depends on what the matrix found, and so comes after it, within the same limits.

use std::time::Duration;

use super::directory::Directory;
use super::guide::Guide;
use super::progress::Progress;
use crate::measure::fault::Fault;
use crate::measure::work_dir::WorkDir;
use crate::model::record::Record;

/// What a follow-up may use.
pub(crate) struct RestOfRun<'a> {
    /// With the files of the last stage.
    pub work_dir: &'a WorkDir<'a>,
    pub guide: &'a dyn Guide,
    pub(super) directory: &'a Directory<'a>,
    pub(super) progress: &'a Progress,
}

impl RestOfRun<'_> {
    pub fn elapsed(&self) -> Duration {
        self.directory.budget.used().time
    }

    pub fn time_left(&self) -> Duration {
        let budget = &self.directory.budget;
        budget.until(budget.limit()).time
    }

    /// Fails unless the run may write so much more.
    pub fn ask_to_write(&self, bytes: u64) -> Result<(), Fault> {
        self.directory.budget.keep_reserve(0)?;
        self.directory.budget.spend(bytes)
    }

    /// Not yet judged.
    pub fn record_so_far(&self) -> Record {
        self.directory.ledger.lock().record_so_far()
    }

    /// What is entered here is kept however the run ends.
    pub fn enter(&self, change: impl FnOnce(&mut Record)) {
        change(&mut self.directory.ledger.lock().record);
    }

    pub fn show_progress(&self, what: &str, cells: usize, round: u32) {
        self.progress.round(self.elapsed(), what, cells, round);
    }
}
