//! The library: the sync methods, what the probes found, and a file that is committed to.

pub(crate) mod capabilities;
pub(crate) mod commit;
pub(crate) mod method;
pub(crate) mod sync_file;
