//! From a record to its verdict, checks and advice. Nothing here does I/O, so a record made on
//! one OS is judged on any other.

pub(crate) mod advice;
pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod clients;
pub(crate) mod comparisons;
pub(crate) mod directories;
pub(crate) mod power_cuts;
pub(crate) mod reliance;
#[cfg(test)]
mod tests;
pub(crate) mod tuning;
pub(crate) mod verdict;
mod winner;
pub(crate) mod workloads;
