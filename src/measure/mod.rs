//! Makes a record of a directory. Nothing here judges it or draws it.

pub(crate) mod fault;
pub(crate) mod files;
pub(crate) mod host;
pub(crate) mod matrix;
pub(crate) mod runner;
pub(crate) mod work_dir;
pub(crate) mod workloads;
