//! The calls that a profile's engine needs in order to start and run.

use super::Profile;
use crate::model::gate::{Claim, Evidence};
use crate::model::record::{Record, Status};
use crate::model::systems::System;
use crate::model::workloads::commit::{self, FileState};
use crate::support::text::listed;
use crate::{Answer, Method};

/// Why the log could not be preallocated, if it could not.
fn refusal_to_preallocate(record: &Record) -> Option<&str> {
    let mut cells = record
        .cells
        .iter()
        .filter(|it| it.status == Status::Unsupported);
    let cell = cells.find(|it| it.params.has(commit::FILE, FileState::Fallocated))?;
    cell.reason.as_deref()
}

/// On Linux, etcd does without `fallocate` only if the filesystem says that it has none.
pub(super) fn falls_back_to_a_sparse_log(record: &Record) -> bool {
    refusal_to_preallocate(record).is_some_and(|reason| {
        record.host.system() != System::Linux || reason.to_lowercase().contains("not supported")
    })
}

pub(super) fn claim(record: &Record, profile: &Profile) -> Claim {
    let host = &record.host;
    let features = (profile.needs.iter()).map(|&it| (it.title(), host.trial_of(it)));
    // The log is synced with the platform's default method, and the other files with this.
    let fsync = (Method::Fsync.name(), host.methods.get(Method::Fsync.name()));
    let (mut refused, mut untried) = (Vec::new(), Vec::new());
    for (call, trial) in features.chain([fsync]) {
        match trial.map(|trial| (trial.answer, trial.reason.as_deref())) {
            Some((Answer::Yes, _)) => {}
            Some((Answer::No, reason)) => {
                refused.push(format!("{call} ({})", reason.unwrap_or("refused")))
            }
            Some((Answer::Unknown, _)) | None => untried.push(call),
        }
    }
    if let Some(reason) =
        refusal_to_preallocate(record).filter(|_| !falls_back_to_a_sparse_log(record))
    {
        refused.push(format!("preallocating its log ({reason})"));
    }
    let evidence = if !refused.is_empty() {
        Evidence::Against(format!("etcd cannot start without {}", listed(&refused)))
    } else if !untried.is_empty() {
        Evidence::Lacking(format!(
            "{} not tried; `syncprobe check DIR --profile etcd` does, given the time",
            listed(&untried)
        ))
    } else {
        Evidence::For("all work".to_owned())
    };
    Claim::new("etcd's calls", "all work", evidence)
}
