//! MariaDB's InnoDB. Unlike MySQL's, it calls `fdatasync`, and from 10.8 writes its log direct.

use super::contest::{Decision, Pattern};
use super::innodb::{self, Redo};
use super::render::Syntax;
use super::setting::{Applies::*, Setting};
use super::version::{ANY, Release, Versions};
use super::{Engine, Sheet};
use crate::Method::{self, OpenDatasync};
use crate::judge::comparisons::in_words;
use crate::model::axis::METHOD;
use crate::model::systems::System;
use crate::model::workloads::commit::{self, Advance};
use crate::support::units;

pub(super) const ENGINE: Engine = Engine {
    name: "mariadb",
    aliases: &["maria"],
    title: "MariaDB",
    file_name: "mariadb.cnf",
    matrix: "mariadb",
    supported: &[
        Versions::new([10, 6, 0], [10, 11, ANY]),
        Versions::new([11, 0, 0], [12, ANY, ANY]),
    ],
    known_bugs: &[],
    conf: innodb::OPTION_FILE,
    sql: Some(Syntax::sql(include_str!(
        "../../../templates/settings/mariadb.sql"
    ))),
    advise,
};

const DIRECT_LOG: Release = [10, 8, 0];
/// Every release from here has `innodb_log_file_buffering`; only some of 10.8 to 10.10 do.
const LOG_BUFFERING_ADDED: Release = [10, 11, 0];
/// Split `innodb_flush_method` into switches. 11.0.0 was a preview, so `11` is taken to have them.
const SWITCHES: Release = [11, 0, 0];

/// Can keep the binary log inside InnoDB.
const INNODB_BINLOG: Release = [12, 3, 0];

fn advise(sheet: &mut Sheet) {
    let (storage, sync) = (sheet.storage, sheet.storage.data_sync());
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
    // Before 11, writing through means direct I/O too.
    if no_direct_log.is_some() && !sheet.versions.all_from(SWITCHES) {
        sheet.passes_over(OpenDatasync, "which before version 11 needs direct I/O");
        decision.value = sync;
    }
    sheet.commits_with(decision.value);
    let is_direct = direct_log && buffering.as_ref().is_none_or(|it| !it.changes_default);
    let redo = Redo {
        pattern: redo_log(is_direct),
        method: decision.value,
    };
    pin_durability(sheet, &redo);
    buffering.into_iter().for_each(|setting| sheet.set(setting));
    if storage.system() != System::Windows {
        flush_method(sheet, &decision, no_direct.as_deref());
    }
    if tunable && sheet.versions.all_from(SWITCHES) {
        switches(sheet, decision, no_direct.as_deref());
    }
    sheet.relies_on_directory_sync();
    sheet.cannot_run_without(sync);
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
    let (mut sync_binlog, share_left) = innodb::sync_binlog(sheet, redo, 0);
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

fn switches(sheet: &mut Sheet, decision: Decision<Method>, no_direct: Option<&str>) {
    let through = if decision.value == OpenDatasync {
        "ON"
    } else {
        "OFF"
    };
    let setting = Setting::new("innodb_log_file_write_through", "OFF", Live);
    sheet.set(setting.to(through).because(decision.evidence));
    if let Some(obstacle) = no_direct {
        let setting = Setting::new("innodb_data_file_buffering", "OFF", Live);
        sheet.set(setting.to("ON").because(obstacle));
    }
}

/// Always written: even where it is deprecated, O_DIRECT_NO_FSYNC stops syncs of the data files.
fn flush_method(sheet: &mut Sheet, decision: &Decision<Method>, no_direct: Option<&str>) {
    let evidence = &decision.evidence;
    let (value, mut evidence) = match no_direct {
        Some(obstacle) => ("fsync", obstacle.to_owned()),
        None if sheet.versions.all_from(SWITCHES) => ("O_DIRECT", String::new()),
        None if decision.value == OpenDatasync => (
            "O_DSYNC",
            format!("{evidence} The data files are then written through too."),
        ),
        None => ("O_DIRECT", evidence.clone()),
    };
    if !sheet.versions.all_before(SWITCHES) {
        evidence += " From version 11 the name is deprecated, which the server logs. It is written \
                     to override any O_DIRECT_NO_FSYNC, which is not durable.";
    }
    let setting = Setting::new("innodb_flush_method", "O_DIRECT", Restart);
    sheet.set(setting.to(value).because(evidence.trim_start()));
}
