//! Holds three things to the engine's rules: the values in force, those of the next start, and
//! each override.

use super::found::{Findings, Mark, Mend, Risk, Step, Subject};
use super::mend::{self, Kept, Mending};
use crate::engines::common::audit::Auditor;
use crate::engines::common::audit::rules::{Rule, Standing};
use crate::model::config::{Origin, View};
use crate::model::live::{Gap, Override, Part, Snapshot};

pub(super) struct SettingsJudge<'a> {
    auditor: &'a Auditor<'a>,
    snapshot: &'a Snapshot,
    /// What is known of the next start, and for the rest the values in force.
    next: View,
}

/// A value that can lose data.
struct Unsafe<'a> {
    view: &'a View,
    can_lose: String,
}

impl<'a> SettingsJudge<'a> {
    pub fn new(auditor: &'a Auditor<'a>, snapshot: &'a Snapshot) -> Self {
        let given = snapshot.next_start.as_ref().unwrap_or(&snapshot.stored);
        let mut next = snapshot.in_force.clone();
        next.origins
            .retain(|(name, _)| !given.values.contains_key(name));
        next.values.extend(given.values.clone());
        next.origins.extend(given.origins.clone());
        SettingsJudge {
            auditor,
            snapshot,
            next,
        }
    }

    /// Gives the names of the settings that were seen.
    pub fn judge(&self, found: &mut Findings) -> Vec<&'static str> {
        for rule in self.auditor.rules.rules {
            let now = self.judge_now(rule, found);
            let next = self.judge_next(rule, found);
            found.risks.extend(match now {
                Some(now) => Some(self.risk_in_force(rule, now, next.is_some())),
                None => next.map(|next| self.risk_at_next_start(rule, next)),
            });
            let overrides = self.snapshot.overrides.iter();
            for each in overrides.filter(|it| it.name == rule.name) {
                self.judge_override(rule, each, found);
            }
        }
        let names = self.auditor.rules.rules.iter().map(|rule| rule.name);
        let values = &self.snapshot.in_force.values;
        names.filter(|name| values.contains_key(*name)).collect()
    }

    /// Whether nothing shows what the next start brings, and no gap says so already.
    fn is_next_value_unknown(&self, name: &str) -> bool {
        let Snapshot {
            next_start,
            stored,
            gaps,
            ..
        } = self.snapshot;
        next_start.is_none()
            && !stored.values.contains_key(name)
            && gaps.iter().all(|gap| gap.part != Part::NextStart)
    }

    fn judge_now(&self, rule: &Rule, found: &mut Findings) -> Option<Unsafe<'a>> {
        let view = &self.snapshot.in_force;
        let standing = self.auditor.standing(rule, view)?;
        let Some(value) = view.values.get(rule.name) else {
            let names = [rule.name, Part::Settings.name()];
            if !found
                .doubts
                .iter()
                .any(|it| names.contains(&it.subject.name.as_str()))
            {
                let what = format!("The server did not tell the value of {}.", rule.name);
                let remedy =
                    "If it only speaks this engine's protocol, judge it by its own manual.";
                found.doubt(Gap::new(Part::Settings, what, remedy).named(rule.name));
            }
            return None;
        };
        found.item(
            rule.name,
            Mark::Pass,
            if value.is_empty() { "not set" } else { value },
        );
        self.if_unsafe(rule, view, standing, Part::Settings, found)
    }

    fn judge_next(&self, rule: &Rule, found: &mut Findings) -> Option<Unsafe<'_>> {
        let (name, now) = (rule.name, &self.snapshot.in_force);
        let standing = self.auditor.standing(rule, &self.next)?;
        let is_unchanged = self.next.value(name).eq_ignore_ascii_case(now.value(name));
        match (standing, now.origins_of(name).last()) {
            (Standing::Safe, Some(Origin::Runtime(statement)))
                if self.is_next_value_unknown(name) =>
            {
                let what = format!(
                    "{name} was set by {statement}, and what the next start brings was not seen."
                );
                let remedy = "Audit where the server runs, inside its container if it has one, or after its next restart.";
                found.doubt(Gap::new(Part::NextStart, what, remedy));
                None
            }
            (Standing::Unknown, _) if is_unchanged => None,
            (standing, _) => self.if_unsafe(rule, &self.next, standing, Part::NextStart, found),
        }
    }

    fn if_unsafe<'v>(
        &self,
        rule: &Rule,
        view: &'v View,
        standing: Standing,
        part: Part,
        found: &mut Findings,
    ) -> Option<Unsafe<'v>> {
        match standing {
            Standing::Safe => None,
            Standing::Loses(can_lose) => Some(Unsafe { view, can_lose }),
            Standing::Unknown => {
                let doubt = self.auditor.doubt(rule, view);
                let when = if part == Part::NextStart {
                    "At the next start: "
                } else {
                    ""
                };
                found.doubt(
                    Gap::new(part, format!("{when}{}", doubt.what), doubt.remedy).named(rule.name),
                );
                None
            }
        }
    }

    fn source(&self, origin: Option<&Origin>) -> String {
        mend::source(self.auditor.rules, origin)
    }

    fn kept_for_next_start(&self, rule: &Rule) -> Kept<'_> {
        self.next
            .origins_of(rule.name)
            .last()
            .map_or(Kept::ByDefault, Kept::In)
    }

    fn risk_in_force(&self, rule: &Rule, now: Unsafe, comes_back: bool) -> Risk {
        let (name, told) = (rule.name, now.view.origins_of(rule.name).last());
        let (value, next_value) = (now.view.value(name), self.next.value(name));
        let source = match told {
            _ if rule.own_remedy.is_some() => "ALTER INSTANCE".to_owned(),
            Some(Origin::Runtime(_)) => self.source(told),
            // The files give the line, which the server may not.
            _ if value.eq_ignore_ascii_case(next_value) => {
                self.source(self.next.origins_of(name).last())
            }
            _ => format!(
                "{}. Its config has changed since, and the server has not yet read it",
                match told {
                    Some(Origin::Untold) => "an earlier config".to_owned(),
                    _ => self.source(told),
                }
            ),
        };
        let kept = if comes_back {
            self.kept_for_next_start(rule)
        } else {
            Kept::Nowhere
        };
        self.risk(rule, Part::Settings, now, source, kept)
    }

    fn risk_at_next_start(&self, rule: &Rule, next: Unsafe) -> Risk {
        let source = self.source(self.next.origins_of(rule.name).last());
        self.risk(
            rule,
            Part::NextStart,
            next,
            source,
            self.kept_for_next_start(rule),
        )
    }

    fn risk(&self, rule: &Rule, part: Part, found: Unsafe, source: String, kept: Kept) -> Risk {
        let mending = Mending {
            rules: self.auditor.rules,
            rule,
            safe_value: (rule.safe_value)(&self.auditor.subject(found.view)),
            snapshot: self.snapshot,
            kept,
            is_in_force: part == Part::Settings,
        };
        let item = if part == Part::NextStart {
            part.name()
        } else {
            rule.name
        };
        Risk {
            subject: Subject::new(rule.name, item),
            part,
            value: found.view.value(rule.name).to_owned(),
            source,
            can_lose: found.can_lose,
            leans_on: self
                .snapshot
                .failover
                .reliance
                .clone()
                .filter(|_| rule.is_left_to_replicas),
            mend: Mend {
                price: self.auditor.price_of(rule),
                ..Mend::by(mending.steps())
            },
        }
    }

    fn judge_override(&self, rule: &Rule, each: &Override, found: &mut Findings) {
        let mut view = self.snapshot.in_force.clone();
        view.set(rule.name, &each.value, None);
        let standing = self
            .auditor
            .standing(rule, &view)
            .unwrap_or(Standing::Unknown);
        let Some(Unsafe { can_lose, .. }) =
            self.if_unsafe(rule, &view, standing, Part::Settings, found)
        else {
            return;
        };
        let (source, scope) = source_and_scope(each);
        let steps = vec![
            Step::Run(each.reset.clone()),
            Step::Do(
                "Sessions that are open keep the old value, so have them connect again.".to_owned(),
            ),
        ];
        found.risks.push(Risk {
            subject: Subject {
                accept: format!("{}@{scope}", rule.name),
                ..Subject::new(rule.name, rule.name)
            },
            part: Part::Settings,
            value: each.value.clone(),
            source,
            can_lose,
            leans_on: None,
            mend: Mend {
                price: self.auditor.price_of(rule),
                ..Mend::by(steps)
            },
        });
        if let Some(item) = found
            .items
            .iter_mut()
            .find(|it| it.name == rule.name && !it.found.contains(','))
        {
            item.found += &format!(", overridden to {}", each.value);
        }
    }
}

/// An override in words, and as `--accept` takes it after a setting's name.
fn source_and_scope(each: &Override) -> (String, String) {
    let (whose, scope) = match (&each.role, &each.database) {
        (Some(role), Some(database)) => (
            format!("the role {role} in the database {database}"),
            format!("role:{role}@database:{database}"),
        ),
        (Some(role), None) => (format!("the role {role}"), format!("role:{role}")),
        (None, Some(name)) => (format!("the database {name}"), format!("database:{name}")),
        (None, None) => ("every role".to_owned(), "role:ALL".to_owned()),
    };
    (format!("an override for {whose}"), scope)
}
