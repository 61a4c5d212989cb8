//! MariaDB's InnoDB. Unlike MySQL's, it calls `fdatasync`, and from 10.8 writes its log direct.

use super::contest::{Decision, Pattern};
use super::render::Syntax;
use super::setting::{Applies::*, Setting};
use super::version::{ANY, Release, Versions};
use super::{Engine, Sheet, mysql};
use crate::Answer;
use crate::Method::{self, OpenDatasync};
use crate::judge::comparisons::in_words;
use crate::model::axis::METHOD;
use crate::model::record::Feature;
use crate::model::systems::System;
use crate::model::workloads::commit::{self, Advance};

pub(super) const ENGINE: Engine = Engine {
    name: "mariadb",
    aliases: &["maria"],
    title: "MariaDB",
    file_name: "mariadb.cnf",
    matrix: "mariadb",
    supported: &[
        Versions::new([10, 6, 0], [10, 11, ANY]),
        Versions::new([11, 0, 0], [11, ANY, ANY]),
    ],
    conf: mysql::OPTION_FILE,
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

fn advise(sheet: &mut Sheet) {
    mysql::sync_each_commit(sheet, 0);
    let (storage, sync) = (sheet.storage, sheet.storage.data_sync());
    if storage.is_unsafe() || storage.promises_too_little(sync) {
        sheet.commits_with(sync);
        return;
    }
    let no_direct = storage.o_direct() == Answer::No;
    let direct_log = matches!(storage.system(), System::Linux | System::Windows)
        && !sheet.versions.all_before(DIRECT_LOG)
        && storage.record.host.feature(Feature::Direct) != Answer::No;
    let mut decision = log_method(sheet, sync, direct_log);
    if direct_log && let Some(evidence) = log_buffering(sheet, sync, decision.value) {
        sheet.passes_over(
            decision.value,
            format!("which loses to buffered I/O with {sync} on its log"),
        );
        (decision.value, decision.evidence) = (sync, evidence);
    }
    sheet.commits_with(decision.value);
    if sheet.versions.all_from(SWITCHES) {
        switches(sheet, decision, no_direct);
    } else if storage.system() != System::Windows {
        flush_method(sheet, decision, no_direct);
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

/// Sets whether the log is buffered. If it is, gives the reason that the sync call must stay.
fn log_buffering(sheet: &mut Sheet, sync: Method, best_direct: Method) -> Option<String> {
    let buffered = redo_log(false).with(METHOD, sync);
    let challenge = sheet.challenge(&buffered, &redo_log(true).with(METHOD, best_direct))?;
    let on = challenge.wins;
    let evidence = format!(
        "On rewrites of a 4 KiB redo block, against direct I/O with {best_direct}: buffered I/O \
         with {sync} {}.{}",
        in_words(&challenge.speed),
        sheet.caveats(&challenge)
    );
    let setting = Setting::new("innodb_log_file_buffering", "OFF", Live)
        .to(if on { "ON" } else { "OFF" })
        .because(&evidence);
    sheet.set(setting.loose(!sheet.versions.all_from(LOG_BUFFERING_ADDED)));
    (on && best_direct != sync).then_some(evidence)
}

fn switches(sheet: &mut Sheet, decision: Decision<Method>, no_direct: bool) {
    let through = if decision.value == OpenDatasync {
        "ON"
    } else {
        "OFF"
    };
    let setting = Setting::new("innodb_log_file_write_through", "OFF", Live);
    sheet.set(setting.to(through).because(decision.evidence));
    if no_direct {
        let setting = Setting::new("innodb_data_file_buffering", "OFF", Live).to("ON");
        sheet.set(setting.because("Direct I/O does not work in this directory."));
    }
}

fn flush_method(sheet: &mut Sheet, decision: Decision<Method>, no_direct: bool) {
    let setting = Setting::new("innodb_flush_method", "O_DIRECT", Restart);
    let evidence = decision.evidence;
    if no_direct {
        sheet.set(
            setting
                .to("fsync")
                .because("Direct I/O does not work in this directory."),
        );
    } else if decision.value == OpenDatasync {
        let evidence = format!("{evidence} The data files are then written through too.");
        sheet.set(setting.to("O_DSYNC").because(evidence));
    } else if sheet.versions.all_before(SWITCHES) {
        sheet.set(setting.because(evidence));
    } else {
        // Version 11 complains of the name, so it is written only when it changes something.
        sheet.note(format!("innodb_flush_method keeps its default. {evidence}"));
    }
}
