//! Measuring a directory for `check`, together with the other volumes that it leads to.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::args::Args;
use crate::cli::guide::Judging;
use crate::cli::run::judged;
use crate::judge::check::Demands;
use crate::measure::matrix::Matrix;
use crate::measure::runner::{self, Command, Job, Unbroken, Workloads, linked};
use crate::model::record::{Link, Record};
use crate::store;
use crate::support::failure::Result;

pub(super) fn job(args: &Args, demands: &Demands) -> Result<Job> {
    let mut matrix = Matrix::of(demands.cells());
    matrix.time = (demands.time_enough().filter(|_| args.pace.is_none())).unwrap_or(matrix.time);
    let profile = demands.profile.map(|profile| profile.name);
    let mut job = (args.common).job(Command::Check { profile }, &args.target, matrix)?;
    job.unbroken = Some(match args.pace {
        Some(pace) => {
            // The pace and the time already say how much is written.
            job.max_write = runner::NO_MAX_WRITE;
            Unbroken::Paced(pace)
        }
        None => Unbroken::Operations(demands.commits(args.common.out.is_some())),
    });
    Ok(job)
}

/// Gives the judged record. If a call hangs until the user gives up, what there is goes into `out`.
pub(super) fn measure(mut job: Job, demands: &Demands, out: &Path) -> Result<Record> {
    let links = linked::links_to_measure(&job);
    let record = measure_with(&job, &links, out)?;
    let fallbacks = demands.cells_to_fall_back_on(&record);
    if fallbacks.is_empty() {
        return Ok(record);
    }
    // A cell that is refused takes no time, so little has been spent if all of them were.
    if record
        .volumes()
        .all(|(_, it)| it.cells.iter().all(|cell| cell.ops == 0))
    {
        let spent = Duration::from_millis(record.run.elapsed_ms);
        job.matrix.time -= spent.min(job.matrix.time / 2);
    }
    job.matrix.cells.extend(fallbacks);
    measure_with(&job, &links, out)
}

fn measure_with(job: &Job, links: &[Link], out: &Path) -> Result<Record> {
    let guide = Judging::new(out, {
        let links = links.to_vec();
        move |records, out| store::save(&mut judged(linked::joined(records, links.clone())), out)
    });
    let records = runner::measure(&linked::jobs(job, links), Workloads, Arc::new(guide))?;
    Ok(judged(linked::joined(records, links.to_vec())))
}
