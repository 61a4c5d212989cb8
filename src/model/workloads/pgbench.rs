//! `pgbench`: transactions in a real PostgreSQL, which `confirm` sets beside bare commits.

use super::commit;
use super::descriptor::{Descriptor, Headline, MainQuestion, axes};
use crate::Method;
use crate::model::axis::{self, Axis, AxisValue};
use crate::model::name::named_enum;
use crate::model::params::Params;
use crate::support::units::MIB;

pub(crate) const DESCRIPTOR: Descriptor = Descriptor {
    title: "In PostgreSQL",
    question: "Do the timings of bare commits hold in a real database?",
    operation: "transaction",
    operations: "transactions",
    axes: AXES,
    phrases: &[
        ("load", "one-client", "one client"),
        ("load", "eight-clients", "eight clients"),
        ("load", "bulk", "a bulk load"),
    ],
    phases: &[],
    share_of_time: 30.0,
    main_question: MainQuestion::FirstFamily,
    syncs_with: |params, _| params.method(),
    risk: |_| None,
    headline: Headline::Rate,
    charts: &[],
};

axes! {
    METHOD => method: Method = axis::METHOD;
    LOAD => load: Load = Axis::one_of_with_none_usual();
}

named_enum! {
    /// The most important first.
    enum Load {
        OneClient = "one-client",
        EightClients = "eight-clients",
        Bulk = "bulk",
    }
}

impl Load {
    /// To follow "With".
    pub fn phrase(self) -> String {
        DESCRIPTOR.phrase(LOAD.name(), &self.to_value())
    }

    /// Writes to the log for each flush. In bulk, each page that does not fit in the server's
    /// buffers is one write, and the commit is another.
    pub const fn writes(self) -> u64 {
        match self {
            Load::OneClient | Load::EightClients => 1,
            Load::Bulk => 8,
        }
    }

    /// Its cell under `method`.
    pub fn params(self, method: Method) -> Params {
        Params::default().with(METHOD, method).with(LOAD, self)
    }

    /// The bare commits that predict it. One process writes the log at a time, however many wait.
    pub fn predicting_commit(self, method: Method) -> Params {
        commit::usual_pattern()
            .with(commit::METHOD, method)
            .with(commit::WRITES, self.writes())
            .with(commit::LOG_SIZE, 4 * MIB)
    }
}
