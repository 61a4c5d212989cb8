//! One cell's turn in a round: getting ready, warming up, the timed slice, and settling.

use std::time::Duration;

use super::budget::{Budget, SYNCS_TO_PREPARE, Usage};
use super::goal::CellId;
use super::ledger::Observation;
use super::slice_length::SliceLength;
use crate::measure::fault::Fault;
use crate::measure::host::Counter;
use crate::measure::work_dir::WorkDir;
use crate::measure::workloads::{Quota, Requirements, Subject};
use crate::support::{pauses, watchdog};
use crate::sys;

const MOST_SLICE_OPS: u64 = 4096;
/// Two batches, and an untimed operation.
const MOST_UNIFORM_OPS: u64 = 2 * BATCH + 1;
/// Below this, reading the clock would be a noticeable part of an operation.
const BATCH_BELOW_NS: u64 = 3000;
const BATCH: u64 = 16;
/// Keep a warm-up this long as a sample, since repeating it would cost too much time.
const LONG_WARM_UP: Duration = Duration::from_millis(50);
/// A slice that syncs nothing may leave no more than can be written in this time.
const LONGEST_SETTLING: Duration = Duration::from_millis(50);

pub(super) struct RunningCell {
    /// Its directory's place in the run.
    pub directory: usize,
    /// Its index among the cells of that directory's record.
    pub index: usize,
    pub requirements: Requirements,
    /// Whether it answers the main question, and so is measured first.
    pub leads: bool,
    /// Whether it takes part in the present round.
    pub is_needed: bool,
    /// Its slices follow each other, and none of its operations may go untimed.
    pub is_unbroken: bool,
    /// What preparing took, once it has been done.
    pub preparing: Option<Duration>,
    /// What the last slice took, with the work around it.
    pub turn: Duration,
    subject: Box<dyn Subject>,
    warm: bool,
    /// The mean of the last slice.
    op_ns: Option<u64>,
    /// That of its fastest slice.
    best_ops_per_s: Option<f64>,
    slice_length: SliceLength,
}

impl RunningCell {
    pub fn new((directory, index): CellId, subject: Box<dyn Subject>, leads: bool) -> Self {
        RunningCell {
            directory,
            index,
            requirements: subject.requirements(),
            leads,
            is_needed: true,
            is_unbroken: false,
            preparing: None,
            turn: Duration::ZERO,
            subject,
            warm: false,
            op_ns: None,
            best_ops_per_s: None,
            slice_length: SliceLength::new(sys::placement::timestamp_tick()),
        }
    }

    pub fn id(&self) -> CellId {
        (self.directory, self.index)
    }

    pub fn least_bytes(&self) -> u64 {
        self.requirements.least_ops * self.requirements.bytes_per_op
    }

    pub fn slice_length(&self, has_many_rounds: bool) -> Duration {
        // A leader's p99 takes many operations, and short slices spend many on being untimed.
        (self.slice_length)
            .of_a_cell(has_many_rounds && self.requirements.has_uniform_ops && !self.leads)
    }

    /// More than it will do in `time`, but not so many that it makes room for them in vain.
    fn most_ops_in(&self, time: Duration) -> u64 {
        let expected = |rate: f64| (2.0 * rate * time.as_secs_f64()) as u64 + 2;
        let most = match self.requirements.has_uniform_ops && !self.is_unbroken {
            true => MOST_UNIFORM_OPS,
            false => MOST_SLICE_OPS,
        };
        (self.best_ops_per_s.map_or(most, expected)).min(most)
    }

    fn has_untimed_first_op(&self) -> bool {
        self.requirements.needs_untimed_first_op
            && !self.is_unbroken
            && self.is_faster_than(self.slice_length.tick_ns())
    }

    fn is_faster_than(&self, ns: u64) -> bool {
        self.op_ns.is_some_and(|op_ns| op_ns < ns)
    }

