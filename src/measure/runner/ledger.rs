//! What has been measured so far. A record can be drawn from it at any moment.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::measure::fault::Fault;
use crate::measure::host::linux::processors;
use crate::measure::workloads::{Requirements, Timed};
use crate::model::record::{Cell, Control, Cpu, Ending, Record, Sample, Status};
use crate::stats::Latencies;

/// Shared with the watchdog, which saves it if a call never returns.
#[derive(Clone)]
pub(super) struct SharedLedger(Arc<Mutex<Ledger>>);

impl SharedLedger {
    pub fn new(record: Record) -> Self {
        let ledger = Ledger {
            record,
            has_twin: false,
            tallies: BTreeMap::new(),
        };
        SharedLedger(Arc::new(Mutex::new(ledger)))
    }

    /// Never hold it across I/O.
    pub fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Ledger {
    pub record: Record,
    /// Whether the last cell is the control.
    has_twin: bool,
    tallies: BTreeMap<usize, Tally>,
}

/// One slice, and what was seen around it.
pub(super) struct Observation {
    pub timed: Timed,
    pub user: Duration,
    pub system: Duration,
    pub flushes: Option<u64>,
    /// The process was stopped or frozen during it, so its times say nothing of the storage.
    pub was_paused: bool,
}

#[derive(Default)]
struct Tally {
    whole: Latencies,
    from_due: Latencies,
    phases: BTreeMap<&'static str, Latencies>,
    user: Duration,
    system: Duration,
    longest_batch: u64,
}

impl Tally {
    fn sum_up(&self, cell: &mut Cell) {
        let ns: u64 = cell.samples.iter().map(|sample| sample.ns).sum();
        let per_op = |time: Duration| time.as_nanos() as u64 / cell.ops.max(1);
        cell.cpu_ns = Some(Cpu {
            user: per_op(self.user),
            system: per_op(self.system),
        });
        cell.ops_per_s = Some(cell.ops as f64 * 1e9 / ns.max(1) as f64);
        cell.latency_ns = self.whole.summary();
        cell.from_due_ns = self.from_due.summary();
        for (&name, times) in &self.phases {
            cell.phases_ns
                .extend(times.summary().map(|summary| (name.to_owned(), summary)));
        }
        if self.longest_batch > 1 {
            cell.notes.push(format!(
                "timed in batches of up to {}: latencies are their means",
                self.longest_batch
            ));
        }
    }
}

impl Ledger {
    /// Adds the control, and gives its index.
    pub fn add_twin(&mut self, original: usize) -> usize {
        self.record.cells.push(self.record.cells[original].clone());
        self.has_twin = true;
        self.record.cells.len() - 1
    }

    pub fn add(
        &mut self,
        index: usize,
        requirements: &Requirements,
        round: u32,
        at: Duration,
        seen: &Observation,
    ) {
        if seen.was_paused {
            self.record.run.pauses += 1;
            return;
        }
        let (cell, tally) = (
            &mut self.record.cells[index],
            self.tallies.entry(index).or_default(),
        );
        if cell.samples.is_empty() {
            cell.status = Status::Measured;
            cell.flushes = Some(0);
        }
        let (ops, ns) = (seen.timed.ops(), seen.timed.ns);
        let at_ms = at.as_millis() as u64;
        match cell.samples.last_mut().filter(|last| last.round == round) {
            // A paced run has many slices in a round.
            Some(last) => (last.at_ms, last.ops, last.ns) = (at_ms, last.ops + ops, last.ns + ns),
            None => cell.samples.push(Sample {
                round,
                at_ms,
                ops,
                ns,
            }),
        }
        cell.ops += ops;
        cell.flushes = cell
            .flushes
            .zip(seen.flushes)
            .map(|(before, now)| before + now);
        cell.notes.clone_from(&requirements.notes);
        tally.user += seen.user;
        tally.system += seen.system;
        for lap in &seen.timed.laps {
            tally.whole.add(lap.ns / lap.ops);
            tally.longest_batch = tally.longest_batch.max(lap.ops);
            for (name, &ns) in requirements.phases.iter().zip(lap.phases.iter().flatten()) {
                tally.phases.entry(name).or_default().add(ns);
            }
        }
    }

    /// For a cell that has been measured: what a commit took from the moment that it fell due.
    pub fn add_from_due(&mut self, index: usize, time: Duration) {
        if let Some(tally) = self.tallies.get_mut(&index) {
            tally.from_due.add(time.as_nanos() as u64);
        }
    }

    /// Keeps the greatest share so far, since a later stage that only waits for another program
    /// would lower it.
    pub fn note_cpu_wait(&mut self, elapsed: Duration) {
        if let Some(waited) = processors::cpu_wait() {
            let share = waited.div_duration_f64(elapsed.max(Duration::from_secs(1)));
            let greatest = self.record.run.cpu_wait_share.get_or_insert(share);
            *greatest = greatest.max(share);
        }
    }

    /// Turns the tallies into figures, and frees them.
    pub fn close_stage(&mut self) {
        for (index, tally) in std::mem::take(&mut self.tallies) {
            tally.sum_up(&mut self.record.cells[index]);
        }
    }

    /// Gives a cell a reason in place of figures.
    pub fn withdraw(&mut self, index: usize, status: Status, reason: impl ToString) {
        self.tallies.remove(&index);
        let cell = &mut self.record.cells[index];
        *cell = Cell {
            status,
            reason: Some(reason.to_string()),
            calls: std::mem::take(&mut cell.calls),
            ..Cell::new(cell.workload.clone(), cell.params.clone())
        };
    }

    /// Notes a fault that ends the work in this directory.
    pub fn end(&mut self, fault: &Fault) {
        let ending = match fault {
            Fault::Stopped => return,
            Fault::NoSpace(_) => Ending::NoSpace,
            Fault::Unsupported(_) | Fault::Tool(_) | Fault::Io(_) => Ending::Failed,
        };
        self.record.run.storage_failed |= matches!(fault, Fault::Io(_));
        self.record.run.ended = self.record.run.ended.max(ending);
        self.record
            .run
            .trouble
            .get_or_insert_with(|| fault.to_string());
    }

    /// The record as it would be if the run ended now, not yet judged.
    pub fn record_so_far(&self) -> Record {
        let mut record = self.record.clone();
        for (&index, tally) in &self.tallies {
            tally.sum_up(&mut record.cells[index]);
        }
        let reason = match record.run.ended {
            Ending::Complete | Ending::Time => "the time ran out first",
            Ending::MaxWrite => "--max-write or the time was used up first",
            Ending::Interrupted => "the run was interrupted first",
            Ending::NoSpace => "free space ran out first",
            Ending::Failed | Ending::Newer(_) => "the run stopped after a failure",
        };
        for cell in record
            .cells
            .iter_mut()
            .filter(|cell| cell.status == Status::Skipped)
        {
            cell.reason.get_or_insert_with(|| reason.to_owned());
        }
        if self.has_twin {
            record.control = record.cells.pop().map(|cell| Control {
                cell,
                against_original: None,
            });
        }
        record
    }
}
