//! What every measuring command does with its record.

use std::path::Path;

use crate::model::record::Record;
use crate::report;
use crate::store::{REPORT_FILE, save};
use crate::support::failure::Result;
use crate::support::output;

/// With the lines that follow it, a brief summary fits a window of 40.
const BRIEF_LINES: usize = 37;

/// What goes to standard output.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Printed {
    Brief,
    Summary,
    Record,
}

impl Printed {
    pub fn unless_json(self, json: bool) -> Self {
        if json { Printed::Record } else { self }
    }
}

/// Saves the record, and prints it or its summary even if it could not be saved.
pub(super) fn publish(record: &mut Record, out: &Path, printed: Printed) -> Result<()> {
    let saved = save(record, out);
    match printed {
        Printed::Record => output::print_document(&record.to_json())?,
        Printed::Summary => output::print(&report::summary(record))?,
        Printed::Brief => output::print(&report::summary_within(record, BRIEF_LINES))?,
    }
    saved?;
    let hint = (printed == Printed::Brief).then_some("--verbose prints more of it here.\n");
    point_to_report(out, printed == Printed::Record)?;
    hint.map_or(Ok(()), output::print)
}

pub(super) fn point_to_report(out: &Path, json: bool) -> Result<()> {
    let place = format!("Report: {}", out.join(REPORT_FILE).display());
    if json {
        output::note(&place);
        return Ok(());
    }
    output::print(&format!("\n{place}\n"))
}
