//! All that will be reported of one file. It waits here until the file's last name is known, and
//! whether it was only a scratch file.

use super::commits::Commits;
use super::timeline::Slots;
use crate::model::trace::{Finding, SyncTime};

#[derive(Default)]
pub(super) struct History {
    /// The program has changed its data or one of its names.
    pub is_changed: bool,
    pub is_mapped_writable: bool,
    pub has_unknown_flags: bool,
    /// Without their paths.
    pub findings: Vec<Finding>,
    /// Likewise.
    pub sync_times: Vec<SyncTime>,
    pub commits: Commits,
    pub slots: Slots,
}

impl History {
    /// One of the same kind is only counted.
    pub fn add_finding(&mut self, finding: Finding) {
        let kind = |it: &Finding| (it.code, it.change.is_of_name());
        match self
            .findings
            .iter_mut()
            .find(|it| kind(it) == kind(&finding))
        {
            Some(first) => first.count += finding.count,
            None => self.findings.push(finding),
        }
    }

    pub fn add_sync_time(&mut self, more: SyncTime) {
        match self.sync_times.iter_mut().find(|it| it.call == more.call) {
            Some(time) => {
                time.count += more.count;
                time.total_us = time.total_us.saturating_add(more.total_us);
                time.longest_us = time.longest_us.max(more.longest_us);
            }
            None => self.sync_times.push(more),
        }
    }

    /// Adds the history of a file that had the same name later.
    pub fn absorb(&mut self, later: History) {
        self.is_changed |= later.is_changed;
        self.is_mapped_writable |= later.is_mapped_writable;
        self.has_unknown_flags |= later.has_unknown_flags;
        later
            .findings
            .into_iter()
            .for_each(|it| self.add_finding(it));
        later
            .sync_times
            .into_iter()
            .for_each(|it| self.add_sync_time(it));
        self.commits.absorb(later.commits);
        self.slots.absorb(later.slots);
    }
}
