//! The end of the trace: what is still unsynced, and all that was kept for the report.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Ledger;
use super::acks::Item;
use super::history::History;
use crate::model::trace::{Doubt, Finding, Lane, SyncTime, Trace};
use crate::trace::scope::{bytes_of, shown};
use crate::trace::tree::{Entry, FileId};

const MOST_LANES: usize = 10;
/// A change that is older than this at Ctrl-C was not about to be synced.
const LONGEST_COMMIT_US: u64 = 2_000_000;

impl Ledger {
    /// `cut_short_at` is when Ctrl-C ended a program that did not then shut down in order.
    pub fn close(mut self, cut_short_at: Option<u64>) -> Trace {
        // The program may be stuck on a drive that hangs, where we would hang too.
        if !self.doubts.contains(&Doubt::Incomplete) {
            for doubt in self.files.unseen_changes() {
                self.doubt(doubt);
            }
        }
        if self.acks.as_ref().is_some_and(|acks| acks.is_ambiguous) {
            self.doubt(Doubt::SharedCommits);
        }
        let usual_wait_us = self
            .longest_wait_us
            .saturating_mul(2)
            .min(LONGEST_COMMIT_US);
        let recent_since = cut_short_at
            .filter(|_| usual_wait_us > 0)
            .map(|at| at.saturating_sub(usual_wait_us));
        for id in Vec::from_iter(self.files.states.keys().copied()) {
            self.close_file(id, recent_since);
        }
        let scope = &self.files.tree.scope;
        self.closed.retain(|path, _| scope.judges(path));
        for (path, history) in &self.closed {
            self.doubts.extend(
                history
                    .is_mapped_writable
                    .then(|| Doubt::Mapped(path.clone())),
            );
            self.doubts.extend(
                history
                    .has_unknown_flags
                    .then(|| Doubt::UnknownFlags(path.clone())),
            );
        }

        let busiest = self
            .closed
            .iter()
            .max_by_key(|(_, history)| history.commits.traffic());
        let acks = Lane {
            path: None,
            marks: self.ack_slots.marks(),
        };
        Trace {
            dir: shown(bytes_of(scope.dir())),
            watches_acks: self.acks.is_some(),
            acks: self.ack_count,
            changed_files: self
                .closed
                .values()
                .filter(|history| history.is_changed)
                .count() as u64,
            findings: findings(&self.closed),
            doubts: self.doubts.into_iter().collect(),
            sync_times: sync_times(&self.closed),
            busiest_log: busiest.and_then(|(path, history)| history.commits.pattern(path)),
            timeline: lanes(&self.closed)
                .chain((self.ack_count > 0).then_some(acks))
                .collect(),
            close_up: self.close_up.lanes(),
            ..Trace::default()
        }
    }

    fn close_file(&mut self, id: FileId, recent_since: Option<u64>) {
        let Some(state) = self.files.states.get_mut(&id) else {
            return;
        };
        let history = std::mem::take(&mut state.history);
        let entry = |name: &Vec<u8>| Entry {
            dir: id,
            name: name.clone(),
        };
        let too_early = Vec::from_iter(state.names.too_early.keys().map(entry));
        let items = Vec::from_iter(
            state
                .names
                .unsynced
                .keys()
                .map(entry)
                .map(Item::Name)
                .chain([Item::Data(id)]),
        );

        if let Some(path) = self.files.tree.watched_path(id) {
            self.closed.entry(path).or_default().absorb(history);
        }
        for mut finding in items
            .iter()
            .filter_map(|item| self.files.unsynced(item, u64::MAX))
        {
            finding.was_cut_short =
                recent_since.is_some_and(|since| finding.calls[0].at_us >= since);
            self.closed
                .entry(finding.path.clone())
                .or_default()
                .add_finding(finding);
        }
        for entry in too_early {
            if let Some(finding) = self
                .files
                .tree
                .at(&entry)
                .and_then(|id| self.take_too_early(&entry, id))
            {
                let path = self.files.tree.path_at(&entry) + &finding.path;
                self.closed.entry(path).or_default().add_finding(finding);
            }
        }
    }
}

fn findings(histories: &BTreeMap<String, History>) -> Vec<Finding> {
    let mut all = Vec::new();
    for (path, history) in histories {
        all.extend(history.findings.iter().map(|it| Finding {
            path: path.clone(),
            ..it.clone()
        }));
    }
    all.sort_by_key(|finding| (finding.code, Reverse(finding.count)));
    all
}

fn sync_times(histories: &BTreeMap<String, History>) -> Vec<SyncTime> {
    let mut all = Vec::new();
    for (path, history) in histories {
        all.extend(history.sync_times.iter().map(|it| SyncTime {
            path: path.clone(),
            ..it.clone()
        }));
    }
    all.sort_by_key(|time| Reverse(time.total_us));
    all
}

/// The files that were synced or written most.
fn lanes(histories: &BTreeMap<String, History>) -> impl Iterator<Item = Lane> {
    let mut all = Vec::from_iter(histories);
    all.sort_by_key(|(_, history)| {
        let syncs: u64 = history.sync_times.iter().map(|time| time.count).sum();
        Reverse((syncs, history.commits.traffic()))
    });
    let lane = |(path, history): (&String, &History)| Lane {
        path: Some(path.clone()),
        marks: history.slots.marks(),
    };
    all.into_iter()
        .map(lane)
        .filter(|lane| !lane.marks.is_empty())
        .take(MOST_LANES)
}
