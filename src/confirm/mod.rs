//! The same question put to a real PostgreSQL.

mod bench;
mod cluster;

mod load;
mod process;
mod programs;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

pub(crate) use programs::Programs;

use crate::Answer;
use crate::Method::{self, Fdatasync, Fsync, FsyncWritethrough, OpenDatasync, OpenSync};
use crate::measure::fault::Fault;
use crate::measure::matrix::Matrix;
use crate::measure::runner::{self, Job};
use crate::measure::workloads::{self, Subject};
use crate::model::record::{Cell, Host, Record};
use crate::model::workloads::Workload;
use crate::model::workloads::pgbench::{self, Load};
use crate::support::failure::Result;
use bench::{PgbenchCell, SharedCluster};

/// For the loads after the first, whose slices write up to a few mebibytes each.
const MOST_ROUNDS: u32 = 40;

/// The values of `wal_sync_method`. Where it is not the default, PostgreSQL has no write-through.
fn methods() -> impl Iterator<Item = Method> {
    let through = Some(FsyncWritethrough).filter(|&method| method == crate::DEFAULT_METHOD);
    through
        .into_iter()
        .chain([Fdatasync, Fsync, OpenDatasync, OpenSync])
}

/// Every load under every method, and the commits that predict them.
pub(crate) fn matrix() -> Matrix {
    let mut cells: Vec<Cell> = Vec::new();
    let pairs = || {
        Load::ALL
            .iter()
            .flat_map(|&load| methods().map(move |method| (load, method)))
    };
    for (load, method) in pairs() {
        let params = load.predicting_commit(method);
        if cells.iter().all(|cell| cell.params != params) {
            cells.push(Cell::new(Workload::Commit, params));
        }
    }
    cells.extend(pairs().map(|(load, method)| Cell::new(Workload::Pgbench, load.params(method))));
    Matrix {
        rounds: MOST_ROUNDS,
        ..Matrix::of(cells)
    }
}

/// As [`runner::measure`], for a job whose matrix is [`matrix()`].
pub(crate) fn measure(job: &Job, programs: &Programs, hooks: runner::Hooks) -> Result<Record> {
    // Only the cells keep the server alive, so that it has stopped before its files are removed.
    let running: RefCell<Weak<SharedCluster>> = RefCell::default();
    let subject = |cell: &Cell, host: &Host| -> Result<Box<dyn Subject>, Fault> {
        let Some(pgbench::Values { method, load }) = pgbench::Values::of(&cell.params) else {
            return workloads::subject(cell, host);
        };
        // The server would panic at its first commit.
        if let Some(trial) = host
            .methods
            .get(method.name())
            .filter(|it| it.answer == Answer::No)
        {
            return Err(Fault::unsupported(
                trial.reason.as_deref().unwrap_or("refused"),
            ));
        }
        let cluster = running.borrow().upgrade().unwrap_or_default();
        running.replace(Rc::downgrade(&cluster));
        Ok(Box::new(PgbenchCell {
            programs: programs.clone(),
            cluster,
            method,
            load,
            rate: 0.0,
        }))
    };
    runner::measure(job, &subject, hooks)
}
