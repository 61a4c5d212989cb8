//! From a record to its verdict and its checks. Nothing here does I/O, so a record made on
//! one OS is judged on any other.

pub(crate) mod check;
pub(crate) mod clients;
pub(crate) mod comparisons;
pub(crate) mod directories;
pub(crate) mod patterns;
pub(crate) mod power_cuts;
pub(crate) mod trace;
pub(crate) mod typical;
pub(crate) mod verdict;
pub(crate) mod winner;
