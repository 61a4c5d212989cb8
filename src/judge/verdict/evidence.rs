//! Gathers what bears on every method in a directory: its layers, what the calls were seen to do,
//! and how the run went.

use super::durability::DurabilityRule;
use super::effect;
use super::impact::{self, Impact, POWER_CUT};
use super::path;
use crate::model::findings::Code;
use crate::model::record::{
    CommitPath, Durability, Ending, Feature, Finding, LayerEvidence, Record, Severity,
};
use crate::{Answer, Method};

pub(super) struct Evidence {
    pub findings: Vec<Finding>,
    pub path: CommitPath,
    /// What follows from it for each method.
    pub rule: DurabilityRule,
}

impl Evidence {
    pub fn gather(record: &Record) -> Self {
        let (mut of_layers, path) = path::examine(record);
        // Nothing else about the layers matters then.
        if of_layers
            .iter()
            .any(|impact| impact.finding().code == Code::InMemory)
        {
            of_layers.retain(|impact| impact.finding().code == Code::InMemory);
        }
        let mut evidence = Evidence {
            findings: Vec::new(),
            path,
            rule: DurabilityRule::from_promises(record),
        };
        let of_run = [
            emulator(record),
            protected_cache(record),
            no_directory_sync(record),
        ];
        let impacts = (failure(record).into_iter().chain(of_layers))
            .chain(of_run.into_iter().flatten())
            .chain(from_a_newer_release(record));
        for impact in impacts {
            evidence.apply(impact);
        }
        if evidence.rule.not_durable_because.is_none() {
            evidence.weigh_effects(record);
        }
        for doubt in [
            untried,
            effect::unexplained_dirty_pages,
            effect::implausible_speed,
        ] {
            if let Some(impact) = doubt(record).filter(|_| evidence.rule.allows_durability()) {
                evidence.apply(impact);
            }
        }
        evidence
    }

    fn apply(&mut self, impact: Impact) {
        let (finding, effect) = match impact {
            Impact::NotDurable(finding) => (finding, Some(&mut self.rule.not_durable_because)),
            Impact::Unknown(finding) => (finding, Some(&mut self.rule.unknown_because)),
            Impact::Unchanged(finding) => (finding, None),
        };
        if let Some(reason) = effect {
            reason.get_or_insert_with(|| finding.message.clone());
        }
        self.findings.push(finding);
    }

    fn weigh_effects(&mut self, record: &Record) {
        let default = record.default_method();
        let others = Method::ALL
            .iter()
            .copied()
            .filter(|&method| method != default);
        for method in [default].into_iter().chain(others) {
            let Some(shortfall) = effect::shortfall(record, method) else {
                continue;
            };
            // Every engine relies on these two, whichever method its log uses.
            let essential = matches!(method, Method::Fsync | Method::Fdatasync);
            let severity = if essential {
                Severity::Unsafe
            } else {
                Severity::Warning
            };
            let message = format!("{}.", shortfall.because);
            let finding = Finding::new(
                severity,
                shortfall.code,
                message,
                &shortfall.evidence,
                shortfall.remedy,
            );
            if essential {
                self.findings
                    .retain(|earlier| earlier.code != shortfall.code);
                let call = LayerEvidence {
                    layer: method.to_string(),
                    standing: "unsafe".to_owned(),
                    evidence: shortfall.evidence,
                    source: String::new(),
                };
                self.path.layers.insert(0, call);
                return self.apply(Impact::NotDurable(finding));
            }
            self.apply(Impact::Unchanged(finding));
            self.rule.shortfalls.push((method, shortfall));
        }
    }
}

fn failure(record: &Record) -> Option<Impact> {
    record.run.storage_failed.then(|| {
        Impact::not_durable(
            Code::IoFailed,
            "The storage reported an error, and what was being written may be lost.",
            format!("{}. It was not retried, since a second sync can succeed falsely.", record.run.trouble.as_deref().unwrap_or("A call failed")),
            "Read the system log and the drive's health data. Keep data off this storage until the error is explained.",
        )
    })
}

fn untried(record: &Record) -> Option<Impact> {
    let default = record.host.methods.get(record.default_method().name());
    let tried = default.is_some_and(|trial| trial.answer != Answer::Unknown);
    (record.run.ended != Ending::Complete && !tried).then(|| {
        Impact::unknown(
            Code::NotTried,
            "The run ended before the sync calls had been tried, so nothing shows that they work.",
            record
                .run
                .trouble
                .as_deref()
                .unwrap_or("It was interrupted, or its time was too short."),
            "Run again, and give it a few seconds.",
        )
    })
}

fn emulator(record: &Record) -> Option<Impact> {
    let name = record.host.emulator.as_ref()?;
    let finding = |severity| {
        Finding::new(
            severity,
            Code::Emulated,
            format!(
                "This ran under {name}, so the figures describe that and not the real platform."
            ),
            format!("The process was found to be running under {name}."),
            "Run on the real platform before relying on them.",
        )
    };
    // An emulated processor passes system calls on as they are. Wine reinterprets them.
    Some(match name.to_lowercase().contains("wine") {
        true => Impact::Unknown(finding(Severity::Warning)),
        false => Impact::Unchanged(finding(Severity::Note)),
    })
}

fn protected_cache(record: &Record) -> Option<Impact> {
    record.run.cache_protected.then(|| {
        Impact::Unchanged(Finding::new(
            Severity::Note,
            Code::CacheProtected,
            "The verdict takes the operator's word that the drive's cache survives power loss.",
            "`--cache protected` was given, so missing flushes are excused.",
            format!("Monitor the battery or capacitor, and {POWER_CUT}."),
        ))
    })
}

fn no_directory_sync(record: &Record) -> Option<Impact> {
    let trial = record.host.trial_of(Feature::SyncDir)?;
    (trial.answer == Answer::No).then(|| {
        Impact::Unchanged(Finding::new(
            Severity::Warning,
            Code::NoDirectorySync,
            "A directory cannot be synced here, so a power cut may undo the creating or renaming of a file.",
            format!("{}.", trial.reason.as_deref().unwrap_or("It is refused")),
            "Keep the data on a filesystem that can sync a directory.",
        ))
    })
}

fn from_a_newer_release(record: &Record) -> impl Iterator<Item = Impact> {
    let was_unknown = record.verdict.durability == Some(Durability::Unknown);
    let findings = record.verdict.findings.iter();
    let newer = findings
        .filter(|finding| !impact::is_known(finding))
        .cloned();
    newer.map(move |finding| match finding.severity {
        Severity::Unsafe => Impact::NotDurable(finding),
        Severity::Warning if was_unknown => Impact::Unknown(finding),
        _ => Impact::Unchanged(finding),
    })
}
