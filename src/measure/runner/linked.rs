//! Measuring a data directory together with the other volumes that it leads to.

use std::path::Path;

use super::job::Job;
use super::scratch;
use crate::measure::host;
use crate::model::record::{Link, Record};
use crate::support::output;

/// One that cannot be written to has that as its trouble.
pub(crate) fn links_to_measure(job: &Job) -> Vec<Link> {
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

/// `job`, and then one like it for each link.
pub(crate) fn jobs(job: &Job, links: &[Link]) -> Vec<Job> {
    let usable = links.iter().filter(|link| link.trouble.is_none());
    let dirs = [job.dir.clone()]
        .into_iter()
        .chain(usable.map(|it| it.dir.clone().into()));
    Vec::from_iter(dirs.map(|dir| Job { dir, ..job.clone() }))
}

/// The first record, with each of the others inside its link.
pub(crate) fn joined(mut records: Vec<Record>, mut links: Vec<Link>) -> Record {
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
    record
}
