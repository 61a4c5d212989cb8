//! Dividing a matrix into stages whose cells run side by side.

use std::collections::BTreeMap;

use super::renewal::sets_of_files;
use super::rounds::{ESSENTIAL_ROUNDS, MOST_SLICE_BYTES};
use super::subjects::Subjects;
use crate::measure::fault::Fault;
use crate::measure::matrix::{Matrix, Until};
use crate::measure::workloads::Requirements;
use crate::model::families;
use crate::model::record::{Host, MAX_ROUNDS};
use crate::model::workloads::{Descriptor, MainQuestion, Workload};
use crate::support::units::MIB;

/// A workload that needs more than either is split into stages, between families.
const MOST_STAGE_SPACE: u64 = 768 * MIB;
const MOST_STAGE_CELLS: usize = 200;
/// For the trials, and for the filesystem's own use.
const OVERHEAD: u64 = 2 * MIB;
/// A stage leaves the later ones enough writing for this many rounds.
const ROUNDS_TO_PLAN_FOR: u32 = 14;

/// Those with a main question come first. The rest go from the shortest to the longest, which
/// then has whatever time the others did not need.
fn in_running_order() -> Vec<Workload> {
    let has_main_question =
        |workload: &Workload| workload.descriptor().main_question != MainQuestion::None;
    let (first, mut rest): (Vec<Workload>, Vec<Workload>) =
        Workload::ALL.iter().copied().partition(has_main_question);
    let share = |workload: &Workload| workload.descriptor().share_of_time;
    rest.sort_by(|a, b| share(a).total_cmp(&share(b)));
    [first, rest].concat()
}

#[derive(Debug, Default)]
pub(super) struct Stage {
    /// Indices into the matrix's cells.
    pub cells: Vec<usize>,
    /// Those that answer the main question, and are measured first. The first is the baseline.
    pub leaders: Vec<usize>,
    /// Whether its workload has one.
    pub has_main_question: bool,
    share: f64,
}

pub(crate) struct Plan {
    /// For each cell, what it needs or why it cannot run.
    pub cells: Vec<Result<Requirements, Fault>>,
    pub(super) stages: Vec<Stage>,
    /// The cell that is run twice.
    pub control: Option<usize>,
    rounds: u32,
}

impl Plan {
    pub fn new(matrix: &Matrix, host: &Host, subjects: &dyn Subjects) -> Self {
        let cells = matrix
            .cells
            .iter()
            .map(|cell| Ok(subjects.of(cell, host)?.requirements()))
            .collect();
        let mut plan = Plan {
            cells,
            stages: Vec::new(),
            control: None,
            rounds: matrix.rounds,
        };
        let contenders = families::contenders(&matrix.cells, crate::DEFAULT_METHOD, |index| {
            plan.cells[index].is_ok()
        });
        let contenders = if contenders.len() > 1 {
            contenders
        } else {
            Vec::new()
        };
        plan.control = contenders.first().copied();
        for workload in in_running_order() {
            let descriptor = workload.descriptor();
            let runs = |index: usize| {
                plan.cells[index].is_ok() && matrix.cells[index].workload == workload
            };
            let mut families = families::families(&matrix.cells, runs);
            families.sort_by_key(|family| !family.iter().any(|cell| contenders.contains(cell)));
            let leaders = match descriptor.main_question {
                MainQuestion::Contenders => contenders.clone(),
                MainQuestion::FirstFamily => families.first().cloned().unwrap_or_default(),
                MainQuestion::None => Vec::new(),
            };
            plan.add_stages(families, leaders, descriptor);
        }
        plan
    }

    fn add_stages(
        &mut self,
        families: Vec<Vec<usize>>,
        mut leaders: Vec<usize>,
        workload: &Descriptor,
    ) {
        let count: usize = families.iter().map(Vec::len).sum();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for family in families {
            let joined = groups
                .last()
                .map(|last| [last.as_slice(), &family].concat());
            match joined.filter(|cells| {
                cells.len() <= MOST_STAGE_CELLS && self.space_of(cells) <= MOST_STAGE_SPACE
            }) {
                Some(cells) => *groups.last_mut().expect("it was joined to the last") = cells,
                None => groups.push(family),
            }
        }
        self.stages.extend(groups.into_iter().map(|cells| Stage {
            has_main_question: workload.main_question != MainQuestion::None,
            share: workload.share_of_time * cells.len() as f64 / count as f64,
            leaders: std::mem::take(&mut leaders),
            cells,
        }));
    }

