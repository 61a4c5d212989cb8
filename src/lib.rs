//! Commit to a file with the sync method that is safe on this platform.
//!
//! The build script compiles C probes for the target. From them come the [`capabilities`] and the
//! [`DEFAULT_METHOD`], which is never one that the OS documents as not durable. To use the library
//! without the `syncprobe` program's dependencies, set `default-features = false`.
//!
//! [`SyncFile`] is a file for one writer, and [`SharedFile`] one for many threads, which share its
//! syncs. [`replace`] puts a file in place atomically.
//!
//! To ask your own questions from a build script, add the feature `configure` and see the module of
//! that name.
//!
//! ```
//! use syncprobe::{DEFAULT_METHOD, SyncFile};
//!
//! # let dir = tempfile::tempdir()?;
//! # let dir = dir.path();
//! let mut log = SyncFile::open(dir.join("log"), DEFAULT_METHOD)?;
//! log.commit(b"first record", 0)?;
//! # Ok::<(), syncprobe::Error>(())
//! ```

// The program uses all of these two; the library alone, only a part.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
mod durable;
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod sys;

#[cfg(feature = "configure")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
pub mod configure;
/// Of the prober, the library needs only its answers.
#[cfg(not(feature = "configure"))]
#[allow(dead_code)]
mod configure {
    pub(crate) mod answer;
}

pub use configure::answer::Answer;
pub use durable::capabilities::*;
pub use durable::error::{Error, Unsupported};
pub use durable::method::{Method, UnknownMethod};
pub use durable::open_options::OpenOptions;
pub use durable::replace::{ReplaceOptions, Replacement, replace};
pub use durable::shared_file::SharedFile;
pub use durable::sync_file::{SyncFile, sync_dir};

cfg_if::cfg_if! {
    if #[cfg(feature = "cli")] {
        mod cli;
        mod engines;
        mod judge;
        mod measure;
        mod model;
        mod powercut;
        mod report;
        mod servers;
        mod stats;
        mod store;
        mod support;
        mod trace;

        /// The `syncprobe` program. Not part of the library's interface.
        #[doc(hidden)]
        pub use cli::main as cli_main;
        #[cfg(fuzzing)]
        pub use cli::fuzzing;
    }
}
