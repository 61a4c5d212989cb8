//! The advice for one engine while it is being drawn up.

use std::collections::HashMap;

use super::Target;
use super::calls::{Calls, Flaw, Values};
use super::finished::{Advice, JSON_FORMAT};
use super::setting::Setting;
use super::storage::Storage;
use super::version::Versions;
use crate::Method;
use crate::judge::comparisons::Comparisons;
use crate::model::families::Pairing;
use crate::model::promise::call_name;
use crate::model::record::{Durability, Finding, Kind, Record, Safety, Severity};

const PLATFORM_ONLY: &str = "These are the platform's safe settings, and nothing is tuned. They \
    cannot make up for storage that drops a sync: `syncprobe run DIR` judges the directory that \
    will hold the data.";

const NOT_SHOWN_DURABLE: &str = "Even so, its commits are not shown to be durable.";

pub(crate) struct Sheet<'a> {
    pub storage: Storage<'a>,
    pub comparisons: &'a Comparisons<'a>,
    pub versions: Versions,
    target: &'a Target,
    /// What the engine's own weakness does to the summary.
    caveat: Option<Caveat>,
    warnings: Vec<String>,
    settings: Vec<Setting>,
    notes: Vec<String>,
    /// What the changes gain or cost, to follow the summary.
    effects: Vec<String>,
    beyond_settings: Vec<String>,
    about_defaults: Vec<String>,
    lacks_cells: bool,
    pub rests_on: Vec<Pairing>,
    /// Why the engine does not commit with a method, as a clause to follow the method's name.
    passed_over: HashMap<Method, String>,
    /// The engine's own defaults that a measurement has displaced.
    displaced: Vec<Method>,
}

#[derive(Clone, Copy)]
enum Caveat {
    UnsafeDefault,
    NoDurableSetting,
    DoesNotRun,
    /// Something that no settings file can do.
    ManualStep(&'static str),
}

impl<'a> Sheet<'a> {
    pub fn new(storage: Storage<'a>, comparisons: &'a Comparisons<'a>, target: &'a Target) -> Self {
        Sheet {
            storage,
            comparisons,
            versions: target.versions,
            target,
            caveat: None,
            warnings: Vec::new(),
            settings: Vec::new(),
            notes: Vec::new(),
            effects: Vec::new(),
            beyond_settings: Vec::new(),
            about_defaults: Vec::new(),
            lacks_cells: false,
            rests_on: Vec::new(),
            passed_over: HashMap::new(),
            displaced: Vec::new(),
        }
    }

    pub fn target_names_a_version(&self) -> bool {
        self.target.version.is_some()
    }

    pub fn set(&mut self, setting: Setting) {
        self.settings.push(setting);
    }

    pub fn suggest(&mut self, setting: Setting) {
        self.set(setting.recommended(false));
    }

    pub fn note(&mut self, note: impl ToString) {
        self.notes.push(note.to_string());
    }

    /// Adds a sentence to the summary, on what a change gains or costs.
    pub fn sum_up_effect(&mut self, sentence: impl ToString) {
        self.effects.push(sentence.to_string());
    }

    /// The record could have decided something, had it been measured.
    pub fn lacks_cells(&mut self) {
        self.lacks_cells = true;
    }

    /// Says why the engine does not use `method`. `clause` follows its name: "which…".
    pub fn passes_over(&mut self, method: Method, clause: impl ToString) {
        self.passed_over.insert(method, clause.to_string());
    }

    /// As [`Sheet::passes_over`], for a default that has lost to another method.
    pub fn displaces(&mut self, default: Method, clause: impl ToString) {
        self.displaced.push(default);
        self.passes_over(default, clause);
    }

    /// Warns that the engine as installed commits with `method`, which is not enough.
    pub fn unsafe_default(&mut self, method: Method, remedy: &str) {
        let warning = format!(
            "WARNING: {}'s default is not durable here: it commits with {}, and {}. Set {remedy}.",
            self.target.engine.title,
            call_name(self.storage.system(), method),
            self.storage.promise(method).because,
        );
        self.about_defaults.push(warning);
        self.caveat.get_or_insert(Caveat::UnsafeDefault);
    }

