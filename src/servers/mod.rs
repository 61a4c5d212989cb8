//! All that talks to a real engine: finding its program, asking it about a config, and running it.

pub(crate) mod client;
pub(crate) mod config;
pub(crate) mod confirm;
mod program;
