//! What every measuring command does with its record.

use std::path::Path;

use crate::cli::results::{REPORT_FILE, Results};
use crate::judge::reliance;
use crate::measure::runner::Hooks;
use crate::model::record::{RECORD_FILE, Record};
use crate::report::verdict;
use crate::report::{self, settings};
use crate::support::failure::Result;
use crate::support::file_kind::FileKind;
use crate::support::{checksum, output};

/// Writes `result.json`, `report.html` and `settings/` into `out`. If that fails, the error says
/// where they are instead.
pub(super) fn save(record: &mut Record, out: &Path) -> Result<()> {
    record.remove_secrets()?;
    record.checksum.clear();
    let json = checksum::added(FileKind::Record, &record.to_json());
    // So that the copies in the report and on standard output are the same as the file.
    record
        .checksum
        .extend(checksum::find(&json).map(|found| found.checksum));

    // The record is saved even if nothing can be drawn from it.
    let page = report::html(std::slice::from_ref(record));
    let settings = settings::for_every_engine(record);
    let mut files = vec![(RECORD_FILE, json)];
    files.extend(
        page.iter()
            .map(|page| (REPORT_FILE, checksum::added(FileKind::Report, page))),
    );
    files.extend(settings.iter().flatten().map(|engine| {
        (
            engine.file_name,
            checksum::added(FileKind::Settings, &engine.text),
        )
    }));
    Results(files).save_somewhere(out)?;
    page.and(settings).map(drop)
}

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

/// Warns of others who use the storage, and if the user gives up on a call that hangs, judges
/// what there is with `judge` and saves it into `out`.
pub(super) fn hooks(
    out: &Path,
    judge: impl FnOnce(&mut Record) + Send + 'static,
) -> Hooks<'static> {
    hooks_that_rescue(out, |mut records, out| {
        judge(&mut records[0]);
        save(&mut records[0], out)
    })
}

/// As [`hooks`], with a way of its own to save the records, which are yet to be judged.
pub(super) fn hooks_that_rescue(
    out: &Path,
    save: impl FnOnce(Vec<Record>, &Path) -> Result<()> + Send + 'static,
) -> Hooks<'static> {
    let out = out.to_owned();
    Hooks {
        before_load: |record| {
            for found in crate::judge::verdict::neighbours(&record.host) {
                output::wrapped_note("note: ", &verdict::finding(record, &found).message);
            }
        },
        follow_up: None,
        relied_on: reliance::comparisons_relied_on,
        rescue: Box::new(move |records| {
            output::note(&match save(records, &out) {
                Ok(()) => format!("What was measured is in {}", out.display()),
                Err(failure) => failure.to_string(),
            });
        }),
    }
}