    /// Warns of a step that durability needs and that no settings file can take.
    pub fn needs_manual_step(&mut self, step: &'static str, warning: &str) {
        self.warnings.push(format!("WARNING: {warning}"));
        self.caveat.get_or_insert(Caveat::ManualStep(step));
    }

    /// What the engine calls under the settings that have been written.
    fn calls(&self) -> Option<Calls> {
        let recommended = self.settings.iter().filter(|setting| setting.recommended);
        let values = recommended.map(|it| (it.name.to_owned(), it.value.clone()));
        (self.target.adviser.calls)(self.storage, self.versions, Values(&values.collect()))
    }

    /// Warns of each flaw in `calls`, and gives the durability of a commit that is made of them.
    fn judge(&mut self, calls: Option<&Calls>) -> Durability {
        let (storage, engine) = (self.storage, self.target.engine);
        let title = engine.title;
        let mut durability = calls.map_or(Durability::Unknown, |it| storage.durability(it.log));
        let mut flaws = calls.map_or(Vec::new(), |calls| calls.flaws(storage, title));
        if !self.target.adviser.traced_on.contains(&storage.system()) {
            flaws.push(Flaw::Unknown(format!(
                "which calls {title} makes on this OS has not been traced, so nothing shows that \
                 these settings are durable"
            )));
        }
        let mut warnings = Vec::new();
        for flaw in flaws {
            if durability.is_durable() {
                durability = Durability::Unknown;
            }
            match flaw {
                Flaw::NotDurable(why) => {
                    durability = Durability::NotDurable;
                    self.caveat = Some(Caveat::NoDurableSetting);
                    let warning =
                        format!("NOT DURABLE: no setting makes {title} durable here: {why}.");
                    self.beyond_settings.push(warning);
                }
                Flaw::DoesNotRun(why) => {
                    self.caveat = Some(Caveat::DoesNotRun);
                    let warning = format!(
                        "WARNING: {title} will not open here: {why}. Keep the data on another filesystem."
                    );
                    warnings.insert(0, warning);
                }
                Flaw::Unknown(why) => warnings.push(format!("WARNING: {why}.")),
            }
        }
        self.warnings.splice(..0, warnings);
        durability
    }

    pub fn finish(mut self) -> Advice {
        let calls = self.calls();
        let durability = self.judge(calls.as_ref());
        let (record, engine) = (self.storage.record, self.target.engine);
        let is_its_own_doubt = durability == Durability::Unknown
            && self
                .storage
                .durability(record.default_method())
                .is_durable()
            && !self.no_setting_helps();
        let effects = self.effects.iter().filter(|_| !self.no_setting_helps());
        let summary: Vec<String> = ([self.summary()].into_iter())
            .chain(is_its_own_doubt.then(|| NOT_SHOWN_DURABLE.to_owned()))
            .chain(effects.cloned())
            .chain(calls.as_ref().and_then(|it| self.why_it_differs(it.log)))
            .collect();
        let (version_warnings, version_notes) = self.about_version();
        let (unsafe_findings, doubts) = (
            findings(record, Severity::Unsafe, "UNSAFE"),
            findings(record, Severity::Warning, "WARNING"),
        );
        let lead = self.storage.is_unsafe().then(|| {
            "UNSAFE: fix the storage first; this directory can lose acknowledged commits whatever \
             is set. Below are the platform's safe settings, and nothing is tuned."
                .to_owned()
        });
        let busy = self
            .storage
            .busy()
            .map(|finding| format!("{} Measure again when it is quiet.", finding.message));
        let matrix = engine.matrix.map_or("default", |_| engine.name);
        let measure =
            (self.lacks_cells && record.kind != Kind::Platform && !self.no_setting_helps())
                .then(|| format!("syncprobe run DIR --matrix {matrix}"));
        let scope = (record.kind == Kind::Platform).then(|| PLATFORM_ONLY.to_owned());
        let recommended = self.settings.iter().filter(|setting| setting.recommended);
        Advice {
            format: JSON_FORMAT,
            engine: engine.name,
            version: self.target.version.clone(),
            label: record.label.clone(),
            os: record.host.os.clone(),
            filesystem: record.host.filesystem.clone(),
            safety: (record.kind != Kind::Platform).then_some(record.verdict.safety),
            durability,
            summary: summary.join(" "),
            warnings: [
                &Vec::from_iter(lead)[..],
                &unsafe_findings,
                &self.beyond_settings,
                &self.about_defaults,
                &self.warnings,
                &version_warnings,
                &doubts,
            ]
            .concat(),
            settings: recommended
                .map(|setting| (setting.key(), setting.value.clone()))
                .collect(),
            details: self.settings,
            notes: [
                Vec::from_iter(record.verdict.which_holds()),
                version_notes.clone(),
                self.notes,
                Vec::from_iter(busy.or(scope)),
            ]
            .concat(),
            measure,
            calls,
            beyond_settings: [unsafe_findings, self.beyond_settings].concat(),
            about_directory: [self.warnings, doubts].concat(),
            rests_on: self.rests_on,
            about_version: [version_warnings, version_notes].concat(),
        }
    }

