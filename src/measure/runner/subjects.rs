//! What a run measures: files of our own, or a server too.

use super::follow_up::RestOfRun;
use crate::measure::fault::Fault;
use crate::measure::workloads::{self, Subject};
use crate::model::record::{Cell, Host};

/// It is dropped before the run's files are removed.
pub(crate) trait Subjects {
    fn of(&self, cell: &Cell, host: &Host) -> Result<Box<dyn Subject>, Fault>;

    /// Of the run's time. The follow-up also gets what the matrix leaves.
    fn share_for_follow_up(&self) -> f64 {
        0.0
    }

    /// After the matrix, in the first directory.
    fn follow_up(&self, _rest: &RestOfRun<'_>) -> Result<(), Fault> {
        Ok(())
    }
}

/// Those that a matrix file can name.
pub(crate) struct Workloads;

impl Subjects for Workloads {
    fn of(&self, cell: &Cell, host: &Host) -> Result<Box<dyn Subject>, Fault> {
        workloads::subject(cell, host)
    }
}
