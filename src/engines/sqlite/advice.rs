//! SQLite. Only the journal's mode is a choice: its sync call is fixed when it is compiled.

use crate::Method::{self, BarrierFsync, Fdatasync, Fsync, FsyncWritethrough, Msync};
use crate::engines::common::advice::{
    ANY, Adviser, Applies::*, Calls, DirectorySync, KnownBug, NameChange, OtherBuilds, Pattern,
    Setting, Sheet, Storage, Syntax, Then, USUAL_SYSTEMS, Values, Versions,
};
use crate::model::axis::METHOD;
use crate::model::systems::System;
use crate::model::workloads::commit::{self, FileState};
use crate::support::units;

const PRAGMAS: Syntax = Syntax::sql(include_str!("settings.sql"));

pub(super) const ADVISER: Adviser = Adviser {
    file_name: "sqlite.sql",
    // Earlier releases lack synchronous = EXTRA, and quietly take it for NORMAL.
    supported: &[Versions::new([3, 12, 0], [3, ANY, ANY])],
    known_bugs: &[KnownBug {
        affects: &[
            Versions::new([3, 7, 0], [3, 44, 5]),
            Versions::new([3, 45, 0], [3, 50, 6]),
            Versions::new([3, 51, 0], [3, 51, 2]),
        ],
        description: "SQLite before 3.51.3 can, rarely, corrupt a database in WAL mode when two \
                      connections write or checkpoint at once (the WAL-reset bug). Use 3.51.3 or \
                      later, or the fixed 3.50.7 or 3.44.6, or write through one connection.",
    }],
    conf: PRAGMAS,
    sql: Some(PRAGMAS),
    advise,
    calls,
    traced_on: USUAL_SYSTEMS,
};

/// Source: `pager_end_transaction` in src/pager.c, `full_fsync`, `unixSync` and `unixDelete` in
/// src/os_unix.c, and `winSync` and `winDelete` in src/os_win.c, of 3.53.
fn calls(storage: Storage, _: Versions, values: Values) -> Option<Calls> {
    let directory = directory_sync(storage);
    let mut names = vec![NameChange {
        what: "the name of its journal",
        directory,
        then: Then::SyncsThatFile,
    }];
    let removal = |directory| NameChange {
        what: "the removal of its journal",
        directory,
        then: Then::Nothing,
    };
    let (mode, level) = (values.get("journal_mode"), values.get("synchronous"));
    match (mode.as_str(), level.as_str()) {
        ("wal" | "truncate" | "persist", "" | "full" | "extra") => {}
        ("" | "delete", "" | "full") => names.push(removal(DirectorySync::NotMade)),
        ("" | "delete", "extra") => names.push(removal(directory)),
        _ => return None,
    }
    let method = file_sync(storage, values.is_on("fullfsync"));
    Some(Calls {
        names,
        other_builds: (method == FsyncWritethrough).then_some(OtherBuilds {
            call: BarrierFsync,
            warning: "the SQLite that comes with macOS is reported to issue a mere barrier even \
                      with fullfsync on, which is not durable. These settings are durable only in \
                      a build of your own",
        }),
        ..Calls::only(method)
    })
}

fn file_sync(storage: Storage, fullfsync: bool) -> Method {
    match storage.system() {
        System::Macos if fullfsync && !storage.refuses(FsyncWritethrough) => FsyncWritethrough,
        _ => storage.data_sync(),
    }
}

/// `fullfsync` has no say in it.
fn directory_sync(storage: Storage) -> DirectorySync {
    match storage.system() {
        System::Windows => DirectorySync::NotMade,
        _ => DirectorySync::Tried(storage.data_sync()),
    }
}

fn advise(sheet: &mut Sheet) {
    let (storage, method) = (sheet.storage, file_sync(sheet.storage, true));
    if storage.system() == System::Macos {
        full_fsync(sheet);
    }
    // A write-ahead log needs a shared mapping, which remote and FUSE filesystems may not give.
    // Windows has no msync to show that by.
    let refuses_mappings = storage.refuses(Msync) && storage.system() != System::Windows;
    let shares_memory = !storage.record.host.remote && !refuses_mappings;
    if storage.is_tunable() && storage.durability(method).is_durable() && shares_memory {
        write_ahead_log(sheet, method);
    } else {
        rollback_journal(sheet, method);
    }
}

