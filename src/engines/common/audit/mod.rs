//! Whether the config that a user already has can lose data, and what a record would change in it.

mod calls;
pub(crate) mod live;
mod remedy;
pub(crate) mod rows;
pub(crate) mod rules;
mod storage;

use std::collections::BTreeSet;

use serde::Serialize;

pub(crate) use rules::Remedy;
pub(crate) use storage::Place;

use super::advice::{Advice, Target};
use crate::model::config::{Config, Origin, Unseen, View};
use crate::model::gate::{Evidence, Outcome};
use crate::model::record::{Durability, Record, Safety};
use remedy::Situation;
use rules::{Rule, Rules, Standing, Subject};

const JSON_FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub(crate) struct Audit {
    format: u32,
    pub result: Outcome,
    pub engine: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub version: String,
    /// The platform that it was judged for: the record's, or else this machine's.
    pub os: String,
    pub config: String,
    pub program: String,
    /// Null when it cannot be judged.
    pub can_lose_data: Option<bool>,
    pub risks: Vec<Risk>,
    /// What can be lost whatever is set.
    pub beyond_settings: Vec<String>,
    pub unseen: Vec<Unseen>,
    /// What the record's advice would change besides. Null without a record.
    pub changes: Option<Vec<Change>>,
    /// The settings that were looked at.
    pub checked: Vec<&'static str>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Risk {
    pub name: &'static str,
    pub value: String,
    /// The group of the instance that has it, unless every instance has.
    pub instance: Option<String>,
    pub can_lose: String,
    #[serde(flatten)]
    pub remedy: Remedy,
}

#[derive(Debug, Serialize)]
pub(crate) struct Change {
    pub name: &'static str,
    pub value: String,
    pub evidence: String,
    #[serde(flatten)]
    pub remedy: Remedy,
}

/// Knows which settings to ask for, and then judges their values.
pub(crate) struct Auditor<'a> {
    rules: &'static Rules,
    /// The first gives the platform and the advice.
    records: &'a [Record],
    is_measured: bool,
    target: Target,
    advice: Advice,
}

impl<'a> Auditor<'a> {
    /// Unless `is_measured`, the one record holds only a platform. `None` if the engine has no rules.
    pub fn new(target: Target, records: &'a [Record], is_measured: bool) -> Option<Self> {
        Some(Auditor {
            rules: target.engine.audit.as_ref()?,
            records,
            is_measured,
            advice: target.advise(&records[0]),
            target,
        })
    }

    fn version(&self) -> &str {
        self.target.version.as_deref().unwrap_or_default()
    }

