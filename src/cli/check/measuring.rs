//! Measuring a directory for `check`, together with the other volumes that it leads to.

use std::path::Path;
use std::time::Duration;

use super::Args;
use crate::cli::publish;
use crate::judge::check::Demands;
use crate::measure::matrix::Matrix;
use crate::measure::runner::{self, Command, Job, Unbroken, scratch};
use crate::measure::{host, workloads};
use crate::model::record::{Ending, Link, Record};
use crate::report::verdict;
use crate::support::failure::Result;
use crate::support::output;

/// As many as the usual fio recipe for etcd makes.
const COMMITS_FOR_SPEED: u64 = 10_000;
const COMMITS_FOR_SAFETY: u64 = 50;
/// For each cell. A median needs far fewer commits than a percentile.
const TIME_WITHOUT_LIMITS: Duration = Duration::from_secs(5);

pub(super) fn job(args: &Args, demands: &Demands) -> Result<Job> {
    let mut matrix = Matrix::of(demands.cells());
    if !demands.has_limits() && args.pace.is_none() {
        matrix.time = TIME_WITHOUT_LIMITS * matrix.cells.len() as u32;
    }
    let profile = demands.profile.map(|profile| profile.name);
    let mut job = (args.common).job(Command::Check { profile }, &args.target, matrix)?;
    let needs_speed = demands.needs_speed() || args.common.out.is_some();
    job.unbroken = Some(match args.pace {
        Some(pace) => {
            // The pace and the time already say how much is written.
            job.max_write = runner::NO_MAX_WRITE;
            Unbroken::Paced(pace)
        }
        None if needs_speed => Unbroken::Operations(COMMITS_FOR_SPEED),
        None => Unbroken::Operations(COMMITS_FOR_SAFETY),
    });
    Ok(job)
}

/// Gives the judged record. If a call hangs until the user gives up, what there is goes into `out`.
pub(super) fn measure(mut job: Job, demands: &Demands, out: &Path) -> Result<Record> {
    let links = links_to_measure(&job);
    let record = measure_with(&job, &links, out)?;
    let fallbacks = demands.cells_to_fall_back_on(&record);
    if fallbacks.is_empty() || record.run.ended > Ending::MaxWrite {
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

/// One that cannot be written to has that as its trouble.
fn links_to_measure(job: &Job) -> Vec<Link> {
    let mut links = host::links(&job.dir, &host::describe(&job.dir));
    for link in links.iter_mut().filter(|link| link.trouble.is_none()) {
        match scratch::Scratch::create(Path::new(&link.dir)) {
            Ok(_) => output::wrapped_note(
                "",
                &format!(
                    "{} is on another volume, so {} is measured too.",
                    link.name, link.dir
                ),
            ),
            Err(failure) => link.trouble = Some(failure.in_one_line()),
        }
    }
    links
}

fn measure_with(job: &Job, links: &[Link], out: &Path) -> Result<Record> {
    let usable = links.iter().filter(|link| link.trouble.is_none());
    let others = usable.map(|link| Job {
        dir: link.dir.clone().into(),
        ..job.clone()
    });
    let jobs: Vec<Job> = [job.clone()].into_iter().chain(others).collect();
    let hooks = publish::hooks_that_rescue(out, {
        let links = links.to_vec();
        move |records, out| publish::save(&mut joined(records, links), out)
    });
    let records = runner::measure_together(&jobs, &workloads::subject, hooks)?;
    Ok(joined(records, links.to_vec()))
}

/// The first record, judged, with each of the others inside its link.
fn joined(mut records: Vec<Record>, mut links: Vec<Link>) -> Record {
    let usable = links.iter_mut().filter(|link| link.trouble.is_none());
    for (link, mut linked) in usable.zip(records.drain(1..)) {
        // Its own links can only lead back to volumes that are here already.
        linked.links.clear();
        link.record = Some(Box::new(linked));
    }
    let mut record = records.remove(0);
    // A link that only the runner saw has not been measured, and must say so.
    record
        .links
        .retain(|it| links.iter().all(|known| known.name != it.name));
    record.links.splice(..0, links);
    verdict::judge(&mut record);
    record
}
