//! RocksDB. Whether a commit is synced at all is up to the caller, not to the options file.

use crate::Answer;
use crate::Method::{self, Fdatasync, Fsync, FsyncWritethrough};
use crate::engines::common::advice::{
    ANY, Adviser, Applies::Reopen, Calls, DirectorySync, NameChange, OtherBuilds, Pattern, Setting,
    Sheet, Storage, Syntax, Then, USUAL_SYSTEMS, Values, Versions,
};
use crate::model::axis::METHOD;
use crate::model::record::Feature;
use crate::model::systems::System;
use crate::model::workloads::commit::{self, FileState};
use crate::stats::in_words;
use crate::support::units::MIB;

pub(super) const ADVISER: Adviser = Adviser {
    file_name: "rocksdb.ini",
    supported: &[Versions::new([7, 0, 0], [11, ANY, ANY])],
    known_bugs: &[],
    conf: Syntax::hash(include_str!("settings.ini")),
    sql: None,
    advise,
    calls,
    traced_on: USUAL_SYSTEMS,
};

/// Source: env/io_posix.cc, port/port_posix.h, port/win/io_win.cc and `SetCurrentFile` in
/// file/filename.cc, of 9.11.
fn calls(storage: Storage, _: Versions, values: Values) -> Option<Calls> {
    let usual = usual_sync(storage);
    let is_macos = storage.system() == System::Macos;
    let log = match values.is_on("use_fsync") && !is_macos {
        true => Fsync,
        false => usual,
    };
    let new_manifest = NameChange {
        what: "the renaming of its file CURRENT, which leads to all the others,",
        directory: match storage.system() {
            System::Windows => DirectorySync::NotMade,
            System::Macos => DirectorySync::Required(FsyncWritethrough),
            _ => DirectorySync::Required(Fsync),
        },
        then: Then::SyncsAnotherFile,
    };
    Some(Calls {
        data_files: usual,
        names: vec![new_manifest],
        other_builds: is_macos.then_some(OtherBuilds {
            call: Fsync,
            warning: "on macOS no setting makes RocksDB durable unless it was built with \
                      HAVE_FULLFSYNC: other builds never issue F_FULLFSYNC, and leave commits in \
                      the drive's cache",
        }),
        ..Calls::only(log)
    })
}

/// Without `use_fsync`, and for a few files even with it.
fn usual_sync(storage: Storage) -> Method {
    match storage.system() {
        System::Macos => FsyncWritethrough,
        System::Windows | System::FreeBsd | System::OpenBsd => Fsync,
        _ => storage.data_sync(),
    }
}

fn advise(sheet: &mut Sheet) {
    let (storage, usual) = (sheet.storage, usual_sync(sheet.storage));
    let needs_fsync = usual == Fdatasync && storage.refuses(usual) && !storage.refuses(Fsync);
    let method = if needs_fsync { Fsync } else { usual };
    sheet.passes_over(
        Fsync,
        "which would only add file times to each sync of its log",
    );
    let price =
        sheet.price_of_waiting(&log(method).with(commit::FILE, FileState::KeepSize), method);
    sheet.needs_manual_step(
        "Write with WriteOptions::sync = true",
        &format!(
            "RocksDB's default is not durable: it syncs a write only if the caller sets \
             WriteOptions::sync = true and leaves disableWAL false, which an options file cannot \
             do. {price}"
        ),
    );
    let setting = Setting::new("use_fsync", false, Reopen).to(needs_fsync);
    sheet.set(setting.because(match needs_fsync {
        true => "This directory refuses fdatasync.",
        false => "Turning it on only adds file times to what each sync must store.",
    }));
    // The calls behind the other options exist on Linux alone.
    if !storage.is_tunable() || storage.system() != System::Linux {
        return;
    }
    allow_fallocate(sheet, method);
    bytes_per_sync(sheet);
    recycle_logs(sheet, method);
}

fn log(method: Method) -> Pattern {
    Pattern::commit("138-byte log records")
        .with(commit::SIZE, 138)
        .with(METHOD, method)
}

fn allow_fallocate(sheet: &mut Sheet, method: Method) {
    let (allow, evidence) = if sheet.storage.is_on("btrfs") {
        let evidence = "btrfs does not give back what RocksDB allocates ahead and leaves unused.";
        (false, evidence.to_owned())
    } else if sheet.storage.record.host.feature(Feature::Fallocate) == Answer::No {
        (
            false,
            "fallocate does not work in this directory.".to_owned(),
        )
    } else {
        let decision = sheet.contest(
            &log(method),
            commit::FILE,
            FileState::KeepSize,
            &[FileState::Append],
        );
        (decision.value == FileState::KeepSize, decision.evidence)
    };
    let setting = Setting::new("allow_fallocate", true, Reopen);
    sheet.set(setting.to(allow).because(evidence));
}

fn bytes_per_sync(sheet: &mut Sheet) {
    let setting = Setting::new("bytes_per_sync", 0, Reopen);
    if let Some(fault) = sheet.storage.writeback_hint_fault() {
        sheet.set(setting.because(format!(
            "{fault}, and RocksDB would put a blocking fdatasync in its place."
        )));
    } else if sheet.storage.record.host.feature(Feature::WritebackHint) == Answer::Yes {
        sheet.set(setting.to(MIB).because(
            "sync_file_range works here, so table files can be written out as they grow rather \
             than in one burst. It has no part in durability.",
        ));
    }
}

fn recycle_logs(sheet: &mut Sheet, method: Method) {
    let growing = log(method).with(commit::FILE, FileState::KeepSize);
    let challenge = sheet.challenge(&log(method), &growing);
    if let Some(challenge) = challenge.filter(|challenge| challenge.wins) {
        let setting = Setting::new("recycle_log_file_num", 0, Reopen).to(4);
        sheet.suggest(setting.because(format!(
            "Overwriting an old log is {} than growing a new one. Some releases silently ignore \
             this under the default wal_recovery_mode, so read it back from the OPTIONS file; do \
             not weaken the recovery mode to get it.",
            in_words(&challenge.speed)
        )));
    }
}
