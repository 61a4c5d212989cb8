//! The real engines, which `ci/engines` installs. Servers listen only on a socket in a private
//! directory.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/drive.rs"]
mod drive;

mod audit;
mod cuts;
mod records;
mod servers;
mod settings;
