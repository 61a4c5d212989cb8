//! Asks the C compiler what the target has, from your build script.
//!
//! This does the job of a `configure` script. Nothing that it builds is ever run, so in a cross
//! build the answers are those of the target, never of the host.
//!
//! # A first build script
//!
//! In `Cargo.toml`:
//!
//! ```toml
//! [build-dependencies]
//! syncprobe = { path = "../syncprobe", default-features = false, features = ["configure"] }
//! ```
//!
//! In `probes.toml`, beside it:
//!
//! ```toml
//! [[probe]]
//! kind = "header"
//! name = "sys/epoll.h"
//!
//! [[probe]]
//! kind = "value"
//! name = "O_DSYNC"
//! headers = ["fcntl.h"]
//! ```
//!
//! In `build.rs`:
//!
//! ```no_run
//! fn main() -> Result<(), syncprobe::configure::Error> {
//!     let config = syncprobe::configure::Build::new()
//!         .builtin() // fdatasync, O_DSYNC, fallocate and their kin
//!         .catalogue("probes.toml")
//!         .run()?;
//!     config.emit_cfgs();
//!     config.write_rust("config.rs")?;
//!     Ok(())
//! }
//! ```
//!
//! And in your crate:
//!
//! ```ignore
//! include!(concat!(env!("OUT_DIR"), "/config.rs"));
//!
//! #[cfg(have_fdatasync)]
//! fn sync(file: &std::fs::File) { /* … */ }
//!
//! fn main() {
//!     println!("{DEFAULT_SYNC_METHOD} {HAVE_SYS_EPOLL_H} {VALUE_O_DSYNC:?}");
//! }
//! ```
//!
//! # Where to go next
//!
//! - [`Kind`] lists what can be asked, and what each answer is called.
//! - [`Probe`] asks the same things in code. Its methods are the keys of a catalogue.
//! - [`Config`] has the answers and their reasons, and writes a C header.
//! - [`Build`] says which compiler is used, and when Cargo runs the probes again.
//!
//! A probe that gets a "no" is not an error. An [`Error`] means that a catalogue has a mistake or
//! that the compiler does not work. Every command and its output is in `config.log`, in `OUT_DIR`.
#![allow(clippy::needless_doctest_main)]

// Our own `build.rs` includes this folder too, so it uses nothing else of the crate.
pub(crate) mod answer;
pub(crate) mod builder;
pub(crate) mod catalogue;
pub(crate) mod config;
pub(crate) mod error;
mod features;
mod outcome;
mod probe;
mod prober;
pub(crate) mod toolchain;
pub(crate) mod typed;

pub use answer::Answer;
pub use builder::Build;
pub use config::Config;
pub use error::Error;
pub use outcome::Outcome;
pub use probe::{Kind, Probe};
