//! MySQL's InnoDB. Its redo log is always buffered; `O_DIRECT` is for the data files alone.

use crate::Answer;
use crate::Method::{self, Fdatasync, Fsync, OpenSync};
use crate::engines::common::advice::{
    ANY, Adviser, Applies::*, Calls, DirectorySync, KnownBug, NameChange, Pattern, Release,
    Setting, Sheet, Storage, Syntax, Then, USUAL_SYSTEMS, Values, Versions,
};
use crate::engines::common::innodb::advice::{self as innodb, Redo};
use crate::model::axis::METHOD;
use crate::model::systems::System;
use crate::model::workloads::commit::{self, Advance};

pub(super) const ADVISER: Adviser = Adviser {
    file_name: "mysql.cnf",
    supported: &[
        Versions::new([8, 0, 0], [8, 0, ANY]),
        Versions::new([8, 4, 0], [8, 4, ANY]),
        Versions::new([9, 0, 0], [9, ANY, ANY]),
        // From here on, versions are the year and the month.
        Versions::new([26, 7, 0], [26, ANY, ANY]),
    ],
    known_bugs: &[KnownBug {
        affects: &[Versions::new([8, 0, 29], [8, 0, 29])],
        description: "MySQL 8.0.29 was withdrawn: crash recovery can corrupt a table to which a \
                      column was added with ALGORITHM=INSTANT. Upgrade to a later release.",
    }],
    conf: innodb::OPTION_FILE,
    sql: Some(Syntax::sql(include_str!("settings.sql"))),
    advise,
    calls,
    traced_on: USUAL_SYSTEMS,
};

const USE_FDATASYNC_ADDED: Release = [8, 0, 26];
/// Made `fdatasync` and `O_DIRECT` the defaults.
const NEW_DEFAULTS: Release = [8, 4, 0];

/// Source: `os_file_fsync_posix`, `os_file_flush_func` and `os_parent_dir_fsync_posix` in
/// storage/innobase/os/os0file.cc, and mysys/my_sync.cc, of 9.7. None issues F_FULLFSYNC.
fn calls(storage: Storage, versions: Versions, values: Values) -> Option<Calls> {
    let prefers_fdatasync = match values.get("innodb_use_fdatasync").as_str() {
        "" => versions.all_from(NEW_DEFAULTS),
        value => value == "on",
    };
    let log = match values.get("innodb_flush_method").as_str() {
        "o_dsync" => OpenSync,
        _ if prefers_fdatasync => storage.data_sync(),
        _ => Fsync,
    };
    let new_log_file = NameChange {
        what: "the name of a new redo log file",
        directory: match storage.system() {
            System::Windows => DirectorySync::NotMade,
            _ => DirectorySync::Required(Fsync),
        },
        then: Then::SyncsThatFile,
    };
    Some(Calls {
        data_files: Fsync,
        binary_log: Some(binary_log_sync(storage)),
        names: vec![new_log_file, innodb::NEW_BINARY_LOG],
        ..Calls::only(log)
    })
}

fn binary_log_sync(storage: Storage) -> Method {
    storage.data_sync()
}

fn advise(sheet: &mut Sheet) {
    let tunable = sheet.storage.is_tunable() && !sheet.storage.promises_too_little(Fsync);
    let (method, choice) = if tunable {
        use_fdatasync(sheet)
    } else {
        (Fsync, None)
    };
    pin_durability(sheet, method);
    choice.into_iter().for_each(|setting| sheet.set(setting));
    // Windows has other names for the flush methods, all durable, and refuses these.
    if sheet.storage.system() != System::Windows {
        flush_method(sheet, tunable);
        if tunable {
            o_dsync(sheet, method);
        }
    }
}

fn pin_durability(sheet: &mut Sheet, method: Method) {
    let redo = Redo {
        pattern: redo_log(),
        method,
    };
    let evidence = "With 0 or 2, a commit is acknowledged before the redo log is synced.";
    sheet.set(innodb::flush_log_at_commit(sheet, &redo, evidence));
    let (sync_binlog, _) = innodb::sync_binlog(sheet, &redo, binary_log_sync(sheet.storage), 1);
    sheet.set(sync_binlog);
    sheet.set(
        Setting::new("binlog_error_action", "ABORT_SERVER", Live)
            .because("Otherwise commits go on without the binary log after a failure to write it."),
    );
    sheet.set(innodb::doublewrite());
}

