//! The same question put to a throwaway PostgreSQL.

mod bench;
mod cluster;
mod load;
mod programs;
mod transactions;
mod tuning;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

pub(crate) use programs::Programs;

use crate::Answer;
use crate::Method::{self, Fdatasync, Fsync, FsyncWritethrough, OpenDatasync, OpenSync};
use crate::measure::fault::Fault;
use crate::measure::matrix::Matrix;
use crate::measure::runner::{self, FollowUp, Job, RestOfRun};
use crate::measure::workloads::{self, Subject};
use crate::model::record::{Cell, Host, Record, Tuning};
use crate::model::workloads::Workload;
use crate::model::workloads::pgbench::{self, Load};
use crate::support::failure::Result;
use bench::PgbenchCell;
use cluster::{Recipe, SharedCluster};

/// For the loads after the first, whose slices write up to a few mebibytes each.
const MOST_ROUNDS: u32 = 40;
const SHARE_FOR_TUNING: f64 = 0.65;

/// The values of `wal_sync_method`. Where it is not the default, PostgreSQL has no write-through.
fn methods() -> impl Iterator<Item = Method> {
    let through = Some(FsyncWritethrough).filter(|&method| method == crate::DEFAULT_METHOD);
    through
        .into_iter()
        .chain([Fdatasync, Fsync, OpenDatasync, OpenSync])
}

/// What `--clients` asks for.
pub(crate) struct TuningRequest {
    /// The lowest first.
    pub clients: Vec<u32>,
    /// The `wal_sync_method` that the record so far leads to. `None` if nothing is to be tuned.
    pub method_for: fn(&Record) -> Option<Method>,
}

/// Every load under every method, and the commits that predict them. When tuning, the user's own
/// numbers of clients take the place of the loads after the first.
pub(crate) fn matrix(is_tuning: bool) -> Matrix {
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
    let benched = pairs().filter(|&(load, _)| !is_tuning || load == Load::OneClient);
    cells.extend(benched.map(|(load, method)| Cell::new(Workload::Pgbench, load.params(method))));
    Matrix {
        rounds: MOST_ROUNDS,
        ..Matrix::of(cells)
    }
}

/// As [`runner::measure`], for a job whose matrix is [`matrix()`].
pub(crate) fn measure(
    job: &Job,
    programs: &Programs,
    request: Option<&TuningRequest>,
    hooks: runner::Hooks<'_>,
) -> Result<Record> {
    let recipe = Recipe {
        programs: programs.clone(),
        tuned_for: request.and_then(|request| request.clients.last().copied()),
    };
    // Only the cells and the follow-up keep the server alive, so that it has stopped before its
    // files are removed.
    let running: RefCell<Weak<SharedCluster>> = RefCell::default();
    let shared_cluster = || {
        let cluster = running.borrow().upgrade();
        let cluster = cluster.unwrap_or_else(|| Rc::new(SharedCluster::new(recipe.clone())));
        running.replace(Rc::downgrade(&cluster));
        cluster
    };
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
        Ok(Box::new(PgbenchCell {
            cluster: shared_cluster(),
            method,
            load,
            rate: 0.0,
        }))
    };
    let Some(request) = request else {
        return runner::measure(job, &subject, hooks);
    };
    let not_begun = Tuning {
        version: programs.version().to_owned(),
        clients: request.clients.clone(),
        ..Tuning::default()
    };
    let (cluster, tuning) = (shared_cluster(), not_begun.clone());
    let tune = move |rest: &RestOfRun<'_>| {
        let record = rest.record_so_far();
        (request.method_for)(&record).map_or(Ok(()), |method| {
            cluster.with(rest.work_dir, |cluster| {
                tuning::tune(cluster, rest, &record, tuning, method)
            })
        })
    };
    let follow_up = Some(FollowUp {
        share_of_time: SHARE_FOR_TUNING,
        work: Box::new(tune),
    });
    let mut record = runner::measure(job, &subject, runner::Hooks { follow_up, ..hooks })?;
    record.tuning.get_or_insert(not_begun);
    Ok(record)
}
