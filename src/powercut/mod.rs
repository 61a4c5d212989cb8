//! Testing durability by cutting the power: a writer, its verifier, and both on a model drive.

pub(crate) mod acks;
pub(crate) mod audit;

mod log;
mod program;
pub(crate) mod rig;
mod run_id;
mod simulate;
mod verify;
mod write;

pub(crate) use program::{Program, test_program};
pub(crate) use run_id::RunId;
pub(crate) use simulate::{Simulation, simulate};
pub(crate) use verify::verify;
pub(crate) use write::write;