/// In words: how many syncs a commit makes with the defaults, and one more than that.
fn count_syncs(storage: Storage) -> [&'static str; 2] {
    match directory_sync(storage) {
        DirectorySync::NotMade => ["three", "four"],
        _ => ["four", "five"],
    }
}

fn frames() -> Pattern {
    Pattern::commit("appends of one WAL frame")
        .with(commit::FILE, FileState::Append)
        .with(commit::SIZE, 4120)
}

/// Without a full stop. A sync of a file that has grown is the slowest kind.
fn one_more_sync(sheet: &Sheet, method: Method) -> String {
    let time = (sheet.cost_to_append(method)).map_or(String::new(), |ns| {
        format!(", and a sync takes up to {} here", units::nanos(ns))
    });
    let [usual, one_more] = count_syncs(sheet.storage);
    format!("{one_more} syncs where the defaults make {usual}{time}")
}

fn rollback_journal(sheet: &mut Sheet, method: Method) {
    const WHY: &str = "A rollback journal on disk needs no shared memory. With OFF or MEMORY, a \
                       crash can corrupt the database.";
    let journal = Setting::new("journal_mode", "DELETE", EachConnection);
    let synchronous = Setting::new("synchronous", "FULL", EachConnection);
    let price = format!("A commit makes {}.", one_more_sync(sheet, method));
    if let Some(obstacle) = obstacle_to_deleting(sheet.storage) {
        sheet.set(journal.to("TRUNCATE").costing(price).because(format!(
            "{WHY} Deleting it cannot be made durable here, since {obstacle}."
        )));
        sheet.set(synchronous.because("Syncs every step of a commit, which no lower level does."));
        return;
    }
    sheet.set(journal.because(WHY));
    sheet.set(synchronous.to("EXTRA").costing(price).because(
        "The safe value in every journal mode that is safe. With this journal, FULL leaves the \
         last step of a commit, the journal's removal, unsynced.",
    ));
}

/// Why the journal's removal, which ends a commit, would not be flushed as its files are.
fn obstacle_to_deleting(storage: Storage) -> Option<&'static str> {
    match directory_sync(storage).call() {
        None => Some("SQLite syncs no directory on this OS"),
        Some(call) if storage.refuses_directory_sync(call) => Some("a directory cannot be synced"),
        Some(_) if storage.system() == System::Macos => {
            Some("SQLite syncs a directory with plain fsync, whatever fullfsync says")
        }
        Some(_) => None,
    }
}

fn full_fsync(sheet: &mut Sheet) {
    if sheet.storage.promises_too_little(Fsync) {
        sheet.unsafe_default(Fsync, "PRAGMA fullfsync = ON");
    }
    let setting = Setting::new("fullfsync", "OFF", EachConnection).to("ON");
    let price = sheet.price_of_replacing(&frames(), Fsync, FsyncWritethrough);
    sheet.set(
        setting
            .because("Makes commits and checkpoints use F_FULLFSYNC.")
            .costing(price),
    );
}

fn write_ahead_log(sheet: &mut Sheet, method: Method) {
    let frames = frames();
    if sheet.cost_of(&frames, method).is_none() {
        sheet.lacks_cells();
    }
    // Two of the syncs saved follow an overwrite. That of the directory can be free.
    let overwrite = sheet.cost_of(&Pattern::commit("commits"), method);
    let saving = overwrite.map_or(String::new(), |ns| {
        format!(", which saves {} or more here", units::nanos(2.0 * ns))
    });
    let [usual, _] = count_syncs(sheet.storage);
    let setting = Setting::new("journal_mode", "DELETE", Once).to("WAL").because(format!(
        "On a connection that stays open, a durable commit then needs one sync where the default \
         journal makes {usual}{saving}. A transaction over several attached databases is no longer \
         atomic as a whole."
    ));
    sheet.set(setting.costing(format!(
        "A program that opens the only connection for each commit makes {}. Keep a connection open.",
        one_more_sync(sheet, method)
    )));
    sheet.sum_up_effect(
        "That is faster on a connection that stays open, and slower with one for each commit.",
    );
    sheet.set(
        Setting::new("synchronous", "FULL", EachConnection)
            .because("Syncs the log at every commit, which no lower level does.")
            .costing(sheet.price_of_waiting(&frames, method)),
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
