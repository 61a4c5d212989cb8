//! Taking every directory through the trials, and then through each stage of the matrix.

use super::budget::Usage;
use super::directory::Directory;
use super::follow_up::RestOfRun;
use super::plan::Plan;
use super::rounds::Rounds;
use super::running_cell::RunningCell;
use super::scratch::Scratch;
use super::subjects::Subjects;
use crate::Method;
use crate::measure::fault::{Blame, Fault};
use crate::measure::matrix::Matrix;
use crate::measure::work_dir::WorkDir;
use crate::model::record::Status;

pub(super) fn run(rounds: &mut Rounds<'_>, scratches: &[Scratch], subjects: &dyn Subjects) {
    let (directories, matrix) = (rounds.directories, rounds.matrix);
    let is_unbroken = rounds.unbroken.is_some();
    let askers: Vec<_> = (directories.iter())
        .map(|directory| |bytes| directory.budget.spend(bytes))
        .collect();
    let mut settling_syncs = vec![Method::None; directories.len()];
    let mut plans: Vec<Option<Plan>> = Vec::new();
    for (place, directory) in directories.iter().enumerate() {
        plans.push(directory.attempt(|| {
            let path = scratches[place].fresh_work_dir().blame("mkdir")?;
            let work_dir = WorkDir::new(path, &askers[place], Method::None, 0);
            settling_syncs[place] = directory.try_calls(matrix, is_unbroken, work_dir)?;
            Ok(plan(directory, matrix, subjects))
        }));
    }
    let longest = plans.iter().flatten().max_by_key(|plan| plan.stages.len());
    let Some(longest) = longest else { return };

    let mut work_dirs = Vec::new();
    for stage in 0..longest.stages.len() {
        let mut cells = Vec::new();
        work_dirs.clear();
        for (place, (directory, plan)) in directories.iter().zip(&plans).enumerate() {
            work_dirs.push(plan.as_ref().and_then(|plan| {
                directory.attempt(|| {
                    directory.budget.spend(0)?;
                    let is_on_ext4 = directory.ledger.lock().record.host.filesystem == "ext4";
                    // Commits stay beside the directory that the verdict is about.
                    let path = match is_on_ext4 && !longest.stages[stage].has_main_question {
                        true => scratches[place].fresh_work_dir_apart(),
                        false => scratches[place].fresh_work_dir(),
                    };
                    let path = path.blame("clearing the scratch directory")?;
                    cells.extend(start_cells(rounds, place, plan, stage, subjects)?);
                    let seed = rounds.shuffler.u64(..);
                    Ok(WorkDir::new(
                        path,
                        &askers[place],
                        settling_syncs[place],
                        seed,
                    ))
                })
            }));
        }
        let budget = rounds.budget();
        budget.has_cleaned_up();
        let mut limit = rounds.limit();
        limit.bytes = limit.bytes.min(matrix.write_budget);
        let (time, bytes) = longest.shares_of_the_rest(stage, budget.until(limit).bytes);
        let end = Usage {
            time: budget.part_way(limit, time).time,
            bytes: budget.part_way(limit, bytes).bytes,
        };
        rounds.stage(cells, &mut work_dirs, end);
        for directory in directories {
            let mut ledger = directory.ledger.lock();
            ledger.close_stage();
            ledger.note_cpu_wait(directory.budget.used().time);
        }
    }
    if let Some(Some(work_dir)) = work_dirs.first() {
        let rest = RestOfRun {
            work_dir,
            guide: rounds.guide,
            directory: &directories[0],
            progress: rounds.progress,
        };
        directories[0].attempt(|| subjects.follow_up(&rest));
    }
}

/// Also enters each cell's calls in the record, or the reason that it cannot run.
fn plan(directory: &Directory<'_>, matrix: &Matrix, subjects: &dyn Subjects) -> Plan {
    let mut ledger = directory.ledger.lock();
    let plan = Plan::new(matrix, &ledger.record.host, subjects);
    for (index, planned) in plan.cells.iter().enumerate() {
        match planned {
            Ok(requirements) => (ledger.record.cells[index].calls).clone_from(&requirements.calls),
            Err(fault) => ledger.withdraw(index, Status::Unsupported, fault),
        }
    }
    plan
}

/// One directory's cells for a stage, with the control if that is among them.
fn start_cells(
    rounds: &Rounds<'_>,
    directory: usize,
    plan: &Plan,
    stage: usize,
    subjects: &dyn Subjects,
) -> Result<Vec<RunningCell>, Fault> {
    let Some(stage) = plan.stages.get(stage) else {
        return Ok(Vec::new());
    };
    let mut ledger = rounds.directories[directory].ledger.lock();
    let is_unbroken = rounds.unbroken.is_some();
    let control = (plan.control).filter(|original| stage.cells.contains(original) && !is_unbroken);
    let twin = control.map(|original| (ledger.add_twin(original), original));
    let start = |(index, original): (usize, usize)| {
        let subject = subjects.of(&rounds.matrix.cells[original], &ledger.record.host)?;
        let leads = stage.leaders.contains(&original) && !is_unbroken;
        let mut cell = RunningCell::new((directory, index), subject, leads);
        cell.is_unbroken = is_unbroken;
        Ok(cell)
    };
    let own = stage.cells.iter().map(|&index| (index, index));
    own.chain(twin).map(start).collect()
}
