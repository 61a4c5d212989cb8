//! What MySQL and MariaDB share: the settings without which InnoDB is not durable.

use crate::engines::common::advice::{
    Applies::*, DirectorySync, NameChange, Pattern, Setting, Sheet, Syntax, Then,
};
use crate::model::record::Feature;
use crate::support::units;
use crate::{Answer, Method};

pub(crate) const OPTION_FILE: Syntax = Syntax::hash(include_str!("settings.cnf"));

/// InnoDB reads and writes pieces this small, whatever the volume asks for.
const SMALLEST_DIRECT_IO: u64 = 4096;

/// Neither engine syncs the directory for it, on any OS.
pub(crate) const NEW_BINARY_LOG: NameChange = NameChange {
    what: "the name of a new binary log",
    directory: DirectorySync::NotMade,
    then: Then::SyncsThatFile,
};

/// How an engine ends a commit in its redo log.
pub(crate) struct Redo {
    pub pattern: Pattern,
    pub method: Method,
}

pub(crate) fn flush_log_at_commit(sheet: &Sheet, redo: &Redo, evidence: &str) -> Setting {
    Setting::new("innodb_flush_log_at_trx_commit", 1, Live)
        .because(evidence)
        .costing(sheet.price_of_waiting(&redo.pattern, redo.method))
}

/// With the share of one client's commits that it leaves, if the record tells.
pub(crate) fn sync_binlog(
    sheet: &mut Sheet,
    redo: &Redo,
    binlog: Method,
    default: u32,
) -> (Setting, Option<f64>) {
    let setting = Setting::new("sync_binlog", default, Live)
        .to(1)
        .because("Any other value lets a power cut take acknowledged commits from the binary log.");
    let lead = "None while the binary log is off. With it on, each commit waits for a second sync";
    let redo = sheet.cost_to_commit(&redo.pattern, redo.method);
    let Some((redo, binlog)) = redo.zip(sheet.cost_to_append(binlog)) else {
        if sheet.storage.can_time(binlog) {
            sheet.lacks_cells();
        }
        let price = format!("{lead}, which was not timed.");
        return (setting.costing(price), None);
    };
    let price = format!(
        "{lead}, of a growing file, which takes {} here. One client then gets at most {} commits \
         a second in place of {}.",
        units::nanos(binlog),
        units::three_figures(1e9 / (redo + binlog)),
        units::three_figures(1e9 / redo)
    );
    (setting.costing(price), Some(redo / (redo + binlog)))
}

pub(crate) fn doublewrite() -> Setting {
    Setting::new("innodb_doublewrite", "ON", OptionFile)
        .because("Without it, a data page that a power cut leaves half written cannot be repaired.")
        .costing("Data pages are written twice, in the background. A commit does not wait for it.")
}

/// Why InnoDB cannot use direct I/O here, if it is known that it cannot.
pub(crate) fn obstacle_to_direct_io(sheet: &Sheet) -> Option<String> {
    let host = &sheet.storage.record.host;
    if host.feature(Feature::Direct) == Answer::No {
        return Some("Direct I/O does not work in this directory.".to_owned());
    }
    let alignment = (host.direct_alignment).filter(|&bytes| bytes > SMALLEST_DIRECT_IO)?;
    Some(format!(
        "Direct I/O here must be in multiples of {}, and some of InnoDB's is smaller.",
        units::size(alignment)
    ))
}
