//! A `pgbench` cell: one load under one `wal_sync_method`.

use std::cell::RefCell;
use std::rc::Rc;

use super::Programs;
use super::cluster::{self, Cluster};
use crate::Method;
use crate::measure::fault::Fault;
use crate::measure::work_dir::WorkDir;
use crate::measure::workloads::{Lap, Quota, Requirements, Subject, Timed};
use crate::model::workloads::pgbench::Load;

/// Far longer than the runner's own slices, since each starts a program and a session.
const SLICE_SECONDS: f64 = 0.12;

/// The one server that all the cells use. It stops when the last of them is dropped.
pub(super) type SharedCluster = RefCell<Option<Cluster>>;

pub(super) struct PgbenchCell {
    pub programs: Programs,
    pub cluster: Rc<SharedCluster>,
    pub method: Method,
    pub load: Load,
    /// Transactions a second in the last slice, which sizes the next.
    pub rate: f64,
}

impl PgbenchCell {
    fn with_cluster<T>(
        &self,
        work_dir: &WorkDir<'_>,
        work: impl FnOnce(&mut Cluster) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut shared = self.cluster.borrow_mut();
        let cluster = match shared.take() {
            Some(cluster) => cluster,
            None => Cluster::start(&self.programs, work_dir)?,
        };
        work(shared.insert(cluster))
    }
}

impl Subject for PgbenchCell {
    fn requirements(&self) -> Requirements {
        let (version, load) = (&self.programs.version, self.load);
        Requirements {
            calls: format!(
                "a transaction in PostgreSQL {version}, with {}",
                load.phrase()
            ),
            waits_in: "pgbench",
            shared_space: Some(("cluster".to_owned(), cluster::SPACE)),
            bytes_per_op: load.bytes_written(),
            least_ops: load.clients() * load.transactions().0,
            ..Requirements::default()
        }
    }

    fn prepare(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        self.with_cluster(work_dir, |cluster| match cluster.has(self.method) {
            true => Ok(()),
            false => Err(Fault::unsupported(
                "this PostgreSQL has no such wal_sync_method",
            )),
        })
    }

    fn ready(&mut self, work_dir: &mut WorkDir<'_>, _: &mut Quota) -> Result<(), Fault> {
        self.with_cluster(work_dir, |cluster| {
            cluster.switch_to(self.method, work_dir.ask_to_write)
        })
    }

    fn slice(&mut self, work_dir: &mut WorkDir<'_>, _: Quota) -> Result<Timed, Fault> {
        let load = self.load;
        let (least, most) = load.transactions();
        let each = ((self.rate * SLICE_SECONDS) as u64 / load.clients()).clamp(least, most);
        self.rate = self.with_cluster(work_dir, |cluster| {
            cluster.bench(load, each, work_dir.ask_to_write)
        })?;
        let ops = each * load.clients();
        let ns = (ops as f64 * 1e9 / self.rate) as u64;
        let lap = Lap {
            ops,
            // Every client was busy for the whole time.
            ns: ns * load.clients(),
            phases: None,
        };
        Ok(Timed {
            laps: vec![lap],
            ns,
        })
    }

    fn settle(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        self.with_cluster(work_dir, |cluster| cluster.tidy(work_dir.ask_to_write))
    }
}
