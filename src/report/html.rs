//! One HTML file, with its styles, charts and data inside it. It reads the same without script.

use minijinja::value::{Serde, Value};
use minijinja::{HtmlEscape, context};

use super::page::{Page, code_spans};
use crate::model::record::{Cell, Record};
use crate::support::failure::{Failure, Result};
use crate::support::templates;

const TEMPLATES: &[(&str, &str)] = &[
    (
        "page.html",
        include_str!("../../templates/report/page.html"),
    ),
    (
        "blocks.html",
        include_str!("../../templates/report/blocks.html"),
    ),
    (
        "table.html",
        include_str!("../../templates/report/table.html"),
    ),
    (
        "charts.html",
        include_str!("../../templates/report/charts.html"),
    ),
    ("copy.js", include_str!("../../templates/report/copy.js")),
    (
        "style.css",
        include_str!("../../templates/report/style.css"),
    ),
];

pub(super) fn page(page: &Page, records: &[Record]) -> Result<String> {
    page_with(page, &embedded(records)?)
}

/// `json` is embedded so that it cannot end its element.
pub(super) fn page_with(page: &Page, json: &str) -> Result<String> {
    render(page, json.replace('<', "\\u003c"))
        .map_err(|error| Failure::broken("cannot draw the report").why(format!("{error:#}")))
}

fn render(page: &Page, data: String) -> Result<String, minijinja::Error> {
    let mut environment = templates::environment();
    environment.add_filter("prose", prose);
    environment.add_filter("breakable", breakable);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    let values =
        context! { page => Value::from(Serde(page)), data => Value::from_safe_string(data) };
    environment.get_template("page.html")?.render(values)
}

/// Escapes a sentence, and sets what stands between backticks as code.
fn prose(text: &str) -> Value {
    let piece = |(is_code, piece)| match HtmlEscape(piece) {
        piece if is_code => format!("<code>{piece}</code>"),
        piece => piece.to_string(),
    };
    Value::from_safe_string(code_spans(text).into_iter().map(piece).collect())
}

/// Escapes a name, and lets it break after an underscore.
fn breakable(text: &str) -> Value {
    Value::from_safe_string(HtmlEscape(text).to_string().replace('_', "_<wbr>"))
}

/// The records as a JSON array. Samples and histograms would be most of the page, so they stay in
/// `result.json`.
fn embedded(records: &[Record]) -> Result<String> {
    fn drop_samples(cell: &mut Cell) {
        cell.samples = Vec::new();
        for latency in cell
            .latency_ns
            .iter_mut()
            .chain(cell.phases_ns.values_mut())
        {
            latency.histogram = Vec::new();
        }
    }
    let without_samples = |record: &Record| {
        let mut record = record.clone();
        let twin = record.control.as_mut().map(|control| &mut control.cell);
        record.cells.iter_mut().chain(twin).for_each(drop_samples);
        record
    };
    let json = serde_json::to_string(&records.iter().map(without_samples).collect::<Vec<_>>());
    json.map_err(|error| Failure::broken("cannot embed the record").why(error))
}
