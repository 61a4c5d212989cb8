//! SQLite. Only the journal's mode is a choice: its sync call is fixed when it is compiled.

use super::contest::Pattern;
use super::render::Syntax;
use super::setting::{Applies::*, Setting};
use super::version::{ANY, Versions};
use super::{Engine, Sheet};
use crate::Method::{self, Fdatasync, Fsync, FsyncWritethrough};
use crate::model::axis::METHOD;
use crate::model::systems::System;
use crate::model::workloads::commit::{self, FileState};
use crate::support::units;

const PRAGMAS: Syntax = Syntax::sql(include_str!("../../../templates/settings/sqlite.sql"));

pub(super) const ENGINE: Engine = Engine {
    name: "sqlite",
    aliases: &["sqlite3"],
    title: "SQLite",
    file_name: "sqlite.sql",
    matrix: "sqlite",
    // Earlier releases lack synchronous = EXTRA, and quietly take it for NORMAL.
    supported: &[Versions::new([3, 12, 0], [3, ANY, ANY])],
    conf: PRAGMAS,
    sql: Some(PRAGMAS),
    advise,
};

fn advise(sheet: &mut Sheet) {
    let storage = sheet.storage;
    let method = if storage.system() == System::Macos {
        full_fsync(sheet)
    } else {
        sheet.commits_with(storage.data_sync());
        storage.data_sync()
    };
    // A write-ahead log needs shared memory, which remote and FUSE filesystems may not give.
    if storage.durability(method).is_durable() && !storage.record.host.remote {
        write_ahead_log(sheet, method);
    } else {
        let setting = Setting::new("synchronous", "FULL", EachConnection).to("EXTRA");
        sheet.set(setting.because(
            "The safe value in every journal mode. With the default journal, FULL leaves the \
             last step of a commit, the journal's removal, unsynced.",
        ));
    }
}

fn full_fsync(sheet: &mut Sheet) -> Method {
    if sheet.storage.promises_too_little(Fsync) {
        sheet.unsafe_default(Fsync, "PRAGMA fullfsync = ON");
    }
    sheet.commits_with(FsyncWritethrough);
    let setting = Setting::new("fullfsync", "OFF", EachConnection).to("ON");
    sheet.set(setting.because("Makes commits and checkpoints use F_FULLFSYNC."));
    sheet.note(
        "The SQLite that comes with macOS is reported to issue a mere barrier even with fullfsync \
         on. To be sure of F_FULLFSYNC, link a build of your own.",
    );
    FsyncWritethrough
}

fn write_ahead_log(sheet: &mut Sheet, method: Method) {
    let frames = Pattern::commit("appends of one WAL frame")
        .with(commit::FILE, FileState::Append)
        .with(commit::SIZE, 4120);
    let cell = sheet.cell(&frames.with(METHOD, method));
    let cost = match cell.and_then(|cell| cell.latency_ns.as_ref()) {
        Some(latency) => format!(
            " Appending a frame and syncing it took {} here.",
            units::nanos(latency.p50 as f64)
        ),
        None => {
            sheet.lacks_cells();
            String::new()
        }
    };
    let setting = Setting::new("journal_mode", "DELETE", Once).to("WAL");
    sheet.set(setting.because(format!(
        "A durable commit then needs one sync, where the default journal needs five.{cost} A \
         transaction over several attached databases is no longer atomic as a whole."
    )));
    sheet.set(
        Setting::new("synchronous", "FULL", EachConnection)
            .because("Syncs the log at every commit, which no lower level does."),
    );
    if method == Fdatasync {
        let decision = sheet.contest(&frames, METHOD, Fsync, &[Fdatasync]);
        if decision.value == Fdatasync {
            let evidence = decision.evidence;
            sheet.note(format!(
                "If you compile SQLite, define HAVE_FDATASYNC. {evidence}"
            ));
        }
    }
}
