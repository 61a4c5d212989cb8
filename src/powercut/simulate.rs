//! `powercut simulate`: every method on every file state, one to a cut, on a model drive.

use std::time::Instant;

use super::log::{RECORD_BYTES, Style, Writer};
use super::{RunId, audit};
use crate::measure::fault::Fault;
use crate::measure::host;
use crate::model::promise::{self, Reach};
use crate::model::record::{
    Argument, CommandLine, Cut, CutControl, CutMoment, CutOutcome, CutTrial, Ending, Kind,
    PowerCuts, Record,
};
use crate::model::systems::System;
use crate::model::workloads::commit::FileState;
use crate::powercut::rig::{Behaviour, Filesystem, MountOptions, Order, Rig, Setup};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::units::MIB;
use crate::support::watchdog::{self, Watchdog};
use crate::support::{interrupt, output, text};
use crate::{Method, sys};

/// Records that are committed before a cut is ordered.
const RECORDS: u64 = 12;
/// A cut in mid-operation comes within so many requests to the drive. A commit may send none,
/// so after as many more commits it comes anyway.
const REQUESTS: u64 = 16;
const LOG_BYTES: u64 = (RECORDS + REQUESTS) * RECORD_BYTES as u64;
const MOMENTS: [CutMoment; 3] = [
    CutMoment::AfterAck,
    CutMoment::MidOperation,
    CutMoment::MidOperation,
];

/// What the cuts showed, and the failure that ended them early, if one did.
pub(crate) struct Simulation {
    /// Yet to be judged.
    pub record: Record,
    pub failure: Option<Failure>,
}

pub(crate) fn simulate(
    filesystem: Filesystem,
    mount_options: &str,
    seed: u64,
) -> Result<Simulation> {
    let began = Instant::now();
    let mut record = blank_record(filesystem, mount_options, seed);
    let mut cuts = PowerCuts {
        filesystem: filesystem.name().to_owned(),
        mount_options: mount_options.to_owned(),
        ..PowerCuts::default()
    };
    let _watchdog = Watchdog::start(|_| ());
    // The rig moves its thread into another mount namespace, and the results belong in this one.
    let outcome = std::thread::scope(|scope| {
        let work = || Simulator::new(filesystem, mount_options, seed)?.run(&mut cuts);
        let broken = || Failure::broken("the simulation's thread failed");
        let thread = std::thread::Builder::new().spawn_scoped(scope, work);
        thread
            .map_err(|error| broken().why(error))?
            .join()
            .map_err(|_| broken())?
    });
    let failure = match outcome {
        Err(failure) if cuts.trials.is_empty() => return Err(failure),
        outcome => outcome.err(),
    };
    record.run.ended = match &failure {
        None => Ending::Complete,
        Some(failure) if failure.exit == Exit::Interrupted => Ending::Interrupted,
        Some(failure) => {
            record.run.trouble = Some(failure.to_string());
            Ending::Failed
        }
    };
    record.run.elapsed_ms = began.elapsed().as_millis() as u64;

    record.power_cuts = Some(cuts);
    Ok(Simulation { record, failure })
}

fn blank_record(filesystem: Filesystem, mount_options: &str, seed: u64) -> Record {
    let name = filesystem.name();
    let mut host = host::machine();
    host.filesystem = name.to_owned();
    host.mount_source = "a model drive".to_owned();
    host.mount_options = mount_options
        .split_terminator(',')
        .map(str::to_owned)
        .collect();
    let mut record = Record::new(format!("{name} on a model drive"), host);
    record.run.seed = seed;
    record.kind = Kind::PowerCuts;
    let options = Argument::JoinedFlag("--mount-options".to_owned(), mount_options.to_owned());
    let line = CommandLine::of(&["powercut", "simulate"], []);
    let mut line = line.flag("--fs", Some(name)).flag("--seed", Some(seed));
    (line.arguments).extend((!mount_options.is_empty()).then_some(options));
    record.run.arguments = line;
    record
}

