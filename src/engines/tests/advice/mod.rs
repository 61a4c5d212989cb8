//! Advice for every platform, on synthetic records. tests/engines asks the real engines.

mod calls;
mod prices;
mod refusals;
mod versions;

use proptest::prelude::*;

use crate::Answer;
use crate::Method::{self, *};
use crate::engines::*;
use crate::model::axis::METHOD;
use crate::model::findings::Code;
use crate::model::params::Params;
use crate::model::record::synthetic::Synthetic;
use crate::model::record::{Durability, Finding, Safety, Severity, Trial};
use crate::model::workloads::commit::{self, Advance};
use crate::model::workloads::{Workload, copy};
use crate::report::settings::{Format, for_every_engine, recommend};

const SYSTEMS: [&str; 7] = [
    "linux", "macos", "windows", "freebsd", "netbsd", "openbsd", "illumos",
];

fn engine_names() -> Vec<&'static str> {
    Vec::from_iter(advised().map(|it| it.engine.name))
}

fn commit(method: Method) -> Params {
    Params::default().with(METHOD, method)
}

/// The usual commit with the platform's default method, and nothing else.
fn plain(os: &str) -> Synthetic {
    let synthetic = Synthetic::new(os);
    let default = synthetic.record.default_method();
    synthetic.commits(&[(default, 100.0)])
}

/// `open_datasync` takes `single` and `bulk` times as long as `fdatasync`.
fn open_datasync(single: f64, bulk: f64) -> Synthetic {
    Synthetic::new("linux")
        .commits(&[(Fdatasync, 100.0), (Fsync, 200.0)])
        .commits(&[(OpenDatasync, 100.0 * single), (OpenSync, 200.0)])
        .cell(
            Workload::Commit,
            commit(Fdatasync).with(commit::WRITES, 4),
            100.0,
        )
        .cell(
            Workload::Commit,
            commit(OpenDatasync).with(commit::WRITES, 4),
            100.0 * bulk,
        )
}

fn advise(record: &Record, engine: &str) -> Advice {
    Target::parse(engine).unwrap().advise(record)
}

fn text(record: &Record, engine: &str, format: Format) -> String {
    recommend(record, &Target::parse(engine).unwrap(), format).unwrap()
}

/// Empty if the setting is not recommended.
fn value(record: &Record, engine: &str, name: &str) -> String {
    advise(record, engine)
        .settings
        .remove(name)
        .unwrap_or_default()
}

fn wal_sync_method(record: &Record) -> String {
    value(record, "postgres", "wal_sync_method")
}

#[test]
fn a_tie_keeps_the_default_and_a_win_displaces_it() {
    let tied = advise(&open_datasync(0.98, 1.0).judged(), "postgres");
    assert_eq!(tied.settings["wal_sync_method"], "fdatasync");
    assert_eq!(tied.summary, "Keep the defaults.");
    assert_eq!(tied.measure, Option::None);
    assert_eq!(
        wal_sync_method(&open_datasync(0.5, 1.0).judged()),
        "open_datasync"
    );
}

#[test]
fn an_open_method_must_not_lose_on_bulk_writes() {
    let record = open_datasync(0.5, 2.0).judged();
    assert_eq!(wal_sync_method(&record), "fdatasync");
    assert_eq!(value(&record, "generic", "sync_method"), "fdatasync");
    let unmeasured = plain("linux").commits(&[(OpenDatasync, 50.0)]).judged();
    assert_eq!(wal_sync_method(&unmeasured), "fdatasync");
}

#[test]
fn an_open_default_gives_way_to_a_tie_that_wins_on_bulk_writes() {
    let record = Synthetic::new("illumos")
        .commits(&[(OpenDatasync, 100.0), (Fdatasync, 100.0)])
        .cell(
            Workload::Commit,
            commit(OpenDatasync).with(commit::WRITES, 4),
            400.0,
        )
        .cell(
            Workload::Commit,
            commit(Fdatasync).with(commit::WRITES, 4),
            110.0,
        );
    assert_eq!(wal_sync_method(&record.judged()), "fdatasync");
}

#[test]
fn a_noisy_run_displaces_nothing() {
    let mut record = open_datasync(0.5, 1.0).judged();
    let noisy = Finding::new(Severity::Note, Code::Noisy, "", "", "");
    record.verdict.findings.push(noisy);
    assert_eq!(wal_sync_method(&record), "fdatasync");
}

