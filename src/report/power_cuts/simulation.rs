//! The verdict of `powercut simulate`.

use crate::judge::power_cuts::{Survival, Untested};
use crate::model::findings::Code;
use crate::model::record::{
    CutControl, CutOutcome, CutTrial, Ending, Finding, PowerCuts, Safety, Severity, Verdict,
};

const SCOPE: &str = "This tested the kernel and the filesystem, not your drive.";

pub(crate) fn verdict(cuts: &PowerCuts, ended: Ending, survival: Survival) -> Verdict {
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
    let mut findings = Vec::from_iter(cuts.failed_control().map(rig_broken));
    let (safety, summary) = match survival {
        Survival::Kept => (
            Safety::Ok,
            format!(
                "On {subject}, the methods that are documented as durable kept every acknowledged record through {} power cuts. {SCOPE}",
                promised().map(|trial| trial.cuts.len()).sum::<usize>()
            ),
        ),
        Survival::Lost => {
            findings.push(data_lost(&broken, &cuts.mount_options));
            (
                Safety::Unsafe,
                format!(
                    "On {subject}, methods that are documented as durable lost acknowledged data in {} of {tried} trials. {SCOPE}",
                    broken.len()
                ),
            )
        }
        Survival::NotTested(Untested::RigIsBlind) => (
            Safety::Warning,
            "The test is broken: a cut that must lose data lost none, so nothing was tested."
                .to_owned(),
        ),
        _ => (
            Safety::Warning,
            format!("The simulation on {subject} is incomplete, and gives no verdict. {SCOPE}"),
        ),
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
    Verdict {
        safety,
        summary,
        findings,
        ..Verdict::default()
    }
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
