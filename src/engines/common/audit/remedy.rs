//! All that it takes for a server to run with a safe value: where to put it, and what to do next.

use super::rules::{FileRules, Remedy, Rule, Rules};
use crate::model::config::Origin;
use crate::model::systems::System;

/// A setting that is to change, and how it came by its value.
pub(crate) struct Situation<'a> {
    pub rules: &'a Rules,
    pub of_file: &'a FileRules,
    pub system: System,
    pub file: &'a str,
    pub instance: Option<&'a str>,
    pub origins: Vec<&'a Origin>,
}

impl Situation<'_> {
    pub fn remedy(&self, rule: &Rule, value: &str, price: Option<String>) -> Remedy {
        let name = rule.name;
        if let Some(own_remedy) = rule.own_remedy {
            return own_remedy();
        }
        let reset = (self.origins.contains(&&Origin::Sql)).then(|| (self.of_file.reset)(name));
        let is_on_the_command_line = self.origins.contains(&&Origin::CommandLine);
        let apply = (!rule.needs_restart && !is_on_the_command_line)
            .then(|| (self.rules.apply)(name, value));
        let undoing = self.origins.iter().filter_map(|origin| match origin {
            Origin::Line(_) | Origin::ImpliedBy(_) | Origin::Runtime(_) | Origin::Untold => None,
            Origin::Sql => (reset.as_ref())
                .map(|reset| format!("Run `{reset}`. The value was stored by SQL, which overrides the file.")),
            Origin::CommandLine => Some(format!(
                "Take {name} off the server's command line, in the service or script that starts it."
            )),
            Origin::Script(script) => Some(format!("Take what sets {name} out of {script}.")),
        });
        let applying = match &apply {
            Some(statement) => (self.of_file.applying)(statement),
            None if is_on_the_command_line => self.of_file.restarting_with_other_options.to_owned(),
            None => "Restart the server.".to_owned(),
        };
        let steps = undoing
            .chain([applying])
            .chain(last_steps(rule, self.system));
        Remedy {
            line: self.rules.line(name, value),
            place: self.place(),
            steps: steps.collect(),
            reset,
            apply,
            price,
        }
    }

    /// The line that counts, or else the end of the file, which overrides all before it.
    fn place(&self) -> String {
        let line = self.origins.iter().rev().find_map(|origin| match origin {
            Origin::Line(line) => Some(line.clone()),
            _ => None,
        });
        line.unwrap_or_else(|| (self.of_file.end_of)(self.file, self.instance))
    }
}

/// What is left to do once the server runs with a safe value.
pub(super) fn last_steps(rule: &Rule, system: System) -> impl Iterator<Item = String> {
    let sync = match system {
        System::Windows => "PowerShell's `Write-VolumeCache` for the data's drive",
        _ => "the command `sync`",
    };
    let syncing = rule.leaves_writes_unsynced.then(|| {
        format!(
            "Run {sync} on the server's machine, since what was written so far is not yet stored."
        )
    });
    syncing
        .into_iter()
        .chain(rule.afterwards.map(str::to_owned))
}
