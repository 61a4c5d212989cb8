//! The real engines, which `ci/engines` installs. Servers listen only on a socket in a private
//! directory.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/drive.rs"]
mod drive;
#[path = "../common/strace.rs"]
mod strace;

mod audit;
mod cuts;
mod data_directories;
mod etcd;
mod records;
mod remedies;
mod servers;
mod settings;
mod site;
mod unseen;