    pub fn prepare(
        &mut self,
        budget: &Budget<'_>,
        work_dir: &mut WorkDir<'_>,
    ) -> Result<(), Fault> {
        let shared = self.requirements.shared_space.as_ref();
        let unbuilt = shared.filter(|(name, _)| !work_dir.has_shared(name));
        let files = self.requirements.bytes_to_prepare + unbuilt.map_or(0, |(_, bytes)| *bytes);
        budget.afford(Usage {
            time: SYNCS_TO_PREPARE * budget.sync_time(),
            bytes: files + self.least_bytes(),
        })?;
        budget.keep_reserve(self.requirements.space)?;
        let is_one_file = unbuilt.is_none();
        let start = budget.used();
        self.subject.prepare(work_dir)?;
        let time = budget.used().time - start.time;
        if is_one_file {
            let bytes = budget.used().bytes - start.bytes;
            budget.has_prepared(Usage { time, bytes });
        }
        if self.preparing.replace(time).is_none() {
            budget.expect_to_remove(self.requirements.bytes_to_prepare);
        }
        self.requirements = self.subject.requirements();
        // An untimed first operation is warm-up enough for new files.
        self.warm = self.has_untimed_first_op();
        Ok(())
    }

    /// `most` is the time and the bytes that a slice may take.
    pub fn take_turn(
        &mut self,
        budget: &Budget<'_>,
        counter: &Counter,
        work_dir: &mut WorkDir<'_>,
        most: Usage,
    ) -> Result<Observation, Fault> {
        if self.preparing.is_none() {
            self.prepare(budget, work_dir)?;
        }
        budget.keep_reserve(0)?;
        let mut seen = self.slice(budget, counter, work_dir, most)?;
        let was_warm_up = !self.warm && !self.is_unbroken;
        self.warm = true;
        if was_warm_up && Duration::from_nanos(seen.timed.ns) < LONG_WARM_UP {
            seen = self.slice(budget, counter, work_dir, most)?;
        }
        self.requirements = self.subject.requirements();
        Ok(seen)
    }

    fn slice(
        &mut self,
        budget: &Budget<'_>,
        counter: &Counter,
        work_dir: &mut WorkDir<'_>,
        most: Usage,
    ) -> Result<Observation, Fault> {
        budget.afford(Usage {
            time: self.turn,
            bytes: self.least_bytes(),
        })?;
        let start = budget.used().time;
        let Requirements {
            bytes_per_op,
            least_ops,
            waits_in,
            ..
        } = self.requirements;
        let affordable = budget.bytes_per_s() * LONGEST_SETTLING.max(most.time).as_secs_f64();
        let bytes = (most.bytes.min(affordable as u64)).min(budget.until(budget.limit()).bytes);
        let ops = bytes.checked_div(bytes_per_op).unwrap_or(u64::MAX);
        let mut quota = Quota {
            time: most.time,
            ops: ops.min(self.most_ops_in(most.time)).max(least_ops),
            batch: if self.is_faster_than(BATCH_BELOW_NS) {
                BATCH
            } else {
                1
            },
            least_ops,
        };
        self.subject.ready(work_dir, &mut quota)?;

        let has_worked = self.op_ns.is_some();
        let reclassify = |fault: Fault| {
            if has_worked {
                fault.after_success()
            } else {
                fault
            }
        };
        let mut first_op = None;
        if self.has_untimed_first_op() && quota.ops > 1 {
            let first = watchdog::during(waits_in, || self.subject.lead_in(work_dir, quota.once()));
            let (timed, parts) = first.map_err(reclassify)?;
            first_op = Some((timed.ns, parts));
            budget.count(bytes_per_op / parts);
            quota.ops -= 1;
        }
        let written = budget.used().bytes;
        let (((timed, before, after), traffic), was_paused) = watchdog::during(waits_in, || {
            pauses::during(|| {
                counter.during(|| {
                    let before = sys::cpu_time();
                    (self.subject.slice(work_dir, quota), before, sys::cpu_time())
                })
            })
        });
        let timed = timed.map_err(reclassify)?;
        // Long operations have announced their writes as they went.
        let announced = budget.used().bytes - written;
        budget.count((timed.ops() * bytes_per_op).saturating_sub(announced));
        self.subject.settle(work_dir)?;

        self.turn = budget.used().time - start;
        self.op_ns = timed
            .laps
            .iter()
            .map(|lap| lap.ns)
            .sum::<u64>()
            .checked_div(timed.ops());
        if let Some(((first_ns, parts), later_ns)) = first_op.zip(self.op_ns) {
            self.slice_length.note_first_op(first_ns, later_ns / parts);
        }
        let rate = timed.ops() as f64 * 1e9 / timed.ns.max(1) as f64;
        self.best_ops_per_s = Some(rate.max(self.best_ops_per_s.unwrap_or(0.0)));
        Ok(Observation {
            timed,
            user: after.0.saturating_sub(before.0),
            system: after.1.saturating_sub(before.1),
            flushes: traffic.total.map(|total| total.flushes),
            was_paused,
        })
    }
}
