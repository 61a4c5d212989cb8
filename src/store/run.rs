//! One run's record, report and settings.

use std::path::Path;

use super::out_dir::{REPORT_FILE, Results};
use crate::model::record::{RECORD_FILE, Record};
use crate::report::{self, settings};
use crate::support::checksum;
use crate::support::failure::Result;
use crate::support::file_kind::FileKind;

/// Writes `result.json`, `report.html` and `settings/` into `out`. If that fails, the error says
/// where they are instead.
pub(crate) fn save(record: &mut Record, out: &Path) -> Result<()> {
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
