//! PostgreSQL. One unknown name or value makes it refuse the whole file.

use super::tuning::{self, Decision, Tuned};
use crate::Answer;
use crate::Method::{self, *};
use crate::engines::common::advice::{
    ANY, Adviser, Applies::Reload, Applies::Restart, Calls, DirectorySync, KnownBug, NameChange,
    Pattern, Setting, Sheet, Storage, Syntax, Then, USUAL_SYSTEMS, Values, Versions,
};
use crate::model::axis::METHOD;
use crate::model::record::{Delay, Feature};
use crate::model::systems::System;
use crate::model::workloads::Workload;
use crate::model::workloads::commit::{self, Advance, FileState};
use crate::model::workloads::pgbench::Load;
use crate::model::workloads::segment::{self, Preparation};
use crate::stats::{Outcome, in_words};
use crate::support::units;

pub(super) const ADVISER: Adviser = Adviser {
    file_name: "postgresql.conf",
    supported: &[Versions::new([12, 0, 0], [18, ANY, ANY])],
    known_bugs: &[KnownBug {
        affects: &[Versions::new([14, 0, 0], [14, 3, ANY])],
        description: "PostgreSQL 14.0 to 14.3 can silently leave rows out of an index that is \
                      built or rebuilt CONCURRENTLY. Upgrade to 14.4 or later, and reindex.",
    }],
    conf: Syntax::hash(include_str!("settings.conf")),
    sql: Some(Syntax::sql(include_str!("settings.sql"))),
    advise,
    calls,
    traced_on: USUAL_SYSTEMS,
};

const HAVE_FILE_EXTEND_METHOD: &[Versions] = &[
    Versions::new([16, 12, 0], [16, ANY, ANY]),
    Versions::new([17, 8, 0], [17, ANY, ANY]),
    Versions::new([18, 2, 0], [ANY; 3]),
];

/// Source: `issue_xlog_fsync` in src/backend/access/transam/xlog.c, and `pg_fsync`,
/// `durable_rename` and `fsync_fname_ext` in src/backend/storage/file/fd.c, of 15 and 18.
fn calls(storage: Storage, versions: Versions, settings: Values) -> Option<Calls> {
    let system = storage.system();
    let log = match settings.get("wal_sync_method").as_str() {
        "" => values(storage, versions)[0],
        // Before 16 that is another name for FlushFileBuffers.
        "fsync_writethrough" if system == System::Windows => Fsync,
        value => value.parse().ok()?,
    };
    let (data_files, directory) = match (system, log) {
        (System::Windows, _) => (Fsync, DirectorySync::NotMade),
        // It overlooks EBADF and EINVAL, but macOS refuses with another error.
        (_, FsyncWritethrough) => (log, DirectorySync::Required(log)),
        _ => (Fsync, DirectorySync::Tried(Fsync)),
    };
    Some(Calls {
        data_files,
        names: vec![NameChange {
            what: "the name of a new WAL segment",
            directory,
            then: Then::SyncsThatFile,
        }],
        ..Calls::only(log)
    })
}

fn advise(sheet: &mut Sheet) {
    let (method, choice) = wal_sync_method(sheet);
    pin_durability(sheet, method);
    choice.into_iter().for_each(|setting| sheet.set(setting));
    if !sheet.storage.is_tunable() {
        return;
    }
    new_segments(sheet, method);
    file_extend_method(sheet);
    writeback(sheet);
    file_copy_method(sheet);
    commit_delay(sheet, method);
}

/// Defaults all, but the file that these lines are added to may have changed them.
fn pin_durability(sheet: &mut Sheet, method: Method) {
    let price = sheet.price_of_waiting(&wal_pattern(sheet, method), method);
    for setting in [
        Setting::new("fsync", "on", Reload)
            .because("Without it, a power cut can corrupt the whole cluster.")
            .costing(&price),
        // Any value that we wrote could undo a choice that was made for the standbys.
        Setting::new("synchronous_commit", "on", Reload)
            .because(
                "With off, a crash loses the last commits. Every other value syncs the local log, \
                 so keep yours. Use this line only in place of off, and put local if commits \
                 should not wait for a synchronous standby.",
            )
            .costing(&price)
            .recommended(false),
        Setting::new("full_page_writes", "on", Reload)
            .because(
                "Without it, a data page that a power cut leaves half written cannot be repaired.",
            )
            .costing("More log after each checkpoint, but no further sync for a commit."),
        Setting::new("data_sync_retry", "off", Restart).because(
            "A sync that is retried after a failure can succeed although the data is gone.",
        ),
    ] {
        sheet.set(setting);
    }
}

