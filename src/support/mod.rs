//! What any command needs: errors, text, units, and ways to notice interrupts and hangs.

pub(crate) mod checksum;
pub(crate) mod failure;
pub(crate) mod file_kind;
pub(crate) mod input;
pub(crate) mod interrupt;
pub(crate) mod names;
pub(crate) mod output;
pub(crate) mod pauses;
pub(crate) mod process;
pub(crate) mod secrets;
pub(crate) mod templates;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod units;
pub(crate) mod watchdog;
