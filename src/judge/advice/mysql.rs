//! MySQL's InnoDB. Its redo log is always buffered; `O_DIRECT` is for the data files alone.

use super::contest::Pattern;
use super::render::Syntax;
use super::setting::{Applies::*, Setting};
use super::version::{ANY, Release, Versions};
use super::{Engine, Sheet};
use crate::Answer;
use crate::Method::{self, Fdatasync, Fsync, OpenSync};
use crate::model::axis::METHOD;
use crate::model::systems::System;
use crate::model::workloads::commit::{self, Advance};

pub(super) const ENGINE: Engine = Engine {
    name: "mysql",
    aliases: &[],
    title: "MySQL",
    file_name: "mysql.cnf",
    matrix: "mysql",
    supported: &[
        Versions::new([8, 0, 0], [8, 0, ANY]),
        Versions::new([8, 4, 0], [8, 4, ANY]),
        Versions::new([9, 0, 0], [9, ANY, ANY]),
    ],
    conf: OPTION_FILE,
    sql: Some(Syntax::sql(include_str!(
        "../../../templates/settings/mysql.sql"
    ))),
    advise,
};

pub(super) const OPTION_FILE: Syntax =
    Syntax::hash(include_str!("../../../templates/settings/my.cnf"));

const USE_FDATASYNC_ADDED: Release = [8, 0, 26];
/// Made `fdatasync` and `O_DIRECT` the defaults.
const NEW_DEFAULTS: Release = [8, 4, 0];

fn advise(sheet: &mut Sheet) {
    sync_each_commit(sheet, 1);
    let tunable = !sheet.storage.is_unsafe() && !sheet.storage.promises_too_little(Fsync);
    let method = if tunable { use_fdatasync(sheet) } else { Fsync };
    sheet.commits_with(method);
    // Windows has other names for the flush methods, and refuses these.
    if tunable && sheet.storage.system() != System::Windows {
        flush_method(sheet, method);
    }
}

/// The two settings that MySQL and MariaDB share, and that durability starts from.
pub(super) fn sync_each_commit(sheet: &mut Sheet, default_sync_binlog: u32) {
    sheet.set(
        Setting::new("innodb_flush_log_at_trx_commit", 1, Live)
            .because("Any other value acknowledges a commit before the redo log is synced."),
    );
    let setting = Setting::new("sync_binlog", default_sync_binlog, Live).to(1);
    sheet.set(setting.because(
        "Any other value lets a power cut take acknowledged commits from the binary log. It costs \
         nothing while that log is off.",
    ));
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

fn use_fdatasync(sheet: &mut Sheet) -> Method {
    let versions = sheet.versions;
    if versions.all_before(USE_FDATASYNC_ADDED) || sheet.storage.data_sync() != Fdatasync {
        return Fsync;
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
        return Fsync;
    };
    let setting = Setting::new("innodb_use_fdatasync", default(sheet, "OFF", "ON"), Live)
        .to(if decision.value == Fdatasync {
            "ON"
        } else {
            "OFF"
        })
        .because(decision.evidence);
    sheet.set(setting.loose(!versions.all_from(USE_FDATASYNC_ADDED)));
    decision.value
}

fn flush_method(sheet: &mut Sheet, method: Method) {
    let setting = Setting::new(
        "innodb_flush_method",
        default(sheet, "fsync", "O_DIRECT"),
        Restart,
    );
    match sheet.storage.o_direct() {
        Answer::Yes => sheet.set(setting.to("O_DIRECT").because(
            "Direct I/O works here, so data pages need not be cached twice; give \
             innodb_buffer_pool_size the memory instead. The log and its syncs are unchanged.",
        )),
        Answer::No => sheet.set(
            setting
                .to("fsync")
                .because("Direct I/O does not work in this directory."),
        ),
        Answer::Unknown => {}
    }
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