/// The values of `wal_sync_method` that these versions have on this OS, the default first.
fn values(storage: Storage, versions: Versions) -> &'static [Method] {
    let build = &storage.record.build;
    match storage.system() {
        System::Linux => &[Fdatasync, Fsync, OpenDatasync, OpenSync],
        System::FreeBsd if build.has("O_DSYNC") => &[Fdatasync, Fsync, OpenDatasync, OpenSync],
        System::Macos => &[OpenDatasync, FsyncWritethrough],
        // The data-only flush needs NTFS, and data on unsafe storage may be moved to anything.
        System::Windows
            if versions.all_from([16, 0, 0])
                && storage.is_on("ntfs")
                && storage.durability(Fdatasync).is_durable() =>
        {
            &[OpenDatasync, Fdatasync, Fsync]
        }
        System::Windows => &[OpenDatasync, Fsync],
        System::NetBsd | System::Illumos => &[OpenDatasync, Fdatasync, Fsync, OpenSync],
        _ if build.has("O_DSYNC!=O_SYNC") => &[OpenDatasync, Fsync, OpenSync],
        _ if storage.data_sync() == Fdatasync => &[Fdatasync, Fsync, OpenSync],
        _ => &[Fsync, OpenSync],
    }
}

/// With no line if no value is durable.
fn wal_sync_method(sheet: &mut Sheet) -> (Method, Option<Setting>) {
    let storage = sheet.storage;
    let values = values(storage, sheet.versions);
    let default = values[0];
    if storage.system() == System::Windows && !values.contains(&Fdatasync) {
        sheet.passes_over(Fdatasync, "which it has only from version 16, and on NTFS");
    }
    let mut safe: Vec<Method> = (values.iter().copied())
        .filter(|&method| !storage.promises_too_little(method))
        // Only this value makes the data files durable too, whatever is said of the cache.
        .filter(|&method| storage.system() != System::Macos || method == FsyncWritethrough)
        .collect();
    if safe.iter().any(|&method| !storage.refuses(method)) {
        safe.retain(|&method| !storage.refuses(method));
    }
    let Some(&first_safe) = safe.first() else {
        return (default, Option::None);
    };
    safe.retain(|&method| !loses_in_the_server(sheet, method, first_safe));
    let pattern = wal_pattern(sheet, first_safe);
    let (method, mut evidence) = if safe.len() == 1 || !storage.is_tunable() {
        let because = storage.promise(first_safe).because;
        (first_safe, format!("The platform's safe value: {because}."))
    } else {
        let decision = sheet.best_method(&pattern, first_safe, &safe);
        (decision.value, decision.evidence)
    };
    let mut setting = Setting::new("wal_sync_method", default, Reload).to(method);
    if storage.promises_too_little(default) {
        sheet.unsafe_default(default, &format!("wal_sync_method = {method}"));
        setting = setting.costing(sheet.price_of_replacing(&pattern, default, method));
    } else if method != default && storage.refuses(default) {
        evidence = format!("This directory refuses {default}. {evidence}");
    }
    (method, Some(setting.because(evidence)))
}

/// Whether `confirm` found it slower in PostgreSQL itself, which outweighs any bare commits.
fn loses_in_the_server(sheet: &mut Sheet, method: Method, default: Method) -> bool {
    let record = sheet.storage.record;
    let speed = |load: Load| {
        let cell = |method| record.find(Workload::Pgbench, &load.params(method));
        sheet.comparisons.between(cell(method)?, cell(default)?)
    };
    let loses = (Load::ALL.iter().filter_map(|&load| speed(load)))
        .any(|speed| speed.outcome == Outcome::Slower);
    if loses {
        sheet.passes_over(method, "which was slower in the server itself");
    }
    loses
}

/// Buffered overwrites of whole pages. Cells that rewrite the last page are closer still.
fn wal_pattern(sheet: &Sheet, method: Method) -> Pattern {
    let tail = Pattern::commit("buffered rewrites of an 8 KiB WAL page")
        .with(commit::ADVANCE, Advance::Tail);
    match sheet.cell(&tail.with(METHOD, method)) {
        Some(_) => tail,
        Option::None => Pattern::commit("buffered 8 KiB commits into a zero-filled log"),
    }
}

