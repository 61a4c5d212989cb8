//! Commit to a file with the sync method that is safe on this platform.
//!
//! The build script compiles C probes for the target. From them come the [`capabilities`] and the
//! [`DEFAULT_METHOD`], which is never one that the OS documents as not durable. To use the library
//! without the `syncprobe` program's dependencies, set `default-features = false`.
//!
//! ```
//! use syncprobe::{DEFAULT_METHOD, SyncFile, sync_dir};
//!
//! # let dir = tempfile::tempdir()?;
//! # let dir = dir.path();
//! let mut log = SyncFile::open(dir.join("log"), DEFAULT_METHOD)?;
//! sync_dir(dir)?;
//! log.commit(b"first record", 0)?;
//! # Ok::<(), syncprobe::Error>(())
//! ```

mod capabilities;
mod method;
mod sync_file;
// The program uses all of these two; the library alone, only a part.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
mod commit;
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod sys;

pub use capabilities::*;
pub use method::{Method, UnknownMethod};
pub use sync_file::{Error, SyncFile, Unsupported, sync_dir};

/// The `syncprobe` program. Not part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;

#[cfg(feature = "cli")]
mod advice;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod configure;
#[cfg(feature = "cli")]
mod confirm;
#[cfg(feature = "cli")]
mod failure;
#[cfg(feature = "cli")]
mod host;
#[cfg(feature = "cli")]
mod input;
#[cfg(feature = "cli")]
mod interrupt;
#[cfg(feature = "cli")]
mod matrix;
#[cfg(feature = "cli")]
mod names;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "cli")]
mod pauses;
#[cfg(feature = "cli")]
mod powercut;
#[cfg(feature = "cli")]
mod probing;
#[cfg(feature = "cli")]
mod promise;
#[cfg(feature = "cli")]
mod record;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod results;
#[cfg(feature = "cli")]
mod runner;
#[cfg(feature = "cli")]
mod stats;
#[cfg(feature = "cli")]
mod units;
#[cfg(feature = "cli")]
mod verdict;
#[cfg(feature = "cli")]
mod watchdog;
#[cfg(feature = "cli")]
mod workload;

#[cfg(all(fuzzing, feature = "cli"))]
pub mod fuzzing;
#[cfg(all(test, feature = "cli"))]
mod testing;
