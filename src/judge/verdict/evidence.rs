//! Gathers what bears on every method in a directory: its layers, what the calls were seen to do,
//! and how the run went.

use super::durability::DurabilityRule;
use super::impact::{Impact, POWER_CUT};
use super::{effect, path};
use crate::model::findings::Code;
use crate::model::record::{
    CommitPath, Durability, Ending, Feature, Finding, LayerEvidence, Link, Record, Safety, Severity,
};
use crate::{Answer, Method};

pub(super) struct Evidence {
    pub findings: Vec<Finding>,
    pub path: CommitPath,
    /// What follows from it for each method.
    pub rule: DurabilityRule,
}

impl Evidence {
    /// The `kept` findings of the record's own verdict count too. A finding about a layer counts
    /// only if `admits` says so.
    pub fn gather(record: &Record, kept: &[Finding], admits: impl Fn(&Finding) -> bool) -> Self {
        let (mut of_layers, path) = path::examine(record);
        of_layers.retain(|impact| admits(impact.finding()));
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
            unread(record),
        ];
        let impacts = (failure(record).into_iter().chain(of_layers))
            .chain(of_run.into_iter().flatten())
            .chain(record.links.iter().map(linked_volume))
            .chain(
                kept.iter()
                    .map(|finding| as_stored(record, finding.clone())),
            );
        for impact in impacts {
            evidence.apply(impact);
        }
        if evidence.rule.not_durable_because.is_none() {
            evidence.weigh_effects(record);
        }
        for doubt in [
            untried,
            effect::unexplained_dirty_pages,
            effect::never_waited,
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

fn unread(record: &Record) -> Option<Impact> {
    (!record.host.unread.is_empty()).then(|| {
        Impact::unknown(
            Code::Unread,
            "Some of what the system tells about the storage could not be read, and may have been bad news.",
            format!("{}.", record.host.unread.join("; ")),
            "Run as a user who may read that, outside any sandbox that hides it.",
        )
    })
}

/// A data directory is no safer than the other volumes that its commits go to.
fn linked_volume(link: &Link) -> Impact {
    let Link { name, dir, .. } = link;
    let Some(verdict) = link.record.as_ref().map(|record| &record.verdict) else {
        let message = match dir.as_str() {
            "" => format!("Commits also go to {name}, which could not be followed."),
            _ => format!("Commits also go to {name}, on another volume, which was not measured."),
        };
        let (evidence, remedy) = match &link.trouble {
            None => (
                format!("It leads to {dir}."),
                "Measure there too. `syncprobe check` of the data directory does both.",
            ),
            Some(trouble) => (
                format!("The cause: {trouble}."),
                "Run as the server's user. Or measure its directory, and a subdirectory of this one, each by itself.",
            ),
        };
        return Impact::unknown(Code::LinkedVolume, message, evidence, remedy);
    };
    let worst = verdict
        .findings
        .first()
        .filter(|_| verdict.safety != Safety::Ok);
    let finding = |severity, state: &str| {
        Finding::new(
            severity,
            Code::LinkedVolume,
            format!("Commits also go to {name}, on another volume ({dir}), which {state}."),
            worst.map_or(&verdict.summary, |worst| &worst.message),
            worst.map_or("", |worst| &worst.remedy),
        )
    };
    match verdict.safety {
        Safety::Unsafe => Impact::NotDurable(finding(Severity::Unsafe, "is unsafe")),
        Safety::Warning => Impact::Unknown(finding(Severity::Warning, "is in doubt")),
        Safety::Ok => Impact::Unchanged(finding(Severity::Note, "was measured too")),
    }
}

fn as_stored(record: &Record, finding: Finding) -> Impact {
    let was_unknown = record.verdict.durability == Some(Durability::Unknown);
    match finding.severity {
        Severity::Unsafe => Impact::NotDurable(finding),
        Severity::Warning if was_unknown => Impact::Unknown(finding),
        _ => Impact::Unchanged(finding),
    }
}