/// Each method that Linux has, buffered and direct, on each file state; and whether it is durable.
fn styles(filesystem: Filesystem) -> impl Iterator<Item = (Style, bool)> {
    let reach = move |method| promise::promise(System::Linux, filesystem.name(), method).reach;
    (Method::ALL.iter())
        .filter(move |&&method| matches!(reach(method), Reach::Flushed | Reach::Nothing))
        .flat_map(|&method| [(method, false), (method, true)])
        .filter(|&(method, direct)| !(direct && method.uses_mapping()))
        .flat_map(|(method, direct)| {
            FileState::ALL.iter().map(move |&state| Style {
                method,
                direct,
                state,
            })
        })
        .map(move |style| (style, reach(style.method) == Reach::Flushed))
}

struct Simulator {
    rig: Rig,
    filesystem: Filesystem,
    options: MountOptions,
    /// For the controls: under `sync`, say, no sync would rightly lose nothing.
    plain_options: MountOptions,
    seed: u64,
}

/// How one cut went.
enum Attempt {
    /// With the reason, if the loss was more than some records.
    Done(Cut, Option<String>),
    Unsupported(String),
}

impl Simulator {
    fn new(filesystem: Filesystem, mount_options: &str, seed: u64) -> Result<Self> {
        let options = MountOptions::for_cuts(filesystem, mount_options)?;
        for option in options.ignored() {
            let option = text::one_line(option);
            output::note(&format!("note: `{option}` is left out on the model drive."));
        }
        let setup = Setup {
            filesystem,
            size: 320 * MIB,
            sector_size: 512,
            rotational: None,
        };
        let rig = watchdog::during("setting up the model drive", || Rig::start(setup))?;
        rig.order(Order::Save)?;
        rig.first_mount(&options)?;
        rig.unmount()?;
        let plain_options = MountOptions::for_cuts(filesystem, "")?;
        Ok(Simulator {
            rig,
            filesystem,
            options,
            plain_options,
            seed,
        })
    }

    fn run(&self, cuts: &mut PowerCuts) -> Result<()> {
        let name = self.filesystem.name();
        output::note(&format!(
            "Cutting the power of a model drive under {name}..."
        ));
        let mut random = fastrand::Rng::with_seed(self.seed);
        for (name, method, lie) in [
            ("no-sync", Method::None, false),
            ("lying-drive", Method::Fsync, true),
        ] {
            let plan = PlannedCut {
                style: Style::usual(method),
                moment: CutMoment::AfterAck,
                lie,
            };
            match self.attempt(plan, &self.plain_options, &mut random)? {
                Attempt::Done(
                    Cut {
                        acknowledged, lost, ..
                    },
                    None,
                ) => {
                    cuts.controls.push(CutControl {
                        name: name.to_owned(),
                        acknowledged,
                        lost,
                    });
                }
                Attempt::Done(_, Some(why)) | Attempt::Unsupported(why) => {
                    return Err(
                        Failure::broken(format!("cannot run the control `{name}`")).why(why)
                    );
                }
            }
        }
        if cuts.failed_control().is_none() {
            for (style, promised) in styles(self.filesystem) {
                cuts.trials.push(self.trial(style, promised, &mut random)?);
            }
        }
        Ok(())
    }

    fn trial(&self, style: Style, promised: bool, random: &mut fastrand::Rng) -> Result<CutTrial> {
        let mut trial = CutTrial {
            method: style.method.to_string(),
            direct: style.direct,
            file: style.state.name().to_owned(),
            promised,
            outcome: CutOutcome::Kept,
            reason: None,
            cuts: Vec::new(),
        };
        for moment in MOMENTS {
            match self.attempt(
                PlannedCut {
                    style,
                    moment,
                    lie: false,
                },
                &self.options,
                random,
            )? {
                Attempt::Done(cut, reason) => {
                    trial.cuts.push(cut);
                    trial.reason = trial.reason.or(reason);
                }
                Attempt::Unsupported(reason) => {
                    (trial.outcome, trial.reason) = (CutOutcome::Unsupported, Some(reason));
                    break;
                }
            }
        }
        if trial.lost() > 0 {
            trial.outcome = CutOutcome::Lost;
        }
        Ok(trial)
    }

