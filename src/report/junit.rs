//! A gate's result as JUnit XML. What cannot be judged is an error, since a skipped test looks green.

use minijinja::context;
use minijinja::value::Serde;

use crate::model::gate::Grade;
use crate::support::failure::{Failure, Result};
use crate::support::templates;
use crate::support::text::one_line;

const TEMPLATE: &str = include_str!("../../templates/junit.xml");

#[derive(Default)]
pub(super) struct Suite<'a> {
    pub command: &'a str,
    pub subject: &'a str,
    pub hostname: &'a str,
    /// As a record has it.
    pub started: &'a str,
    pub elapsed_ms: u64,
    /// Each has a name, a grade, and what was seen.
    pub cases: Vec<(&'a str, Grade, String)>,
    pub notes: &'a [String],
}

pub(super) fn draw(suite: &Suite) -> Result<String> {
    let count = |grade| suite.cases.iter().filter(|case| case.1 == grade).count();
    let cases = suite
        .cases
        .iter()
        .map(|(name, grade, seen)| (name, grade.name(), seen));
    let values = context! {
        command => suite.command,
        cases => Serde(Vec::from_iter(cases)),
        failures => count(Grade::Fail),
        errors => count(Grade::CannotJudge),
        notes => Serde(suite.notes),
        subject => suite.subject,
        hostname => suite.hostname,
        started => suite.started.trim_end_matches('Z'),
        seconds => format!("{:.3}", suite.elapsed_ms as f64 / 1e3),
    };
    let mut environment = templates::environment();
    environment.add_filter("text", allowed_in_xml);
    (environment.render_named_str("junit.xml", TEMPLATE, values))
        .map_err(|error| Failure::broken("cannot write the JUnit XML").why(error))
}

/// XML has no way to write these characters, not even escaped.
fn allowed_in_xml(text: &str) -> String {
    one_line(text).replace(['\u{fffe}', '\u{ffff}'], " ")
}
