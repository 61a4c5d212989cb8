//! Gathers what bears on every method in a directory: its layers, what the calls were seen to do,
//! and how the run went.

use super::durability::DurabilityRule;
use super::effect;
use super::found::Impact::{NotDurable, Note, Unknown, Warning};
use super::found::{Cause, Found, OfLayer, Reason};
use super::path::{self, Path};
use crate::model::findings::Code;
use crate::model::record::{Durability, Ending, Feature, Finding, Link, Record, Safety, Severity};
use crate::{Answer, Method};

pub(super) struct Evidence {
    pub findings: Vec<Found>,
    pub path: Path,
    /// What follows from it for each method.
    pub rule: DurabilityRule,
}

impl Evidence {
    /// The `kept` findings of the record's own verdict count too. A finding about a layer counts
    /// only if `admits` says so.
    pub fn gather(record: &Record, kept: &[Finding], admits: impl Fn(&OfLayer) -> bool) -> Self {
        let mut path = path::examine(record);
        let mut of_layers = std::mem::take(&mut path.flaws);
        of_layers.retain(|flaw| admits(&flaw.cause));
        // Nothing else about the layers matters then.
        if of_layers.iter().any(|flaw| flaw.code == Code::InMemory) {
            of_layers.retain(|flaw| flaw.code == Code::InMemory);
        }
        let mut evidence = Evidence {
            findings: Vec::new(),
            path,
            rule: DurabilityRule::from_promises(record),
        };
        let failure = (record.run.storage_failed)
            .then(|| NotDurable.of(Code::IoFailed, Cause::StorageFailed));
        (failure.into_iter())
            .chain(of_layers.into_iter().map(Found::from))
            .chain(of_the_run(record).into_iter().flatten())
            .chain(record.links.iter().enumerate().map(linked_volume))
            .chain(kept.iter().map(|finding| as_stored(record, finding)))
            .for_each(|found| evidence.apply(found));
        if evidence.rule.not_durable_because.is_none() {
            evidence.weigh_effects(record);
        }
        for doubt in [
            untried,
            effect::unexplained_dirty_pages,
            effect::never_waited,
            effect::implausible_speed,
        ] {
            if let Some(found) = doubt(record).filter(|_| evidence.rule.allows_durability()) {
                evidence.apply(found);
            }
        }
        evidence
    }

    fn apply(&mut self, found: Found) {
        let because = match found.impact {
            NotDurable => &mut self.rule.not_durable_because,
            Unknown => &mut self.rule.unknown_because,
            Warning | Note => &mut None,
        };
        because.get_or_insert_with(|| Reason::Finding(found.clone()));
        self.findings.push(found);
    }

    fn weigh_effects(&mut self, record: &Record) {
        let default = record.default_method();
        let others = Method::ALL.iter().copied().filter(|&it| it != default);
        for method in [default].into_iter().chain(others) {
            let Some(shortfall) = effect::shortfall(record, method) else {
                continue;
            };
            let (code, cause) = (shortfall.code(), Cause::Shortfall(method, shortfall));
            // Every engine relies on these two, whichever method its log uses.
            if matches!(method, Method::Fsync | Method::Fdatasync) {
                self.findings.retain(|earlier| earlier.code != code);
                return self.apply(NotDurable.of(code, cause));
            }
            self.apply(Warning.of(code, cause));
            self.rule.shortfalls.push((method, shortfall));
        }
    }
}

fn of_the_run(Record { host, run, .. }: &Record) -> [Option<Found>; 4] {
    let emulated = host.emulator.as_ref().map(|name| {
        // An emulated processor passes system calls on as they are. Wine reinterprets them.
        let is_wine = name.to_lowercase().contains("wine");
        let impact = if is_wine { Unknown } else { Note };
        impact.of(Code::Emulated, Cause::Emulated(name.clone()))
    });
    let refusal = (host.trial_of(Feature::SyncDir)).filter(|trial| trial.answer == Answer::No);
    let refusal = refusal.map(|trial| Cause::NoDirectorySync(trial.reason.clone()));
    [
        emulated,
        (run.cache_protected).then(|| Note.of(Code::CacheProtected, Cause::CacheProtected)),
        refusal.map(|cause| Warning.of(Code::NoDirectorySync, cause)),
        (!host.unread.is_empty()).then(|| Unknown.of(Code::Unread, Cause::Unread)),
    ]
}

fn untried(record: &Record) -> Option<Found> {
    let default = record.host.methods.get(record.default_method().name());
    let tried = default.is_some_and(|trial| trial.answer != Answer::Unknown);
    (record.run.ended != Ending::Complete && !tried)
        .then(|| Unknown.of(Code::NotTried, Cause::NotTried))
}

/// A data directory is no safer than the other volumes that its commits go to.
fn linked_volume((place, link): (usize, &Link)) -> Found {
    let impact = match link.record.as_ref().map(|record| record.verdict.safety) {
        Some(Safety::Unsafe) => NotDurable,
        Some(Safety::Warning) | None => Unknown,
        Some(Safety::Ok) => Note,
    };
    impact.of(Code::LinkedVolume, Cause::Link(place))
}

fn as_stored(record: &Record, finding: &Finding) -> Found {
    Found {
        impact: match finding.severity {
            Severity::Unsafe => NotDurable,
            Severity::Warning if record.verdict.durability == Some(Durability::Unknown) => Unknown,
            Severity::Warning => Warning,
            Severity::Note => Note,
        },
        code: finding.code.clone(),
        cause: Cause::Stored(finding.clone()),
    }
}
