//! The record, and the tables of facts that both measuring and judging rely on.

pub(crate) mod axis;
pub(crate) mod config;
pub(crate) mod cuts;
pub(crate) mod families;
pub(crate) mod findings;
pub(crate) mod gate;
pub(crate) mod live;
pub(crate) mod name;
pub(crate) mod params;
pub(crate) mod promise;
pub(crate) mod record;
pub(crate) mod shortfall;
pub(crate) mod systems;
pub(crate) mod trace;
pub(crate) mod workloads;
