//! What every measuring command does with its record.

use std::path::Path;

use crate::failure::Result;
use crate::record::{RECORD_FILE, Record};
use crate::{advice, output, report};

const REPORT_FILE: &str = "report.html";

/// Writes `result.json`, `report.html` and `settings/` into `out`.
pub(super) fn save(record: &Record, out: &Path) -> Result<()> {
    output::write_file(&out.join(RECORD_FILE), record.to_json().as_bytes())?;
    let page = report::html(std::slice::from_ref(record))?;
    output::write_file(&out.join(REPORT_FILE), page.as_bytes())?;
    let directory = out.join("settings");
    for settings in advice::for_every_engine(record)? {
        std::fs::create_dir_all(&directory).map_err(|error| {
            output::unwritable(format!("cannot create {}", directory.display()), &error)
        })?;
        output::write_file(
            &directory.join(settings.file_name),
            settings.text.as_bytes(),
        )?;
    }
    Ok(())
}

/// Saves the record, and prints it or its summary even if it could not be saved.
pub(super) fn publish(record: &Record, out: &Path, json: bool) -> Result<()> {
    let saved = save(record, out);
    if json {
        output::print(&record.to_json())?;
    } else {
        output::print(&report::summary(record))?;
    }
    saved?;
    let place = format!("Report: {}", out.join(REPORT_FILE).display());
    if json {
        output::note(&place);
        return Ok(());
    }
    output::print(&format!("\n{place}\n"))
}

/// What to do with the record when the user gives up on a call that hangs.
pub(super) fn rescue(out: &Path) -> impl FnOnce(Record) + Send + 'static {
    let out = out.to_owned();
    move |record| {
        output::note(&match save(&record, &out) {
            Ok(()) => format!("What was measured is in {}", out.display()),
            Err(failure) => failure.to_string(),
        });
    }
}
