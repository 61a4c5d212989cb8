//! What a grid of simulated cuts means.

use crate::model::findings::Code;
use crate::model::gate::{Claim, Evidence, Grade, Outcome};
use crate::model::record::{
    CutControl, CutOutcome, CutTrial, Ending, Finding, PowerCuts, Safety, Severity, Verdict,
};
use crate::support::failure::Exit;

const SCOPE: &str = "This tested the kernel and the filesystem, not your drive.";

/// The verdict on a simulation that ended so, and the outcome that goes with it.
pub(crate) fn judge(cuts: &PowerCuts, ended: Ending) -> (Verdict, Outcome) {
    let subject = match cuts.mount_options.as_str() {
        "" => cuts.filesystem.clone(),
        options => format!("{} mounted with {options}", cuts.filesystem),
    };
    let promised = || cuts.trials.iter().filter(|trial| trial.promised);
    let tried = promised()
        .filter(|trial| trial.outcome != CutOutcome::Unsupported)
        .count();
    let broken: Vec<&CutTrial> = promised()
        .filter(|trial| trial.broke_its_promise())
        .collect();
    let mut findings = Vec::new();
    let evidence = if let Some(control) = cuts.failed_control() {
        findings.push(rig_broken(control));
        let summary =
            "The test is broken: a cut that must lose data lost none, so nothing was tested.";
        Evidence::Lacking(summary.to_owned())
    } else if !broken.is_empty() {
        findings.push(data_lost(&broken, &cuts.mount_options));
        let summary = format!(
            "On {subject}, methods that are documented as durable lost acknowledged data in {} of {tried} trials. {SCOPE}",
            broken.len()
        );
        Evidence::Against(summary)
    } else if ended != Ending::Complete || tried == 0 || cuts.controls.is_empty() {
        let summary =
            format!("The simulation on {subject} is incomplete, and gives no verdict. {SCOPE}");
        Evidence::Lacking(summary)
    } else {
        let cut_count: usize = promised().map(|trial| trial.cuts.len()).sum();
        let summary = format!(
            "On {subject}, the methods that are documented as durable kept every acknowledged record through {cut_count} power cuts. {SCOPE}"
        );
        Evidence::For(summary)
    };
    let summary = evidence.text().to_owned();
    let mut outcome = Outcome::of([Claim::new("acknowledged records", "all kept", evidence)]);
    if cuts.failed_control().is_some() {
        outcome = outcome.stopped_with(Exit::Broken);
    }
    let safety = match outcome.grade() {
        Grade::Pass => Safety::Ok,
        Grade::CannotJudge => Safety::Warning,
        Grade::Fail => Safety::Unsafe,
    };
    if ended != Ending::Complete {
        findings.push(Finding::new(
            Severity::Warning,
            Code::Incomplete,
            "The simulation ended early.",
            format!("Trials finished: {}.", cuts.trials.len()),
            "Run it again to the end.",
        ));
    }
    findings.push(Finding::new(
        Severity::Note,
        Code::ModelDrive,
        "The drive was a model that honours every flush. Yours may not.",
        "No real device was touched.",
        "Test your drive with `syncprobe powercut write`, a real power cut, and `syncprobe powercut verify`.",
    ));
    (
        Verdict {
            safety,
            summary,
            findings,
            ..Verdict::default()
        },
        outcome,
    )
}

fn rig_broken(control: &CutControl) -> Finding {
    Finding::new(
        Severity::Warning,
        Code::RigBroken,
        "The simulation cannot see lost data here.",
        format!(
            "The control `{}` kept all of its {} records.",
            control.name, control.acknowledged
        ),
        "Something else may be syncing every filesystem: run it again on a quiet machine.",
    )
}

fn data_lost(broken: &[&CutTrial], mount_options: &str) -> Finding {
    let mut methods: Vec<&str> = broken.iter().map(|trial| trial.method.as_str()).collect();
    methods.dedup();
    let sum = |part: fn(&CutTrial) -> u64| broken.iter().copied().map(part).sum::<u64>();
    let mut options = mount_options.split(',').map(str::trim);
    let remedy = match options.find(|option| ["nobarrier", "barrier=0"].contains(option)) {
        Some(option) => format!(
            "Mount without `{option}`, unless the drive's cache is certain to survive a power loss."
        ),
        None if mount_options.is_empty() => {
            "Keep this record, and report it to those who maintain your kernel.".to_owned()
        }
        None => {
            "Run it again without each mount option in turn, to find the one to drop.".to_owned()
        }
    };
    Finding::new(
        Severity::Unsafe,
        Code::DataLost,
        format!(
            "Acknowledged records were lost with {}.",
            methods.join(", ")
        ),
        format!(
            "Those trials lost {} of {} records.",
            crate::support::units::count(sum(CutTrial::lost)),
            crate::support::units::count(sum(CutTrial::acknowledged))
        ),
        remedy,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let (verdict, outcome) = judge(&cuts, ended);
        (verdict.safety, outcome.exit())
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
