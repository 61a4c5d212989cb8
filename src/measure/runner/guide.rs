//! How the runner learns what to measure next, since it judges nothing itself.

use std::collections::BTreeSet;

use crate::Method;
use crate::model::families::Pairing;
use crate::model::record::Record;

/// The records that it is given are yet to be judged.
pub(crate) trait Guide: Send + Sync {
    /// Before the load starts in a directory, while the user can still stop it.
    fn starting(&self, record: &Record);

    fn next(&self, so_far: &Record) -> Next;

    /// An interrupt has found a call hanging, and the process is about to end.
    fn rescue(&self, records: Vec<Record>);
}

/// What the time that is left is best spent on.
pub(crate) struct Next {
    /// Those that the answers rest on, in sets of which the first matters most.
    pub comparisons: Vec<BTreeSet<Pairing>>,
    /// The `wal_sync_method` under which to tune a server. `None` if that is of no use.
    pub method_to_tune: Option<Method>,
}
