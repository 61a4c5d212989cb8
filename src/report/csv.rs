//! One row for each cell of each record, for a spreadsheet.

use std::collections::HashMap;

use super::{content, wording};
use crate::model::axis::Value;
use crate::model::record::{Cell, Record, Safety};
use crate::model::workloads::Workload;
use crate::stats::{Latency, Ratio, as_a_label};
use crate::support::failure::{Failure, Result};
use crate::support::text::one_line;

/// Each column's title and value. The titles are the same for every row.
type Row = Vec<(String, String)>;

pub(super) fn cells(records: &[Record]) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let failure = |error: String| Failure::broken("cannot write the CSV").why(error);
    let mut titled = false;
    for (name, record) in content::names(records).iter().zip(records) {
        let comparisons = record.comparisons.iter();
        let against: HashMap<_, _> = comparisons
            .filter_map(|pair| Some((pair.cell, (record.cells.get(pair.baseline)?, pair.speed))))
            .collect();
        // A record with no cells still has a verdict.
        for place in 0..record.cells.len().max(1) {
            let mut row = record_columns(name, record);
            row.extend(cell_columns(record.cells.get(place)));
            row.extend(comparison_columns(against.get(&place).copied()));
            let (titles, values): (Vec<_>, Vec<_>) = row.into_iter().unzip();
            let lines = (!titled).then_some(titles).into_iter().chain([values]);
            titled = true;
            for line in lines {
                writer
                    .write_record(line)
                    .map_err(|error| failure(error.to_string()))?;
            }
        }
    }
    let bytes = writer
        .into_inner()
        .map_err(|error| failure(error.to_string()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Text that a spreadsheet will not run as a formula, even one that splits fields at semicolons.
fn text(text: &str) -> String {
    let as_text = |piece: &str| {
        let is_formula = piece
            .trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"')
            .starts_with(['=', '+', '-', '@']);
        format!("{}{piece}", if is_formula { "'" } else { "" })
    };
    one_line(text)
        .split(';')
        .map(as_text)
        .collect::<Vec<_>>()
        .join(";")
}

fn number(number: Option<impl ToString>) -> String {
    number.map_or_else(String::new, |number| number.to_string())
}

fn titled<const N: usize>(columns: [(&str, String); N]) -> Row {
    columns
        .into_iter()
        .map(|(title, value)| (title.to_owned(), value))
        .collect()
}

fn record_columns(name: &str, record: &Record) -> Row {
    titled([
        ("label", text(name)),
        ("started", text(&record.run.started)),
        ("target", text(&record.build.target)),
        ("os", text(&record.host.os)),
        (
            "emulator",
            text(record.host.emulator.as_deref().unwrap_or_default()),
        ),
        ("filesystem", text(&record.host.filesystem)),
        ("default_method", text(&record.build.default_method)),
        (
            "safety",
            number(wording::safety_of(record).map(Safety::name)),
        ),
        (
            "chosen_method",
            text(record.verdict.method.as_deref().unwrap_or_default()),
        ),
    ])
}

fn cell_columns(cell: Option<&Cell>) -> Row {
    let blank = Cell::default();
    let status = cell.map(|cell| wording::status(cell.status).text);
    let ops = cell.map(|cell| cell.ops);
    let cell = cell.unwrap_or(&blank);

    let mut row = titled([("workload", text(cell.workload.as_str()))]);
    let mut rest = cell.params.clone();
    for axis in Workload::IN_MATRICES
        .iter()
        .flat_map(|workload| workload.descriptor().axes)
    {
        if row.iter().all(|(title, _)| title != axis.name) {
            let value = cell.params.value(axis.name).map(Value::to_string);
            row.push((axis.name.to_owned(), text(&value.unwrap_or_default())));
            rest = rest.without_value(axis.name);
        }
    }
    let others = rest.iter().map(|(axis, value)| format!("{axis}={value}"));
    let latency =
        |pick: fn(&Latency) -> Option<u64>| number(cell.latency_ns.as_ref().and_then(pick));
    row.extend(titled([
        ("other_params", text(&wording::joined(others, " "))),
        ("status", status.unwrap_or_default()),
        ("reason", text(cell.reason.as_deref().unwrap_or_default())),
        (
            "durability",
            number(cell.durability.map(|found| found.name())),
        ),
        ("notes", text(&cell.notes.join(". "))),
        ("ops", number(ops)),
        ("ops_per_s", number(cell.ops_per_s)),
        ("typical_ns", number(cell.typical_ns)),
        (
            "mean_ns",
            latency(|latency| Some(latency.mean).filter(|&ns| ns > 0)),
        ),
        ("p50_ns", latency(|latency| Some(latency.p50))),
        ("p90_ns", latency(|latency| latency.p90)),
        ("p99_ns", latency(|latency| latency.p99)),
        ("p999_ns", latency(|latency| latency.p999)),
        (
            "max_ns",
            latency(|latency| Some(latency.max).filter(|&ns| ns > 0)),
        ),
        ("user_cpu_ns", number(cell.cpu_ns.map(|cpu| cpu.user))),
        ("system_cpu_ns", number(cell.cpu_ns.map(|cpu| cpu.system))),
        ("flushes", number(cell.flushes)),
    ]));
    row.extend(phases().into_iter().map(|phase| {
        let mean = cell.phases_ns.get(phase).map(|times| times.mean);
        (format!("{}_mean_ns", phase.replace('-', "_")), number(mean))
    }));
    row
}

/// Those of every workload, each once.
fn phases() -> Vec<&'static str> {
    let mut phases = Vec::new();
    for phase in Workload::ALL
        .iter()
        .flat_map(|workload| workload.descriptor().phases)
    {
        if !phases.contains(phase) {
            phases.push(*phase);
        }
    }
    phases
}

fn comparison_columns(against: Option<(&Cell, Ratio)>) -> Row {
    let (baseline, speed) = against.unzip();
    let told = speed.filter(|speed| !speed.has_too_few_rounds());
    let (low, high) = speed.and_then(|speed| speed.interval).unzip();
    let outcome = speed.map(|speed| format!("{:?}", speed.outcome).to_lowercase());
    titled([
        (
            "baseline",
            text(&baseline.map(super::family::main_value).unwrap_or_default()),
        ),
        (
            "baseline_typical_ns",
            number(baseline.and_then(|it| it.typical_ns)),
        ),
        ("speed", number(told.map(|speed| speed.ratio))),
        ("speed_low", number(low)),
        ("speed_high", number(high)),
        ("rounds", number(speed.map(|speed| speed.rounds))),
        ("outcome", outcome.unwrap_or_default()),
        (
            "in_words",
            speed.as_ref().map(as_a_label).unwrap_or_default(),
        ),
    ])
}
