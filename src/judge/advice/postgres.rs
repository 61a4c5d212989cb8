//! PostgreSQL. One unknown name or value makes it refuse the whole file.

use super::contest::Pattern;
use super::render::Syntax;
use super::setting::{Applies::Reload, Setting};
use super::storage::Storage;
use super::version::{ANY, Versions};
use super::{Engine, Sheet};
use crate::Answer;
use crate::Method::{self, *};
use crate::judge::comparisons::in_words;
use crate::model::axis::METHOD;
use crate::model::record::Feature;
use crate::model::systems::System;
use crate::model::workloads::Workload;
use crate::model::workloads::commit::{self, Advance, FileState};
use crate::model::workloads::segment::{self, Preparation};
use crate::support::units;

pub(super) const ENGINE: Engine = Engine {
    name: "postgres",
    aliases: &["postgresql", "pg", "pgsql"],
    title: "PostgreSQL",
    file_name: "postgresql.conf",
    matrix: "postgres",
    supported: &[Versions::new([12, 0, 0], [18, ANY, ANY])],
    conf: Syntax::hash(include_str!("../../../templates/settings/postgresql.conf")),
    sql: Some(Syntax::sql(include_str!(
        "../../../templates/settings/postgresql.sql"
    ))),
    advise,
};

const HAVE_FILE_EXTEND_METHOD: &[Versions] = &[
    Versions::new([16, 12, 0], [16, ANY, ANY]),
    Versions::new([17, 8, 0], [17, ANY, ANY]),
    Versions::new([18, 2, 0], [ANY; 3]),
];

/// Below this, a pause before each flush costs more than the commits that it gathers.
const SLOW_COMMIT_NS: u64 = 1_000_000;
const MAX_COMMIT_DELAY_MICROS: u64 = 100_000;

fn advise(sheet: &mut Sheet) {
    let method = wal_sync_method(sheet);
    if sheet.storage.is_unsafe() {
        return;
    }
    new_segments(sheet, method);
    file_extend_method(sheet);
    writeback(sheet);
    file_copy_method(sheet);
    commit_delay(sheet, method);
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

fn wal_sync_method(sheet: &mut Sheet) -> Method {
    let storage = sheet.storage;
    let values = values(storage, sheet.versions);
    let default = values[0];
    if storage.system() == System::Windows && !values.contains(&Fdatasync) {
        sheet.passes_over(Fdatasync, "which it has only from version 16, and on NTFS");
    }
    let safe: Vec<Method> = (values.iter().copied())
        .filter(|&method| !storage.promises_too_little(method))
        // Only this value makes the data files durable too, whatever is said of the cache.
        .filter(|&method| storage.system() != System::Macos || method == FsyncWritethrough)
        .collect();
    let Some(&first_safe) = safe.first() else {
        sheet.commits_with(default);
        return default;
    };
    let (method, evidence) = if safe.len() == 1 || storage.is_unsafe() {
        let because = storage.promise(first_safe).because;
        (first_safe, format!("The platform's safe value: {because}."))
    } else {
        let pattern = wal_pattern(sheet, first_safe);
        let decision = sheet.best_method(&pattern, first_safe, &safe);
        (decision.value, decision.evidence)
    };
    if storage.promises_too_little(default) {
        sheet.unsafe_default(default, &format!("wal_sync_method = {method}"));
    }
    sheet.commits_with(method);
    let setting = Setting::new("wal_sync_method", default, Reload);
    sheet.set(setting.to(method).because(evidence));
    method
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
    let all_have_it =
        (HAVE_FILE_EXTEND_METHOD.iter()).any(|&range| versions.within(&[range]) == Some(versions));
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

fn commit_delay(sheet: &mut Sheet, method: Method) {
    let cell = sheet.cell(&Pattern::commit("commits").with(METHOD, method));
    // Ratios hold up beside other work, but a commit's own time does not.
    let cell = cell.filter(|_| sheet.storage.busy().is_none());
    let latency = cell.and_then(|cell| cell.latency_ns.as_ref());
    let Some(mean) = latency.map(|ns| ns.mean).filter(|&ns| ns >= SLOW_COMMIT_NS) else {
        return;
    };
    let micros = (mean / 2 / 1000).min(MAX_COMMIT_DELAY_MICROS);
    let setting = Setting::new("commit_delay", 0, Reload).to(micros);
    sheet.suggest(setting.because(format!(
        "A commit takes {}, and the manual's starting point is half of that. It helps only when \
         many clients commit at once, so try it under your own load.",
        units::nanos(mean as f64)
    )));
}
