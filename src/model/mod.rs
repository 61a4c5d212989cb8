//! The record, and the tables of facts that both measuring and judging rely on.

pub(crate) mod promise;
pub(crate) mod record;