#[test]
fn a_busy_machine_is_noted() {
    let mut record = plain("linux").judged();
    let busy = Finding::new(Severity::Note, Code::BusyCpu, "It is busy.", "", "");
    record.verdict.findings.push(busy);
    assert!(text(&record, "postgres", Format::Conf).contains("It is busy."));
}

#[test]
fn only_cells_that_write_as_the_engine_does_are_evidence() {
    let direct = |method| commit(method).with(commit::DIRECT, true);
    let record = open_datasync(1.0, 1.0)
        .cell(Workload::Commit, direct(Fdatasync), 100.0)
        .cell(Workload::Commit, direct(OpenDatasync), 10.0);
    assert_eq!(wal_sync_method(&record.judged()), "fdatasync");

    let tail = |method| commit(method).with(commit::ADVANCE, Advance::Tail);
    let record = open_datasync(0.5, 1.0)
        .cell(Workload::Commit, tail(Fdatasync), 100.0)
        .cell(Workload::Commit, tail(OpenDatasync), 100.0);
    assert_eq!(wal_sync_method(&record.judged()), "fdatasync");
}

#[test]
fn a_record_without_samples_gets_the_safe_advice_and_a_command() {
    let mut record = open_datasync(0.5, 1.0).judged();
    record
        .cells
        .iter_mut()
        .for_each(|cell| cell.samples.clear());
    assert_eq!(wal_sync_method(&record), "fdatasync");
    for engine in ["postgres", "mysql", "mariadb", "sqlite", "rocksdb"] {
        let command = format!("syncprobe run DIR --matrix {engine}");
        assert!(text(&record, engine, Format::Conf).contains(&command));
    }
}

#[test]
fn the_suggested_matrix_and_the_default_one_hold_the_cells_that_advice_needs() {
    let measured = |os, filesystem: Option<&str>, matrix| {
        let mut synthetic = Synthetic::new(os);
        for cell in crate::support::testing::matrix(matrix).cells {
            // An `open_*` win brings the bulk cells into question too.
            let opens = cell.params.method().is_some_and(Method::syncs_each_write);
            synthetic = synthetic.cell(
                cell.workload.known().unwrap(),
                cell.params,
                if opens { 50.0 } else { 100.0 },
            );
        }
        if let Some(filesystem) = filesystem {
            synthetic.record.host.filesystem = filesystem.to_owned();
        }
        synthetic.judged()
    };
    for Target { engine, .. } in advised() {
        let on_linux = [Option::None, Some("btrfs")].map(|fs| ("linux", fs, "default"));
        let anywhere = SYSTEMS.map(|os| {
            (
                os,
                Option::None,
                engine.matrix.map_or("default", |_| engine.name),
            )
        });
        for (os, filesystem, matrix) in on_linux.into_iter().chain(anywhere) {
            let advice = advise(&measured(os, filesystem, matrix), engine.name);
            assert_eq!(
                advice.measure,
                Option::None,
                "{} on {os} from {matrix}",
                engine.name
            );
        }
    }
}

#[test]
fn a_default_that_is_not_durable_is_said_first_with_the_safe_value() {
    for (os, engine, name, safe) in [
        ("macos", "postgres", "wal_sync_method", "fsync_writethrough"),
        ("windows", "postgres", "wal_sync_method", "fsync"),
        ("windows", "postgres@15", "wal_sync_method", "fsync"),
        ("windows", "postgres@16", "wal_sync_method", "fdatasync"),
        ("macos", "sqlite", "fullfsync", "ON"),
    ] {
        let record = plain(os).commits(&[(OpenDatasync, 1.0)]).judged();
        assert_eq!(value(&record, engine, name), safe, "{engine} on {os}");
        let file = text(&record, engine, Format::Conf);
        assert!(
            file.lines()
                .next()
                .unwrap()
                .contains("default is not durable"),
            "{file}"
        );
    }
    let refs = plain("windows").edit(|record| record.host.filesystem = "ReFS".into());
    assert_eq!(
        value(&refs.judged(), "postgres@18", "wal_sync_method"),
        "fsync"
    );
}

