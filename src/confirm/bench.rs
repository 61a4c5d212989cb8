//! A `pgbench` cell: one load under one `wal_sync_method`.

use std::cell::RefCell;
use std::rc::Rc;

use super::Programs;
use super::cluster::{self, Cluster};
use super::load::Load;
use crate::Method;
use crate::measure::fault::Fault;
use crate::measure::work_dir::Site;
use crate::measure::workloads::{Lap, Quota, Subject, Timed, Traits};

/// Far longer than the runner's own slices, since each starts a program and a session.
const SLICE_SECONDS: f64 = 0.12;

/// The one server that all the cells use. It stops when the last of them is dropped.
pub(super) type SharedCluster = RefCell<Option<Cluster>>;

pub(super) struct Bench {
    pub programs: Programs,
    pub cluster: Rc<SharedCluster>,
    pub method: Method,
    pub load: &'static Load,
    /// Transactions a second in the last slice, which sizes the next.
    pub rate: f64,
}

impl Bench {
    fn with_cluster<T>(
        &self,
        site: &Site<'_>,
        work: impl FnOnce(&mut Cluster) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut shared = self.cluster.borrow_mut();
        let cluster = match shared.take() {
            Some(cluster) => cluster,
            None => Cluster::start(&self.programs, site)?,
        };
        work(shared.insert(cluster))
    }
}

impl Subject for Bench {
    fn traits(&self) -> Traits {
        let (version, load) = (&self.programs.version, self.load);
        Traits {
            calls: format!(
                "a transaction in PostgreSQL {version}, with {}",
                load.phrase
            ),
            waits_in: "pgbench",
            shared_space: Some(("cluster".to_owned(), cluster::SPACE)),
            bytes_per_op: load.bytes_written(),
            least_ops: load.clients * load.transactions.0,
            ..Traits::default()
        }
    }

    fn prepare(&mut self, site: &mut Site<'_>) -> Result<(), Fault> {
        self.with_cluster(site, |cluster| match cluster.has(self.method) {
            true => Ok(()),
            false => Err(Fault::unsupported(
                "this PostgreSQL has no such wal_sync_method",
            )),
        })
    }

    fn ready(&mut self, site: &mut Site<'_>, _: &mut Quota) -> Result<(), Fault> {
        self.with_cluster(site, |cluster| cluster.switch_to(self.method, site.go_on))
    }

    fn slice(&mut self, site: &mut Site<'_>, _: Quota) -> Result<Timed, Fault> {
        let load = self.load;
        let (least, most) = load.transactions;
        let each = ((self.rate * SLICE_SECONDS) as u64 / load.clients).clamp(least, most);
        self.rate = self.with_cluster(site, |cluster| cluster.bench(load, each, site.go_on))?;
        let ops = each * load.clients;
        let ns = (ops as f64 * 1e9 / self.rate) as u64;
        let lap = Lap {
            ops,
            // Every client was busy for the whole time.
            ns: ns * load.clients,
            phases: None,
        };
        Ok(Timed {
            laps: vec![lap],
            ns,
        })
    }

    fn settle(&mut self, site: &mut Site<'_>) -> Result<(), Fault> {
        self.with_cluster(site, |cluster| cluster.tidy(site.go_on))
    }
}
