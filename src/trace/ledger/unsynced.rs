//! A run of calls whose effect a power cut could still take.

use std::rc::Rc;

use crate::model::trace::{Change, Code, Finding, Step};

#[derive(Clone)]
pub(super) struct Unsynced {
    pub change: Change,
    pub first: Rc<Step>,
    last: Rc<Step>,
    count: u64,
    /// No call before this order is among them.
    since: u64,
}

impl Unsynced {
    /// The `earlier` calls, and one more.
    pub fn after(earlier: Option<Self>, change: Change, step: &Rc<Step>) -> Self {
        let last = step.clone();
        match earlier {
            Some(earlier) => Unsynced {
                change,
                last,
                count: earlier.count + 1,
                ..earlier
            },
            None => Unsynced {
                change,
                first: step.clone(),
                last,
                count: 1,
                since: step.order,
            },
        }
    }

    /// A sync covers only the calls that had returned when it started.
    pub fn left_by(self, sync: &Step) -> Option<Self> {
        match () {
            () if self.last.order < sync.order => None,
            () if self.since > sync.order => Some(self),
            () => Some(Unsynced {
                first: self.last.clone(),
                count: 1,
                since: sync.order,
                ..self
            }),
        }
    }

    /// Whether the call of this order, or one before it, may be among them.
    pub fn reaches_back_to(&self, order: u64) -> bool {
        self.since <= order
    }

    /// As it would be reported at the end, but for its path.
    pub fn finding(&self) -> Finding {
        let last = (self.count > 1).then_some(&self.last);
        Finding {
            code: if self.change.is_of_name() {
                Code::NameUnsynced
            } else {
                Code::DataUnsynced
            },
            path: String::new(),
            change: self.change,
            count: self.count,
            calls: [&self.first]
                .into_iter()
                .chain(last)
                .map(|step| Step::clone(step))
                .collect(),
            was_cut_short: false,
        }
    }
}
