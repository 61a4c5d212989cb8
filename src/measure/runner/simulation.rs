//! The rounds, the statistics and the verdict together, on made-up drives and a made-up clock.

mod paced;
mod tests;

use std::cell::{Cell as Shared, RefCell};
use std::rc::Rc;
use std::time::Duration;

use super::Unbroken;
use super::budget::{Budget, Usage, World};
use super::directory::Directory;
use super::ledger::SharedLedger;
use super::progress::Progress;
use super::rounds::Rounds;
use super::running_cell::RunningCell;
use crate::Method;
use crate::cli::guide::Judging;
use crate::measure::fault::Fault;
use crate::measure::host::Counter;
use crate::measure::matrix::Matrix;
use crate::measure::work_dir::WorkDir;
use crate::measure::workloads::{Lap, Quota, Requirements, Subject, Timed};
use crate::model::axis::METHOD;
use crate::model::record::synthetic::Synthetic;
use crate::model::record::{Cell, Record};
use crate::model::workloads::{Workload, commit};
use crate::report::verdict;
use crate::support::units::{GIB, MIB};

const METHODS: [Method; 4] = [
    Method::Fdatasync,
    Method::Fsync,
    Method::OpenDatasync,
    Method::OpenSync,
];
const SLICE: Duration = Duration::from_millis(10);
const LONG_STALL: Duration = Duration::from_secs(3);

/// A drive whose speed swings threefold, with 5% noise on each slice and a stall in one of twenty.
struct Drive {
    now: Shared<Duration>,
    random: RefCell<fastrand::Rng>,
    phase: f64,
    /// The spread of a slice's time, in logarithms.
    noise: f64,
    /// How much a file's place on the drive can change its speed.
    placement: f64,
    interrupt_at: Duration,
    full_at: Duration,
    fails_at: Duration,
    /// The first slice from then on takes `LONG_STALL`.
    stalls_at: Shared<Duration>,
    unbroken: Option<Unbroken>,
}

impl Drive {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Drive {
            now: Shared::default(),
            phase: random.f64(),
            random: RefCell::new(random),
            noise: 0.05,
            placement: 0.0,
            interrupt_at: Duration::MAX,
            full_at: Duration::MAX,
            fails_at: Duration::MAX,
            stalls_at: Shared::new(Duration::MAX),
            unbroken: None,
        }
    }

    fn normal(&self) -> f64 {
        (0..12).map(|_| self.random.borrow_mut().f64()).sum::<f64>() - 6.0
    }

    fn slowness(&self) -> f64 {
        let drift =
            2.0 + (std::f64::consts::TAU * (self.now().as_secs_f64() / 5.3 + self.phase)).sin();
        let stall = if self.random.borrow_mut().f64() < 0.05 {
            4.0
        } else {
            1.0
        };
        drift * stall * (self.noise * self.normal()).exp()
    }
}

impl World for Drive {
    fn now(&self) -> Duration {
        self.now.get()
    }

    fn sleep(&self, time: Duration) {
        self.now.set(self.now() + time);
    }

    fn interrupted(&self) -> bool {
        self.now() >= self.interrupt_at
    }

    fn free_space(&self) -> Option<u64> {
        Some(if self.now() >= self.full_at {
            MIB
        } else {
            100 * GIB
        })
    }
}

struct Fake {
    drive: Rc<Drive>,
    cost: f64,
    placement_factor: f64,
}

impl Subject for Fake {
    fn requirements(&self) -> Requirements {
        Requirements {
            bytes_to_prepare: 4096,
            bytes_per_op: MIB,
            least_ops: 1,
            renewable: true,
            ..Requirements::default()
        }
    }

    fn prepare(&mut self, _: &mut WorkDir<'_>) -> Result<(), Fault> {
        self.placement_factor = (self.drive.placement * self.drive.normal()).exp();
        Ok(())
    }

    fn slice(&mut self, _: &mut WorkDir<'_>, _: Quota) -> Result<Timed, Fault> {
        assert!(
            self.drive.now() < self.drive.fails_at.saturating_add(SLICE),
            "used after it failed"
        );
        self.drive.now.set(self.drive.now() + SLICE);
        if self.drive.now() > self.drive.fails_at {
            return Err(Fault::Io("fdatasync: EIO".to_owned()));
        }
        let mut ns = (1e6 * self.cost * self.placement_factor * self.drive.slowness()) as u64;
        if self.drive.now() >= self.drive.stalls_at.get() {
            self.drive.stalls_at.set(Duration::MAX);
            self.drive.sleep(LONG_STALL);
            ns = LONG_STALL.as_nanos() as u64;
        }
        Ok(Timed {
            laps: vec![Lap {
                ops: 1,
                ns,
                phases: None,
            }],
            ns,
        })
    }
}

/// Time for five cells to warm up four times and run 40 rounds.
const FORTY_ROUNDS: Usage = Usage {
    time: SLICE.saturating_mul(5 * 44),
    bytes: u64::MAX / 2,
};

/// `costs` are those of `METHODS`, then of the control. They all lead.
fn simulate(drive: Drive, costs: [f64; 5], limit: Usage) -> Record {
    let cell = |method| {
        Cell::new(
            Workload::Commit,
            commit::DESCRIPTOR.usual().with(METHOD, method),
        )
    };
    let matrix = Matrix::of(METHODS.map(cell).into());
    simulate_matrix(drive, &matrix, &costs, limit)
}

/// `costs` are those of the matrix's cells, then of the first one's twin. The usual commits lead.
fn simulate_matrix(drive: Drive, matrix: &Matrix, costs: &[f64], limit: Usage) -> Record {
    let seed = drive.random.borrow_mut().u64(..);
    let drive = Rc::new(drive);
    let mut record = Synthetic::new("linux").record;
    record.cells.clone_from(&matrix.cells);
    let ledger = SharedLedger::new(record);
    ledger.lock().add_twin(0);
    let budget = Budget::new(&*drive, limit);
    let directories = [Directory::new(
        budget,
        ledger.clone(),
        Counter::default(),
        Duration::ZERO,
    )];
    let budget = &directories[0].budget;
    let cell = |(index, cost)| {
        RunningCell::new(
            (0, index),
            Box::new(Fake {
                drive: drive.clone(),
                cost,
                placement_factor: 1.0,
            }),
            (matrix.cells.get(index)).is_none_or(|it| it.params.includes(&commit::usual_pattern())),
        )
    };
    let mut rounds = Rounds {
        share_of_time: 1.0,
        directories: &directories,
        matrix,
        progress: &Progress::Silent,
        shuffler: fastrand::Rng::with_seed(seed),
        processors: Default::default(),
        next_round: 0,
        unbroken: drive.unbroken,
        guide: &Judging::new("unused".as_ref(), |_, _| Ok(())),
    };
    let work_dir = WorkDir::new("unused".into(), &|_| Ok(()), Method::None, 0);
    rounds.stage(
        costs.iter().copied().enumerate().map(cell).collect(),
        &mut [Some(work_dir)],
        limit,
    );
    let mut ledger = ledger.lock();
    ledger.record.run.ended = ledger.record.run.ended.max(budget.ending());
    ledger.record.run.elapsed_ms = drive.now().as_millis() as u64;
    ledger.record.run.bytes_written = budget.used().bytes;
    ledger
        .record
        .host
        .methods
        .insert("fdatasync".to_owned(), crate::model::record::Trial::yes());
    let mut record = ledger.record_so_far();
    verdict::judge(&mut record);
    record
}
