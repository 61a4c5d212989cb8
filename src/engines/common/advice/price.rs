//! What a durable setting costs, from the record's own figures.

use super::contest::Pattern;
use super::sheet::Sheet;
use crate::Method;
use crate::model::axis::METHOD;
use crate::model::promise::call_name;
use crate::model::workloads::commit::{self, FileState};
use crate::support::units;

impl Sheet<'_> {
    /// The nanoseconds that a commit like `pattern` takes.
    pub fn cost_of(&self, pattern: &Pattern, method: Method) -> Option<f64> {
        self.cell(&pattern.with(METHOD, method))?.time_ns()
    }

    /// As [`Sheet::cost_of`], or else that of the usual commit.
    pub fn cost_to_commit(&self, pattern: &Pattern, method: Method) -> Option<f64> {
        (self.cost_of(pattern, method))
            .or_else(|| self.cost_of(&Pattern::commit("commits"), method))
    }

    /// A write of any size that makes a file longer, which also commits the filesystem's journal.
    pub fn cost_to_append(&self, method: Method) -> Option<f64> {
        let appends = Pattern::commit("appends").with(commit::FILE, FileState::Append);
        self.cost_of(&appends.of_any_size(), method)
    }

    /// The price of a setting without which no commit waits for the drive.
    pub fn price_of_waiting(&self, pattern: &Pattern, method: Method) -> String {
        match self.cost_to_commit(pattern, method) {
            Some(ns) => format!(
                "Each commit waits for a sync, which takes {} here, so one client gets at most {} \
                 commits a second.",
                units::nanos(ns),
                units::three_figures(1e9 / ns)
            ),
            None => "Each commit waits for a sync, which was not timed.".to_owned(),
        }
    }

    /// The price of `safe` where the engine's default is a call that stops short of the medium.
    pub fn price_of_replacing(&self, pattern: &Pattern, default: Method, safe: Method) -> String {
        let time = |method| self.cost_to_commit(pattern, method).map(units::nanos);
        let call = |method| call_name(self.storage.system(), method);
        match (time(safe), time(default)) {
            (Some(slow), Some(fast)) => format!(
                "A commit takes {slow} here with {}, against {fast} with {}.",
                call(safe),
                call(default)
            ),
            _ => self.price_of_waiting(pattern, safe),
        }
    }
}
