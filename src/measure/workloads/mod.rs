//! What is measured: one file for each workload.

mod commit;
mod copy;
mod read;
mod replace;
mod segment;
mod timing;

pub(crate) use timing::{Lap, Quota, Timed};

use crate::measure::fault::Fault;
use crate::measure::work_dir::WorkDir;
use crate::model::record::{Cell, Host};
use crate::model::workloads::{self as model, Workload};

/// One cell, ready to be measured a slice at a time. Only [`Subject::slice`] is on the clock.
pub(crate) trait Subject {
    fn requirements(&self) -> Requirements;

    /// Creates the cell's files. Called again to renew them if [`Requirements::renewable`].
    fn prepare(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault>;

    /// Gets ready for a slice, and may lower its quota.
    fn ready(&mut self, _site: &mut WorkDir<'_>, _quota: &mut Quota) -> Result<(), Fault> {
        Ok(())
    }

    /// The untimed first operation of a slice. One part of it may do, and then it says of how many.
    fn lead_in(&mut self, work_dir: &mut WorkDir<'_>, once: Quota) -> Result<(Timed, u64), Fault> {
        Ok((self.slice(work_dir, once)?, 1))
    }

    fn slice(&mut self, work_dir: &mut WorkDir<'_>, quota: Quota) -> Result<Timed, Fault>;

    /// Checks the slice's work and cleans up after it, so that the next cell does not pay.
    fn settle(&mut self, _site: &mut WorkDir<'_>) -> Result<(), Fault> {
        Ok(())
    }
}

/// What the runner needs to know of a cell before it runs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Requirements {
    /// The calls of one operation, for the record.
    pub calls: String,
    /// The call to blame if a slice hangs.
    pub waits_in: &'static str,
    /// The parts that an operation is timed in; at most four.
    pub phases: Vec<&'static str>,
    pub notes: Vec<String>,
    /// The most disk space that the cell holds.
    pub space: u64,
    /// Files that it holds together with every cell that gives the same name.
    pub shared_space: Option<(String, u64)>,
    /// What [`Subject::prepare`] writes.
    pub bytes_to_prepare: u64,
    pub bytes_per_op: u64,
    /// The fewest operations that make a slice.
    pub least_ops: u64,
    /// Whether the first operation after a pause is unlike those that follow it.
    pub needs_untimed_first_op: bool,
    /// Whether each operation does the same work, so that a few stand for all.
    pub has_uniform_ops: bool,
    /// Whether its rounds take the processors in turn. Only for a cell that starts no threads.
    pub takes_each_processor: bool,
    /// Whether it keeps the same blocks until it is prepared again.
    pub renewable: bool,
}

/// The subject that measures `cell`, or why none can. With no trials in `host`, only what is
/// wrong on every machine of this platform is found.
pub(crate) fn subject(cell: &Cell, host: &Host) -> Result<Box<dyn Subject>, Fault> {
    subject_if_known(cell, host).unwrap_or_else(|| {
        let described = cell.workload.descriptor().describe(&cell.params);
        Err(Fault::unsupported(format!(
            "this release cannot measure {} ({described})",
            cell.workload
        )))
    })
}

fn subject_if_known(cell: &Cell, host: &Host) -> Option<Result<Box<dyn Subject>, Fault>> {
    fn boxed(subject: impl Subject + 'static) -> Box<dyn Subject> {
        Box::new(subject)
    }
    let params = &cell.params;
    Some(match cell.workload.known()? {
        Workload::Commit => commit::subject(model::commit::Values::of(params)?, host).map(boxed),
        Workload::Segment => segment::subject(model::segment::Values::of(params)?, host).map(boxed),
        Workload::Copy => copy::subject(model::copy::Values::of(params)?, host).map(boxed),
        Workload::Read => read::subject(model::read::Values::of(params)?, host).map(boxed),
        Workload::Replace => replace::subject(model::replace::Values::of(params)?, host).map(boxed),
        // `confirm` brings its own subjects, which need a server.
        Workload::Pgbench => return None,
    })
}
