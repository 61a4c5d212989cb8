//! The one program of integration tests. CONTRIBUTING.md says which need `ci/test --all`.

mod common;
mod compare;
mod powercut;
mod results;
mod run;
mod wrong_files;

#[cfg(target_os = "linux")]
mod action;
#[cfg(target_os = "linux")]
mod check_formats;
#[cfg(target_os = "linux")]
mod configure;
#[cfg(target_os = "linux")]
mod confirm;
#[cfg(target_os = "linux")]
mod docs;
#[cfg(target_os = "linux")]
mod engines;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod locking;
#[cfg(target_os = "linux")]
mod platforms;
#[cfg(target_os = "linux")]
mod report;
#[cfg(target_os = "linux")]
mod storage;
#[cfg(target_os = "linux")]
mod trace;
