//! One of the directories that a run measures: usually the only one.

use std::cell::Cell;
use std::time::Duration;

use super::budget::{Budget, Usage};
use super::ledger::SharedLedger;
use crate::Method;
use crate::measure::fault::Fault;
use crate::measure::host::trial::{self, Broken, Schedule};
use crate::measure::host::{Counter, idle};
use crate::measure::matrix::Matrix;
use crate::measure::work_dir::WorkDir;
use crate::model::record::Status;

const MOST_LATER_LISTENS: u32 = 4;
/// The share of its time after which an unbroken run tries only the methods that it measures.
const SHARE_FOR_TRIALS: f64 = 0.25;

pub(super) struct Directory<'a> {
    pub budget: Budget<'a>,
    pub ledger: SharedLedger,
    pub counter: Counter,
    /// How long to watch the drives for other people's work, and how many more times.
    listening_time: Duration,
    listens_left: Cell<u32>,
    has_ended: Cell<bool>,
}

impl<'a> Directory<'a> {
    pub fn new(
        budget: Budget<'a>,
        ledger: SharedLedger,
        counter: Counter,
        listening_time: Duration,
    ) -> Self {
        Directory {
            budget,
            ledger,
            counter,
            listening_time,
            listens_left: MOST_LATER_LISTENS.into(),
            has_ended: false.into(),
        }
    }

    /// Nothing more is done here. Any other directory of the run goes on.
    pub fn end(&self, fault: &Fault) {
        self.has_ended.set(true);
        self.ledger.lock().end(fault);
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.get()
    }

    /// Does `step` unless the work here has ended, and ends it if that fails.
    pub fn attempt<T>(&self, step: impl FnOnce() -> Result<T, Fault>) -> Option<T> {
        if self.has_ended() {
            return None;
        }
        step().inspect_err(|fault| self.end(fault)).ok()
    }

    /// Tries each call, and gives the sync to use outside the clock.
    pub fn try_calls(
        &self,
        matrix: &Matrix,
        is_unbroken: bool,
        mut work_dir: WorkDir<'_>,
    ) -> Result<Method, Fault> {
        let mut host = self.ledger.lock().record.host.clone();
        let has_time_for = |method: Option<Method>| {
            let mut cells = matrix.cells.iter();
            let is_measured = method.is_some() && cells.any(|cell| cell.params.method() == method);
            !is_unbroken
                || is_measured
                || self.budget.used().time < matrix.time.mul_f64(SHARE_FOR_TRIALS)
        };
        let schedule = Schedule {
            has_time_for: &has_time_for,
            expect_syncs_of: &|time| self.budget.expect_syncs_of(time),
        };
        let tried = trial::try_all(&mut host, &mut work_dir, &self.counter, &schedule);
        let mut ledger = self.ledger.lock();
        ledger.record.host = host;
        let Err(Broken { method, fault }) = tried else {
            return Ok(work_dir.settling_sync);
        };
        if matches!(fault, Fault::Io(_)) {
            let cells = &ledger.record.cells;
            let uses = |&index: &usize| method.is_some() && cells[index].params.method() == method;
            let mut affected: Vec<usize> = (0..cells.len()).filter(uses).collect();
            if affected.is_empty() {
                // The failure was in preparing a file, which the first cell would have met.
                affected.push(0);
            }
            for index in affected {
                ledger.withdraw(index, Status::Failed, &fault);
            }
        }
        Err(fault)
    }

    /// Flushes that we did not ask for can still be ours, as on a `sync` mount. Only those that
    /// go on while we are idle are someone else's.
    pub fn listen_for_a_neighbour(&self) {
        let cost = Usage {
            time: self.listening_time,
            bytes: 0,
        };
        let idle_flushes_per_s = self.ledger.lock().record.host.idle_flushes_per_s;
        if idle_flushes_per_s.is_some_and(|rate| rate > 0.0)
            || self.listens_left.get() == 0
            || self.budget.obstacle(cost, self.budget.limit()).is_some()
        {
            return;
        }
        self.listens_left.set(self.listens_left.get() - 1);
        if let Some(activity) = idle::listen(&self.counter, self.listening_time) {
            self.ledger.lock().record.host.idle_flushes_per_s = Some(activity.flushes_per_s);
        }
    }
}
