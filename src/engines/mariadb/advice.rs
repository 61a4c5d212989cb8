//! MariaDB's InnoDB. Unlike MySQL's, it calls `fdatasync`, and from 10.8 writes its log direct.

use crate::Method::{self, Fdatasync, Fsync, FsyncWritethrough, OpenDatasync};
use crate::engines::common::advice::{
    ANY, Adviser, Applies::*, Calls, Decision, DirectorySync, NameChange, Pattern, Release,
    Setting, Sheet, Storage, Syntax, Then, USUAL_SYSTEMS, Values, Versions,
};
use crate::engines::common::innodb::advice::{self as innodb, Redo};
use crate::model::axis::METHOD;
use crate::model::systems::System;
use crate::model::workloads::commit::{self, Advance};
use crate::stats::in_words;
use crate::support::units;

pub(super) const ADVISER: Adviser = Adviser {
    file_name: "mariadb.cnf",
    supported: &[
        Versions::new([10, 6, 0], [10, 11, ANY]),
        Versions::new([11, 0, 0], [12, ANY, ANY]),
    ],
    known_bugs: &[],
    conf: innodb::OPTION_FILE,
    sql: Some(Syntax::sql(include_str!("settings.sql"))),
    advise,
    calls,
    traced_on: USUAL_SYSTEMS,
};

const DIRECT_LOG: Release = [10, 8, 0];
/// Every release from here has `innodb_log_file_buffering`; only some of 10.8 to 10.10 do.
const LOG_BUFFERING_ADDED: Release = [10, 11, 0];
/// Split `innodb_flush_method` into switches. 11.0.0 was a preview, so `11` is taken to have them.
const SWITCHES: Release = [11, 0, 0];

const LOG_WRITE_THROUGH: &str = "innodb_log_file_write_through";
const DATA_WRITE_THROUGH: &str = "innodb_data_file_write_through";

/// Can keep the binary log inside InnoDB.
const INNODB_BINLOG: Release = [12, 3, 0];

/// Source: `os_file_flush_func` in storage/innobase/os/os0file.cc, `log_t::flush` in
/// storage/innobase/log/log0log.cc, `innodb_init_params` in storage/innobase/handler/ha_innodb.cc
/// and mysys/my_sync.c, of 10.11 and 11.8.
fn calls(storage: Storage, versions: Versions, values: Values) -> Option<Calls> {
    let has_switches = !versions.all_before(SWITCHES);
    let switch = |name| has_switches && values.is_on(name);
    // A file that is written through is never flushed.
    let (log_through, data_through) = match values.get("innodb_flush_method").as_str() {
        "o_dsync" => (true, has_switches),
        "fsync" | "littlesync" | "nosync" | "normal" => (false, false),
        _ => (switch(LOG_WRITE_THROUGH), switch(DATA_WRITE_THROUGH)),
    };
    let call = |is_through| match is_through {
        true => OpenDatasync,
        false => innodb_sync(storage),
    };
    let new_table = NameChange {
        what: "the name of a new table's file",
        directory: match storage.system() {
            System::Linux => DirectorySync::Tried(Fdatasync),
            _ => DirectorySync::NotMade,
        },
        then: Then::SyncsThatFile,
    };
    Some(Calls {
        data_files: call(data_through),
        binary_log: Some(binary_log_sync(storage)),
        names: vec![new_table, innodb::NEW_BINARY_LOG],
        ..Calls::only(call(log_through))
    })
}

/// On Windows it tries the data-only flush, and falls back to FlushFileBuffers.
fn innodb_sync(storage: Storage) -> Method {
    match storage.system() {
        System::Windows if !storage.refuses(Fdatasync) => Fdatasync,
        _ => storage.data_sync(),
    }
}

fn binary_log_sync(storage: Storage) -> Method {
    match storage.system() {
        System::Macos if !storage.refuses(FsyncWritethrough) => FsyncWritethrough,
        System::Windows => Fsync,
        _ => storage.data_sync(),
    }
}

