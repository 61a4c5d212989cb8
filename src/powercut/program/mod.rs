//! `powercut program`: the user's own writer and verifier, through cuts on a model drive.

mod cutter;
mod plan;
mod script;

pub(crate) use plan::Program;

use crate::model::cuts::{Cut, ProgramCuts};
use crate::support::failure::Result;
use crate::support::output;
use crate::support::watchdog::Watchdog;
use cutter::Cutter;

/// Leaves the calling thread in the rig's mount namespace.
pub(crate) fn test_program(program: &Program) -> Result<ProgramCuts> {
    let _watchdog = Watchdog::start(|_| ());
    let cutter = Cutter::new(program)?;
    let (filesystem, seed) = (program.filesystem.name(), program.seed);
    output::note(&format!(
        "Cutting the power of a model drive under {filesystem}, with seed {seed}..."
    ));
    let mut evidence = ProgramCuts {
        filesystem,
        seed,
        control: cutter.cut_a_lying_drive()?,
        cuts: Vec::new(),
        without_a_cut: None,
    };
    if evidence.control.passed {
        return Ok(evidence);
    }
    for moment in program.moments() {
        let verification = cutter.cut(moment)?;
        let passed = verification.passed;
        evidence.cuts.push(Cut {
            half_of_cache_survived: moment.cache_seed.is_some(),
            verification,
        });
        if !passed {
            // Only a hint, which must not hide the loss if it cannot be had.
            evidence.without_a_cut = cutter.kill_without_a_cut().ok();
            break;
        }
    }
    Ok(evidence)
}
