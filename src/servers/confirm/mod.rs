//! The same question put to a throwaway PostgreSQL.

mod bench;
mod cluster;
mod load;
mod programs;
mod transactions;
mod tuning;

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::Arc;

pub(crate) use programs::Programs;

use crate::Method::{self, Fdatasync, Fsync, FsyncWritethrough, OpenDatasync, OpenSync};
use crate::measure::fault::Fault;
use crate::measure::matrix::Matrix;
use crate::measure::runner::{self, Guide, Job, RestOfRun, Subjects};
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

/// As [`runner::measure`], for a job whose matrix is [`matrix()`]. `clients` are the numbers to
/// tune `commit_delay` for, the lowest first, if there are any.
pub(crate) fn measure(
    job: Job,
    programs: Programs,
    clients: &[u32],
    guide: Arc<dyn Guide>,
) -> Result<Record> {
    let not_begun = (!clients.is_empty()).then(|| Tuning {
        version: programs.version().to_owned(),
        clients: clients.to_vec(),
        ..Tuning::default()
    });
    let tuned_for = clients.last().copied();
    let mut server = WithServer {
        recipe: Recipe {
            programs,
            tuned_for,
        },
        running: RefCell::default(),
        to_tune: None,
    };
    server.to_tune = not_begun.clone().map(|tuning| (server.cluster(), tuning));
    let mut record = runner::measure(&[job], server, guide)?.remove(0);
    record.tuning = record.tuning.or(not_begun);
    Ok(record)
}

struct WithServer {
    recipe: Recipe,
    /// Only the cells and the tuning keep it alive, so that it has stopped before its files are removed.
    running: RefCell<Weak<SharedCluster>>,
    to_tune: Option<(Rc<SharedCluster>, Tuning)>,
}

impl WithServer {
    fn cluster(&self) -> Rc<SharedCluster> {
        let cluster = self.running.borrow().upgrade();
        let cluster = cluster.unwrap_or_else(|| Rc::new(SharedCluster::new(self.recipe.clone())));
        self.running.replace(Rc::downgrade(&cluster));
        cluster
    }
}

impl Subjects for WithServer {
    fn of(&self, cell: &Cell, host: &Host) -> Result<Box<dyn Subject>, Fault> {
        let Some(pgbench::Values { method, load }) = pgbench::Values::of(&cell.params) else {
            return workloads::subject(cell, host);
        };
        // The server would panic at its first commit.
        if host.refuses(method) {
            let reason = host.methods[method.name()].reason.as_deref();
            return Err(Fault::unsupported(reason.unwrap_or("refused")));
        }
        Ok(Box::new(PgbenchCell {
            cluster: self.cluster(),
            method,
            load,
            rate: 0.0,
        }))
    }

    fn share_for_follow_up(&self) -> f64 {
        self.to_tune.as_ref().map_or(0.0, |_| SHARE_FOR_TUNING)
    }

    fn follow_up(&self, rest: &RestOfRun<'_>) -> Result<(), Fault> {
        let Some((cluster, tuning)) = &self.to_tune else {
            return Ok(());
        };
        let record = rest.record_so_far();
        (rest.guide.next(&record).method_to_tune).map_or(Ok(()), |method| {
            cluster.with(rest.work_dir, |cluster| {
                tuning::tune(cluster, rest, &record, tuning.clone(), method)
            })
        })
    }
}