    /// Warnings of the bugs that every version asked for has, and notes on the rest.
    fn about_version(&self) -> (Vec<String>, Vec<String>) {
        let (engine, versions) = (self.target.engine, self.versions);
        let (mut warnings, mut notes) = (Vec::new(), Vec::new());
        for bug in self.target.adviser.known_bugs {
            if bug.affects_all(versions) {
                warnings.push(format!("WARNING: {}", bug.description));
            } else if bug.affects_some(versions) {
                notes.push(bug.description.to_owned());
            }
        }
        if self.target.is_newer {
            notes.push(format!(
                "This version is newer than any that this syncprobe knows, so the advice is that \
                 for {} {}. Check that its release notes remove none of these settings.",
                engine.title,
                versions.newest_major()
            ));
        }
        (warnings, notes)
    }

    fn no_setting_helps(&self) -> bool {
        self.storage.is_unsafe()
            || matches!(
                self.caveat,
                Some(Caveat::NoDurableSetting | Caveat::DoesNotRun)
            )
    }

    /// Why the engine does not use the method that the verdict names. Nothing needs saying where
    /// both merely keep their defaults, or where no setting helps.
    fn why_it_differs(&self, commits_with: Method) -> Option<String> {
        let record = self.storage.record;
        let named: Method = record.verdict.method.as_ref()?.parse().ok()?;
        let both_keep_defaults =
            named == record.default_method() && !self.displaced.contains(&named);
        if commits_with == named || both_keep_defaults || self.no_setting_helps() {
            return None;
        }
        let clause = self
            .passed_over
            .get(&named)
            .map_or("for which it has no setting", String::as_str);
        Some(format!("It does not use {named}, {clause}."))
    }

    fn summary(&self) -> String {
        let changes: Vec<String> = self
            .settings
            .iter()
            .filter(|setting| setting.recommended && setting.changes_default)
            .map(|setting| format!("{} = {}", setting.name, setting.value))
            .collect();
        let changes = changes.join(", ");
        match (self.caveat, changes.is_empty()) {
            _ if self.storage.is_unsafe() => {
                "Fix the storage first: no setting makes this directory safe.".to_owned()
            }
            (Some(Caveat::NoDurableSetting), _) => "No setting makes it durable here.".to_owned(),
            (Some(Caveat::DoesNotRun), _) => "It will not open in this directory.".to_owned(),
            (Some(Caveat::UnsafeDefault), _) => {
                format!("The default is not durable here: set {changes}.")
            }
            (Some(Caveat::ManualStep(step)), true) => {
                format!("{step}, and keep the other defaults.")
            }
            (Some(Caveat::ManualStep(step)), false) => format!("{step}, and set {changes}."),
            (None, true) => "Keep the defaults.".to_owned(),
            (None, false) => format!("Set {changes}."),
        }
    }
}

fn findings(record: &Record, severity: Severity, lead: &str) -> Vec<String> {
    // A record from another program may give no severities; then any finding may be the cause.
    let ungraded = record.verdict.safety == Safety::Unsafe
        && (record.verdict.findings.iter()).all(|finding| finding.severity == Severity::Note);
    let grade = |finding: &Finding| match ungraded {
        true => Severity::Unsafe,
        false => finding.severity,
    };
    (record.verdict.findings.iter())
        .filter(|finding| grade(finding) == severity)
        .map(|finding| format!("{lead}: {} {}", finding.message, finding.remedy))
        .map(|warning| warning.trim_end().to_owned())
        .collect()
}