    fn attempt(
        &self,
        plan: PlannedCut,
        options: &MountOptions,
        random: &mut fastrand::Rng,
    ) -> Result<Attempt> {
        if interrupt::requested() {
            return Err(Failure::interrupted());
        }
        let run = RunId::new();
        self.rig.order(Order::Restore)?;
        watchdog::during("mount", || self.rig.first_mount(options))?;
        let written = self.write_until_cut(run, plan, random)?;
        watchdog::during("umount", || self.rig.unmount())?;
        self.rig.order(Order::Behave(Behaviour::default()))?;
        let acknowledged = match written {
            Ok(acknowledged) => acknowledged,
            Err(Fault::Unsupported(why)) => return Ok(Attempt::Unsupported(why)),
            Err(fault) => return Err(Failure::broken("cannot write to the model drive").why(fault)),
        };
        self.rig.order(Order::PowerOn)?;
        let surveyed = match self.survey(run, acknowledged, options)? {
            Ok(audit) if audit.read_error.is_none() => Ok(audit),
            // Try once more: damage gives the same error again, and a temporary fault does not.
            _ => self.survey(run, acknowledged, options)?,
        };
        let (acknowledged, lost, reason) = match surveyed {
            Ok(audit) => {
                let reason = audit
                    .read_error
                    .map(|error| format!("reading the log failed: {error}"));
                (audit.acknowledged, audit.losses.len() as u64, reason)
            }
            Err(reason) => (acknowledged, acknowledged, Some(reason)),
        };
        // Had the drive's process died, that would have looked like loss.
        self.rig.order(Order::Report)?;
        Ok(Attempt::Done(
            Cut {
                moment: plan.moment,
                acknowledged,
                lost,
            },
            reason,
        ))
    }

    /// Returns the last record whose commit had returned when the power went.
    fn write_until_cut(
        &self,
        run: RunId,
        plan: PlannedCut,
        random: &mut fastrand::Rng,
    ) -> Result<Result<u64, Fault>> {
        let mut writer =
            match Writer::prepare(self.rig.path(), run, plan.style, LOG_BYTES, &|_| Ok(())) {
                Ok(writer) => writer,
                Err(fault) => return Ok(Err(fault)),
            };
        self.rig.order(Order::Behave(Behaviour {
            lie: plan.lie,
            ..Behaviour::default()
        }))?;
        let (after, seed) = match plan.moment {
            CutMoment::AfterAck => (0, None),
            CutMoment::MidOperation => (random.u64(1..=REQUESTS), Some(random.u64(..))),
        };
        let mut acknowledged = 0;
        while acknowledged < RECORDS + REQUESTS {
            if acknowledged == RECORDS && self.rig.order(Order::QuietCut { after, seed })?.cut {
                break;
            }
            match writer.commit() {
                Ok(_) if acknowledged >= RECORDS && self.rig.order(Order::Report)?.cut => break,
                Ok(number) => acknowledged = number,
                Err(fault) => return Ok(Err(fault)),
            }
        }
        self.rig.order(Order::QuietCut { after: 0, seed })?;
        Ok(Ok(acknowledged))
    }

    /// Mounts what survived and audits it. The inner error says why none of it can be had.
    fn survey(
        &self,
        run: RunId,
        last_ack: u64,
        options: &MountOptions,
    ) -> Result<Result<audit::Audit, String>> {
        let all_lost = |what: &str, error: std::io::Error| match sys::is_exhaustion(&error) {
            true => Err(Failure::broken("cannot look at what survived").why(error)),
            false => Ok(Err(format!("{what}: {error}"))),
        };
        if let Err(error) = watchdog::during("mount", || self.rig.mount(options)) {
            return all_lost("the filesystem no longer mounts", error);
        }
        let found = match audit::open_log(&run.home(self.rig.path())) {
            Ok(log) => Ok(audit::audit(log, run, last_ack)),
            Err(error) => all_lost("the log no longer opens", error)?,
        };
        watchdog::during("umount", || self.rig.unmount())?;
        Ok(found)
    }
}

#[derive(Clone, Copy)]
struct PlannedCut {
    style: Style,
    moment: CutMoment,
    /// From the first record on, so that it is the records that are lost and not their file.
    lie: bool,
}
