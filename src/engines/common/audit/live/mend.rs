//! The steps that give a running server a safe value, where its unsafe one comes from.

use super::found::Step::{self, Do, Run};
use crate::engines::common::audit::remedy::last_steps;
use crate::engines::common::audit::rules::{Rule, Rules};
use crate::model::config::Origin;
use crate::model::live::Snapshot;

/// Where an unsafe value is kept.
#[derive(Clone, Copy)]
pub(super) enum Kept<'a> {
    /// Only in the running server.
    Nowhere,
    In(&'a Origin),
    /// It is the default.
    ByDefault,
}

pub(super) struct Mending<'a> {
    pub rules: &'a Rules,
    pub rule: &'a Rule,
    pub safe_value: &'a str,
    pub snapshot: &'a Snapshot,
    pub kept: Kept<'a>,
    pub is_in_force: bool,
}

/// To follow "from".
pub(super) fn source(rules: &Rules, origin: Option<&Origin>) -> String {
    match origin {
        None => "the default".to_owned(),
        Some(Origin::Line(place) | Origin::Script(place)) => place.clone(),
        Some(Origin::Sql) => rules.of_server.stored_by.to_owned(),
        Some(Origin::CommandLine) => "the server's command line".to_owned(),
        Some(Origin::ImpliedBy(setting)) => format!("the server's own choice under {setting}"),
        Some(Origin::Runtime(statement)) => format!("{statement}, run since the server started"),
        Some(Origin::Untold) => "a place that the server does not tell".to_owned(),
    }
}

impl Mending<'_> {
    pub fn steps(&self) -> Vec<Step> {
        if let Some(own) = self.rule.own_remedy {
            return Vec::from_iter(own().reset.map(Run));
        }
        let storing = self.storing();
        if !self.is_in_force {
            return storing;
        }
        let reloads = self.rules.of_server.applies_by_reloading;
        let mut steps = match self.applying() {
            // What SQL has stored, it has also set.
            Run(_) if !reloads && matches!(self.kept, Kept::In(Origin::Sql)) => storing,
            // The risk ends soonest that way.
            applying @ Run(_) if !reloads => [vec![applying], storing].concat(),
            applying @ Run(_) if !storing.is_empty() => {
                [storing, vec![Do("Then reload:".to_owned()), applying]].concat()
            }
            applying => [storing, vec![applying]].concat(),
        };
        steps.extend(last_steps(self.rule, self.snapshot.system).map(Do));
        steps
    }

    fn storing(&self) -> Vec<Step> {
        let (name, value) = (self.rule.name, self.safe_value);
        let line = self.rules.line(name, value);
        let statements = (self.rules.of_server.store)(self.rule, value, self.snapshot);
        let editing = match self.kept {
            Kept::Nowhere => return Vec::new(),
            Kept::In(Origin::Sql) => return statements.into_iter().map(Run).collect(),
            Kept::In(Origin::CommandLine) => {
                let step = format!(
                    "Change {name} to {value} on the server's command line, in the service or \
                     script that starts it."
                );
                return vec![Do(step)];
            }
            Kept::In(Origin::Script(script)) => {
                return vec![Do(format!("Take what sets {name} out of {script}."))];
            }
            Kept::In(Origin::Line(place)) => format!("Replace it with `{line}` in {place}"),
            Kept::In(Origin::Runtime(_) | Origin::Untold) => {
                format!("See that the server is started with `{line}`")
            }
            Kept::In(Origin::ImpliedBy(_)) | Kept::ByDefault => {
                format!("Add `{line}` to the server's config")
            }
        };
        let or_else = if statements.is_empty() {
            "."
        } else {
            ", or run:"
        };
        let statements = statements.into_iter().map(Run);
        [Do(editing + or_else)]
            .into_iter()
            .chain(statements)
            .collect()
    }

    fn applying(&self) -> Step {
        let is_on_the_command_line = matches!(self.kept, Kept::In(Origin::CommandLine));
        match &self.rules.of_file {
            Some(of_file)
                if is_on_the_command_line && self.rules.of_server.applies_by_reloading =>
            {
                Do(of_file.restarting_with_other_options.to_owned())
            }
            _ if self.rule.needs_restart => Do("Restart the server.".to_owned()),
            _ => Run((self.rules.apply)(self.rule.name, self.safe_value)),
        }
    }
}
