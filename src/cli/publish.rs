//! What every measuring command does with its record.

use std::path::Path;

use crate::model::record::Record;
use crate::report;
use crate::store::{REPORT_FILE, save};
use crate::support::failure::Result;
use crate::support::output;

/// Saves the record, and prints it or its summary even if it could not be saved.
pub(super) fn publish(record: &mut Record, out: &Path, json: bool) -> Result<()> {
    let saved = save(record, out);
    if json {
        output::print_document(&record.to_json())?;
    } else {
        output::print(&report::summary(record))?;
    }
    saved?;
    point_to_report(out, json)
}

pub(super) fn point_to_report(out: &Path, json: bool) -> Result<()> {
    let place = format!("Report: {}", out.join(REPORT_FILE).display());
    if json {
        output::note(&place);
        return Ok(());
    }
    output::print(&format!("\n{place}\n"))
}
