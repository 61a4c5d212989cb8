//! The library: the sync methods, what the probes found, and files that are committed to.

pub(crate) mod aligned;
pub(crate) mod capabilities;
pub(crate) mod commit;
pub(crate) mod draft;
pub(crate) mod error;
mod group_commit;
pub(crate) mod method;
pub(crate) mod open_options;
pub(crate) mod replace;
pub(crate) mod shared_file;
pub(crate) mod sync_file;

/// What `group_commit` locks with.
mod locks {
    pub(super) use std::sync::{Condvar, Mutex, MutexGuard};
}