fn redo_log() -> Pattern {
    Pattern::commit("buffered rewrites of a 512-byte redo block")
        .with(commit::SIZE, 512)
        .with(commit::ADVANCE, Advance::Tail)
}

/// The default of a setting that changed in 8.4.
fn default(sheet: &Sheet, old: &str, new: &str) -> String {
    match sheet.versions {
        versions if versions.all_before(NEW_DEFAULTS) => old.to_owned(),
        versions if versions.all_from(NEW_DEFAULTS) => new.to_owned(),
        _ => format!("{old} in 8.0, {new} from 8.4"),
    }
}

/// With no line if the version has no choice, or each keeps its own default.
fn use_fdatasync(sheet: &mut Sheet) -> (Method, Option<Setting>) {
    let versions = sheet.versions;
    if versions.all_before(USE_FDATASYNC_ADDED) || sheet.storage.data_sync() != Fdatasync {
        return (Fsync, None);
    }
    let setting = Setting::new("innodb_use_fdatasync", default(sheet, "OFF", "ON"), Live)
        .loose(!versions.all_from(USE_FDATASYNC_ADDED));
    let choose = |method, evidence: String| {
        let value = if method == Fdatasync { "ON" } else { "OFF" };
        (method, Some(setting.to(value).because(evidence)))
    };
    for (refused, other) in [(Fdatasync, Fsync), (Fsync, Fdatasync)] {
        if sheet.storage.refuses(refused) && !sheet.storage.refuses(other) {
            return choose(other, format!("This directory refuses {refused}."));
        }
    }
    let both = [Fsync, Fdatasync];
    let mut challenge = |holder| sheet.best_method(&redo_log(), holder, &both);
    let (old, new) = (challenge(Fsync), challenge(Fdatasync));
    let decision = if versions.all_before(NEW_DEFAULTS) {
        old
    } else if versions.all_from(NEW_DEFAULTS) {
        new
    } else if old.value == new.value {
        old
    } else {
        let evidence = old.evidence;
        sheet.note(format!(
            "innodb_use_fdatasync keeps each version's default. {evidence}"
        ));
        return (Fsync, None);
    };
    choose(decision.value, decision.evidence)
}

/// Always written, since three of the other values leave syncs out.
fn flush_method(sheet: &mut Sheet, tunable: bool) {
    const UNSAFE_VALUES: &str = "Never use nosync, littlesync or O_DIRECT_NO_FSYNC.";
    let (value, evidence) = match innodb::obstacle_to_direct_io(sheet) {
        Some(obstacle) => ("fsync", obstacle),
        None if sheet.storage.o_direct() == Answer::Yes && tunable => (
            "O_DIRECT",
            "Direct I/O works here, so data pages need not be cached twice; give \
             innodb_buffer_pool_size the memory instead. The log and its syncs are unchanged."
                .to_owned(),
        ),
        None => (
            "fsync",
            "It syncs every file, and needs no direct I/O.".to_owned(),
        ),
    };
    let setting = Setting::new(
        "innodb_flush_method",
        default(sheet, "fsync", "O_DIRECT"),
        Restart,
    );
    sheet.set(
        setting
            .to(value)
            .because(format!("{evidence} {UNSAFE_VALUES}")),
    );
}

fn o_dsync(sheet: &mut Sheet, method: Method) {
    // The value called O_DSYNC opens the log O_SYNC.
    let decision = sheet.contest(&redo_log(), METHOD, method, &[OpenSync]);
    sheet.passes_over(
        OpenSync,
        "which would give up direct I/O for its data files",
    );
    if decision.value == OpenSync {
        sheet.note(format!(
            "innodb_flush_method = O_DSYNC may be worth a trial under your own load: it opens the \
             log O_SYNC, but gives up direct I/O for the data files, which was not measured. {}",
            decision.evidence
        ));
    }
}
