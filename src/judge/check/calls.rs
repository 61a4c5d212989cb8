//! The calls that a profile's engine needs in order to start and run.

use super::claim::{Claim, Criterion, Seen};
use crate::model::gate::Evidence;
use crate::model::record::{Cell, Feature, Record, Status};
use crate::model::systems::System;
use crate::model::workloads::commit::{self, FileState};
use crate::{Answer, Method};

fn refusal_to_preallocate(record: &Record) -> Option<&Cell> {
    let mut cells =
        (record.cells.iter()).filter(|it| it.status == Status::Unsupported && it.reason.is_some());
    cells.find(|it| it.params.has(commit::FILE, FileState::Fallocated))
}

/// On Linux, an engine does without `fallocate` only if the filesystem says that it has none.
pub(super) fn falls_back_to_a_sparse_log(record: &Record) -> bool {
    refusal_to_preallocate(record)
        .is_some_and(|cell| record.host.system() != System::Linux || cell.got_eopnotsupp())
}

pub(super) fn claim(record: &Record, engine: &'static str, needs: &[Feature]) -> Claim {
    let host = &record.host;
    let features = needs.iter().map(|&it| (it.title(), host.trial_of(it)));
    // The log is synced with the platform's default method, and the other files with this.
    let fsync = (Method::Fsync.name(), host.methods.get(Method::Fsync.name()));
    let (mut refused, mut untried) = (Vec::new(), Vec::new());
    for (call, trial) in features.chain([fsync]) {
        match trial.map(|trial| (trial.answer, trial.reason.as_deref())) {
            Some((Answer::Yes, _)) => {}
            Some((Answer::No, reason)) => {
                refused.push((call, reason.unwrap_or("refused").to_owned()))
            }
            Some((Answer::Unknown, _)) | None => untried.push(call),
        }
    }
    if let Some(cell) =
        refusal_to_preallocate(record).filter(|_| !falls_back_to_a_sparse_log(record))
    {
        refused.push((
            "preallocating its log",
            cell.reason.clone().unwrap_or_default(),
        ));
    }
    Criterion::Calls(engine).given(match (refused.is_empty(), untried.is_empty()) {
        (false, _) => Evidence::Against(Seen::Refused(refused)),
        (true, false) => Evidence::Lacking(Seen::Untried(untried)),
        (true, true) => Evidence::For(Seen::AllWork),
    })
}
