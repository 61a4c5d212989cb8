//! The same question put to a real PostgreSQL.

mod bench;
mod cluster;
mod conclusion;
mod load;
mod process;
mod programs;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

pub(crate) use programs::Programs;

use crate::Method::{self, Fdatasync, Fsync, FsyncWritethrough, OpenDatasync, OpenSync};
use crate::measure::fault::Fault;
use crate::measure::matrix::{self, Matrix};
use crate::measure::runner::{self, Job};
use crate::measure::workloads::{self, Subject};
use crate::model::record::{Answer, Cell, Host, Params, Record};
use crate::support::failure::Result;
use crate::support::units::MIB;
use bench::{PgbenchCell, SharedCluster};
use load::{LOADS, Load};

const WORKLOAD: &str = "pgbench";
/// For the loads after the first, whose slices write up to a few mebibytes each.
const MOST_ROUNDS: u32 = 40;

/// The values of `wal_sync_method`. Where it is not the default, PostgreSQL has no write-through.
fn methods() -> impl Iterator<Item = Method> {
    let through = Some(FsyncWritethrough).filter(|&method| method == crate::DEFAULT_METHOD);
    through
        .into_iter()
        .chain([Fdatasync, Fsync, OpenDatasync, OpenSync])
}

/// The bare commits that predict a load. One process writes the log at a time, however many wait.
fn predictor(load: &Load, method: Method) -> Params {
    let params = Params::default().with("method", method);
    let params = params.with("writes", load.writes).with("log_size", 4 * MIB);
    matrix::completed("commit", &params)
}

fn under(load: &Load, method: Method) -> Params {
    Params::default()
        .with("method", method)
        .with("load", load.name)
}

/// Every load under every method, and the commits that predict them.
pub(crate) fn matrix() -> Matrix {
    let mut cells: Vec<Cell> = Vec::new();
    let pairs = || {
        LOADS
            .iter()
            .flat_map(|load| methods().map(move |method| (load, method)))
    };
    for (load, method) in pairs() {
        let params = predictor(load, method);
        if cells.iter().all(|cell| cell.params != params) {
            cells.push(Cell::new("commit", params));
        }
    }
    cells.extend(pairs().map(|(load, method)| Cell::new(WORKLOAD, under(load, method))));
    Matrix {
        rounds: MOST_ROUNDS,
        ..Matrix::of(cells)
    }
}

/// As [`runner::measure`], for a job whose matrix is [`matrix()`].
pub(crate) fn measure(
    job: &Job,
    programs: &Programs,
    rescue: impl FnOnce(Record) + Send + 'static,
) -> Result<Record> {
    // Only the cells keep the server alive, so that it has stopped before its files are removed.
    let running: RefCell<Weak<SharedCluster>> = RefCell::default();
    let subject = |cell: &Cell, host: &Host| -> Result<Box<dyn Subject>, Fault> {
        let (Some(load), Some(method)) = (Load::of(&cell.params), cell.params.method()) else {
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
    let version = programs.version.clone();
    let rescue = move |record| rescue(conclusion::added_to(record, &version));
    let record = runner::measure(job, &subject, rescue)?;
    Ok(conclusion::added_to(record, &programs.version))
}
