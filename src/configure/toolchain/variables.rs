//! `CC`, `CFLAGS` and their kin: from the command line, or else from the environment.

use std::env::{self, VarError};

use crate::configure::error::{Error, Problem};

/// These have a form for each target too, such as `CC_aarch64_apple_darwin`.
pub(crate) const NAMES: &[&str] = &["CC", "CFLAGS", "CPPFLAGS", "LDFLAGS", "LIBS"];

/// The variables as they stand for one target.
#[derive(Clone, Copy)]
pub(crate) struct Variables<'a> {
    pub(crate) target: &'a str,
    pub(crate) host: &'a str,
    /// Names and values. Each takes the place of every form of its name in the environment.
    pub(crate) assigned: &'a [(String, String)],
}

impl Variables<'_> {
    /// The environment's variables that can set `name`, the most specific last.
    pub(crate) fn forms(&self, name: &str) -> [String; 4] {
        let Variables { target, host, .. } = self;
        let side = if target == host { "HOST" } else { "TARGET" };
        [
            name.to_owned(),
            format!("{side}_{name}"),
            format!("{name}_{}", target.replace(['-', '.'], "_")),
            format!("{name}_{target}"),
        ]
    }

    /// Those values of `name` that are not blank, the most specific last.
    pub(crate) fn values(&self, name: &str) -> Result<Vec<String>, Error> {
        let mut values = match self.assigned.iter().rfind(|(other, _)| other == name) {
            Some((_, value)) => vec![value.clone()],
            None => self.in_the_environment(name)?,
        };
        values.retain(|value| !value.trim().is_empty());
        Ok(values)
    }

    fn in_the_environment(&self, name: &str) -> Result<Vec<String>, Error> {
        let mut values = Vec::new();
        for what in self.forms(name) {
            match env::var(&what) {
                Ok(value) => values.push(value),
                Err(VarError::NotPresent) => {}
                Err(VarError::NotUnicode(_)) => Err(Problem::BadCommand {
                    what,
                    why: "it is not UTF-8",
                })?,
            }
        }
        Ok(values)
    }
}