fn advise(sheet: &mut Sheet) {
    let (storage, sync) = (sheet.storage, innodb_sync(sheet.storage));
    let no_direct = innodb::obstacle_to_direct_io(sheet);
    let has_direct_log = matches!(storage.system(), System::Linux | System::Windows)
        && !sheet.versions.all_before(DIRECT_LOG);
    let no_direct_log = no_direct
        .clone()
        .or_else(|| obstacle_to_a_direct_log(sheet));
    let direct_log = has_direct_log && no_direct_log.is_none();
    let tunable = storage.is_tunable() && !storage.promises_too_little(sync);
    let mut decision = match tunable {
        true => log_method(sheet, sync, direct_log),
        false => unmeasured(sync, "It syncs every file."),
    };
    let mut buffering = (no_direct_log.as_ref().filter(|_| has_direct_log))
        .map(|obstacle| log_buffering_to(sheet, true, obstacle));
    if tunable && direct_log {
        buffering = log_buffering(sheet, sync, &mut decision);
    }
    // Before 11, writing through means direct I/O too. From 11, the flush method that does
    // without direct I/O turns writing through off.
    if no_direct.is_some() || (no_direct_log.is_some() && !sheet.versions.all_from(SWITCHES)) {
        sheet.passes_over(OpenDatasync, "which it uses only with direct I/O");
        if decision.value != sync {
            decision = unmeasured(sync, "Writing through needs direct I/O.");
        }
    }
    let is_direct = direct_log && buffering.as_ref().is_none_or(|it| !it.changes_default);
    let redo = Redo {
        pattern: redo_log(is_direct),
        method: decision.value,
    };
    pin_durability(sheet, &redo);
    buffering.into_iter().for_each(|setting| sheet.set(setting));
    flush_method(sheet, &decision, no_direct.as_deref());
    if storage.promises_too_little(OpenDatasync) {
        forbid_writing_through(sheet);
    } else if tunable && sheet.versions.all_from(SWITCHES) {
        log_write_through(sheet, decision);
    }
    if let Some(obstacle) = no_direct.filter(|_| tunable && sheet.versions.all_from(SWITCHES)) {
        let setting = Setting::new("innodb_data_file_buffering", "OFF", Live);
        sheet.set(setting.to("ON").because(obstacle));
    }
}

/// It sizes the log's writes by the drive's sector, whatever the filesystem asks for.
fn obstacle_to_a_direct_log(sheet: &Sheet) -> Option<String> {
    let host = &sheet.storage.record.host;
    let sector = host.drives.iter().filter_map(|it| it.sector_size).min()?;
    let alignment = host.direct_alignment.filter(|&bytes| bytes > sector)?;
    // btrfs takes a smaller write too, through the page cache.
    (!sheet.storage.is_on("btrfs")).then(|| {
        format!(
            "Direct I/O here must be in multiples of {}, but the log is written in the drive's \
             sectors of {}, so the server would not start.",
            units::size(alignment),
            units::size(sector)
        )
    })
}

fn pin_durability(sheet: &mut Sheet, redo: &Redo) {
    let evidence = "With 0 or 2, a commit is acknowledged before the redo log is synced. The \
                    value 3 is as safe as 1, and syncs more often.";
    sheet.set(innodb::flush_log_at_commit(sheet, redo, evidence));
    let (mut sync_binlog, share_left) =
        innodb::sync_binlog(sheet, redo, binary_log_sync(sheet.storage), 0);
    sync_binlog.evidence += " Recovery then rolls them back in InnoDB too.";
    sheet.set(sync_binlog);
    sheet.sum_up_effect(match share_left {
        Some(share) => format!(
            "With the binary log on, sync_binlog leaves one client about {:.0}% of its commits.",
            share * 100.0
        ),
        None => "With the binary log on, sync_binlog adds a sync to each commit.".to_owned(),
    });
    if sheet.target_names_a_version() && !sheet.versions.all_before(INNODB_BINLOG) {
        sheet.note(
            "From 12.3, binlog_storage_engine = innodb makes the binary log durable without a \
             second sync, and sync_binlog is then ignored. It changes that log's format, so read \
             the manual first.",
        );
    }
    sheet.set(innodb::doublewrite());
    // Neither concerns the usual commit, and a later release may drop them.
    let is_loose = !sheet.versions.all_before(SWITCHES);
    let setting = Setting::new("debug_no_sync", "OFF", Restart).loose(is_loose);
    sheet.set(setting.because("It turns off the server's syncs, and from 11 InnoDB's too."));
    let setting = Setting::new("sync_frm", "ON", Live).loose(is_loose);
    sheet.set(setting.because("Without it, a power cut can take the definition of a new table."));
}

fn unmeasured(value: Method, evidence: &str) -> Decision<Method> {
    Decision {
        value,
        measured: false,
        evidence: evidence.to_owned(),
    }
}

