//! Following the directories of a server on this machine to their volumes, and trying each.

use std::path::Path;
use std::sync::Arc;

use crate::cli::guide::Judging;
use crate::cli::run::judged;
use crate::engines::live::{Storage, Volume};
use crate::judge::check::Demands;
use crate::measure::host::server_process::ServerProcess;
use crate::measure::host::{self, FileView};
use crate::measure::matrix::Matrix;
use crate::measure::runner::{self, Command, Job, Unbroken, Workloads};
use crate::model::live::Directory;
use crate::model::record::{Cell, Host, Record};
use crate::model::workloads::Workload;
use crate::model::workloads::commit::{self, FileState};
use crate::support::failure::{Failure, Result};
use crate::support::interrupt;

/// The server works in the first directory.
pub(super) fn examine(
    process: &ServerProcess,
    told: &[Directory],
    measures: bool,
) -> Result<Storage> {
    let (mut volumes, mut unfollowed, mut links) = (Vec::new(), Vec::new(), Vec::new());
    let files = &process.files;
    if let Some(first) = told.first().filter(|it| process.has_lost(&it.path)) {
        let why = "a volume was mounted there after the server started, and hides its files";
        unfollowed.push((first.name.clone(), why.to_owned()));
    }
    for directory in told {
        match files.resolve(&directory.path) {
            Err(error) => unfollowed.push((directory.name.clone(), error.to_string())),
            Ok(path) => {
                let host = files.describe(&path);
                let is_known = |it: &Volume| it.directories.iter().any(|known| known.path == path);
                if !volumes.iter().any(is_known) {
                    links.extend(host::links_within(files, &path, &host));
                }
                let directory = Directory {
                    path,
                    name: directory.name.clone(),
                    ..*directory
                };
                add(&mut volumes, directory, host);
            }
        }
    }
    // Such as a database or a table that a link leads to, which the server does not tell.
    for link in links {
        match link.trouble {
            // The same cause has been told of a directory.
            Some(trouble) if unfollowed.iter().any(|(_, known)| *known == trouble) => {}
            Some(trouble) => unfollowed.push((link.name, trouble)),
            None => {
                let host = files.describe(Path::new(&link.dir));
                if !volumes
                    .iter()
                    .any(|it| it.record.host.is_same_volume(&host))
                {
                    let directory = Directory {
                        name: link.name,
                        path: link.dir.into(),
                        holds_the_log: false,
                    };
                    add(&mut volumes, directory, host);
                }
            }
        }
    }
    for volume in volumes.iter_mut().filter(|_| measures) {
        let measured =
            measure(files, &volume.directories[0].path).map(|record| volume.record = record);
        if interrupt::requested() {
            return Err(Failure::interrupted());
        }
        volume.measurement = Some(measured.map_err(|failure| failure.in_one_line()));
    }
    Ok(Storage::Here {
        volumes,
        unfollowed,
    })
}

fn add(volumes: &mut Vec<Volume>, directory: Directory, host: Host) {
    match volumes
        .iter_mut()
        .find(|it| it.record.host.is_same_volume(&host))
    {
        Some(volume) => volume.directories.push(directory),
        None => volumes.push(Volume {
            directories: vec![directory],
            record: judged(Record::new(String::new(), host)),
            measurement: None,
        }),
    }
}

/// As `check` does without limits: a hundred commits, in a place where the engine does not look.
fn measure(files: &FileView, dir: &Path) -> Result<Record> {
    let ours = files.our_path(dir);
    let ours = ours
        .ok_or_else(|| Failure::broken("its volume is mounted only in the server's container"))?;
    let demands = Demands::default();
    let mut cells = demands.cells();
    // A binary log grows, as does the log of Redis, and each of its syncs then costs more.
    let growing = cells[0]
        .params
        .clone()
        .with(commit::FILE, FileState::Append);
    cells.push(Cell::new(Workload::Commit, growing));
    let mut matrix = Matrix::of(cells);
    matrix.time = demands.time_enough().unwrap_or(matrix.time);
    let mut job = Job::new(Command::Check { profile: None }, &ours, matrix)?;
    job.unbroken = Some(Unbroken::Operations(demands.commits(false)));
    let mut record =
        runner::measure(&[job], Workloads, Arc::new(Judging::keeping_nothing()))?.remove(0);
    // Every volume that it leads to is measured in its own turn.
    record.links.clear();
    let record = judged(record);
    match runner::exit_status(&record) {
        Err(failure) if !record.run.storage_failed => Err(failure),
        _ => Ok(record),
    }
}