#[test]
fn durability_follows_the_call_that_the_engine_issues() {
    let engines = ["postgres", "mysql", "mariadb", "sqlite", "rocksdb"];
    let on_netbsd = engines.map(|engine| ("netbsd", engine));
    for (os, engine) in on_netbsd
        .into_iter()
        .chain([("macos", "mysql"), ("macos", "mariadb")])
    {
        let record = plain(os).judged();
        let advice = advise(&record, engine);
        assert_eq!(
            advice.durability,
            Durability::NotDurable,
            "{engine} on {os}"
        );
        assert!(
            advice.warnings[0].contains("no setting makes"),
            "{advice:?}"
        );
        assert!(advise(&record, "generic").durability.is_durable());
    }
    assert_eq!(wal_sync_method(&plain("netbsd").judged()), "");
    let rocksdb = advise(&plain("macos").judged(), "rocksdb");
    assert_eq!(rocksdb.durability, Durability::Unknown);
}

#[test]
fn unsafe_storage_leads_with_the_fix_and_tunes_nothing() {
    let record = open_datasync(0.5, 1.0)
        .edit(|record| record.host.filesystem = "tmpfs".into())
        .judged();
    assert_eq!(record.verdict.safety, Safety::Unsafe);
    let all = for_every_engine(&record).unwrap();
    for settings in &all {
        assert!(settings.text.lines().next().unwrap().contains("UNSAFE"));
        assert!(settings.text.contains("tmpfs"));
    }
    assert_eq!(wal_sync_method(&record), "fdatasync");
    assert_eq!(value(&record, "postgres", "fsync"), "on");
    let details = advise(&record, "postgres").details;
    assert!(details.iter().all(|setting| !setting.changes_default));
}

#[test]
fn a_network_filesystem_keeps_the_default_method_and_the_rollback_journal() {
    let record = open_datasync(0.5, 1.0)
        .edit(|record| record.host.filesystem = "nfs4".into())
        .judged();
    assert_eq!(wal_sync_method(&record), "fdatasync");
    assert_eq!(advise(&record, "postgres").durability, Durability::Unknown);
    assert_eq!(value(&record, "sqlite", "journal_mode"), "DELETE");
}

#[test]
fn generic_advice_passes_over_faster_ways_that_are_not_safe() {
    let copy = |strategy| Params::default().with(copy::STRATEGY, strategy);
    let record = plain("linux")
        .commits(&[(SyncFileRange, 5.0), (None, 1.0), (Msync, 10.0)])
        .cell(Workload::Copy, copy(copy::Strategy::FsyncEach), 9000.0)
        .cell(Workload::Copy, copy(copy::Strategy::DeferredFadvise), 800.0)
        .cell(Workload::Copy, copy(copy::Strategy::NoSync), 250.0)
        .judged();
    assert_eq!(value(&record, "generic", "sync_method"), "fdatasync");
    assert_eq!(
        value(&record, "generic", "copy_strategy"),
        "deferred-fadvise"
    );
}

proptest! {
    #![proptest_config(crate::support::testing::seeded())]

    #[test]
    fn no_timings_make_postgres_give_up_durability(
        os in prop::sample::select(&SYSTEMS[..]),
        micros in prop::collection::vec(1.0..1000.0f64, Method::ALL.len()),
    ) {
        let mut synthetic = Synthetic::new(os);
        for (&method, micros) in Method::ALL.iter().zip(micros) {
            synthetic = synthetic
                .commits(&[(method, micros)])
                .cell(Workload::Commit, commit(method).with(commit::WRITES, 4), micros);
        }
        let allowed: &[&str] = match os {
            "macos" => &["fsync_writethrough"],
            "windows" => &["fsync"],
            "netbsd" => &[""],
            "openbsd" => &["fdatasync"],
            _ => &["fsync", "fdatasync", "open_datasync", "open_sync"],
        };
        prop_assert!(allowed.contains(&wal_sync_method(&synthetic.judged()).as_str()));
    }

    #[test]
    fn a_label_stays_inside_its_comment(label in "(\\PC|\n|\r|x = 1|\u{200b}{900}){0,12}") {
        let mut record = plain("linux").judged();
        let clean = for_every_engine(&record).unwrap();
        record.label = label;
        for (settings, clean) in for_every_engine(&record).unwrap().iter().zip(clean) {
            let code = |text: &str| -> Vec<String> {
                let lines = text.split(['\n', '\r']).filter(|line| !line.starts_with(['#', '-']));
                lines.map(str::to_owned).collect()
            };
            prop_assert_eq!(code(&settings.text), code(&clean.text));
            prop_assert!(settings.text.lines().all(|line| line.len() < 1024));
        }
    }
}