    pub fn names(&self) -> Vec<&'static str> {
        let advised = self.advice.details.iter().map(|setting| setting.name);
        Vec::from_iter(BTreeSet::from_iter(self.rules.names().chain(advised)))
    }

    /// `places` matter only if there are measurements to hold them to.
    pub fn judge(&self, config: Config, places: &[Place]) -> Audit {
        let (mut risks, mut unseen, mut evidence) = (Vec::new(), config.unseen.clone(), Vec::new());
        let mut checked = Vec::new();
        for rule in self.rules.rules {
            let seen = self.apply(rule, &config, &mut risks, &mut unseen);
            checked.extend((!seen.is_empty()).then_some(rule.name));
            evidence.extend(seen);
        }
        let mut beyond_settings = self.advice.beyond_settings.clone();
        if self.is_measured {
            let mut storage = storage::judge(self.records, places);
            // The advice has told of the first record in better words.
            let is_told = self.advice.safety == Some(Safety::Unsafe) && !beyond_settings.is_empty();
            beyond_settings.extend(storage.losses.into_iter().skip(usize::from(is_told)));
            if storage.unseen.is_empty() && self.advice.durability == Durability::Unknown {
                storage
                    .unseen
                    .push(Unseen::new(&self.advice.summary, "Read the notes below."));
            }
            unseen.extend(storage.unseen);
        }
        unseen.extend(self.newer_version());
        evidence.extend(beyond_settings.iter().map(|_| Evidence::Against(())));
        evidence.extend(unseen.iter().map(|_| Evidence::Lacking(())));
        let result = Outcome::of(&evidence);
        Audit {
            format: JSON_FORMAT,
            engine: self.target.engine.name,
            title: self.target.engine.title,
            version: self.version().to_owned(),
            os: self.records[0].host.os.clone(),
            can_lose_data: result.has_failed(),
            result,
            changes: self.is_measured.then(|| self.changes(&config, &risks)),
            notes: [
                self.which_verdicts_hold(),
                self.other_warnings(),
                config.notes,
            ]
            .concat(),
            config: config.file,
            program: config.program,
            risks,
            beyond_settings,
            unseen,
            checked,
        }
    }

    fn price_of(&self, rule: &Rule) -> Option<String> {
        let advised = self.advice.details.iter().find(|it| it.name == rule.name);
        advised.filter(|_| self.is_measured)?.price.clone()
    }

    fn newer_version(&self) -> Option<Unseen> {
        let what = format!(
            "Version {} may have settings that this syncprobe does not know.",
            self.version()
        );
        (self.target.is_newer).then(|| Unseen::new(what, "Upgrade syncprobe."))
    }

    fn subject<'v>(&'v self, view: &'v View) -> Subject<'v> {
        Subject {
            engine: self.target.engine.name,
            advised: &self.advice.settings,
            major_version: (self.version().split('.').next())
                .map_or(0, |it| it.parse().unwrap_or(0)),
            view,
        }
    }

    /// `None` if this version lacks the setting.
    fn standing(&self, rule: &Rule, view: &View) -> Option<Standing> {
        let Some(value) = view.values.get(rule.name) else {
            return rule.is_always_there.then_some(Standing::Unknown);
        };
        Some(
            match (rule.judge)(&value.to_lowercase(), &self.subject(view)) {
                Standing::Safe if rule.chooses_a_call => self.by_its_calls(rule.name, view),
                standing => standing,
            },
        )
    }

    /// Holds every view to `rule`. Gives the evidence of each that has the setting.
    fn apply(
        &self,
        rule: &Rule,
        config: &Config,
        risks: &mut Vec<Risk>,
        unseen: &mut Vec<Unseen>,
    ) -> Vec<Evidence<()>> {
        let name = rule.name;
        let mut all = Vec::new();
        let mut losing: Vec<(&View, String)> = Vec::new();
        for view in &config.views {
            let Some(standing) = self.standing(rule, view) else {
                continue;
            };
            all.push(match standing {
                Standing::Safe => Evidence::For(()),
                Standing::Loses(loss) => {
                    losing.push((view, loss));
                    Evidence::Against(())
                }
                Standing::Unknown => {
                    let doubt = self.doubt(rule, view);
                    unseen.extend(Some(doubt).filter(|doubt| !unseen.contains(doubt)));
                    Evidence::Lacking(())
                }
            });
        }
        // An instance has a risk of its own only if its own group has a hand in it.
        let general: Vec<&Origin> = (losing.iter().filter(|(view, _)| view.instance.is_none()))
            .flat_map(|(view, _)| view.origins_of(name))
            .collect();
        let is_general = losing.iter().any(|(view, _)| view.instance.is_none());
        for views in losing.chunk_by(|one, next| one.0.instance == next.0.instance) {
            let (view, loss) = &views[0];
            let mut own: Vec<&Origin> = Vec::new();
            for origin in views.iter().flat_map(|(view, _)| view.origins_of(name)) {
                own.extend(Some(origin).filter(|origin| !own.contains(origin)));
            }
            if view.instance.is_none() || !is_general || own.iter().any(|it| !general.contains(it))
            {
                risks.push(self.risk(rule, config, view, own, loss));
            }
        }
        all
    }

    fn doubt(&self, rule: &Rule, view: &View) -> Unseen {
        let (name, safe_value) = (rule.name, (rule.safe_value)(&self.subject(view)));
        let what = match view.values.get(name) {
            None => {
                return Unseen::new(
                    format!("The program did not tell the value of {name}."),
                    "Give --bindir the directory of the server that you run.",
                );
            }
            Some(value) if rules::may_be_shown(value) => format!("{name} = {value}"),
            Some(_) => format!("The value of {name}"),
        };
        Unseen::new(
            format!("{what} is not known to be safe."),
            format!("Put {name} = {safe_value}, or judge that value by its own manual."),
        )
    }

    fn risk(
        &self,
        rule: &Rule,
        config: &Config,
        view: &View,
        origins: Vec<&Origin>,
        loss: &str,
    ) -> Risk {
        let cause = origins.iter().find_map(|origin| match origin {
            Origin::ImpliedBy(setting) => Some(format!(
                ". The server picks this value because of {setting}"
            )),
            _ => None,
        });
        let situation = self.situation(config, view, origins);
        // Without a record nothing is known of direct I/O, so the nearest safe value is kept.
        let advised =
            (self.advice.details.iter()).find(|it| it.name == rule.name && self.is_measured);
        let value = advised
            .filter(|it| it.recommended)
            .map(|it| it.value.as_str());
        let price = self.price_of(rule);
        Risk {
            name: rule.name,
            value: view.values[rule.name].clone(),
            instance: view.instance.clone(),
            can_lose: loss.to_owned() + &cause.unwrap_or_default(),
            remedy: situation.remedy(
                rule,
                value.unwrap_or((rule.safe_value)(&self.subject(view))),
                price,
            ),
        }
    }

    fn situation<'s>(
        &self,
        config: &'s Config,
        view: &'s View,
        origins: Vec<&'s Origin>,
    ) -> Situation<'s> {
        Situation {
            rules: self.rules,
            of_file: (self.rules.of_file.as_ref()).expect("a config was read by its rules"),
            system: self.records[0].host.system(),
            file: &config.last_file,
            instance: view.instance.as_deref(),
            origins,
        }
    }

    /// A safe value of a setting that is only pinned is left alone.
    fn changes(&self, config: &Config, risks: &[Risk]) -> Vec<Change> {
        let Some(view) = config.views.first() else {
            return Vec::new();
        };
        let is_only_pinned =
            |name: &str| (self.rules.rules.iter()).any(|it| it.name == name && !it.chooses_a_call);
        let advised = self.advice.details.iter().filter(|setting| {
            setting.recommended
                && !is_only_pinned(setting.name)
                && risks.iter().all(|risk| risk.name != setting.name)
        });
        let changes = advised.filter_map(|setting| {
            let value = view.values.get(setting.name)?;
            let rule = Rule {
                name: setting.name,
                needs_restart: setting.restart,
                ..rules::USUAL
            };
            let situation = self.situation(config, view, view.origins_of(setting.name).collect());
            (!value.eq_ignore_ascii_case(&setting.value)).then(|| Change {
                name: setting.name,
                value: value.clone(),
                evidence: setting.evidence.clone(),
                remedy: situation.remedy(&rule, &setting.value, setting.price.clone()),
            })
        });
        changes.collect()
    }

    fn which_verdicts_hold(&self) -> Vec<String> {
        let of_record = |record: &Record| {
            let which = record.verdict.which_holds()?;
            Some(format!("On the record of {}: {which}", record.run.dir))
        };
        self.records.iter().filter_map(of_record).collect()
    }

    fn other_warnings(&self) -> Vec<String> {
        let advice = &self.advice;
        let tells_of_directory = self.is_measured && advice.safety != Some(Safety::Unsafe);
        let of_directory = advice.about_directory.iter().filter(|_| tells_of_directory);
        advice
            .about_version
            .iter()
            .chain(of_directory)
            .cloned()
            .collect()
    }
}
