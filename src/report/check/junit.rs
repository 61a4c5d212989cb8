//! A check as JUnit XML. What cannot be judged is an error, since a skipped test looks green.

use minijinja::context;
use minijinja::value::Serde;

use super::CheckResult;
use crate::model::gate::Grade;
use crate::model::record::Record;
use crate::support::failure::{Failure, Result};
use crate::support::templates;
use crate::support::text::one_line;

const TEMPLATE: &str = include_str!("../../../templates/junit.xml");

pub(super) fn suite(check: &CheckResult, record: &Record) -> Result<String> {
    let cases = &check.criteria;
    let count = |grade| cases.iter().filter(|case| case.result == grade).count();
    let values = context! {
        cases => Serde(&cases),
        failures => count(Grade::Fail),
        errors => count(Grade::CannotJudge),
        notes => Serde(&check.notes),
        subject => match record.run.dir.as_str() {
            "" => &record.build.target,
            dir => dir,
        },
        hostname => Some(record.host.hostname.as_str()).filter(|name| !name.is_empty()),
        started => record.run.started.trim_end_matches('Z'),
        seconds => format!("{:.3}", record.run.elapsed_ms as f64 / 1e3),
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
