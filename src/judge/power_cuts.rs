//! What power cuts establish: a real one, a grid of simulated ones, or those of a user's program.

use crate::model::cuts::{Damage, LogAfterCut, ProgramCuts, Scene};
use crate::model::gate::{Evidence, Outcome};
use crate::model::record::{CutOutcome, Ending, PowerCuts};
use crate::support::failure::Exit;

/// What became of the acknowledged data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Survival {
    Kept,
    Lost,
    /// Nothing was seen to be lost, but the storage would not show all of it.
    Unreadable,
    NotTested(Untested),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Untested {
    WriterAlive,
    WriterStopped,
    MayBeFromMemory,
    VerifierChecksNothing,
    /// A cut that must lose data lost none.
    RigIsBlind,
    Incomplete,
}

impl Survival {
    pub fn of_log(log: &LogAfterCut) -> Self {
        let is_lost = log.losses.iter().any(|it| it.damage != Damage::Unreadable);
        Survival::NotTested(match log.scene {
            Scene::WriterAlive => Untested::WriterAlive,
            _ if is_lost => return Survival::Lost,
            _ if !log.losses.is_empty() => return Survival::Unreadable,
            _ if log.writer_was_stopped => Untested::WriterStopped,
            _ if log.restarted != Some(true) && !log.came_from_storage => Untested::MayBeFromMemory,
            _ => return Survival::Kept,
        })
    }

    pub fn of_program(program: &ProgramCuts) -> Self {
        match program.cuts.last() {
            None => Survival::NotTested(Untested::VerifierChecksNothing),
            Some(cut) if cut.verification.passed => Survival::Kept,
            Some(_) => Survival::Lost,
        }
    }

    /// Only a method that is documented as durable has a promise to break.
    pub fn of_simulation(cuts: &PowerCuts, ended: Ending) -> Self {
        let promised = || cuts.trials.iter().filter(|trial| trial.promised);
        let tried_none = promised().all(|trial| trial.outcome == CutOutcome::Unsupported);
        if cuts.failed_control().is_some() {
            Survival::NotTested(Untested::RigIsBlind)
        } else if promised().any(|trial| trial.broke_its_promise()) {
            Survival::Lost
        } else if ended != Ending::Complete || tried_none || cuts.controls.is_empty() {
            Survival::NotTested(Untested::Incomplete)
        } else {
            Survival::Kept
        }
    }

    pub fn outcome(self) -> Outcome {
        let outcome = Outcome::of(&[match self {
            Survival::Kept => Evidence::For(self),
            Survival::Lost => Evidence::Against(self),
            Survival::Unreadable | Survival::NotTested(_) => Evidence::Lacking(self),
        }]);
        match self {
            Survival::Unreadable | Survival::NotTested(Untested::RigIsBlind) => {
                outcome.stopped_with(Exit::Broken)
            }
            _ => outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::{CutControl, CutTrial, Safety};

    fn judged(control_lost: u64, trials: &[(bool, CutOutcome)], ended: Ending) -> (Safety, Exit) {
        let trial = |&(promised, outcome)| CutTrial {
            method: "fsync".to_owned(),
            direct: false,
            file: "append".to_owned(),
            promised,
            outcome,
            reason: None,
            cuts: Vec::new(),
        };
        let control = CutControl {
            name: "no-sync".to_owned(),
            acknowledged: 12,
            lost: control_lost,
        };
        let cuts = PowerCuts {
            trials: trials.iter().map(trial).collect(),
            controls: vec![control],
            ..PowerCuts::default()
        };
        let survival = Survival::of_simulation(&cuts, ended);
        let verdict = crate::report::power_cuts::simulation::verdict(&cuts, ended, survival);
        (verdict.safety, survival.outcome().exit())
    }

    #[test]
    fn only_a_broken_promise_is_unsafe() {
        use CutOutcome::*;
        let expected = [(true, Kept), (false, Lost)];
        assert_eq!(
            judged(12, &expected, Ending::Complete),
            (Safety::Ok, Exit::Done)
        );
        let broken = [(true, Kept), (true, Lost)];
        assert_eq!(
            judged(12, &broken, Ending::Complete),
            (Safety::Unsafe, Exit::Failed)
        );
    }

    #[test]
    fn a_blind_rig_an_early_end_or_nothing_tried_is_never_ok() {
        let (kept, refused) = (
            [(true, CutOutcome::Kept)],
            [(true, CutOutcome::Unsupported)],
        );
        let blind = (Safety::Warning, Exit::Broken);
        assert_eq!(judged(0, &kept, Ending::Complete), blind);
        let no_verdict = (Safety::Warning, Exit::CannotJudge);
        assert_eq!(judged(12, &kept, Ending::Failed), no_verdict);
        assert_eq!(judged(12, &refused, Ending::Complete), no_verdict);
    }
}