/// A filesystem that never overwrites in place gains nothing from filled or reused segments.
fn new_segments(sheet: &mut Sheet, method: Method) {
    if !sheet.storage.copies_on_write() {
        return;
    }
    let filled = Pattern::commit("commits").with(METHOD, method);
    let Some(commits) = sheet.challenge(&filled.with(commit::FILE, FileState::Sparse), &filled)
    else {
        return;
    };
    let segments = Pattern::new(
        Workload::Segment,
        "segments",
        &[segment::SIZE.any, segment::REWRITES.any],
    );
    for (name, rival, made) in [
        ("wal_init_zero", Preparation::ZeroFill, "zero-filled"),
        ("wal_recycle", Preparation::Recycle, "recycled"),
    ] {
        let mut evidence = format!(
            "This filesystem copies on write. Commits into a sparse log, against an overwritten \
             one: {}.",
            in_words(&commits.speed)
        );
        let mut off = commits.wins;
        let sparse = segments.with(segment::PREPARE, Preparation::Sparse);
        if let Some(life) = sheet.challenge(&sparse, &segments.with(segment::PREPARE, rival)) {
            evidence += &format!(
                " A sparse segment, against a {made} one: {}.",
                in_words(&life.speed)
            );
            off |= life.wins && commits.speed.is_no_slower();
        }
        evidence += &sheet.caveats(&commits);
        let value = if off { "off" } else { "on" };
        sheet.set(Setting::new(name, "on", Reload).to(value).because(evidence));
    }
}

fn file_extend_method(sheet: &mut Sheet) {
    let stack = sheet.storage.record.host.layers();
    let options = &stack.storing_filesystem().options;
    let compresses = options.iter().any(|option| {
        option.starts_with("compress") && !option.ends_with("=no") && !option.ends_with("=none")
    });
    if !(sheet.storage.is_on("btrfs") && compresses) {
        return;
    }
    let versions = sheet.versions;
    if versions.within(HAVE_FILE_EXTEND_METHOD).is_none() {
        return;
    }
    let all_have_it = versions.lies_in_one_of(HAVE_FILE_EXTEND_METHOD);
    let setting = Setting::new("file_extend_method", "posix_fallocate", Reload)
        .to("write_zeros")
        .because(
            "btrfs is mounted with compression, which it skips for preallocated files. The \
             setting exists from 16.12, 17.8 and 18.2; earlier releases refuse to start with it.",
        );
    sheet.set(setting.recommended(all_have_it));
}

fn writeback(sheet: &mut Sheet) {
    let Some(fault) = sheet.storage.writeback_hint_fault() else {
        return;
    };
    for (name, default) in [
        ("checkpoint_flush_after", "256kB"),
        ("bgwriter_flush_after", "512kB"),
    ] {
        let evidence = format!("{fault}, so the hint is wasted. It has no part in durability.");
        sheet.set(Setting::new(name, default, Reload).to(0).because(evidence));
    }
}

fn file_copy_method(sheet: &mut Sheet) {
    let clones = sheet.storage.record.host.feature(Feature::Clone) == Answer::Yes;
    if clones && sheet.versions.all_from([18, 0, 0]) {
        let setting = Setting::new("file_copy_method", "copy", Reload).to("clone");
        sheet.suggest(setting.because(
            "Files can be cloned here. Some builds refuse this value, so first look for it in \
             pg_settings.enumvals.",
        ));
    }
}

/// The best value depends on the clients and the processors, so none is given unless measured.
fn commit_delay(sheet: &mut Sheet, method: Method) {
    let tuned = Tuned::of(sheet.storage.record).filter(|it| it.tuning.method == method.name());
    let Some(tuned) = tuned.filter(|it| it.decision != Decision::NotMeasured) else {
        return sheet.note(
            "With several clients, commit_delay can raise the rate of commits or lower it. To find \
             out on a throwaway server, give your own numbers of clients to `syncprobe confirm DIR \
             --clients 4,32`.",
        );
    };
    let clients = tuning::count_clients(&tuned.tuning.clients);
    let Decision::Adopt(delay) = tuned.decision else {
        return sheet.note(format!(
            "No commit_delay was shown to help with {clients}, so none is written."
        ));
    };
    sheet.sum_up_effect(format!("In pgbench that is {}.", tuned.speeds()));
    let setting = Setting::new("commit_delay", Delay::DEFAULT.commit_delay, Reload);
    sheet.set(
        setting
            .to(delay.commit_delay)
            .because(format!(
                "Measured with pgbench -N on PostgreSQL {}. {} Other loads were not measured, and \
                 may lose by it.",
                tuned.tuning.version,
                tuned.rates()
            ))
            .costing(format!(
                "A flush waits {} for other commits. {}",
                units::nanos(f64::from(delay.commit_delay) * 1e3),
                tuned.latencies()
            )),
    );
    let setting = Setting::new("commit_siblings", Delay::DEFAULT.commit_siblings, Reload);
    sheet.set(setting.to(delay.commit_siblings).because(
        "A flush waits only while this many other transactions are open, so a lone client never \
         does. It was measured together with commit_delay.",
    ));
}
