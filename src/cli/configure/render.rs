//! The answers as a table, as data, and as a C header.

use minijinja::{context, value::Serde};
use serde::Serialize;

use super::answers::Config;
use crate::configure::catalogue::{Kind, Probe};
use crate::model::record::Capability;
use crate::support::templates;
use crate::support::text::{self, one_line};
use crate::{Answer, Method};

const HEADER: &str = include_str!("../../../templates/config.h");
/// Longer names push their own row to the right rather than the whole table.
const WIDEST_NAME_COLUMN: usize = 26;

/// One probe as the header's template sees it.
#[derive(Serialize)]
struct Macros {
    suffix: String,
    comment: String,
    have: bool,
    declared: Option<bool>,
}

impl Config {
    fn rows(&self) -> impl Iterator<Item = (&Probe, &Capability)> {
        let probes = self.probes.iter();
        probes.map(|probe| (probe, &self.build.capabilities[&probe.name]))
    }

    pub fn table(&self) -> String {
        let longest = self.probes.iter().map(|probe| probe.name.chars().count());
        let width = longest.max().unwrap_or(0).clamp(5, WIDEST_NAME_COLUMN);
        let row = |[name, answer, declared, links]: [&str; 4], note: &str| {
            let lead = format!("{name:width$}  {answer:7} {declared:8} {links:5} ");
            text::hang(&lead, note, text::WIDTH).trim_end().to_owned() + "\n"
        };
        let word = |fact: Option<bool>| fact.map_or("-", |fact| if fact { "yes" } else { "no" });
        let mut table = format!(
            "target:         {}\ndefault method: {}\n\n",
            self.build.target, self.build.default_method
        );
        table += &row(
            ["probe", "answer", "declared", "links"],
            "purpose, or why not",
        );
        for (probe, found) in self.rows() {
            table += &row(
                [
                    &one_line(&probe.name),
                    found.answer.name(),
                    word(found.declared),
                    word(found.links),
                ],
                found.reason.as_ref().unwrap_or(&probe.about),
            );
        }
        table
    }

    pub fn json(&self) -> String {
        serde_json::to_string_pretty(&self.build).expect("the keys are strings") + "\n"
    }

    pub fn toml(&self) -> String {
        toml::to_string(&self.build).expect("it holds only tables, strings and booleans")
    }

    pub fn header(&self) -> String {
        let probes = self.rows().map(|(probe, found)| Macros {
            suffix: probe.id.to_uppercase(),
            comment: comment(
                &match found.reason.as_ref().unwrap_or(&probe.about).as_str() {
                    "" => probe.name.clone(),
                    note => format!("{}: {note}", probe.name),
                },
            ),
            have: found.answer == Answer::Yes,
            declared: found.declared.filter(|_| probe.kind != Kind::Condition),
        });
        let values = context! {
            target => comment(&self.build.target),
            default_method => self.build.default_method.as_str(),
            methods => Serde(Method::ALL.iter().map(|method| method.name()).collect::<Vec<_>>()),
            probes => Serde(probes.collect::<Vec<_>>()),
            prelude => crate::configure::program::EXTENSIONS,
        };
        templates::environment()
            .render_str(HEADER, values)
            .expect("the template is ours")
    }
}

/// Text that can neither end a C comment nor start one.
fn comment(text: &str) -> String {
    one_line(text).replace("*/", "* /").replace("/*", "/ *")
}
