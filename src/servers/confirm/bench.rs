//! A `pgbench` cell: one load under one `wal_sync_method`.

use std::rc::Rc;

use super::cluster::{self, SharedCluster};
use crate::Method;
use crate::measure::fault::Fault;
use crate::measure::work_dir::WorkDir;
use crate::measure::workloads::{Lap, Quota, Requirements, Subject, Timed};
use crate::model::workloads::pgbench::Load;

/// Far longer than the runner's own slices, since each starts a program and a session.
const SLICE_SECONDS: f64 = 0.12;

pub(super) struct PgbenchCell {
    pub cluster: Rc<SharedCluster>,
    pub method: Method,
    pub load: Load,
    /// Transactions a second in the last slice, which sizes the next.
    pub rate: f64,
}

impl Subject for PgbenchCell {
    fn requirements(&self) -> Requirements {
        let (version, load) = (self.cluster.recipe.programs.version(), self.load);
        let shortest = load.slice(0.0, SLICE_SECONDS);
        Requirements {
            calls: format!(
                "a transaction in PostgreSQL {version}, with {}",
                load.phrase()
            ),
            waits_in: "pgbench",
            shared_space: Some(("cluster".to_owned(), cluster::SPACE)),
            bytes_per_op: shortest.bytes_written() / shortest.transactions(),
            least_ops: shortest.transactions(),
            ..Requirements::default()
        }
    }

    fn prepare(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        self.cluster
            .with(work_dir, |cluster| match cluster.has(self.method) {
                true => Ok(()),
                false => Err(Fault::unsupported(
                    "this PostgreSQL has no such wal_sync_method",
                )),
            })
    }

    fn ready(&mut self, work_dir: &mut WorkDir<'_>, _: &mut Quota) -> Result<(), Fault> {
        self.cluster.with(work_dir, |cluster| {
            cluster.switch_to(self.method, work_dir.ask_to_write)
        })
    }

    fn slice(&mut self, work_dir: &mut WorkDir<'_>, _: Quota) -> Result<Timed, Fault> {
        let slice = self.load.slice(self.rate, SLICE_SECONDS);
        let steady = (self.cluster).with(work_dir, |it| it.bench(slice, work_dir.ask_to_write))?;
        self.rate = steady.ops_per_s;
        // All the transactions count, at the steady rate, since all their flushes do.
        let ops = slice.transactions();
        let ns = (ops as f64 * 1e9 / self.rate) as u64;
        let lap = Lap {
            ops,
            // Every client was busy for the whole time.
            ns: ns * slice.clients,
            phases: None,
        };
        Ok(Timed {
            laps: vec![lap],
            ns,
        })
    }

    fn settle(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        self.cluster
            .with(work_dir, |cluster| cluster.tidy(work_dir.ask_to_write))
    }
}
