//! The answers as a table and as data.

use crate::configure::{Config, Outcome};
use crate::model::record::{Build, Capability};
use crate::support::text::{self, one_line};

/// A longer name gets a line of its own, so that it does not widen the whole table.
const WIDEST_NAME_COLUMN: usize = 26;

pub(super) fn table(config: &Config) -> String {
    let longest = config.outcomes().map(|(name, _)| name.chars().count());
    let width = longest.max().unwrap_or(0).clamp(5, WIDEST_NAME_COLUMN);
    let row = |[name, answer, declared, links]: [&str; 4], note: &str| {
        let (above, name) = match name.chars().count() > WIDEST_NAME_COLUMN {
            true => (format!("{name}\n"), ""),
            false => (String::new(), name),
        };
        let lead = format!("{name:width$}  {answer:7} {declared:8} {links:5} ");
        above + text::hang(&lead, note, text::WIDTH).trim_end() + "\n"
    };
    let word = |fact: Option<bool>| fact.map_or("-", |fact| if fact { "yes" } else { "no" });
    let mut table = format!(
        "target:         {}\ndefault method: {}\n\n",
        config.target(),
        config.default_method()
    );
    table += &row(
        ["probe", "answer", "declared", "links"],
        "value, purpose, or why not",
    );
    for (probe, found) in &config.probed {
        let value = found.value.map(|value| format!("{value}  "));
        table += &row(
            [
                &one_line(&probe.key()),
                found.answer.name(),
                word(found.declared),
                word(found.links),
            ],
            &(value.unwrap_or_default() + &found.note(probe)),
        );
    }
    table
}

pub(super) fn json(config: &Config) -> String {
    serde_json::to_string_pretty(&recorded(config)).expect("the keys are strings") + "\n"
}

pub(super) fn toml(config: &Config) -> String {
    toml::to_string(&recorded(config)).expect("it holds only tables and plain values")
}

fn recorded(config: &Config) -> Build {
    let capability = |found: &Outcome| Capability {
        answer: found.answer,
        declared: found.declared,
        links: found.links,
        reason: found.reason.clone(),
        value: found.value.and_then(serde_json::Number::from_i128),
        flags: found.flags.clone(),
        libs: found.libs.clone(),
    };
    let capabilities = config
        .outcomes()
        .map(|(name, found)| (name, capability(found)));
    Build {
        target: config.target().to_owned(),
        default_method: config.default_method().to_owned(),
        capabilities: capabilities.collect(),
    }
}