fn redo_log(direct: bool) -> Pattern {
    let what = match direct {
        true => "direct rewrites of a 4 KiB redo block",
        false => "buffered rewrites of a 4 KiB redo block",
    };
    Pattern::commit(what)
        .with(commit::SIZE, 4096)
        .with(commit::ADVANCE, Advance::Tail)
        .with(commit::DIRECT, direct)
}

fn log_method(sheet: &mut Sheet, sync: Method, direct: bool) -> Decision<Method> {
    if sheet.storage.refuses(sync) && !sheet.storage.refuses(OpenDatasync) {
        return unmeasured(OpenDatasync, &format!("This directory refuses {sync}."));
    }
    let decision = sheet.best_method(&redo_log(direct), sync, &[OpenDatasync]);
    if decision.value == sync || !direct || sheet.versions.all_from(DIRECT_LOG) {
        return decision;
    }
    // The older of these versions buffer their log, so it must win there too.
    let buffered = sheet.best_method(&redo_log(false), sync, &[OpenDatasync]);
    Decision {
        evidence: format!(
            "{} Before 10.8 the log is buffered. {}",
            decision.evidence, buffered.evidence
        ),
        ..buffered
    }
}

/// Whether the log is buffered. If it is, the sync call takes the place of `best_direct`.
fn log_buffering(
    sheet: &mut Sheet,
    sync: Method,
    best_direct: &mut Decision<Method>,
) -> Option<Setting> {
    let (buffered, method) = (redo_log(false).with(METHOD, sync), best_direct.value);
    let challenge = sheet.challenge(&buffered, &redo_log(true).with(METHOD, method))?;
    let evidence = format!(
        "On rewrites of a 4 KiB redo block, against direct I/O with {method}: buffered I/O with \
         {sync} is {}.{}",
        in_words(&challenge.speed),
        sheet.caveats(&challenge)
    );
    if challenge.wins && method != sync {
        let clause = format!("which loses to buffered I/O with {sync} on its log");
        sheet.passes_over(method, clause);
        (best_direct.value, best_direct.evidence) = (sync, evidence.clone());
    }
    Some(log_buffering_to(sheet, challenge.wins, &evidence))
}

fn log_buffering_to(sheet: &Sheet, on: bool, evidence: &str) -> Setting {
    Setting::new("innodb_log_file_buffering", "OFF", Live)
        .to(if on { "ON" } else { "OFF" })
        .because(evidence)
        .loose(!sheet.versions.all_from(LOG_BUFFERING_ADDED))
}

fn log_write_through(sheet: &mut Sheet, decision: Decision<Method>) {
    let through = if decision.value == OpenDatasync {
        "ON"
    } else {
        "OFF"
    };
    let setting = Setting::new(LOG_WRITE_THROUGH, "OFF", Live);
    sheet.set(setting.to(through).because(decision.evidence));
}

fn forbid_writing_through(sheet: &mut Sheet) {
    if sheet.versions.all_before(SWITCHES) {
        return;
    }
    let because = sheet.storage.promise(OpenDatasync).because;
    for name in [LOG_WRITE_THROUGH, DATA_WRITE_THROUGH] {
        let setting = Setting::new(name, "OFF", Live).loose(!sheet.versions.all_from(SWITCHES));
        sheet.set(setting.because(format!(
            "With ON, the file is written through and never flushed. That is not durable: {because}."
        )));
    }
}

/// Always written: even where it is deprecated, O_DIRECT_NO_FSYNC stops syncs of the data files.
fn flush_method(sheet: &mut Sheet, decision: &Decision<Method>, no_direct: Option<&str>) {
    let (buffered, direct) = match sheet.storage.system() {
        System::Windows => ("normal", "unbuffered"),
        _ => ("fsync", "O_DIRECT"),
    };
    let evidence = &decision.evidence;
    let (value, mut evidence) = match no_direct {
        Some(obstacle) => (buffered, obstacle.to_owned()),
        None if sheet.versions.all_from(SWITCHES) => (direct, String::new()),
        None if decision.value == OpenDatasync => (
            "O_DSYNC",
            format!("{evidence} The data files are then written through too."),
        ),
        None => (direct, evidence.clone()),
    };
    if !sheet.versions.all_before(SWITCHES) {
        evidence += " From version 11 the name is deprecated, which the server logs. It is written \
                     to override any O_DIRECT_NO_FSYNC, which is not durable.";
    }
    let setting = Setting::new("innodb_flush_method", direct, Restart);
    sheet.set(setting.to(value).because(evidence.trim_start()));
}