    fn requirements_of<'a>(
        &'a self,
        cells: &'a [usize],
    ) -> impl Iterator<Item = (usize, &'a Requirements)> + Clone {
        let twin = self.control.filter(|original| cells.contains(original));
        let all = cells.iter().copied().chain(twin);
        all.filter_map(|index| Some((index, self.cells[index].as_ref().ok()?)))
    }

    fn shared_space(&self, cells: &[usize]) -> u64 {
        let shared = self
            .requirements_of(cells)
            .filter_map(|(_, requirements)| requirements.shared_space.clone());
        shared.collect::<BTreeMap<String, u64>>().values().sum()
    }

    fn space_of(&self, cells: &[usize]) -> u64 {
        let own = self
            .requirements_of(cells)
            .map(|(_, requirements)| requirements.space);
        // A cell holds two files for a moment while it is renewed.
        own.clone().sum::<u64>() + own.max().unwrap_or(0) + self.shared_space(cells)
    }

    /// The most disk space in use at one time.
    pub fn space(&self) -> u64 {
        let stages = self.stages.iter().map(|stage| self.space_of(&stage.cells));
        OVERHEAD + stages.max().unwrap_or(0)
    }

    /// What would be written if nothing settled early and there were no time limit.
    pub fn most_written(&self, matrix: &Matrix) -> u64 {
        // There is a series of spare rounds for the settings, and one for the conclusions.
        let spare = match matrix.until {
            Until::Settled => 2 * MAX_ROUNDS,
            Until::Precise => 0,
        };
        let unbounded = self.written_in(&self.stages, self.rounds + spare, MAX_ROUNDS);
        // The budget yields to each cell's first round, and a last one can overrun it.
        let beyond_the_budget = self.written_in(&self.stages, 2, ESSENTIAL_ROUNDS);
        OVERHEAD + unbounded.min(matrix.write_budget.saturating_add(beyond_the_budget))
    }

    fn written_by(&self, stages: &[Stage]) -> u64 {
        self.written_in(stages, self.rounds, MAX_ROUNDS)
    }

    fn written_in(&self, stages: &[Stage], rounds: u32, more_for_leaders: u32) -> u64 {
        let of_stage = |stage: &Stage| {
            let of_cell = |(index, requirements): (usize, &Requirements)| {
                let rounds = rounds + more_for_leaders * u32::from(stage.leaders.contains(&index));
                let files = sets_of_files(requirements, rounds);
                let slice = match requirements.bytes_per_op {
                    0 => 0,
                    bytes => (bytes * requirements.least_ops).max(MOST_SLICE_BYTES),
                };
                files * requirements.bytes_to_prepare + (u64::from(rounds) + files) * slice
            };
            self.requirements_of(&stage.cells).map(of_cell).sum::<u64>()
                + self.shared_space(&stage.cells)
        };
        stages.iter().map(of_stage).sum()
    }

    /// The shares of the time and of the `bytes_left`, that the stage at `place` may take.
    pub(super) fn shares_of_the_rest(&self, place: usize, bytes_left: u64) -> (f64, f64) {
        let rest = &self.stages[place..];
        let time = rest[0].share / rest.iter().map(|stage| stage.share).sum::<f64>();
        let by_appetite = self.written_by(&rest[..1]) as f64 / self.written_by(rest).max(1) as f64;
        let needed_later = rest[1..].iter().map(|stage| self.least_written_by(stage));
        let unneeded = 1.0 - needed_later.sum::<u64>() as f64 / bytes_left.max(1) as f64;
        (time, time.max(by_appetite.min(unneeded)))
    }

    /// With the shortest slices, and rounds enough to settle most things.
    fn least_written_by(&self, stage: &Stage) -> u64 {
        let rounds = u64::from(self.rounds.min(ROUNDS_TO_PLAN_FOR));
        let of_cell = |(_, needs): (usize, &Requirements)| {
            needs.bytes_to_prepare + rounds * needs.least_ops * needs.bytes_per_op
        };
        self.requirements_of(&stage.cells).map(of_cell).sum::<u64>()
            + self.shared_space(&stage.cells)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::matrix;
    use crate::support::units::GIB;

    fn plan(text: &str) -> Plan {
        Plan::new(
            &matrix::parse(text, "test").unwrap(),
            &Host::default(),
            &super::super::Workloads,
        )
    }

    #[test]
    fn no_built_in_matrix_needs_a_gibibyte() {
        for name in matrix::built_in::names(&crate::engines::matrices()) {
            assert!(
                plan(&matrix::built_in::text(name, &crate::engines::matrices()).unwrap()).space()
                    < GIB,
                "{name}"
            );
        }
    }

    #[test]
    fn a_large_workload_is_split_between_families_and_the_leaders_go_first() {
        let plan = plan(
            "[[group]]\nmethod = ['fsync', 'open_datasync']\nsize = [512, 1024, 8192]\nlog_size = '180MiB'",
        );
        let stages: Vec<&[usize]> = plan.stages.iter().map(|stage| &stage.cells[..]).collect();
        assert_eq!(stages, [[4, 5], [0, 1], [2, 3]]);
        assert_eq!(plan.stages[0].leaders.len(), 2);
    }
}
